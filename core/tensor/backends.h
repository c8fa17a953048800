#pragma once

// The Backend and Allocator of each device type. All of this is thread-safe.

#include <atomic>
#include <functional>
#include <string_view>

#include <opyard/tensor/backend.h>

namespace opyard::detail {

struct StorageImpl;

/// Whether `set_allocator` is in force for the CPU. Relaxed: it only says whether to take the lock and look.
extern constinit std::atomic<bool> cpu_allocator_is_set;

/// Returns the previous one, so that the caller chooses where its destructor runs.
Ref<Backend> exchange_backend(DeviceType type, Ref<Backend> backend);

/// Null if nothing supplies it now.
Ref<Backend> registered_backend(DeviceType type);

/// Loads the plugin with this device's name, libopyard_NAME.so, if there is one and `is_supplied` says that
/// the device is still missing. Throws PluginError. The loader defines it.
void load_device_plugin(std::string_view name, const std::function<bool()>& is_supplied);

/// `Device(text)`, but it loads no plugin, so the registry may be locked.
Device known_device(std::string_view text);

/// Throws Error if no plugin supplies it. CPU and Meta have none.
Ref<Backend> backend_of(Device device);

/// Null means the built-in memory of CPU or Meta. Throws like `backend_of`.
Ref<Allocator> allocator_of(Device device);

/// With its index, where the backend has several devices. Every new tensor passes here, so by the first call
/// on one its backend is loaded.
Device resolve_device(Device device);

/// Returns once queued work can no longer use the memory of this storage, which is not on the CPU.
void wait_before_free(const StorageImpl& storage) noexcept;

/// Between any two devices, after the work that they have queued. Backends that differ meet on the CPU.
void copy_bytes(void* to, Device to_device, const void* from, Device from_device, std::size_t bytes);

}  // namespace opyard::detail
