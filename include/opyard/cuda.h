#pragma once

// Streams and memory of CUDA devices, in the library opyard::cuda. Operators on CUDA tensors need none of it.
// All of it is thread-safe, and throws Error if CUDA fails or finds no device.

#include <memory>
#include <string_view>

#include <opyard/base/export.h>
#include <opyard/tensor/backend.h>
#include <opyard/tensor/tensor.h>

struct CUstream_st;  // NOLINT(readability-identifier-naming): a cudaStream_t points to one.

namespace opyard::cuda {

namespace detail {
struct StreamState;
struct Access;
}  // namespace detail

/// 0 where there is no driver. It does not throw.
OPYARD_API int device_count() noexcept;

/// A shared handle to a queue of work on one device. A tensor's memory returns to the stream that was current
/// when it was made, so make that one wait for any other that uses the tensor before dropping it.
class OPYARD_API Stream {
 public:
  /// A stream that nothing else has a handle to. It does not wait for the default stream.
  explicit Stream(Device device = DeviceType::CUDA);
  /// The calling thread's: that of its innermost StreamGuard for the device, or else CUDA's default stream.
  static Stream current(Device device = DeviceType::CUDA);
  /// Another library's stream on `device`, which must last as long as any tensor that is made on it.
  static Stream borrow(CUstream_st* handle, Device device = DeviceType::CUDA);

  Device device() const;
  CUstream_st* handle() const noexcept;

  /// Makes later work here start after the work that `other` has now. The host does not wait.
  void wait_for(const Stream& other) const;
  /// Waits for all its work. Throws ArgumentError if a kernel found a fault in the elements of an argument.
  void synchronize() const;

  bool operator==(const Stream&) const = default;

 private:
  friend struct detail::Access;
  explicit Stream(std::shared_ptr<detail::StreamState> state) noexcept : state_(std::move(state)) {}

  std::shared_ptr<detail::StreamState> state_;
};

/// Makes a stream, and its device, the calling thread's current ones for a scope.
class OPYARD_API StreamGuard {
 public:
  explicit StreamGuard(Stream stream);
  StreamGuard(const StreamGuard&) = delete;
  StreamGuard& operator=(const StreamGuard&) = delete;
  ~StreamGuard();

 private:
  friend struct detail::Access;

  Stream stream_;
  DeviceGuard device_;
  const StreamGuard* outer_;
};

/// What a kernel opens first. While it lasts, `device` is current and the errors of `check` name `op`.
class OPYARD_API OperatorScope {
 public:
  OperatorScope(std::string_view op, Device device);
  OperatorScope(const OperatorScope&) = delete;
  OperatorScope& operator=(const OperatorScope&) = delete;
  ~OperatorScope();

  /// With its index.
  Device device() const noexcept { return device_; }
  /// Where to launch.
  CUstream_st* stream() const noexcept;

 private:
  friend struct detail::Access;

  std::string_view op_;
  Device device_;
  int previous_device_ = 0;
  detail::StreamState* stream_ = nullptr;
  const OperatorScope* outer_;
};

/// Throws Error unless `status`, a cudaError_t, is cudaSuccess.
OPYARD_API void check(int status);

/// A contiguous CPU tensor in page-locked memory, which `copy_` with `non_blocking` can read and write while
/// the host goes on. Freeing it waits for the devices.
OPYARD_API Tensor make_pinned_tensor(IntList sizes, ScalarType dtype = ScalarType::Float32);

/// Waits for the device, and gives back to the driver the memory that no tensor holds.
OPYARD_API void release_cached_memory(Device device = DeviceType::CUDA);

/// Lets float32 products and convolutions round their factors to 10 bits of fraction, in every thread. It is
/// off at first. Returns the setting before.
OPYARD_API bool allow_tf32(bool allowed) noexcept;

}  // namespace opyard::cuda
