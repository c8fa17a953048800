// Device memory. A new block holds NaNs and negative integers, and a write just past it is found when it
// goes.

#include <sys/mman.h>

#include <algorithm>
#include <map>
#include <utility>

#include <cuda_runtime_api.h>

#include "tests/cuda/emulator/machine.h"

namespace emulator {
namespace {

constexpr std::size_t alignment = 256;
constexpr std::size_t huge_page = 2 << 20;
constexpr std::byte unset{0xFF};

std::size_t room_for(std::size_t bytes) { return (bytes / alignment + 2) * alignment; }

struct Arena {
  std::byte* start = static_cast<std::byte*>(
      mmap(nullptr, device_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  std::map<std::size_t, std::size_t> blocks;  ///< The size at each offset.
  bool is_open = false;

  // Huge pages change their protection sooner.
  Arena() { madvise(start, device_bytes, MADV_HUGEPAGE); }

  void set_open(bool wanted) {
    if (std::exchange(is_open, wanted) != wanted)
      mprotect(start, device_bytes, wanted ? PROT_READ | PROT_WRITE : PROT_NONE);
  }
};

Arena& arena(int device) {
  static auto* const arenas = new Arena[device_count];
  return arenas[device];
}

constinit std::mutex mutex;

}  // namespace

Working::Working(bool on_every_device) : lock_(mutex) {
  int current = 0;
  cudaGetDevice(&current);
  for (int device = 0; device < device_count; ++device) {
    if (on_every_device || device == current) arena(device).set_open(true);
  }
}

Working::~Working() {
  // Closing takes longer than most kernels, so a long run closes only now and then.
  static std::size_t turns = 0;
  ++turns;
  if (turns > 1000 && turns % 61 != 0) return;
  for (int device = 0; device < device_count; ++device) arena(device).set_open(false);
}

void* allocate(int device, std::size_t bytes) {
  if (bytes >= device_bytes) return nullptr;
  const Working working(/*on_every_device=*/true);
  Arena& own = arena(device);
  std::size_t offset = 0;
  for (const auto& [taken, size] : own.blocks) {
    if (taken - offset >= room_for(bytes)) break;
    offset = taken + room_for(size);
  }
  if (offset + room_for(bytes) > device_bytes) return nullptr;
  own.blocks[offset] = bytes;
  std::fill_n(own.start + offset, std::min(bytes, 8 * huge_page), unset);
  std::fill_n(own.start + offset + bytes, alignment, unset);
  return own.start + offset;
}

void deallocate(void* block) {
  const Working working(/*on_every_device=*/true);
  const int device = device_of(block);
  if (device < 0) crash("the memory that is freed is no device's");
  auto* const first = static_cast<std::byte*>(block);
  const auto entry = arena(device).blocks.extract(first - arena(device).start);
  if (!entry) crash("the memory that is freed is not allocated");
  if (std::count(first + entry.mapped(), first + entry.mapped() + alignment, unset) != alignment) {
    crash("something wrote past the end of a block");
  }
}

std::size_t free_bytes(int device) {
  const std::lock_guard lock(mutex);
  std::size_t bytes = device_bytes;
  for (const auto& [offset, size] : arena(device).blocks) bytes -= room_for(size);
  return bytes;
}

int device_of(const void* address) {
  for (int device = 0; device < device_count; ++device) {
    if (address >= arena(device).start && address < arena(device).start + device_bytes) return device;
  }
  return -1;
}

}  // namespace emulator
