#pragma once

#include <array>
#include <vector>

#include "kernels/interface.hpp"
#include "saving/bytes.hpp"

namespace ftrl::detail::tables {

/// What a table model knows of its labels, whatever its learner: the constant that every margin
/// starts from, the targets beyond which one is wild, and the unit of the weights.
class LabelSummary {
 public:
  /// A plain one leaves the constant at 0 and the weights as they are. It is for a learner whose
  /// own weights already hold the labels' level: one with a start, or from format 2.
  LabelSummary(size_t outputs, bool is_plain);

  /// Labels as the learner gets them, with the constants as their offsets.
  struct Adjusted {
    std::vector<double> y, weights, constants;
    std::vector<double> weight_units;  // what each row's weight was divided by
    /// The weights, made smaller where a few rows hold most of the evidence, as do rare counts or
    /// a rare class with a large weight. At full size, a step would fit each of those by itself.
    std::vector<double> step_weights;
    /// The targets as they count towards a level or a scale: under a robust loss, within the reach.
    std::vector<double> held;
  };
  /// Takes in `count` rows. The result points into `out`.
  Labels take(const Labels& given, size_t count, Adjusted& out);

  /// One for each output.
  [[nodiscard]] const std::vector<double>& constants() const { return constants_; }
  /// As TableLearner's.
  void add_outputs(size_t outputs);
  /// It with what one or more shards, which began as copies of it, have taken in.
  [[nodiscard]] LabelSummary merged(std::span<const LabelSummary* const> shards,
                                    LossKind loss) const;

  void write(ByteWriter& out) const;
  void read(ByteReader& in);

 private:
  /// A class that has not come yet has this count.
  static constexpr double kPriorCount = 0.5;
  /// Under a robust loss, several of this many first targets may be wild.
  static constexpr double kRobustFirstTargets = 9;

  void take_weights(const double* weights, size_t count, Adjusted& out);
  /// Returns the step weight.
  double count_class(size_t place, double weight);
  double take_class(size_t place, double weight);
  /// Leaves the target and the weight to learn, and returns the target held.
  double take_target(double& y, double& weight, LossKind loss);
  void guard(double& y);
  void merge_classes(const LabelSummary& start, std::span<const LabelSummary* const> shards);
  void merge_targets(const LabelSummary& start, std::span<const LabelSummary* const> shards,
                     LossKind loss);
  /// After the mean has taken in that `share` of it. Returns the constant.
  double take_count(double y, double mean_before, double share);
  /// Takes in a target, and returns it held near the median of the recent ones.
  double hold(double y);

  bool is_plain_;
  std::vector<double> constants_;
  std::vector<double> counts_, class_rows_;  // of each class, by weight and not
  std::vector<double> block_;                // the latest targets, under a robust loss
  struct Numbers {
    double rows = 0;  // whose weight is not 0
    double mean_weight = 0;
    double targets = 0;
    double total = 0;  // of the weights that count towards the constant
    double mean = 0;
    double median = 0, reach = 0;  // of the last block. A reach of 0 is none yet
    double unevenness = 0;         // the recent mean of (count / mean)^2
    double heaviness = 0;          // the sum over the classes of count * (count / rows - 1)
    std::array<double, 2> largest{}, least{};  // the two most extreme targets, the outer one first
  } seen_;
};

}  // namespace ftrl::detail::tables
