includes: [kernels/cpu/elementwise.h, kernels/derivatives/formulas.h]
operators:
  - schema: neg(Tensor self) -> Tensor
    doc: "`-self`."
    method: true
    forms: [inplace, out]
    kernels: {CPU: OnCpu::unary<functors::Neg>, CUDA: OnCuda::unary<functors::Neg>, Meta: OnMeta::unary<functors::Neg>}
    derivative: {self: -grad}

  - schema: abs(Tensor self) -> Tensor
    doc: The magnitude of each element.
    method: true
    forms: [inplace, out]
    kernels: {CPU: OnCpu::unary<functors::Abs>, CUDA: OnCuda::unary<functors::Abs>, Meta: OnMeta::unary<functors::Abs>}
    derivative: {self: grad * sign(self)}

  - schema: sign(Tensor self) -> Tensor
    doc: -1, 0 or 1 for each element. NaN gives 0.
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::Sign>
      CUDA: OnCuda::unary<functors::Sign>
      Meta: OnMeta::unary<functors::Sign>
    derivative: {self: zeros_like(grad)}

  - schema: ceil(Tensor self) -> Tensor
    doc: Rounds up.
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::Ceil>
      CUDA: OnCuda::unary<functors::Ceil>
      Meta: OnMeta::unary<functors::Ceil>
    derivative: {self: zeros_like(grad)}

  - schema: floor(Tensor self) -> Tensor
    doc: Rounds down.
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::Floor>
      CUDA: OnCuda::unary<functors::Floor>
      Meta: OnMeta::unary<functors::Floor>
    derivative: {self: zeros_like(grad)}

  - schema: round(Tensor self) -> Tensor
    doc: Rounds to the nearest whole number, and a tie to the even one.
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::Round>
      CUDA: OnCuda::unary<functors::Round>
      Meta: OnMeta::unary<functors::Round>
    derivative: {self: zeros_like(grad)}

  - schema: trunc(Tensor self) -> Tensor
    doc: Rounds towards zero.
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::Trunc>
      CUDA: OnCuda::unary<functors::Trunc>
      Meta: OnMeta::unary<functors::Trunc>
    derivative: {self: zeros_like(grad)}

  - schema: reciprocal(Tensor self) -> Tensor
    doc: "`1 / self`."
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::Reciprocal>
      CUDA: OnCuda::unary<functors::Reciprocal>
      Meta: OnMeta::unary<functors::Reciprocal>
    derivative: {self: -grad * (result * result)}

  - schema: sqrt(Tensor self) -> Tensor
    doc: The square root.
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::Sqrt>
      CUDA: OnCuda::unary<functors::Sqrt>
      Meta: OnMeta::unary<functors::Sqrt>
    derivative: {self: grad / (2 * result)}

  - schema: rsqrt(Tensor self) -> Tensor
    doc: "`1 / sqrt(self)`."
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::Rsqrt>
      CUDA: OnCuda::unary<functors::Rsqrt>
      Meta: OnMeta::unary<functors::Rsqrt>
    derivative:
      self: -0.5 * grad * pow(result, 3)

  - schema: exp(Tensor self) -> Tensor
    doc: e to the power of each element.
    method: true
    forms: [inplace, out]
    kernels: {CPU: OnCpu::unary<functors::Exp>, CUDA: OnCuda::unary<functors::Exp>, Meta: OnMeta::unary<functors::Exp>}
    derivative: {self: grad * result}

  - schema: expm1(Tensor self) -> Tensor
    doc: "`exp(self) - 1`, accurate near 0."
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::Expm1>
      CUDA: OnCuda::unary<functors::Expm1>
      Meta: OnMeta::unary<functors::Expm1>
    derivative: {self: grad * (result + 1)}

  - schema: log(Tensor self) -> Tensor
    doc: The natural logarithm.
    method: true
    forms: [inplace, out]
    kernels: {CPU: OnCpu::unary<functors::Log>, CUDA: OnCuda::unary<functors::Log>, Meta: OnMeta::unary<functors::Log>}
    derivative: {self: grad / self}

  - schema: log2(Tensor self) -> Tensor
    doc: The logarithm to base 2.
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::Log2>
      CUDA: OnCuda::unary<functors::Log2>
      Meta: OnMeta::unary<functors::Log2>
    derivative: {self: grad / (self * std::numbers::ln2)}

  - schema: log10(Tensor self) -> Tensor
    doc: The logarithm to base 10.
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::Log10>
      CUDA: OnCuda::unary<functors::Log10>
      Meta: OnMeta::unary<functors::Log10>
    derivative: {self: grad / (self * std::numbers::ln10)}

  - schema: log1p(Tensor self) -> Tensor
    doc: "`log(1 + self)`, accurate near 0."
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::Log1p>
      CUDA: OnCuda::unary<functors::Log1p>
      Meta: OnMeta::unary<functors::Log1p>
    derivative: {self: grad / (self + 1)}

  - schema: sin(Tensor self) -> Tensor
    doc: The sine of angles in radians.
    method: true
    forms: [inplace, out]
    kernels: {CPU: OnCpu::unary<functors::Sin>, CUDA: OnCuda::unary<functors::Sin>, Meta: OnMeta::unary<functors::Sin>}
    derivative: {self: grad * cos(self)}

  - schema: cos(Tensor self) -> Tensor
    doc: The cosine of angles in radians.
    method: true
    forms: [inplace, out]
    kernels: {CPU: OnCpu::unary<functors::Cos>, CUDA: OnCuda::unary<functors::Cos>, Meta: OnMeta::unary<functors::Cos>}
    derivative: {self: -grad * sin(self)}

  - schema: tan(Tensor self) -> Tensor
    doc: The tangent of angles in radians.
    method: true
    forms: [inplace, out]
    kernels: {CPU: OnCpu::unary<functors::Tan>, CUDA: OnCuda::unary<functors::Tan>, Meta: OnMeta::unary<functors::Tan>}
    derivative: {self: grad * (1 + result * result)}

  - schema: asin(Tensor self) -> Tensor
    doc: The inverse sine.
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::Asin>
      CUDA: OnCuda::unary<functors::Asin>
      Meta: OnMeta::unary<functors::Asin>
    derivative: {self: grad * rsqrt(1 - self * self)}

  - schema: acos(Tensor self) -> Tensor
    doc: The inverse cosine.
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::Acos>
      CUDA: OnCuda::unary<functors::Acos>
      Meta: OnMeta::unary<functors::Acos>
    derivative: {self: -grad * rsqrt(1 - self * self)}

  - schema: atan(Tensor self) -> Tensor
    doc: The inverse tangent.
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::Atan>
      CUDA: OnCuda::unary<functors::Atan>
      Meta: OnMeta::unary<functors::Atan>
    derivative: {self: grad / (self * self + 1)}

  - schema: sinh(Tensor self) -> Tensor
    doc: The hyperbolic sine.
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::Sinh>
      CUDA: OnCuda::unary<functors::Sinh>
      Meta: OnMeta::unary<functors::Sinh>
    derivative: {self: grad * cosh(self)}

  - schema: cosh(Tensor self) -> Tensor
    doc: The hyperbolic cosine.
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::Cosh>
      CUDA: OnCuda::unary<functors::Cosh>
      Meta: OnMeta::unary<functors::Cosh>
    derivative: {self: grad * sinh(self)}

  - schema: tanh(Tensor self) -> Tensor
    doc: The hyperbolic tangent.
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::Tanh>
      CUDA: OnCuda::unary<functors::Tanh>
      Meta: OnMeta::unary<functors::Tanh>
    derivative:
      self: tanh_backward(grad, result)

  - schema: asinh(Tensor self) -> Tensor
    doc: The inverse hyperbolic sine.
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::Asinh>
      CUDA: OnCuda::unary<functors::Asinh>
      Meta: OnMeta::unary<functors::Asinh>
    derivative: {self: "grad * autograd::asinh_slope(self)"}

  - schema: acosh(Tensor self) -> Tensor
    doc: The inverse hyperbolic cosine.
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::Acosh>
      CUDA: OnCuda::unary<functors::Acosh>
      Meta: OnMeta::unary<functors::Acosh>
    derivative: {self: grad * rsqrt(abs(self) - 1) * rsqrt(abs(self) + 1)}

  - schema: atanh(Tensor self) -> Tensor
    doc: The inverse hyperbolic tangent.
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::Atanh>
      CUDA: OnCuda::unary<functors::Atanh>
      Meta: OnMeta::unary<functors::Atanh>
    derivative: {self: grad / (1 - self * self)}

  - schema: erf(Tensor self) -> Tensor
    doc: The error function.
    method: true
    forms: [inplace, out]
    kernels: {CPU: OnCpu::unary<functors::Erf>, CUDA: OnCuda::unary<functors::Erf>, Meta: OnMeta::unary<functors::Erf>}
    derivative: {self: 2 * std::numbers::inv_sqrtpi * grad * exp(-self * self)}
