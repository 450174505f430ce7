#include "saving/envelope.hpp"

#include <algorithm>
#include <array>
#include <istream>

namespace ftrl::detail {
namespace {

constexpr std::string_view kMark =
    "\x89"
    "FTRL\r\n\x1a";
constexpr std::size_t kChecksumSize = 4;
/// Mark, version, length and their checksum. Every version begins so.
constexpr std::size_t kHeaderSize = 24;

/// Table k advances the CRC by a byte followed by k zeros, so a step takes 16 bytes.
constexpr auto kTables = [] {
  std::array<std::array<std::uint32_t, 256>, 16> tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ ((crc & 1U) * 0xEDB88320U);
      table[byte] = crc;
    }
  }
  return tables;
}();

/// Up to `size` bytes.
std::string read(std::istream& in, std::uint64_t size) {
  constexpr std::uint64_t kFirstStep = 65536;
  std::string bytes;
  while (bytes.size() < size && in) {
    const std::size_t had = bytes.size();
    const auto ready =
        static_cast<std::uint64_t>(std::max<std::streamsize>(in.rdbuf()->in_avail(), 0));
    const std::uint64_t step =
        std::min(size - had, std::max({kFirstStep, std::uint64_t{had}, ready}));
    bytes.resize(had + step);
    in.read(bytes.data() + had, static_cast<std::streamsize>(step));
    bytes.resize(had + static_cast<std::size_t>(in.gcount()));
  }
  if (in.bad()) throw std::ios_base::failure("the checkpoint could not be read");
  return bytes;
}

}  // namespace

std::uint32_t checksum(std::string_view bytes) {
  std::uint32_t crc = ~0U;
  for (; bytes.size() >= kTables.size(); bytes.remove_prefix(kTables.size())) {
    std::uint32_t next = 0;
#pragma GCC unroll 16
    for (std::size_t k = kTables.size(); k-- > 0;) {
      const std::uint32_t byte =
          static_cast<std::uint8_t>(bytes[k]) ^ (k < 4 ? (crc >> (8 * k)) & 255U : 0);
      next ^= kTables[kTables.size() - 1 - k][byte];
    }
    crc = next;
  }
  for (const char byte : bytes)
    crc = (crc >> 8U) ^ kTables[0][(crc ^ static_cast<std::uint8_t>(byte)) & 255U];
  return ~crc;
}

ByteWriter begin_checkpoint() { return {std::string(kHeaderSize, '\0')}; }

std::string seal_checkpoint(ByteWriter checkpoint, std::uint32_t version) {
  ByteWriter header{std::string(kMark)};
  header.field(version);
  header.field(std::uint64_t{checkpoint.bytes.size() - kHeaderSize});
  header.field(checksum(header.bytes));
  checkpoint.bytes.replace(0, kHeaderSize, header.bytes);
  checkpoint.field(checksum(std::string_view(checkpoint.bytes).substr(kHeaderSize)));
  return std::move(checkpoint.bytes);
}

Payload read_payload(std::istream& in) {
  const std::string header = read(in, kHeaderSize);
  const std::string_view view = header;
  if (!kMark.starts_with(view.substr(0, kMark.size()))) refuse("this is not an ftrl checkpoint");
  if (header.size() < kHeaderSize) refuse("the checkpoint is truncated: it ends within its header");
  ByteReader fields(view.substr(kMark.size()));
  const auto version = fields.get<std::uint32_t>();
  const auto size = fields.get<std::uint64_t>();
  if (fields.get<std::uint32_t>() != checksum(view.substr(0, kHeaderSize - kChecksumSize)) ||
      version == 0) {
    refuse("the checkpoint is corrupt: its header was altered, and fails its checksum");
  }
  if (version > kLatestVersion) {
    refuse("the checkpoint has the newer format version ", version,
           ", and this ftrl reads up to version ", kLatestVersion, "; upgrade ftrl");
  }
  std::string payload = read(in, size);
  const std::string trailer = read(in, kChecksumSize);
  if (trailer.size() < kChecksumSize) {
    refuse("the checkpoint is truncated: it ends after ",
           kHeaderSize + payload.size() + trailer.size(), " bytes");
  }
  if (ByteReader(trailer).get<std::uint32_t>() != checksum(payload)) {
    refuse("the checkpoint is corrupt: it was altered, and fails its checksum");
  }
  return {version, std::move(payload)};
}

}  // namespace ftrl::detail
