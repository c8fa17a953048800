includes: [kernels/cpu/elementwise.h, kernels/derivatives/formulas.h]
operators:
  - schema: relu(Tensor self) -> Tensor
    doc: Zero in place of each negative element. NaN stays.
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::Relu>
      CUDA: OnCuda::unary<functors::Relu>
      Meta: OnMeta::unary<functors::Relu>
    derivative:
      self: threshold_backward(grad, result, 0)

  - schema: sigmoid(Tensor self) -> Tensor
    doc: "`1 / (1 + exp(-self))`."
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::Sigmoid>
      CUDA: OnCuda::unary<functors::Sigmoid>
      Meta: OnMeta::unary<functors::Sigmoid>
    derivative:
      self: sigmoid_backward(grad, result)

  - schema: silu(Tensor self) -> Tensor
    doc: "`self * sigmoid(self)`."
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::Silu>
      CUDA: OnCuda::unary<functors::Silu>
      Meta: OnMeta::unary<functors::Silu>
    derivative:
      self: silu_backward(grad, self)

  - schema: gelu(Tensor self, *, str approximate="none") -> Tensor
    doc: "`self` times the normal distribution function at `self`. \"tanh\" approximates that."
    forms: [inplace, out]
    kernels: {CPU: OnCpu::gelu, CUDA: OnCuda::gelu, Meta: OnMeta::gelu}
    derivative:
      self: gelu_backward(grad, self, approximate)

  - schema: leaky_relu(Tensor self, Scalar negative_slope=0.01) -> Tensor
    doc: "`self` where it is positive, and `self * negative_slope` elsewhere."
    forms: [inplace, out]
    kernels: {CPU: OnCpu::leaky_relu, CUDA: OnCuda::leaky_relu, Meta: OnMeta::leaky_relu}
    derivative:
      self: where(self > 0, grad, grad * negative_slope)

  - schema: elu(Tensor self, Scalar alpha=1, Scalar scale=1, Scalar input_scale=1) -> Tensor
    doc: "`scale * self` where it is positive, and `scale * alpha * expm1(input_scale * self)` elsewhere."
    forms: [inplace, out]
    kernels: {CPU: OnCpu::elu, CUDA: OnCuda::elu, Meta: OnMeta::elu}
    derivative:
      self: autograd::elu_gradient(grad, self, alpha, scale, input_scale)

  - schema: softplus(Tensor self, Scalar beta=1, Scalar threshold=20) -> Tensor
    doc: "`log1p(exp(beta * self)) / beta`, or `self` where `beta * self` exceeds `threshold`."
    forms: [out]
    kernels: {CPU: OnCpu::softplus, CUDA: OnCuda::softplus, Meta: OnMeta::softplus}
    derivative:
      self: where(self * beta > threshold, grad, grad * sigmoid(self * beta))

  - schema: hardtanh(Tensor self, Scalar min_val=-1, Scalar max_val=1) -> Tensor
    doc: "`clamp`, but the result has the dtype of `self`."
    forms: [inplace, out]
    kernels: {CPU: OnCpu::hardtanh, CUDA: OnCuda::hardtanh, Meta: OnMeta::hardtanh}
    derivative:
      self: hardtanh_backward(grad, self, min_val, max_val)

  - schema: hardsigmoid(Tensor self) -> Tensor
    doc: "`clamp(self + 3, 0, 6) / 6`."
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::Hardsigmoid>
      CUDA: OnCuda::unary<functors::Hardsigmoid>
      Meta: OnMeta::unary<functors::Hardsigmoid>
    derivative:
      self: hardsigmoid_backward(grad, self)

  - schema: hardswish(Tensor self) -> Tensor
    doc: "`self * hardsigmoid(self)`."
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::Hardswish>
      CUDA: OnCuda::unary<functors::Hardswish>
      Meta: OnMeta::unary<functors::Hardswish>
    derivative:
      self: hardswish_backward(grad, self)
