// Replacing a file atomically.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>

#include "support/checks.hpp"
#include "support/os.hpp"

namespace ftrl::detail::os {
namespace {

namespace fs = std::filesystem;

/// The result of a system call, made again while a signal interrupts it.
template <class SystemCall>
auto uninterrupted(SystemCall call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

class Descriptor {
 public:
  Descriptor(const fs::path& path, int flags, mode_t mode)
      : number(uninterrupted([&] { return open(path.c_str(), flags, mode); })) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number >= 0) close(number);
  }
  [[nodiscard]] bool sync() const {
    return uninterrupted([&] { return fsync(number); }) == 0;
  }

  const int number;
};

/// Writes a new file beside the target, and removes it again unless it takes the target's place.
class Replacement {
 public:
  explicit Replacement(const fs::path& path) : shown_(path), target_(file_behind(path)) {
    exists_ = stat(target_.c_str(), &old_) == 0;
    if (exists_ && !S_ISREG(old_.st_mode))
      fail("cannot save over what is not a file", S_ISDIR(old_.st_mode) ? EISDIR : EINVAL);
    std::random_device random;
    temporary_ = target_.parent_path() / text(".ftrl-", random(), "-", random(), ".tmp");
  }
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement() { unlink(temporary_.c_str()); }

  void commit(std::string_view bytes) const {
    // Nobody else may open it before it has the old file's permissions.
    const Descriptor file(temporary_, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                          exists_ ? 0600 : 0666);
    check(file.number >= 0);
    if (exists_) take_over_access(file.number);
    while (!bytes.empty()) {
      const ssize_t written =
          uninterrupted([&] { return write(file.number, bytes.data(), bytes.size()); });
      check(written >= 0);
      bytes.remove_prefix(static_cast<std::size_t>(written));
    }
    check(file.sync());
    check(rename(temporary_.c_str(), target_.c_str()) == 0);
    sync_folder();
  }

 private:
  /// Where the links end, whether or not a file is there yet.
  [[nodiscard]] fs::path file_behind(const fs::path& path) const {
    constexpr int kMostLinks = 40;
    if (path.empty()) fail("cannot save", ENOENT);
    fs::path file = fs::absolute(path);
    std::error_code unseen;
    for (int links = 0; fs::is_symlink(file, unseen); ++links) {
      if (links == kMostLinks) fail("cannot save", ELOOP);
      file = file.parent_path() / fs::read_symlink(file);
    }
    return file;
  }

  /// Only root may give a file away, and others may give it only to a group of their own.
  void take_over_access(int file) const {
    for (const uid_t owner : {old_.st_uid, static_cast<uid_t>(-1)}) {
      if (fchown(file, owner, old_.st_gid) == 0) break;
    }
    fchmod(file, old_.st_mode & 0777U);
  }

  /// So that the new name outlasts a power cut. A folder that may not be read, or whose file system
  /// has no such call, cannot be synced, and that is no failure.
  void sync_folder() const {
    const Descriptor folder(target_.parent_path(), O_RDONLY | O_CLOEXEC, 0);
    if (folder.number < 0 ? errno == EACCES : folder.sync() || errno == EINVAL || errno == ENOTSUP)
      return;
    fail("saved, but cannot sync the folder", errno);
  }

  [[noreturn]] void fail(const char* what, int code) const {
    throw fs::filesystem_error(what, shown_, std::error_code(code, std::generic_category()));
  }
  void check(bool succeeded) const {
    if (!succeeded) fail("cannot save", errno);
  }

  fs::path shown_, target_, temporary_;
  struct stat old_{};
  bool exists_;
};

}  // namespace

void replace_file(const fs::path& path, std::string_view bytes) {
  require_whole_path(path.native());
  Replacement(path).commit(bytes);
}

}  // namespace ftrl::detail::os
