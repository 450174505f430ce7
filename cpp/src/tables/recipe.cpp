#include "tables/recipe.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "tables/cell.hpp"

namespace ftrl::detail::tables {
namespace {

using Names = std::vector<std::string>;

constexpr std::int64_t kLongestRun = 64;

/// Returns the argument that names each column.
std::map<std::string, const char*> clean_roles(FeatureOptions& options) {
  std::map<std::string, const char*> named_in;
  for (const auto& [argument, names] : {std::pair{"categorical", &options.categorical},
                                        {"numeric", &options.numeric},
                                        {"text", &options.text},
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

void write_names(ByteWriter& out, const Names& names) {
  out.field(static_cast<std::uint32_t>(names.size()));
  for (const std::string& name : names) out.text(name);
}

Names read_names(ByteReader& in) {
  Names names(in.count(sizeof(std::uint32_t)));
  for (std::string& name : names) name = in.text();
  return names;
}

}  // namespace

Recipe::Recipe(FeatureOptions given) : options(std::move(given)) {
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
}

void Recipe::write(ByteWriter& out) const {
  for (const Names* names :
       {&options.categorical, &options.numeric, &options.text, &options.ignore})
    write_names(out, *names);
  out.field(static_cast<std::uint32_t>(options.crosses.size()));
  for (const Names& cross : options.crosses) write_names(out, cross);
  out.field(options.ngrams);
  out.field(options.bins);
  out.field(options.seed);
}

std::shared_ptr<const Recipe> Recipe::read(ByteReader& in) {
  FeatureOptions options;
  for (Names* names : {&options.categorical, &options.numeric, &options.text, &options.ignore})
    *names = read_names(in);
  options.crosses.resize(in.count(sizeof(std::uint32_t)));
  for (Names& cross : options.crosses) cross = read_names(in);
  in.field(options.ngrams);
  in.field(options.bins);
  in.field(options.seed);
  return std::make_shared<const Recipe>(std::move(options));
}

}  // namespace ftrl::detail::tables
