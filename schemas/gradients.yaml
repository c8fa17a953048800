# A kernel at CompositeImplicitAutograd calls only operators that have derivatives, and so gives gradients of any order.
# Beside a kernel of a backend, it is listed at Autograd too, and runs when a gradient of the result is wanted.
includes: [kernels/composite/gradients.h, kernels/cpu/elementwise.h, kernels/cpu/gradients.h, kernels/cpu/softmax.h]
operators:
  - schema: threshold_backward(Tensor grad_output, Tensor self, Scalar threshold) -> Tensor
    doc: 0 where `self <= threshold`, and `grad_output` elsewhere. With 0, it is the gradient of `relu`.
    kernels: {CPU: OnCpu::threshold_backward, CUDA: OnCuda::threshold_backward, Meta: OnMeta::threshold_backward}
    derivative:
      grad_output: threshold_backward(grad, self, threshold)
      self: zeros_like(grad)

  - schema: sigmoid_backward(Tensor grad_output, Tensor output) -> Tensor
    doc: The gradient of `sigmoid`, from its result.
    kernels:
      CPU: OnCpu::from_output<functors::SigmoidBackward>
      CUDA: OnCuda::from_output<functors::SigmoidBackward>
      Meta: OnMeta::from_output<functors::SigmoidBackward>
    derivative:
      grad_output: sigmoid_backward(grad, output)
      output: grad * grad_output * (1 - 2 * output)

  - schema: tanh_backward(Tensor grad_output, Tensor output) -> Tensor
    doc: The gradient of `tanh`, from its result.
    kernels:
      CPU: OnCpu::from_output<functors::TanhBackward>
      CUDA: OnCuda::from_output<functors::TanhBackward>
      Meta: OnMeta::from_output<functors::TanhBackward>
    derivative:
      grad_output: tanh_backward(grad, output)
      output: grad * grad_output * (-2 * output)

  - schema: gelu_backward(Tensor grad_output, Tensor self, *, str approximate="none") -> Tensor
    doc: The gradient of `gelu`.
    kernels:
      CompositeImplicitAutograd: composite::gelu_backward
      Autograd: composite::gelu_backward
      CPU: OnCpu::gelu_backward
      CUDA: OnCuda::gelu_backward
    calls: [add.Scalar, add.Tensor, erf, exp, mul.Scalar, mul.Tensor, sigmoid, sigmoid_backward, to.dtype]

  - schema: silu_backward(Tensor grad_output, Tensor self) -> Tensor
    doc: The gradient of `silu`.
    kernels: {CompositeImplicitAutograd: composite::silu_backward}
    calls: [add.Tensor, mul.Tensor, sigmoid, sigmoid_backward, to.dtype]

  - schema: hardtanh_backward(Tensor grad_output, Tensor self, Scalar min_val, Scalar max_val) -> Tensor
    doc: The gradient of `hardtanh`.
    kernels: {CompositeImplicitAutograd: composite::hardtanh_backward}
    calls: [ge.Scalar, le.Scalar, logical_or, to.dtype, where.ScalarSelf, zeros_like]

  - schema: hardsigmoid_backward(Tensor grad_output, Tensor self) -> Tensor
    doc: The gradient of `hardsigmoid`.
    kernels: {CompositeImplicitAutograd: composite::hardsigmoid_backward}
    calls: [div.Scalar, hardtanh_backward, to.dtype]

  - schema: hardswish_backward(Tensor grad_output, Tensor self) -> Tensor
    doc: The gradient of `hardswish`.
    kernels: {CompositeImplicitAutograd: composite::hardswish_backward}
    calls: [add.Scalar, div.Scalar, ge.Scalar, le.Scalar, mul.Tensor, to.dtype, where.ScalarSelf]

  - schema: _softmax_backward_data(Tensor grad_output, Tensor output, int dim, ScalarType input_dtype) -> Tensor
    doc: The gradient of `_softmax`, from its result.
    kernels:
      CompositeImplicitAutograd: composite::softmax_backward
      Autograd: composite::softmax_backward
      CPU: cpu::softmax_backward
    calls: [contiguous, mul.Tensor, sub.Tensor, sum.dim_IntList, to.dtype, view]

  - schema: _log_softmax_backward_data(Tensor grad_output, Tensor output, int dim, ScalarType input_dtype) -> Tensor
    doc: The gradient of `_log_softmax`, from its result.
    kernels:
      CompositeImplicitAutograd: composite::log_softmax_backward
      Autograd: composite::log_softmax_backward
      CPU: cpu::log_softmax_backward
    calls: [contiguous, exp, mul.Tensor, sub.Tensor, sum.dim_IntList, to.dtype, view]

  - schema: >-
      native_layer_norm_backward(Tensor grad_out, Tensor input, SymInt[] normalized_shape, Tensor mean, Tensor rstd,
      Tensor? weight, Tensor? bias, bool[3] output_mask) -> (Tensor, Tensor, Tensor)
    doc: >-
      The gradients of the input, the weight and the bias of `native_layer_norm`, from the statistics that it gave.
      One that `output_mask` leaves out has the shape [0].
    kernels:
      CompositeImplicitAutograd: composite::layer_norm_backward
      Autograd: composite::layer_norm_backward
      CPU: cpu::layer_norm_backward
    calls: [add.Tensor, contiguous, mean.dim, mul.Scalar, mul.Tensor, reshape, sub.Tensor, sum.dim_IntList, to.dtype,
            view]

  - schema: >-
      native_batch_norm_backward(Tensor grad_out, Tensor input, Tensor? weight, Tensor? running_mean, Tensor?
      running_var, Tensor? save_mean, Tensor? save_invstd, bool train, float eps, bool[3] output_mask) -> (Tensor,
      Tensor, Tensor)
    doc: >-
      Like `native_layer_norm_backward`, for `batch_norm`. It reads the saved statistics if `train`, and otherwise
      the running ones.
    kernels:
      CompositeImplicitAutograd: composite::batch_norm_backward
      Autograd: composite::batch_norm_backward
      CPU: cpu::batch_norm_backward
    calls: [add.Scalar, add.Tensor, contiguous, mean.dim, mul.Scalar, mul.Tensor, reshape, rsqrt, sub.Tensor,
            sum.dim_IntList, to.dtype, view]

  - schema: >-
      native_group_norm_backward(Tensor grad_out, Tensor input, Tensor mean, Tensor rstd, Tensor? weight, SymInt N,
      SymInt C, SymInt HxW, int group, bool[3] output_mask) -> (Tensor, Tensor, Tensor)
    doc: Like `native_layer_norm_backward`, for `native_group_norm`.
    kernels:
      CompositeImplicitAutograd: composite::group_norm_backward
      Autograd: composite::group_norm_backward
      CPU: cpu::group_norm_backward
    calls: [add.Tensor, contiguous, mean.dim, mul.Scalar, mul.Tensor, reshape, sub.Tensor, sum.dim_IntList, to.dtype,
            view]

  - schema: >-
      max_pool2d_with_indices_backward(Tensor grad_output, Tensor self, int[2] kernel_size, int[2] stride, int[2]
      padding, int[2] dilation, bool ceil_mode, Tensor indices) -> Tensor
    doc: The gradient of `max_pool2d_with_indices`, from the indices that it gave.
    kernels:
      CompositeImplicitAutograd: composite::max_pool2d_backward
      Autograd: composite::max_pool2d_backward
      CPU: cpu::max_pool2d_backward
    calls: [contiguous, reshape, scatter_add, to.dtype, view, zeros]

  - schema: >-
      avg_pool2d_backward(Tensor grad_output, Tensor self, int[2] kernel_size, int[2] stride, int[2] padding, bool
      ceil_mode, bool count_include_pad, int? divisor_override) -> Tensor
    doc: The gradient of `avg_pool2d`.
    kernels:
      CompositeImplicitAutograd: CompositeAdjoints::avg_pool2d
      Autograd: CompositeAdjoints::avg_pool2d
      CPU: CpuAdjoints::avg_pool2d
    calls: &adjoint [_to_copy, contiguous, index_add, index_select, mul.Tensor, to.dtype, zeros]

  - schema: _adaptive_avg_pool2d_backward(Tensor grad_output, Tensor self) -> Tensor
    doc: The gradient of `_adaptive_avg_pool2d`.
    kernels:
      CompositeImplicitAutograd: CompositeAdjoints::adaptive_avg_pool2d
      Autograd: CompositeAdjoints::adaptive_avg_pool2d
      CPU: CpuAdjoints::adaptive_avg_pool2d
    calls: *adjoint

  - schema: >-
      upsample_nearest2d_backward(Tensor grad_output, SymInt[2] output_size, SymInt[4] input_size, float?
      scales_h=None, float? scales_w=None) -> Tensor
    doc: The gradient of `upsample_nearest2d`.
    kernels:
      CompositeImplicitAutograd: CompositeAdjoints::upsample_nearest2d
      Autograd: CompositeAdjoints::upsample_nearest2d
      CPU: CpuAdjoints::upsample_nearest2d
    calls: *adjoint

  - schema: >-
      upsample_bilinear2d_backward(Tensor grad_output, SymInt[2] output_size, SymInt[4] input_size, bool
      align_corners, float? scales_h=None, float? scales_w=None) -> Tensor
    doc: The gradient of `upsample_bilinear2d`.
    kernels:
      CompositeImplicitAutograd: CompositeAdjoints::upsample_bilinear2d
      Autograd: CompositeAdjoints::upsample_bilinear2d
      CPU: CpuAdjoints::upsample_bilinear2d
    calls: *adjoint

  - schema: reflection_pad2d_backward(Tensor grad_output, Tensor self, SymInt[4] padding) -> Tensor
    doc: The gradient of `reflection_pad2d`.
    kernels:
      CompositeImplicitAutograd: CompositeAdjoints::reflection_pad2d
      Autograd: CompositeAdjoints::reflection_pad2d
      CPU: CpuAdjoints::reflection_pad2d
    calls: *adjoint

  - schema: replication_pad2d_backward(Tensor grad_output, Tensor self, SymInt[4] padding) -> Tensor
    doc: The gradient of `replication_pad2d`.
    kernels:
      CompositeImplicitAutograd: CompositeAdjoints::replication_pad2d
      Autograd: CompositeAdjoints::replication_pad2d
      CPU: CpuAdjoints::replication_pad2d
    calls: *adjoint

  - schema: >-
      embedding_dense_backward(Tensor grad_output, Tensor indices, SymInt num_weights, SymInt padding_idx, bool
      scale_grad_by_freq) -> Tensor
    doc: >-
      The gradient of the weight of `embedding`. The row `padding_idx` is 0. With `scale_grad_by_freq`, a row is the
      mean of what lands in it, not the sum.
    kernels: {CompositeImplicitAutograd: composite::embedding_backward}
    calls: [_to_copy, clamp, div.Tensor, eq.Scalar, expand, masked_fill.Scalar, ones, reshape, scatter_add, to.dtype,
            zeros]

  - schema: select_backward(Tensor grad_output, SymInt[] input_sizes, int dim, SymInt index) -> Tensor
    doc: Zeros, with `grad_output` in the part that `select` gives.
    kernels: {CompositeImplicitAutograd: composite::select_backward}
    calls: [expand, select_scatter, zeros]

  - schema: >-
      slice_backward(Tensor grad_output, SymInt[] input_sizes, int dim, SymInt start, SymInt end, SymInt step) ->
      Tensor
    doc: Zeros, with `grad_output` in the part that `slice` gives.
    kernels: {CompositeImplicitAutograd: composite::slice_backward}
    calls: [expand, slice_scatter, zeros]
