#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace ftrl::detail {

/// A Buffer of this many entries or more is mapped, and does not come from operator new.
constexpr std::size_t kLeastMappedEntries = std::size_t{1} << 18U;

/// Zeroed doubles, aligned to a cache line, with at least two vectors of padding past the end.
/// Large ones are mapped, so pages that are never touched cost no memory.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t size) : Buffer(size, Use::kWhole) {}
  /// Only the padding is sure to be zero.
  static Buffer scratch(std::size_t size) { return {size, Use::kScratch}; }
  /// In small pages, so that a few entries far apart cost little.
  static Buffer sparse(std::size_t size) { return {size, Use::kSparse}; }

  /// Makes it what `sparse` returns, in time that follows the pages that were touched.
  void clear() const;
  /// For when much of a sparse one is about to be used.
  void use_huge_pages() const;

  [[nodiscard]] double* data() const { return data_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::span<double> span() const { return {data(), size_}; }

 private:
  enum class Use : std::uint8_t { kWhole, kScratch, kSparse };
  Buffer(std::size_t size, Use use);

  struct Release {
    std::size_t bytes;
    void operator()(double* data) const;
  };
  std::unique_ptr<double, Release> data_{nullptr, Release{0}};
  std::size_t size_ = 0;
};

/// Throws std::bad_alloc if the machine has no room for that many doubles. Mapping them would
/// succeed, and the process would be killed later, on touching them.
void require_memory(std::size_t doubles);

}  // namespace ftrl::detail
