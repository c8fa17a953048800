#include "kernels/composite/tensor_math.h"

#include <limits>
#include <utility>

#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/atan2.h>
#include <opyard/aten/ops/bitwise_and.h>
#include <opyard/aten/ops/bitwise_xor.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/cos.h>
#include <opyard/aten/ops/div.h>
#include <opyard/aten/ops/eq.h>
#include <opyard/aten/ops/erf.h>
#include <opyard/aten/ops/erfc.h>
#include <opyard/aten/ops/exp.h>
#include <opyard/aten/ops/expm1.h>
#include <opyard/aten/ops/floor.h>
#include <opyard/aten/ops/fmod.h>
#include <opyard/aten/ops/log.h>
#include <opyard/aten/ops/log1p.h>
#include <opyard/aten/ops/lt.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/pow.h>
#include <opyard/aten/ops/sin.h>
#include <opyard/aten/ops/sqrt.h>
#include <opyard/aten/ops/where.h>
#include <opyard/tensor/host_copies.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/scalar_cast.h"

namespace opyard::kernels::composite {
namespace {

using M = TensorWords;

/// What a functor's constants are. They have no argument to take it from.
struct ConstantKind {
  ScalarType dtype;
  Device device;
};

thread_local const ConstantKind* constant_kind = nullptr;

class ConstantScope {
 public:
  explicit ConstantScope(ConstantKind kind) : kind_(kind), outer_(std::exchange(constant_kind, &kind_)) {}
  ConstantScope(const ConstantScope&) = delete;
  ConstantScope& operator=(const ConstantScope&) = delete;
  ~ConstantScope() { constant_kind = outer_; }

