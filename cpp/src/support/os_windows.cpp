// The system calls of Windows. It has no fork, and its huge pages need a privilege.
#define WIN32_LEAN_AND_MEAN
#define NOMINMAX 1
#include <windows.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <memory>
#include <new>
#include <thread>
#include <vector>

#include "support/os.hpp"

namespace ftrl::detail::os {

std::atomic<std::uint32_t> fork_depth{0};

namespace {

/// An open file cannot be replaced, nor opened while it is being replaced, and a reader, a writer
/// or a virus scanner may hold one for a moment.
constexpr ULONGLONG kPatienceMilliseconds = 2000;

std::error_code error_of(DWORD code) { return {static_cast<int>(code), std::system_category()}; }

/// Who may use a file. Empty if there is no such file, or its file system keeps no such list.
std::vector<char> access_list(const std::filesystem::path& file) {
  DWORD size = 0;
  GetFileSecurityW(file.c_str(), DACL_SECURITY_INFORMATION, nullptr, 0, &size);
  std::vector<char> list(size);
  if (!GetFileSecurityW(file.c_str(), DACL_SECURITY_INFORMATION, list.data(), size, &size))
    list.clear();
  return list;
}

}  // namespace

void* map_zeros(std::size_t bytes, std::size_t /*small_page_bytes*/) {
  void* memory = VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

/// It keeps the pages. Another process could take what was given back, and the owner could not go
/// on without it.
void discard(void* memory, std::size_t bytes) { std::memset(memory, 0, bytes); }

void use_huge_pages(void* /*memory*/, std::size_t /*bytes*/) {}

void unmap(void* memory, std::size_t /*bytes*/) { VirtualFree(memory, 0, MEM_RELEASE); }

std::size_t installed_bytes() {
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof status;
  return GlobalMemoryStatusEx(&status) ? status.ullTotalPhys : SIZE_MAX;
}

std::size_t available_cores() {
  // The mask is empty for a process that spans several groups of 64 cores.
  DWORD_PTR allowed = 0;
  DWORD_PTR all = 0;
  if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) && allowed != 0)
    return static_cast<std::size_t>(std::popcount(allowed));
  return std::max(std::thread::hardware_concurrency(), 1U);
}

std::filesystem::filesystem_error file_error(const char* what, const std::filesystem::path& path,
                                             std::error_code code) {
  // libc++ prints a path in the C locale, and throws length_error at a character that it lacks. So
  // the message gets the path in UTF-8, and the error gets it afterwards.
  const std::u8string name = path.u8string();
  std::filesystem::filesystem_error error(
      std::string(what) + " " + std::string(name.begin(), name.end()), code);
  const_cast<std::filesystem::path&>(error.path1()) = path;
  return error;
}

std::ifstream open_to_read(const std::filesystem::path& file) {
  const ULONGLONG deadline = GetTickCount64() + kPatienceMilliseconds;
  for (;; Sleep(10)) {
    std::ifstream in(file, std::ios::binary);
    if (in || errno != EACCES || GetTickCount64() > deadline) return in;
  }
}

std::error_code write_new_file(const std::filesystem::path& file, std::string_view bytes,
                               const std::filesystem::path& model) {
  std::vector<char> access = access_list(model);
  SECURITY_ATTRIBUTES security{sizeof security, access.empty() ? nullptr : access.data(), FALSE};
  void* const made = CreateFileW(file.c_str(), GENERIC_WRITE, 0, &security, CREATE_NEW,
                                 FILE_ATTRIBUTE_NORMAL, nullptr);
  if (made == INVALID_HANDLE_VALUE) return error_of(GetLastError());
  const std::unique_ptr<void, decltype(&CloseHandle)> closer(made, CloseHandle);
  while (!bytes.empty()) {
    const auto size = static_cast<DWORD>(std::min(bytes.size(), kMostBytesPerWrite));
    DWORD written = 0;
    if (!WriteFile(made, bytes.data(), size, &written, nullptr)) return error_of(GetLastError());
    bytes.remove_prefix(written);
  }
  return FlushFileBuffers(made) ? std::error_code() : error_of(GetLastError());
}

std::error_code rename_over(const std::filesystem::path& from, const std::filesystem::path& to) {
  const ULONGLONG deadline = GetTickCount64() + kPatienceMilliseconds;
  while (
      !MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH)) {
    const DWORD code = GetLastError();
    const bool in_use = code == ERROR_ACCESS_DENIED || code == ERROR_SHARING_VIOLATION;
    if (!in_use || GetTickCount64() > deadline) return error_of(code);
    Sleep(10);
  }
  return {};
}

/// The rename has written through.
std::error_code sync_folder(const std::filesystem::path& /*folder*/) { return {}; }

}  // namespace ftrl::detail::os
