#pragma once

// What code that makes no operator call tells this thread's traces. With no trace open, none has any effect.

#include <cstdint>

#include <opyard/base/export.h>
#include <opyard/tensor/tensor.h>

namespace opyard::detail::tracer {

/// Whether a trace would record a call that this thread made now.
OPYARD_API bool is_recording();

/// Whether it depends on an input or on a random draw, and is dense, with no layer's key but autograd's.
OPYARD_API bool varies(const Tensor& tensor);

/// The traced code has just made this constant, so a write to it is no state that lasts between calls.
OPYARD_API void note_new_constant(const Tensor& tensor);

enum class Property : std::uint8_t { Size, Strides, StorageOffset, IsContiguous };

/// The traced code has read this, so a replay must find the same. `dim` is for a size.
OPYARD_API void note_read(const Tensor& tensor, Property property, std::int64_t dim = 0);

/// Why a thread asks for a tensor's data.
enum class Access : std::uint8_t {
  Pointer,  ///< For anything, at any later time.
  Brief,    ///< To copy the elements, or for a DLPack export, whose end the storage sees.
  Ignored,  ///< To print, or for the trace's own use. So are strides.
};

/// Sets that for this thread, in a scope.
class OPYARD_API AccessScope {
 public:
  [[nodiscard]] explicit AccessScope(Access access) noexcept;
  AccessScope(const AccessScope&) = delete;
  AccessScope& operator=(const AccessScope&) = delete;
  ~AccessScope();

  static Access current() noexcept;

 private:
  Access outer_;
};

/// In its scope, a device in a call means that very device, even if it is the one of the trace's inputs.
class OPYARD_API FixedDevices {
 public:
  [[nodiscard]] FixedDevices() noexcept;
  FixedDevices(const FixedDevices&) = delete;
  FixedDevices& operator=(const FixedDevices&) = delete;
  ~FixedDevices();

  static bool are_on() noexcept;

 private:
  bool outer_;
};

}  // namespace opyard::detail::tracer
