#include <opyard/tensor/streams.h>

#include <utility>

#include <opyard/detail/fail.h>

#include "core/tensor/backends.h"
#include "core/tensor/pending_copies.h"

namespace opyard {
namespace {

using detail::detaching_exceptions;

constinit thread_local const StreamGuard* innermost_stream_guard = nullptr;

/// Null for CPU and Meta.
Ref<Backend> backend_behind(Device device) {
  return device.is_cpu() || device.type() == DeviceType::Meta ? nullptr : detail::backend_of(device);
}

}  // namespace

BackendEvent::~BackendEvent() = default;

double BackendEvent::milliseconds_since(BackendEvent& /*start*/) {
  detail::fail<Error>("this backend's events have no clock. Call synchronize, and read the host's.");
}

BackendStream::~BackendStream() = default;
void BackendStream::synchronize() { record()->synchronize(); }
void* BackendStream::handle() noexcept { return this; }
Ref<Object> BackendStream::make_current() { return nullptr; }

Streams::~Streams() = default;
bool Streams::orders_copies() const noexcept { return false; }
bool Streams::orders_frees() const noexcept { return false; }

void synchronize(Device device) {
  const Ref<Backend> backend = backend_behind(device);
  if (!backend || backend->streams() == nullptr) return;
  device = detail::resolve_device(device);
  const DeviceGuard guard(device);
  detaching_exceptions([&] { backend->streams()->synchronize(device); });
  detail::release_finished_copies();
}

bool Event::is_done() const {
  return !event_ || detaching_exceptions([&] { return event_->is_done(); });
}

void Event::synchronize() const {
  if (event_) detaching_exceptions([&] { event_->synchronize(); });
}

double Event::milliseconds_since(const Event& start) const {
  if (backend_ != start.backend_)
    detail::fail<ArgumentError>("there is no time between the events of two backends");
  if (!event_) return std::chrono::duration<double, std::milli>(recorded_ - start.recorded_).count();
  start.synchronize();
  synchronize();
  return detaching_exceptions([&] { return event_->milliseconds_since(*start.event_); });
}

Stream::Stream(Device device) : Stream(device, /*is_new=*/true) {}

Stream::Stream(Device device, bool is_new)
    : device_(detail::resolve_device(device)), backend_(backend_behind(device)) {
  if (!is_new) {
    for (const StreamGuard* guard = innermost_stream_guard; guard != nullptr; guard = guard->outer_) {
      const Stream& guarded = guard->stream_;
      if (guard->backend_guard_ || guarded.device_ != device_ || guarded.backend_ != backend_) continue;
      stream_ = guarded.stream_;
      return;
    }
  }
  const DeviceGuard guard(device_);  // It also refuses a device that does not exist.
  Streams* const streams = backend_ ? backend_->streams() : nullptr;
  if (streams == nullptr) return;
  stream_ = detaching_exceptions(
      [&] { return is_new ? streams->new_stream(device_) : streams->default_stream(device_); });
}

Stream Stream::current(Device device) { return {device, /*is_new=*/false}; }

Event Stream::record() const {
  Event event;
  event.backend_ = backend_;
  event.recorded_ = std::chrono::steady_clock::now();
  if (stream_) event.event_ = detaching_exceptions([&] { return stream_->record(); });
  return event;
}

void Stream::wait_for(const Event& event) const {
  if (stream_ && event.backend_ == backend_) {
    detaching_exceptions([&] { stream_->wait(*event.event_); });
  } else {
    event.synchronize();
  }
}

void Stream::wait_for(const Stream& other) const {
  if (*this != other) wait_for(other.record());
}

void Stream::synchronize() const {
  if (!stream_) return;
  detaching_exceptions([&] { stream_->synchronize(); });
  detail::release_finished_copies();
}

bool Stream::operator==(const Stream& other) const noexcept {
  return device_ == other.device_ && backend_ == other.backend_ &&
         (!stream_ || stream_->handle() == other.stream_->handle());
}

StreamGuard::StreamGuard(Stream stream)
    : stream_(std::move(stream)), device_(stream_.device()), outer_(innermost_stream_guard) {
  if (stream_.get() != nullptr)
    backend_guard_ = detaching_exceptions([&] { return stream_.get()->make_current(); });
  innermost_stream_guard = this;
}

StreamGuard::~StreamGuard() { innermost_stream_guard = outer_; }

}  // namespace opyard
