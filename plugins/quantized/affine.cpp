// Quantizing and dequantizing, and the kernels that follow from those and from the dense operators.

#include "quantized/affine.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/clamp.h>
#include <opyard/aten/ops/clone.h>
#include <opyard/aten/ops/contiguous.h>
#include <opyard/aten/ops/empty.h>
#include <opyard/aten/ops/to.h>

#include "common/vector_clones.h"

namespace opyard::plugins::quantized {
namespace {

Key quantized_key() {
  static const Key quantized = key("QuantizedCPU");
  return quantized;
}

int lowest_of(ScalarType dtype) { return dtype == ScalarType::Int8 ? -128 : 0; }

OPYARD_VECTOR_CLONES void round_run(const float* from, std::uint8_t* to, int64_t count, Step step,
                                    int lowest) {
  const float inverse = 1 / static_cast<float>(step.scale);
  const auto zero_point = static_cast<int>(step.zero_point);
  const auto low = static_cast<float>(lowest - zero_point);
  const float high = low + 255;
  constexpr float rounder = 0x1.8p23F;  // A float of this size has no fraction.
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) {
    const float steps = from[i] * inverse;
    const float capped = steps < high ? steps : high;
    const float bounded = capped > low ? capped : low;
    to[i] = static_cast<std::uint8_t>(static_cast<int>((bounded + rounder) - rounder) + zero_point);
  }
}

OPYARD_VECTOR_CLONES void dequantize_run(const std::uint8_t* from, float* to, int64_t count, Step step,
                                         int lowest) {
  const auto scale = static_cast<float>(step.scale);
  const int offset = lowest - static_cast<int>(step.zero_point);
  // Less the lowest, the bytes of either dtype count from 0 to 255.
#pragma omp simd
  for (int64_t i = 0; i < count; ++i)
    to[i] = static_cast<float>(static_cast<std::uint8_t>(from[i] - lowest) + offset) * scale;
}

/// Calls `run(first, count, step)`, on several threads, for runs that cover a contiguous tensor.
void for_each_run(const Tensor& tensor, const Affine& affine,
                  const std::function<void(int64_t, int64_t, Step)>& run) {
  const int64_t total = tensor.numel();
  int64_t inner = 1;
  for (int64_t dim = affine.axis.value_or(-1) + 1; dim < tensor.dim() && total > 0; ++dim)
    inner *= tensor.size(dim);
  parallel_for(0, total, grain_size, [&](int64_t start, int64_t end) {
    for (int64_t first = start, count = 0; first < end; first += count) {
      count = std::min(inner - first % inner, end - first);
      run(first, count, affine.steps[first / inner % affine.steps.size()]);
    }
  });
}

void check_quantized_dtype(ScalarType dtype) {
  OPYARD_CHECK(dtype == ScalarType::UInt8 || dtype == ScalarType::Int8,
               "a quantized tensor's dtype must be uint8 or int8, not {}", dtype);
}

Step checked(Step step, ScalarType dtype) {
  // Both a scale and its inverse are used as float32.
  OPYARD_CHECK(step.scale >= 0x1p-126 && step.scale <= 0x1p126,
               "a scale must be positive, from 1.2e-38 to 8.5e37, but is {}", step.scale);
  OPYARD_CHECK(step.zero_point >= lowest_of(dtype) && step.zero_point <= lowest_of(dtype) + 255,
               "a zero point for {} must be from {} to {}, but is {}", dtype, lowest_of(dtype),
               lowest_of(dtype) + 255, step.zero_point);
  return step;
}

Ref<Affine> per_channel(const Tensor& self, const Tensor& scales, const Tensor& zero_points, int64_t axis,
                        ScalarType dtype) {
  check_quantized_dtype(dtype);
  OPYARD_CHECK(axis >= 0 && axis < self.dim(),
               "'axis' must be from 0 to {} for 'self', of shape {}, but is {}", self.dim() - 1, self.sizes(),
               axis);
  const int64_t count = self.size(axis);
  OPYARD_CHECK(
      scales.sizes() == IntList{count} && zero_points.sizes() == IntList{count} &&
          is_floating_point(scales.dtype()) && !is_floating_point(zero_points.dtype()),
      "'self' has {} channels, which each need a float scale and an integer zero point, but got {}{} "
      "and {}{}",
      count, scales.dtype(), scales.sizes(), zero_points.dtype(), zero_points.sizes());
  check_dtype("zero_points", zero_points.dtype(), dtypes::integral | ScalarType::Bool);
  const Tensor scale = contiguous(to(scales, ScalarType::Float64));
  const Tensor zero_point = contiguous(to(zero_points, ScalarType::Int64));
  auto affine = make_ref<Affine>();
  affine->axis = axis;
  for (int64_t i = 0; i < count; ++i)
    affine->steps.push_back(checked({scale.data<double>()[i], zero_point.data<int64_t>()[i]}, dtype));
  return affine;
}

Tensor quantize(const Tensor& self, Ref<Affine> affine, ScalarType dtype) {
  OPYARD_CHECK(self.dtype() == ScalarType::Float32,
               "'self' must be float32, but is {}. Convert it with `to`.", self.dtype());
  const Tensor reals = contiguous(self);
  Tensor integers = make_tensor(self.sizes(), dtype);
  const auto* const from = reals.data<float>();
  auto* const to = static_cast<std::uint8_t*>(integers.raw_data());
  for_each_run(self, *affine, [&](int64_t first, int64_t count, Step step) {
    quantize_run(from + first, to + first, count, step, dtype);
  });
  return make_quantized(std::move(integers), std::move(affine));
}

Tensor quantize_per_tensor(const Tensor& self, double scale, int64_t zero_point, ScalarType dtype) {
  return quantize(self, per_tensor({scale, zero_point}, dtype), dtype);
}

Tensor quantize_per_channel(const Tensor& self, const Tensor& scales, const Tensor& zero_points, int64_t axis,
                            ScalarType dtype) {
  return quantize(self, per_channel(self, scales, zero_points, axis, dtype), dtype);
}

Tensor make_per_tensor(const Tensor& self, double scale, int64_t zero_point) {
  return make_quantized(clone(self), per_tensor({scale, zero_point}, self.dtype()));
}

Tensor make_per_channel(const Tensor& self, const Tensor& scale, const Tensor& zero_point, int64_t axis) {
  return make_quantized(clone(self), per_channel(self, scale, zero_point, axis, self.dtype()));
}

Tensor empty_integers(IntList size, const TensorOptions& options, std::optional<MemoryFormat> memory_format) {
  OPYARD_CHECK(options.dtype.has_value(), "'dtype' must be given, as uint8 or int8");
  return empty(size, options, memory_format);
}

Tensor empty_per_tensor(IntList size, std::optional<ScalarType> dtype, std::optional<Layout> layout,
                        std::optional<Device> device, std::optional<bool> pin_memory, double scale,
                        int64_t zero_point, std::optional<MemoryFormat> memory_format) {
  const Tensor integers = empty_integers(size, {dtype, device, layout, pin_memory}, memory_format);
  return make_quantized(integers, per_tensor({scale, zero_point}, integers.dtype()));
}

Tensor empty_per_channel(IntList size, const Tensor& scales, const Tensor& zero_points, int64_t axis,
                         std::optional<ScalarType> dtype, std::optional<Layout> layout,
                         std::optional<Device> device, std::optional<bool> pin_memory,
                         std::optional<MemoryFormat> memory_format) {
  OPYARD_CHECK(!device || device->is_cpu(), "'device' must be cpu, but is {}", *device);
  const Tensor integers = empty_integers(size, {dtype, device, layout, pin_memory}, memory_format);
  return make_quantized(integers, per_channel(integers, scales, zero_points, axis, integers.dtype()));
}

Tensor dequantize(const Tensor& self) {
  const Affine& affine = affine_of("self", self);
  const Tensor integers = contiguous(integers_of(self));
  Tensor reals = make_tensor(self.sizes());
  const auto* const from = static_cast<const std::uint8_t*>(integers.raw_data());
  auto* const to = reals.data<float>();
  for_each_run(self, affine, [&, lowest = lowest_of(self.dtype())](int64_t first, int64_t count, Step step) {
    dequantize_run(from + first, to + first, count, step, lowest);
  });
  return reals;
}

Tensor int_repr(const Tensor& self) { return clone(integers_of(self)); }
double q_scale(const Tensor& self) { return step_of("self", self).scale; }
int64_t q_zero_point(const Tensor& self) { return step_of("self", self).zero_point; }

/// PyTorch's numbers for `per_tensor_affine` and `per_channel_affine`.
int64_t qscheme(const Tensor& self) { return affine_of("self", self).axis ? 1 : 0; }

const Affine& channels_of(const Tensor& self) {
  const Affine& affine = affine_of("self", self);
  OPYARD_CHECK(affine.axis, "'self' is quantized per tensor, not per channel. Use q_scale and q_zero_point.");
  return affine;
}

template <class T>
Tensor listed(const Affine& affine, T Step::* field) {
  Tensor list = make_tensor({std::ssize(affine.steps)}, dtype_of<T>);
  std::ranges::transform(affine.steps, list.data<T>(), field);
  return list;
}

Tensor channel_scales(const Tensor& self) { return listed(channels_of(self), &Step::scale); }
Tensor channel_zero_points(const Tensor& self) { return listed(channels_of(self), &Step::zero_point); }
int64_t channel_axis(const Tensor& self) { return *channels_of(self).axis; }

Tensor quantized_relu(const Tensor& self) {
  const Step step = step_of("self", self);
  return make_quantized(clamp(integers_of(self), Scalar(step.zero_point)), Ref(&affine_of("self", self)));
}

Tensor quantized_add(const Tensor& qa, const Tensor& qb, double scale, int64_t zero_point) {
  step_of("qa", qa);
  step_of("qb", qb);
  check_same_dtype("qa", qa, "qb", qb);
  Ref<Affine> affine = per_tensor({scale, zero_point}, qa.dtype());
  return quantize(add(dequantize(qa), dequantize(qb)), std::move(affine), qa.dtype());
}

/// For an operator that only copies, moves or picks elements: its dense kernel runs on the integers.
void run_on_integers(BoxedCall& call) {
  const Tensor& self = call.arg(0).tensor();
  const Ref affine(&affine_of("self", self));
  const Tensor integers = integers_of(self);
  std::vector<ValueView> args(call.args().begin(), call.args().end());
  args[0] = integers;
  call.redispatch(integers.keys(), args);
  make_quantized(call.results()[0].tensor(), affine);
}

/// Likewise, for one after which the channels could not be found.
void run_on_integers_per_tensor(BoxedCall& call) {
  step_of("self", call.arg(0).tensor());
  run_on_integers(call);
}

}  // namespace

