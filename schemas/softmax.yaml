includes: [kernels/plans/softmax.h]
declare_kernels: true
operators:
  - schema: _softmax(Tensor self, int dim, bool half_to_float) -> Tensor
    inputs: half_to_float = False
    doc: The kernel of `softmax`. The result is contiguous, and `half_to_float` must be false.
    tags: [core, keeps_dims]
    forms: [out]
    plan: plan_softmax(SoftmaxKind::Plain, self, dim, half_to_float)
    backends: [CPU, CUDA]
    decomposes: true
    derivative:
      self: _softmax_backward_data(grad, result, dim, result.dtype())

  - schema: _log_softmax(Tensor self, int dim, bool half_to_float) -> Tensor
    inputs: half_to_float = False
    doc: The kernel of `log_softmax`. The result is contiguous, and `half_to_float` must be false.
    tags: [core, keeps_dims]
    forms: [out]
    plan: plan_softmax(SoftmaxKind::Log, self, dim, half_to_float)
    backends: [CPU, CUDA]
    decomposes: true
    derivative:
      self: _log_softmax_backward_data(grad, result, dim, result.dtype())

  - schema: softmax.int(Tensor self, int dim, ScalarType? dtype=None) -> Tensor
    inputs: any
    doc: "`exp(self)`, scaled to sum to 1 along `dim`. `self` is first converted to `dtype`."
    tags: [keeps_dims]
    method: true
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::softmax}
    out_via: "_softmax_out(out, self.dtype() == dtype ? self : to(self, *dtype), dim, false)"

  - schema: log_softmax.int(Tensor self, int dim, ScalarType? dtype=None) -> Tensor
    inputs: any
    doc: The logarithm of `softmax`, which stays finite where that underflows.
    tags: [keeps_dims]
    method: true
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::log_softmax}
    out_via: "_log_softmax_out(out, self.dtype() == dtype ? self : to(self, *dtype), dim, false)"

  - schema: _softmax_backward_data(Tensor grad_output, Tensor output, int dim, ScalarType input_dtype) -> Tensor
    dtypes: floating
    inputs: like _softmax; grad_output = result.shape; output = result; input_dtype = self.dtype
    doc: The gradient of `_softmax`, from its result.
    plan: plan_softmax_backward(SoftmaxKind::Plain, grad_output, output, dim, input_dtype)
    backends: [CPU]
    kernels: {CompositeImplicitAutograd: composite::softmax_backward, Autograd: composite::softmax_backward}

  - schema: _log_softmax_backward_data(Tensor grad_output, Tensor output, int dim, ScalarType input_dtype) -> Tensor
    dtypes: floating
    inputs: like _log_softmax; grad_output = result.shape; output = result; input_dtype = self.dtype
    doc: The gradient of `_log_softmax`, from its result.
    plan: plan_softmax_backward(SoftmaxKind::Log, grad_output, output, dim, input_dtype)
    backends: [CPU]
    kernels: {CompositeImplicitAutograd: composite::log_softmax_backward, Autograd: composite::log_softmax_backward}
