#pragma once

// Each thread keeps some of the small blocks that it frees, for its next tensors, views and autograd nodes.
// Those are often short-lived, and then the allocator would be a third of their cost.

#include <cstddef>
#include <new>

#include <opyard/base/export.h>

namespace opyard::detail {

inline constexpr std::size_t max_spare_bytes = 896;

struct SpareBlocks {
  static constexpr std::size_t unit = 32;
  struct Block {
    Block* next;
  };

  static constexpr std::size_t rounded(std::size_t bytes) noexcept {
    return (bytes + unit - 1) / unit * unit;
  }
  Block*& first_of(std::size_t bytes) noexcept { return first[(bytes - 1) / unit]; }

  void keep(void* memory, std::size_t bytes) noexcept {
    first_of(bytes) = new (memory) Block{first_of(bytes)};
    room -= static_cast<std::ptrdiff_t>(rounded(bytes));
  }

  std::ptrdiff_t room = 0;  ///< Blocks are kept while this is positive.
  Block* first[max_spare_bytes / unit] = {};
};

/// Until the thread frees a block, it points to a shared one that is empty and has no room.
[[gnu::tls_model("initial-exec")]] extern OPYARD_API __thread SpareBlocks* spare_blocks;

OPYARD_API void give_memory_slow_path(void* memory, std::size_t bytes) noexcept;

/// Null if this thread keeps none. In all of these, `bytes` is from 1 to `max_spare_bytes`.
inline void* take_spare_memory(std::size_t bytes) noexcept {
  SpareBlocks& spare = *spare_blocks;
  SpareBlocks::Block* const block = spare.first_of(bytes);
  if (OPYARD_UNLIKELY(block == nullptr)) return nullptr;
  spare.first_of(bytes) = block->next;
  spare.room += static_cast<std::ptrdiff_t>(SpareBlocks::rounded(bytes));
  return block;
}

/// Like `operator new`. Any thread may give it back, with the same size.
inline void* take_memory(std::size_t bytes) {
  void* const memory = take_spare_memory(bytes);
  return memory != nullptr ? memory : operator new(SpareBlocks::rounded(bytes));
}

inline void give_memory(void* memory, std::size_t bytes) noexcept {
  SpareBlocks& spare = *spare_blocks;
  if (OPYARD_UNLIKELY(spare.room <= 0)) {
    give_memory_slow_path(memory, bytes);
  } else {
    spare.keep(memory, bytes);
  }
}

/// A base for a final class whose instances come from there.
template <class Self>
struct InSpareMemory {
  static void* operator new(std::size_t /*bytes*/) {
    static_assert(sizeof(Self) <= max_spare_bytes);
    return take_memory(sizeof(Self));
  }
  static void operator delete(void* memory) noexcept { give_memory(memory, sizeof(Self)); }

 private:
  friend Self;
  InSpareMemory() = default;
};

}  // namespace opyard::detail
