includes: [kernels/derivatives/losses.h, kernels/plans/losses.h]
declare_kernels: true
operators:
  - schema: >-
      multi_margin_loss(Tensor self, Tensor target, Scalar p=1, Scalar margin=1, Tensor? weight=None, int reduction=1)
      -> Tensor
    inputs: >-
      self = [*[max(N, 1)] * (0 | 1 | 1), C]; classes = self.shape[-1]; target = index(self.shape[:-1], classes);
      p = 1..2; margin = 1 | 0.3; weight = tensor([classes], constant=True) | None; reduction = 0..2
    doc: >-
      For each row, the mean over its classes but `target` of `max(0, margin - self[target] + self[class]) ** p`, times
      `weight[target]`.
    tags: [checks_elements]
    forms: [out]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::multi_margin_loss}

  - schema: >-
      multi_margin_loss_backward(Tensor grad_output, Tensor self, Tensor target, Scalar p, Scalar margin, Tensor?
      weight=None, int reduction=1) -> Tensor
    inputs: like multi_margin_loss; grad_output = result.shape
    doc: The gradient of `multi_margin_loss`.
    tags: [checks_elements]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::multi_margin_loss_backward}

  - schema: multilabel_margin_loss(Tensor self, Tensor target, int reduction=1) -> Tensor
    inputs: >-
      self = [*[max(N, 1)] * (0 | 1 | 1), C]; target = tensor(self.shape, -1, min(C - 1, 8), dtype="int64");
      reduction = 0..2
    doc: >-
      For each row, the sum of `max(0, 1 - self[label] + self[class])` over its labels and its other classes, divided by
      the number of classes. A row of `target` holds the labels, up to its first -1.
    tags: [checks_elements]
    forms: [out]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::multilabel_margin_loss}

  - schema: >-
      multilabel_margin_loss_forward(Tensor self, Tensor target, int reduction) -> (Tensor output, Tensor is_target)
    inputs: like multilabel_margin_loss
    doc: "`multilabel_margin_loss`, and ones at the labels."
    tags: [checks_elements]
    dtypes: floating
    plan: plan_multilabel
    backends: [CPU]
    derivative:
      self: multilabel_margin_loss_backward(grads[0], self, target, reduction, result1)

  - schema: >-
      multilabel_margin_loss_backward(Tensor grad_output, Tensor self, Tensor target, int reduction, Tensor is_target)
      -> Tensor
    inputs: like multilabel_margin_loss_forward; grad_output = result.shape; is_target = result1
    doc: The gradient of `multilabel_margin_loss_forward`. It finds the labels again in `target`.
    tags: [checks_elements]
    dtypes: floating
    plan: plan_multilabel_backward
    backends: [CPU]
    derivative:
      grad_output: autograd::multilabel_factor_gradient(grad, grad_output, self, target, reduction, is_target)
      self: zeros_like(grad)
      is_target: none

  - schema: >-
      margin_ranking_loss(Tensor input1, Tensor input2, Tensor target, float margin=0., int reduction=1) -> Tensor
    inputs: input2 = input1.shape; target = tensor(input1.shape, -1, 1); margin = 0.3; reduction = 0..2
    doc: "`max(0, margin - target * (input1 - input2))`."
    dtypes: [floating, int32, int64]
    kernels: {CompositeImplicitAutograd: composite::margin_ranking_loss}

  - schema: >-
      cosine_embedding_loss(Tensor input1, Tensor input2, Tensor target, float margin=0., int reduction=1) -> Tensor
    inputs: >-
      input1 = tensor(sizes(1 | 2 | 2), low=0.5); input2 = tensor(input1.shape, -2, 4);
      target = tensor(input1.shape[:-1], -1, 1, dtype="int64"); margin = 0.3; reduction = 0..2
    doc: With `c` the cosine of two rows, `1 - c` where `target` is 1, and `max(0, c - margin)` where it is -1.
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::cosine_embedding_loss}

  - schema: >-
      triplet_margin_loss(Tensor anchor, Tensor positive, Tensor negative, float margin=1., float p=2., float
      eps=1e-06, bool swap=False, int reduction=1) -> Tensor
    inputs: >-
      anchor = sizes(1..3); positive, negative = anchor.shape; margin = 0.3 | 1.1; p = 2 | 3; eps = 0.0078125;
      reduction = 0..2
    doc: >-
      `max(0, margin + d(anchor, positive) - d(anchor, negative))`, where `d(a, b)` is the `p`-norm of each row of
      `a - b + eps`. With `swap`, the second is `d(positive, negative)` if that is less.
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::triplet_margin_loss}
