#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace ftrl::detail {

/// What the user's functions returned while a learner was constructed. Its copies take those
/// numbers and call nothing: a function may since have changed, or belong to an object not yet
/// restored.
class FirstResults {
 public:
  explicit FirstResults(std::vector<double>& kept) : kept_(kept) {}

  /// Fills `out` from what is kept, or else by calling ask().
  template <class Ask>
  void fill(std::span<double> out, Ask&& ask) {
    if (used_ + out.size() > kept_.size()) {
      ask();
      kept_.resize(used_);
      kept_.insert(kept_.end(), out.begin(), out.end());
    }
    std::copy_n(kept_.data() + used_, out.size(), out.begin());
    used_ += out.size();
  }
  template <class Ask>
  double number(Ask&& ask) {
    double result = 0;
    fill({&result, 1}, [&] { result = ask(); });
    return result;
  }

 private:
  std::vector<double>& kept_;
  std::size_t used_ = 0;
};

}  // namespace ftrl::detail
