#pragma once

// What the runtime keeps for each device and stream. None of it is ever freed: tensors may outlive any
// destructor, and destroying a stream or its record would make the host wait.

#include <array>
#include <cstddef>
#include <deque>
#include <mutex>
#include <unordered_map>
#include <vector>

#include <cuda_runtime_api.h>

#include <opyard/base/mutex.h>

#include "kernels/cuda/runtime/runtime.h"

namespace opyard::cuda::detail {

/// Free blocks that later work on one stream may use at once.
struct BlockCache {
  static constexpr std::size_t smallest = 512;
  static constexpr std::size_t size_classes = 12;  ///< Powers of two, up to 1 MiB.

  std::array<std::vector<void*>, size_classes> blocks;
  std::size_t bytes = 0;
};

struct StreamState {
  int device;
  cudaStream_t handle;
  FaultRecord* faults;
  BlockCache cache = {};  ///< Under the device's mutex.
};

struct DeviceState {
  cudaMemPool_t pool = nullptr;
  StreamState* default_stream = nullptr;

  Mutex mutex;
  std::deque<StreamState> streams;
  std::vector<StreamState*> idle_streams;             ///< Made here, and with no handle left.
  std::unordered_map<void*, StreamState*> allocated;  ///< The blocks that are not the default stream's.

  /// Needs the mutex, and this device to be current.
  StreamState& add_stream(int device, cudaStream_t handle);
};

/// The index that `device` has or stands for. Throws if there is no such device.
int index_of(Device device);

/// Sets the device up at its first use, when it must be current.
DeviceState& device_state(int index);
/// Null before that.
DeviceState* device_state_if_used(int index) noexcept;

struct Access {
  static std::string_view op(const OperatorScope& scope) noexcept { return scope.op_; }
  static StreamState& state(const OperatorScope& scope) noexcept { return *scope.stream_; }
  /// That of the calling thread's innermost guard for the device, or null.
  static const Stream* guarded_stream(int device) noexcept;
  static StreamState& state(const Stream& stream) noexcept { return *stream.state_; }
};

/// Makes later work on `waiting` start after the work that `other` has now.
void order_streams(const StreamState& waiting, const StreamState& other);

/// Waits for all its streams, and throws a fault that a kernel on any of them has found.
void synchronize_device(Device device);

void* allocate_block(std::size_t bytes, Device device);
void free_block(void* data, std::size_t bytes, Device device) noexcept;

}  // namespace opyard::cuda::detail
