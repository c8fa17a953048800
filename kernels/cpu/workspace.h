#pragma once

#include <cstddef>
#include <cstdint>

namespace opyard::kernels::cpu {

/// Scratch memory for one call, aligned to a cache line, whose bytes are not set. A little is on the stack.
/// More comes from a pool of the blocks that earlier calls used, so a repeated call allocates nothing unless
/// it needs more than `max_kept_bytes`.
class Workspace {
 public:
  static constexpr std::int64_t max_kept_bytes = 16 << 20;

  explicit Workspace(std::int64_t bytes) : block_(bytes > stack_bytes ? take(bytes) : nullptr) {}
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() {
    if (block_ != nullptr) give_back(block_);
  }

  std::byte* data() { return block_ != nullptr ? reinterpret_cast<std::byte*>(block_ + 1) : stack_; }

  /// Its bytes follow it.
  struct alignas(64) Block {
    std::int64_t bytes;
  };

 private:
  static constexpr std::int64_t stack_bytes = 16384;

  static Block* take(std::int64_t bytes);
  static void give_back(Block* block) noexcept;

  Block* block_;
  alignas(64) std::byte stack_[stack_bytes];
};

/// `bytes`, rounded up to whole cache lines, so that threads with parts of that size share none.
constexpr std::int64_t whole_cache_lines(std::int64_t bytes) { return (bytes + 63) / 64 * 64; }

}  // namespace opyard::kernels::cpu
