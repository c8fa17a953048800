includes: [kernels/derivatives/images.h, kernels/plans/pooling.h]
declare_kernels: true
operators:
  - schema: >-
      max_pool2d(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, int[2] dilation=1, bool
      ceil_mode=False) -> Tensor
    inputs: >-
      rank = 2; self = [*([N] | []), C, *sizes(rank)]; kernel_size = [2..3] * (rank | 1); stride = [1..3] * rank | [];
      padding = [0..1] * rank; dilation = [1..2 if n > 1 else 1 for n in self.shape[-rank:]]
    doc: The maximum of each window of an image, or NaN if it holds one. An empty `stride` is `kernel_size`.
    # A backend skips the indices, unless a gradient will need them.
    dtypes: numeric
    plan: plan_max_pool(2, self, {kernel_size, stride, padding, dilation, ceil_mode})
    backends: [CPU, CUDA]
    kernels:
      CompositeImplicitAutograd: composite::max_pool2d
      Autograd: composite::max_pool2d

  - schema: >-
      max_pool2d_with_indices(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, int[2]
      dilation=1, bool ceil_mode=False) -> (Tensor, Tensor)
    inputs: like max_pool2d
    doc: "`max_pool2d`, and where each first maximum or last NaN lies, as `row * width + column`."
    dtypes: numeric
    plan: with_indices(plan_max_pool(2, self, {kernel_size, stride, padding, dilation, ceil_mode}))
    backends: [CPU, CUDA]
    decomposes: true
    tags: [core]
    derivative:
      self: max_pool2d_with_indices_backward(grad, self, kernel_size, stride, padding, dilation, ceil_mode, result1)

  - schema: >-
      max_pool1d(Tensor self, int[1] kernel_size, int[1] stride=[], int[1] padding=[0], int[1] dilation=[1], bool
      ceil_mode=False) -> Tensor
    inputs: like max_pool2d; rank = 1
    doc: The maximum of each window along the last dimension.
    dtypes: [floating, int64]
    kernels: {CompositeImplicitAutograd: composite::max_pool1d}

  - schema: >-
      max_pool1d_with_indices(Tensor self, int[1] kernel_size, int[1] stride=[], int[1] padding=[0], int[1]
      dilation=[1], bool ceil_mode=False) -> (Tensor, Tensor)
    inputs: like max_pool1d
    doc: "`max_pool1d`, and where each first maximum or last NaN lies."
    dtypes: numeric
    kernels: {CompositeImplicitAutograd: composite::max_pool1d_with_indices}

  - schema: >-
      max_pool3d(Tensor self, int[3] kernel_size, int[3] stride=[], int[3] padding=0, int[3] dilation=1, bool
      ceil_mode=False) -> Tensor
    inputs: like max_pool2d; rank = 3
    doc: The maximum of each window of a volume, or NaN if it holds one.
    dtypes: numeric
    plan: plan_max_pool(3, self, {kernel_size, stride, padding, dilation, ceil_mode})
    backends: [CPU, CUDA]
    kernels:
      CompositeImplicitAutograd: composite::max_pool3d
      Autograd: composite::max_pool3d

  - schema: >-
      max_pool3d_with_indices(Tensor self, int[3] kernel_size, int[3] stride=[], int[3] padding=0, int[3] dilation=1,
      bool ceil_mode=False) -> (Tensor, Tensor)
    inputs: like max_pool3d
    doc: "`max_pool3d`, and where each first maximum or last NaN lies, as `(slice * height + row) * width + column`."
    dtypes: numeric
    plan: with_indices(plan_max_pool(3, self, {kernel_size, stride, padding, dilation, ceil_mode}))
    backends: [CPU, CUDA]
    decomposes: true
    tags: [core]
    derivative:
      self: max_pool3d_with_indices_backward(grad, self, kernel_size, stride, padding, dilation, ceil_mode, result1)

  - schema: adaptive_max_pool1d(Tensor self, int[1] output_size) -> (Tensor, Tensor)
    inputs: like adaptive_avg_pool1d
    doc: Like `adaptive_max_pool2d`, for the last dimension only.
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::adaptive_max_pool1d}

  - schema: adaptive_max_pool2d(Tensor self, int[2] output_size) -> (Tensor, Tensor)
    inputs: like _adaptive_avg_pool2d
    doc: The maxima of as many windows as `output_size` says, which cover the image, and their indices.
    dtypes: floating
    plan: with_indices(plan_adaptive_pool(2, self, output_size))
    backends: [CPU, CUDA]
    decomposes: true
    derivative:
      self: adaptive_max_pool2d_backward(grad, self, result1)

  - schema: adaptive_max_pool3d(Tensor self, int[3] output_size) -> (Tensor, Tensor)
    inputs: like _adaptive_avg_pool3d
    doc: The maxima of as many windows as `output_size` says, which cover the volume, and their indices.
    dtypes: floating
    plan: with_indices(plan_adaptive_pool(3, self, output_size))
    backends: [CPU, CUDA]
    decomposes: true
    derivative:
      self: adaptive_max_pool3d_backward(grad, self, result1)

  - schema: >-
      fractional_max_pool2d(Tensor self, int[2] kernel_size, int[2] output_size, Tensor random_samples) -> (Tensor,
      Tensor)
    inputs: >-
      rank = 2; batch = [N] | []; channels = 1..4; self = [*batch, channels, *[4..7 | 9] * rank];
      kernel_size = [1..3] * rank;
      output_size = [1..self.shape[i - rank] - kernel_size[i] + 1 for i in [0, 1, 2][:rank]];
      random_samples = tensor([N if len(batch) > 0 else 1, channels, rank], 0, 0.875, constant=True)
    doc: >-
      The maxima of `output_size` windows at uneven steps through an image, and their indices. `random_samples`, from 0
      to below 1, decide the steps for each image, channel and dimension.
    dtypes: floating
    plan: plan_fractional_pool(2, self, kernel_size, output_size, random_samples)
    backends: [CPU]
    decomposes: true
    derivative:
      self: fractional_max_pool2d_backward(grad, self, kernel_size, output_size, result1)
      random_samples: none

  - schema: >-
      fractional_max_pool3d(Tensor self, int[3] kernel_size, int[3] output_size, Tensor random_samples) -> (Tensor,
      Tensor)
    inputs: like fractional_max_pool2d; rank = 3
    doc: >-
      The maxima of `output_size` windows at uneven steps through a volume, and their indices. `random_samples`, from 0
      to below 1, decide the steps for each image, channel and dimension.
    dtypes: floating
    plan: plan_fractional_pool(3, self, kernel_size, output_size, random_samples)
    backends: [CPU]
    decomposes: true
    derivative:
      self: fractional_max_pool3d_backward(grad, self, kernel_size, output_size, result1)
      random_samples: none

  - schema: max_unpool2d(Tensor self, Tensor indices, SymInt[2] output_size) -> Tensor
    inputs: >-
      rank = 2; self = [*([N] | []), C, *[1..3] * rank]; output_size = [3..9] * rank; indices = distinct(self.shape, -1,
      prod(output_size))
    doc: Images of zeros, with the elements of `self` at the `indices` of a max pooling.
    forms: [out]
    tags: [checks_elements]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::max_unpool2d}

  - schema: max_unpool3d(Tensor self, Tensor indices, SymInt[3] output_size, int[3] stride, int[3] padding) -> Tensor
    inputs: like max_unpool2d; rank = 3; stride = [1..2] * 3; padding = [0..1] * 3
    doc: Like `max_unpool2d`, for volumes. `stride` and `padding` change nothing.
    forms: [out]
    tags: [checks_elements]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::max_unpool3d}

  - schema: >-
      max_pool2d_with_indices_backward(Tensor grad_output, Tensor self, int[2] kernel_size, int[2] stride, int[2]
      padding, int[2] dilation, bool ceil_mode, Tensor indices) -> Tensor
    inputs: like max_pool2d_with_indices; grad_output = result.shape; indices = result1
    doc: The gradient of `max_pool2d_with_indices`, from the indices that it gave.
    tags: [core, checks_elements]
    dtypes: floating
    plan: >-
      plan_max_pool_backward(grad_output, self, plan_max_pool(2, self, {kernel_size, stride, padding, dilation,
      ceil_mode}), indices)
    backends: [CPU]
    decomposes: true
    derivative:
      grad_output: autograd::at_pool_indices(grad, indices, 2)
      self: none

  - schema: adaptive_max_pool2d_backward(Tensor grad_output, Tensor self, Tensor indices) -> Tensor
    inputs: like adaptive_max_pool2d; grad_output = result.shape; indices = result1
    doc: The gradient of `adaptive_max_pool2d`, from the indices that it gave.
    tags: [checks_elements]
    dtypes: floating
    plan: plan_max_pool_backward(grad_output, self, adaptive_pool_under(2, grad_output, self), indices)
    backends: [CPU]
    decomposes: true
    derivative:
      grad_output: autograd::at_pool_indices(grad, indices, 2)
      self: none

  - schema: >-
      fractional_max_pool2d_backward(Tensor grad_output, Tensor self, int[2] kernel_size, int[2] output_size, Tensor
      indices) -> Tensor
    inputs: like fractional_max_pool2d; grad_output = result.shape; indices = result1
    doc: The gradient of `fractional_max_pool2d`, from the indices that it gave.
    tags: [checks_elements]
    dtypes: floating
    plan: plan_fractional_pool_backward(2, grad_output, self, kernel_size, output_size, indices)
    backends: [CPU]
    decomposes: true
    derivative:
      grad_output: autograd::at_pool_indices(grad, indices, 2)
      self: none

  - schema: >-
      max_pool3d_with_indices_backward(Tensor grad_output, Tensor self, int[3] kernel_size, int[3] stride, int[3]
      padding, int[3] dilation, bool ceil_mode, Tensor indices) -> Tensor
    inputs: like max_pool3d_with_indices; grad_output = result.shape; indices = result1
    doc: The gradient of `max_pool3d_with_indices`, from the indices that it gave.
    tags: [checks_elements]
    dtypes: floating
    plan: >-
      plan_max_pool_backward(grad_output, self, plan_max_pool(3, self, {kernel_size, stride, padding, dilation,
      ceil_mode}), indices)
    backends: [CPU]
    decomposes: true
    derivative:
      grad_output: autograd::at_pool_indices(grad, indices, 3)
      self: none

  - schema: adaptive_max_pool3d_backward(Tensor grad_output, Tensor self, Tensor indices) -> Tensor
    inputs: like adaptive_max_pool3d; grad_output = result.shape; indices = result1
    doc: The gradient of `adaptive_max_pool3d`, from the indices that it gave.
    tags: [checks_elements]
    dtypes: floating
    plan: plan_max_pool_backward(grad_output, self, adaptive_pool_under(3, grad_output, self), indices)
    backends: [CPU]
    decomposes: true
    derivative:
      grad_output: autograd::at_pool_indices(grad, indices, 3)
      self: none

  - schema: >-
      fractional_max_pool3d_backward(Tensor grad_output, Tensor self, int[3] kernel_size, int[3] output_size, Tensor
      indices) -> Tensor
    inputs: like fractional_max_pool3d; grad_output = result.shape; indices = result1
    doc: The gradient of `fractional_max_pool3d`, from the indices that it gave.
    tags: [checks_elements]
    dtypes: floating
    plan: plan_fractional_pool_backward(3, grad_output, self, kernel_size, output_size, indices)
    backends: [CPU]
    decomposes: true
    derivative:
      grad_output: autograd::at_pool_indices(grad, indices, 3)
      self: none
