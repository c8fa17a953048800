#pragma once

#include <optional>

#include <opyard/kernel/tensor_spec.h>

namespace opyard::kernels {

/// The options of a call that makes a tensor. Its functions check them, and leave the elements unset.
struct Factory {
  std::optional<ScalarType> dtype = {};
  std::optional<Layout> layout = {};
  std::optional<Device> device = {};
  std::optional<bool> pin_memory = {};

  /// Refuses options that no backend has.
  void check() const;
  /// By default, of float32 and on the CPU.
  TensorSpec spec(IntList size, MemoryFormat format = MemoryFormat::Contiguous) const;
  Tensor make(IntList size, MemoryFormat format = MemoryFormat::Contiguous) const;
  /// By default, with the dtype, the device and the order in memory of `self`.
  Tensor like(const Tensor& self, std::optional<MemoryFormat> format) const;
};

}  // namespace opyard::kernels
