// What the self-tuning model knows of a numeric column, from its earlier values alone.
#pragma once

#include <algorithm>
#include <vector>

#include "saving/bytes.hpp"
#include "tables/lane_kernels.hpp"

namespace ftrl::detail::tables {

/// It turns a number into features that do not depend on its column's scale or offset.
class NumberScale {
 public:
  /// Of values that ascend.
  static NumberScale of(std::span<const double> points, bool skipped_zeros);
  static NumberScale read(ByteReader& in);
  void write(ByteWriter& out) const;

  /// It points into this object.
  [[nodiscard]] FTRL_INLINE NumberForm form() const {
    return {knots_.data(), knots_.size(), median_, centre_, centre_rank_, per_unit_, skips_zeros_};
  }
  /// Whether the other would change the features too little to be worth unsettling the weights.
  [[nodiscard]] bool is_near(const NumberScale& other) const;

 private:
  /// Finds the slopes, and pads the knots to a power of two.
  void finish();

  std::vector<Knot> knots_{{0, 0, 0}};
  size_t count_ = 1;  // of the knots that are no padding
  double median_ = 0, centre_ = 0, centre_rank_ = 0;
  double per_unit_ = 0;
  bool skips_zeros_ = false;  // 0 is then so common that it gives no feature
};

/// The quantiles of all the values so far, in constant memory. The values come in stretches, each
/// a fixed share of those before it. A sample of each is merged in at its end.
class NumberSample {
 public:
  /// Takes the value that has `count` before it. Returns whether the points have changed.
  FTRL_INLINE bool take(double x, std::uint64_t count) {
    return count >= next_ && take_due(x, count);
  }
  /// The count of the next value that `take` needs to see, and of the one after the stretch.
  [[nodiscard]] std::uint64_t next() const { return next_; }
  [[nodiscard]] std::uint64_t stretch_end() const { return merged_ + stretch(); }
  /// They ascend, and each stands for as many values.
  [[nodiscard]] std::span<const double> points() const { return points_; }

  /// It with the values that the shards have had since they were copies of it. Each comes with its
  /// count.
  using Counted = std::pair<const NumberSample*, std::uint64_t>;
  [[nodiscard]] NumberSample pooled(std::uint64_t count, std::span<const Counted> shards) const;

  static NumberSample read(ByteReader& in, std::uint64_t count);
  void write(ByteWriter& out) const;

 private:
  bool take_due(double x, std::uint64_t count);
  [[nodiscard]] std::uint64_t stretch() const { return 1 + merged_ / 4; }
  [[nodiscard]] std::uint64_t next_taken() const;
  void end_stretch();

  struct Point {
    double x, worth;  // how many values it stands for
    auto operator<=>(const Point&) const = default;
  };
  /// Appends the points and the values taken, with their worth times `sign`.
  void weigh(double sign, std::vector<Point>& out) const;
  /// Starts a stretch, with points for `count` values from those given, which ascend.
  void summarise(std::span<const Point> weighed, std::uint64_t count);

  std::uint64_t next_ = 0;    // the count at which something is next to do
  std::uint64_t merged_ = 0;  // the values that the points stand for
  std::vector<double> points_, taken_;
};

}  // namespace ftrl::detail::tables
