includes:
  - kernels/composite/numerics.h
  - kernels/derivatives/arithmetic.h
  - kernels/derivatives/logic.h
  - kernels/derivatives/numerics.h
  - kernels/plans/numerics.h
declare_kernels: true
operators:
  - schema: lerp.Scalar(Tensor self, Tensor end, Scalar weight) -> Tensor
    dtypes: [floating, complex]
    tags: [holomorphic]
    doc: "`self + weight * (end - self)`."
    pointwise: true
    plan: 'plan_with_parameters<functors::Lerp, 2>({{"self", self}, {"end", end}, {"weight", weight}})'
    decomposes: true
    derivative: {self: grad - grad * weight, end: grad * weight}

  - schema: lerp.Tensor(Tensor self, Tensor end, Tensor weight) -> Tensor
    dtypes: [floating, complex]
    tags: [holomorphic]
    doc: "`self + weight * (end - self)`."
    pointwise: Lerp
    decomposes: true
    derivative:
      self: grad * (1 - weight)
      end: grad * weight
      weight: grad * (to(end, grad.dtype()) - to(self, grad.dtype()))

  - schema: addcmul(Tensor self, Tensor tensor1, Tensor tensor2, *, Scalar value=1) -> Tensor
    dtypes: [standard, complex]
    tags: [holomorphic]
    doc: "`self + value * tensor1 * tensor2`. For integers, `value` is truncated."
    pointwise: true
    plan: >-
      plan_with_parameters<functors::Addcmul, 3>({{"self", self}, {"tensor1", tensor1}, {"tensor2", tensor2},
      {"value", value}})
    decomposes: true
    derivative:
      self: grad
      tensor1: autograd::scaled(grad, value) * tensor2
      tensor2: autograd::scaled(grad, value) * tensor1

  - schema: addcdiv(Tensor self, Tensor tensor1, Tensor tensor2, *, Scalar value=1) -> Tensor
    dtypes: [floating, complex]
    tags: [holomorphic]
    inputs: tensor1, tensor2 = broadcast(self.shape)
    doc: "`self + value * tensor1 / tensor2`."
    pointwise: true
    plan: >-
      plan_with_parameters<functors::Addcdiv, 3>({{"self", self}, {"tensor1", tensor1}, {"tensor2", tensor2},
      {"value", value}})
    decomposes: true
    derivative:
      self: grad
      tensor1: grad * value / tensor2
      tensor2: -grad * value * (tensor1 / tensor2 / tensor2)

  - schema: fmax(Tensor self, Tensor other) -> Tensor
    doc: The larger of each pair, or the one that is not NaN.
    forms: [out]
    pointwise: true
    plan: plan_number_extremum(Side::Lower, self, other)
    decomposes: true
    derivative:
      self: autograd::extremum_gradient(grad, logical_not(logical_or(self >= other, isnan(other))), self == other)
      other: autograd::extremum_gradient(grad, logical_or(self > other, isnan(other)), self == other)

  - schema: fmin(Tensor self, Tensor other) -> Tensor
    doc: The smaller of each pair, or the one that is not NaN.
    forms: [out]
    pointwise: true
    plan: plan_number_extremum(Side::Upper, self, other)
    decomposes: true
    derivative:
      self: autograd::extremum_gradient(grad, logical_not(logical_or(self <= other, isnan(other))), self == other)
      other: autograd::extremum_gradient(grad, logical_or(self < other, isnan(other)), self == other)

  - schema: nan_to_num(Tensor self, float? nan=None, float? posinf=None, float? neginf=None) -> Tensor
    inputs: nan, posinf, neginf = None | -2.0..2
    doc: Replaces NaN and the infinities, by default with 0 and the ends of the dtype's finite range.
    tags: [complex_gradient]
    dtypes: [standard, complex]
    pointwise: true
    plan: plan_nan_to_num
    decomposes: true
    complex: composite::complex_nan_to_num
    derivative:
      self: autograd::only_where(isfinite(self), grad)

  - schema: isfinite(Tensor self) -> Tensor
    dtypes: [standard, complex]
    doc: Whether each element is neither NaN nor an infinity.
    tags: [pointwise]
    method: true
    kernels: {CompositeImplicitAutograd: composite::is_finite}

  - schema: isposinf(Tensor self) -> Tensor
    dtypes: standard
    doc: Whether each element is positive infinity.
    tags: [pointwise]
    method: true
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::is_positive_infinity}

  - schema: isneginf(Tensor self) -> Tensor
    dtypes: standard
    doc: Whether each element is negative infinity.
    tags: [pointwise]
    method: true
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::is_negative_infinity}

  - schema: >-
      isclose(Tensor self, Tensor other, float rtol=1.0000000000000001e-05, float atol=1e-08, bool equal_nan=False) ->
      Tensor
    dtypes: [standard, complex]
    inputs: rtol = 0 | 0.25; atol = 0 | 0.0..2
    doc: Whether each pair is equal, or finite with `abs(self - other) <= atol + rtol * abs(other)`.
    tags: [pointwise]
    method: true
    kernels: {CompositeImplicitAutograd: composite::isclose}

  - schema: heaviside(Tensor self, Tensor values) -> Tensor
    doc: 1 where `self` is positive, `values` where it is 0, and 0 elsewhere.
    tags: [pointwise]
    method: true
    forms: [inplace, out]
    kernels: {CompositeExplicitAutograd: composite::heaviside}
    derivative:
      self: zeros_like(grad)
      values: autograd::only_where(self == 0, grad)

  - schema: sgn(Tensor self) -> Tensor
    dtypes: [standard, complex]
    doc: "`sign`, and for a complex number other than 0 `self / abs(self)`."
    tags: [complex_gradient, pointwise]
    method: true
    forms: [inplace, out]
    kernels: {CompositeExplicitAutograd: composite::sgn}
    derivative:
      self: autograd::direction_gradient(grad, self, result)

  - schema: signbit(Tensor self) -> Tensor
    doc: Whether the sign bit of each element is set, as it is for -0.
    forms: [out]
    pointwise: true
    plan: plan_signbit

  - schema: copysign.Tensor(Tensor self, Tensor other) -> Tensor
    doc: The magnitude of `self` with the sign of `other`.
    forms: [inplace, out: copysign.out]
    pointwise: Copysign
    derivative:
      self: grad * sign(self) * sign(result)
      other: zeros_like(grad)

  - schema: copysign.Scalar(Tensor self, Scalar other) -> Tensor
    doc: The magnitude of `self` with the sign of `other`.
    pointwise: Copysign
    derivative: {self: grad * sign(self) * sign(result)}

  - schema: frac(Tensor self) -> Tensor
    dtypes: floating
    doc: "`self - trunc(self)`."
    pointwise: Frac
    decomposes: true
    derivative: {self: grad}

  - schema: round.decimals(Tensor self, *, int decimals) -> Tensor
    inputs: decimals = -2..3
    doc: Rounds to so many decimals, and a tie to the even digit. Integers take only 0.
    pointwise: true
    plan: plan_round
    decomposes: true
    derivative: {self: zeros_like(grad)}

  - {schema: deg2rad(Tensor self) -> Tensor, dtypes: standard, alias_of: "mul(self, std::numbers::pi / 180)", pointwise: true}
  - {schema: rad2deg(Tensor self) -> Tensor, dtypes: standard, alias_of: "mul(self, 180 / std::numbers::pi)", pointwise: true}

  - schema: hypot(Tensor self, Tensor other) -> Tensor
    dtypes: floating
    doc: "`sqrt(self * self + other * other)`, with no square that overflows or underflows."
    pointwise: Hypot
    derivative: {self: grad * (self / result), other: grad * (other / result)}

  - schema: float_power.Tensor_Tensor(Tensor self, Tensor exponent) -> Tensor
    inputs: self in 0..3
    doc: "`pow`, in float64."
    tags: [pointwise]
    method: true
    kernels: {CompositeImplicitAutograd: composite::float_power}

  - schema: float_power.Tensor_Scalar(Tensor self, Scalar exponent) -> Tensor
    inputs: self in 0..3
    doc: "`pow`, in float64."
    tags: [pointwise]
    method: true
    kernels: {CompositeImplicitAutograd: composite::float_power}

  - schema: float_power.Scalar(Scalar self, Tensor exponent) -> Tensor
    doc: "`pow`, in float64."
    tags: [pointwise]
    kernels: {CompositeImplicitAutograd: composite::float_power}

  - schema: exp2(Tensor self) -> Tensor
    dtypes: [standard, complex]
    tags: [holomorphic]
    doc: 2 to the power of each element.
    pointwise: Exp2
    derivative: {self: grad * result * std::numbers::ln2}

  - schema: logaddexp(Tensor self, Tensor other) -> Tensor
    tags: [holomorphic]
    dtypes: [floating, complex]
    doc: "`log(exp(self) + exp(other))`, with no power that overflows."
    forms: [out]
    pointwise: true
    plan: 'plan_with_parameters<functors::LogAddExp, 2>({{"self", self}, {"other", other}, {"log_base", 1.0}})'
    decomposes: true
    complex: composite::complex_logaddexp
    derivative:
      self: autograd::log_sum_gradient(grad, self, other, 1)
      other: autograd::log_sum_gradient(grad, other, self, 1)

  - schema: logaddexp2(Tensor self, Tensor other) -> Tensor
    dtypes: floating
    doc: "`log2(exp2(self) + exp2(other))`, with no power that overflows."
    forms: [out]
    pointwise: true
    plan: >-
      plan_with_parameters<functors::LogAddExp, 2>({{"self", self}, {"other", other}, {"log_base", std::numbers::ln2}})
    decomposes: true
    derivative:
      self: autograd::log_sum_gradient(grad, self, other, std::numbers::ln2)
      other: autograd::log_sum_gradient(grad, other, self, std::numbers::ln2)

  - schema: xlogy.Tensor(Tensor self, Tensor other) -> Tensor
    inputs: other in 0..3
    doc: "`self * log(other)`, but 0 where `self` is 0 and `other` is not NaN."
    forms: [inplace, out: xlogy.OutTensor]
    pointwise: Xlogy
    decomposes: true
    derivative:
      self: autograd::except_where(logical_and(self == 0, other <= 0), xlogy(grad, other))
      other: grad * self / other

  - schema: xlogy.Scalar_Other(Tensor self, Scalar other) -> Tensor
    inputs: other = 0.5..3 if smooth else -1..3
    doc: "`self * log(other)`, but 0 where `self` is 0 and `other` is not NaN."
    forms: [inplace, out: xlogy.OutScalar_Other]
    pointwise: Xlogy
    decomposes: true
    derivative:
      self: "other.to_double() > 0 ? xlogy(grad, other) : autograd::except_where(self == 0, xlogy(grad, other))"

  - schema: xlogy.Scalar_Self(Scalar self, Tensor other) -> Tensor
    inputs: other in 0..3
    doc: "`self * log(other)`, but 0 where `self` is 0 and `other` is not NaN."
    forms: [out: xlogy.OutScalar_Self]
    method: false
    pointwise: Xlogy
    decomposes: true
    derivative: {other: grad * self / other}

  - schema: special_xlog1py(Tensor self, Tensor other) -> Tensor
    inputs: other in -1..3
    doc: "`self * log1p(other)`, but 0 where `self` is 0 and `other` is not NaN."
    forms: [out]
    method: false
    pointwise: Xlog1py
    decomposes: true
    derivative:
      self: autograd::except_where(logical_and(self == 0, other <= -1), special_xlog1py(grad, other))
      other: grad * self / (other + 1)

  - schema: special_xlog1py.other_scalar(Tensor self, Scalar other) -> Tensor
    inputs: other = -0.5..3 if smooth else -2..3
    doc: "`self * log1p(other)`, but 0 where `self` is 0 and `other` is not NaN."
    forms: []
    method: false
    pointwise: Xlog1py
    decomposes: true
    derivative:
      self: >-
        other.to_double() > -1 ? special_xlog1py(grad, other) : autograd::except_where(self == 0,
        special_xlog1py(grad, other))

  - schema: special_xlog1py.self_scalar(Scalar self, Tensor other) -> Tensor
    inputs: other in -1..3
    doc: "`self * log1p(other)`, but 0 where `self` is 0 and `other` is not NaN."
    forms: []
    method: false
    pointwise: Xlog1py
    decomposes: true
    derivative: {other: grad * self / (other + 1)}

  - schema: special_entr(Tensor self) -> Tensor
    inputs: self in 0..3
    doc: "`-self * log(self)`, but 0 at 0, and minus infinity below."
    forms: [out]
    method: false
    pointwise: Entr
    decomposes: true
    derivative: {self: -grad * (log(self) + 1)}

  - schema: logit(Tensor self, float? eps=None) -> Tensor
    inputs: self in 0..1; eps = None | 0.125
    doc: "`log(self / (1 - self))`, once `self` is clamped to the range from `eps` to `1 - eps`."
    pointwise: true
    plan: plan_logit
    decomposes: true
    derivative:
      self: logit_backward(grad, self, eps)

  - schema: logit_backward(Tensor grad_output, Tensor self, float? eps=None) -> Tensor
    dtypes: floating
    inputs: self in 0..1; eps = None | 0.125
    doc: The gradient of `logit`.
    forms: []
    method: false
    pointwise: true
    plan: plan_logit_backward
    decomposes: true
    derivative:
      grad_output: logit_backward(grad, self, eps)
      self: logit_backward(grad * result * (2 * self - 1), self, eps)

  - schema: lgamma(Tensor self) -> Tensor
    inputs: self in 0..4
    doc: The logarithm of the magnitude of the gamma function.
    pointwise: Lgamma
    derivative: {self: grad * digamma(self)}

  - schema: mvlgamma(Tensor self, int p) -> Tensor
    inputs: self in 2..4; p = 1..4
    doc: The logarithm of the gamma function of `p` dimensions, which is defined above `(p - 1) / 2`.
    tags: [pointwise]
    method: true
    forms: [inplace, out]
    kernels: {CompositeExplicitAutograd: composite::mvlgamma}
    derivative:
      self: grad * sum(digamma(kernels::composite::half_steps_below(self, p)), {-1})

  - schema: special_erfcx(Tensor self) -> Tensor
    inputs: self in -2..4
    doc: "`exp(self * self) * erfc(self)`, which stays accurate where those overflow and vanish."
    forms: [out]
    method: false
    pointwise: Erfcx
    derivative: {self: 2 * grad * (self * result - std::numbers::inv_sqrtpi)}

  - schema: special_ndtr(Tensor self) -> Tensor
    doc: The distribution function of the standard normal distribution.
    forms: [out]
    method: false
    pointwise: Ndtr
    derivative: {self: grad * exp(self * self * -0.5) * (std::numbers::inv_sqrtpi / std::numbers::sqrt2)}

  - schema: special_log_ndtr(Tensor self) -> Tensor
    doc: "`log(special_ndtr(self))`, accurate at both ends."
    forms: [out]
    method: false
    pointwise: LogNdtr
    derivative:
      self: grad * (std::numbers::sqrt2 * std::numbers::inv_sqrtpi) / special_erfcx(self / -std::numbers::sqrt2)

  - schema: erfinv(Tensor self) -> Tensor
    inputs: self in -1..1
    doc: The inverse of `erf`.
    pointwise: Erfinv
    derivative: {self: grad * exp(result * result) * (0.5 / std::numbers::inv_sqrtpi)}

  - schema: special_ndtri(Tensor self) -> Tensor
    inputs: self in 0..1
    doc: The inverse of `special_ndtr`.
    forms: [out]
    method: false
    pointwise: Ndtri
    derivative: {self: grad * exp(result * result / 2) * (std::numbers::sqrt2 / std::numbers::inv_sqrtpi)}

  - schema: i0(Tensor self) -> Tensor
    doc: The modified Bessel function of the first kind and the order 0.
    pointwise: true
    plan: 'plan_with_parameters<functors::BesselI0>({{"self", self}, {"is_scaled", Scalar(false)}})'
    derivative: {self: grad * special_i1(self)}

  - schema: special_i0e(Tensor self) -> Tensor
    doc: "`exp(-abs(self)) * i0(self)`, which never overflows."
    forms: [out]
    method: false
    pointwise: true
    plan: 'plan_with_parameters<functors::BesselI0>({{"self", self}, {"is_scaled", Scalar(true)}})'
    derivative: {self: grad * (special_i1e(self) - sign(self) * result)}

  - schema: special_i1(Tensor self) -> Tensor
    doc: The modified Bessel function of the first kind and the order 1.
    forms: [out]
    method: false
    pointwise: true
    plan: 'plan_with_parameters<functors::BesselI1>({{"self", self}, {"is_scaled", Scalar(false)}})'
    derivative:
      self: grad * (i0(self) - autograd::quotient_or(result, self, 0.5))

  - schema: special_i1e(Tensor self) -> Tensor
    doc: "`exp(-abs(self)) * special_i1(self)`, which never overflows."
    forms: [out]
    method: false
    pointwise: true
    plan: 'plan_with_parameters<functors::BesselI1>({{"self", self}, {"is_scaled", Scalar(true)}})'
    derivative:
      self: grad * (special_i0e(self) - sign(self) * result - autograd::quotient_or(result, self, 0.5))

  - {schema: special_modified_bessel_i0(Tensor self) -> Tensor, alias_of: i0, tags: [pointwise]}
  - {schema: special_modified_bessel_i1(Tensor self) -> Tensor, alias_of: special_i1, tags: [pointwise]}
