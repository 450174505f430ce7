#include "batches.hpp"

#include <array>

#include "arrays.hpp"
#include "column_names.hpp"
#include "engine/batch_driver.hpp"
#include "fields.hpp"
#include "gil.hpp"
#include "learner_type.hpp"
#include "learners/l2/prefix.hpp"
#include "numpy_api.hpp"
#include "results.hpp"
#include "scalars.hpp"

namespace ftrl::python {
namespace {

using detail::engine_of;

/// What `run` and `learn` share.
class Batch {
 public:
  Batch(py::handle self, py::handle rows, const char* name, bool actions, bool regret,
        py::handle comparator, py::handle progress)
      : learner(learner_of(self)),
        matrix(rows, name, learner.dim(), ByColumns::kInPlace),
        named_(engine_of(learner), matrix.numbers(), name),
        report_(progress) {
    options.actions = actions;
    options.regret = regret;
    if (!comparator.is_none()) take_comparator(comparator);
  }

  /// Calls body(view), and returns the Trace.
  template <class Body>
  py::object play(bool predicts, Body&& body) {
    const std::size_t count = matrix.count();
    const TraceArrays arrays(count, detail::shape_of(options, learner.dim(), predicts));
    // A few microseconds' work keeps the GIL: another thread could hold it for milliseconds.
    constexpr std::size_t kFewEntries = 256;
    if (count * learner.dim() <= kFewEntries && report_.is_none()) {
      body(arrays.view());
      return arrays.trace();
    }
    Progress progress(report_);
    options.progress = [&](std::size_t done) {
      if (done < count) progress(done, count);
    };
    without_gil([&] { body(arrays.view()); });
    progress.finish(count);
    return arrays.trace();
  }

  Learner& learner;
  const Matrix matrix;
  RunOptions options;

 private:
  /// One point, or a row for each round. With one column a vector is such rows, unless the learner
  /// has no `run`: its comparator may be a weight and an intercept.
  void take_comparator(py::handle given) {
    const detail::Engine& engine = engine_of(learner);
    comparator_ = as_numbers(given, "comparator");
    require_same_order(engine, comparator_, "comparator");
    const bool is_column =
        engine.dim() == 1 && comparator_.size != 1 && engine.binding.can.gradients;
    if (comparator_.shape.size() > 1 || is_column) {
      require_rows(comparator_, "comparator", engine.dim());
      options.comparators = comparator_.rows();
    } else {
      options.comparator = comparator_.doubles();
    }
  }

