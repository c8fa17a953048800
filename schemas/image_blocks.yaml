includes: [kernels/plans/image_blocks.h]
declare_kernels: true
operators:
  - schema: pixel_shuffle(Tensor self, int upscale_factor) -> Tensor
    inputs: upscale_factor = 1..3; self = [*sizes(0 | 1 | 1 | 2), (1..3) * upscale_factor * upscale_factor, H, W]
    doc: Turns each square number of channels into one channel, whose pixels they take in turn, in squares.
    forms: [out]
    dtypes: all
    plan: plan_pixel_shuffle
    backends: [CPU]
    decomposes: true
    derivative:
      self: pixel_unshuffle(grad, upscale_factor)

  - schema: pixel_unshuffle(Tensor self, int downscale_factor) -> Tensor
    # None is empty, since PyTorch would return that as it is.
    inputs: >-
      downscale_factor = 1..3;
      self = [*[max(N, 1)] * (0 | 1 | 1 | 2), max(C, 1), (1..3) * downscale_factor, (1..3) * downscale_factor]
    doc: The inverse of `pixel_shuffle`.
    forms: [out]
    dtypes: all
    plan: plan_pixel_unshuffle
    backends: [CPU]
    decomposes: true
    derivative:
      self: pixel_shuffle(grad, downscale_factor)

  - schema: channel_shuffle(Tensor self, SymInt groups) -> Tensor
    inputs: groups = 1..3; self = [N, groups * (1..3), *sizes(1..3)]
    doc: Divides the channels of dimension 1 into `groups`, and takes one of each group in turn.
    forms: [out]
    dtypes: all
    plan: plan_channel_shuffle
    backends: [CPU]
    decomposes: true
    derivative:
      self: channel_shuffle(grad, std::max<std::int64_t>(grad.size(1) / groups, 1))

  - schema: im2col(Tensor self, int[2] kernel_size, int[2] dilation, int[2] padding, int[2] stride) -> Tensor
    inputs: >-
      batch = [N] | []; image = [extent(1)] * 2; self = [*batch, C, *image]; kernel_size = [1..3] * 2; dilation = [1..2]
      * 2; padding = [0..2] * 2; stride = [1..3] * 2
    doc: >-
      Copies each sliding block of an image, which is padded with zeros, into a column: [channels * kernel, blocks].
    forms: [out]
    tags: [complex_gradient]
    dtypes: [floating, complex, bool]
    plan: plan_im2col
    backends: [CPU]
    decomposes: true
    derivative:
      self: col2im(grad, self_meta.sizes().last(2), kernel_size, dilation, padding, stride)

  - schema: >-
      col2im(Tensor self, SymInt[2] output_size, int[2] kernel_size, int[2] dilation, int[2] padding, int[2] stride) ->
      Tensor
    inputs: >-
      batch = [N] | []; output_size = [extent(1)] * 2; kernel_size = [1..3] * 2; dilation = [1..2] * 2; padding = [0..2]
      * 2; stride = [1..3] * 2; blocks = [max((output_size[i] + 2 * padding[i] - dilation[i] * (kernel_size[i] - 1) - 1)
      // stride[i] + 1, 0) for i in [0, 1]]; self = [*batch, (1..3) * prod(kernel_size), prod(blocks)]
    doc: The adjoint of `im2col`, which adds each column to its block of an image of zeros.
    forms: [out]
    tags: [core, complex_gradient]
    dtypes: [floating, complex, bool]
    plan: plan_col2im
    backends: [CPU]
    decomposes: true
    derivative:
      self: im2col(grad, kernel_size, dilation, padding, stride)