Ref<Affine> per_tensor(Step step, ScalarType dtype) {
  check_quantized_dtype(dtype);
  auto affine = make_ref<Affine>();
  affine->steps = {checked(step, dtype)};
  return affine;
}

Tensor make_quantized(Tensor integers, Ref<Affine> affine) {
  integers.set_key(quantized_key());
  integers.set_attachment(quantized_key(), std::move(affine));
  return integers;
}

Affine& affine_of(std::string_view name, const Tensor& tensor) {
  auto* const affine = dynamic_cast<Affine*>(tensor.attachment(quantized_key()));
  OPYARD_CHECK(affine != nullptr, "'{}' is not quantized. Make it with quantize_per_tensor.", name);
  return *affine;
}

Step step_of(std::string_view name, const Tensor& tensor) {
  const Affine& affine = affine_of(name, tensor);
  OPYARD_CHECK(!affine.axis, "'{}' must be quantized per tensor, but is per channel. Dequantize it first.",
               name);
  return affine.steps[0];
}

Tensor integers_of(const Tensor& tensor) {
  Tensor integers = make_alias(tensor);
  integers.set_key(quantized_key(), false);
  return integers;
}

void quantize_run(const float* from, std::uint8_t* to, int64_t count, Step step, ScalarType dtype) {
  round_run(from, to, count, step, lowest_of(dtype));
}

