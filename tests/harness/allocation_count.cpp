#include "harness/allocation_count.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

#include <opyard/tensor/backend.h>

namespace {

std::atomic<std::size_t> allocations = 0;

void* counted(std::size_t bytes, std::align_val_t alignment = std::align_val_t{16}) noexcept {
  ++allocations;
  void* block = nullptr;
  const std::size_t boundary = std::max<std::size_t>(static_cast<std::size_t>(alignment), sizeof block);
  return posix_memalign(&block, boundary, std::max<std::size_t>(bytes, 1)) == 0 ? block : nullptr;
}

void* or_throw(void* block) { return block != nullptr ? block : throw std::bad_alloc(); }

/// The built-in allocator would hand out the blocks that it keeps, unseen.
struct CountingAllocator final : opyard::Allocator {
  void* allocate(std::size_t bytes, opyard::Device /*device*/) override {
    return or_throw(counted(bytes, std::align_val_t{64}));
  }
  void deallocate(void* data, std::size_t /*bytes*/, opyard::Device /*device*/) noexcept override {
    std::free(data);
  }
};

}  // namespace

// The replacements must be visible to libopyard.
#pragma GCC visibility push(default)
void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept { return counted(bytes); }
void* operator new(std::size_t bytes) { return or_throw(counted(bytes)); }
void* operator new(std::size_t bytes, std::align_val_t alignment, const std::nothrow_t&) noexcept {
  return counted(bytes, alignment);
}
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return or_throw(counted(bytes, alignment));
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t) noexcept { std::free(block); }
void operator delete(void* block, std::align_val_t) noexcept { std::free(block); }
void operator delete(void* block, std::size_t, std::align_val_t) noexcept { std::free(block); }
#pragma GCC visibility pop

std::size_t allocations_in(const std::function<void()>& action) {
  const auto outer = opyard::set_allocator(opyard::DeviceType::CPU, opyard::make_ref<CountingAllocator>());
  action();
  const std::size_t before = allocations;
  action();
  const std::size_t count = allocations - before;
  opyard::set_allocator(opyard::DeviceType::CPU, outer);
  return count;
}
