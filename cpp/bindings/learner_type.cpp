#include "learner_type.hpp"

#include <array>
#include <functional>

#include "arrays.hpp"
#include "batches.hpp"
#include "column_names.hpp"
#include "fields.hpp"
#include "results.hpp"
#include "scalars.hpp"

namespace ftrl::python {
namespace {

py::object step(Learner& learner, PyObject* const* arguments, Py_ssize_t count,
                PyObject* keywords) {
  const auto [g, hint] = parse<2>("step", {"g", "next_hint"}, 2, arguments, count, keywords);
  const Numbers gradient = as_vector(g, "the gradient g");
  const NamedRounds named(detail::engine_of(learner), gradient, "the gradient g");
  if (!hint) return to_reused_array(learner.step(gradient.doubles()));
  const Numbers guess = as_vector(hint, "next_hint");
  require_same_order(detail::engine_of(learner), guess, "next_hint");
  return to_array(learner.step(gradient.doubles(), guess.doubles()));
}

py::object update(Learner& learner, PyObject* const* arguments, Py_ssize_t count,
                  PyObject* keywords) {
  const auto [values, indices] =
      parse<2>("update", {"values", "indices"}, 1, arguments, count, keywords);
  const Numbers row = as_vector(values, "values");
  if (indices) {
    learner.update(row.doubles(), as_integers(indices, "indices").indices());
  } else {
    const NamedRounds named(detail::engine_of(learner), row, "values");
    learner.update(row.doubles());
  }
  return py::none();
}

py::object learn_one(Learner& learner, PyObject* const* arguments, Py_ssize_t count,
                     PyObject* keywords) {
  const auto [values, y, loss, indices, sample_weight] =
      parse<5>("learn_one", {"values", "y", "loss", "indices", "sample_weight"}, 2, arguments,
               count, keywords);
  if (!loss && !implies_loss(losses_of(learner)))
    throw py::type_error("learn_one() needs the argument 'loss'");
  const Numbers row = as_vector(values, "values");
  const auto label = y ? std::optional(as_real(y, "y")) : std::nullopt;
  const double weight = sample_weight ? as_real(sample_weight, "sample_weight") : 1;
  const Loss chosen = as_loss(loss ? loss : Py_None, losses_of(learner));
  if (indices) {
    return py::float_(learner.learn_one(row.doubles(), as_integers(indices, "indices").indices(),
                                        label, chosen, weight));
  }
  const NamedRounds named(detail::engine_of(learner), row, "values");
  return py::float_(learner.learn_one(row.doubles(), label, chosen, weight));
}

py::object predict_one(Learner& learner, PyObject* const* arguments, Py_ssize_t count,
                       PyObject* keywords) {
  const auto [values, indices] =
      parse<2>("predict_one", {"values", "indices"}, 1, arguments, count, keywords);
  const Numbers row = as_vector(values, "values");
  if (!indices) require_same_order(detail::engine_of(learner), row, "values");
  return py::float_(
      indices ? learner.predict_one(row.doubles(), as_integers(indices, "indices").indices())
              : learner.predict_one(row.doubles()));
}

constexpr const char* kLearnOneDoc =
    R"(learn_one($self, /, values, y=None, *, loss=None, indices=None, sample_weight=1.0)
--

One round of `learn`, with the same bits. Returns the prediction made before learning.

With `indices`, the row is sparse: `values` are its entries in those columns. Only `OnlineRidge`
may leave out `loss`.

>>> model = ftrl.FTRLProximal(2**20, alpha=1.0)
>>> [model.learn_one([1.0], 1, loss="squared", indices=[77]) for _ in range(2)]
[0.0, 0.5]
)";

constexpr const char* kPredictOneDoc = R"(predict_one($self, /, values, *, indices=None)
--

What `predict` gives for one row. Changes nothing.

>>> ftrl.FTRL(4, ftrl.Simplex()).predict_one([2, 6], indices=[0, 3])
2.0
)";

constexpr const char* kStepDoc = R"(step($self, /, g, next_hint=None)
--

Play one round: suffer <g, action>, and return the next action as a new array.

FTRL takes `next_hint` under L2 and Entropy. It is a guess h at the next gradient, and the learner
plays as if it had seen G + h. Its bound pays for the errors g - h in place of the gradients.

>>> ftrl.FTRL(2, ftrl.Ball(1.0), eta=0.25).step([3, 4])
array([-0.6, -0.8])
)";

constexpr const char* kUpdateDoc = R"(update($self, /, values, *, indices=None)
--

Play one round on the gradient `values`, without forming the next action.

With `indices` it is sparse. They may be unsorted, and repeats add up.

>>> learner = ftrl.FTRL(2, eta=0.5)
>>> learner.update([1, -2])
>>> learner.action
array([-0.5,  1. ])
)";

constexpr const char* kRunDoc =
    "run($self, /, gradients, *, actions=False, regret=False, comparator=None, next_hints=None, "
    R"(threads=1, progress=False)
--

Play a round for each row, with the same bits as `step` row by row.

Bad input raises and changes nothing, even in the last row.

Args:
    gradients: (T, dim), dense or SciPy sparse. Arrays and frames of float32 or float64,
        and CSR, are read in place.
    actions: keep the action of each round.
    regret: keep the regret and its bound after each round.
    comparator: what those curves are measured against; by default the best fixed action.
        With a row for each round, `regret` is the dynamic regret of this call's rounds, with no
        discount, and `bound` is None.
    next_hints: for `FTRL`, (T, dim); row t guesses gradient t + 1, as in `step`.
    threads: at most this many share the columns of a wide dense stream, under `L2` on
        `Reals`, a `Box` or a `Ball`. The bits are the same for any number.
    progress: show a tqdm bar.

>>> learner = ftrl.FTRL(1, ftrl.Box(-1, 1), eta=0.5)
>>> learner.run([0.5, -1, 1]).losses
array([0.  , 0.25, 0.25])
)";

}  // namespace

void add_learner_types(py::module_& module) {
  static std::array playing{method<self_as<Learner>, step>("step", kStepDoc),
                            method<self_as<Learner>, update>("update", kUpdateDoc),
                            method<std::identity{}, run>("run", kRunDoc), PyMethodDef{}};
  add_type(module, "ftrl._core.Player", playing.data());
  static std::array predicting{method<self_as<Learner>, learn_one>("learn_one", kLearnOneDoc),
                               method<self_as<Learner>, predict_one>("predict_one", kPredictOneDoc),
                               PyMethodDef{}};
  add_type(module, "ftrl._core.Predictor", predicting.data());
}

}  // namespace ftrl::python
