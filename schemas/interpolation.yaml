includes: [kernels/derivatives/images.h, kernels/plans/resampling.h]
declare_kernels: true
operators:
  - schema: upsample_linear1d(Tensor self, SymInt[1] output_size, bool align_corners, float? scales=None) -> Tensor
    inputs: like upsample_nearest1d
    doc: Resizes a batch of sequences by linear interpolation. A scale replaces the ratio of the sizes.
    forms: [out]
    dtypes: floating
    plan: plan_resize(Interpolation::Linear, 1, self, {output_size, {scales}}, align_corners)
    backends: [CPU]
    decomposes: true
    derivative:
      self: upsample_linear1d_backward(grad, output_size, self_meta.sizes(), align_corners, scales)

  - schema: >-
      upsample_linear1d.vec(Tensor input, SymInt[]? output_size, bool align_corners, float[]? scale_factors) -> Tensor
    inputs: like upsample_nearest1d.vec
    doc: "`upsample_linear1d`, either to a size or by factors."
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::upsample_linear1d}

  - schema: >-
      upsample_linear1d_backward(Tensor grad_output, SymInt[1] output_size, SymInt[3] input_size, bool align_corners,
      float? scales=None) -> Tensor
    inputs: like upsample_linear1d; grad_output = result.shape; input_size = self.shape
    doc: The gradient of `upsample_linear1d`.
    dtypes: floating
    plan: ResizeMap(Interpolation::Linear, 1, grad_output, input_size, {output_size, {scales}}, align_corners)
    backends: [CPU]
    decomposes: true
    derivative:
      grad_output: upsample_linear1d(grad, output_size, align_corners, scales)

  - schema: >-
      upsample_bilinear2d(Tensor self, SymInt[2] output_size, bool align_corners, float? scales_h=None, float?
      scales_w=None) -> Tensor
    inputs: like upsample_nearest2d
    doc: Resizes a batch of images by linear interpolation. A scale replaces the ratio of the sizes.
    forms: [out]
    dtypes: [floating, uint8]
    plan: plan_resize(Interpolation::Linear, 2, self, {output_size, {scales_h, scales_w}}, align_corners)
    backends: [CPU, CUDA]
    decomposes: true
    derivative:
      self: upsample_bilinear2d_backward(grad, output_size, self_meta.sizes(), align_corners, scales_h, scales_w)

  - schema: >-
      upsample_bilinear2d.vec(Tensor input, SymInt[]? output_size, bool align_corners, float[]? scale_factors) -> Tensor
    inputs: like upsample_nearest2d.vec
    doc: "`upsample_bilinear2d`, either to a size or by factors."
    forms: [out]
    dtypes: [floating, uint8]
    plan: >-
      plan_resize(Interpolation::Linear, 2, input, checked_resizing(2, input, output_size, scale_factors),
      align_corners)
    form_backends: [CPU]
    tags: [core]
    kernels: {CompositeImplicitAutograd: composite::upsample_bilinear2d}

  - schema: >-
      upsample_bilinear2d_backward(Tensor grad_output, SymInt[2] output_size, SymInt[4] input_size, bool align_corners,
      float? scales_h=None, float? scales_w=None) -> Tensor
    inputs: like upsample_bilinear2d; grad_output = result.shape; input_size = self.shape
    doc: The gradient of `upsample_bilinear2d`.
    dtypes: floating
    plan: >-
      ResizeMap(Interpolation::Linear, 2, grad_output, input_size, {output_size, {scales_h, scales_w}}, align_corners)
    backends: [CPU]
    decomposes: true
    derivative:
      grad_output: upsample_bilinear2d(grad, output_size, align_corners, scales_h, scales_w)

  - schema: >-
      upsample_trilinear3d(Tensor self, SymInt[3] output_size, bool align_corners, float? scales_d=None, float?
      scales_h=None, float? scales_w=None) -> Tensor
    inputs: like upsample_nearest3d
    doc: Resizes a batch of volumes by linear interpolation. A scale replaces the ratio of the sizes.
    forms: [out]
    dtypes: floating
    plan: plan_resize(Interpolation::Linear, 3, self, {output_size, {scales_d, scales_h, scales_w}}, align_corners)
    backends: [CPU]
    decomposes: true
    derivative:
      self: >-
        upsample_trilinear3d_backward(grad, output_size, self_meta.sizes(), align_corners, scales_d, scales_h, scales_w)

  - schema: >-
      upsample_trilinear3d.vec(Tensor input, SymInt[]? output_size, bool align_corners, float[]? scale_factors) ->
      Tensor
    inputs: like upsample_nearest3d.vec
    doc: "`upsample_trilinear3d`, either to a size or by factors."
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::upsample_trilinear3d}

  - schema: >-
      upsample_trilinear3d_backward(Tensor grad_output, SymInt[3] output_size, SymInt[5] input_size, bool align_corners,
      float? scales_d=None, float? scales_h=None, float? scales_w=None) -> Tensor
    inputs: like upsample_trilinear3d; grad_output = result.shape; input_size = self.shape
    doc: The gradient of `upsample_trilinear3d`.
    dtypes: floating
    plan: >-
      ResizeMap(Interpolation::Linear, 3, grad_output, input_size, {output_size, {scales_d, scales_h, scales_w}},
      align_corners)
    backends: [CPU]
    decomposes: true
    derivative:
      grad_output: upsample_trilinear3d(grad, output_size, align_corners, scales_d, scales_h, scales_w)

  - schema: >-
      upsample_bicubic2d(Tensor self, SymInt[2] output_size, bool align_corners, float? scales_h=None, float?
      scales_w=None) -> Tensor
    inputs: like upsample_nearest2d
    doc: Resizes a batch of images by cubic interpolation. A scale replaces the ratio of the sizes.
    forms: [out]
    dtypes: [floating, uint8]
    plan: plan_resize(Interpolation::Cubic, 2, self, {output_size, {scales_h, scales_w}}, align_corners)
    backends: [CPU]
    decomposes: true
    derivative:
      self: upsample_bicubic2d_backward(grad, output_size, self_meta.sizes(), align_corners, scales_h, scales_w)

  - schema: >-
      upsample_bicubic2d.vec(Tensor input, SymInt[]? output_size, bool align_corners, float[]? scale_factors) -> Tensor
    inputs: like upsample_nearest2d.vec
    doc: "`upsample_bicubic2d`, either to a size or by factors."
    dtypes: [floating, uint8]
    kernels: {CompositeImplicitAutograd: composite::upsample_bicubic2d}

  - schema: >-
      upsample_bicubic2d_backward(Tensor grad_output, SymInt[2] output_size, SymInt[4] input_size, bool align_corners,
      float? scales_h=None, float? scales_w=None) -> Tensor
    inputs: like upsample_bicubic2d; grad_output = result.shape; input_size = self.shape
    doc: The gradient of `upsample_bicubic2d`.
    dtypes: floating
    plan: >-
      ResizeMap(Interpolation::Cubic, 2, grad_output, input_size, {output_size, {scales_h, scales_w}}, align_corners)
    backends: [CPU]
    decomposes: true
    derivative:
      grad_output: upsample_bicubic2d(grad, output_size, align_corners, scales_h, scales_w)

  - schema: >-
      _upsample_bilinear2d_aa(Tensor self, SymInt[2] output_size, bool align_corners, float? scales_h=None, float?
      scales_w=None) -> Tensor
    # A scale that does not fit the sizes can leave a pixel no weights, of which PyTorch makes NaN.
    inputs: like upsample_nearest2d; scales_h, scales_w = None
    doc: >-
      Resizes a batch of images by a triangle filter, which widens as they shrink. A scale replaces the ratio of the
      sizes.
    forms: [out]
    dtypes: [floating, uint8]
    plan: plan_resize(Interpolation::AntialiasedLinear, 2, self, {output_size, {scales_h, scales_w}}, align_corners)
    backends: [CPU]
    decomposes: true
    derivative:
      self: _upsample_bilinear2d_aa_backward(grad, output_size, self_meta.sizes(), align_corners, scales_h, scales_w)

  - schema: >-
      _upsample_bilinear2d_aa.vec(Tensor input, SymInt[]? output_size, bool align_corners, float[]? scale_factors) ->
      Tensor
    inputs: like upsample_nearest2d.vec
    doc: "`_upsample_bilinear2d_aa`, either to a size or by factors."
    dtypes: [floating, uint8]
    kernels: {CompositeImplicitAutograd: composite::upsample_bilinear2d_aa}

  - schema: >-
      _upsample_bilinear2d_aa_backward(Tensor grad_output, SymInt[2] output_size, SymInt[4] input_size, bool
      align_corners, float? scales_h=None, float? scales_w=None) -> Tensor
    inputs: like _upsample_bilinear2d_aa; grad_output = result.shape; input_size = self.shape
    doc: The gradient of `_upsample_bilinear2d_aa`.
    dtypes: floating
    plan: >-
      ResizeMap(Interpolation::AntialiasedLinear, 2, grad_output, input_size, {output_size, {scales_h, scales_w}},
      align_corners)
    backends: [CPU]
    decomposes: true
    derivative:
      grad_output: _upsample_bilinear2d_aa(grad, output_size, align_corners, scales_h, scales_w)

  - schema: >-
      _upsample_bicubic2d_aa(Tensor self, SymInt[2] output_size, bool align_corners, float? scales_h=None, float?
      scales_w=None) -> Tensor
    inputs: like _upsample_bilinear2d_aa
    doc: >-
      Resizes a batch of images by a cubic filter, which widens as they shrink. A scale replaces the ratio of the sizes.
    forms: [out]
    dtypes: [floating, uint8]
    plan: plan_resize(Interpolation::AntialiasedCubic, 2, self, {output_size, {scales_h, scales_w}}, align_corners)
    backends: [CPU]
    decomposes: true
    derivative:
      self: _upsample_bicubic2d_aa_backward(grad, output_size, self_meta.sizes(), align_corners, scales_h, scales_w)

  - schema: >-
      _upsample_bicubic2d_aa.vec(Tensor input, SymInt[]? output_size, bool align_corners, float[]? scale_factors) ->
      Tensor
    inputs: like upsample_nearest2d.vec
    doc: "`_upsample_bicubic2d_aa`, either to a size or by factors."
    dtypes: [floating, uint8]
    kernels: {CompositeImplicitAutograd: composite::upsample_bicubic2d_aa}

  - schema: >-
      _upsample_bicubic2d_aa_backward(Tensor grad_output, SymInt[2] output_size, SymInt[4] input_size, bool
      align_corners, float? scales_h=None, float? scales_w=None) -> Tensor
    inputs: like _upsample_bicubic2d_aa; grad_output = result.shape; input_size = self.shape
    doc: The gradient of `_upsample_bicubic2d_aa`.
    dtypes: floating
    plan: >-
      ResizeMap(Interpolation::AntialiasedCubic, 2, grad_output, input_size, {output_size, {scales_h, scales_w}},
      align_corners)
    backends: [CPU]
    decomposes: true
    derivative:
      grad_output: _upsample_bicubic2d_aa(grad, output_size, align_corners, scales_h, scales_w)

  - schema: >-
      _upsample_lanczos2d_aa(Tensor self, SymInt[2] output_size, bool align_corners, float? scales_h=None, float?
      scales_w=None) -> Tensor
    inputs: like _upsample_bilinear2d_aa
    doc: >-
      Resizes a batch of images by a Lanczos-3 filter, which widens as they shrink. A scale replaces the ratio of the
      sizes.
    forms: [out]
    dtypes: [floating, uint8]
    plan: plan_resize(Interpolation::AntialiasedLanczos, 2, self, {output_size, {scales_h, scales_w}}, align_corners)
    backends: [CPU]
    decomposes: true
    derivative:
      self: _upsample_lanczos2d_aa_backward(grad, output_size, self_meta.sizes(), align_corners, scales_h, scales_w)

  - schema: >-
      _upsample_lanczos2d_aa.vec(Tensor input, SymInt[]? output_size, bool align_corners, float[]? scale_factors) ->
      Tensor
    inputs: like upsample_nearest2d.vec
    doc: "`_upsample_lanczos2d_aa`, either to a size or by factors."
    dtypes: [floating, uint8]
    kernels: {CompositeImplicitAutograd: composite::upsample_lanczos2d_aa}

  - schema: >-
      _upsample_lanczos2d_aa_backward(Tensor grad_output, SymInt[2] output_size, SymInt[4] input_size, bool
      align_corners, float? scales_h=None, float? scales_w=None) -> Tensor
    inputs: like _upsample_lanczos2d_aa; grad_output = result.shape; input_size = self.shape
    doc: The gradient of `_upsample_lanczos2d_aa`.
    dtypes: floating
    plan: >-
      ResizeMap(Interpolation::AntialiasedLanczos, 2, grad_output, input_size, {output_size, {scales_h, scales_w}},
      align_corners)
    backends: [CPU]
    decomposes: true
    derivative:
      grad_output: _upsample_lanczos2d_aa(grad, output_size, align_corners, scales_h, scales_w)

  - schema: >-
      _upsample_inter_area2d(Tensor self, SymInt[2] output_size, float? scales_h=None, float? scales_w=None) -> Tensor
    inputs: self = [N, C, H, W]; output_size = [1..4] * 2 | [1..11] * 2
    doc: Resizes a batch of images as OpenCV's INTER_AREA does. A scale replaces the ratio of the sizes.
    forms: [out]
    dtypes: [floating, uint8]
    plan: plan_resize(Interpolation::Area, 2, self, {output_size, {scales_h, scales_w}})
    backends: [CPU]
    decomposes: true
    derivative:
      self: autograd::area_resizing_gradient(grad, self_meta.sizes(), output_size, scales_h, scales_w)

  - schema: _upsample_inter_area2d.vec(Tensor input, SymInt[]? output_size, float[]? scale_factors) -> Tensor
    inputs: like upsample_nearest2d.vec
    doc: "`_upsample_inter_area2d`, either to a size or by factors."
    dtypes: [floating, uint8]
    kernels: {CompositeImplicitAutograd: composite::upsample_inter_area2d}
