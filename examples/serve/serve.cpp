// Serves click probabilities from a saved model, keeps learning, and saves it again.
// Each line of input is a label, 0 or 1, and then the columns that are set.
#include <cmath>
#include <exception>
#include <ftrl/ftrl.hpp>
#include <iostream>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: serve MODEL < EVENTS\n";
    return 2;
  }
  ftrl::Learner model = ftrl::load(argv[1]);
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream fields(line);
    double clicked = 0;
    if (!(fields >> clicked)) continue;
    const std::vector<int> columns{std::istream_iterator<int>(fields), {}};
    const std::vector<double> ones(columns.size(), 1.0);

    std::cout << 1 / (1 + std::exp(-model.predict_one(ones, columns))) << '\n';
    model.learn_one(ones, columns, clicked, ftrl::losses::Logistic());
  }
  model.save(argv[1]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
