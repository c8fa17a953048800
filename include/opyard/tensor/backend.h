#pragma once

#include <cstddef>

#include <opyard/base/export.h>
#include <opyard/base/object.h>
#include <opyard/tensor/device.h>

namespace opyard {

class Streams;

/// A source of tensor memory. It lives as long as any memory that it gave, and any thread may call it.
class OPYARD_API Allocator : public Object {
 public:
  /// Never asked for 0 bytes. Throws when it cannot.
  virtual void* allocate(std::size_t bytes, Device device) = 0;
  virtual void deallocate(void* data, std::size_t bytes, Device device) noexcept = 0;

 protected:
  ~Allocator() override;
};

/// What a backend supplies besides kernels: memory, copies and a current device. See `Library::backend`.
class OPYARD_API Backend : public Allocator {
 public:
  /// Each side is on this backend or on the CPU. When `to` is on the CPU, the bytes are there on return.
  virtual void copy(void* to, Device to_device, const void* from, Device from_device, std::size_t bytes) = 0;

  /// The calling thread's device. A backend with a single device keeps these two as they are.
  virtual int current_device();
  /// Throws for a device that does not exist.
  virtual void select_device(int index);

  /// Its streams, events and non-blocking copies: see <opyard/tensor/streams.h>. They live as long as the
  /// backend. Null, as it is by default, for a backend that has finished all its work when a call returns.
  virtual Streams* streams() noexcept;

 protected:
  ~Backend() override;
};

/// Makes new tensors of a device type use `allocator`, or with null its own again. Tensors keep the
/// allocator that they were made with. Returns the one that was set before. Thread-safe.
OPYARD_API Ref<Allocator> set_allocator(DeviceType type, Ref<Allocator> allocator);

/// Makes a device the calling thread's current one for a scope. It does nothing for CPU and Meta.
class OPYARD_API DeviceGuard {
 public:
  explicit DeviceGuard(Device device);
  DeviceGuard(const DeviceGuard&) = delete;
  DeviceGuard& operator=(const DeviceGuard&) = delete;
  ~DeviceGuard();

 private:
  Ref<Backend> backend_;
  int previous_ = 0;
};

}  // namespace opyard
