#pragma once

// The simulated accelerator's addresses, which the host cannot read through.

#include <cstdint>

#include <opyard/base/error.h>
#include <opyard/tensor/device.h>

namespace sim {

/// An address on device N has N + 1 in bits that no host address uses, so the host faults if it reads there.
inline constexpr unsigned device_shift = 52;

inline std::uintptr_t tag_of(opyard::Device device) {
  return static_cast<std::uintptr_t>(device.index() + 1) << device_shift;
}

inline void* device_address(void* cells, opyard::Device device) {
  return reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(cells) | tag_of(device));
}

/// The device's own way to its memory. For the CPU, whose index is -1, an address is what it seems.
inline void* cells_at(const void* address, opyard::Device device) {
  const std::uintptr_t cells = reinterpret_cast<std::uintptr_t>(address) ^ tag_of(device);
  if (!device.is_cpu() && (cells >> device_shift) != 0) {
    throw opyard::ArgumentError("that memory is not on " + device.to_string());
  }
  return reinterpret_cast<void*>(cells);
}

}  // namespace sim
