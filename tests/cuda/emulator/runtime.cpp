// The functions of CUDA's runtime that the backend calls.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <optional>
#include <utility>

#include <cuda_runtime_api.h>

#include "tests/cuda/emulator/machine.h"

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
struct CUstream_st {
  int device;
};
struct CUevent_st {
  int device;
};
struct CUmemPoolHandle_st {
  int device;
};
// NOLINTEND(readability-identifier-naming)

namespace emulator {
namespace {

constinit thread_local int current = 0;

struct Records {
  std::mutex mutex;
  std::optional<std::vector<Call>> calls;
  std::string failing;
  std::map<const char*, std::size_t> pinned;
};

Records& records() {
  static auto* const all = new Records;
  return *all;
}

cudaError_t queued(const char* function, cudaStream_t stream) {
  if (stream != nullptr && stream->device != current) return cudaErrorInvalidResourceHandle;
  return accepts(function, stream) ? cudaSuccess : cudaErrorLaunchFailure;
}

}  // namespace

void crash(const char* cause) {
  std::fprintf(stderr, "The emulated GPU crashed: %s\n", cause);
  std::abort();
}

bool accepts(const char* function, const void* stream) {
  const std::lock_guard lock(records().mutex);
  if (auto& calls = records().calls) calls->push_back({function, current, stream});
  if (records().failing != function) return true;
  records().failing.clear();
  return false;
}

std::vector<Call> take_calls() {
  const std::lock_guard lock(records().mutex);
  return std::exchange(records().calls, std::vector<Call>()).value_or(std::vector<Call>());
}

void fail_next(std::string function) {
  const std::lock_guard lock(records().mutex);
  records().failing = std::move(function);
}

}  // namespace emulator

using namespace emulator;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-named-parameter)
cudaError_t cudaGetLastError() { return cudaSuccess; }
const char* cudaGetErrorName(cudaError_t error) {
  return error == cudaErrorLaunchFailure ? "cudaErrorLaunchFailure" : "cudaError";
}
const char* cudaGetErrorString(cudaError_t) { return "the emulator refused a call"; }

cudaError_t cudaGetDeviceCount(int* count) { return *count = device_count, cudaSuccess; }
cudaError_t cudaGetDevice(int* device) { return *device = current, cudaSuccess; }
cudaError_t cudaSetDevice(int device) { return current = device, cudaSuccess; }
cudaError_t cudaDeviceSynchronize() { return queued(__func__, nullptr); }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  return *stream = new CUstream_st{current}, cudaSuccess;
}
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return queued(__func__, stream); }
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t, unsigned) {
  return queued(__func__, stream);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
  return *event = new CUevent_st{current}, cudaSuccess;
}
cudaError_t cudaEventDestroy(cudaEvent_t event) { return delete event, cudaSuccess; }
cudaError_t cudaEventQuery(cudaEvent_t) { return cudaSuccess; }
cudaError_t cudaEventSynchronize(cudaEvent_t) { return queued(__func__, nullptr); }
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t, cudaEvent_t) {
  return *milliseconds = 0, cudaSuccess;
}
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return event->device == current ? queued(__func__, stream) : cudaErrorInvalidResourceHandle;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  *pool = new CUmemPoolHandle_st{properties->location.id};
  return cudaSuccess;
}
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void*) { return cudaSuccess; }
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, std::size_t) { return cudaSuccess; }

cudaError_t cudaMallocFromPoolAsync(void** block, std::size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  if (const cudaError_t status = queued(__func__, stream); status != cudaSuccess) return status;
  *block = allocate(pool->device, bytes);
  return *block != nullptr ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaFreeAsync(void* block, cudaStream_t stream) {
  if (device_of(block) != current) crash("memory is freed on another device's stream");
  deallocate(block);
  return queued(__func__, stream);
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  *free = free_bytes(current);
  *total = device_bytes;
  return cudaSuccess;
}

cudaError_t cudaHostAlloc(void** block, std::size_t bytes, unsigned) {
  const std::lock_guard lock(records().mutex);
  *block = std::malloc(bytes);
  records().pinned[static_cast<char*>(*block)] = bytes;
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void* block) {
  const std::lock_guard lock(records().mutex);
  records().pinned.erase(static_cast<char*>(block));
  std::free(block);
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  const std::lock_guard lock(records().mutex);
  attributes->type = device_of(address) < 0 ? cudaMemoryTypeUnregistered : cudaMemoryTypeDevice;
  for (const auto& [start, bytes] : records().pinned) {
    if (address >= start && address < start + bytes) attributes->type = cudaMemoryTypeHost;
  }
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  if (device_of(to) != (kind == cudaMemcpyDeviceToHost ? -1 : current) ||
      device_of(from) != (kind == cudaMemcpyHostToDevice ? -1 : current)) {
    return cudaErrorInvalidValue;
  }
  const Working working;
  std::memcpy(to, from, bytes);
  return queued(__func__, stream);
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, std::size_t bytes,
                                cudaStream_t stream) {
  if (device_of(to) != to_device || device_of(from) != from_device) return cudaErrorInvalidValue;
  const Working working(/*on_every_device=*/true);
  std::memcpy(to, from, bytes);
  return queued(__func__, stream);
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** parameters, std::size_t,
                             cudaStream_t stream) {
  if (grid.x == 0 || block.x == 0 || block.x > 1024) return cudaErrorInvalidConfiguration;
  if (const cudaError_t status = queued(__func__, stream); status != cudaSuccess) return status;
  const Working working;
  run_grid(kernel, parameters[0], grid.x, block.x);
  return cudaSuccess;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-named-parameter)
