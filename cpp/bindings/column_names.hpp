// Learners take columns by position, so they check the order of the names that they have seen.
#pragma once

#include "arrays.hpp"
#include "model/model.hpp"

namespace ftrl::python {

/// Refuses names among which one of those `known` has moved. Returns
/// the names that count from now on. A row's are an earlier row's, if none are known.
std::string check_names(std::string known, const Numbers& given, std::size_t dim,
                        const char* argument);

/// For a call that only reads. Names change only under the GIL, so this needs no other guard.
inline void require_same_order(const detail::Model& model, const Numbers& given,
                               const char* argument) {
  if (given.names) [[unlikely]]
    check_names(model.column_names, given, model.dim(), argument);
}

/// Lasts for a call that plays rounds. It checks the names, and gives the model its first ones,
/// which it takes back if no round was played.
class NamedRounds {
 public:
  NamedRounds(detail::Model& model, const Numbers& given, const char* argument) {
    if (given.names) [[unlikely]]
      take_names(model, given, argument);
  }
  NamedRounds(const NamedRounds&) = delete;
  NamedRounds& operator=(const NamedRounds&) = delete;
  ~NamedRounds() {
    if (named_ != nullptr) [[unlikely]]
      forget_unless_played();
  }

 private:
  [[gnu::noinline]] void take_names(detail::Model& model, const Numbers& given,
                                    const char* argument);
  [[gnu::noinline]] void forget_unless_played() noexcept;

  detail::Model* named_ = nullptr;
  std::uint64_t headway_before_ = 0;
};

}  // namespace ftrl::python
