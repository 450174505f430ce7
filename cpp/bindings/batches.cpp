#include "batches.hpp"

#include <array>

#include "arrays.hpp"
#include "column_names.hpp"
#include "engine/batch_driver.hpp"
#include "fields.hpp"
#include "gil.hpp"
#include "learner_type.hpp"
#include "learners/l2/prefix.hpp"

namespace ftrl::python {
namespace {

using detail::Access;

/// What `run` and `learn` share: the rows, the options, and the arrays of the Trace.
class Batch {
 public:
  Batch(py::handle self, py::handle rows, const char* name, bool actions, bool regret,
        py::handle comparator, py::handle progress)
      : learner(learner_of(self)),
        matrix(rows, name, learner.dim()),
        named_(learner, matrix.numbers(), name),
        comparator_(comparator, "comparator"),
        progress_(progress) {
    require_same_order(learner, comparator_.numbers(), "comparator");
    const std::size_t count = matrix.count();
    losses_ = new_vector(count);
    if (actions)
      actions_ = new_array(
          std::array{static_cast<Py_ssize_t>(count), static_cast<Py_ssize_t>(learner.dim())});
    if (regret) {
      regret_ = new_vector(count);
      bound_ = new_vector(count);
    }
    options.comparator = comparator_.get();
    options.progress = [this](std::size_t done) { progress_(done, matrix.count()); };
  }

  /// Calls body(view) without the GIL, and returns the fields of the Trace.
  template <class Body>
  py::tuple play(Body&& body) {
    without_gil([&] {
      body(TraceView{losses_.values, predictions.values, actions_.values, regret_.values,
                     bound_.values});
    });
    progress_.finish(matrix.count());
    return py::make_tuple(losses_.array, predictions.array, actions_.array, regret_.array,
                          bound_.array);
  }

  Learner& learner;
  const Matrix matrix;
  RunOptions options;
  Output predictions;

 private:
  const NamedRounds named_;
  const Optional comparator_;
  Progress progress_;
  Output losses_, actions_, regret_, bound_;
};

py::tuple run(py::handle self, py::handle gradients, bool actions, bool regret,
              py::handle comparator, py::handle progress, py::handle next_hints,
              py::handle threads) {
  Batch batch(self, gradients, "gradients", actions, regret, comparator, progress);
  batch.options.threads = as_count(threads, "threads");
  std::optional<Matrix> hints;
  if (!next_hints.is_none()) {
    batch.options.next_hints = hints.emplace(next_hints, "next_hints", batch.learner.dim()).rows();
    require_same_order(batch.learner, hints->numbers(), "next_hints");
  }
  return batch.play(
      [&](const TraceView& out) { batch.learner.run(batch.matrix.rows(), out, batch.options); });
}

/// `run` on the rows of a longer stream that begin at `first_row`.
py::object run_part(py::handle self, py::handle gradients, std::size_t first_row) {
  Batch batch(self, gradients, "gradients", false, false, py::none(), py::none());
  detail::Engine& engine = Access::engine(batch.learner);
  return batch.play([&](const TraceView& out) {
    const detail::AccessGuard::Writer pass(engine.guard);
    play(engine, {.name = "gradients",
                  .rows = batch.matrix.rows(),
                  .out = out,
                  .options = &batch.options,
                  .first_row = first_row});
  })[0];
}

/// Labels and weights often come as a frame of one column.
Numbers as_column(py::handle object, const char* name) {
  if (object.is_none()) return {};
  Numbers numbers = as_numbers(object, name);
  return numbers.shape.size() == 2 && numbers.shape[1] == 1 ? numbers
                                                            : as_vector(numbers.owner, name);
}

py::tuple learn(py::handle self, py::handle rows, bool actions, bool regret, py::handle comparator,
                py::handle progress, py::handle y, py::handle loss, py::handle sample_weight) {
  const Loss chosen = as_loss(loss, losses_of(learner_of(self)));
  Batch batch(self, rows, "X", actions, regret, comparator, progress);
  const Numbers labels = as_column(y, "y");
  const Numbers weights = as_column(sample_weight, "sample_weight");
  std::vector<double> repeated;
  if (weights.owner && weights.shape.empty())
    repeated.assign(batch.matrix.count(), weights.doubles()[0]);
  if (weights.owner)
    batch.options.sample_weight = weights.shape.empty() ? repeated : weights.doubles();
  batch.predictions = new_vector(batch.matrix.count());
  return batch.play([&](const TraceView& out) {
    batch.learner.learn(batch.matrix.rows(), labels.doubles(), chosen, out, batch.options);
  });
}

py::object predict(py::handle self, py::handle rows) {
  const Learner& learner = learner_of(self);
  const Matrix matrix(rows, "X", learner.dim());
  const Output out = new_vector(matrix.count());
  require_same_order(learner, matrix.numbers(), "X");
  without_gil([&] { learner.predict(matrix.rows(), out.values); });
  return out.array;
}

}  // namespace

void bind_batches(py::module_& module) {
  module.def("run", run);
  module.def("learn", learn);
  module.def("predict", predict);
  module.def("run_part", run_part);
  const auto engine = [](py::handle self) -> detail::Engine& {
    return Access::engine(learner_of(self));
  };
  module.def("require_prefix_form", [=](py::handle self) { require_prefix_form(engine(self)); });
  module.def("skip_rounds", [=](py::handle self, py::handle summed) {
    skip_rounds(engine(self), engine(summed));
  });
  module.def("require_same_rows", [=](py::handle start, py::handle part, py::handle summed) {
    require_same_rows(engine(start), engine(part), engine(summed));
  });
  module.def("append_rounds", [=](py::handle self, py::handle part, std::uint64_t first_round) {
    append_rounds(engine(self), engine(part), first_round);
  });
}

}  // namespace ftrl::python
