// All that the library asks of the operating system. Each system has one file that defines these.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <string_view>
#include <system_error>

namespace ftrl::detail::os {

/// Zeroed memory whose pages take no RAM until they are touched. Past `small_page_bytes` it asks
/// for huge pages. Throws std::bad_alloc.
void* map_zeros(std::size_t bytes, std::size_t small_page_bytes);
/// Makes mapped memory zeros again. Where it safely can, it gives back the pages that were touched.
void discard(void* memory, std::size_t bytes);
/// Asks for huge pages, also in place of the small ones that mapped memory already has.
void use_huge_pages(void* memory, std::size_t bytes);
void unmap(void* memory, std::size_t bytes);
std::size_t installed_bytes();

/// The cores that this thread may run on.
std::size_t available_cores();

/// One more in a forked child than in its parent.
extern std::atomic<std::uint32_t> fork_depth;

/// An error that names the file, whatever characters its path has.
std::filesystem::filesystem_error file_error(const char* what, const std::filesystem::path& path,
                                             std::error_code code);

/// If the stream has failed, errno says why.
std::ifstream open_to_read(const std::filesystem::path& file);

/// macOS refuses a write of 2 GB, and Windows counts one's bytes in 32 bits.
constexpr std::size_t kMostBytesPerWrite = std::size_t{1} << 30U;

/// Makes `file`, which must be new, and has its bytes on the disk before it returns. If `model`
/// exists, the file gets its permissions, and on POSIX its owner and group as far as the process
/// may.
std::error_code write_new_file(const std::filesystem::path& file, std::string_view bytes,
                               const std::filesystem::path& model);
/// In one step, within a folder.
std::error_code rename_over(const std::filesystem::path& from, const std::filesystem::path& to);
/// So that a new name in it outlasts a power cut.
std::error_code sync_folder(const std::filesystem::path& folder);

}  // namespace ftrl::detail::os
