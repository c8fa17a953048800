#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <string>

#include <opyard/base/error.h>
#include <opyard/dispatcher/thread_state.h>

#include "kernels/cuda/runtime/state.h"

namespace opyard::cuda {

using detail::DeviceState;
using detail::StreamState;

namespace {

constinit thread_local const StreamGuard* innermost_guard = nullptr;

/// A handle that does nothing when it goes.
std::shared_ptr<StreamState> lasting(StreamState& state) { return {std::shared_ptr<void>(), &state}; }

std::shared_ptr<StreamState> unused_stream(Device device) {
  const OperatorScope scope(detail::current_op(), device);
  DeviceState& owner = detail::device_state(scope.device().index());
  std::unique_lock lock(owner.mutex);
  if (owner.idle_streams.empty()) {
    // Room for every stream, so that giving one back cannot fail.
    owner.idle_streams.reserve(owner.streams.size() + 1);
    cudaStream_t handle = nullptr;
    check(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking));
    owner.idle_streams.push_back(&owner.add_stream(scope.device().index(), handle));
  }
  StreamState* const state = owner.idle_streams.back();
  owner.idle_streams.pop_back();
  lock.unlock();
  return {state, [&owner](StreamState* idle) {
            const std::lock_guard again(owner.mutex);
            owner.idle_streams.push_back(idle);
          }};
}

void raise_fault(const StreamState& stream) {
  detail::FaultRecord& record = *stream.faults;
  const std::atomic_ref state(record.state);
  // Acquire: the kernel wrote the fault first. Of threads that share the stream, one takes it.
  unsigned seen = detail::FaultRecord::written;
  if (state.load(std::memory_order_acquire) != seen ||
      !state.compare_exchange_strong(seen, detail::FaultRecord::claimed, std::memory_order_acquire)) {
    return;
  }
  const detail::Fault fault = record.fault;
  state.store(detail::FaultRecord::empty, std::memory_order_release);  // Release: after the copy.
  try {
    const opyard::detail::RunningOperator running(fault.op);
    fault.raise(fault);
  } catch (const ArgumentError& error) {
    if (detail::is_blocking()) throw;
    throw ArgumentError(std::string(error.what()) +
                        "\n  That call has returned, so discard its result. With OPYARD_CUDA_BLOCKING=1 it "
                        "throws this itself.");
  }
}

void wait_on_host(const StreamState& stream) {
  check(cudaStreamSynchronize(stream.handle));
  raise_fault(stream);
}

}  // namespace

Stream::Stream(Device device) : state_(unused_stream(device)) {}

Stream Stream::current(Device device) {
  const OperatorScope scope(detail::current_op(), device);
  const Stream* const guarded = detail::Access::guarded_stream(scope.device().index());
  return guarded != nullptr ? *guarded : Stream(lasting(detail::Access::state(scope)));
}

Stream Stream::borrow(CUstream_st* handle, Device device) {
  const OperatorScope scope(detail::current_op(), device);
  DeviceState& owner = detail::device_state(scope.device().index());
  const std::lock_guard lock(owner.mutex);
  const auto known = std::ranges::find(owner.streams, handle, &StreamState::handle);
  return Stream(
      lasting(known != owner.streams.end() ? *known : owner.add_stream(scope.device().index(), handle)));
}

Device Stream::device() const { return {DeviceType::CUDA, state_->device}; }

CUstream_st* Stream::handle() const noexcept { return state_->handle; }

void Stream::wait_for(const Stream& other) const { detail::order_streams(*state_, *other.state_); }

void Stream::synchronize() const {
  const OperatorScope scope(detail::current_op(), device());
  wait_on_host(*state_);
}

StreamGuard::StreamGuard(Stream stream)
    : stream_(std::move(stream)), device_(stream_.device()), outer_(std::exchange(innermost_guard, this)) {}

StreamGuard::~StreamGuard() { innermost_guard = outer_; }

namespace detail {

const Stream* Access::guarded_stream(int device) noexcept {
  for (const StreamGuard* guard = innermost_guard; guard != nullptr; guard = guard->outer_) {
    if (guard->stream_.state_->device == device) return &guard->stream_;
  }
  return nullptr;
}

void order_streams(const StreamState& waiting, const StreamState& other) {
  if (&waiting == &other) return;
  // The default stream's handle is null on every device, so each call needs its stream's device.
  const OperatorScope on_other(current_op(), {DeviceType::CUDA, other.device});
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  const std::unique_ptr<CUevent_st, cudaError_t (*)(cudaEvent_t)> owner(event, cudaEventDestroy);
  check(cudaEventRecord(event, other.handle));
  const OperatorScope on_waiting(current_op(), {DeviceType::CUDA, waiting.device});
  check(cudaStreamWaitEvent(waiting.handle, event));
}

void synchronize_device(Device device) {
  const OperatorScope scope(current_op(), device);
  check(cudaDeviceSynchronize());
  DeviceState& owner = device_state(scope.device().index());
  std::vector<const StreamState*> streams;
  {
    const std::lock_guard lock(owner.mutex);
    for (const StreamState& stream : owner.streams) streams.push_back(&stream);
  }
  for (const StreamState* const stream : streams) raise_fault(*stream);
}

FaultRecord* fault_record() noexcept { return Access::state(current_scope()).faults; }

bool is_blocking() noexcept {
  static const bool blocking = [] {
    const char* const setting = secure_getenv("OPYARD_CUDA_BLOCKING");
    return setting != nullptr && *setting != '\0' && std::string_view(setting) != "0";
  }();
  return blocking;
}

void synchronize() { wait_on_host(Access::state(current_scope())); }

}  // namespace detail
}  // namespace opyard::cuda
