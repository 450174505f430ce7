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
  };
  /// Takes in `count` rows. The result points into `out`.
  Labels take(const Labels& given, size_t count, Adjusted& out);

  /// One for each output.
  [[nodiscard]] const std::vector<double>& constants() const { return constants_; }
  /// As TableLearner's.
  void add_outputs(size_t outputs);

  void write(ByteWriter& out) const;
  void read(ByteReader& in);

 private:
  void take_weights(const double* weights, size_t count, Adjusted& out);
  void take_class(size_t place, double weight);
  /// Leaves the target and the weight to learn.
  void take_target(double& y, double& weight, LossKind loss);

  bool is_plain_;
  std::vector<double> constants_;
  std::vector<double> counts_;  // of each class, by weight
  struct Numbers {
    double rows = 0;  // whose weight is not 0
    double mean_weight = 0;
    double targets = 0;
    double total = 0;  // of the weights that count towards the constant
    double mean = 0;
    std::array<double, 2> largest{}, least{};  // the two most extreme targets, the outer one first
  } seen_;
};

}  // namespace ftrl::detail::tables
