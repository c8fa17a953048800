#include "torch_abi/cuda_runtime.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include <opyard/base/error.h>
#include <opyard/base/mutex.h>
#include <opyard/cuda.h>

#include "torch_abi/per_thread.h"

namespace opyard::torch_abi {
namespace {

using cuda::Stream;

constexpr std::size_t pool_size = 8;

Device cuda_device(int index) { return {DeviceType::CUDA, index}; }

Stream borrowed(void* stream, int device) {
  return Stream::borrow(static_cast<cudaStream_t>(stream), cuda_device(device));
}

/// A StreamGuard also selects its device, and the ABI has other guards for that.
class KeepDevice {
 public:
  KeepDevice() noexcept { cudaGetDevice(&device_); }
  KeepDevice(const KeepDevice&) = delete;
  KeepDevice& operator=(const KeepDevice&) = delete;
  ~KeepDevice() { cudaSetDevice(device_); }

 private:
  int device_ = 0;
};

void check_blas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw Error(std::string("cuBLAS failed with ") + cublasGetStatusName(status));
}

std::list<cuda::StreamGuard>& pushed() { return per_thread<std::list<cuda::StreamGuard>>(); }

class Runtime final : public CudaRuntime {
 public:
  int current_device() override { return Stream::current().device().index(); }

  void synchronize_device(int device) override {
    const cuda::OperatorScope scope({}, cuda_device(device));
    cuda::check(cudaDeviceSynchronize());
  }

  void* current_stream(int device) override { return Stream::current(cuda_device(device)).handle(); }

  void* pooled_stream(int device) override {
    const int index = device < 0 ? current_device() : device;
    const std::lock_guard lock(mutex_);
    Pool& pool = pools_[index];
    if (pool.streams.size() < pool_size) return pool.streams.emplace_back(cuda_device(index)).handle();
    return pool.streams[pool.reuses++ % pool_size].handle();
  }

  void synchronize_stream(void* stream, int device) override { borrowed(stream, device).synchronize(); }

  void push_stream(void* stream, int device) override {
    Stream current = borrowed(stream, device);
    const KeepDevice keep;
    pushed().emplace_back(std::move(current));
  }

  std::size_t stream_depth() noexcept override { return pushed().size(); }

  void pop_streams(std::size_t depth) noexcept override {
    if (pushed().size() <= depth) return;
    const KeepDevice keep;
    while (pushed().size() > depth) pushed().pop_back();
  }

  void* blas_handle(bool follows_stream) override {
    using Handle = std::unique_ptr<cublasContext, decltype(&cublasDestroy)>;
    auto& handles = per_thread<std::map<int, Handle>>();
    const cuda::OperatorScope scope({}, DeviceType::CUDA);
    auto found = handles.find(scope.device().index());
    if (found == handles.end()) {
      cublasHandle_t made = nullptr;
      check_blas(cublasCreate(&made));
      found = handles.emplace(scope.device().index(), Handle(made, &cublasDestroy)).first;
    }
    if (follows_stream) check_blas(cublasSetStream(found->second.get(), scope.stream()));
    return found->second.get();
  }

  std::string describe_error(int status) override {
    return cudaGetErrorString(static_cast<cudaError_t>(status));
  }

 private:
  struct Pool {
    std::vector<Stream> streams;
    std::size_t reuses = 0;
  };

  Mutex mutex_;
  std::map<int, Pool> pools_;
};

}  // namespace
}  // namespace opyard::torch_abi

opyard::torch_abi::CudaRuntime* opyard_torch_abi_cuda() {
  static auto* const runtime = new opyard::torch_abi::Runtime;
  return runtime;
}
