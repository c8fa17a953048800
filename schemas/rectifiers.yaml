includes: [kernels/derivatives/logic.h, kernels/derivatives/rectifiers.h, kernels/plans/activations.h]
declare_kernels: true
operators:
  - schema: threshold(Tensor self, Scalar threshold, Scalar value) -> Tensor
    doc: "`value` where `self <= threshold`, and `self` elsewhere."
    method: false
    pointwise: true
    plan: plan_threshold
    decomposes: true
    derivative:
      self: threshold_backward(grad, self, threshold)

  - schema: relu6(Tensor self) -> Tensor
    inputs: within -8..8
    alias_of: hardtanh(self, 0, 6)
    tags: [pointwise]
    forms: [inplace]

  - schema: celu(Tensor self, Scalar alpha=1.) -> Tensor
    dtypes: floating
    doc: "`self` where it is positive, and `alpha * expm1(self / alpha)` elsewhere."
    alias_of: elu(self, alpha, 1, celu_input_scale(alpha))
    method: false
    pointwise: true

  - schema: selu(Tensor self) -> Tensor
    dtypes: floating
    doc: "`elu`, with the `alpha` and `scale` that keep a mean of 0 and a variance of 1."
    alias_of: elu(self, 1.6732632423543772848, 1.0507009873554804934)
    tags: [pointwise]
    forms: [inplace]

  - schema: mish(Tensor self) -> Tensor
    dtypes: floating
    doc: "`self * tanh(softplus(self))`."
    method: false
    pointwise: Mish
    decomposes: true
    derivative:
      self: mish_backward(grad, self)

  - schema: hardshrink(Tensor self, Scalar lambd=0.5) -> Tensor
    dtypes: floating
    doc: 0 where `abs(self) <= lambd`, and `self` elsewhere.
    forms: [out]
    pointwise: true
    plan: 'plan_with_parameters<functors::ShrinkBackward, 2>({{"self", self}, {"self", self}, {"lambd", lambd}})'
    decomposes: true
    derivative:
      self: hardshrink_backward(grad, self, lambd)

  - schema: softshrink(Tensor self, Scalar lambd=0.5) -> Tensor
    dtypes: floating
    doc: Moves each element towards 0 by `lambd`, but not past it.
    forms: [out]
    method: false
    pointwise: true
    plan: plan_softshrink
    decomposes: true
    derivative:
      self: softshrink_backward(grad, self, lambd)

  - schema: log_sigmoid(Tensor self) -> Tensor
    dtypes: floating
    doc: "`log(sigmoid(self))`, accurate at both ends."
    alias_of: softplus(contiguous(self), -1, 40)
    tags: [pointwise]
    forms: [out]

  - schema: log_sigmoid_forward(Tensor self) -> (Tensor output, Tensor buffer)
    dtypes: floating
    doc: "`log_sigmoid(self)`, and `exp(-abs(self))`. Both are contiguous."
    tags: [pointwise]
    kernels: {CompositeImplicitAutograd: composite::log_sigmoid_forward}

  - schema: glu(Tensor self, int dim=-1) -> Tensor
    dtypes: floating
    inputs: self = [2 * n for n in sizes(1..3)]
    doc: "`a * sigmoid(b)`, where `a` and `b` are the halves of `self` along `dim`."
    tags: [keeps_dims]
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::glu}

  - schema: prelu(Tensor self, Tensor weight) -> Tensor
    dtypes: floating
    inputs: weight = [] | [1] | [self.shape[1]]
    doc: "`leaky_relu`, with one slope in `weight`, or one for each channel, which is dimension 1."
    method: true
    kernels: {CompositeImplicitAutograd: composite::prelu}

  - schema: _prelu_kernel(Tensor self, Tensor weight) -> Tensor
    dtypes: floating
    doc: "`leaky_relu`, with slopes that broadcast."
    method: false
    forms: []
    pointwise: LeakyRelu
    decomposes: true
    derivative:
      self, weight: _prelu_kernel_backward(grad, self, weight)

  - schema: >-
      rrelu(Tensor self, Scalar lower=0.125, Scalar upper=0.33333333333333331, bool training=False,
      Generator? generator=None) -> Tensor
    dtypes: floating
    inputs: lower = 0.0..0.25; upper = 0.25..1
    doc: "`leaky_relu`, with slopes drawn from `lower` to `upper` in `training`, and otherwise with their mean."
    alias_of: rrelu_with_noise(self, empty_like(self), lower, upper, training, generator)
    tags: [nondeterministic_seeded, pointwise]
    forms: [inplace]

  - schema: >-
      rrelu_with_noise(Tensor self, Tensor(b!) noise, Scalar lower=0.125, Scalar upper=0.33333333333333331,
      bool training=False, Generator? generator=None) -> Tensor
    dtypes: floating
    inputs: like rrelu; noise = tensor(self.shape, constant=True)
    doc: "`rrelu`. In `training` it writes the factor of each element to `noise`."
    tags: [keeps_dims, nondeterministic_seeded]
    kernels: {CompositeImplicitAutograd: composite::rrelu_with_noise}

  - schema: >-
      rrelu_with_noise_(Tensor(a!) self, Tensor(b!) noise, Scalar lower=0.125, Scalar upper=0.33333333333333331,
      bool training=False, Generator? generator=None) -> Tensor(a!)
    dtypes: floating
    inputs: like rrelu_with_noise
    doc: "`rrelu_with_noise`, written to `self`."
    tags: [keeps_dims, nondeterministic_seeded]
    kernels: {CompositeImplicitAutograd: composite::rrelu_with_noise_in_place}

  - schema: >-
      leaky_relu_backward(Tensor grad_output, Tensor self, Scalar negative_slope, bool self_is_result) -> Tensor
    dtypes: floating
    doc: The gradient of `leaky_relu`, from its argument or, if the slope is not negative, its result.
    method: false
    forms: []
    pointwise: true
    plan: plan_leaky_relu_backward
    decomposes: true
    derivative:
      grad_output: leaky_relu_backward(grad, self, negative_slope, false)
      self: zeros_like(grad)

  - schema: >-
      elu_backward(Tensor grad_output, Scalar alpha, Scalar scale, Scalar input_scale, bool is_result,
      Tensor self_or_result) -> Tensor
    dtypes: floating
    doc: The gradient of `elu`, from its argument or, if `alpha` is not negative, its result.
    method: false
    forms: []
    pointwise: true
    plan: plan_elu_backward
    decomposes: true
    derivative:
      grad_output: elu_backward(grad, alpha, scale, input_scale, is_result, self_or_result)
      self_or_result: >-
        autograd::only_where(self_or_result < 0, grad * (is_result ? grad_output : result) * input_scale)

  - schema: softplus_backward(Tensor grad_output, Tensor self, Scalar beta, Scalar threshold) -> Tensor
    dtypes: floating
    doc: The gradient of `softplus`.
    method: false
    forms: []
    pointwise: true
    plan: >-
      plan_with_parameters<functors::SoftplusBackward, 2>({{"grad_output", grad_output}, {"self", self}, {"beta", beta},
      {"threshold", threshold}})
    decomposes: true
    derivative:
      grad_output: softplus_backward(grad, self, beta, threshold)
      self: autograd::softplus_curvature(grad * grad_output, self, beta, threshold)

  - schema: log_sigmoid_backward(Tensor grad_output, Tensor self, Tensor buffer) -> Tensor
    dtypes: floating
    inputs: like log_sigmoid_forward; grad_output = self.shape; buffer = result1
    doc: The gradient of `log_sigmoid`. It does not read `buffer`.
    alias_of: softplus_backward(grad_output, self, -1, 40)

  - schema: mish_backward(Tensor grad_output, Tensor self) -> Tensor
    dtypes: floating
    inputs: grad_output = broadcast(self.shape)
    doc: The gradient of `mish`.
    method: false
    forms: []
    pointwise: MishBackward
    decomposes: true
    derivative:
      grad_output: mish_backward(grad, self)
      self: autograd::mish_curvature(grad * grad_output, self)

  - schema: hardshrink_backward(Tensor grad_out, Tensor self, Scalar lambd) -> Tensor
    dtypes: floating
    doc: The gradient of `hardshrink`.
    method: false
    forms: []
    pointwise: true
    plan: 'plan_with_parameters<functors::ShrinkBackward, 2>({{"grad_out", grad_out}, {"self", self}, {"lambd", lambd}})'
    decomposes: true
    derivative:
      grad_out: hardshrink_backward(grad, self, lambd)
      self: zeros_like(grad)

  - schema: softshrink_backward(Tensor grad_output, Tensor self, Scalar lambd) -> Tensor
    dtypes: floating
    inputs: grad_output = self.shape
    doc: The gradient of `softshrink`.
    alias_of: hardshrink_backward
    tags: [pointwise]

  - schema: glu_backward(Tensor grad_output, Tensor self, int dim) -> Tensor
    dtypes: floating
    inputs: like glu; grad_output = result.shape
    doc: The gradient of `glu`.
    kernels: {CompositeImplicitAutograd: composite::glu_backward}

  - schema: _prelu_kernel_backward(Tensor grad_output, Tensor self, Tensor weight) -> (Tensor, Tensor)
    dtypes: floating
    inputs: grad_output = self.shape
    doc: The gradients of `_prelu_kernel`, both with the shape of its result.
    tags: [pointwise]
    kernels: {CompositeImplicitAutograd: composite::prelu_backward}

  - schema: >-
      rrelu_with_noise_backward(Tensor grad_output, Tensor self, Tensor noise, Scalar lower, Scalar upper, bool training,
      bool self_is_result) -> Tensor
    dtypes: floating
    inputs: noise = tensor(self.shape, constant=True); lower = 0.0..0.25; upper = 0.25..1
    doc: The gradient of `rrelu_with_noise`.
    kernels: {CompositeImplicitAutograd: composite::rrelu_with_noise_backward}

  - schema: native_dropout_backward(Tensor grad_output, Tensor mask, float scale) -> Tensor
    dtypes: floating
    inputs: mask = mask(grad_output.shape); scale = 0.0..3
    doc: "`grad_output * mask * scale`, which is the gradient of `native_dropout`."
    alias_of: mul(mul(grad_output, mask), scale)
    tags: [pointwise]
