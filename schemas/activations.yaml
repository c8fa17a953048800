includes: [kernels/plans/activations.h]
declare_kernels: true
operators:
  - schema: relu(Tensor self) -> Tensor
    doc: Zero in place of each negative element. NaN stays.
    pointwise: Relu
    decomposes: true
    tags: [core]
    derivative:
      self: threshold_backward(grad, result, 0)

  - schema: sigmoid(Tensor self) -> Tensor
    doc: "`1 / (1 + exp(-self))`."
    tags: [core, complex_gradient]
    dtypes: [standard, complex]
    pointwise: Sigmoid
    decomposes: true
    derivative:
      self: sigmoid_backward(grad, result)

  - schema: silu(Tensor self) -> Tensor
    dtypes: [floating, complex]
    doc: "`self * sigmoid(self)`."
    method: false
    pointwise: Silu
    decomposes: true
    derivative:
      self: silu_backward(grad, self)

  - schema: gelu(Tensor self, *, str approximate="none") -> Tensor
    dtypes: floating
    inputs: approximate = "none" | "tanh"
    doc: "`self` times the normal distribution function at `self`. \"tanh\" approximates that."
    method: false
    pointwise: true
    plan: 'plan_gelu<functors::Gelu, functors::TanhGelu>({{"self", self}}, approximate)'
    decomposes: true
    tags: [core]
    derivative:
      self: gelu_backward(grad, self, approximate)

  - schema: leaky_relu(Tensor self, Scalar negative_slope=0.01) -> Tensor
    dtypes: floating
    doc: "`self` where it is positive, and `self * negative_slope` elsewhere."
    method: false
    pointwise: true
    plan: 'plan_with_parameters<functors::LeakyRelu>({{"self", self}, {"negative_slope", negative_slope}})'
    decomposes: true
    tags: [core]
    derivative:
      self: leaky_relu_backward(grad, self, negative_slope, false)

  - schema: elu(Tensor self, Scalar alpha=1, Scalar scale=1, Scalar input_scale=1) -> Tensor
    dtypes: floating
    doc: "`scale * self` where it is positive, and `scale * alpha * expm1(input_scale * self)` elsewhere."
    method: false
    pointwise: true
    plan: >-
      plan_with_parameters<functors::Elu>({{"self", self}, {"alpha", alpha}, {"scale", scale},
      {"input_scale", input_scale}})
    decomposes: true
    tags: [core]
    derivative:
      self: elu_backward(grad, alpha, scale, input_scale, false, self)

  - schema: softplus(Tensor self, Scalar beta=1, Scalar threshold=20) -> Tensor
    dtypes: floating
    doc: "`log1p(exp(beta * self)) / beta`, or `self` where `beta * self` exceeds `threshold`."
    forms: [out]
    method: false
    pointwise: true
    plan: 'plan_with_parameters<functors::Softplus>({{"self", self}, {"beta", beta}, {"threshold", threshold}})'
    decomposes: true
    derivative:
      self: softplus_backward(grad, self, beta, threshold)

  - schema: hardtanh(Tensor self, Scalar min_val=-1, Scalar max_val=1) -> Tensor
    doc: "`clamp`, but the result has the dtype of `self`."
    method: false
    pointwise: true
    plan: plan_hardtanh
    decomposes: true
    tags: [core]
    derivative:
      self: hardtanh_backward(grad, self, min_val, max_val)

  - schema: hardsigmoid(Tensor self) -> Tensor
    dtypes: floating
    inputs: self in -5..5
    doc: "`clamp(self + 3, 0, 6) / 6`."
    method: false
    pointwise: Hardsigmoid
    decomposes: true
    derivative:
      self: hardsigmoid_backward(grad, self)

  - schema: hardswish(Tensor self) -> Tensor
    dtypes: floating
    inputs: self in -5..5
    doc: "`self * hardsigmoid(self)`."
    method: false
    pointwise: Hardswish
    decomposes: true
    derivative:
      self: hardswish_backward(grad, self)

  - schema: threshold_backward(Tensor grad_output, Tensor self, Scalar threshold) -> Tensor
    dtypes: floating
    doc: 0 where `self <= threshold`, and `grad_output` elsewhere. With 0, it is the gradient of `relu`.
    method: false
    forms: []
    pointwise: true
    plan: plan_threshold_backward
    decomposes: true
    derivative:
      grad_output: threshold_backward(grad, self, threshold)
      self: zeros_like(grad)

  - schema: sigmoid_backward(Tensor grad_output, Tensor output) -> Tensor
    tags: [complex_gradient]
    dtypes: [floating, complex]
    doc: The gradient of `sigmoid`, from its result.
    method: false
    forms: []
    pointwise: SigmoidBackward
    decomposes: true
    derivative:
      grad_output: sigmoid_backward(grad, conj(output))
      output: conj(grad) * grad_output * (1 - 2 * conj(output))

  - schema: tanh_backward(Tensor grad_output, Tensor output) -> Tensor
    tags: [complex_gradient]
    dtypes: [floating, complex]
    doc: The gradient of `tanh`, from its result.
    method: false
    forms: []
    pointwise: TanhBackward
    decomposes: true
    derivative:
      grad_output: tanh_backward(grad, conj(output))
      output: conj(grad) * grad_output * (-2 * conj(output))

  - schema: gelu_backward(Tensor grad_output, Tensor self, *, str approximate="none") -> Tensor
    dtypes: floating
    inputs: approximate = "none" | "tanh"
    doc: The gradient of `gelu`.
    method: false
    forms: []
    pointwise: true
    plan: >-
      plan_gelu<functors::GeluBackward, functors::TanhGeluBackward>({{"grad_output", grad_output}, {"self", self}},
      approximate)
    kernels:
      CompositeImplicitAutograd: composite::gelu_backward
      Autograd: composite::gelu_backward

  - schema: silu_backward(Tensor grad_output, Tensor self) -> Tensor
    dtypes: floating
    doc: The gradient of `silu`.
    method: false
    forms: []
    pointwise: SiluBackward
    kernels:
      CompositeImplicitAutograd: composite::silu_backward
      Autograd: composite::silu_backward

  - schema: hardtanh_backward(Tensor grad_output, Tensor self, Scalar min_val, Scalar max_val) -> Tensor
    dtypes: floating
    doc: The gradient of `hardtanh`.
    method: false
    forms: []
    pointwise: HardtanhBackward
    kernels:
      CompositeImplicitAutograd: composite::hardtanh_backward
      Autograd: composite::hardtanh_backward

  - schema: hardsigmoid_backward(Tensor grad_output, Tensor self) -> Tensor
    dtypes: floating
    inputs: self in -5..5
    doc: The gradient of `hardsigmoid`.
    method: false
    forms: []
    pointwise: HardsigmoidBackward
    kernels:
      CompositeImplicitAutograd: composite::hardsigmoid_backward
      Autograd: composite::hardsigmoid_backward

  - schema: hardswish_backward(Tensor grad_output, Tensor self) -> Tensor
    dtypes: floating
    inputs: self in -5..5
    doc: The gradient of `hardswish`.
    method: false
    forms: []
    pointwise: HardswishBackward
    kernels:
      CompositeImplicitAutograd: composite::hardswish_backward
      Autograd: composite::hardswish_backward
