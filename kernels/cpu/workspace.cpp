#include "kernels/cpu/workspace.h"

#include <atomic>
#include <new>

namespace opyard::kernels::cpu {
namespace {

using Block = Workspace::Block;

constexpr std::align_val_t alignment{alignof(Block)};

/// It has no lock and no destructor, so kernels can run after a fork and during exit. It holds no more blocks
/// than were ever in use at once.
constinit std::atomic<Block*> pool[8];

}  // namespace

Block* Workspace::take(std::int64_t bytes) {
  if (bytes <= max_kept_bytes) {
    for (std::atomic<Block*>& place : pool) {
      // Acquire: the block's last user has finished with it.
      Block* const block = place.exchange(nullptr, std::memory_order_acquire);
      if (block == nullptr) continue;
      if (block->bytes >= bytes) return block;
      ::operator delete(block, alignment);
    }
  }
  return new (::operator new(sizeof(Block) + bytes, alignment)) Block{bytes};
}

void Workspace::give_back(Block* block) noexcept {
  if (block->bytes <= max_kept_bytes) {
    for (std::atomic<Block*>& place : pool) {
      Block* vacant = nullptr;
      // Release: pairs with `take`.
      if (place.compare_exchange_strong(vacant, block, std::memory_order_release, std::memory_order_relaxed))
        return;
    }
  }
  ::operator delete(block, alignment);
}

}  // namespace opyard::kernels::cpu
