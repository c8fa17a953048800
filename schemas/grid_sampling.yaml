includes: [kernels/derivatives/images.h, kernels/plans/grid_sampling.h]
declare_kernels: true
operators:
  - schema: >-
      grid_sampler_2d(Tensor input, Tensor grid, int interpolation_mode, int padding_mode, bool align_corners) -> Tensor
    inputs: >-
      rank = 2; input = [N, C, *sizes(rank)]; grid = tensor([N, *[1..4] * rank, rank], -1.5, 1.5); interpolation_mode,
      padding_mode = 0..2
    doc: >-
      Reads a batch of images at the points of `grid`, whose last dimension holds x and y, from -1 to 1 across an image.
      `interpolation_mode` is 0 for linear, 1 for nearest or 2 for cubic. Outside the image, `padding_mode` is 0 for
      zeros, 1 for its border or 2 for its reflection.
    forms: [out]
    dtypes: floating
    plan: plan_grid_sample(2, input, grid, interpolation_mode, padding_mode, align_corners)
    backends: [CPU]
    decomposes: true
    tags: [core]
    derivative:
      input, grid: autograd::grid_sampler_gradients(call, input, grid)

  - schema: >-
      grid_sampler_3d(Tensor input, Tensor grid, int interpolation_mode, int padding_mode, bool align_corners) -> Tensor
    inputs: like grid_sampler_2d; rank = 3
    doc: Like `grid_sampler_2d`, for volumes and points of x, y and z.
    forms: [out]
    dtypes: floating
    plan: plan_grid_sample(3, input, grid, interpolation_mode, padding_mode, align_corners)
    backends: [CPU]
    decomposes: true
    derivative:
      input, grid: autograd::grid_sampler_gradients(call, input, grid)

  - schema: >-
      grid_sampler(Tensor input, Tensor grid, int interpolation_mode, int padding_mode, bool align_corners) -> Tensor
    inputs: like grid_sampler_2d; rank = 2..3
    doc: "`grid_sampler_2d` or `grid_sampler_3d`, by the dimensions of `input`."
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::grid_sampler}

  - schema: >-
      grid_sampler_2d_backward(Tensor grad_output, Tensor input, Tensor grid, int interpolation_mode, int padding_mode,
      bool align_corners, bool[2] output_mask) -> (Tensor, Tensor)
    inputs: like grid_sampler_2d; grad_output = result.shape; output_mask = [True | True | False, True]
    doc: >-
      The gradients of the input and the grid of `grid_sampler_2d`. The first has the shape [0] if `output_mask` leaves
      it out.
    dtypes: floating
    plan: >-
      plan_grid_sample_backward(grad_output, input, grid, plan_grid_sample(2, input, grid, interpolation_mode,
      padding_mode, align_corners), output_mask)
    backends: [CPU]
    kernels:
      CompositeImplicitAutograd: composite::grid_sampler_2d_backward
      Autograd: composite::grid_sampler_2d_backward

  - schema: >-
      grid_sampler_3d_backward(Tensor grad_output, Tensor input, Tensor grid, int interpolation_mode, int padding_mode,
      bool align_corners, bool[2] output_mask) -> (Tensor, Tensor)
    inputs: like grid_sampler_3d; grad_output = result.shape; output_mask = [True | True | False, True]
    doc: >-
      The gradients of the input and the grid of `grid_sampler_3d`. The first has the shape [0] if `output_mask` leaves
      it out.
    dtypes: floating
    plan: >-
      plan_grid_sample_backward(grad_output, input, grid, plan_grid_sample(3, input, grid, interpolation_mode,
      padding_mode, align_corners), output_mask)
    backends: [CPU]
    kernels:
      CompositeImplicitAutograd: composite::grid_sampler_3d_backward
      Autograd: composite::grid_sampler_3d_backward

  - schema: affine_grid_generator(Tensor theta, SymInt[] size, bool align_corners) -> Tensor
    inputs: rank = 2..3; theta = [N, rank, rank + 1]; size = [N, C, *[1..4] * rank]
    doc: >-
      The grid for `grid_sampler` that each of the affine maps `theta` makes of the pixels of images of the shape
      `size`.
    forms: [out]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::affine_grid_generator}
