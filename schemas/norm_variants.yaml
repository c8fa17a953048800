declare_kernels: true
operators:
  - schema: >-
      instance_norm(Tensor input, Tensor? weight, Tensor? bias, Tensor? running_mean, Tensor? running_var, bool
      use_input_stats, float momentum, float eps, bool cudnn_enabled) -> Tensor
    inputs: like batch_norm; input = [N, 1..5, *[2..5] * (1..3)]; training = use_input_stats
    doc: >-
      Normalises each channel of each sample by the running statistics. If `use_input_stats` it uses its own, and moves
      the running ones towards their mean, in place.
    tags: [updates_running_stats]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::instance_norm}

  - schema: >-
      _native_batch_norm_legit_functional(Tensor input, Tensor? weight, Tensor? bias, Tensor running_mean, Tensor
      running_var, bool training, float momentum, float eps) -> (Tensor, Tensor, Tensor, Tensor running_mean_out, Tensor
      running_var_out)
    inputs: like _native_batch_norm_legit; training = False if smooth else True | False
    doc: >-
      `_native_batch_norm_legit`, which here leaves the running statistics alone, and returns their new values. Those
      have no gradient.
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::batch_norm_functional}

  - schema: >-
      _batch_norm_no_update(Tensor input, Tensor? weight, Tensor? bias, Tensor? running_mean, Tensor? running_var, float
      momentum, float eps) -> (Tensor, Tensor, Tensor, Tensor)
    inputs: like _native_batch_norm_legit_no_training; weight = tensor(channels, strides="dense")
    doc: The results of `_native_batch_norm_legit_no_training`, and an empty reserve.
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::batch_norm_no_update}
