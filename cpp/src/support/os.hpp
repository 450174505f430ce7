// All that the library asks of the operating system. Each system has one file that defines these.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string_view>

namespace ftrl::detail::os {

/// Zeroed memory whose pages cost nothing until they are touched. Past `small_page_bytes` it asks
/// for huge pages. Throws std::bad_alloc.
void* map_zeros(std::size_t bytes, std::size_t small_page_bytes);
/// Makes mapped memory zeros again, in small pages, and gives back what it had touched.
void discard(void* memory, std::size_t bytes);
/// Asks for huge pages, also in place of the small ones that mapped memory already has.
void use_huge_pages(void* memory, std::size_t bytes);
void unmap(void* memory, std::size_t bytes);
std::size_t installed_bytes();

/// The cores that this thread may run on.
std::size_t available_cores();

/// One more in a forked child than in its parent.
extern std::atomic<std::uint32_t> fork_depth;

/// Atomic: after a failure or a crash, the file holds either its old bytes or all of the new ones.
/// It follows symbolic links, and keeps the old file's permissions, and its owner and group as far
/// as the process may. Throws std::filesystem::filesystem_error.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace ftrl::detail::os
