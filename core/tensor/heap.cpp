// Touching fresh memory costs more than most kernels do. So large blocks ask for huge pages, and the last few
// that malloc would give back to the system are kept for the next tensor of their size.

#include "core/tensor/heap.h"

#include <sys/mman.h>

#include <atomic>
#include <cstdint>
#include <new>

namespace opyard::detail {
namespace {

constexpr std::align_val_t alignment{64};
constexpr std::size_t huge_page = 2 << 20;
/// From here on, glibc maps every block afresh.
constexpr std::size_t min_spare_bytes = 32 << 20;

/// Each starts with its size. Exchanges acquire and release, since a block passes from thread to thread.
constinit std::atomic<std::size_t*> spares[4]{};

/// Advises the whole huge pages of a block, which never hold its first byte. The system may refuse.
void advise(void* data, std::size_t bytes, int advice) {
  const auto start = reinterpret_cast<std::uintptr_t>(data);
  const std::uintptr_t first = (start + huge_page) & -huge_page;
  madvise(reinterpret_cast<void*>(first), (start + bytes - first) & -huge_page, advice);
}

/// Frees the spares that it passes over, so that none is left when new memory is needed.
void* take_spare(std::size_t bytes) {
  for (std::atomic<std::size_t*>& slot : spares) {
    std::size_t* const block = slot.exchange(nullptr, std::memory_order_acq_rel);
    if (block != nullptr && *block == bytes) return block;
    operator delete(block, alignment);
  }
  return nullptr;
}

}  // namespace

void* allocate_on_heap(std::size_t bytes) noexcept {
  if (bytes >= min_spare_bytes) {
    if (void* const spare = take_spare(bytes)) return spare;
  }
  void* const data = operator new(bytes, alignment, std::nothrow);
  if (data != nullptr && bytes >= 2 * huge_page) advise(data, bytes, MADV_HUGEPAGE);
  return data;
}

void free_on_heap(void* data, std::size_t bytes) noexcept {
  if (bytes >= min_spare_bytes) {
    // The system may take these pages back whenever it is short of memory.
    advise(data, bytes, MADV_FREE);
    auto* block = new (data) std::size_t(bytes);
    for (std::atomic<std::size_t*>& slot : spares) {
      block = slot.exchange(block, std::memory_order_acq_rel);
      if (block == nullptr) return;
    }
    data = block;
  }
  operator delete(data, alignment);
}

}  // namespace opyard::detail
