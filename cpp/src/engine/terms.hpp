#pragma once

#include <algorithm>
#include <array>
#include <numeric>

#include "engine/engine.hpp"

namespace ftrl::detail {

/// Calls visit(column, term) on the weights that are not zero, in order, and builds no action. The
/// learner's kernels must have `for_tables`.
template <class Visit>
void each_term(const Engine& engine, Visit&& visit) {
  std::array<std::int32_t, 1024> columns{};
  std::array<Term, columns.size()> terms{};
  engine.layout.store.touched().each_run([&](size_t first, size_t end) {
    for (; first < end; first += columns.size()) {
      const size_t count = std::min(columns.size(), end - first);
      std::iota(columns.data(), columns.data() + count, static_cast<std::int32_t>(first));
      engine.kernels().for_tables->terms(engine.core, columns.data(), count, terms.data());
      for (size_t k = 0; k < count; ++k) {
        if (terms[k].weight != 0) visit(columns[k], terms[k]);
      }
    }
  });
}

}  // namespace ftrl::detail
