// Saving to and loading from files and streams.
#include <cerrno>
#include <fstream>

#include "ftrl/checkpoint.hpp"
#include "saving/frame.hpp"
#include "saving/payload.hpp"
#include "support/os.hpp"

namespace ftrl {
namespace {

namespace fs = std::filesystem;
using detail::refuse;

[[noreturn]] void fail(const char* what, const fs::path& path, int code = errno) {
  throw fs::filesystem_error(what, path, std::error_code(code, std::generic_category()));
}

std::string frame_of(const detail::Engine& engine) {
  if (engine.has_callbacks) {
    refuse(
        "this learner holds a callable, in its MirrorMap or Rates, and a checkpoint holds no code; "
        "in Python, pickle it instead");
  }
  return encode(engine);
}

}  // namespace

void Learner::save(const fs::path& path) const {
  detail::os::replace_file(path, frame_of(engine()));
}

void Learner::save(std::ostream& out) const { detail::write_frame(out, frame_of(engine())); }

Learner load(std::istream& in) { return detail::decode(detail::read_frame(in)); }
Learner load(const fs::path& path) { return detail::decode(detail::read_frame(path)); }

void detail::write_frame(std::ostream& out, std::string_view frame) {
  if (!out.write(frame.data(), static_cast<std::streamsize>(frame.size())).flush()) {
    throw std::ios_base::failure("the checkpoint could not be written");
  }
}

detail::Payload detail::read_frame(const fs::path& path) {
  require_whole_path(path.native());
  if (fs::is_directory(path)) fail("cannot load", path, EISDIR);
  std::ifstream in(path, std::ios::binary);
  if (!in) fail("cannot load", path);
  Payload payload = read_frame(in);
  if (in.peek() != std::ifstream::traits_type::eof())
    refuse("the checkpoint is corrupt: it was altered, with bytes added at its end");
  return payload;
}

}  // namespace ftrl
