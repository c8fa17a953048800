includes: [kernels/derivatives/transcendental.h, kernels/plans/transcendental.h]
operators:
  - schema: exp(Tensor self) -> Tensor
    doc: e to the power of each element.
    pointwise: Exp
    tags: [primitive]
    derivative: {self: grad * result}

  - schema: expm1(Tensor self) -> Tensor
    doc: "`exp(self) - 1`, accurate near 0."
    pointwise: Expm1
    tags: [primitive]
    derivative: {self: grad * (result + 1)}

  - schema: log(Tensor self) -> Tensor
    inputs: self in 0..3
    doc: The natural logarithm.
    pointwise: Log
    tags: [primitive]
    derivative: {self: grad / self}

  - schema: log2(Tensor self) -> Tensor
    inputs: self in 0..3
    doc: The logarithm to base 2.
    pointwise: Log2
    tags: [primitive]
    derivative: {self: grad / (self * std::numbers::ln2)}

  - schema: log10(Tensor self) -> Tensor
    inputs: self in 0..3
    doc: The logarithm to base 10.
    pointwise: Log10
    tags: [primitive]
    derivative: {self: grad / (self * std::numbers::ln10)}

  - schema: log1p(Tensor self) -> Tensor
    inputs: self in -1..3
    doc: "`log(1 + self)`, accurate near 0."
    pointwise: Log1p
    tags: [primitive]
    derivative: {self: grad / (self + 1)}

  - schema: sin(Tensor self) -> Tensor
    doc: The sine of angles in radians.
    pointwise: Sin
    tags: [primitive]
    derivative: {self: grad * cos(self)}

  - schema: cos(Tensor self) -> Tensor
    doc: The cosine of angles in radians.
    pointwise: Cos
    tags: [primitive]
    derivative: {self: -grad * sin(self)}

  - schema: tan(Tensor self) -> Tensor
    inputs: self in -1..1
    doc: The tangent of angles in radians.
    pointwise: Tan
    decomposes: true
    derivative: {self: grad * (1 + result * result)}

  - schema: asin(Tensor self) -> Tensor
    inputs: self in -1..1
    doc: The inverse sine.
    pointwise: Asin
    decomposes: true
    derivative: {self: grad * rsqrt(1 - self * self)}

  - schema: acos(Tensor self) -> Tensor
    inputs: self in -1..1
    doc: The inverse cosine.
    pointwise: Acos
    decomposes: true
    derivative: {self: -grad * rsqrt(1 - self * self)}

  - schema: atan(Tensor self) -> Tensor
    doc: The inverse tangent.
    pointwise: Atan
    decomposes: true
    derivative: {self: grad / (self * self + 1)}

  - schema: sinh(Tensor self) -> Tensor
    doc: The hyperbolic sine.
    pointwise: Sinh
    decomposes: true
    derivative: {self: grad * cosh(self)}

  - schema: cosh(Tensor self) -> Tensor
    doc: The hyperbolic cosine.
    pointwise: Cosh
    decomposes: true
    derivative: {self: grad * sinh(self)}

  - schema: tanh(Tensor self) -> Tensor
    doc: The hyperbolic tangent.
    pointwise: Tanh
    decomposes: true
    derivative:
      self: tanh_backward(grad, result)

  - schema: asinh(Tensor self) -> Tensor
    doc: The inverse hyperbolic sine.
    pointwise: Asinh
    decomposes: true
    derivative: {self: "grad * autograd::asinh_slope(self)"}

  - schema: acosh(Tensor self) -> Tensor
    inputs: self in 1..4
    doc: The inverse hyperbolic cosine.
    pointwise: Acosh
    decomposes: true
    derivative: {self: grad * rsqrt(abs(self) - 1) * rsqrt(abs(self) + 1)}

  - schema: atanh(Tensor self) -> Tensor
    inputs: self in -1..1
    doc: The inverse hyperbolic tangent.
    pointwise: Atanh
    decomposes: true
    derivative: {self: grad / (1 - self * self)}

  - schema: erf(Tensor self) -> Tensor
    doc: The error function.
    pointwise: Erf
    tags: [primitive]
    derivative: {self: 2 * std::numbers::inv_sqrtpi * grad * exp(-self * self)}

  - schema: erfc(Tensor self) -> Tensor
    doc: "`1 - erf(self)`, which stays accurate where that is tiny."
    pointwise: Erfc
    tags: [primitive]
    derivative: {self: -2 * std::numbers::inv_sqrtpi * grad * exp(-self * self)}
