#include "tables/tokens.hpp"

namespace ftrl::detail::tables {

std::optional<std::int64_t> integer_in(std::string_view text) {
  const bool negative = text.starts_with('-');
  const std::string_view digits = text.substr(negative ? 1 : 0);
  bool usual = !digits.empty() && digits.size() < 20 && (digits[0] != '0' || text.size() == 1);
  std::uint64_t size = 0;
  for (size_t k = 0; usual && k < digits.size(); ++k) {
    const auto digit = static_cast<unsigned>(digits[k] - '0');
    usual = digit < 10;
    size = 10 * size + digit;
  }
  if (!usual || (size != 0 && (size - (negative ? 1 : 0)) >> 63U != 0)) return std::nullopt;
  return static_cast<std::int64_t>(negative ? 0 - size : size);
}

Hash real_token(double value, Hash key) {
  if (is_whole(value)) return integer_token(static_cast<std::int64_t>(value), key);
  return xxh64_of_words(key + kRealSalt, std::bit_cast<Hash>(value));
}

Hash time_token(const Cell& time, Hash key) { return xxh64(spelling(time), key + kTextSalt); }

}  // namespace ftrl::detail::tables
