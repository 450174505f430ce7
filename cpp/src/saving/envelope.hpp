// What surrounds a payload in a checkpoint: a mark, a version, a length and checksums.
#pragma once

#include <filesystem>
#include <iosfwd>

#include "saving/bytes.hpp"

namespace ftrl::detail {

/// CRC-32 as in zlib.
std::uint32_t checksum(std::string_view bytes);

/// A ByteWriter with room for the header; append the payload, then seal it.
ByteWriter begin_checkpoint();
std::string seal_checkpoint(ByteWriter checkpoint, std::uint32_t version = kLatestVersion);

struct Payload {
  std::uint32_t version;
  std::string bytes;
};

/// The verified payload. It allocates in step with the bytes that are really there.
Payload read_payload(std::istream& in);
/// The same from a file, which must hold nothing more.
Payload read_payload(const std::filesystem::path& path);
/// Atomic: after a failure or a crash, the file holds either its old bytes or all of the new ones.
/// It follows symbolic links, and keeps the old file's permissions. Throws filesystem_error.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace ftrl::detail
