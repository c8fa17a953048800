#pragma once

// Runs an element-wise loop over tensors of any strides and dtypes.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include <opyard/tensor/tensor.h>

#include "kernels/common/element.h"
#include "kernels/cpu/parallel.h"

namespace opyard::kernels::cpu {

/// Computes `count` adjacent results from as many adjacent elements of each input, all of one type. A loop
/// whose functor has a last parameter that is the same for every element reads it from `constant`. `out` may
/// be one of the inputs.
using RowLoop = void (*)(void* out, const void* const* inputs, const void* constant, std::int64_t count);

/// A loop for each dtype of result, by its code. That of a half dtype computes in float.
using RowLoops = std::array<RowLoop, static_cast<std::size_t>(ScalarType::BFloat16) + 1>;

void map_planned(RowLoop loop, const Tensor& out, std::span<const Tensor* const> inputs,
                 const void* constant);

/// Fills `out`, which has no gaps, from inputs that broadcast to it and are converted to its dtype.
template <std::size_t Count>
void map(const RowLoops& loops, const Tensor& out, const Tensor* const (&inputs)[Count],
         const void* constant = nullptr) {
  const ScalarType dtype = out.dtype();
  const std::int64_t numel = out.numel();
  const RowLoop loop = loops[static_cast<std::size_t>(dtype)];

  bool is_one_row = numel <= grain_size && out.is_contiguous() && dtype == computed_dtype(dtype);
  const void* rows[Count];
  for (std::size_t i = 0; i < Count; ++i) {
    const Tensor& input = *inputs[i];
    is_one_row = is_one_row && input.dtype() == dtype && input.numel() == numel && input.is_contiguous();
    rows[i] = input.raw_data();
  }
  if (is_one_row) {
    loop(out.raw_data(), rows, constant, numel);
  } else {
    map_planned(loop, out, inputs, constant);
  }
}

/// Copies `source` into `out`, which has its shape and no gaps, converting to the dtype of `out`.
void copy_converting(const Tensor& out, const Tensor& source);

}  // namespace opyard::kernels::cpu
