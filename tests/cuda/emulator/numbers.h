#pragma once

// The operands of the emulated cuBLAS and cuDNN, which compute in double.

#include <bit>
#include <cstdint>

#include <opyard/kernel/element.h>

#include "tests/cuda/emulator/machine.h"

namespace emulator {

class Numbers {
 public:
  /// With `as_tf32`, reading rounds to 10 bits of fraction.
  Numbers(const void* data, opyard::ScalarType dtype, bool as_tf32 = false)
      : data_(const_cast<void*>(data)), dtype_(dtype), as_tf32_(as_tf32) {
    if (device_of(data) < 0) crash("a library is given the host's memory");
  }

  double operator[](std::int64_t index) const {
    const double number = opyard::visit_dtype<opyard::dtypes::floating>(
        dtype_, [&]<class T>() { return opyard::element_cast<double>(static_cast<T*>(data_)[index]); });
    if (!as_tf32_) return number;
    return std::bit_cast<float>((std::bit_cast<std::uint32_t>(static_cast<float>(number)) + 0x1000U) &
                                ~0x1FFFU);
  }

  void set(std::int64_t index, double number) const {
    opyard::visit_dtype<opyard::dtypes::floating>(
        dtype_, [&]<class T>() { static_cast<T*>(data_)[index] = opyard::element_cast<T>(number); });
  }

 private:
  void* data_;
  opyard::ScalarType dtype_;
  bool as_tf32_;
};

}  // namespace emulator
