#include "support/buffer.hpp"

#include <cstring>
#include <new>

#include "support/os.hpp"
#include "support/plain.hpp"

namespace ftrl::detail {
namespace {

/// Long arrays start at the same place in a page. A load is otherwise held up by a recent store to
/// another array whose address has the same low bits.
std::align_val_t alignment(std::size_t bytes) {
  return std::align_val_t{bytes < 2048 ? 64U : 4096U};
}

constexpr std::size_t kLeastMappedBytes = kLeastMappedEntries * sizeof(double);

}  // namespace

Buffer::Buffer(std::size_t size, Use use) : size_(size) {
  const std::size_t bytes = (size / kPadding + 3) * kPadding * sizeof(double);
  void* memory = nullptr;
  if (bytes < kLeastMappedBytes) {
    memory = ::operator new(bytes, alignment(bytes));
    const std::size_t first_zero = use == Use::kScratch ? size : 0;
    std::memset(static_cast<double*>(memory) + first_zero, 0, bytes - first_zero * sizeof(double));
  } else {
    // Scattered access needs huge pages, but scratch is often touched only at its start.
    const std::size_t small_page_bytes = use == Use::kScratch ? kLeastMappedBytes : 0;
    memory = os::map_zeros(bytes, use == Use::kSparse ? bytes : small_page_bytes);
  }
  data_ = {static_cast<double*>(memory), Release{bytes}};
}

void Buffer::clear() const {
  const std::size_t bytes = data_.get_deleter().bytes;
  if (bytes >= kLeastMappedBytes) return os::discard(data(), bytes);
  std::memset(data(), 0, bytes);
}

void Buffer::use_huge_pages() const {
  const std::size_t bytes = data_.get_deleter().bytes;
  if (bytes >= kLeastMappedBytes) os::use_huge_pages(data(), bytes);
}

void Buffer::Release::operator()(double* data) const {
  if (bytes < kLeastMappedBytes) {
    ::operator delete(data, alignment(bytes));
  } else {
    os::unmap(data, bytes);
  }
}

void require_memory(std::size_t doubles) {
  static const std::size_t kInstalled = os::installed_bytes();
  if (doubles > kInstalled / sizeof(double)) throw std::bad_alloc();
}

}  // namespace ftrl::detail
