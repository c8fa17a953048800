includes: [kernels/common/convolution_rules.h, kernels/composite/convolution.h, kernels/cpu/convolution.h]
operators:
  - schema: >-
      convolution(Tensor input, Tensor weight, Tensor? bias, SymInt[] stride, SymInt[] padding, SymInt[] dilation,
      bool transposed, SymInt[] output_padding, SymInt groups) -> Tensor
    doc: >-
      The cross-correlation of `input`, of shape [batch, in, size...], with `weight`, of shape [out, in / groups,
      kernel...], over one to three dimensions. If `transposed`, it is the adjoint of that, and `weight` has shape
      [in, out / groups, kernel...]. A list of one value serves every dimension.
    forms: [out]
    kernels: {CPU: cpu::convolution, Meta: meta::convolution}

  - schema: >-
      conv2d(Tensor input, Tensor weight, Tensor? bias=None, SymInt[2] stride=[1, 1], SymInt[2] padding=[0, 0],
      SymInt[2] dilation=[1, 1], SymInt groups=1) -> Tensor
    doc: "`convolution` over two dimensions, of a batch of images or of a single one."
    kernels: {CompositeImplicitAutograd: composite::conv2d}
    calls: [convolution, squeeze.dim, unsqueeze]
