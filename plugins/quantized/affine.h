#pragma once

// A quantized tensor is its integers, uint8 or int8, under the key QuantizedCPU. An attachment says what they
// stand for: `(integer - zero_point) * scale`.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <opyard/kernel.h>

namespace opyard::plugins::quantized {

using std::int64_t;

struct Step {
  double scale;
  int64_t zero_point;
};

/// Never changed once it is attached, so views share it.
struct Affine final : Object {
  std::vector<Step> steps;      ///< One, or one for each index along `axis`.
  std::optional<int64_t> axis;  ///< None for a tensor that has one step throughout.
};

/// Throws ArgumentError unless `dtype` is of 8 bits, and the step is one that it can use.
Ref<Affine> per_tensor(Step step, ScalarType dtype);
/// Marks a tensor of integers, which must be the caller's own.
Tensor make_quantized(Tensor integers, Ref<Affine> affine);

/// These throw ArgumentError, which names the argument, if it is not quantized, or not per tensor.
Affine& affine_of(std::string_view name, const Tensor& tensor);
Step step_of(std::string_view name, const Tensor& tensor);
/// A dense tensor over the same memory.
Tensor integers_of(const Tensor& tensor);

/// Rounds ties to even, and saturates. As in PyTorch, NaN gives the highest integer.
void quantize_run(const float* from, std::uint8_t* to, int64_t count, Step step, ScalarType dtype);

}  // namespace opyard::plugins::quantized
