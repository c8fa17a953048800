includes:
  - kernels/composite/gradients.h
  - kernels/composite/resampling.h
  - kernels/cpu/gradients.h
  - kernels/cpu/resampling.h
  - kernels/cuda/resampling.h
  - kernels/plans/resampling.h
operators:
  - schema: reflection_pad2d(Tensor self, SymInt[4] padding) -> Tensor
    inputs: self = sizes(3..4); padding = [0..2 | -1..1] * 4
    doc: Extends an image to the left, right, top and bottom by mirroring it in its edge. A negative amount cuts.
    forms: [out]
    kernels: {CPU: cpu::reflection_pad2d, CUDA: cuda::reflection_pad2d, Meta: meta::reflection_pad2d}
    derivative:
      self: reflection_pad2d_backward(grad, self, padding)

  - schema: reflection_pad1d(Tensor self, SymInt[2] padding) -> Tensor
    inputs: self = sizes(2..3); padding = [0..2 | -1..1] * 2
    doc: Like `reflection_pad2d`, for the last dimension only.
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::reflection_pad1d}

  - schema: replication_pad2d(Tensor self, SymInt[4] padding) -> Tensor
    inputs: self = sizes(3..4); padding = [0..2 | -1..1] * 4
    doc: Extends an image to the left, right, top and bottom by repeating its edge. A negative amount cuts.
    forms: [out]
    kernels: {CPU: cpu::replication_pad2d, CUDA: cuda::replication_pad2d, Meta: meta::replication_pad2d}
    derivative:
      self: replication_pad2d_backward(grad, self, padding)

  - schema: replication_pad1d(Tensor self, SymInt[2] padding) -> Tensor
    inputs: self = sizes(2..3); padding = [0..2 | -1..1] * 2
    doc: Like `replication_pad2d`, for the last dimension only.
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::replication_pad1d}

  - schema: upsample_nearest2d(Tensor self, SymInt[2] output_size, float? scales_h=None, float? scales_w=None) -> Tensor
    inputs: self = [N, C, H, W]; output_size = [1..11] * 2; scales_h, scales_w = None | None | 0.5..2.5
    doc: Resizes a batch of images by repeating or dropping pixels. A scale replaces the ratio of the sizes.
    forms: [out]
    kernels: {CPU: cpu::upsample_nearest2d, CUDA: cuda::upsample_nearest2d, Meta: meta::upsample_nearest2d}
    derivative:
      self: upsample_nearest2d_backward(grad, output_size, self_meta.sizes(), scales_h, scales_w)

  - schema: upsample_nearest2d.vec(Tensor input, SymInt[]? output_size, float[]? scale_factors) -> Tensor
    inputs: >-
      input = [N, C, H, W]; output_size = [1..11] * 2 | None;
      scale_factors = [0.5..2.5] * 2 if output_size == None else None
    doc: Resizes a batch of images by repeating or dropping pixels, either to a size or by factors.
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::upsample_nearest2d}

  - schema: >-
      upsample_bilinear2d(Tensor self, SymInt[2] output_size, bool align_corners, float? scales_h=None, float?
      scales_w=None) -> Tensor
    inputs: self = [N, C, H, W]; output_size = [1..11] * 2; scales_h, scales_w = None | None | 0.5..2.5
    doc: Resizes a batch of images by linear interpolation. A scale replaces the ratio of the sizes.
    forms: [out]
    kernels: {CPU: cpu::upsample_bilinear2d, CUDA: cuda::upsample_bilinear2d, Meta: meta::upsample_bilinear2d}
    derivative:
      self: upsample_bilinear2d_backward(grad, output_size, self_meta.sizes(), align_corners, scales_h, scales_w)

  - schema: >-
      upsample_bilinear2d.vec(Tensor input, SymInt[]? output_size, bool align_corners, float[]? scale_factors)
      -> Tensor
    inputs: >-
      input = [N, C, H, W]; output_size = [1..11] * 2 | None;
      scale_factors = [0.5..2.5] * 2 if output_size == None else None
    doc: Resizes a batch of images by linear interpolation, either to a size or by factors.
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::upsample_bilinear2d}

  - schema: >-
      upsample_nearest2d_backward(Tensor grad_output, SymInt[2] output_size, SymInt[4] input_size, float?
      scales_h=None, float? scales_w=None) -> Tensor
    inputs: like upsample_nearest2d; grad_output = result.shape; input_size = self.shape
    doc: The gradient of `upsample_nearest2d`.
    kernels:
      CompositeImplicitAutograd: CompositeAdjoints::upsample_nearest2d
      Autograd: CompositeAdjoints::upsample_nearest2d
      CPU: CpuAdjoints::upsample_nearest2d

  - schema: >-
      upsample_bilinear2d_backward(Tensor grad_output, SymInt[2] output_size, SymInt[4] input_size, bool
      align_corners, float? scales_h=None, float? scales_w=None) -> Tensor
    inputs: like upsample_bilinear2d; grad_output = result.shape; input_size = self.shape
    doc: The gradient of `upsample_bilinear2d`.
    kernels:
      CompositeImplicitAutograd: CompositeAdjoints::upsample_bilinear2d
      Autograd: CompositeAdjoints::upsample_bilinear2d
      CPU: CpuAdjoints::upsample_bilinear2d

  - schema: reflection_pad2d_backward(Tensor grad_output, Tensor self, SymInt[4] padding) -> Tensor
    inputs: like reflection_pad2d; grad_output = result.shape
    doc: The gradient of `reflection_pad2d`.
    kernels:
      CompositeImplicitAutograd: CompositeAdjoints::reflection_pad2d
      Autograd: CompositeAdjoints::reflection_pad2d
      CPU: CpuAdjoints::reflection_pad2d

  - schema: replication_pad2d_backward(Tensor grad_output, Tensor self, SymInt[4] padding) -> Tensor
    inputs: like replication_pad2d; grad_output = result.shape
    doc: The gradient of `replication_pad2d`.
    kernels:
      CompositeImplicitAutograd: CompositeAdjoints::replication_pad2d
      Autograd: CompositeAdjoints::replication_pad2d
      CPU: CpuAdjoints::replication_pad2d
