// The whole public interface. Bad input throws std::invalid_argument and changes nothing;
// divergence throws std::overflow_error and leaves the learner between two rounds.
#pragma once

#if __cplusplus <= 201703L
#error "ftrl needs C++20: compile with -std=c++20"
#else
#include "ftrl/bounds.hpp"
#include "ftrl/checkpoint.hpp"
#include "ftrl/coin_betting.hpp"
#include "ftrl/domains.hpp"
#include "ftrl/isa.hpp"
#include "ftrl/learners.hpp"
#include "ftrl/losses.hpp"
#include "ftrl/mixture.hpp"
#include "ftrl/normalized.hpp"
#include "ftrl/panel.hpp"
#include "ftrl/quantile_tracker.hpp"
#include "ftrl/rates.hpp"
#include "ftrl/regularizers.hpp"
#include "ftrl/ridge.hpp"
#include "ftrl/rows.hpp"
#include "ftrl/snapshot.hpp"
#include "ftrl/tables.hpp"
#include "ftrl/trace.hpp"
#include "ftrl/version.hpp"
#endif
