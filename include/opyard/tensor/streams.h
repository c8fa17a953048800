#pragma once

// Streams, events and non-blocking copies, on any backend. For the CPU, and for a backend that has no
// streams, all work is done when its call returns, so nothing here waits. All of it is thread-safe.

#include <chrono>
#include <cstddef>

#include <opyard/base/export.h>
#include <opyard/tensor/backend.h>
#include <opyard/tensor/tensor.h>

namespace opyard {

/// Waits for all the work on all the streams of a device. Throws if any of that work has failed.
OPYARD_API void synchronize(Device device);

// ---- What a backend implements ----

/// A point in a stream's work.
class OPYARD_API BackendEvent : public Object {
 public:
  virtual bool is_done() = 0;
  /// Blocks until it is done.
  virtual void synchronize() = 0;
  /// Both are done, and of this backend. By default it throws Error.
  virtual double milliseconds_since(BackendEvent& start);

 protected:
  ~BackendEvent() override;
};

/// A queue of work on one device, which runs in order while the host goes on. Work that is still queued when
/// the last handle goes must run all the same.
class OPYARD_API BackendStream : public Object {
 public:
  /// An event that is done once the work queued so far is.
  virtual Ref<BackendEvent> record() = 0;
  /// Makes later work start after `event`, which is of this backend.
  virtual void wait(BackendEvent& event) = 0;
  /// Queues what `Backend::copy` does. opyard keeps the host's memory alive and untouched until it has run.
  virtual void copy(void* to, Device to_device, const void* from, Device from_device, std::size_t bytes) = 0;

  /// By default it records an event and waits for that.
  virtual void synchronize();
  /// What tells it from the device's other streams, such as the driver's handle. By default, its address.
  virtual void* handle() noexcept;
  /// Only for a backend that keeps track of the current stream itself, and gives that as its
  /// `default_stream`: makes this one current for as long as the result lives. By default null.
  virtual Ref<Object> make_current();

 protected:
  ~BackendStream() override;
};

/// What `Backend::streams` returns. Each device here has its index.
class OPYARD_API Streams {
 public:
  /// The one that is current where no StreamGuard says otherwise.
  virtual Ref<BackendStream> default_stream(Device device) = 0;
  virtual Ref<BackendStream> new_stream(Device device) = 0;
  /// Waits for every stream of the device.
  virtual void synchronize(Device device) = 0;

  /// Whether `Backend::copy` itself comes after the work that is queued. If not, as by default, opyard calls
  /// `synchronize` before it.
  virtual bool orders_copies() const noexcept;
  /// Likewise for `deallocate`. Unless it does, queued work must hold addresses and not tensors, since
  /// freeing a tensor would wait for that very work.
  virtual bool orders_frees() const noexcept;

 protected:
  virtual ~Streams();
};

// ---- What a program uses ----

/// A shared handle to a point in a stream's work. See `Stream::record`.
class OPYARD_API Event {
 public:
  bool is_done() const;
  /// Blocks until it is done.
  void synchronize() const;
  /// Waits for both. Throws ArgumentError if they are of different backends, and Error if that has no clock.
  double milliseconds_since(const Event& start) const;

 private:
  friend class Stream;
  Event() = default;

  Ref<Backend> backend_;
  Ref<BackendEvent> event_;
  std::chrono::steady_clock::time_point recorded_;  // Its time, where there are no streams.
};

/// A shared handle to a queue of work on one device. Kernels and non-blocking copies go to the current one.
/// Work on different streams is in no order, unless one waits for the other.
class OPYARD_API Stream {
 public:
  /// A new one. Throws Error for a device that has no backend, or that does not exist.
  explicit Stream(Device device);
  /// That of the calling thread's innermost StreamGuard for the device, or else the default one.
  static Stream current(Device device);

  /// With its index.
  Device device() const noexcept { return device_; }
  /// The backend's own object, for its kernels to launch on. Null if it has no streams.
  BackendStream* get() const noexcept { return stream_.get(); }

  /// An event that is done once the work queued so far is.
  Event record() const;
  /// Makes later work here start after `event`. The host waits only if that is of another backend.
  void wait_for(const Event& event) const;
  /// Likewise for the work that `other` has now.
  void wait_for(const Stream& other) const;
  /// Blocks until the work queued so far is done.
  void synchronize() const;

  bool operator==(const Stream& other) const noexcept;

 private:
  Stream(Device device, bool is_new);

  Device device_;
  Ref<Backend> backend_;
  Ref<BackendStream> stream_;
};

/// Makes a stream, and its device, the calling thread's current ones for a scope.
class OPYARD_API StreamGuard {
 public:
  [[nodiscard]] explicit StreamGuard(Stream stream);
  StreamGuard(const StreamGuard&) = delete;
  StreamGuard& operator=(const StreamGuard&) = delete;
  ~StreamGuard();

 private:
  friend class Stream;

  Stream stream_;
  DeviceGuard device_;
  Ref<Object> backend_guard_;
  const StreamGuard* outer_;
};

/// `copy_into`, queued on the current stream of the target's device, or for a CPU target of the source's.
/// Either tensor may be dropped at once. A CPU source may be changed at once, and whoever asks for the data
/// of a CPU target first waits for the copy. A copy that cannot be queued safely is made before this returns.
OPYARD_API void copy_into_non_blocking(const Tensor& target, const Tensor& source);

}  // namespace opyard
