// A linear layer on a product of uint8 by int8. With x and w the integers, and z their zero points,
//   sum (x - zx)(w - zw)  =  sum x w  -  zw sum x  -  zx sum (w - zw)
// so the product takes the integers as they are, and one pass over its result does the rest.

#include <algorithm>

#include <opyard/aten/ops/clone.h>
#include <opyard/aten/ops/contiguous.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/view.h>

#include "common/vector_clones.h"
#include "quantized/product.h"

namespace opyard::plugins::quantized {
namespace {

using std::int32_t;

/// So many terms of 255 * 255 still fit in 32 bits.
constexpr int64_t max_inputs = 33025;

struct PackedLinear final : Object {
  static constexpr std::string_view schema_name = "__torch__.torch.classes.quantized.LinearPackedParamsBase";

  explicit PackedLinear(const Tensor& integers) : product(integers) {}

  IntegerProduct product;
  // One of each for each output.
  std::vector<float> scales;
  std::vector<int32_t> zero_points;
  std::vector<int32_t> centred_sums;  ///< sum (w - zw)
  std::vector<float> biases;
};

Ref<PackedLinear> prepack(const Tensor& weight, OptionalTensor bias) {
  const Affine& affine = affine_of("W", weight);
  OPYARD_CHECK(weight.dtype() == ScalarType::Int8 && weight.dim() == 2 && weight.size(1) <= max_inputs,
               "'W' must be an int8 matrix of at most {} columns, but is {}{}", max_inputs, weight.dtype(),
               weight.sizes());
  OPYARD_CHECK(affine.axis.value_or(0) == 0,
               "the channels of 'W' must be its rows, along axis 0, not axis 1");
  const int64_t outputs = weight.size(0);
  if (bias && (bias->dtype() != ScalarType::Float32 || bias->sizes() != IntList{outputs} ||
               !bias->keys().has(key("CPU")))) {
    OPYARD_FAIL("'B' must be a dense float32[{}], but is {}", outputs, ValueView(*bias).to_string());
  }

  const Tensor integers = clone(integers_of(weight), MemoryFormat::Contiguous);
  const Tensor sums = sum(integers, {1});
  auto packed = make_ref<PackedLinear>(integers);
  for (int64_t i = 0; i < outputs; ++i) {
    const Step step = affine.steps[affine.axis ? i : 0];
    packed->scales.push_back(static_cast<float>(step.scale));
    packed->zero_points.push_back(static_cast<int32_t>(step.zero_point));
    packed->centred_sums.push_back(
        static_cast<int32_t>(sums.data<int64_t>()[i] - step.zero_point * weight.size(1)));
    packed->biases.push_back(bias ? bias->data<float>()[i * bias->stride(0)] : 0);
  }
  return packed;
}

/// From one row of the input and of the product, to that row of the result.
OPYARD_VECTOR_CLONES void finish_row(const PackedLinear& packed, const std::uint8_t* x, int64_t inputs,
                                     Step x_step, const int32_t* sums, std::uint8_t* y, Step y_step) {
  int32_t x_sum = 0;
#pragma omp simd reduction(+ : x_sum)
  for (int64_t i = 0; i < inputs; ++i) x_sum += x[i];
  const auto x_scale = static_cast<float>(x_step.scale);
  const auto x_zero_point = static_cast<int32_t>(x_step.zero_point);

  constexpr int64_t block = 256;
  float reals[block];
  for (int64_t first = 0; first < std::ssize(packed.scales); first += block) {
    const int64_t count = std::min(block, std::ssize(packed.scales) - first);
    const int32_t* const zero_points = &packed.zero_points[first];
    const int32_t* const centred_sums = &packed.centred_sums[first];
    const float* const scales = &packed.scales[first];
    const float* const biases = &packed.biases[first];
#pragma omp simd
    for (int64_t i = 0; i < count; ++i) {
      const int32_t centred = sums[first + i] - zero_points[i] * x_sum - x_zero_point * centred_sums[i];
      reals[i] = static_cast<float>(centred) * (x_scale * scales[i]) + biases[i];
    }
    quantize_run(reals, y + first, count, y_step, ScalarType::UInt8);
  }
}

Tensor quantized_linear(const Tensor& input, const Ref<PackedLinear>& packed, double scale,
                        int64_t zero_point) {
  const Step x_step = step_of("X", input);
  const int64_t outputs = packed->product.outputs();
  const int64_t inputs = packed->product.inputs();
  OPYARD_CHECK(input.dtype() == ScalarType::UInt8 && input.dim() != 0 && input.size(-1) == inputs,
               "'X' must be uint8 with a last dimension of {}, as the weight has, but is {}{}", inputs,
               input.dtype(), input.sizes());
  std::vector<int64_t> sizes(input.sizes().begin(), input.sizes().end());
  sizes.back() = outputs;
  Tensor result = make_quantized(make_tensor(sizes, ScalarType::UInt8),
                                 per_tensor({scale, zero_point}, ScalarType::UInt8));
  if (result.numel() == 0) return result;

  const int64_t rows = result.numel() / outputs;
  const Tensor x = view(contiguous(integers_of(input)), {rows, inputs});
  const Tensor sums = packed->product(x);
  const int64_t pitch = sums.size(1);
  const auto* const x_data = x.data<std::uint8_t>();
  const auto* const sums_data = sums.data<int32_t>();
  auto* const y_data = result.data<std::uint8_t>();
  parallel_for_each(rows, inputs + outputs, [&](int64_t row) {
    finish_row(*packed, x_data + row * inputs, inputs, x_step, sums_data + row * pitch,
               y_data + row * outputs, {scale, zero_point});
  });
  return result;
}

}  // namespace

OPYARD_LIBRARY_IMPL(quantized, QuantizedCPU, m) {
  const std::string packed = std::string(PackedLinear::schema_name) + " W_prepack";
  m.def("linear_prepack(Tensor W, Tensor? B=None) -> " + packed, prepack);
  m.def("linear(Tensor X, " + packed + ", float Y_scale_i, int Y_zero_point_i) -> Tensor Y",
        quantized_linear);
}

}  // namespace opyard::plugins::quantized
