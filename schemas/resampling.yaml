includes: [kernels/plans/resampling.h]
declare_kernels: true
operators:
  - schema: reflection_pad2d(Tensor self, SymInt[4] padding) -> Tensor
    inputs: self = sizes(3..4); padding = [0..2 | -1..1] * 4
    doc: Extends an image to the left, right, top and bottom by mirroring it in its edge. A negative amount cuts.
    tags: [core, complex_gradient]
    forms: [out]
    dtypes: [numeric, complex, uint16, uint32, uint64, float8_e4m3fn, float8_e5m2]
    plan: plan_edge_padding(EdgeMode::Reflect, 2, self, padding)
    backends: [CPU, CUDA]
    decomposes: true
    derivative:
      self: reflection_pad2d_backward(grad, self, padding)

  - schema: reflection_pad1d(Tensor self, SymInt[2] padding) -> Tensor
    inputs: self = sizes(2..3); padding = [0..2 | -1..1] * 2
    doc: Like `reflection_pad2d`, for the last dimension only.
    forms: [out]
    dtypes: [numeric, complex, uint16, uint32, uint64, float8_e4m3fn, float8_e5m2]
    plan: plan_edge_padding(EdgeMode::Reflect, 1, self, padding)
    form_backends: [CPU]
    tags: [core]
    kernels: {CompositeImplicitAutograd: composite::reflection_pad1d}

  - schema: reflection_pad3d(Tensor self, SymInt[6] padding) -> Tensor
    inputs: self = sizes(4..5); padding = [0..1 | 0..2 | -1..1] * 6
    doc: Like `reflection_pad2d`, and then to the front and back of a volume.
    tags: [core, complex_gradient]
    forms: [out]
    dtypes: [numeric, complex, uint16, uint32, uint64, float8_e4m3fn, float8_e5m2]
    plan: plan_edge_padding(EdgeMode::Reflect, 3, self, padding)
    backends: [CPU, CUDA]
    decomposes: true
    derivative:
      self: reflection_pad3d_backward(grad, self, padding)

  - schema: replication_pad2d(Tensor self, SymInt[4] padding) -> Tensor
    inputs: self = sizes(3..4); padding = [0..2 | -1..1] * 4
    doc: Extends an image to the left, right, top and bottom by repeating its edge. A negative amount cuts.
    tags: [core, complex_gradient]
    forms: [out]
    dtypes: [numeric, complex, uint16, uint32, uint64, float8_e4m3fn, float8_e5m2]
    plan: plan_edge_padding(EdgeMode::Replicate, 2, self, padding)
    backends: [CPU, CUDA]
    decomposes: true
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

  - schema: replication_pad3d(Tensor self, SymInt[6] padding) -> Tensor
    inputs: self = sizes(4..5); padding = [0..1 | 0..2 | -1..1] * 6
    doc: Like `replication_pad2d`, and then to the front and back of a volume.
    tags: [core, complex_gradient]
    forms: [out]
    dtypes: [numeric, complex, uint16, uint32, uint64, float8_e4m3fn, float8_e5m2]
    plan: plan_edge_padding(EdgeMode::Replicate, 3, self, padding)
    backends: [CPU, CUDA]
    decomposes: true
    derivative:
      self: replication_pad3d_backward(grad, self, padding)

  - schema: _pad_circular(Tensor self, SymInt[] pad) -> Tensor
    inputs: rank = 1..3; self = sizes(rank + (1..2)); pad = [0..1 | 0..2 | -1..1] * (2 * rank)
    doc: Extends each of the last 1 to 3 dimensions, the last first, by its other end. A negative amount cuts.
    dtypes: all
    plan: plan_circular_padding
    backends: [CPU, CUDA]
    kernels: {CompositeImplicitAutograd: composite::pad_circular, Autograd: composite::pad_circular}

  - schema: reflection_pad1d_backward(Tensor grad_output, Tensor self, SymInt[2] padding) -> Tensor
    inputs: like reflection_pad1d; grad_output = result.shape
    doc: The gradient of `reflection_pad1d`.
    tags: [complex_gradient]
    dtypes: [floating, complex]
    plan: PaddingMap(EdgeMode::Reflect, 1, grad_output, self, padding)
    backends: [CPU]
    decomposes: true
    complex: composite::complex_reflection_pad1d_backward
    derivative:
      grad_output: reflection_pad1d(grad, padding)
      self: none

  - schema: reflection_pad2d_backward(Tensor grad_output, Tensor self, SymInt[4] padding) -> Tensor
    inputs: like reflection_pad2d; grad_output = result.shape
    doc: The gradient of `reflection_pad2d`.
    tags: [complex_gradient]
    dtypes: [floating, complex]
    plan: PaddingMap(EdgeMode::Reflect, 2, grad_output, self, padding)
    backends: [CPU]
    decomposes: true
    complex: composite::complex_reflection_pad2d_backward
    derivative:
      grad_output: reflection_pad2d(grad, padding)
      self: none

  - schema: reflection_pad3d_backward(Tensor grad_output, Tensor self, SymInt[6] padding) -> Tensor
    inputs: like reflection_pad3d; grad_output = result.shape
    doc: The gradient of `reflection_pad3d`.
    tags: [complex_gradient]
    dtypes: [floating, complex]
    plan: PaddingMap(EdgeMode::Reflect, 3, grad_output, self, padding)
    backends: [CPU]
    decomposes: true
    complex: composite::complex_reflection_pad3d_backward
    derivative:
      grad_output: reflection_pad3d(grad, padding)
      self: none

  - schema: replication_pad1d_backward(Tensor grad_output, Tensor self, SymInt[2] padding) -> Tensor
    inputs: like replication_pad1d; grad_output = result.shape
    doc: The gradient of `replication_pad1d`.
    tags: [complex_gradient]
    dtypes: [floating, complex]
    plan: PaddingMap(EdgeMode::Replicate, 1, grad_output, self, padding)
    backends: [CPU]
    decomposes: true
    complex: composite::complex_replication_pad1d_backward
    derivative:
      grad_output: replication_pad1d(grad, padding)
      self: none

  - schema: replication_pad2d_backward(Tensor grad_output, Tensor self, SymInt[4] padding) -> Tensor
    inputs: like replication_pad2d; grad_output = result.shape
    doc: The gradient of `replication_pad2d`.
    tags: [complex_gradient]
    dtypes: [floating, complex]
    plan: PaddingMap(EdgeMode::Replicate, 2, grad_output, self, padding)
    backends: [CPU]
    decomposes: true
    complex: composite::complex_replication_pad2d_backward
    derivative:
      grad_output: replication_pad2d(grad, padding)
      self: none

  - schema: replication_pad3d_backward(Tensor grad_output, Tensor self, SymInt[6] padding) -> Tensor
    inputs: like replication_pad3d; grad_output = result.shape
    doc: The gradient of `replication_pad3d`.
    tags: [complex_gradient]
    dtypes: [floating, complex]
    plan: PaddingMap(EdgeMode::Replicate, 3, grad_output, self, padding)
    backends: [CPU]
    decomposes: true
    complex: composite::complex_replication_pad3d_backward
    derivative:
      grad_output: replication_pad3d(grad, padding)
      self: none

  - schema: upsample_nearest1d(Tensor self, SymInt[1] output_size, float? scales=None) -> Tensor
    inputs: self = [N, C, W]; output_size = [1..11]; scales = None | None | 0.5..2.5
    doc: Resizes a batch of sequences by repeating or dropping pixels. A scale replaces the ratio of the sizes.
    forms: [out]
    dtypes: [floating, uint8]
    plan: plan_resize(Interpolation::Nearest, 1, self, {output_size, {scales}})
    backends: [CPU, CUDA]
    decomposes: true
    derivative:
      self: upsample_nearest1d_backward(grad, output_size, self_meta.sizes(), scales)

  - schema: upsample_nearest1d.vec(Tensor input, SymInt[]? output_size, float[]? scale_factors) -> Tensor
    inputs: input = [N, C, W]; output_size = [1..11] | None; scale_factors = [0.5..2.5] if output_size == None else None
    doc: "`upsample_nearest1d`, either to a size or by factors."
    dtypes: [floating, uint8]
    kernels: {CompositeImplicitAutograd: composite::upsample_nearest1d}

  - schema: >-
      upsample_nearest1d_backward(Tensor grad_output, SymInt[1] output_size, SymInt[3] input_size, float? scales=None)
      -> Tensor
    inputs: like upsample_nearest1d; grad_output = result.shape; input_size = self.shape
    doc: The gradient of `upsample_nearest1d`.
    dtypes: floating
    plan: ResizeMap(Interpolation::Nearest, 1, grad_output, input_size, {output_size, {scales}})
    backends: [CPU]
    decomposes: true
    derivative:
      grad_output: upsample_nearest1d(grad, output_size, scales)

  - schema: upsample_nearest2d(Tensor self, SymInt[2] output_size, float? scales_h=None, float? scales_w=None) -> Tensor
    inputs: self = [N, C, H, W]; output_size = [1..11] * 2; scales_h, scales_w = None | None | 0.5..2.5
    doc: Resizes a batch of images by repeating or dropping pixels. A scale replaces the ratio of the sizes.
    forms: [out]
    dtypes: [floating, uint8]
    plan: plan_resize(Interpolation::Nearest, 2, self, {output_size, {scales_h, scales_w}})
    backends: [CPU, CUDA]
    decomposes: true
    derivative:
      self: upsample_nearest2d_backward(grad, output_size, self_meta.sizes(), scales_h, scales_w)

  - schema: upsample_nearest2d.vec(Tensor input, SymInt[]? output_size, float[]? scale_factors) -> Tensor
    inputs: >-
      input = [N, C, H, W]; output_size = [1..11] * 2 | None; scale_factors = [0.5..2.5] * 2 if output_size == None else
      None
    doc: "`upsample_nearest2d`, either to a size or by factors."
    forms: [out]
    dtypes: [floating, uint8]
    plan: plan_resize(Interpolation::Nearest, 2, input, checked_resizing(2, input, output_size, scale_factors))
    form_backends: [CPU]
    tags: [core]
    kernels: {CompositeImplicitAutograd: composite::upsample_nearest2d}

  - schema: >-
      upsample_nearest2d_backward(Tensor grad_output, SymInt[2] output_size, SymInt[4] input_size, float? scales_h=None,
      float? scales_w=None) -> Tensor
    inputs: like upsample_nearest2d; grad_output = result.shape; input_size = self.shape
    doc: The gradient of `upsample_nearest2d`.
    dtypes: floating
    plan: ResizeMap(Interpolation::Nearest, 2, grad_output, input_size, {output_size, {scales_h, scales_w}})
    backends: [CPU]
    decomposes: true
    derivative:
      grad_output: upsample_nearest2d(grad, output_size, scales_h, scales_w)

  - schema: >-
      upsample_nearest3d(Tensor self, SymInt[3] output_size, float? scales_d=None, float? scales_h=None, float?
      scales_w=None) -> Tensor
    inputs: self = [N, C, D, H, W]; output_size = [1..7] * 3; scales_d, scales_h, scales_w = None | None | 0.5..2.5
    doc: Resizes a batch of volumes by repeating or dropping pixels. A scale replaces the ratio of the sizes.
    forms: [out]
    dtypes: [floating, uint8]
    plan: plan_resize(Interpolation::Nearest, 3, self, {output_size, {scales_d, scales_h, scales_w}})
    backends: [CPU, CUDA]
    decomposes: true
    derivative:
      self: upsample_nearest3d_backward(grad, output_size, self_meta.sizes(), scales_d, scales_h, scales_w)

  - schema: upsample_nearest3d.vec(Tensor input, SymInt[]? output_size, float[]? scale_factors) -> Tensor
    inputs: >-
      input = [N, C, D, H, W]; output_size = [1..7] * 3 | None; scale_factors = [0.5..2.5] * 3 if output_size == None
      else None
    doc: "`upsample_nearest3d`, either to a size or by factors."
    dtypes: [floating, uint8]
    kernels: {CompositeImplicitAutograd: composite::upsample_nearest3d}

  - schema: >-
      upsample_nearest3d_backward(Tensor grad_output, SymInt[3] output_size, SymInt[5] input_size, float? scales_d=None,
      float? scales_h=None, float? scales_w=None) -> Tensor
    inputs: like upsample_nearest3d; grad_output = result.shape; input_size = self.shape
    doc: The gradient of `upsample_nearest3d`.
    dtypes: floating
    plan: ResizeMap(Interpolation::Nearest, 3, grad_output, input_size, {output_size, {scales_d, scales_h, scales_w}})
    backends: [CPU]
    decomposes: true
    derivative:
      grad_output: upsample_nearest3d(grad, output_size, scales_d, scales_h, scales_w)

  - schema: _upsample_nearest_exact1d(Tensor self, SymInt[1] output_size, float? scales=None) -> Tensor
    inputs: like upsample_nearest1d
    doc: Resizes a batch of sequences by the pixels whose centres are nearest. A scale replaces the ratio of the sizes.
    forms: [out]
    dtypes: [floating, uint8]
    plan: plan_resize(Interpolation::NearestExact, 1, self, {output_size, {scales}})
    backends: [CPU, CUDA]
    decomposes: true
    derivative:
      self: _upsample_nearest_exact1d_backward(grad, output_size, self_meta.sizes(), scales)

  - schema: _upsample_nearest_exact1d.vec(Tensor input, SymInt[]? output_size, float[]? scale_factors) -> Tensor
    inputs: like upsample_nearest1d.vec
    doc: "`_upsample_nearest_exact1d`, either to a size or by factors."
    dtypes: [floating, uint8]
    kernels: {CompositeImplicitAutograd: composite::upsample_nearest_exact1d}

  - schema: >-
      _upsample_nearest_exact1d_backward(Tensor grad_output, SymInt[1] output_size, SymInt[3] input_size, float?
      scales=None) -> Tensor
    inputs: like _upsample_nearest_exact1d; grad_output = result.shape; input_size = self.shape
    doc: The gradient of `_upsample_nearest_exact1d`.
    dtypes: floating
    plan: ResizeMap(Interpolation::NearestExact, 1, grad_output, input_size, {output_size, {scales}})
    backends: [CPU]
    decomposes: true
    derivative:
      grad_output: _upsample_nearest_exact1d(grad, output_size, scales)

  - schema: >-
      _upsample_nearest_exact2d(Tensor self, SymInt[2] output_size, float? scales_h=None, float? scales_w=None) ->
      Tensor
    inputs: like upsample_nearest2d
    doc: Resizes a batch of images by the pixels whose centres are nearest. A scale replaces the ratio of the sizes.
    forms: [out]
    dtypes: [floating, uint8]
    plan: plan_resize(Interpolation::NearestExact, 2, self, {output_size, {scales_h, scales_w}})
    backends: [CPU, CUDA]
    decomposes: true
    derivative:
      self: _upsample_nearest_exact2d_backward(grad, output_size, self_meta.sizes(), scales_h, scales_w)

  - schema: _upsample_nearest_exact2d.vec(Tensor input, SymInt[]? output_size, float[]? scale_factors) -> Tensor
    inputs: like upsample_nearest2d.vec
    doc: "`_upsample_nearest_exact2d`, either to a size or by factors."
    dtypes: [floating, uint8]
    kernels: {CompositeImplicitAutograd: composite::upsample_nearest_exact2d}

  - schema: >-
      _upsample_nearest_exact2d_backward(Tensor grad_output, SymInt[2] output_size, SymInt[4] input_size, float?
      scales_h=None, float? scales_w=None) -> Tensor
    inputs: like _upsample_nearest_exact2d; grad_output = result.shape; input_size = self.shape
    doc: The gradient of `_upsample_nearest_exact2d`.
    dtypes: floating
    plan: ResizeMap(Interpolation::NearestExact, 2, grad_output, input_size, {output_size, {scales_h, scales_w}})
    backends: [CPU]
    decomposes: true
    derivative:
      grad_output: _upsample_nearest_exact2d(grad, output_size, scales_h, scales_w)

  - schema: >-
      _upsample_nearest_exact3d(Tensor self, SymInt[3] output_size, float? scales_d=None, float? scales_h=None, float?
      scales_w=None) -> Tensor
    inputs: like upsample_nearest3d
    doc: Resizes a batch of volumes by the pixels whose centres are nearest. A scale replaces the ratio of the sizes.
    forms: [out]
    dtypes: [floating, uint8]
    plan: plan_resize(Interpolation::NearestExact, 3, self, {output_size, {scales_d, scales_h, scales_w}})
    backends: [CPU, CUDA]
    decomposes: true
    derivative:
      self: _upsample_nearest_exact3d_backward(grad, output_size, self_meta.sizes(), scales_d, scales_h, scales_w)

  - schema: _upsample_nearest_exact3d.vec(Tensor input, SymInt[]? output_size, float[]? scale_factors) -> Tensor
    inputs: like upsample_nearest3d.vec
    doc: "`_upsample_nearest_exact3d`, either to a size or by factors."
    dtypes: [floating, uint8]
    kernels: {CompositeImplicitAutograd: composite::upsample_nearest_exact3d}

  - schema: >-
      _upsample_nearest_exact3d_backward(Tensor grad_output, SymInt[3] output_size, SymInt[5] input_size, float?
      scales_d=None, float? scales_h=None, float? scales_w=None) -> Tensor
    inputs: like _upsample_nearest_exact3d; grad_output = result.shape; input_size = self.shape
    doc: The gradient of `_upsample_nearest_exact3d`.
    dtypes: floating
    plan: >-
      ResizeMap(Interpolation::NearestExact, 3, grad_output, input_size, {output_size, {scales_d, scales_h, scales_w}})
    backends: [CPU]
    decomposes: true
    derivative:
      grad_output: _upsample_nearest_exact3d(grad, output_size, scales_d, scales_h, scales_w)
