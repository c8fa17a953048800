#include "core/tensor/backends.h"

#include <array>
#include <cstring>
#include <memory>
#include <mutex>

#include <opyard/base/mutex.h>
#include <opyard/detail/fail.h>
#include <opyard/detail/key_bits.h>
#include <opyard/keys/key.h>
#include <opyard/tensor/host_copies.h>
#include <opyard/tensor/streams.h>

namespace opyard {
namespace detail {
namespace {

struct DeviceTypes {
  struct Entry {
    Ref<Backend> backend;
    Ref<Allocator> allocator;
  };

  Entry& operator[](DeviceType type) {
    const auto index = static_cast<std::size_t>(type);
    if (index >= entries.size()) fail<ArgumentError>("there is no device type {}", index);
    return entries[index];
  }

  Mutex mutex;
  std::array<Entry, max_backends> entries;
};

/// Never destroyed: tensors may be made during exit.
DeviceTypes& device_types() {
  alignas(DeviceTypes) static std::byte memory[sizeof(DeviceTypes)];  // Publishing a change may not allocate.
  static auto* const types = new (memory) DeviceTypes;
  return *types;
}

/// A bit for each device type that has ever had a backend whose frees must wait.
constinit std::atomic<std::uint64_t> types_with_unordered_frees{0};

bool is_built_in(Device device) { return device.is_cpu() || device.type() == DeviceType::Meta; }

/// Null if no plugin supplies it.
Ref<Backend> find_backend(DeviceType type) {
  Ref<Backend> backend = registered_backend(type);
  // A type that a plugin added has had its backend, so that plugin was unloaded on purpose.
  if (backend || is_built_in(type) || (bit_at(static_cast<unsigned>(type)) & built_in_bits) == 0)
    return backend;
  load_device_plugin(Device(type).to_string(),
                     [type] { return static_cast<bool>(registered_backend(type)); });
  return registered_backend(type);
}

void wait_before_copy(Backend& backend, Device to_device, Device from_device) {
  Streams* const streams = backend.streams();
  if (streams == nullptr || streams->orders_copies()) return;
  if (!to_device.is_cpu()) streams->synchronize(to_device);
  if (!from_device.is_cpu() && from_device != to_device) streams->synchronize(from_device);
}

}  // namespace

constinit std::atomic<bool> cpu_allocator_is_set{false};

Ref<Backend> exchange_backend(DeviceType type, Ref<Backend> backend) {
  if (backend && backend->streams() != nullptr && !backend->streams()->orders_frees())
    types_with_unordered_frees |= bit_at(static_cast<unsigned>(type));
  DeviceTypes& types = device_types();
  const std::lock_guard lock(types.mutex);
  return std::exchange(types[type].backend, std::move(backend));
}

Ref<Backend> registered_backend(DeviceType type) {
  DeviceTypes& types = device_types();
  const std::lock_guard lock(types.mutex);
  return types[type].backend;
}

Ref<Backend> backend_of(Device device) {
  if (Ref<Backend> backend = find_backend(device.type())) return backend;
  fail<Error>("the device '{}' has no backend. Load the plugin that supplies it.", device.to_string());
}

Ref<Allocator> allocator_of(Device device) {
  // Threads that allocate would contend for the lock. Relaxed: an allocator that is set is read under it.
  if (device.is_cpu() && !cpu_allocator_is_set.load(std::memory_order_relaxed)) return nullptr;
  {
    DeviceTypes& types = device_types();
    const std::lock_guard lock(types.mutex);
    const auto& allocator = types[device.type()].allocator;
    if (allocator || is_built_in(device)) return allocator;
  }
  return backend_of(device);
}

Device resolve_device(Device device) {
  if (is_built_in(device)) return device;
  const Ref<Backend> backend = find_backend(device.type());
  if (device.index() >= 0) return device;
  return {device.type(), backend ? detaching_exceptions([&] { return backend->current_device(); }) : 0};
}

void wait_before_free(const StorageImpl& storage) noexcept {
  if ((types_with_unordered_frees & bit_at(static_cast<unsigned>(storage.device.type()))) == 0) return;
  // The backend that gave the memory may have been unloaded since, and still have work.
  Ref<Backend> backend(dynamic_cast<Backend*>(storage.allocator.get()));
  if (!backend) backend = registered_backend(storage.device.type());
  Streams* const streams = backend ? backend->streams() : nullptr;
  try {
    if (streams != nullptr && !streams->orders_frees()) streams->synchronize(storage.device);
  } catch (...) {  // NOLINT(bugprone-empty-catch)
    // The device has failed, which its next use reports.
  }
}

void copy_bytes(void* to, Device to_device, const void* from, Device from_device, std::size_t bytes) {
  if (bytes == 0 || to_device.type() == DeviceType::Meta) return;
  if (from_device.type() == DeviceType::Meta) fail<ArgumentError>("a Meta tensor has no data to copy");
  if (to_device.is_cpu() && from_device.is_cpu()) {
    std::memmove(to, from, bytes);
  } else if (to_device.is_cpu() || from_device.is_cpu() || to_device.type() == from_device.type()) {
    const Device device = to_device.is_cpu() ? from_device : to_device;
    const Ref<Backend> backend = backend_of(device);
    detaching_exceptions([&] {
      wait_before_copy(*backend, to_device, from_device);
      backend->copy(to, to_device, from, from_device, bytes);
    });
    if (to_device.type() == from_device.type()) return;
    HostTrip(to_device.is_cpu() ? HostCopyReason::Download : HostCopyReason::Upload)
        .add(device, static_cast<std::int64_t>(bytes));
  } else {
    const HostTrip trip(HostCopyReason::BetweenBackends);
    const auto staged = std::make_unique_for_overwrite<std::byte[]>(bytes);
    copy_bytes(staged.get(), {}, from, from_device, bytes);
    copy_bytes(to, to_device, staged.get(), {}, bytes);
  }
}

}  // namespace detail

Allocator::~Allocator() = default;
Backend::~Backend() = default;

int Backend::current_device() { return 0; }

Streams* Backend::streams() noexcept { return nullptr; }

void Backend::select_device(int index) {
  if (index != 0) detail::fail<ArgumentError>("this backend has only device 0, not device {}", index);
}

Ref<Allocator> set_allocator(DeviceType type, Ref<Allocator> allocator) {
  detail::DeviceTypes& types = detail::device_types();
  const std::lock_guard lock(types.mutex);
  if (type == DeviceType::CPU) {
    detail::cpu_allocator_is_set.store(static_cast<bool>(allocator), std::memory_order_relaxed);
  }
  return std::exchange(types[type].allocator, std::move(allocator));
}

DeviceGuard::DeviceGuard(Device device) {
  if (device.index() < 0) return;
  const Ref<Backend> backend = detail::backend_of(device);
  detail::detaching_exceptions([&] {
    previous_ = backend->current_device();
    if (previous_ == device.index()) return;
    backend->select_device(device.index());
    backend_ = backend;
  });
}

DeviceGuard::~DeviceGuard() {
  if (!backend_) return;
  try {
    backend_->select_device(previous_);
  } catch (...) {  // NOLINT(bugprone-empty-catch)
    // The device was current a moment ago. If it has failed since, its next use reports that.
  }
}

}  // namespace opyard
