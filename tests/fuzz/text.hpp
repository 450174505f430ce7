// Any bytes as a text, a category, a number and a name. The fuzzer and the C++ tests call this.
#pragma once

#include <algorithm>
#include <ftrl/ftrl.hpp>

#include "tables/names.hpp"
#include "tables/spellings.hpp"
#include "tables/words.hpp"

namespace fuzz {

inline std::vector<std::string> words_of(std::string_view text) {
  std::vector<ftrl::detail::Hash> tokens;
  std::vector<std::string> words;
  ftrl::detail::tables::WordRuns().append(text, 0, {1, false}, tokens, &words);
  return words;
}

/// Whether all that comes of them is as it must be. They should end where their memory does.
inline bool reads_well(std::string_view bytes) {
  namespace tables = ftrl::detail::tables;
  using ftrl::detail::is_utf8;
  const std::vector<std::string> words = words_of(bytes);
  std::string spaced;
  for (const std::string& word : words) spaced += word + " ";
  bool is_well = is_utf8(spaced) && words_of(spaced) == words;

  const std::string_view half = bytes.substr(bytes.size() / 2);
  const std::string_view rest = bytes.substr(0, bytes.size() / 2);
  is_well &= tables::nearly_same(bytes, bytes) &&
             (!tables::nearly_same(half, rest) ||
              tables::NameSketch(half).may_match(tables::NameSketch(rest)));
  is_well &= !tables::number_in(bytes) || tables::likeness_of(bytes) != tables::Likeness::kNoNumber;

  ftrl::TableRegressor model(ftrl::Features({.numeric = {"n"}, .text = {"t"}}),
                             ftrl::losses::Squared(), ftrl::NormalizedFTRL(9));
  for (const ftrl::Row& row :
       {ftrl::Row{{"t", bytes}, {"c", bytes}, {"range", "(0, 1]"}},
        ftrl::Row{{"n", half}, {"range", rest}}, ftrl::Row{{std::string(half), 1}}}) {
    try {
      model.learn_one(row, 1);
      for (const auto& part : model.explain(row)) is_well &= is_utf8(part.first);
    } catch (const std::invalid_argument& error) {
      is_well &= is_utf8(error.what());
    }
  }
  return is_well;
}

}  // namespace fuzz