OPYARD_LIBRARY_IMPL(aten, CPU, m) {
  m.layout("Quantized");

  m.def("quantize_per_tensor(Tensor self, float scale, int zero_point, ScalarType dtype) -> Tensor",
        quantize_per_tensor);
  m.def(
      "quantize_per_channel(Tensor self, Tensor scales, Tensor zero_points, int axis, ScalarType dtype) -> "
      "Tensor",
      quantize_per_channel);
  m.def("_make_per_tensor_quantized_tensor(Tensor self, float scale, int zero_point) -> Tensor",
        make_per_tensor);
  m.def(
      "_make_per_channel_quantized_tensor(Tensor self, Tensor scale, Tensor zero_point, int axis) -> Tensor",
      make_per_channel);

  const std::string options =
      "ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None, ";
  const std::string ending = "MemoryFormat? memory_format=contiguous_format) -> Tensor";
  m.def(
      "_empty_affine_quantized(SymInt[] size, *, " + options + "float scale=1., int zero_point=0, " + ending,
      empty_per_tensor);
  m.def(
      "_empty_per_channel_affine_quantized(SymInt[] size, *, Tensor scales, Tensor zero_points, int axis, " +
          options + ending,
      empty_per_channel);
}

OPYARD_LIBRARY_IMPL(aten, QuantizedCPU, m) {
  m.def("dequantize.self(Tensor self) -> Tensor", dequantize);
  m.def("int_repr(Tensor self) -> Tensor", int_repr);
  m.def("qscheme(Tensor self) -> QScheme", qscheme);
  m.def("q_scale(Tensor self) -> float", q_scale);
  m.def("q_zero_point(Tensor self) -> int", q_zero_point);
  m.def("q_per_channel_scales(Tensor self) -> Tensor", channel_scales);
  m.def("q_per_channel_zero_points(Tensor self) -> Tensor", channel_zero_points);
  m.def("q_per_channel_axis(Tensor self) -> int", channel_axis);

  m.impl("relu", quantized_relu);
  for (const char* name : {"alias", "clone", "detach"}) m.impl(name, run_on_integers);
  for (const char* name : {"max_pool2d", "view", "t", "transpose.int", "permute", "select.int",
                           "slice.Tensor", "squeeze", "squeeze.dim", "unsqueeze", "expand"})
    m.impl(name, run_on_integers_per_tensor);
}

OPYARD_LIBRARY_IMPL(quantized, QuantizedCPU, m) {
  m.def("add(Tensor qa, Tensor qb, float scale, int zero_point) -> Tensor qc", quantized_add);
}

}  // namespace opyard::plugins::quantized
