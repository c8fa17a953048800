includes: [kernels/cpu/elementwise.h]
operators:
  - schema: relu(Tensor self) -> Tensor
    doc: Zero in place of each negative element. NaN stays.
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::Relu>
      CUDA: OnCuda::unary<functors::Relu>
      Meta: OnMeta::unary<functors::Relu>

  - schema: sigmoid(Tensor self) -> Tensor
    doc: "`1 / (1 + exp(-self))`."
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::Sigmoid>
      CUDA: OnCuda::unary<functors::Sigmoid>
      Meta: OnMeta::unary<functors::Sigmoid>

  - schema: silu(Tensor self) -> Tensor
    doc: "`self * sigmoid(self)`."
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::Silu>
      CUDA: OnCuda::unary<functors::Silu>
      Meta: OnMeta::unary<functors::Silu>

  - schema: gelu(Tensor self, *, str approximate="none") -> Tensor
    doc: "`self` times the normal distribution function at `self`. \"tanh\" approximates that."
    forms: [inplace, out]
    kernels: {CPU: OnCpu::gelu, CUDA: OnCuda::gelu, Meta: OnMeta::gelu}

  - schema: leaky_relu(Tensor self, Scalar negative_slope=0.01) -> Tensor
    doc: "`self` where it is positive, and `self * negative_slope` elsewhere."
    forms: [inplace, out]
    kernels: {CPU: OnCpu::leaky_relu, CUDA: OnCuda::leaky_relu, Meta: OnMeta::leaky_relu}

  - schema: elu(Tensor self, Scalar alpha=1, Scalar scale=1, Scalar input_scale=1) -> Tensor
    doc: "`scale * self` where it is positive, and `scale * alpha * expm1(input_scale * self)` elsewhere."
    forms: [inplace, out]
    kernels: {CPU: OnCpu::elu, CUDA: OnCuda::elu, Meta: OnMeta::elu}

  - schema: softplus(Tensor self, Scalar beta=1, Scalar threshold=20) -> Tensor
    doc: "`log1p(exp(beta * self)) / beta`, or `self` where `beta * self` exceeds `threshold`."
    forms: [out]
    kernels: {CPU: OnCpu::softplus, CUDA: OnCuda::softplus, Meta: OnMeta::softplus}

  - schema: hardtanh(Tensor self, Scalar min_val=-1, Scalar max_val=1) -> Tensor
    doc: "`clamp`, but the result has the dtype of `self`."
    forms: [inplace, out]
    kernels: {CPU: OnCpu::hardtanh, CUDA: OnCuda::hardtanh, Meta: OnMeta::hardtanh}
