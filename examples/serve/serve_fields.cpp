// Scores raw requests with a saved snapshot, which holds the recipe as well as the weights.
// Each line of input is a request: name=value fields, with tabs between them. A bool is sent as
// 0 or 1, and a null as an empty value.
#include <exception>
#include <ftrl/ftrl.hpp>
#include <iostream>
#include <sstream>
#include <string>

namespace {

ftrl::Row parse(const std::string& line, const std::map<std::string, ftrl::Role>& roles) {
  ftrl::Row row;
  std::istringstream fields(line);
  for (std::string name, value;
       std::getline(fields, name, '=') && std::getline(fields, value, '\t');) {
    if (value.empty()) continue;
    const auto role = roles.find(name);
    const bool numeric = role != roles.end() && role->second == ftrl::Role::kNumeric;
    // A whole number needs no parsing to be a category: "7" is the same one as 7.
    row.emplace_back(name, numeric ? ftrl::Value(std::stod(value)) : ftrl::Value(value));
  }
  return row;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: serve_fields SNAPSHOT < REQUESTS\n";
    return 2;
  }
  const auto model = ftrl::load_as<ftrl::ClassifierSnapshot>(argv[1]);
  const auto roles = model.columns();
  std::cout.precision(17);
  for (std::string line; std::getline(std::cin, line);)
    std::cout << model.predict_proba_one(parse(line, roles)).back() << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
