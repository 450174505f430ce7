#pragma once

/// Declares a table that each instruction set has a build of. FTRL_KERNELS picks one.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FTRL_DECLARE_KERNELS(Table, name) \
  namespace baseline {                    \
  extern const Table name;                \
  }                                       \
  namespace avx2 {                        \
  extern const Table name;                \
  }                                       \
  namespace avx512 {                      \
  extern const Table name;                \
  }
// NOLINTEND(bugprone-macro-parentheses)
