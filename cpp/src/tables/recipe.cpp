// Checking the options of Features.
#include <algorithm>
#include <map>
#include <set>

#include "tables/schema.hpp"

namespace ftrl::detail::tables {
namespace {

constexpr std::int64_t kLongestRun = 64;

/// Returns the argument that names each column.
std::map<std::string, const char*> clean_roles(FeatureOptions& options) {
  std::map<std::string, const char*> named_in;
  for (const auto& [argument, names] : {std::pair{"categorical", &options.categorical},
                                        {"numeric", &options.numeric},
                                        {"text", &options.text},
                                        {"time", &options.time},
                                        {"ignore", &options.ignore}}) {
    if (names->size() > kMostColumns)
      refuse(argument, " names more than ", kMostColumns, " columns");
    Names distinct;
    for (const std::string& name : *names) {
      const auto [found, is_new] = named_in.emplace(name, argument);
      if (is_new) distinct.push_back(name);
      if (found->second != argument)
        refuse("the column ", in_quotes(name), " is in both ", found->second, " and ", argument);
    }
    *names = std::move(distinct);
  }
  return named_in;
}

/// With repeats left out.
FeatureOptions checked_options(FeatureOptions options) {
  if (options.ngrams < 1 || options.ngrams > kLongestRun)
    refuse("ngrams must be from 1 to ", kLongestRun, ", but is ", options.ngrams);
  if (options.crosses.size() > kMostColumns)
    refuse("there are more than ", kMostColumns, " crosses");
  auto named_in = clean_roles(options);
  std::set<std::set<std::string>> seen;
  for (Names& cross : std::exchange(options.crosses, {})) {
    const std::set<std::string> members(cross.begin(), cross.end());
    if (cross.size() < 2 || cross.size() > 3)
      refuse("a cross must have 2 or 3 columns, but one has ", cross.size());
    if (members.size() < cross.size())
      refuse("the cross that starts with ", in_quotes(cross[0]), " names a column twice");
    for (const std::string& name : cross) {
      if (named_in.emplace(name, "crosses").first->second == std::string_view("ignore"))
        refuse("the column ", in_quotes(name), " is in both ignore and crosses");
    }
    if (seen.insert(members).second) options.crosses.push_back(std::move(cross));
  }
  if (named_in.size() - options.ignore.size() > kMostColumns)
    refuse("the features name more than ", kMostColumns, " columns");
  return options;
}

}  // namespace

std::vector<Field> fields_of(FeatureOptions& options) {
  return {{"categorical", &options.categorical},
          {"numeric", &options.numeric},
          {"text", &options.text},
          {"time", &options.time},
          {"ignore", &options.ignore},
          {"crosses", &options.crosses},
          {"ngrams", &options.ngrams},
          {"bins", &options.bins},
          {"seed", &options.seed}};
}

}  // namespace ftrl::detail::tables

ftrl::Features::Features(const FeatureOptions& options)
    : options_(std::make_shared<const FeatureOptions>(detail::tables::checked_options(options))) {}
