#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <opyard/aten/ops/contiguous.h>
#include <opyard/kernel/check.h>
#include <opyard/tensor/memory.h>

#include "kernels/composite/precision.h"

namespace opyard::kernels::composite {

/// The elements of a vector of integers, from any device that has them.
inline std::vector<std::int64_t> host_integers(std::string_view name, const Tensor& vector) {
  OPYARD_CHECK(vector.device().type() != DeviceType::Meta,
               "the elements of '{}' decide the shapes, and meta has none", name);
  const Tensor on_cpu = copy_to(opyard::contiguous(as(vector, ScalarType::Int64)), Device());
  const std::int64_t* const first = on_cpu.data<std::int64_t>();
  return {first, first + on_cpu.numel()};
}

}  // namespace opyard::kernels::composite
