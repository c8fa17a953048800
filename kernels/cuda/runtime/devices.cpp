// Finding the devices, and setting each up at its first use.

#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>

#include <opyard/base/error.h>
#include <opyard/detail/format.h>

#include "kernels/cuda/runtime/state.h"

namespace opyard::cuda {
namespace detail {
namespace {

constexpr int max_devices = 128;

struct Census {
  cudaError_t status;
  int count;
};

const Census& census() {
  static const Census taken = [] {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    return Census{status, status == cudaSuccess ? std::min(count, max_devices) : 0};
  }();
  return taken;
}

/// Released once a device is set up, and acquired by each use.
constinit std::atomic<DeviceState*> states[max_devices];

cudaMemPool_t make_pool(int device) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties));
  // By default a pool gives all its free memory back at each synchronisation.
  std::uint64_t kept = std::numeric_limits<std::uint64_t>::max();
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept));
  return pool;
}

}  // namespace

int index_of(Device device) {
  if (device.type() != DeviceType::CUDA) throw ArgumentError(device.to_string() + " is not a CUDA device");
  const auto [status, count] = census();
  if (count == 0) {
    fail(fmt::format("no CUDA device was found ({}). Check the driver with nvidia-smi, or use the CPU.",
                     status == cudaErrorInsufficientDriver
                         ? "there is no driver, or it is too old for CUDA 13"
                         : cudaGetErrorString(status)));
  }
  int index = device.index();
  if (index >= count) {
    throw ArgumentError(fmt::format("there is no device cuda:{}. The last is cuda:{}.", index, count - 1));
  }
  if (index < 0) check(cudaGetDevice(&index));
  return index;
}

DeviceState* device_state_if_used(int index) noexcept {
  return states[index].load(std::memory_order_acquire);
}

DeviceState& device_state(int index) {
  if (DeviceState* const state = device_state_if_used(index)) return *state;
  static constinit RecursiveMutex setting_up;
  const std::lock_guard lock(setting_up);
  if (DeviceState* const state = device_state_if_used(index)) return *state;
  auto state = std::make_unique<DeviceState>();
  state->pool = make_pool(index);
  state->default_stream = &state->add_stream(index, nullptr);
  states[index].store(state.get(), std::memory_order_release);
  return *state.release();
}

StreamState& DeviceState::add_stream(int device, cudaStream_t handle) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, sizeof(FaultRecord), cudaHostAllocPortable | cudaHostAllocMapped));
  streams.push_back({device, handle, new (memory) FaultRecord{}});
  return streams.back();
}

}  // namespace detail

int device_count() noexcept { return detail::census().count; }

}  // namespace opyard::cuda
