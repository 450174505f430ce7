// Each step of the hash is a loop of its own: in one loop, the steps would wait for one another.
#include "simd/exported.hpp"
#include "simd/vector.hpp"
#include "tables/kernels.hpp"

namespace ftrl::detail::FTRL_ISA {
namespace {

// SSE2 and NEON multiply two wide integers more slowly than the scalar unit does.
constexpr size_t kWords = kLanes == 2 ? 1 : kLanes;
using Words = std::uint64_t __attribute__((vector_size(8 * kWords)));
using WordSlots = std::int32_t __attribute__((vector_size(4 * kWords)));

FTRL_INLINE inline Words load_words(const std::uint64_t* from) {
  Words words;
  __builtin_memcpy(&words, from, sizeof words);
  return words;
}

/// The products of the low halves.
FTRL_INLINE inline Words low_product(Words a, std::uint64_t b) {
#if FTRL_LANES == 4
  return __builtin_bit_cast(Words, _mm256_mul_epu32(__builtin_bit_cast(__m256i, a),
                                                    __builtin_bit_cast(__m256i, Words{} + b)));
#else
  return (a & 0xFFFFFFFFU) * (b & 0xFFFFFFFFU);
#endif
}

FTRL_INLINE inline Words times(Words a, std::uint64_t b) {
  if constexpr (kWords != 4) return a * b;
  return low_product(a, b) + ((low_product(a >> 32U, b) + low_product(a, b >> 32U)) << 32U);
}

/// The same for the low half of `a`.
FTRL_INLINE inline Words low_times(Words a, std::uint64_t b) {
  if constexpr (kWords != 4) return (a & 0xFFFFFFFFU) * b;
  return low_product(a, b) + (low_product(a, b >> 32U) << 32U);
}

FTRL_INLINE inline Words rotated(Words a, unsigned bits) { return a << bits | a >> (64 - bits); }

/// Replaces each hash with step(hash, its place).
template <class Step>
FTRL_INLINE inline void advance_hashes(const HashRun& run, Step&& step) {
  for (size_t k = 0; k < run.count; k += kWords) {
    const Words next = step(load_words(run.hashes + k), k);
    __builtin_memcpy(run.hashes + k, &next, sizeof next);
  }
}

FTRL_INLINE inline Words mixed(Words word) {
  return times(rotated(times(word, xxh::kPrime2), 31), xxh::kPrime1);
}
FTRL_INLINE inline Words after_word(Words hash) {
  return times(rotated(hash, 27), xxh::kPrime1) + xxh::kPrime4;
}

FTRL_INLINE inline void finish_hashes(const HashRun& run) {
  advance_hashes(run, [&](Words hash, size_t k) FTRL_INLINE {
    hash = times(hash ^ hash >> 29U, xxh::kPrime3);
    hash ^= hash >> 32U;
    const Words slots =
        (low_product(hash >> 32U, run.dim) + (low_product(hash, run.dim) >> 32U)) >> 32U;
    const auto narrow = __builtin_convertvector(slots, WordSlots);
    __builtin_memcpy(run.slots + k, &narrow, sizeof narrow);
    return hash;
  });
}

FTRL_INLINE inline Words first_avalanche(Words hash) {
  return times(hash ^ hash >> 33U, xxh::kPrime2);
}

void hash_words(const std::uint64_t* words, const HashRun& given) {
  const HashRun run = given;
  const std::uint64_t start = run.seed + xxh::kPrime5 + 8;
  advance_hashes(run, [&](Words /*none*/, size_t k)
                          FTRL_INLINE { return start ^ mixed(load_words(words + k)); });
  advance_hashes(
      run, [](Words hash, size_t /*k*/) FTRL_INLINE { return first_avalanche(after_word(hash)); });
  finish_hashes(run);
}

#if FTRL_LANES > 2
/// Takes in the bytes after the last whole 8.
FTRL_INLINE inline void take_tails(const ShortTexts& texts, const HashRun& run) {
  if ((texts.size_bits & 4U) != 0) {
    advance_hashes(run, [&](Words hash, size_t k) FTRL_INLINE {
      const Words taken = hash ^ low_times(load_words(texts.tails + k), xxh::kPrime1);
      return (load_words(texts.sizes + k) & 4U) == 0
                 ? hash
                 : times(rotated(taken, 23), xxh::kPrime2) + xxh::kPrime3;
    });
  }
  for (std::uint64_t done = 0; done < (texts.size_bits & 3U); ++done) {
    advance_hashes(run, [&](Words hash, size_t k) FTRL_INLINE {
      const Words sizes = load_words(texts.sizes + k);
      const Words byte = load_words(texts.tails + k) >> (8 * ((sizes & 4U) + done)) & 0xFFU;
      return (sizes & 3U) > done
                 ? times(rotated(hash ^ low_times(byte, xxh::kPrime5), 11), xxh::kPrime1)
                 : hash;
    });
  }
}

FTRL_INLINE inline size_t list_left_texts(const ShortTexts& texts, size_t count,
                                          std::uint32_t* left) {
  constexpr std::uint64_t kEachByte = 0x0101010101010101U;
  size_t listed = 0;
  for (size_t first = 0; first < count; first += 64) {
    std::uint64_t marks = 0;
    const size_t some = count - first < 64 ? count - first : 64;
    for (size_t k = 0; k < some; k += kWords) {
      const Words heads = load_words(texts.heads + first + k);
      const Words sizes = load_words(texts.sizes + first + k);
      const Words past_end = sizes < 8 ? 64 - 8 * sizes : Words{};
      const Words not_digits = ((heads & 0xF0 * kEachByte) ^ 0x30 * kEachByte) << (past_end & 63U);
      const auto leaves = (not_digits == 0) | ((heads & 0xFFU) == '-') | (sizes == kShortText);
      marks |= std::uint64_t{above(leaves ? splat(1) : Vec{}, Vec{})} << k;
    }
    for (marks &= ~std::uint64_t{0} >> (64 - some); marks != 0; marks &= marks - 1)
      left[listed++] =
          static_cast<std::uint32_t>(first) + static_cast<std::uint32_t>(__builtin_ctzll(marks));
  }
  return listed;
}

size_t hash_texts(const ShortTexts& given_texts, const HashRun& given, std::uint32_t* left) {
  const ShortTexts texts = given_texts;
  const HashRun run = given;
  const auto start = [&](size_t k) FTRL_INLINE {
    return run.seed + xxh::kPrime5 + load_words(texts.sizes + k);
  };
  if ((texts.size_bits & 8U) == 0) {
    advance_hashes(run, [&](Words /*none*/, size_t k) FTRL_INLINE { return start(k); });
  } else {
    advance_hashes(run, [&](Words /*none*/, size_t k)
                            FTRL_INLINE { return mixed(load_words(texts.heads + k)); });
    advance_hashes(run, [&](Words word, size_t k) FTRL_INLINE {
      return (load_words(texts.sizes + k) & 8U) == 0 ? start(k) : after_word(start(k) ^ word);
    });
  }
  take_tails(texts, run);
  advance_hashes(run, [](Words hash, size_t /*k*/) FTRL_INLINE { return first_avalanche(hash); });
  finish_hashes(run);
  return list_left_texts(texts, run.count, left);
}
#endif

}  // namespace

#if FTRL_LANES > 2
const HashKernels kHashKernels{exported<hash_words>, exported<hash_texts>};
#else
const HashKernels kHashKernels{exported<hash_words>, nullptr};
#endif

}  // namespace ftrl::detail::FTRL_ISA
