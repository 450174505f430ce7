// Checkpoints as files.
#include <cerrno>
#include <fstream>
#include <random>

#include "saving/envelope.hpp"
#include "support/os.hpp"

namespace ftrl::detail {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const char* what, const fs::path& path, int code = errno) {
  throw os::file_error(what, path, {code, std::generic_category()});
}

/// The system would read a path only as far as a NUL, and so name another file.
void require_whole_path(const fs::path& path) {
  if (path.native().find(fs::path::value_type{}) != fs::path::string_type::npos)
    refuse("path has an embedded null byte");
}

/// Where the links end, whether or not a file is there yet.
fs::path file_to_replace(const fs::path& path) {
  constexpr int kMostLinks = 40;
  require_whole_path(path);
  if (path.empty()) fail("cannot save", path, ENOENT);
  fs::path file = fs::absolute(path);
  std::error_code unseen;
  for (int links = 0; fs::is_symlink(file, unseen); ++links) {
    if (links == kMostLinks) fail("cannot save", path, ELOOP);
    file = file.parent_path() / fs::read_symlink(file);
  }
  const fs::file_status old = fs::status(file, unseen);
  if (!fs::exists(old)) return file;
  if (!fs::is_regular_file(old))
    fail("cannot save over what is not a file", path, fs::is_directory(old) ? EISDIR : EINVAL);
  // A rename would take no notice.
  constexpr auto kWritable =
      fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
  if ((old.permissions() & kWritable) == fs::perms::none)
    fail("cannot save over a read-only file", path, EACCES);
  return file;
}

}  // namespace

void replace_file(const fs::path& path, std::string_view bytes) {
  const fs::path target = file_to_replace(path);
  const fs::path folder = target.parent_path();
  std::random_device random;
  const fs::path temporary = folder / text(".ftrl-", random(), "-", random(), ".tmp");
  std::error_code error = os::write_new_file(temporary, bytes, target);
  if (!error) error = os::rename_over(temporary, target);
  if (error) {
    std::error_code unseen;
    fs::remove(temporary, unseen);
    throw os::file_error("cannot save", path, error);
  }
  error = os::sync_folder(folder);
  if (error) throw os::file_error("saved, but cannot sync the folder", path, error);
}

Payload read_payload(const fs::path& path) {
  require_whole_path(path);
  if (std::error_code unseen; fs::is_directory(path, unseen)) fail("cannot load", path, EISDIR);
  std::ifstream in = os::open_to_read(path);
  if (!in) fail("cannot load", path);
  Payload payload = read_payload(in);
  if (in.peek() != std::ifstream::traits_type::eof())
    refuse("the checkpoint is corrupt: it was altered, with bytes added at its end");
  return payload;
}

}  // namespace ftrl::detail