  const NamedRounds named_;
  Numbers comparator_;
  py::handle report_;
};

bool is_true(py::handle flag) {
  if (!flag) return false;
  const int truth = unless_exiting([&] { return PyObject_IsTrue(flag.ptr()); });
  if (truth < 0) throw py::error_already_set();
  return truth != 0;
}

py::object run_rows(py::handle self, py::handle gradients, py::handle next_hints, bool actions,
                    bool regret, py::handle comparator, std::size_t threads, py::handle report) {
  Batch batch(self, gradients, "gradients", actions, regret, comparator, report);
  batch.options.threads = threads;
  std::optional<Matrix> hints;
  if (!next_hints.is_none()) {
    batch.options.next_hints =
        hints.emplace(next_hints, "next_hints", batch.learner.dim(), ByColumns::kInPlace).rows();
    require_same_order(engine_of(batch.learner), hints->numbers(), "next_hints");
  }
  return batch.play(false, [&](const TraceView& out) {
    batch.learner.run(batch.matrix.rows(), out, batch.options);
  });
}

/// `run` on the rows of a longer stream that begin at `first_row`.
py::object run_part(py::handle self, py::handle gradients, std::size_t first_row) {
  Batch batch(self, gradients, "gradients", false, false, py::none(), py::none());
  detail::Engine& engine = engine_of(batch.learner);
  return batch.play(false, [&](const TraceView& out) {
    const detail::AccessGuard::Writer pass(engine.guard);
    play(engine, {.name = "gradients",
                  .rows = batch.matrix.rows(),
                  .out = out,
                  .options = &batch.options,
                  .first_row = first_row});
  });
}

py::object learn(py::handle self, py::handle rows, bool actions, bool regret, py::handle comparator,
                 py::handle progress, py::handle y, py::handle loss, py::handle sample_weight) {
  const Loss chosen = as_loss(loss, losses_of(learner_of(self)));
  Batch batch(self, rows, "X", actions, regret, comparator, progress);
  const Targets targets(y, sample_weight, batch.matrix.count());
  batch.options.sample_weight = targets.weights();
  return batch.play(true, [&](const TraceView& out) {
    batch.learner.learn(batch.matrix.rows(), targets.y(), chosen, out, batch.options);
  });
}

py::object predict(py::handle self, py::handle rows) {
  const Learner& learner = learner_of(self);
  const Matrix matrix(rows, "X", learner.dim(), ByColumns::kInPlace);
  const Output out = new_vector(matrix.count());
  require_same_order(engine_of(learner), matrix.numbers(), "X");
  without_gil([&] { learner.predict(matrix.rows(), out.values); });
  return out.array;
}

/// For `hindsight`: refuses what `learn` would, and returns the loss, the labels and the weights.
py::tuple checked_targets(py::handle loss, py::handle y, py::handle sample_weight,
                          std::size_t count) {
  const Targets targets(y, sample_weight, count);
  const Loss chosen = as_loss(loss, detail::kEveryLoss);
  detail::checked_labels(chosen, targets.y(), targets.weights(), count, true);
  return py::make_tuple(spec_of(chosen), to_array(targets.y()),
                        to_array(targets.weights().value_or(std::vector(count, 1.0))));
}

/// The weighted loss of each prediction, and its derivative.
py::tuple losses_at(py::handle loss, py::handle predictions, py::handle y, py::handle weights) {
  const Numbers p = as_vector(predictions, "predictions");
  const Targets targets(y, weights, p.size);
  const detail::Labels labels = detail::checked_labels(
      as_loss(loss, detail::kEveryLoss), targets.y(), targets.weights(), p.size, true);
  const Output values = new_vector(p.size);
  const Output slopes = new_vector(p.size);
  detail::common_kernels().evaluate(labels, p.doubles().data(), p.size, values.values.data(),
                                    slopes.values.data());
  return py::make_tuple(values.array, slopes.array);
}

}  // namespace

py::object run(py::handle self, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
  const auto [gradients, actions, regret, comparator, next_hints, threads, progress] = match<7>(
      "run", {"gradients", "actions", "regret", "comparator", "next_hints", "threads", "progress"},
      1, arguments, count, keywords);
  py::handle rows = gradients;
  py::handle hints = next_hints ? next_hints : Py_None;
  py::object converted;
  if (!hints.is_none() || !PyArray_CheckExact(rows.ptr())) {
    converted = call(attribute(self, "_as_rows"), rows, hints);
    rows = converted[py::int_(0)];
    hints = converted[py::int_(1)];
  }
  const auto play = [self, rows, hints, keeps_actions = is_true(actions),
                     keeps_curves = is_true(regret), against = comparator ? comparator : Py_None,
                     most_threads = threads ? as_count(threads, "threads") : 1](py::handle report) {
    return run_rows(self, rows, hints, keeps_actions, keeps_curves, against, most_threads, report);
  };
  if (!is_true(progress)) return play(Py_None);
  return call(imported("ftrl._batches", "play"), py::cpp_function(play), true);
}

TraceArrays::TraceArrays(std::size_t count, detail::TraceShape shape, bool by_expert) {
  const auto matrix = [&](std::size_t width) {
    return new_array(std::array{static_cast<Py_ssize_t>(count), static_cast<Py_ssize_t>(width)});
  };
  if (shape.losses) losses_ = new_vector(count);
  if (shape.predictions) predictions_ = new_vector(count);
  if (shape.action_width > 0) actions_ = matrix(shape.action_width);
  if (shape.intervals) {
    lower_ = new_vector(count);
    upper_ = new_vector(count);
  }
  if (shape.curve_width == 0) return;
  const auto curve = [&] { return by_expert ? matrix(shape.curve_width) : new_vector(count); };
  regret_ = curve();
  if (shape.bounds) bound_ = curve();
}

TraceView TraceArrays::view() const {
  return {losses_.values, predictions_.values, actions_.values, regret_.values,
          bound_.values,  lower_.values,       upper_.values};
}

py::object TraceArrays::trace() const {
  return new_trace({losses_.array, predictions_.array, actions_.array, regret_.array, bound_.array,
                    lower_.array, upper_.array});
}

Numbers as_column(py::handle object, const char* name) {
  if (object.is_none()) return {};
  Numbers numbers = as_numbers(object, name);
  return numbers.shape.size() == 2 && numbers.shape[1] == 1 ? numbers
                                                            : as_vector(numbers.owner, name);
}

Targets::Targets(py::handle y, py::handle sample_weight, std::size_t count)
    : labels_(as_column(y, "y")), weights_(as_column(sample_weight, "sample_weight")) {
  if (weights_.owner && weights_.shape.empty()) repeated_.assign(count, weights_.doubles()[0]);
}

std::optional<std::span<const double>> Targets::weights() const {
  if (!weights_.owner) return std::nullopt;
  return weights_.shape.empty() ? repeated_ : weights_.doubles();
}

void bind_batches(py::module_& module) {
  module.def("checked_targets", checked_targets);
  module.def("losses_at", losses_at);
  module.def("learn", learn);
  module.def("predict", predict);
  module.def("run_part", run_part);
  constexpr auto engine = model_of<detail::Engine>;
  module.def("require_prefix_form", +[](py::handle self) { require_prefix_form(engine(self)); });
  module.def(
      "skip_rounds",
      +[](py::handle self, py::handle summed) { skip_rounds(engine(self), engine(summed)); });
  module.def(
      "require_same_rows", +[](py::handle start, py::handle part, py::handle summed) {
        require_same_rows(engine(start), engine(part), engine(summed));
      });
  module.def(
      "append_rounds", +[](py::handle self, py::handle part, std::uint64_t first_round) {
        append_rounds(engine(self), engine(part), first_round);
      });
}

}  // namespace ftrl::python
