includes:
  - kernels/composite/gradients.h
  - kernels/composite/softmax.h
  - kernels/cpu/softmax.h
  - kernels/cuda/norms.h
  - kernels/plans/softmax.h
operators:
  - schema: _softmax(Tensor self, int dim, bool half_to_float) -> Tensor
    inputs: half_to_float = False
    doc: The kernel of `softmax`. The result is contiguous, and `half_to_float` must be false.
    tags: [keeps_dims]
    forms: [out]
    kernels: {CPU: cpu::softmax, CUDA: cuda::softmax, Meta: meta::softmax}
    derivative:
      self: _softmax_backward_data(grad, result, dim, result.dtype())

  - schema: _log_softmax(Tensor self, int dim, bool half_to_float) -> Tensor
    inputs: half_to_float = False
    doc: The kernel of `log_softmax`. The result is contiguous, and `half_to_float` must be false.
    tags: [keeps_dims]
    forms: [out]
    kernels: {CPU: cpu::log_softmax, CUDA: cuda::log_softmax, Meta: meta::log_softmax}
    derivative:
      self: _log_softmax_backward_data(grad, result, dim, result.dtype())

  - schema: softmax.int(Tensor self, int dim, ScalarType? dtype=None) -> Tensor
    inputs: any
    doc: "`exp(self)`, scaled to sum to 1 along `dim`. `self` is first converted to `dtype`."
    tags: [keeps_dims]
    method: true
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::softmax}

  - schema: log_softmax.int(Tensor self, int dim, ScalarType? dtype=None) -> Tensor
    inputs: any
    doc: The logarithm of `softmax`, which stays finite where that underflows.
    tags: [keeps_dims]
    method: true
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::log_softmax}

  - schema: _softmax_backward_data(Tensor grad_output, Tensor output, int dim, ScalarType input_dtype) -> Tensor
    dtypes: floating
    inputs: like _softmax; grad_output = result.shape; output = result; input_dtype = self.dtype
    doc: The gradient of `_softmax`, from its result.
    kernels:
      CompositeImplicitAutograd: composite::softmax_backward
      Autograd: composite::softmax_backward
      CPU: cpu::softmax_backward

  - schema: _log_softmax_backward_data(Tensor grad_output, Tensor output, int dim, ScalarType input_dtype) -> Tensor
    dtypes: floating
    inputs: like _log_softmax; grad_output = result.shape; output = result; input_dtype = self.dtype
    doc: The gradient of `_log_softmax`, from its result.
    kernels:
      CompositeImplicitAutograd: composite::log_softmax_backward
      Autograd: composite::log_softmax_backward
      CPU: cpu::log_softmax_backward
