includes:
  - kernels/composite/image_maps.h
  - kernels/plans/resampling.h
declare_kernels: true
operators:
  - schema: reflection_pad2d(Tensor self, SymInt[4] padding) -> Tensor
    inputs: self = sizes(3..4); padding = [0..2 | -1..1] * 4
    doc: Extends an image to the left, right, top and bottom by mirroring it in its edge. A negative amount cuts.
    forms: [out]
    dtypes: [numeric, complex, uint16, uint32, uint64, float8_e4m3fn, float8_e5m2]
    plan: plan_edge_padding(EdgeMode::Reflect, 2, self, padding)
    backends: [CPU, CUDA]
    derivative:
      self: reflection_pad2d_backward(grad, self, padding)

  - schema: reflection_pad1d(Tensor self, SymInt[2] padding) -> Tensor
    inputs: self = sizes(2..3); padding = [0..2 | -1..1] * 2
    doc: Like `reflection_pad2d`, for the last dimension only.
    forms: [out]
    dtypes: [numeric, complex, uint16, uint32, uint64, float8_e4m3fn, float8_e5m2]
    plan: plan_edge_padding(EdgeMode::Reflect, 1, self, padding)
    form_backends: [CPU]
    kernels: {CompositeImplicitAutograd: composite::reflection_pad1d}

  - schema: replication_pad2d(Tensor self, SymInt[4] padding) -> Tensor
    inputs: self = sizes(3..4); padding = [0..2 | -1..1] * 4
    doc: Extends an image to the left, right, top and bottom by repeating its edge. A negative amount cuts.
    forms: [out]
    dtypes: [numeric, complex, uint16, uint32, uint64, float8_e4m3fn, float8_e5m2]
    plan: plan_edge_padding(EdgeMode::Replicate, 2, self, padding)
    backends: [CPU, CUDA]
    derivative:
      self: replication_pad2d_backward(grad, self, padding)

  - schema: replication_pad1d(Tensor self, SymInt[2] padding) -> Tensor
    inputs: self = sizes(2..3); padding = [0..2 | -1..1] * 2
    doc: Like `replication_pad2d`, for the last dimension only.
    forms: [out]
    dtypes: [numeric, complex, uint16, uint32, uint64, float8_e4m3fn, float8_e5m2]
    plan: plan_edge_padding(EdgeMode::Replicate, 1, self, padding)
    form_backends: [CPU]
    kernels: {CompositeImplicitAutograd: composite::replication_pad1d}

  - schema: upsample_nearest2d(Tensor self, SymInt[2] output_size, float? scales_h=None, float? scales_w=None) -> Tensor
    inputs: self = [N, C, H, W]; output_size = [1..11] * 2; scales_h, scales_w = None | None | 0.5..2.5
    doc: Resizes a batch of images by repeating or dropping pixels. A scale replaces the ratio of the sizes.
    forms: [out]
    dtypes: [floating, uint8]
    plan: plan_resize(Interpolation::Nearest, self, {Dims(output_size), scales_h, scales_w})
    backends: [CPU, CUDA]
    derivative:
      self: upsample_nearest2d_backward(grad, output_size, self_meta.sizes(), scales_h, scales_w)

  - schema: upsample_nearest2d.vec(Tensor input, SymInt[]? output_size, float[]? scale_factors) -> Tensor
    inputs: >-
      input = [N, C, H, W]; output_size = [1..11] * 2 | None;
      scale_factors = [0.5..2.5] * 2 if output_size == None else None
    doc: Resizes a batch of images by repeating or dropping pixels, either to a size or by factors.
    forms: [out]
    dtypes: [floating, uint8]
    plan: plan_resize(Interpolation::Nearest, input, checked_resizing(input, output_size, scale_factors))
    form_backends: [CPU]
    kernels: {CompositeImplicitAutograd: composite::upsample_nearest2d}

  - schema: >-
      upsample_bilinear2d(Tensor self, SymInt[2] output_size, bool align_corners, float? scales_h=None, float?
      scales_w=None) -> Tensor
    inputs: self = [N, C, H, W]; output_size = [1..11] * 2; scales_h, scales_w = None | None | 0.5..2.5
    doc: Resizes a batch of images by linear interpolation. A scale replaces the ratio of the sizes.
    forms: [out]
    dtypes: [floating, uint8]
    plan: plan_resize(Interpolation::Linear, self, {Dims(output_size), scales_h, scales_w}, align_corners)
    backends: [CPU, CUDA]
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
    dtypes: [floating, uint8]
    plan: >-
      plan_resize(Interpolation::Linear, input, checked_resizing(input, output_size, scale_factors), align_corners)
    form_backends: [CPU]
    kernels: {CompositeImplicitAutograd: composite::upsample_bilinear2d}

  - schema: >-
      upsample_nearest2d_backward(Tensor grad_output, SymInt[2] output_size, SymInt[4] input_size, float?
      scales_h=None, float? scales_w=None) -> Tensor
    inputs: like upsample_nearest2d; grad_output = result.shape; input_size = self.shape
    doc: The gradient of `upsample_nearest2d`.
    dtypes: floating
    plan: plan_nearest_backward
    backends: [CPU]
    kernels:
      CompositeImplicitAutograd: composite::Adjoint<plan_nearest_backward>::kernel
      Autograd: composite::Adjoint<plan_nearest_backward>::kernel

  - schema: >-
      upsample_bilinear2d_backward(Tensor grad_output, SymInt[2] output_size, SymInt[4] input_size, bool
      align_corners, float? scales_h=None, float? scales_w=None) -> Tensor
    inputs: like upsample_bilinear2d; grad_output = result.shape; input_size = self.shape
    doc: The gradient of `upsample_bilinear2d`.
    dtypes: floating
    plan: plan_bilinear_backward
    backends: [CPU]
    kernels:
      CompositeImplicitAutograd: composite::Adjoint<plan_bilinear_backward>::kernel
      Autograd: composite::Adjoint<plan_bilinear_backward>::kernel

  - schema: reflection_pad2d_backward(Tensor grad_output, Tensor self, SymInt[4] padding) -> Tensor
    inputs: like reflection_pad2d; grad_output = result.shape
    doc: The gradient of `reflection_pad2d`.
    dtypes: floating
    plan: plan_padding_backward<EdgeMode::Reflect>
    backends: [CPU]
    kernels:
      CompositeImplicitAutograd: composite::Adjoint<plan_padding_backward<EdgeMode::Reflect>>::kernel
      Autograd: composite::Adjoint<plan_padding_backward<EdgeMode::Reflect>>::kernel

  - schema: replication_pad2d_backward(Tensor grad_output, Tensor self, SymInt[4] padding) -> Tensor
    inputs: like replication_pad2d; grad_output = result.shape
    doc: The gradient of `replication_pad2d`.
    dtypes: floating
    plan: plan_padding_backward<EdgeMode::Replicate>
    backends: [CPU]
    kernels:
      CompositeImplicitAutograd: composite::Adjoint<plan_padding_backward<EdgeMode::Replicate>>::kernel
      Autograd: composite::Adjoint<plan_padding_backward<EdgeMode::Replicate>>::kernel
