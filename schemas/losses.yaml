declare_kernels: true
operators:
  - schema: mse_loss(Tensor self, Tensor target, int reduction=1) -> Tensor
    inputs: reduction = 0..2
    doc: The squares of `self - target`. A `reduction` of 0 gives them all, 1 their mean and 2 their sum.
    forms: [out]
    kernels:
      CPU: cpu::mse_loss
      CompositeImplicitAutograd: composite::mse_loss
      Autograd: composite::mse_loss

  - schema: >-
      nll_loss(Tensor self, Tensor target, Tensor? weight=None, int reduction=1, SymInt ignore_index=-100) -> Tensor
    inputs: >-
      self = sizes(1 | 2 | 2); classes = self.shape[min(1, self.ndim - 1)];
      labels = index([*self.shape[:-1][:1], *self.shape[2:]], classes); target = labels;
      weight = tensor([classes], low=0.5) | None; reduction = 0..2; ignore_index = -100 | 0
    doc: >-
      For each row of log-probabilities, minus that of the class in `target`, times the class's `weight`. Rows
      whose target is `ignore_index` count for nothing, and a mean is weighted.
    tags: [checks_elements]
    forms: [out]
    dtypes: floating
    kernels:
      CPU: cpu::nll_loss
      CompositeImplicitAutograd: composite::nll_loss
      Autograd: composite::nll_loss

  - schema: >-
      cross_entropy_loss(Tensor self, Tensor target, Tensor? weight=None, int reduction=1, SymInt
      ignore_index=-100, float label_smoothing=0.0) -> Tensor
    inputs: >-
      like nll_loss; self = sizes(1..4); target = labels | labels | tensor(self.shape, 0, 1);
      label_smoothing = 0 | 0.25
    doc: >-
      `nll_loss` of the `log_softmax` over dimension 1, for any number of dimensions. A `target` with the shape of
      `self` holds probabilities. `label_smoothing` is the share of each target that is spread over all classes.
    tags: [checks_elements]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::cross_entropy_loss}

  - schema: >-
      nll_loss_forward(Tensor self, Tensor target, Tensor? weight, int reduction, SymInt ignore_index) -> (Tensor
      output, Tensor total_weight)
    inputs: like nll_loss
    doc: "`nll_loss`, and the sum of the weights of the rows. That is 0 for a batch that is not reduced."
    tags: [checks_elements]
    dtypes: floating
    kernels:
      CPU: cpu::nll_loss_forward
      CompositeImplicitAutograd: composite::nll_loss_forward
      Autograd: composite::nll_loss_forward

  - schema: >-
      nll_loss_backward(Tensor grad_output, Tensor self, Tensor target, Tensor? weight, int reduction, SymInt
      ignore_index, Tensor total_weight) -> Tensor
    inputs: >-
      like nll_loss_forward; grad_output = result.shape; total_weight = tensor([], low=0.5) if smooth else result1
    doc: The gradient of `nll_loss_forward`.
    tags: [checks_elements]
    kernels:
      CPU: cpu::nll_loss_backward
      CompositeImplicitAutograd: composite::nll_loss_backward
      Autograd: composite::nll_loss_backward

  - schema: mse_loss_backward(Tensor grad_output, Tensor self, Tensor target, int reduction) -> Tensor
    inputs: like mse_loss; target = self.shape; grad_output = result.shape
    doc: The gradient of `mse_loss` for `self`.
    kernels:
      CPU: cpu::mse_loss_backward
      CompositeImplicitAutograd: composite::mse_loss_backward
      Autograd: composite::mse_loss_backward

  - schema: >-
      nll_loss_nd(Tensor self, Tensor target, Tensor? weight=None, int reduction=1, SymInt ignore_index=-100) -> Tensor
    inputs: like nll_loss; self = sizes(1..4)
    doc: "`nll_loss` over dimension 1, for any number of dimensions."
    tags: [checks_elements]
    dtypes: floating
    kernels:
      CPU: cpu::nll_loss_nd
      CompositeImplicitAutograd: composite::nll_loss_nd
      Autograd: composite::nll_loss_nd

  - schema: >-
      nll_loss2d(Tensor self, Tensor target, Tensor? weight=None, int reduction=1, SymInt ignore_index=-100) -> Tensor
    inputs: like nll_loss; self = sizes(4)
    doc: "`nll_loss` for each pixel of scores of shape [batch, classes, height, width]."
    tags: [checks_elements]
    forms: [out]
    dtypes: floating
    kernels:
      CPU: cpu::nll_loss2d
      CompositeImplicitAutograd: composite::nll_loss2d
      Autograd: composite::nll_loss2d

  - schema: >-
      nll_loss2d_forward(Tensor self, Tensor target, Tensor? weight, int reduction, SymInt ignore_index) -> (Tensor
      output, Tensor total_weight)
    inputs: like nll_loss2d
    doc: "`nll_loss2d`, and the sum of the weights of the pixels. That is 0 if they are not reduced."
    tags: [checks_elements]
    dtypes: floating
    kernels:
      CPU: cpu::nll_loss2d_forward
      CompositeImplicitAutograd: composite::nll_loss2d_forward
      Autograd: composite::nll_loss2d_forward

  - schema: >-
      nll_loss2d_backward(Tensor grad_output, Tensor self, Tensor target, Tensor? weight, int reduction, SymInt
      ignore_index, Tensor total_weight) -> Tensor
    inputs: >-
      like nll_loss2d_forward; grad_output = result.shape; total_weight = tensor([], low=0.5) if smooth else result1
    doc: The gradient of `nll_loss2d_forward`.
    tags: [checks_elements]
    kernels:
      CPU: cpu::nll_loss2d_backward
      CompositeImplicitAutograd: composite::nll_loss2d_backward
      Autograd: composite::nll_loss2d_backward
