// Touching fresh memory costs more than most kernels do, and malloc soon gives large blocks back to the
// system. So the last few are kept for the next tensor of their size, and the largest ask for huge pages.

#include <opyard/detail/heap.h>

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <mutex>
#include <new>
#include <span>
#include <utility>

#include <opyard/base/mutex.h>

namespace opyard::detail {
namespace {

constexpr std::align_val_t alignment{64};
constexpr std::size_t huge_page = 2 << 20;
constexpr std::size_t min_spare_bytes = 128 << 10;
/// A spare of this size is too much to hold back from the system or from another tensor.
constexpr std::size_t huge_bytes = 16 << 20;

struct Spare {
  void* data = nullptr;
  std::size_t bytes = 0;
};

/// The newest first. Nobody waits for the lock: a thread that finds it taken goes to malloc.
constinit Spare large_spares[8];
constinit Spare small_spares[24];  // One pass of a network goes through about this many sizes.
constinit Mutex spares_mutex;

std::span<Spare> spares_for(std::size_t bytes) {
  if (bytes < huge_page) return small_spares;
  return large_spares;
}

/// Advises the whole huge pages of a block that has some. The system may refuse.
void advise(void* data, std::size_t bytes, int advice) {
  const auto start = reinterpret_cast<std::uintptr_t>(data);
  const std::uintptr_t first = (start + huge_page - 1) & -huge_page;
  madvise(reinterpret_cast<void*>(first), (start + bytes - first) & -huge_page, advice);
}

void free_all(std::span<Spare> spares) {
  for (Spare& spare : spares) operator delete(std::exchange(spare, {}).data, alignment);
}

void* take_spare(std::size_t bytes) {
  const std::unique_lock lock(spares_mutex, std::try_to_lock);
  if (!lock) return nullptr;
  const std::span<Spare> spares = spares_for(bytes);
  if (const auto found = std::ranges::find(spares, bytes, &Spare::bytes); found != spares.end()) {
    void* const data = std::exchange(*found, {}).data;
    std::rotate(found, found + 1, spares.end());
    return data;
  }
  if (bytes >= huge_bytes) free_all(spares);
  return nullptr;
}

/// Under `ulimit -v` or `-d`, a spare is memory that the rest of the program cannot have. All of them
/// together may take a sixteenth.
bool is_too_much_to_keep(std::size_t bytes) {
  return std::ranges::any_of(std::array{RLIMIT_AS, RLIMIT_DATA}, [&](auto resource) {
    rlimit limit{};
    return getrlimit(resource, &limit) == 0 && bytes > limit.rlim_cur / 16 / std::size(large_spares);
  });
}

/// Returns the block that there is no room for, or null.
void* keep_spare(Spare block) {
  if (block.bytes >= huge_bytes / 4 && is_too_much_to_keep(block.bytes)) return block.data;
  // The system may take these pages back whenever it is short of memory.
  if (block.bytes >= huge_bytes) advise(block.data, block.bytes, MADV_FREE);
  if (const std::unique_lock lock(spares_mutex, std::try_to_lock); lock) {
    for (Spare& spare : spares_for(block.bytes)) std::swap(spare, block);
  }
  return block.data;
}

}  // namespace

void free_spare_blocks() noexcept {
  const std::lock_guard lock(spares_mutex);
  free_all(large_spares);
  free_all(small_spares);
}

void* allocate_on_heap(std::size_t bytes) noexcept {
  if (bytes >= min_spare_bytes) {
    if (void* const spare = take_spare(bytes)) return spare;
  }
  void* data = operator new(bytes, alignment, std::nothrow);
  if (data == nullptr) {
    free_spare_blocks();
    data = operator new(bytes, alignment, std::nothrow);
  }
  if (data != nullptr && bytes >= 2 * huge_page) advise(data, bytes, MADV_HUGEPAGE);
  return data;
}

void free_on_heap(void* data, std::size_t bytes) noexcept {
  operator delete(bytes >= min_spare_bytes ? keep_spare({data, bytes}) : data, alignment);
}

}  // namespace opyard::detail
