includes: [kernels/plans/pooling.h]
declare_kernels: true
operators:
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
    decomposes: true
    tags: [core]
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
    tags: [core]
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
    decomposes: true
    tags: [core]
    derivative:
      self: >-
        avg_pool3d_backward(grad, self, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)

  - schema: _adaptive_avg_pool2d(Tensor self, SymInt[2] output_size) -> Tensor
    inputs: self = sizes(3 | 4 | 4); output_size = [1..6] * 2
    doc: The kernel under `adaptive_avg_pool2d`.
    forms: [out]
    plan: plan_adaptive_pool(2, self, output_size)
    backends: [CPU, CUDA]
    decomposes: true
    tags: [core]
    derivative:
      self: _adaptive_avg_pool2d_backward(grad, self)

  - schema: adaptive_avg_pool2d(Tensor self, SymInt[2] output_size) -> Tensor
    inputs: self = sizes(3 | 4 | 4); output_size = [1..6] * 2 | [1..2] * 2
    doc: The means of as many windows as `output_size` says, which cover the image.
    forms: [out]
    # `mean` works in the dtype of `out`, so for another the result is made first.
    out_via: >-
      is_global_pool(2, self, output_size)
      ? mean_out(out, out.dtype() == self.dtype() ? self : mean(self, {-2, -1}, true), {-2, -1}, true)
      : _adaptive_avg_pool2d_out(out, self, output_size)
    kernels: {CompositeImplicitAutograd: composite::adaptive_avg_pool2d}

  - schema: adaptive_avg_pool1d(Tensor self, int[1] output_size) -> Tensor
    inputs: self = sizes(2..3); output_size = [1..6]
    doc: The means of as many windows as `output_size` says, which cover the last dimension.
    forms: [out]
    tags: [core]
    kernels: {CompositeImplicitAutograd: composite::adaptive_avg_pool1d}

  - schema: _adaptive_avg_pool3d(Tensor self, SymInt[3] output_size) -> Tensor
    inputs: self = sizes(4 | 5 | 5); output_size = [1..4] * 3
    doc: The kernel under `adaptive_avg_pool3d`.
    forms: [out]
    dtypes: floating
    plan: plan_adaptive_pool(3, self, output_size)
    backends: [CPU, CUDA]
    decomposes: true
    tags: [core]
    derivative:
      self: _adaptive_avg_pool3d_backward(grad, self)

  - schema: adaptive_avg_pool3d(Tensor self, SymInt[3] output_size) -> Tensor
    inputs: like _adaptive_avg_pool3d; output_size = [1..4] * 3 | [1..2] * 3
    doc: The means of as many windows as `output_size` says, which cover the volume.
    forms: [out]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::adaptive_avg_pool3d}

  - schema: >-
      avg_pool2d_backward(Tensor grad_output, Tensor self, int[2] kernel_size, int[2] stride, int[2] padding, bool
      ceil_mode, bool count_include_pad, int? divisor_override) -> Tensor
    inputs: like avg_pool2d; grad_output = result.shape
    doc: The gradient of `avg_pool2d`.
    dtypes: floating
    plan: plan_avg_pool_backward<2>
    backends: [CPU]
    decomposes: true
    tags: [core]
    derivative:
      grad_output: avg_pool2d(grad, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)
      self: none

  - schema: >-
      avg_pool3d_backward(Tensor grad_output, Tensor self, int[3] kernel_size, int[3] stride, int[3] padding, bool
      ceil_mode, bool count_include_pad, int? divisor_override) -> Tensor
    inputs: like avg_pool3d; grad_output = result.shape
    doc: The gradient of `avg_pool3d`.
    forms: {out: avg_pool3d_backward.grad_input(grad_input)}
    dtypes: floating
    plan: plan_avg_pool_backward<3>
    backends: [CPU]
    decomposes: true
    derivative:
      grad_output: avg_pool3d(grad, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)
      self: none

  - schema: _adaptive_avg_pool2d_backward(Tensor grad_output, Tensor self) -> Tensor
    inputs: like _adaptive_avg_pool2d; grad_output = result.shape
    doc: The gradient of `_adaptive_avg_pool2d`.
    dtypes: floating
    plan: MeanPoolMap(grad_output, self, adaptive_pool_under(2, grad_output, self))
    backends: [CPU]
    decomposes: true
    tags: [core]
    derivative:
      grad_output: _adaptive_avg_pool2d(grad, grad_output_meta.sizes().last(2))
      self: none

  - schema: _adaptive_avg_pool3d_backward(Tensor grad_output, Tensor self) -> Tensor
    inputs: like _adaptive_avg_pool3d; grad_output = result.shape
    doc: The gradient of `_adaptive_avg_pool3d`.
    dtypes: floating
    plan: MeanPoolMap(grad_output, self, adaptive_pool_under(3, grad_output, self))
    backends: [CPU]
    decomposes: true
    derivative:
      grad_output: _adaptive_avg_pool3d(grad, grad_output_meta.sizes().last(3))
      self: none
