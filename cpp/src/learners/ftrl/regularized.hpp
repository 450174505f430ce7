// What the algorithms of the class FTRL share, whatever their regulariser: the sum G, the rate, and
// the options Doubling, `average` and `discount`.
#pragma once

#include "engine/algorithm.hpp"
#include "learners/ftrl/discount.hpp"
#include "learners/ftrl/doubling.hpp"
#include "parts/rates.hpp"

namespace ftrl::detail {

struct FtrlSettings {
  Domain domain = Reals();
  Rate eta = Adaptive();
  Regularizer regularizer = L2();
  bool average = false;
  double discount = 1;

  std::vector<Field> fields() {
    return {{"domain", &domain},
            {"eta", &eta},
            {"regularizer", &regularizer},
            {"average", &average},
            {"discount", &discount}};
  }
};

extern const Family kFTRL;

class Regularized : public Algorithm, public Certifier {
 public:
  [[nodiscard]] const Certifier* certifier() const final { return this; }
  Stop play_chunk(Batch& batch, const Chunk& chunk) final;
  void resume() override;
  void explain_refused_hint() const override;
  [[nodiscard]] Totals shown_totals(Totals totals) const final;
  [[nodiscard]] std::vector<double> gradient_sum() const final;
  [[nodiscard]] std::vector<double> average_action() const final;

  /// The sum of the actions played; null without `average`.
  [[nodiscard]] double* action_sum() const { return action_sum_; }

  const FtrlSettings& settings;

 protected:
  /// Adds the arrays that come first in a checkpoint.
  Regularized(const FtrlSettings& chosen, Layout& layout, Core& core);

  void set_rate(const RateBasis& basis);
  /// Those of every FTRL.
  [[nodiscard]] Capabilities capabilities() const;
  /// Whether the rate and the discount allow hints, given whether the algorithm has a bound for
  /// them under Adaptive.
  [[nodiscard]] bool options_allow_hints(bool under_adaptive) const {
    const Rate& eta = settings.eta;
    return !discount_ &&
           (is_sequence(eta) || is<Tuned>(eta) || (under_adaptive && is<Adaptive>(eta)));
  }
  /// Whether G and the totals are those of all rounds, with no weights.
  [[nodiscard]] bool has_plain_totals() const { return !epochs_ && !discount_; }
  /// What the sums of a discounted learner are too large by. Otherwise it is 1.
  [[nodiscard]] double weight() const { return discount_ ? discount_->weight() : 1; }
  /// `play_chunk`, inside the work for the options.
  virtual Stop play_rounds(Batch& batch, const Chunk& chunk) { return batch.play(chunk); }

  /// G over all rounds. Under Doubling, core.sum has only the current epoch's.
  const double* total_sum(QueryScratch& scratch) const;
  /// The linear regret, and the bound psi(u) / eta_T + Q, where bias(eta) gives psi(u) / eta.
  template <class Bias>
  Certificate certify_linear(Point u, QueryScratch& scratch, Bias&& bias) const {
    const double loss = comparator_loss(core_, total_sum(scratch), u);
    const double eta = epochs_ ? std::max(1 / epochs_->sum_of_inverse_rates(), kLeastDouble)
                               : last_rate(core_, loss);
    return {(core_.totals.linear - loss) / weight(), bound_at(eta, bias)};
  }
  /// That bound for this eta_T, as the totals hold it.
  template <class Bias>
  double bound_at(double eta, Bias&& bias) const {
    eta *= weight();
    return (eta < kInfinity ? bias(eta) : 0) + core_.totals.stability / weight();
  }

  Core& core_;

 private:
  Stop play_with_options(Batch& batch, const Chunk& given);

  FirstResults& first_results_;
  std::optional<Epochs> epochs_;
  std::optional<Discount> discount_;
  double* action_sum_ = nullptr;
  double* played_ = nullptr;  // scratch for the actions of a chunk, to be added to their sum
  size_t played_rows_ = SIZE_MAX;
};

// Each is in the folder of its name, and refuses the domains and rates that it has no bound for.
std::unique_ptr<Algorithm> make_l2(const FtrlSettings& settings, Layout& layout);
std::unique_ptr<Algorithm> make_adagrad(const FtrlSettings& settings, Layout& layout);
std::unique_ptr<Algorithm> make_elastic_net(const FtrlSettings& settings, Layout& layout);
std::unique_ptr<Algorithm> make_entropy(const FtrlSettings& settings, Layout& layout);
std::unique_ptr<Algorithm> make_mirror_map(const FtrlSettings& settings, Layout& layout);

/// The centre of the L2 regulariser, checked: its own, or else the domain's.
Coordinates l2_center(const FtrlSettings& settings, size_t dim);

}  // namespace ftrl::detail
