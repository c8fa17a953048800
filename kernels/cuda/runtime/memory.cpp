// Device memory comes from a stream-ordered pool. A call to the pool costs about as much as a small launch,
// so each stream keeps the small blocks that are freed on it.

#include <bit>

#include <opyard/base/error.h>
#include <opyard/detail/format.h>
#include <opyard/tensor/memory.h>

#include "kernels/cuda/runtime/state.h"
#include "kernels/plans/pinned_memory.h"

namespace opyard::cuda {
namespace detail {
namespace {

constexpr std::size_t max_cached_bytes = 64 << 20;

std::size_t size_class(std::size_t bytes) { return std::bit_width((bytes - 1) / BlockCache::smallest); }

/// Not while debugging: a sanitizer must see where each tensor ends, and when it goes.
bool is_cached(std::size_t bytes) { return size_class(bytes) < BlockCache::size_classes && !is_blocking(); }

std::size_t block_size(std::size_t bytes) {
  return is_cached(bytes) ? BlockCache::smallest << size_class(bytes) : bytes;
}

/// Needs the device's mutex. Null if there is none.
void* take_cached(BlockCache& cache, std::size_t bytes) {
  if (!is_cached(bytes)) return nullptr;
  std::vector<void*>& blocks = cache.blocks[size_class(bytes)];
  if (blocks.empty()) return nullptr;
  void* const block = blocks.back();
  blocks.pop_back();
  cache.bytes -= block_size(bytes);
  return block;
}

/// Null if the device has no room.
void* take_from_pool(const DeviceState& owner, const StreamState& stream, std::size_t bytes) {
  void* block = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&block, block_size(bytes), owner.pool, stream.handle);
  if (status != cudaErrorMemoryAllocation) {
    check(status);
    return block;
  }
  cudaGetLastError();
  return nullptr;
}

void* new_block(const DeviceState& owner, const OperatorScope& scope, std::size_t bytes) {
  if (void* const block = take_from_pool(owner, Access::state(scope), bytes)) return block;
  release_cached_memory(scope.device());
  if (void* const block = take_from_pool(owner, Access::state(scope), bytes)) return block;
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  fail(
      fmt::format("out of memory: could not allocate {} bytes on {}, where {} of {} are free. Drop some "
                  "tensors and try again.",
                  bytes, scope.device().to_string(), free, total));
}

class HostBlock final : public kernels::PinnedMemory {
 public:
  void deallocate(void* data, std::size_t /*bytes*/, Device /*device*/) noexcept override {
    // A copy that did not block may still be using it.
    for (int index = 0; index < device_count(); ++index) {
      if (device_state_if_used(index) == nullptr) continue;
      int previous = 0;
      cudaGetDevice(&previous);
      cudaSetDevice(index);
      cudaDeviceSynchronize();
      cudaSetDevice(previous);
    }
    cudaFreeHost(data);
  }
};

}  // namespace

void* allocate_block(std::size_t bytes, Device device) {
  const OperatorScope scope(current_op(), device);
  DeviceState& owner = device_state(scope.device().index());
  StreamState& stream = Access::state(scope);
  std::unique_lock lock(owner.mutex);
  void* block = take_cached(stream.cache, bytes);
  if (block == nullptr) {
    lock.unlock();
    block = new_block(owner, scope, bytes);
    lock.lock();
  }
  if (&stream != owner.default_stream) owner.allocated[block] = &stream;
  return block;
}

void free_block(void* data, std::size_t bytes, Device device) noexcept {
  try {
    DeviceState& owner = device_state(device.index());
    std::unique_lock lock(owner.mutex);
    const auto entry = owner.allocated.extract(data);
    StreamState& stream = entry ? *entry.mapped() : *owner.default_stream;
    if (is_cached(bytes) && stream.cache.bytes < max_cached_bytes) {
      stream.cache.blocks[size_class(bytes)].push_back(data);
      stream.cache.bytes += block_size(bytes);
      return;
    }
    lock.unlock();
    const OperatorScope scope(current_op(), device);
    check(cudaFreeAsync(data, stream.handle));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The process is ending, or the device has failed, which its next use reports.
  }
}

}  // namespace detail

void release_cached_memory(Device device) {
  const OperatorScope scope(detail::current_op(), device);
  detail::DeviceState& owner = detail::device_state(scope.device().index());
  std::vector<detail::BlockCache> caches;
  {
    const std::lock_guard lock(owner.mutex);
    caches.reserve(owner.streams.size());
    for (detail::StreamState& stream : owner.streams) caches.push_back(std::exchange(stream.cache, {}));
  }
  // After this no work uses them, so they need not be freed on their own streams, which may be gone.
  check(cudaDeviceSynchronize());
  for (const detail::BlockCache& cache : caches) {
    for (const std::vector<void*>& blocks : cache.blocks) {
      for (void* const block : blocks) check(cudaFreeAsync(block, scope.stream()));
    }
  }
  check(cudaStreamSynchronize(scope.stream()));
  check(cudaMemPoolTrimTo(owner.pool, 0));
}

Tensor make_pinned_tensor(IntList sizes, ScalarType dtype) {
  const std::size_t bytes = make_tensor(sizes, dtype, DeviceType::Meta).storage_bytes();
  const OperatorScope scope("make_pinned_tensor", DeviceType::CUDA);
  if (bytes == 0) return make_tensor(sizes, dtype);
  void* data = nullptr;
  check(cudaHostAlloc(&data, bytes, cudaHostAllocPortable));
  return opyard::detail::wrap_blob(data, sizes, {.dtype = dtype}, make_ref<detail::HostBlock>());
}

}  // namespace opyard::cuda
