includes: [kernels/derivatives/transcendental.h, kernels/plans/transcendental.h]
operators:
  - schema: exp(Tensor self) -> Tensor
    doc: e to the power of each element.
    dtypes: [standard, complex]
    pointwise: Exp
    tags: [core, holomorphic, primitive]
    derivative: {self: grad * result}

  - schema: expm1(Tensor self) -> Tensor
    doc: "`exp(self) - 1`, accurate near 0."
    dtypes: [standard, complex]
    pointwise: Expm1
    tags: [core, holomorphic, primitive]
    derivative: {self: grad * (result + 1)}

  - schema: log(Tensor self) -> Tensor
    inputs: self in 0..3
    doc: The natural logarithm.
    dtypes: [standard, complex]
    pointwise: Log
    tags: [core, holomorphic, primitive]
    derivative: {self: grad / self}

  - schema: log2(Tensor self) -> Tensor
    inputs: self in 0..3
    doc: The logarithm to base 2.
    dtypes: [standard, complex]
    pointwise: Log2
    tags: [core, holomorphic, primitive]
    derivative: {self: grad / (self * std::numbers::ln2)}

  - schema: log10(Tensor self) -> Tensor
    inputs: self in 0..3
    doc: The logarithm to base 10.
    dtypes: [standard, complex]
    pointwise: Log10
    tags: [core, holomorphic, primitive]
    derivative: {self: grad / (self * std::numbers::ln10)}

  - schema: log1p(Tensor self) -> Tensor
    inputs: self in -1..3
    doc: "`log(1 + self)`, accurate near 0."
    dtypes: [standard, complex]
    pointwise: Log1p
    tags: [core, holomorphic, primitive]
    derivative: {self: grad / (self + 1)}

  - schema: sin(Tensor self) -> Tensor
    doc: The sine of angles in radians.
    dtypes: [standard, complex]
    pointwise: Sin
    tags: [core, holomorphic, primitive]
    derivative: {self: grad * cos(self)}

  - schema: cos(Tensor self) -> Tensor
    doc: The cosine of angles in radians.
    dtypes: [standard, complex]
    pointwise: Cos
    tags: [core, holomorphic, primitive]
    derivative: {self: -grad * sin(self)}

  - schema: tan(Tensor self) -> Tensor
    inputs: self in -1..1
    doc: The tangent of angles in radians.
    tags: [core, holomorphic]
    dtypes: [standard, complex]
    pointwise: Tan
    decomposes: true
    derivative: {self: grad * (1 + result * result)}

  - schema: asin(Tensor self) -> Tensor
    inputs: self in -1..1
    doc: The inverse sine.
    tags: [core, holomorphic]
    dtypes: [standard, complex]
    pointwise: Asin
    decomposes: true
    derivative: {self: grad * rsqrt(1 - self * self)}

  - schema: acos(Tensor self) -> Tensor
    inputs: self in -1..1
    doc: The inverse cosine.
    tags: [core, holomorphic]
    dtypes: [standard, complex]
    pointwise: Acos
    decomposes: true
    derivative: {self: -grad * rsqrt(1 - self * self)}

  - schema: atan(Tensor self) -> Tensor
    doc: The inverse tangent.
    tags: [core, holomorphic]
    dtypes: [standard, complex]
    pointwise: Atan
    decomposes: true
    derivative: {self: grad / (self * self + 1)}

  - schema: sinh(Tensor self) -> Tensor
    doc: The hyperbolic sine.
    tags: [core, holomorphic]
    dtypes: [standard, complex]
    pointwise: Sinh
    decomposes: true
    derivative: {self: grad * cosh(self)}

  - schema: cosh(Tensor self) -> Tensor
    doc: The hyperbolic cosine.
    tags: [core, holomorphic]
    dtypes: [standard, complex]
    pointwise: Cosh
    decomposes: true
    derivative: {self: grad * sinh(self)}

  - schema: tanh(Tensor self) -> Tensor
    doc: The hyperbolic tangent.
    tags: [core, complex_gradient]
    dtypes: [standard, complex]
    pointwise: Tanh
    decomposes: true
    derivative:
      self: tanh_backward(grad, result)

  - schema: asinh(Tensor self) -> Tensor
    doc: The inverse hyperbolic sine.
    tags: [core, holomorphic]
    dtypes: [standard, complex]
    pointwise: Asinh
    decomposes: true
    derivative: {self: "grad * autograd::asinh_slope(self)"}

  - schema: acosh(Tensor self) -> Tensor
    inputs: self in 1..4
    doc: The inverse hyperbolic cosine.
    tags: [core, holomorphic]
    dtypes: [standard, complex]
    pointwise: Acosh
    decomposes: true
    derivative: {self: grad * autograd::acosh_slope(self)}

  - schema: atanh(Tensor self) -> Tensor
    inputs: self in -1..1
    doc: The inverse hyperbolic tangent.
    tags: [core, holomorphic]
    dtypes: [standard, complex]
    pointwise: Atanh
    decomposes: true
    derivative: {self: grad / (1 - self * self)}

  - schema: erf(Tensor self) -> Tensor
    doc: The error function.
    pointwise: Erf
    tags: [core, primitive]
    derivative: {self: 2 * std::numbers::inv_sqrtpi * grad * exp(-self * self)}

  - schema: erfc(Tensor self) -> Tensor
    doc: "`1 - erf(self)`, which stays accurate where that is tiny."
    pointwise: Erfc
    tags: [primitive]
    derivative: {self: -2 * std::numbers::inv_sqrtpi * grad * exp(-self * self)}
