includes:
  - kernels/composite/image_maps.h
  - kernels/plans/pooling.h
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
      avg_pool2d(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, bool ceil_mode=False, bool
      count_include_pad=True, int? divisor_override=None) -> Tensor
    inputs: >-
      rank = 2; self = [*([N] | []), C, *sizes(rank)]; kernel_size = [2..3] * rank; stride = [1..3] * rank | [];
      padding = [0..1] * rank; divisor_override = None | 3
    doc: The mean of each window of an image, which is padded with zeros.
    forms: [out]
    dtypes: [floating, int64]
    plan: plan_avg_pool<2>
    backends: [CPU, CUDA]
    derivative:
      self: >-
        avg_pool2d_backward(grad, self, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)

  - schema: >-
      avg_pool1d(Tensor self, int[1] kernel_size, int[1] stride=[], int[1] padding=[0], bool ceil_mode=False,
      bool count_include_pad=True) -> Tensor
    inputs: like avg_pool2d; rank = 1
    doc: The mean of each window along the last dimension.
    forms: [out]
    dtypes: [floating, int64]
    plan: plan_avg_pool<1>
    form_backends: [CPU]
    kernels: {CompositeImplicitAutograd: composite::avg_pool1d}

  - schema: >-
      avg_pool3d(Tensor self, int[3] kernel_size, int[3] stride=[], int[3] padding=0, bool ceil_mode=False, bool
      count_include_pad=True, int? divisor_override=None) -> Tensor
    inputs: like avg_pool2d; rank = 3
    doc: The mean of each window of a volume, which is padded with zeros.
    forms: [out]
    dtypes: [floating, int64]
    plan: plan_avg_pool<3>
    backends: [CPU, CUDA]
    derivative:
      self: >-
        avg_pool3d_backward(grad, self, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)

  - schema: _adaptive_avg_pool2d(Tensor self, SymInt[2] output_size) -> Tensor
    inputs: self = sizes(3 | 4 | 4); output_size = [1..6] * 2
    doc: The kernel under `adaptive_avg_pool2d`.
    forms: [out]
    plan: plan_adaptive_pool(2, self, output_size)
    backends: [CPU, CUDA]
    derivative:
      self: _adaptive_avg_pool2d_backward(grad, self)

  - schema: adaptive_avg_pool2d(Tensor self, SymInt[2] output_size) -> Tensor
    inputs: self = sizes(3 | 4 | 4); output_size = [1..6] * 2 | [1..2] * 2
    doc: The means of as many windows as `output_size` says, which cover the image.
    forms: [out]
    # `mean` works in the dtype of `out`, so for another the result is made first.
    out_via: >-
      is_global_pool(self, output_size)
      ? mean_out(out, out.dtype() == self.dtype() ? self : mean(self, {-2, -1}, true), {-2, -1}, true)
      : _adaptive_avg_pool2d_out(out, self, output_size)
    kernels: {CompositeImplicitAutograd: composite::adaptive_avg_pool2d}

  - schema: adaptive_avg_pool1d(Tensor self, int[1] output_size) -> Tensor
    inputs: self = sizes(2..3); output_size = [1..6]
    doc: The means of as many windows as `output_size` says, which cover the last dimension.
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::adaptive_avg_pool1d}

  - schema: >-
      max_pool2d_with_indices_backward(Tensor grad_output, Tensor self, int[2] kernel_size, int[2] stride, int[2]
      padding, int[2] dilation, bool ceil_mode, Tensor indices) -> Tensor
    inputs: like max_pool2d_with_indices; grad_output = result.shape; indices = result1
    doc: The gradient of `max_pool2d_with_indices`, from the indices that it gave.
    tags: [checks_elements]
    dtypes: floating
    plan: >-
      plan_max_pool_backward(grad_output, self,
      plan_max_pool(2, self, {kernel_size, stride, padding, dilation, ceil_mode}), indices)
    backends: [CPU]
    kernels:
      CompositeImplicitAutograd: composite::max_pool2d_backward
      Autograd: composite::max_pool2d_backward

  - schema: >-
      avg_pool2d_backward(Tensor grad_output, Tensor self, int[2] kernel_size, int[2] stride, int[2] padding, bool
      ceil_mode, bool count_include_pad, int? divisor_override) -> Tensor
    inputs: like avg_pool2d; grad_output = result.shape
    doc: The gradient of `avg_pool2d`.
    dtypes: floating
    plan: plan_avg_pool_backward<2>
    backends: [CPU]
    kernels:
      CompositeImplicitAutograd: composite::Adjoint<plan_avg_pool_backward<2>>::kernel
      Autograd: composite::Adjoint<plan_avg_pool_backward<2>>::kernel

  - schema: >-
      avg_pool3d_backward(Tensor grad_output, Tensor self, int[3] kernel_size, int[3] stride, int[3] padding, bool
      ceil_mode, bool count_include_pad, int? divisor_override) -> Tensor
    inputs: like avg_pool3d; grad_output = result.shape
    doc: The gradient of `avg_pool3d`.
    forms: {out: avg_pool3d_backward.grad_input(grad_input)}
    dtypes: floating
    plan: plan_avg_pool_backward<3>
    backends: [CPU]
    kernels:
      CompositeImplicitAutograd: composite::Adjoint<plan_avg_pool_backward<3>>::kernel
      Autograd: composite::Adjoint<plan_avg_pool_backward<3>>::kernel

  - schema: _adaptive_avg_pool2d_backward(Tensor grad_output, Tensor self) -> Tensor
    inputs: like _adaptive_avg_pool2d; grad_output = result.shape
    doc: The gradient of `_adaptive_avg_pool2d`.
    dtypes: floating
    plan: plan_adaptive_pool_backward<2>
    backends: [CPU]
    kernels:
      CompositeImplicitAutograd: composite::Adjoint<plan_adaptive_pool_backward<2>>::kernel
      Autograd: composite::Adjoint<plan_adaptive_pool_backward<2>>::kernel