 private:
  ConstantKind kind_;
  const ConstantKind* outer_;
};

/// It is on the device, so that a primitive need not take numbers from the CPU.
Tensor device_constant(Scalar value, ScalarType dtype) {
  const Tensor element = make_tensor({}, dtype);
  visit_dtype(dtype, [&]<class T>() { *element.data<T>() = scalar_cast<T>(value); });
  return copy_to(element, constant_kind->device);
}

Tensor converted_operand(const ElementwisePlan& plan, std::size_t index) {
  const Operand& operand = plan.operands[index];
  const Tensor* const tensor = operand.tensor;
  const ScalarType dtype = computed_dtype(plan.promoted);
  const bool is_exact =
      index > 0 && plan.traits.has(traits::exact_scalars) && (tensor == nullptr || tensor->numel() == 1);
  const ScalarType via = is_exact ? dtype : plan.promoted;
  if (const std::optional<Scalar> number = operand.known_number())
    return M::splat(via == dtype ? *number : rounded_to(via, *number));
  if (index == 0 && plan.traits.has(traits::has_condition)) return as(*tensor, ScalarType::Bool);
  return as(as(*tensor, via), dtype);
}

bool holds_floats(const Tensor& x) { return is_floating_point(x.dtype()); }

/// An odd function, from its values at the magnitudes of `x`.
Tensor with_sign_of(const Tensor& x, const Tensor& magnitude) {
  const Tensor zero = M::zero();
  return M::select(M::less(x, zero), M::neg(magnitude), M::select(M::equal(x, zero), x, magnitude));
}

Tensor halved(const Tensor& x) { return M::mul(x, M::splat(0.5)); }

/// From here on `exp(-x)` is lost beside `exp(x)`.
constexpr double dominant_exponent = 20;
/// From here on 1 is lost beside `x * x`.
constexpr double dominant_square = 1 << 28;

/// `exp(x) / 2`, which is finite for a little longer than `exp(x)`.
Tensor half_exp(const Tensor& x) {
  const Tensor root = M::exp(halved(x));
  return M::mul(halved(root), root);
}

Tensor log_of_double(const Tensor& x) { return M::add(M::log(x), M::splat(std::numbers::ln2)); }

/// `sqrt(1 - x * x)`, with all its digits near 1.
Tensor other_leg(const Tensor& x) {
  const Tensor one = M::splat(1);
  return M::sqrt(M::mul(M::sub(one, x), M::add(one, x)));
}

}  // namespace

Tensor M::splat(Scalar value) { return device_constant(value, constant_kind->dtype); }

Tensor M::less(Word a, Word b) { return opyard::lt(a, b); }
Tensor M::equal(Word a, Word b) { return opyard::eq(a, b); }
Tensor M::nonzero(Word x) { return x.dtype() == ScalarType::Bool ? x : invert(equal(x, zero())); }
Tensor M::is_nan(Word x) {
  return holds_floats(x) ? invert(equal(x, x)) : device_constant(false, ScalarType::Bool);
}
Tensor M::invert(Word condition) { return bit_xor(condition, device_constant(true, ScalarType::Bool)); }
Tensor M::select(Word condition, Word yes, Word no) { return opyard::where(condition, yes, no); }

Tensor M::is_inf(Word x) {
  if (!holds_floats(x)) return device_constant(false, ScalarType::Bool);
  constexpr double infinity = std::numeric_limits<double>::infinity();
  return either(equal(x, splat(infinity)), equal(x, splat(-infinity)));
}

Tensor M::add(Word a, Word b) { return opyard::add(a, b); }
Tensor M::sub(Word a, Word b) { return opyard::add(a, b, -1); }
Tensor M::mul(Word a, Word b) { return opyard::mul(a, b); }
Tensor M::neg(Word x) { return mul(x, splat(-1)); }
Tensor M::div(Word a, Word b) { return holds_floats(a) ? opyard::div(a, b) : opyard::div(a, b, "trunc"); }
Tensor M::fmod(Word a, Word b) { return opyard::fmod(a, b); }
Tensor M::pow(Word base, Word exponent) { return opyard::pow(base, exponent); }

// A difference from 0 makes -0 positive too.
Tensor M::abs(Word x) {
  const Tensor none = zero();
  return select(less(none, x), x, sub(none, x));
}

Tensor M::floor(Word x) { return holds_floats(x) ? opyard::floor(x) : x; }
Tensor M::ceil(Word x) { return holds_floats(x) ? neg(floor(neg(x))) : x; }
Tensor M::trunc(Word x) { return holds_floats(x) ? select(less(x, zero()), ceil(x), floor(x)) : x; }

Tensor M::round(Word x) {
  if (!holds_floats(x)) return x;
  const Tensor magnitude = abs(x);
  const Tensor below = floor(magnitude);
  const Tensor rest = sub(magnitude, below);
  const Tensor half = splat(0.5);
  const Tensor goes_up = either(less(half, rest), both(equal(rest, half), nonzero(fmod(below, splat(2)))));
  return with_sign_of(x, select(goes_up, add(below, splat(1)), below));
}

Tensor M::bit_and(Word a, Word b) { return opyard::bitwise_and(a, b); }
Tensor M::bit_xor(Word a, Word b) { return opyard::bitwise_xor(a, b); }
Tensor M::bit_or(Word a, Word b) { return bit_xor(bit_xor(a, b), bit_and(a, b)); }

Tensor M::atan2(Word y, Word x) { return opyard::atan2(y, x); }
Tensor M::erf(Word x) { return opyard::erf(x); }
Tensor M::exp(Word x) { return opyard::exp(x); }
Tensor M::expm1(Word x) { return opyard::expm1(x); }
Tensor M::log(Word x) { return opyard::log(x); }
Tensor M::log1p(Word x) { return opyard::log1p(x); }
Tensor M::sqrt(Word x) { return opyard::sqrt(x); }
Tensor M::normal_cdf(Word x) { return halved(opyard::erfc(mul(x, splat(-std::numbers::sqrt2 / 2)))); }

Tensor M::acosh(Word x) {
  const Tensor excess = sub(x, splat(1));
  const Tensor near = log1p(add(excess, mul(sqrt(excess), sqrt(add(x, splat(1))))));
  return select(less(splat(dominant_square), x), log_of_double(x), near);
}

Tensor M::asinh(Word x) {
  const Tensor one = splat(1);
  const Tensor magnitude = abs(x);
  const Tensor square = mul(x, x);
  const Tensor near = log1p(add(magnitude, div(square, add(one, sqrt(add(one, square))))));
  return with_sign_of(x, select(less(splat(dominant_square), magnitude), log_of_double(magnitude), near));
}

Tensor M::cosh(Word x) {
  const Tensor magnitude = abs(x);
  const Tensor power = exp(magnitude);
  const Tensor near = halved(add(power, div(splat(1), power)));
  return select(less(splat(dominant_exponent), magnitude), half_exp(magnitude), near);
}

Tensor M::sinh(Word x) {
  const Tensor magnitude = abs(x);
  const Tensor growth = expm1(magnitude);
  const Tensor near = halved(add(growth, div(growth, add(growth, splat(1)))));
  return with_sign_of(x, select(less(splat(dominant_exponent), magnitude), half_exp(magnitude), near));
}

Tensor M::tanh(Word x) {
  const Tensor growth = expm1(add(x, x));
  return select(less(splat(dominant_exponent), x), splat(1), div(growth, add(growth, splat(2))));
}

template <>
Tensor decomposed<functors::Acos>(const Terms& operands, bool /*is_float*/) {
  return M::atan2(other_leg(operands[0]), operands[0]);
}

template <>
Tensor decomposed<functors::Asin>(const Terms& operands, bool /*is_float*/) {
  return M::atan2(operands[0], other_leg(operands[0]));
}

template <>
Tensor decomposed<functors::Atan>(const Terms& operands, bool /*is_float*/) {
  return M::atan2(operands[0], M::splat(1));
}

template <>
Tensor decomposed<functors::Atanh>(const Terms& operands, bool /*is_float*/) {
  const Tensor magnitude = M::abs(operands[0]);
  const Tensor excess = M::div(M::add(magnitude, magnitude), M::sub(M::splat(1), magnitude));
  return with_sign_of(operands[0], halved(M::log1p(excess)));
}

template <>
Tensor decomposed<functors::Tan>(const Terms& operands, bool /*is_float*/) {
  return M::div(opyard::sin(operands[0]), opyard::cos(operands[0]));
}

void fill_decomposed(Decomposition decomposition, const ElementwisePlan& plan, const Tensor& out) {
  if (out.numel() == 0) return;
  const ConstantScope scope({computed_dtype(plan.promoted), out.device()});
  Terms operands;
  for (std::size_t i = 0; i < plan.count; ++i) operands[i] = converted_operand(plan, i);
  opyard::copy_(out, decomposition(operands, is_floating_point(plan.promoted)));
}

void fill_through_cpu(cpu::RowLoop loop, const ElementwisePlan& plan, const Tensor& out) {
  const HostTrip trip(HostCopyReason::Computed);
  ElementwisePlan on_cpu = plan;
  Terms copies;
  for (std::size_t i = 0; i < plan.count; ++i) {
    if (plan.operands[i].tensor == nullptr) continue;
    copies[i] = copy_to(*plan.operands[i].tensor, DeviceType::CPU);
    on_cpu.operands[i].tensor = &copies[i];
  }
  const Tensor answers = make_tensor(out.sizes(), out.dtype());
  cpu::map_slow_path(loop, on_cpu, answers);
  opyard::copy_(out, answers);
}

}  // namespace opyard::kernels::composite
