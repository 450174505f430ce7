// The release that these headers belong to. The build reads its version from here.
#pragma once

// NOLINTBEGIN(modernize-macro-to-enum): #if must be able to read them
#define FTRL_VERSION_MAJOR 0
#define FTRL_VERSION_MINOR 3
#define FTRL_VERSION_PATCH 0
// NOLINTEND(modernize-macro-to-enum)

/// One number to compare: 0.3.0 is 300.
#define FTRL_VERSION (FTRL_VERSION_MAJOR * 10000 + FTRL_VERSION_MINOR * 100 + FTRL_VERSION_PATCH)
