// ftrl._core: converts arguments, releases the GIL, and calls the C++ library.
#include <pybind11/pybind11.h>

#include <array>
#include <chrono>

#include "arrays.hpp"
#include "checks.hpp"
#include "engine.hpp"
#include "ftrl/ftrl.hpp"
#include "learner_type.hpp"
#include "parts.hpp"
#include "trace.hpp"

namespace ftrl::python {
namespace {

using detail::Access;

/// An optional vector argument.
class Optional {
 public:
  Optional(py::handle object, const char* name) {
    if (!object.is_none()) numbers_ = as_vector(object, name);
  }
  [[nodiscard]] std::optional<std::span<const double>> get() const {
    return numbers_.owner ? std::optional(numbers_.doubles()) : std::nullopt;
  }

 private:
  Numbers numbers_;
};

/// Lets Ctrl-C and a progress bar in. Taking the GIL can mean a wait, so it is done sparingly.
std::function<void(std::size_t)> poller(py::handle progress) {
  using Clock = std::chrono::steady_clock;
  return [progress, last = Clock::now()](std::size_t done) mutable {
    if (Clock::now() - last < std::chrono::milliseconds(50)) return;
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    if (!progress.is_none()) progress(done);
    last = Clock::now();
  };
}

/// The arrays of a Trace.
struct Outputs {
  Output losses, actions, regret, bound;

  Outputs(std::size_t count, std::size_t dim, bool with_actions, bool with_regret)
      : losses(new_vector(count)) {
    if (with_actions)
      actions = new_array(std::array{static_cast<Py_ssize_t>(count), static_cast<Py_ssize_t>(dim)});
    if (with_regret) {
      regret = new_vector(count);
      bound = new_vector(count);
    }
  }
  [[nodiscard]] TraceView view() const {
    return {losses.values, actions.values, regret.values, bound.values};
  }
  [[nodiscard]] py::tuple tuple() const {
    return py::make_tuple(losses.array, actions.array, regret.array, bound.array);
  }
};

py::tuple run(py::handle self, py::handle gradients, bool actions, bool regret,
              py::handle comparator, py::handle next_hints, py::handle progress) {
  Learner& learner = learner_of(self);
  const Numbers rows = as_matrix(gradients, "gradients", learner.dim());
  const Optional against(comparator, "comparator");
  const Outputs out(rows.size / learner.dim(), learner.dim(), actions, regret);
  RunOptions options{.comparator = against.get(), .progress = poller(progress)};
  Numbers hints;
  if (!next_hints.is_none()) {
    hints = as_matrix(next_hints, "next_hints", learner.dim());
    options.next_hints = hints.rows();
  }
  {
    const py::gil_scoped_release released;
    learner.run(rows.rows(), out.view(), options);
  }
  return out.tuple();
}

void bind_learners(py::module_& m) {
  add_learner_types(m);
  m.def("initialise", [](py::handle self, const std::string& kind, const py::dict& arguments) {
    adopt(self, Access::make(as_settings(kind, arguments)));
  });
  m.def("settings",
        [](py::handle self) { return from_settings(Access::engine(learner_of(self)).settings); });
  m.def("run", run);
  m.def("reset", [](py::handle self) { learner_of(self).reset(); });
  m.def("dim", [](py::handle self) { return learner_of(self).dim(); });
  m.def("rounds", [](py::handle self) { return learner_of(self).rounds(); });
  m.def("eta", [](py::handle self) -> py::object {
    const Learner& learner = learner_of(self);
    if (std::holds_alternative<AdaGrad>(Access::engine(learner).settings.eta))
      return to_array(learner.coordinate_eta());
    return py::float_(learner.eta());
  });
  m.def("average_action",
        [](py::handle self) { return to_array(learner_of(self).average_action()); });
  m.def("average_of", [](py::handle actions, std::size_t rounds, py::handle weights) {
    return to_array(detail::average_action(as_numbers(actions, "actions").doubles(), rounds,
                                           Optional(weights, "weights").get()));
  });
  m.def("cumulative_loss", [](py::handle self) { return learner_of(self).cumulative_loss(); });
  m.def("squared_gradient_sum",
        [](py::handle self) { return learner_of(self).squared_gradient_sum(); });
  m.def("gradient_sum", [](py::handle self) { return to_array(learner_of(self).gradient_sum()); });
  m.def("best_action", [](py::handle self) { return to_array(learner_of(self).best_action()); });
  m.def("action", [](py::handle self) {
    const Output out = new_vector(learner_of(self).dim());
    learner_of(self).action(out.values);
    return out.array;
  });
  m.def("regret", [](py::handle self, py::handle comparator) {
    return learner_of(self).regret(Optional(comparator, "comparator").get());
  });
  m.def("regret_bound", [](py::handle self, py::handle comparator) {
    return learner_of(self).regret_bound(Optional(comparator, "comparator").get());
  });
}

void bind_parts(py::module_& m) {
  m.def("clean_part", clean_part);
  m.def("finite_vector", [](py::handle values, std::size_t size, const char* name) {
    const Numbers numbers = as_vector(values, name);
    detail::require_size(name, numbers.size, size);
    detail::require_finite(name, numbers.doubles());
    return to_array(numbers.doubles());
  });
  m.def("project", [](const py::tuple& spec, py::handle x) {
    const Domain domain = as_domain(spec);
    const Numbers points = as_numbers(x, "x");
    if (points.shape.size() > 2)
      detail::refuse("x must be a point, or a matrix with one in each row");
    const auto dim = static_cast<std::size_t>(points.shape.empty() ? 1 : points.shape.back());
    const Output out = new_array(points.shape);
    {
      const py::gil_scoped_release released;
      project(domain, points.doubles(), dim, out.values);
    }
    return out.array;
  });
  m.def("contains", [](const py::tuple& spec, py::handle x, py::handle tolerance) {
    return contains(as_domain(spec), as_vector(x, "x").doubles(), as_real(tolerance, "tolerance"));
  });
}

void bind_bounds(py::module_& m) {
  m.def("l2_bound", [](py::handle norm, py::handle eta, py::handle squares) {
    return bounds::l2(as_real(norm, "comparator_norm"), as_real(eta, "eta"),
                      as_real(squares, "squared_gradient_sum"));
  });
  for (const auto& [name, function] :
       {std::pair{"tuned_eta", &bounds::tuned_eta}, {"tuned_bound", &bounds::tuned}}) {
    m.def(name,
          [figure = function](py::handle radius, py::handle gradient_bound, py::handle horizon) {
            return figure(as_real(radius, "radius"), as_real(gradient_bound, "gradient_bound"),
                          as_integer(horizon, "horizon"));
          });
  }
}

}  // namespace
}  // namespace ftrl::python

PYBIND11_MODULE(_core, m) {
  using namespace ftrl::python;
  import_numpy();
  m.attr("version") = FTRL_VERSION;
  m.attr("compiler") = FTRL_COMPILER;
  m.attr("isa") = ftrl::isa();  // so that a bad FTRL_ISA fails the import
  bind_learners(m);
  bind_parts(m);
  bind_bounds(m);
}
