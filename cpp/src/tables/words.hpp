// The features of a text: its distinct runs of words.
#pragma once

#include "tables/tokens.hpp"

namespace ftrl::detail::tables {

struct WordRule {
  size_t longest_run;
  /// As models from format 2 have it: every byte beyond ASCII is a letter, and has no other case.
  bool is_ascii;
};

class WordRuns {
 public:
  /// Appends their tokens, and if `names` is given, their words. It stops past kMostFeatures.
  void append(std::string_view text, Hash key, WordRule rule, std::vector<Hash>& tokens,
              std::vector<std::string>* names);

 private:
  char* room_for(size_t bytes);
  void split_bytes(std::string_view text);
  void split_characters(std::string_view text);

  std::string folded_;
  std::vector<std::string_view> words_;
  std::vector<Hash> hashes_;
  std::vector<std::uint32_t> seen_;  // a hash table of 1 + the place of a token
};

}  // namespace ftrl::detail::tables
