includes: [kernels/derivatives/arithmetic.h, kernels/plans/arithmetic.h]
operators:
  - schema: add.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor
    doc: "`self + alpha * other`, with broadcasting and type promotion."
    forms: [inplace, out: add.out]
    dtypes: [standard, complex]
    pointwise: true
    plan: plan_sum<functors::Add>
    tags: [core, complex_gradient, primitive]
    derivative:
      self: grad
      other: autograd::scaled(grad, autograd::conjugate(alpha))

  - schema: add.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor
    doc: "`self + alpha * other`, with type promotion."
    tags: [core, complex_gradient]
    dtypes: [standard, complex]
    pointwise: true
    plan: plan_sum<functors::Add>
    decomposes: true
    derivative: {self: grad}

  - schema: sub.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor
    doc: "`self - alpha * other`, with broadcasting and type promotion."
    tags: [core, complex_gradient]
    forms: [inplace, out: sub.out]
    dtypes: [standard, complex]
    pointwise: true
    plan: plan_sum<functors::Sub>
    decomposes: true
    derivative:
      self: grad
      other: -autograd::scaled(grad, autograd::conjugate(alpha))

  - schema: sub.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor
    doc: "`self - alpha * other`, with type promotion."
    tags: [core, complex_gradient]
    dtypes: [standard, complex]
    pointwise: true
    plan: plan_sum<functors::Sub>
    decomposes: true
    derivative: {self: grad}

  - schema: mul.Tensor(Tensor self, Tensor other) -> Tensor
    doc: "`self * other`, with broadcasting and type promotion."
    forms: [inplace, out: mul.out]
    dtypes: [standard, complex]
    pointwise: Mul
    tags: [core, holomorphic, primitive]
    derivative: {self: grad * other, other: grad * self}

  - schema: mul.Scalar(Tensor self, Scalar other) -> Tensor
    doc: "`self * other`, with type promotion."
    tags: [core, holomorphic]
    dtypes: [standard, complex]
    pointwise: Mul
    decomposes: true
    derivative: {self: grad * other}

  - schema: div.Tensor(Tensor self, Tensor other) -> Tensor
    doc: "`self / other`. Integers give float32."
    forms: [inplace, out: div.out]
    dtypes: [standard, complex]
    pointwise: Div
    tags: [core, holomorphic, primitive]
    derivative: {self: grad / other, other: -grad * (self / other / other)}

  - schema: div.Scalar(Tensor self, Scalar other) -> Tensor
    doc: "`self / other`. Integers give float32."
    tags: [core, holomorphic]
    dtypes: [standard, complex]
    pointwise: Div
    decomposes: true
    derivative: {self: grad / other}

  - schema: div.Tensor_mode(Tensor self, Tensor other, *, str? rounding_mode) -> Tensor
    inputs: rounding_mode = None | "trunc" | "floor"
    doc: "`self / other`, rounded as \"trunc\" or \"floor\" says. Integers then stay integers."
    tags: [core, checks_divisor, holomorphic, primitive]
    forms: [inplace, out: div.out_mode]
    dtypes: [standard, complex]
    pointwise: true
    plan: 'plan_division({{"self", self}, {"other", other}}, rounding_mode)'
    derivative:
      self: "rounding_mode ? zeros_like(grad) : grad / other"
      other: "rounding_mode ? zeros_like(grad) : -grad * (self / other / other)"

  - schema: div.Scalar_mode(Tensor self, Scalar other, *, str? rounding_mode) -> Tensor
    inputs: rounding_mode = None | "trunc" | "floor"
    doc: "`self / other`, rounded as \"trunc\" or \"floor\" says. Integers then stay integers."
    tags: [core, checks_divisor, holomorphic]
    dtypes: [standard, complex]
    pointwise: true
    plan: 'plan_division({{"self", self}, {"other", other}}, rounding_mode)'
    decomposes: true
    derivative:
      self: "rounding_mode ? zeros_like(grad) : grad / other"

  - schema: fmod.Tensor(Tensor self, Tensor other) -> Tensor
    doc: The remainder of `self / other` that has the sign of `self`.
    tags: [core, primitive, checks_divisor]
    pointwise: Fmod
    derivative:
      self: grad
      other: -grad * div(self, other, "trunc")

  - schema: fmod.Scalar(Tensor self, Scalar other) -> Tensor
    doc: The remainder of `self / other` that has the sign of `self`.
    tags: [core, checks_divisor]
    pointwise: Fmod
    decomposes: true
    derivative: {self: grad}

  - schema: remainder.Tensor(Tensor self, Tensor other) -> Tensor
    doc: The remainder of `self / other` that has the sign of `other`.
    tags: [core, checks_divisor]
    pointwise: Remainder
    decomposes: true
    derivative:
      self: grad
      other: -grad * div(self, other, "floor")

  - schema: remainder.Scalar(Tensor self, Scalar other) -> Tensor
    doc: The remainder of `self / other` that has the sign of `other`.
    tags: [core, checks_divisor]
    pointwise: Remainder
    decomposes: true
    derivative: {self: grad}

  - schema: remainder.Scalar_Tensor(Scalar self, Tensor other) -> Tensor
    doc: The remainder of `self / other` that has the sign of `other`.
    tags: [checks_divisor]
    forms: []
    method: false
    pointwise: Remainder
    decomposes: true
    derivative:
      other: -grad * round((self - result) / other)

  - schema: pow.Tensor_Tensor(Tensor self, Tensor exponent) -> Tensor
    inputs: self in 0..3
    doc: "`self` to the power of `exponent`."
    forms: [inplace: pow_.Tensor, out]
    dtypes: [standard, complex]
    pointwise: Pow
    tags: [core, holomorphic, primitive]
    derivative:
      self: autograd::base_gradient(grad, self, exponent)
      exponent: autograd::exponent_gradient(grad, self, exponent, result)

  - schema: pow.Tensor_Scalar(Tensor self, Scalar exponent) -> Tensor
    inputs: self in 0..3
    doc: "`self` to the power of `exponent`. Integers take no negative one."
    tags: [core, holomorphic]
    forms: [inplace: pow_.Scalar, out]
    dtypes: [standard, complex]
    pointwise: true
    plan: plan_pow
    decomposes: true
    derivative:
      self: autograd::base_gradient(grad, self, exponent)

  - schema: pow.Scalar(Scalar self, Tensor exponent) -> Tensor
    doc: "`self` to the power of `exponent`."
    tags: [core, holomorphic]
    forms: [out]
    method: false
    dtypes: [standard, complex]
    pointwise: true
    plan: plan_pow
    decomposes: true
    derivative:
      exponent: autograd::exponent_gradient(grad, self, exponent, result)

  - schema: atan2(Tensor self, Tensor other) -> Tensor
    doc: The angle in radians of the point whose y is `self` and whose x is `other`.
    pointwise: Atan2
    tags: [core, primitive]
    derivative:
      self: grad * autograd::angle_slope(other, self)
      other: -grad * autograd::angle_slope(self, other)

  - schema: maximum(Tensor self, Tensor other) -> Tensor
    doc: The larger of each pair, or NaN if either is.
    forms: [out]
    pointwise: true
    plan: plan_extremum(Side::Lower, self, other)
    decomposes: true
    tags: [core]
    derivative:
      self: autograd::extremum_gradient(grad, self < other, self == other)
      other: autograd::extremum_gradient(grad, other < self, self == other)

  - schema: minimum(Tensor self, Tensor other) -> Tensor
    doc: The smaller of each pair, or NaN if either is.
    forms: [out]
    pointwise: true
    plan: plan_extremum(Side::Upper, self, other)
    decomposes: true
    tags: [core]
    derivative:
      self: autograd::extremum_gradient(grad, self > other, self == other)
      other: autograd::extremum_gradient(grad, other > self, self == other)

  - schema: clamp(Tensor self, Scalar? min=None, Scalar? max=None) -> Tensor
    doc: "`minimum(maximum(self, min), max)`. One of the bounds may be None."
    pointwise: true
    plan: plan_clamp
    decomposes: true
    tags: [core]
    derivative:
      self: autograd::clamp_gradient(grad, self, min, max)

  - schema: clamp.Tensor(Tensor self, Tensor? min=None, Tensor? max=None) -> Tensor
    doc: "`minimum(maximum(self, min), max)`. One of the bounds may be None."
    pointwise: true
    plan: plan_clamp
    decomposes: true
    tags: [core]
    derivative:
      self, min, max: autograd::clamp_gradients(grad, self, min, max)
