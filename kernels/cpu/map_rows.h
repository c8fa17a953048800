#pragma once

// Brings an input of any strides and floating-point dtype to loops that read whole rows of float32 or
// float64, and that may write their results over it.

#include <algorithm>
#include <cstdint>

#include <opyard/kernel/element.h>
#include <opyard/kernel/parallel.h>
#include <opyard/tensor/tensor.h>

#include "kernels/cpu/patch.h"
#include "kernels/cpu/staging.h"
#include "kernels/cpu/tiles.h"

namespace opyard::kernels::cpu {

/// An input and its result, both in the computed dtype and with the strides of the result. An input that is
/// not so already is copied to where the result will be.
class StagedPair {
 public:
  /// It borrows both. `out` is dense, and has the shape of `input`.
  StagedPair(const Tensor& out, const Tensor& input)
      : out_(out), input_(input), staged_(staged_result(out, computed_dtype(out.dtype()))) {
    const bool has_same_strides =
        out.is_contiguous() ? input.is_contiguous() : input.strides() == out.strides();
    is_copied_ = !has_same_strides || input.dtype() != dtype();
    if (is_copied_) copy_converting(staged_, input);
  }

  ScalarType dtype() const { return staged_.dtype(); }
  const void* source(std::int64_t offset) const { return element_at(is_copied_ ? staged_ : input_, offset); }
  void* target(std::int64_t offset) const { return element_at(staged_, offset); }
  /// Makes what was written to the target the elements of `out`.
  void finish() const { unstage(out_, staged_); }

 private:
  const Tensor& out_;
  const Tensor& input_;
  Tensor staged_;
  bool is_copied_;
};

/// Fills the contiguous `out`, which has elements, by rows of `length`. Threads call
/// `body(target, source, first_row, rows)` as for a StagedPair.
template <class Body>
void map_rows(const Tensor& out, const Tensor& input, std::int64_t length, const Body& body) {
  const std::int64_t rows = out.numel() / length;
  const std::int64_t step = std::max<std::int64_t>(TileBuffer::capacity / length, 1);
  const auto for_each_block = [&](const auto& visit) {
    parallel_for_each((rows - 1) / step + 1, step * length,
                      [&](std::int64_t block) { visit(block * step, std::min(step, rows - block * step)); });
  };

  const ScalarType dtype = out.dtype();
  if (dtype != computed_dtype(dtype) && input.dtype() == dtype && input.is_contiguous() &&
      length <= TileBuffer::capacity) {
    // These halves are widened in the cache, with no float32 copy of the whole.
    for_each_block([&](std::int64_t first, std::int64_t count) {
      TileBuffer buffer;
      const Patch floats = buffer.patch(ScalarType::Float32, length);
      convert(floats, {element_at(input, first * length), dtype, length}, count, length);
      body(floats.data, floats.data, first, count);
      convert({element_at(out, first * length), dtype, length}, floats, count, length);
    });
    return;
  }
  const StagedPair staging(out, input);
  for_each_block([&](std::int64_t first, std::int64_t count) {
    body(staging.target(first * length), staging.source(first * length), first, count);
  });
  staging.finish();
}

}  // namespace opyard::kernels::cpu
