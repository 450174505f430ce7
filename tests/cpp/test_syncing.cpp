// Saving when fsync fails. This program's own fsync takes the place of the system's.
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <string>

#include "zoo.hpp"

namespace {

/// What the next calls fail with, in turn; 0 lets one through. A save syncs the file, then its
/// folder.
thread_local std::span<const int> sync_errors;

struct Outcome {
  int error = 0;
  std::size_t saved_dim = 0;
  bool operator==(const Outcome&) const = default;
};

/// Saves a learner of dim 2 over one of dim 1.
Outcome save_with(const std::vector<int>& errors) {
  namespace fs = std::filesystem;
  const fs::path folder = fs::temp_directory_path() / ("ftrl-sync-" + std::to_string(getpid()));
  fs::create_directory(folder);
  ftrl::FTRL(1).save(folder / "model");
  Outcome outcome;
  sync_errors = errors;
  try {
    ftrl::FTRL(2).save(folder / "model");
  } catch (const fs::filesystem_error& error) {
    outcome.error = error.code().value();
  }
  CHECK(sync_errors.empty());
  sync_errors = {};
  outcome.saved_dim = ftrl::load(folder / "model").dim();
  CHECK(fs::remove_all(folder) == 2);
  return outcome;
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the system's is reserved
extern "C" int fsync(int file) {
  const int error = sync_errors.empty() ? 0 : sync_errors.front();
  if (!sync_errors.empty()) sync_errors = sync_errors.subspan(1);
  if (error == 0) return static_cast<int>(syscall(SYS_fsync, file));
  errno = error;
  return -1;
}

TEST(an_interrupted_sync_is_made_again) {
  CHECK(save_with({EINTR, EINTR, 0, EINTR, 0}) == Outcome{0, 2});
}

TEST(a_failed_sync_is_reported) {
  CHECK(save_with({EIO}) == Outcome{EIO, 1});
  CHECK(save_with({0, EIO}) == Outcome{EIO, 2});
}

TEST(a_folder_that_cannot_be_synced_is_no_failure) {
  CHECK(save_with({0, EINVAL}) == Outcome{0, 2});
}
