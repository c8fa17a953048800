includes: [kernels/derivatives/norms.h, kernels/plans/norms.h]
declare_kernels: true
operators:
  - schema: >-
      layer_norm(Tensor input, SymInt[] normalized_shape, Tensor? weight=None, Tensor? bias=None, float
      eps=1e-05, bool cudnn_enable=True) -> Tensor
    inputs: >-
      input = sizes(1..4); normalized_shape = input.shape[-(1..input.ndim):]; weight, bias = normalized_shape | None;
      eps = 0.1
    doc: >-
      `(input - mean) / sqrt(variance + eps) * weight + bias`, with the statistics of the last dimensions, whose
      sizes are `normalized_shape`.
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::layer_norm}

  - schema: >-
      native_layer_norm(Tensor input, SymInt[] normalized_shape, Tensor? weight, Tensor? bias, float eps) ->
      (Tensor, Tensor, Tensor)
    inputs: like layer_norm
    doc: The result of `layer_norm`, the means, and `1 / sqrt(variance + eps)`.
    dtypes: floating
    plan: plan_layer_norm
    backends: [CPU, CUDA]
    decomposes: true
    tags: [core]
    derivative:
      input, weight, bias: autograd::layer_norm_gradients(call, input, weight, bias, result1, result2)

  - schema: rms_norm(Tensor input, SymInt[] normalized_shape, Tensor? weight=None, float? eps=None) -> Tensor
    inputs: like layer_norm
    doc: >-
      `input / sqrt(mean(input * input) + eps) * weight`, over the last dimensions. `eps` defaults to the epsilon of
      the dtype that is computed in.
    dtypes: floating
    plan: plan_rms_norm
    backends: [CPU]
    kernels: {CompositeImplicitAutograd: composite::rms_norm, Autograd: composite::rms_norm}

  - schema: >-
      group_norm(Tensor input, int num_groups, Tensor? weight=None, Tensor? bias=None, float eps=1e-05, bool
      cudnn_enabled=True) -> Tensor
    inputs: >-
      num_groups = 1..3; input = tensor([N, num_groups * (1..3), *sizes(0 | 1 | 2 | 2)], strides="dense");
      weight, bias = input.shape[1:2] | None; eps = 0.1
    doc: "The result of `native_group_norm`, for an `input` of shape [batch, channels, ...]."
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::group_norm}

  - schema: >-
      native_group_norm(Tensor input, Tensor? weight, Tensor? bias, SymInt N, SymInt C, SymInt HxW, int group,
      float eps) -> (Tensor, Tensor, Tensor)
    dtypes: floating
    inputs: like group_norm; N = 0..5; C = input.shape[1]; HxW = prod(input.shape[2:]); group = num_groups
    doc: >-
      Normalises each of `N` samples in `group` groups of its `C` channels, with a weight and a bias for each
      channel. Also gives the means and `1 / sqrt(variance + eps)`.
    plan: plan_group_norm
    backends: [CPU, CUDA]
    decomposes: true
    tags: [core]
    derivative:
      input, weight, bias: autograd::group_norm_gradients(call, input, weight, result1, result2)

  - schema: >-
      batch_norm(Tensor input, Tensor? weight, Tensor? bias, Tensor? running_mean, Tensor? running_var, bool
      training, float momentum, float eps, bool cudnn_enabled) -> Tensor
    inputs: >-
      input = [extent(2)] * (2 | 3 | 4 | 4); channels = input.shape[1:2];
      weight = tensor(channels, strides="dense") | None; bias = channels | None;
      is_tracked = True | False if training else True;
      running_mean, running_var = tensor(channels, low=0.5, strides="dense", constant=True) if is_tracked else None;
      momentum = 0.25; eps = 0.1
    doc: >-
      Normalises each channel of dimension 1 by the running statistics. In training it uses those of `input`, and
      moves the running ones towards them, in place, by the fraction `momentum`.
    tags: [updates_running_stats]
    kernels: {CompositeImplicitAutograd: composite::batch_norm}

  - schema: >-
      native_batch_norm(Tensor input, Tensor? weight, Tensor? bias, Tensor? running_mean, Tensor? running_var, bool
      training, float momentum, float eps) -> (Tensor, Tensor, Tensor)
    inputs: like batch_norm
    doc: "`batch_norm`, with the three results of `_native_batch_norm_legit`. It too moves the running statistics."
    tags: [updates_running_stats]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::native_batch_norm}

  - schema: >-
      _native_batch_norm_legit(Tensor input, Tensor? weight, Tensor? bias, Tensor(a!) running_mean, Tensor(b!)
      running_var, bool training, float momentum, float eps) -> (Tensor, Tensor, Tensor)
    inputs: like batch_norm; is_tracked = True
    doc: >-
      The result of `batch_norm`, the means, and `1 / sqrt(variance + eps)`. The last two are empty unless
      `training`.
    dtypes: floating
    plan: plan_batch_norm
    backends: [CPU, CUDA]
    decomposes: true
    tags: [core]
    derivative:
      input, weight, bias: >-
        autograd::batch_norm_gradients(call, input, weight, training ? result1 : running_mean, training ? result2 :
        running_var, training)
      running_mean, running_var: none

  - schema: >-
      _native_batch_norm_legit.no_stats(Tensor input, Tensor? weight, Tensor? bias, bool training, float momentum,
      float eps) -> (Tensor, Tensor, Tensor)
    inputs: like batch_norm; training = True
    doc: "`_native_batch_norm_legit` with no running statistics. `training` must be true."
    dtypes: floating
    plan: plan_batch_norm(input, weight, bias, {}, {}, training, momentum, eps)
    backends: [CPU, CUDA]
    decomposes: true
    tags: [core]
    derivative:
      input, weight, bias: autograd::batch_norm_gradients(call, input, weight, result1, result2, true)

  - schema: >-
      _native_batch_norm_legit_no_training(Tensor input, Tensor? weight, Tensor? bias, Tensor running_mean, Tensor
      running_var, float momentum, float eps) -> (Tensor, Tensor, Tensor)
    inputs: like batch_norm; is_tracked = True
    doc: "`_native_batch_norm_legit` outside training, where it writes to no argument."
    dtypes: floating
    plan: plan_batch_norm(input, weight, bias, running_mean, running_var, false, momentum, eps)
    backends: [CPU, CUDA]
    decomposes: true
    tags: [core]
    derivative:
      input, weight, bias: autograd::batch_norm_gradients(call, input, weight, running_mean, running_var, false)

  - schema: >-
      native_layer_norm_backward(Tensor grad_out, Tensor input, SymInt[] normalized_shape, Tensor mean, Tensor rstd,
      Tensor? weight, Tensor? bias, bool[3] output_mask) -> (Tensor, Tensor, Tensor)
    inputs: >-
      like native_layer_norm; grad_out = result.shape; mean = result1; rstd = result2;
      output_mask = [True | True | False, weight != None, weight != None and bias != None]
    doc: >-
      The gradients of the input, the weight and the bias of `native_layer_norm`, from the statistics that it gave.
      One that `output_mask` leaves out has the shape [0].
    dtypes: floating
    plan: plan_layer_norm_backward
    backends: [CPU]
    tags: [core]
    kernels: {CompositeImplicitAutograd: composite::layer_norm_backward, Autograd: composite::layer_norm_backward}

  - schema: >-
      native_batch_norm_backward(Tensor grad_out, Tensor input, Tensor? weight, Tensor? running_mean, Tensor?
      running_var, Tensor? save_mean, Tensor? save_invstd, bool train, float eps, bool[3] output_mask) -> (Tensor,
      Tensor, Tensor)
    inputs: >-
      like native_batch_norm; grad_out = result.shape; save_mean = result1; save_invstd = result2; train = training;
      output_mask = [True | True | False, weight != None, weight != None and bias != None]
    doc: >-
      Like `native_layer_norm_backward`, for `batch_norm`. It reads the saved statistics if `train`, and otherwise
      the running ones.
    dtypes: floating
    plan: plan_batch_norm_backward
    backends: [CPU]
    kernels: {CompositeImplicitAutograd: composite::batch_norm_backward, Autograd: composite::batch_norm_backward}

  - schema: >-
      native_group_norm_backward(Tensor grad_out, Tensor input, Tensor mean, Tensor rstd, Tensor? weight, SymInt N,
      SymInt C, SymInt HxW, int group, bool[3] output_mask) -> (Tensor, Tensor, Tensor)
    inputs: >-
      like native_group_norm; grad_out = result.shape; mean = result1; rstd = result2;
      output_mask = [True | True | False, weight != None, weight != None and bias != None]
    doc: Like `native_layer_norm_backward`, for `native_group_norm`.
    dtypes: floating
    plan: plan_group_norm_backward
    backends: [CPU]
    tags: [core]
    kernels: {CompositeImplicitAutograd: composite::group_norm_backward, Autograd: composite::group_norm_backward}
