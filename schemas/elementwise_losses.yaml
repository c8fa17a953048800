includes: [kernels/derivatives/losses.h, kernels/plans/losses.h]
declare_kernels: true
operators:
  - schema: l1_loss(Tensor self, Tensor target, int reduction=1) -> Tensor
    inputs: reduction = 0..2
    doc: The magnitudes of `self - target`, reduced as by `mse_loss`.
    kernels:
      CPU: cpu::l1_loss
      CompositeImplicitAutograd: composite::l1_loss
      Autograd: composite::l1_loss

  - schema: smooth_l1_loss(Tensor self, Tensor target, int reduction=1, float beta=1.) -> Tensor
    inputs: target = self.shape; reduction = 0..2; beta = 0.3 | 1 | 2.7
    doc: "`huber_loss` with `beta` for `delta`, divided by `beta`. For 0 it is `l1_loss`."
    forms: [out]
    dtypes: floating
    plan: plan_huber(smooth_l1_shape(beta, self, target), self, target, reduction)
    backends: [CPU]
    kernels: {CompositeExplicitAutograd: composite::smooth_l1_loss}
    derivative:
      self: smooth_l1_loss_backward(grad, self, target, reduction, beta)
      target: smooth_l1_loss_backward(grad, to(target, grad.dtype()), self, reduction, beta)

  - schema: smooth_l1_loss_backward(Tensor grad_output, Tensor self, Tensor target, int reduction, float beta) -> Tensor
    inputs: like smooth_l1_loss; grad_output = result.shape; beta = 0.3 | 1.1 | 2.7
    doc: The gradient of `smooth_l1_loss` for `self`.
    dtypes: floating
    plan: plan_huber_backward(smooth_l1_shape(beta, self, target), grad_output, self, target, reduction)
    backends: [CPU]
    kernels:
      CompositeImplicitAutograd: composite::smooth_l1_loss_backward
      Autograd: composite::smooth_l1_loss_backward

  - schema: huber_loss(Tensor self, Tensor target, int reduction=1, float delta=1.) -> Tensor
    inputs: target = self.shape; reduction = 0..2; delta = 0.3 | 1 | 2.7
    doc: Half the square of each `self - target` up to a magnitude of `delta`, and beyond that its tangent.
    forms: [out]
    dtypes: floating
    plan: plan_huber(huber_shape(delta), self, target, reduction)
    backends: [CPU]
    kernels: {CompositeExplicitAutograd: composite::huber_loss}
    derivative:
      self: huber_loss_backward(grad, self, target, reduction, delta)
      target: huber_loss_backward(grad, to(target, grad.dtype()), self, reduction, delta)

  - schema: huber_loss_backward(Tensor grad_output, Tensor self, Tensor target, int reduction, float delta) -> Tensor
    inputs: like huber_loss; grad_output = result.shape; delta = 0.3 | 1.1 | 2.7
    doc: The gradient of `huber_loss` for `self`.
    dtypes: floating
    plan: plan_huber_backward(huber_shape(delta), grad_output, self, target, reduction)
    backends: [CPU]
    kernels: {CompositeImplicitAutograd: composite::huber_loss_backward, Autograd: composite::huber_loss_backward}

  - schema: binary_cross_entropy(Tensor self, Tensor target, Tensor? weight=None, int reduction=1) -> Tensor
    inputs: >-
      self = tensor(low=0.125, high=0.875); target = tensor(self.shape, 0, 1);
      weight = tensor(broadcast(self.shape), constant=True) | None; reduction = 0..2
    doc: >-
      `-weight * (target * log(self) + (1 - target) * log(1 - self))`, where no logarithm is below -100. Both tensors
      must hold probabilities.
    tags: [checks_elements]
    dtypes: floating
    kernels: {CompositeExplicitAutograd: composite::binary_cross_entropy}
    derivative:
      self: binary_cross_entropy_backward(grad, self, target, weight, reduction)
      target: autograd::cross_entropy_target_gradient(grad, self, weight, reduction)
      weight: binary_cross_entropy(self, target, {}, 0) * autograd::loss_term_gradient(grad, self, reduction)

  - schema: >-
      binary_cross_entropy_backward(Tensor grad_output, Tensor self, Tensor target, Tensor? weight=None, int
      reduction=1) -> Tensor
    inputs: like binary_cross_entropy; grad_output = result.shape
    doc: The gradient of `binary_cross_entropy` for `self`.
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::binary_cross_entropy_backward}

  - schema: >-
      binary_cross_entropy_with_logits(Tensor self, Tensor target, Tensor? weight=None, Tensor? pos_weight=None, int
      reduction=1) -> Tensor
    inputs: >-
      target = tensor(self.shape, 0, 1); weight, pos_weight = tensor(broadcast(self.shape), constant=True) | None;
      reduction = 0..2
    doc: "`binary_cross_entropy` of `sigmoid(self)`, with no overflow. `pos_weight` scales the terms of `target`."
    forms: [out]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::binary_cross_entropy_with_logits}

  - schema: soft_margin_loss(Tensor self, Tensor target, int reduction=1) -> Tensor
    inputs: target = tensor(self.shape, -1, 1, constant=True); reduction = 0..2
    doc: "`log(1 + exp(-target * self))`, with no overflow."
    forms: [out]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::soft_margin_loss}

  - schema: soft_margin_loss_backward(Tensor grad_output, Tensor self, Tensor target, int reduction) -> Tensor
    inputs: like soft_margin_loss; grad_output = result.shape
    doc: The gradient of `soft_margin_loss` for `self`.
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::soft_margin_loss_backward}

  - schema: kl_div(Tensor self, Tensor target, int reduction=1, *, bool log_target=False) -> Tensor
    inputs: target = tensor(broadcast(self.shape), 0.125, 1); reduction = 0..2
    doc: "`target * (log(target) - self)`, or 0 where `target` is. With `log_target`, that is given as its logarithm."
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::kl_div}

  - schema: >-
      poisson_nll_loss(Tensor input, Tensor target, bool log_input, bool full, float eps, int reduction) -> Tensor
    inputs: >-
      input = tensor(low=0.5); target = tensor(broadcast(input.shape), low=0.5); eps = 0.001; reduction = 0..2
    doc: >-
      `input - target * log(input + eps)`, or with `log_input`, `exp(input) - target * input`. `full` adds Stirling's
      formula for the logarithm of the factorial of each `target` above 1.
    kernels: {CompositeImplicitAutograd: composite::poisson_nll_loss}

  - schema: hinge_embedding_loss(Tensor self, Tensor target, float margin=1., int reduction=1) -> Tensor
    inputs: >-
      target = tensor(broadcast(self.shape), -1, 1, dtype="int64"); margin = 0.3 | 1; reduction = 0..2
    doc: "`self` where `target` is 1, `max(0, margin - self)` where it is -1, and elsewhere their sum."
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::hinge_embedding_loss}
