includes: [kernels/cpu/elementwise.h, kernels/derivatives/formulas.h]
operators:
  - schema: add.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor
    doc: "`self + alpha * other`, with broadcasting and type promotion."
    method: true
    forms: [inplace, out: add.out]
    kernels: {CPU: OnCpu::add, CUDA: OnCuda::add, Meta: OnMeta::add}
    derivative:
      self: grad
      other: autograd::scaled(grad, alpha)

  - schema: add.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor
    doc: "`self + alpha * other`, with type promotion."
    method: true
    forms: [inplace, out]
    kernels: {CPU: OnCpu::add_scalar, CUDA: OnCuda::add_scalar, Meta: OnMeta::add_scalar}
    derivative: {self: grad}

  - schema: sub.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor
    doc: "`self - alpha * other`, with broadcasting and type promotion."
    method: true
    forms: [inplace, out: sub.out]
    kernels: {CPU: OnCpu::sub, CUDA: OnCuda::sub, Meta: OnMeta::sub}
    derivative: {self: grad, other: grad * -alpha.to_double()}

  - schema: sub.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor
    doc: "`self - alpha * other`, with type promotion."
    method: true
    forms: [inplace, out]
    kernels: {CPU: OnCpu::sub_scalar, CUDA: OnCuda::sub_scalar, Meta: OnMeta::sub_scalar}
    derivative: {self: grad}

  - schema: mul.Tensor(Tensor self, Tensor other) -> Tensor
    doc: "`self * other`, with broadcasting and type promotion."
    method: true
    forms: [inplace, out: mul.out]
    kernels:
      CPU: OnCpu::binary<functors::Mul>
      CUDA: OnCuda::binary<functors::Mul>
      Meta: OnMeta::binary<functors::Mul>
    derivative: {self: grad * other, other: grad * self}

  - schema: mul.Scalar(Tensor self, Scalar other) -> Tensor
    doc: "`self * other`, with type promotion."
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::with_scalar<functors::Mul>
      CUDA: OnCuda::with_scalar<functors::Mul>
      Meta: OnMeta::with_scalar<functors::Mul>
    derivative: {self: grad * other}

  - schema: div.Tensor(Tensor self, Tensor other) -> Tensor
    doc: "`self / other`. Integers give float32."
    method: true
    forms: [inplace, out: div.out]
    kernels:
      CPU: OnCpu::binary<functors::Div>
      CUDA: OnCuda::binary<functors::Div>
      Meta: OnMeta::binary<functors::Div>
    derivative: {self: grad / other, other: -grad * (self / other / other)}

  - schema: div.Scalar(Tensor self, Scalar other) -> Tensor
    doc: "`self / other`. Integers give float32."
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::with_scalar<functors::Div>
      CUDA: OnCuda::with_scalar<functors::Div>
      Meta: OnMeta::with_scalar<functors::Div>
    derivative: {self: grad / other}

  - schema: div.Tensor_mode(Tensor self, Tensor other, *, str? rounding_mode) -> Tensor
    doc: "`self / other`, rounded as \"trunc\" or \"floor\" says. Integers then stay integers."
    method: true
    forms: [inplace, out: div.out_mode]
    kernels: {CPU: OnCpu::div_mode, CUDA: OnCuda::div_mode, Meta: OnMeta::div_mode}
    derivative:
      self: "rounding_mode ? zeros_like(grad) : grad / other"
      other: "rounding_mode ? zeros_like(grad) : -grad * (self / other / other)"

  - schema: div.Scalar_mode(Tensor self, Scalar other, *, str? rounding_mode) -> Tensor
    doc: "`self / other`, rounded as \"trunc\" or \"floor\" says. Integers then stay integers."
    method: true
    forms: [inplace, out]
    kernels: {CPU: OnCpu::div_scalar_mode, CUDA: OnCuda::div_scalar_mode, Meta: OnMeta::div_scalar_mode}
    derivative:
      self: "rounding_mode ? zeros_like(grad) : grad / other"

  - schema: fmod.Tensor(Tensor self, Tensor other) -> Tensor
    doc: The remainder of `self / other` that has the sign of `self`.
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::binary<functors::Fmod>
      CUDA: OnCuda::binary<functors::Fmod>
      Meta: OnMeta::binary<functors::Fmod>
    derivative:
      self: grad
      other: -grad * div(self, other, "trunc")

  - schema: fmod.Scalar(Tensor self, Scalar other) -> Tensor
    doc: The remainder of `self / other` that has the sign of `self`.
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::with_scalar<functors::Fmod>
      CUDA: OnCuda::with_scalar<functors::Fmod>
      Meta: OnMeta::with_scalar<functors::Fmod>
    derivative: {self: grad}

  - schema: remainder.Tensor(Tensor self, Tensor other) -> Tensor
    doc: The remainder of `self / other` that has the sign of `other`.
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::binary<functors::Remainder>
      CUDA: OnCuda::binary<functors::Remainder>
      Meta: OnMeta::binary<functors::Remainder>
    derivative:
      self: grad
      other: -grad * div(self, other, "floor")

  - schema: remainder.Scalar(Tensor self, Scalar other) -> Tensor
    doc: The remainder of `self / other` that has the sign of `other`.
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::with_scalar<functors::Remainder>
      CUDA: OnCuda::with_scalar<functors::Remainder>
      Meta: OnMeta::with_scalar<functors::Remainder>
    derivative: {self: grad}

  - schema: pow.Tensor_Tensor(Tensor self, Tensor exponent) -> Tensor
    doc: "`self` to the power of `exponent`."
    method: true
    forms: [inplace: pow_.Tensor, out]
    kernels: {CPU: OnCpu::pow, CUDA: OnCuda::pow, Meta: OnMeta::pow}
    derivative:
      self: autograd::base_gradient(grad, self, exponent)
      exponent: autograd::exponent_gradient(grad, self, exponent, result)

  - schema: pow.Tensor_Scalar(Tensor self, Scalar exponent) -> Tensor
    doc: "`self` to the power of `exponent`. Integers take no negative one."
    method: true
    forms: [inplace: pow_.Scalar, out]
    kernels: {CPU: OnCpu::pow_to_scalar, CUDA: OnCuda::pow_to_scalar, Meta: OnMeta::pow_to_scalar}
    derivative:
      self: autograd::base_gradient(grad, self, exponent)

  - schema: pow.Scalar(Scalar self, Tensor exponent) -> Tensor
    doc: "`self` to the power of `exponent`."
    forms: [out]
    kernels: {CPU: OnCpu::pow_of_scalar, CUDA: OnCuda::pow_of_scalar, Meta: OnMeta::pow_of_scalar}
    derivative:
      exponent: autograd::exponent_gradient(grad, self, exponent, result)

  - schema: atan2(Tensor self, Tensor other) -> Tensor
    doc: The angle in radians of the point whose y is `self` and whose x is `other`.
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::binary<functors::Atan2>
      CUDA: OnCuda::binary<functors::Atan2>
      Meta: OnMeta::binary<functors::Atan2>
    derivative:
      self: grad * autograd::angle_slope(other, self)
      other: -grad * autograd::angle_slope(self, other)

  - schema: maximum(Tensor self, Tensor other) -> Tensor
    doc: The larger of each pair, or NaN if either is.
    method: true
    forms: [out]
    kernels:
      CPU: OnCpu::binary<functors::Maximum>
      CUDA: OnCuda::binary<functors::Maximum>
      Meta: OnMeta::binary<functors::Maximum>
    derivative:
      self: autograd::extremum_gradient(grad, self < other, self == other)
      other: autograd::extremum_gradient(grad, other < self, self == other)

  - schema: minimum(Tensor self, Tensor other) -> Tensor
    doc: The smaller of each pair, or NaN if either is.
    method: true
    forms: [out]
    kernels:
      CPU: OnCpu::binary<functors::Minimum>
      CUDA: OnCuda::binary<functors::Minimum>
      Meta: OnMeta::binary<functors::Minimum>
    derivative:
      self: autograd::extremum_gradient(grad, self > other, self == other)
      other: autograd::extremum_gradient(grad, other > self, self == other)

  - schema: clamp(Tensor self, Scalar? min=None, Scalar? max=None) -> Tensor
    doc: "`minimum(maximum(self, min), max)`. One of the bounds may be None."
    method: true
    forms: [inplace, out]
    kernels: {CPU: OnCpu::clamp, CUDA: OnCuda::clamp, Meta: OnMeta::clamp}
    derivative:
      self: autograd::clamp_gradient(grad, self, min, max)

  - schema: clamp.Tensor(Tensor self, Tensor? min=None, Tensor? max=None) -> Tensor
    doc: "`minimum(maximum(self, min), max)`. One of the bounds may be None."
    method: true
    forms: [inplace, out]
    kernels: {CPU: OnCpu::clamp_tensor, CUDA: OnCuda::clamp_tensor, Meta: OnMeta::clamp_tensor}
    derivative:
      self, min, max: autograd::clamp_gradients(grad, self, min, max)
