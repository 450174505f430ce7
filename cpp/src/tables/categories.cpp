#include "tables/categories.hpp"

#include "tables/tokens.hpp"

namespace ftrl::detail::tables {
namespace {

using RunWords = std::array<std::uint64_t, kMostRunRows + kGridStep>;

FTRL_INLINE inline void put_token(const HashRun& run, size_t k, Hash token) {
  run.hashes[k] = token;
  run.slots[k] = slot_of(token, run.dim);
}

[[gnu::noinline]] void hash_one_by_one(const Chunk& chunk, size_t first, HashRun run,
                                       std::int32_t absent, Arena& arena) {
  chunk.each(first, run.count, arena, [=](size_t k, const Cell& cell) FTRL_INLINE {
    if (cell.is_null()) {
      run.slots[k] = absent;
    } else {
      put_token(run, k, category_token(cell, run.seed));
    }
  });
}

[[gnu::noinline]] void look_up_codes(const Chunk& chunk, const HashedDictionary& hashed,
                                     size_t first, HashRun run, std::int32_t absent, Arena& arena) {
  chunk.each_stored(
      first, run.count, arena, [=, &chunk, &hashed](size_t k, const Cell& code) FTRL_INLINE {
        const size_t place = chunk.place_of(code);
        put_token(run, k, hashed.tokens[place]);
        if (place == chunk.dictionary->length || (!hashed.nulls.empty() && hashed.nulls[place]))
          run.slots[k] = absent;
      });
}

[[gnu::noinline]] void hash_integers(const Chunk& chunk, size_t first, HashRun run, Arena& arena) {
  chunk.each_stored(first, run.count, arena,
                    [words = run.hashes](size_t k, const Cell& cell)
                        FTRL_INLINE { words[k] = static_cast<std::uint64_t>(cell.as.integer); });
  run.seed += kIntegerSalt;
  hash_kernels().words(run.hashes, run);
}

/// Returns false if too many of the strings are long or may be integers.
[[gnu::noinline]] bool hash_short_texts(const Chunk& chunk, size_t first, HashRun run,
                                        std::int32_t absent, Arena& arena) {
  // NOLINTBEGIN(*-member-init): only `count` of each are used, and they are written first
  RunWords heads;
  RunWords tails;
  RunWords sizes;
  std::array<std::uint32_t, kMostRunRows> left;
  // NOLINTEND(*-member-init)
  for (RunWords* words : {&heads, &tails, &sizes}) std::fill_n(&(*words)[run.count], kPadding, 0);
  // Whole words are read, past a string's end but never past its buffer's.
  const size_t longest = chunk.storage == Storage::kTextView ? 12 : kShortText - 1;
  const char* const end = chunk.end_of_short_text(first + run.count + kRowsPeeked);
  std::uint32_t size_bits = 0;
  std::uint32_t long_ones = 0;
  chunk.each_text(first, run.count, [&, longest, end](size_t k, const Cell& cell) FTRL_INLINE {
    if (!cell.is_null() && cell.size <= longest && end - cell.as.chars >= 16) [[likely]] {
      sizes[k] = cell.size;
      heads[k] = load_bytes<std::uint64_t>(cell.as.chars);
      tails[k] = load_bytes<std::uint64_t>(cell.as.chars + (cell.size & 8U));
      size_bits |= cell.size;
    } else {
      sizes[k] = cell.is_null() ? 0 : kShortText;
      heads[k] = tails[k] = 0;
      long_ones += cell.is_null() ? 0 : 1;
    }
  });
  if (long_ones > run.count / 4) return false;
  const size_t count =
      hash_kernels().texts({heads.data(), tails.data(), sizes.data(), size_bits}, run, left.data());
  if (4 * count > run.count) return false;
  for (const size_t k : std::span(left).first(count)) {
    if (sizes[k] == kShortText) {
      hash_one_by_one(chunk, first + k, {1, run.seed, run.dim, run.hashes + k, run.slots + k},
                      absent, arena);
      continue;
    }
    const std::array bytes{heads[k], tails[k]};
    if (const auto integer = integer_in({reinterpret_cast<const char*>(bytes.data()), sizes[k]}))
      put_token(run, k, integer_token(*integer, run.seed));
  }
  return true;
}

}  // namespace

HashedDictionary::HashedDictionary(const Chunk& chunk, Hash key) {
  // A short slice may keep the whole of a long dictionary.
  if (!chunk.dictionary || chunk.dictionary->length > 2 * chunk.length) return;
  const size_t count = chunk.dictionary->length;
  tokens.resize(count + 1);
  Column(*chunk.dictionary).scan(0, count, [&](size_t place, const Cell& cell) {
    // A value that fits no column is one that no row uses.
    if (cell.is_number() || cell.kind == Cell::Kind::kText || cell.kind == Cell::Kind::kTime) {
      tokens[place] = category_token(cell, key);
    } else {
      nulls.resize(count + 1);
      nulls[place] = true;
    }
    return true;
  });
}

void hash_categories(const Chunk& chunk, const HashedDictionary* hashed, size_t first,
                     const HashRun& run, std::int32_t absent, Arena& arena) {
  static_assert(kTextSalt == 0, "a text's seed is the key itself");
  if (hashed != nullptr && !hashed->tokens.empty())
    return look_up_codes(chunk, *hashed, first, run, absent, arena);
  if (!chunk.dictionary && chunk.holds_integers() && chunk.storage != Storage::kUInt64) {
    hash_integers(chunk, first, run, arena);
  } else if (!chunk.holds_text() || hash_kernels().texts == nullptr ||
             !hash_short_texts(chunk, first, run, absent, arena)) {
    return hash_one_by_one(chunk, first, run, absent, arena);
  }
  for (size_t k = 0; chunk.validity != nullptr && k < run.count; ++k)
    run.slots[k] = chunk.is_valid(chunk.offset + first + k) ? run.slots[k] : absent;
}

}  // namespace ftrl::detail::tables
