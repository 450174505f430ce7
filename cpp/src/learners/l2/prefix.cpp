#include "learners/l2/prefix.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "learners/ftrl/regularized.hpp"

namespace ftrl::detail {
namespace {

/// For a learner of the family FTRL.
const Regularized& ftrl_in(const Engine& engine) {
  return static_cast<const Regularized&>(*engine.algorithm);
}

const char* obstacle(const Engine& engine) {
  if (&engine.settings->family != &kFTRL) return "it is not L2 FTRL";
  const FtrlSettings& s = ftrl_in(engine).settings;
  if (!std::holds_alternative<L2>(s.regularizer)) return "its regulariser is not L2";
  if (s.discount < 1) return "it has a discount";
  if (std::holds_alternative<Doubling>(s.eta)) return "Doubling restarts its sum at every epoch";
  if (std::holds_alternative<AdaGrad>(s.eta))
    return "AdaGrad has a rate for each coordinate, which (t, G, S) does not give";
  if (std::holds_alternative<Rates>(s.eta)) return "Rates is not a closed form of (t, G, S)";
  return engine.core.totals.optimistic ? "it has been given hints, which (t, G, S) does not hold"
                                       : nullptr;
}

void require_alike(const Engine& engine, const Engine& other) {
  require_prefix_form(engine);
  require_prefix_form(other);
  if (engine.dim() != other.dim()) refuse("the parts of a stream must have one dim");
}

}  // namespace

void require_prefix_form(const Engine& engine) {
  if (const char* reason = obstacle(engine)) {
    refuse("this ", engine.name(), " has no exact parallel form here: ", reason,
           ". Use FTRL with L2 and a constant eta, Tuned, InverseSqrt or Adaptive, or train it in "
           "one process");
  }
}

void skip_rounds(Engine& engine, const Engine& summed) {
  const AccessGuard::Writer pass(engine.guard);
  require_alike(engine, summed);
  engine.prepare_dense_rounds();
  Core& m = engine.core;
  std::transform(m.sum, m.sum + engine.dim(), summed.core.sum, m.sum, std::plus{});
  if (double* actions = ftrl_in(engine).action_sum()) std::fill_n(actions, engine.dim(), 0.0);
  Totals skipped{};
  skipped.rounds = m.totals.rounds + summed.core.totals.rounds;
  skipped.squares = m.totals.squares + summed.core.totals.squares;
  skipped.rate_sum = m.totals.rate_sum + summed.core.totals.rate_sum;
  skipped.charged_eta = skipped.eta =
      common_kernels().rate(m.schedule, skipped.rounds + 1, skipped.rate_sum);
  skipped.norm = common_kernels().squares64(m.sum, engine.dim());
  m.totals = skipped;
  engine.resume();
}

void require_same_rows(const Engine& start, const Engine& part, const Engine& summed) {
  require_alike(start, part);
  require_alike(start, summed);
  const Totals& before = start.core.totals;
  const Totals& first = summed.core.totals;
  const Totals& second = part.core.totals;
  // A sum of n terms rounds by at most n epsilon times their sizes, which for G are sqrt(n S).
  const auto rounds = static_cast<double>(first.rounds);
  const auto columns = static_cast<double>(start.dim());
  const double least = rounds * columns * std::numeric_limits<double>::min();  // S may underflow
  const double sizes = std::sqrt(rounds) * std::sqrt(first.squares + least);
  const auto agree = [](double from, double added, double to, double size, double terms) {
    return std::abs(from + added - to) <=
           2 * (terms + 2) * std::numeric_limits<double>::epsilon() * (std::abs(from) + size);
  };
  bool same =
      before.rounds + first.rounds == second.rounds &&
      agree(before.squares, first.squares, second.squares, first.squares + least, rounds + columns);
  for (size_t i = 0; same && i < start.dim(); ++i)
    same = agree(start.core.sum[i], summed.core.sum[i], part.core.sum[i], sizes, rounds);
  if (!same) {
    refuse("gradients has a block that differed between its two reads; persist the array first, ",
           "as with gradients.persist()");
  }
}

void append_rounds(Engine& engine, const Engine& part, std::uint64_t first_round) {
  const AccessGuard::Writer pass(engine.guard);
  require_alike(engine, part);
  const Totals before = engine.core.totals;
  if (before.rounds != first_round)
    throw std::runtime_error("the learner changed while its stream was replayed");
  if (part.core.totals.rounds == first_round) return;
  engine.prepare_dense_rounds();
  std::copy_n(part.core.sum, engine.dim(), engine.core.sum);
  double* actions = ftrl_in(engine).action_sum();
  const double* more = ftrl_in(part).action_sum();
  if (actions != nullptr && more != nullptr) {
    std::transform(more, more + engine.dim(), actions, actions, std::plus{});
  }
  Totals& totals = engine.core.totals = part.core.totals;
  totals.learned = before.learned;
  totals.loss += before.loss;
  totals.linear += before.linear;
  totals.stability += before.stability;
  engine.resume();
}

}  // namespace ftrl::detail
