includes: [kernels/composite/optimizers.h, kernels/cpu/optimizers.h]
operators:
  - schema: >-
      _fused_sgd_(Tensor(a!)[] self, Tensor(b!)[] grads, Tensor(c!)[] momentum_buffer_list, *, float weight_decay, float
      momentum, float lr, float dampening, bool nesterov, bool maximize, bool is_first_step, Tensor? grad_scale=None,
      Tensor? found_inf=None) -> ()
    inputs: >-
      shapes = [sizes(0..2) | [37]] * (1..3); self, grads = [tensor(shape, strides="contiguous") for shape in shapes];
      lr = 0.125; weight_decay = 0.0 | 0.25; grad_scale = tensor([], 2, 4, "float32") | None; found_inf = tensor([], 0,
      0, "float32") | tensor([], 1, 1, "float32") | None; momentum = 0.0 | 0.75; dampening = 0.0 | 0.25;
      momentum_buffer_list = [tensor(shape, strides="contiguous") for shape in shapes] if momentum > 0 else []
    doc: >-
      A step of stochastic gradient descent on each of `self`. `grads` are first divided by any `grad_scale`, in place.
      If `found_inf` is 1, nothing changes.
    dtypes: floating
    kernels: {CPU: cpu::optimizer_step, CompositeExplicitAutograd: composite::optimizer_step}

  - schema: >-
      _fused_sgd_.tensor_lr(Tensor(a!)[] self, Tensor(b!)[] grads, Tensor(c!)[] momentum_buffer_list, *, float
      weight_decay, float momentum, Tensor lr, float dampening, bool nesterov, bool maximize, bool is_first_step,
      Tensor? grad_scale=None, Tensor? found_inf=None) -> ()
    inputs: like _fused_sgd_; lr = tensor([], 0.125, 0.5, "float32")
    doc: "`_fused_sgd_` with the learning rate in a tensor."
    dtypes: floating
    kernels: {CPU: cpu::optimizer_step, CompositeExplicitAutograd: composite::optimizer_step}

  - schema: >-
      _fused_adam_(Tensor(a!)[] self, Tensor(b!)[] grads, Tensor(c!)[] exp_avgs, Tensor(d!)[] exp_avg_sqs, Tensor(e!)[]
      max_exp_avg_sqs, Tensor[] state_steps, *, float lr, float beta1, float beta2, float weight_decay, float eps, bool
      amsgrad, bool maximize, Tensor? grad_scale=None, Tensor? found_inf=None) -> ()
    inputs: >-
      like _fused_sgd_; exp_avgs = [tensor(shape, strides="contiguous") for shape in shapes]; exp_avg_sqs =
      [tensor(shape, 0, strides="contiguous") for shape in shapes]; max_exp_avg_sqs = [tensor(shape, 0,
      strides="contiguous") for shape in shapes] if amsgrad else []; beta1 = 0.75 | 0.25; beta2 = 0.875; state_steps =
      [tensor([], 1, 4, "float32") for shape in shapes]; eps = 0.125
    doc: >-
      A step of Adam, which `state_steps` has already counted. `grad_scale` and `found_inf` are as for `_fused_sgd_`.
    dtypes: floating
    kernels: {CPU: cpu::optimizer_step, CompositeExplicitAutograd: composite::optimizer_step}

  - schema: >-
      _fused_adam_.tensor_lr(Tensor(a!)[] self, Tensor(b!)[] grads, Tensor(c!)[] exp_avgs, Tensor(d!)[] exp_avg_sqs,
      Tensor(e!)[] max_exp_avg_sqs, Tensor[] state_steps, *, Tensor lr, float beta1, float beta2, float weight_decay,
      float eps, bool amsgrad, bool maximize, Tensor? grad_scale=None, Tensor? found_inf=None) -> ()
    inputs: like _fused_adam_; lr = tensor([], 0.125, 0.5, "float32")
    doc: "`_fused_adam_` with the learning rate in a tensor."
    dtypes: floating
    kernels: {CPU: cpu::optimizer_step, CompositeExplicitAutograd: composite::optimizer_step}

  - schema: >-
      _fused_adamw_(Tensor(a!)[] self, Tensor(b!)[] grads, Tensor(c!)[] exp_avgs, Tensor(d!)[] exp_avg_sqs, Tensor(e!)[]
      max_exp_avg_sqs, Tensor[] state_steps, *, float lr, float beta1, float beta2, float weight_decay, float eps, bool
      amsgrad, bool maximize, Tensor? grad_scale=None, Tensor? found_inf=None) -> ()
    inputs: like _fused_adam_
    doc: "`_fused_adam_` with a `weight_decay` that shrinks `self`, and leaves the gradient alone."
    dtypes: floating
    kernels: {CPU: cpu::optimizer_step, CompositeExplicitAutograd: composite::optimizer_step}

  - schema: >-
      _fused_adamw_.tensor_lr(Tensor(a!)[] self, Tensor(b!)[] grads, Tensor(c!)[] exp_avgs, Tensor(d!)[] exp_avg_sqs,
      Tensor(e!)[] max_exp_avg_sqs, Tensor[] state_steps, *, Tensor lr, float beta1, float beta2, float weight_decay,
      float eps, bool amsgrad, bool maximize, Tensor? grad_scale=None, Tensor? found_inf=None) -> ()
    inputs: like _fused_adamw_; lr = tensor([], 0.125, 0.5, "float32")
    doc: "`_fused_adamw_` with the learning rate in a tensor."
    dtypes: floating
    kernels: {CPU: cpu::optimizer_step, CompositeExplicitAutograd: composite::optimizer_step}

  - schema: >-
      _fused_adagrad_(Tensor(a!)[] self, Tensor(b!)[] grads, Tensor(c!)[] state_sums, Tensor(d!)[] state_steps, *, float
      lr, float lr_decay, float weight_decay, float eps, bool maximize, Tensor? grad_scale=None, Tensor? found_inf=None)
      -> ()
    inputs: >-
      like _fused_sgd_; state_sums = [tensor(shape, 0, strides="contiguous") for shape in shapes]; lr_decay = 0.0 |
      0.25; state_steps = [tensor([], 1, 4, "float32") for shape in shapes]; eps = 0.125
    doc: >-
      A step of Adagrad, which `state_steps` has already counted. `grad_scale` and `found_inf` are as for `_fused_sgd_`.
    dtypes: floating
    kernels: {CPU: cpu::optimizer_step, CompositeExplicitAutograd: composite::optimizer_step}

  - schema: >-
      _fused_adagrad_.tensor_lr(Tensor(a!)[] self, Tensor(b!)[] grads, Tensor(c!)[] state_sums, Tensor[] state_steps, *,
      Tensor lr, float lr_decay, float weight_decay, float eps, bool maximize, Tensor? grad_scale=None, Tensor?
      found_inf=None) -> ()
    inputs: like _fused_adagrad_; lr = tensor([], 0.125, 0.5, "float32")
    doc: "`_fused_adagrad_` with the learning rate in a tensor."
    dtypes: floating
    kernels: {CPU: cpu::optimizer_step, CompositeExplicitAutograd: composite::optimizer_step}

  - schema: >-
      _amp_foreach_non_finite_check_and_unscale_(Tensor(a!)[] self, Tensor(b!) found_inf, Tensor inv_scale) -> ()
    inputs: >-
      self = [sizes(0..3)] * (1..3); found_inf = tensor([] | [1], 0, 0, "float32");
      inv_scale = tensor([] | [1], 0.125, 1, "float32")
    doc: Sets `found_inf` to 1 if an element of `self` is infinite or NaN, and multiplies `self` by `inv_scale`.
    dtypes: floating
    kernels: {CPU: cpu::check_and_unscale, CompositeExplicitAutograd: composite::check_and_unscale}

  - schema: >-
      _amp_update_scale_(Tensor(a!) self, Tensor(b!) growth_tracker, Tensor found_inf, float scale_growth_factor, float
      scale_backoff_factor, int growth_interval) -> Tensor(a!)
    inputs: >-
      self = [] | [1]; growth_tracker = tensor(self.shape, 0, 2, "int32"); growth_interval = 1..3;
      found_inf = tensor([], 0, 0) | tensor([1], 0, 1); scale_growth_factor = 2.0; scale_backoff_factor = 0.5
    doc: >-
      Shrinks the scale of a loss if `found_inf` is set. After `growth_interval` steps without that, which
      `growth_tracker` counts, it grows if it stays finite.
    dtypes: float32
    kernels: {CompositeExplicitAutograd: composite::update_scale}
