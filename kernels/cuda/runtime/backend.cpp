// The Backend that the plugin registers, and its copies of bytes, and its streams as any backend offers them.

#include <opyard/tensor/streams.h>

#include "kernels/cuda/runtime/state.h"

namespace opyard::cuda::detail {
namespace {

class CudaEvent final : public BackendEvent {
 public:
  explicit CudaEvent(const Stream& stream) {
    const OperatorScope scope(current_op(), stream.device());
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDefault));
    event_.reset(event);
    check(cudaEventRecord(event, stream.handle()));
  }

  cudaEvent_t handle() const { return event_.get(); }

  bool is_done() override {
    const cudaError_t status = cudaEventQuery(handle());
    if (status != cudaErrorNotReady) check(status);
    return status == cudaSuccess;
  }

  void synchronize() override { check(cudaEventSynchronize(handle())); }

  double milliseconds_since(BackendEvent& start) override {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, static_cast<CudaEvent&>(start).handle(), handle()));
    return milliseconds;
  }

 private:
  std::unique_ptr<CUevent_st, cudaError_t (*)(cudaEvent_t)> event_{nullptr, cudaEventDestroy};
};

class CudaStream final : public BackendStream {
 public:
  explicit CudaStream(Stream stream) : stream_(std::move(stream)) {}

  Ref<BackendEvent> record() override { return make_ref<CudaEvent>(stream_); }

  void wait(BackendEvent& event) override {
    const OperatorScope scope(current_op(), stream_.device());
    check(cudaStreamWaitEvent(stream_.handle(), static_cast<CudaEvent&>(event).handle()));
  }

  void copy(void* to, Device to_device, const void* from, Device from_device, std::size_t bytes) override {
    const StreamGuard guard(stream_);
    copy_bytes(to, to_device, from, from_device, bytes, /*non_blocking=*/true);
  }

  void synchronize() override { stream_.synchronize(); }
  void* handle() noexcept override { return stream_.handle(); }
  Ref<Object> make_current() override { return make_ref<Current>(stream_); }

 private:
  struct Current final : Object {
    explicit Current(const Stream& stream) : guard(stream) {}
    StreamGuard guard;
  };

  Stream stream_;
};

struct CudaStreams final : Streams {
  Ref<BackendStream> default_stream(Device device) override {
    return make_ref<CudaStream>(Stream::current(device));
  }
  Ref<BackendStream> new_stream(Device device) override { return make_ref<CudaStream>(Stream(device)); }
  void synchronize(Device device) override { synchronize_device(device); }
  bool orders_copies() const noexcept override { return true; }
  bool orders_frees() const noexcept override { return true; }
};

class CudaBackend final : public Backend {
 public:
  void* allocate(std::size_t bytes, Device device) override { return allocate_block(bytes, device); }
  void deallocate(void* data, std::size_t bytes, Device device) noexcept override {
    free_block(data, bytes, device);
  }
  void copy(void* to, Device to_device, const void* from, Device from_device, std::size_t bytes) override {
    copy_bytes(to, to_device, from, from_device, bytes, /*non_blocking=*/false);
  }
  int current_device() override { return index_of(DeviceType::CUDA); }
  void select_device(int index) override { check(cudaSetDevice(index_of({DeviceType::CUDA, index}))); }
  Streams* streams() noexcept override { return &streams_; }

 private:
  CudaStreams streams_;
};

/// The source's stream copies, once the target's has finished with the memory, and then the target's goes on.
void copy_to_peer(void* to, Device to_device, const void* from, const OperatorScope& source,
                  std::size_t bytes) {
  const StreamState& sending = Access::state(source);
  const StreamState& receiving = Access::state(OperatorScope(current_op(), to_device));
  order_streams(sending, receiving);
  check(cudaMemcpyPeerAsync(to, receiving.device, from, sending.device, bytes, sending.handle));
  order_streams(receiving, sending);
}

}  // namespace

bool is_pinned(const void* host_memory) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, host_memory));
  return attributes.type != cudaMemoryTypeUnregistered;
}

void copy_bytes(void* to, Device to_device, const void* from, Device from_device, std::size_t bytes,
                bool non_blocking) {
  const OperatorScope scope(current_op(), from_device.is_cpu() ? to_device : from_device);
  if (from_device.is_cpu()) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, scope.stream()));
    // CUDA has taken its own copy of pageable memory by now.
    if (!non_blocking && is_pinned(from)) synchronize();
  } else if (to_device.is_cpu()) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, scope.stream()));
    if (!non_blocking || !is_pinned(to)) synchronize();
  } else if (to_device == from_device) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, scope.stream()));
  } else {
    copy_to_peer(to, to_device, from, scope, bytes);
  }
}

Ref<Backend> make_backend() { return make_ref<CudaBackend>(); }

}  // namespace opyard::cuda::detail
