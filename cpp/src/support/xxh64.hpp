// XXH64, from its specification.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "support/plain.hpp"

namespace ftrl::detail {

using Hash = std::uint64_t;

template <class T>
FTRL_INLINE inline T load_bytes(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

namespace xxh {

FTRL_INLINE inline Hash mix(Hash sum, Hash word) {
  return std::rotl(sum + word * kPrime2, 31) * kPrime1;
}
FTRL_INLINE inline Hash take_word(Hash hash, Hash word) {
  return std::rotl(hash ^ mix(0, word), 27) * kPrime1 + kPrime4;
}
FTRL_INLINE inline Hash avalanche(Hash hash) {
  hash = (hash ^ hash >> 33U) * kPrime2;
  hash = (hash ^ hash >> 29U) * kPrime3;
  return hash ^ hash >> 32U;
}

/// The state after the whole stripes of 32 bytes, of which there is at least one.
[[gnu::noinline]] inline Hash take_stripes(std::string_view bytes, Hash seed) {
  std::array sums{seed + kPrime1 + kPrime2, seed + kPrime2, seed, seed - kPrime1};
  for (; bytes.size() >= 32; bytes.remove_prefix(32)) {
    for (size_t k = 0; k < 4; ++k) sums[k] = mix(sums[k], load_bytes<Hash>(bytes.data() + 8 * k));
  }
  Hash hash = std::rotl(sums[0], 1) + std::rotl(sums[1], 7) + std::rotl(sums[2], 12) +
              std::rotl(sums[3], 18);
  for (const Hash sum : sums) hash = (hash ^ mix(0, sum)) * kPrime1 + kPrime4;
  return hash;
}

}  // namespace xxh

FTRL_INLINE inline Hash xxh64(std::string_view bytes, Hash seed) {
  using namespace xxh;
  const size_t size = bytes.size();
  Hash hash = (size >= 32 ? take_stripes(bytes, seed) : seed + kPrime5) + size;
  const char* next = bytes.data() + size / 32 * 32;
  if ((size & 16U) != 0) {
    hash = take_word(take_word(hash, load_bytes<Hash>(next)), load_bytes<Hash>(next + 8));
    next += 16;
  }
  if ((size & 8U) != 0) {
    hash = take_word(hash, load_bytes<Hash>(next));
    next += 8;
  }
  if ((size & 4U) != 0) {
    hash = std::rotl(hash ^ load_bytes<std::uint32_t>(next) * kPrime1, 23) * kPrime2 + kPrime3;
    next += 4;
  }
  for (size_t k = 0; k < size % 4; ++k)
    hash = std::rotl(hash ^ static_cast<std::uint8_t>(next[k]) * kPrime5, 11) * kPrime1;
  return avalanche(hash);
}

/// Of up to three words, as their little-endian bytes.
template <class... Words>
FTRL_INLINE inline Hash xxh64_of_words(Hash seed, Words... words) {
  Hash hash = seed + xxh::kPrime5 + 8 * sizeof...(words);
  ((hash = xxh::take_word(hash, words)), ...);
  return xxh::avalanche(hash);
}

}  // namespace ftrl::detail
