#pragma once

// What the shims need of opyard's CUDA backend. It is a library of its own, loaded at the first use, so that
// a host with no GPU needs nothing of NVIDIA's but what the hosted library links.

#include <atomic>
#include <cstddef>
#include <string>

#include <opyard/base/export.h>

namespace opyard::torch_abi {

/// A device is an index, with -1 for the current one, and a stream is a cudaStream_t. All may throw Error.
class CudaRuntime {
 public:
  virtual int current_device() = 0;
  virtual void synchronize_device(int device) = 0;

  virtual void* current_stream(int device) = 0;
  /// One of a few that last for good.
  virtual void* pooled_stream(int device) = 0;
  virtual void synchronize_stream(void* stream, int device) = 0;

  /// Makes the stream current on its device, for opyard's operators too. The current device stays.
  virtual void push_stream(void* stream, int device) = 0;
  /// How many streams this thread has pushed.
  virtual std::size_t stream_depth() noexcept = 0;
  virtual void pop_streams(std::size_t depth) noexcept = 0;

  /// The thread's cublasHandle_t for the current device, which with `follows_stream` is set to the current
  /// stream.
  virtual void* blas_handle(bool follows_stream) = 0;
  virtual std::string describe_error(int status) = 0;

 protected:
  ~CudaRuntime() = default;
};

/// Null until a shim has needed it.
inline constinit std::atomic<CudaRuntime*> loaded_cuda_runtime{nullptr};

/// Around a hosted kernel. A stream that it makes current stays so only until it returns.
class StreamScope {
 public:
  StreamScope() noexcept {
    if (CudaRuntime* const runtime = loaded_cuda_runtime) depth_ = runtime->stream_depth();
  }
  StreamScope(const StreamScope&) = delete;
  StreamScope& operator=(const StreamScope&) = delete;
  ~StreamScope() {
    if (CudaRuntime* const runtime = loaded_cuda_runtime) runtime->pop_streams(depth_);
  }

 private:
  std::size_t depth_ = 0;
};

}  // namespace opyard::torch_abi

/// The entry symbol of that library.
extern "C" OPYARD_API opyard::torch_abi::CudaRuntime* opyard_torch_abi_cuda();
