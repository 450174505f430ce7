#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "saving/bytes.hpp"

namespace ftrl::detail::tables {

/// It tells a model's copies from models with another past. It marks the total loss each time that
/// the rounds have grown by an eighth, so the cuts of a stream change no mark.
class Lineage {
 public:
  void reach(std::uint64_t rounds, double loss) {
    while (rounds >= next_) [[unlikely]] {
      const auto bits = std::bit_cast<std::uint64_t>(loss);
      marks_.push_back(static_cast<std::uint32_t>(bits ^ bits >> 32U));
      last_ = next_;
      next_ += 1 + next_ / 8;
    }
  }
  [[nodiscard]] bool follows(const Lineage& start) const {
    return std::ranges::mismatch(start.marks_, marks_).in1 == start.marks_.end();
  }

  /// The rounds at the last mark.
  [[nodiscard]] std::uint64_t last_mark() const { return last_; }

  void write(ByteWriter& out) const {
    for (const std::uint32_t mark : marks_) out.field(mark);
  }
  /// It has no marks yet.
  void read(ByteReader& in, std::uint64_t rounds) {
    reach(rounds, 0);
    for (std::uint32_t& mark : marks_) in.field(mark);
  }

 private:
  std::uint64_t last_ = 0, next_ = 1;
  std::vector<std::uint32_t> marks_;
};

}  // namespace ftrl::detail::tables
