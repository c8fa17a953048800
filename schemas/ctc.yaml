includes: [kernels/derivatives/ctc.h, kernels/plans/ctc.h]
declare_kernels: true
operators:
  - schema: >-
      ctc_loss.IntList(Tensor log_probs, Tensor targets, int[] input_lengths, int[] target_lengths, int blank=0, int
      reduction=1, bool zero_infinity=False) -> Tensor
    inputs: >-
      frames = T if large else 5..7; batch = 32 if large else 1..3; classes = 40 if large else 2..4;
      longest = 40 if large else 3; log_probs = tensor([frames, batch, classes], -3, 0);
      targets = tensor([batch, max(longest, 3)], 1, classes - 1, dtype="int64"); input_lengths = [4..frames] * batch;
      target_lengths = [0..longest] * batch; blank = 0; reduction = 0..2
    doc: >-
      Minus the logarithm of the probability of each sample's `targets`, over all ways to spread them over its frames
      with repeats and blanks. `log_probs` has the shape [frames, batch, classes] or [frames, classes]. `targets` has a
      row for each sample, or all of theirs in one. A mean first divides each loss by its number of targets.
    tags: [checks_elements]
    dtypes: [float32, float64]
    kernels: {CompositeImplicitAutograd: composite::ctc_loss}

  - schema: >-
      ctc_loss.Tensor(Tensor log_probs, Tensor targets, Tensor input_lengths, Tensor target_lengths, int blank=0, int
      reduction=1, bool zero_infinity=False) -> Tensor
    inputs: >-
      like ctc_loss.IntList; input_lengths = tensor([batch], 4, frames, dtype="int64");
      target_lengths = index([batch], longest + 1)
    doc: "`ctc_loss`, with lengths that it reads on the host. They may be on any device."
    tags: [checks_elements, dynamic_output_shape]
    mixes_devices: true
    dtypes: [float32, float64]
    kernels: {CompositeImplicitAutograd: composite::ctc_loss_of_tensors}

  # With a target, `log_alpha` holds infinities, and has no slope. The gradient check of `ctc_loss` has targets.
  - schema: >-
      _ctc_loss(Tensor log_probs, Tensor targets, int[] input_lengths, int[] target_lengths, int blank=0, bool
      zero_infinity=False) -> (Tensor, Tensor)
    inputs: >-
      like ctc_loss.IntList; longest = 0 if smooth else 40 if large else 3;
      input_lengths = [frames if smooth else 4..frames] * batch
    doc: >-
      The loss of each sample, and the logarithm of the probability of each state in each frame, of shape [batch,
      frames, states]. It leaves `zero_infinity` to `ctc_loss`.
    tags: [checks_elements, dynamic_output_shape]
    dtypes: [float32, float64]
    plan: plan_ctc
    backends: [CPU]
    kernels: {CompositeExplicitAutograd: composite::ctc_recursion}
    derivative:
      log_probs: autograd::ctc_gradient(call, log_probs, targets, input_lengths, target_lengths, result, result1)

  - schema: >-
      _ctc_loss.Tensor(Tensor log_probs, Tensor targets, Tensor input_lengths, Tensor target_lengths, int blank=0, bool
      zero_infinity=False) -> (Tensor, Tensor)
    inputs: >-
      like ctc_loss.Tensor; longest = 0 if smooth else 40 if large else 3;
      input_lengths = tensor([batch], frames if smooth else 4, frames, dtype="int64")
    doc: "`_ctc_loss`, with lengths that it reads on the host."
    tags: [checks_elements, dynamic_output_shape]
    mixes_devices: true
    dtypes: [float32, float64]
    kernels: {CompositeExplicitAutograd: composite::ctc_forward_of_tensors}
    derivative:
      log_probs: autograd::ctc_gradient(call, log_probs, targets, input_lengths, target_lengths, result, result1)

  - schema: >-
      _ctc_loss_backward(Tensor grad, Tensor log_probs, Tensor targets, int[] input_lengths, int[] target_lengths,
      Tensor neg_log_likelihood, Tensor log_alpha, int blank, bool zero_infinity=False) -> Tensor
    inputs: like _ctc_loss; grad = result.shape; neg_log_likelihood = result; log_alpha = result1
    doc: The gradient of `_ctc_loss` for the scores of which `log_probs` is the `log_softmax`.
    tags: [checks_elements]
    dtypes: [float32, float64]
    plan: plan_ctc_backward
    backends: [CPU]
    derivative: none

  - schema: >-
      _ctc_loss_backward.Tensor(Tensor grad, Tensor log_probs, Tensor targets, Tensor input_lengths, Tensor
      target_lengths, Tensor neg_log_likelihood, Tensor log_alpha, int blank, bool zero_infinity=False) -> Tensor
    inputs: like _ctc_loss.Tensor; grad = result.shape; neg_log_likelihood = result; log_alpha = result1
    doc: "`_ctc_loss_backward`, with lengths that it reads on the host."
    tags: [checks_elements, dynamic_output_shape]
    mixes_devices: true
    dtypes: [float32, float64]
    kernels: {CompositeExplicitAutograd: composite::ctc_backward_of_tensors}
    derivative: none
