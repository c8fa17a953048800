#pragma once

#include <cstddef>
#include <cstdint>
#include <new>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::cpu {

/// Scratch memory for one call, aligned to a cache line, whose bytes are not set. A little is on the stack.
/// More comes from the blocks that this thread's earlier calls used, so a repeated call allocates nothing
/// unless it needs more than `max_kept_bytes` in one piece, or twice that in all.
class Workspace {
 public:
  static constexpr std::int64_t max_kept_bytes = 16 << 20;

  /// For `reserve`. It takes the place of a `std::optional`, which would clear the bytes on the stack.
  // NOLINTNEXTLINE(modernize-use-equals-default): that would have `Workspace{}` clear them too.
  Workspace() noexcept {}
  explicit Workspace(std::int64_t count, std::int64_t size = 1) { reserve(count, size); }
  /// For a caller that can do without: `data()` is then null.
  Workspace(std::int64_t count, std::int64_t size, std::nothrow_t /*tag*/) noexcept;
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() {
    if (block_bytes_ > 0) give_back();
  }

  /// Makes room for `count` items of `size` bytes, at most once. Throws Error if memory runs out.
  void reserve(std::int64_t count, std::int64_t size = 1) {
    if (count > stack_bytes || count * size > stack_bytes) take(count, size);
  }

  /// Likewise, for memory of which little will be touched. Only those pages then cost anything.
  void reserve_sparse(std::int64_t bytes);

  template <class T = std::byte>
  T* data() const {
    return static_cast<T*>(data_);
  }

 private:
  static constexpr std::int64_t stack_bytes = 4096;

  void take(std::int64_t count, std::int64_t size);
  void give_back() noexcept;

  alignas(64) std::byte stack_[stack_bytes];
  void* data_ = stack_;
  std::int64_t block_bytes_ = 0;  ///< Of a block that will be kept, or if larger than those, of a mapping.
  Tensor owner_;                  ///< Of any other memory.
};

/// `bytes`, rounded up to whole cache lines, so that threads with parts of that size share none.
constexpr std::int64_t whole_cache_lines(std::int64_t bytes) { return (bytes + 63) / 64 * 64; }

}  // namespace opyard::kernels::cpu
