includes: [kernels/plans/softmax.h, kernels/composite/softmax.h, kernels/cpu/softmax.h]
operators:
  - schema: _softmax(Tensor self, int dim, bool half_to_float) -> Tensor
    doc: The kernel of `softmax`. The result is contiguous, and `half_to_float` must be false.
    forms: [out]
    kernels: {CPU: cpu::softmax, CUDA: cuda::softmax, Meta: meta::softmax}
    derivative:
      self: _softmax_backward_data(grad, result, dim, result.dtype())

  - schema: _log_softmax(Tensor self, int dim, bool half_to_float) -> Tensor
    doc: The kernel of `log_softmax`. The result is contiguous, and `half_to_float` must be false.
    forms: [out]
    kernels: {CPU: cpu::log_softmax, CUDA: cuda::log_softmax, Meta: meta::log_softmax}
    derivative:
      self: _log_softmax_backward_data(grad, result, dim, result.dtype())

  - schema: softmax.int(Tensor self, int dim, ScalarType? dtype=None) -> Tensor
    doc: "`exp(self)`, scaled to sum to 1 along `dim`. `self` is first converted to `dtype`."
    method: true
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::softmax}
    calls: [_softmax, to.dtype]

  - schema: log_softmax.int(Tensor self, int dim, ScalarType? dtype=None) -> Tensor
    doc: The logarithm of `softmax`, which stays finite where that underflows.
    method: true
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::log_softmax}
    calls: [_log_softmax, to.dtype]
