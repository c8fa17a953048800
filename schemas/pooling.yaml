includes:
  - kernels/composite/gradients.h
  - kernels/composite/pooling.h
  - kernels/cpu/gradients.h
  - kernels/cpu/pooling.h
  - kernels/cuda/pooling.h
  - kernels/plans/pooling.h
operators:
  - schema: >-
      max_pool2d(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, int[2] dilation=1, bool
      ceil_mode=False) -> Tensor
    inputs: >-
      rank = 2; self = [*([N] | []), C, *sizes(rank)]; kernel_size = [2..3] * (rank | 1); stride = [1..3] * rank | [];
      padding = [0..1] * rank; dilation = [1..2 if n > 1 else 1 for n in self.shape[-rank:]]
    doc: The maximum of each window of an image, or NaN if it holds one. An empty `stride` is `kernel_size`.
    # A backend skips the indices, unless a gradient will need them.
    kernels:
      CompositeImplicitAutograd: composite::max_pool2d
      Autograd: composite::max_pool2d
      CPU: cpu::max_pool2d
      CUDA: cuda::max_pool2d

  - schema: >-
      max_pool2d_with_indices(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, int[2]
      dilation=1, bool ceil_mode=False) -> (Tensor, Tensor)
    inputs: like max_pool2d
    doc: "`max_pool2d`, and where each first maximum or last NaN lies, as `row * width + column`."
    kernels:
      CPU: cpu::max_pool2d_with_indices
      CUDA: cuda::max_pool2d_with_indices
      Meta: meta::max_pool2d_with_indices
    derivative:
      self: max_pool2d_with_indices_backward(grad, self, kernel_size, stride, padding, dilation, ceil_mode, result1)

  - schema: >-
      max_pool1d(Tensor self, int[1] kernel_size, int[1] stride=[], int[1] padding=[0], int[1] dilation=[1], bool
      ceil_mode=False) -> Tensor
    inputs: like max_pool2d; rank = 1
    doc: The maximum of each window along the last dimension.
    kernels: {CompositeImplicitAutograd: composite::max_pool1d}

  - schema: >-
      avg_pool2d(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, bool ceil_mode=False, bool
      count_include_pad=True, int? divisor_override=None) -> Tensor
    inputs: >-
      rank = 2; self = [*([N] | []), C, *sizes(rank)]; kernel_size = [2..3] * rank; stride = [1..3] * rank | [];
      padding = [0..1] * rank; divisor_override = None | 3
    doc: The mean of each window of an image, which is padded with zeros.
    forms: [out]
    kernels: {CPU: cpu::avg_pool2d, CUDA: cuda::avg_pool2d, Meta: meta::avg_pool2d}
    derivative:
      self: >-
        avg_pool2d_backward(grad, self, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)

  - schema: >-
      avg_pool1d(Tensor self, int[1] kernel_size, int[1] stride=[], int[1] padding=[0], bool ceil_mode=False,
      bool count_include_pad=True) -> Tensor
    inputs: like avg_pool2d; rank = 1
    doc: The mean of each window along the last dimension.
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::avg_pool1d}

  - schema: _adaptive_avg_pool2d(Tensor self, SymInt[2] output_size) -> Tensor
    inputs: self = sizes(3 | 4 | 4); output_size = [1..6] * 2
    doc: The kernel under `adaptive_avg_pool2d`.
    forms: [out]
    kernels: {CPU: cpu::adaptive_avg_pool2d, CUDA: cuda::adaptive_avg_pool2d, Meta: meta::adaptive_avg_pool2d}
    derivative:
      self: _adaptive_avg_pool2d_backward(grad, self)

  - schema: adaptive_avg_pool2d(Tensor self, SymInt[2] output_size) -> Tensor
    inputs: self = sizes(3 | 4 | 4); output_size = [1..6] * 2 | [1..2] * 2
    doc: The means of as many windows as `output_size` says, which cover the image.
    forms: [out]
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
    kernels:
      CompositeImplicitAutograd: composite::max_pool2d_backward
      Autograd: composite::max_pool2d_backward
      CPU: cpu::max_pool2d_backward

  - schema: >-
      avg_pool2d_backward(Tensor grad_output, Tensor self, int[2] kernel_size, int[2] stride, int[2] padding, bool
      ceil_mode, bool count_include_pad, int? divisor_override) -> Tensor
    dtypes: floating
    inputs: like avg_pool2d; grad_output = result.shape
    doc: The gradient of `avg_pool2d`.
    kernels:
      CompositeImplicitAutograd: CompositeAdjoints::avg_pool2d
      Autograd: CompositeAdjoints::avg_pool2d
      CPU: CpuAdjoints::avg_pool2d

  - schema: _adaptive_avg_pool2d_backward(Tensor grad_output, Tensor self) -> Tensor
    inputs: like _adaptive_avg_pool2d; grad_output = result.shape
    doc: The gradient of `_adaptive_avg_pool2d`.
    kernels:
      CompositeImplicitAutograd: CompositeAdjoints::adaptive_avg_pool2d
      Autograd: CompositeAdjoints::adaptive_avg_pool2d
      CPU: CpuAdjoints::adaptive_avg_pool2d
