includes:
  - kernels/derivatives/convolution.h
  - kernels/plans/convolution.h
declare_kernels: true
operators:
  - schema: >-
      convolution(Tensor input, Tensor weight, Tensor? bias, SymInt[] stride, SymInt[] padding, SymInt[] dilation,
      bool transposed, SymInt[] output_padding, SymInt groups) -> Tensor
    inputs: >-
      within -1..1; rank = 1 | 2 | 2 | 3; groups = 1..2; inputs, outputs = 1..5 | 9; batch = [N];
      input = [*batch, inputs * groups, *[2..5 | 9] * rank];
      channels = [inputs * groups, outputs] if transposed else [outputs * groups, inputs];
      weight = tensor([*channels, *[1..3] * rank], strides="dense"); bias = [outputs * groups] | None;
      stride, dilation = [1..2] * rank; padding = [0..1] * rank;
      output_padding = [0..step - 1 if transposed else 0 for step in stride]
    doc: >-
      The cross-correlation of `input`, of shape [batch, in, size...], with `weight`, of shape [out, in / groups,
      kernel...], over one to three dimensions. If `transposed`, it is the adjoint of that, and `weight` has shape
      [in, out / groups, kernel...]. A list of one value serves every dimension.
    forms: [out]
    plan: plan_convolution
    backends: [CPU, CUDA]
    tags: [primitive]
    derivative:
      input, weight, bias: autograd::convolution_gradients(call, input, weight)

  - schema: >-
      convolution_backward(Tensor grad_output, Tensor input, Tensor weight, SymInt[]? bias_sizes, SymInt[] stride,
      SymInt[] padding, SymInt[] dilation, bool transposed, SymInt[] output_padding, SymInt groups, bool[3]
      output_mask) -> (Tensor, Tensor, Tensor)
    inputs: >-
      like convolution; grad_output = result.shape; bias_sizes = [outputs * groups];
      output_mask = [True | True | False, True | True | False, bias != None]
    doc: >-
      The gradients of the input, the weight and the bias of `convolution`, given that of its result. One that
      `output_mask` leaves out has the shape [0]. `bias_sizes` is not read.
    plan: >-
      plan_convolution_backward(grad_output, input, weight, stride, padding, dilation, transposed, output_padding,
      groups, output_mask)
    backends: [CPU, CUDA]
    kernels: {CompositeExplicitAutograd: composite::convolution_backward}
    derivative:
      grad_output, input, weight: autograd::convolution_backward_gradients(call, grad_output, input, weight)

  - schema: >-
      conv2d(Tensor input, Tensor weight, Tensor? bias=None, SymInt[2] stride=[1, 1], SymInt[2] padding=[0, 0],
      SymInt[2] dilation=[1, 1], SymInt groups=1) -> Tensor
    inputs: like convolution; rank = 2; transposed = False; batch = [N] | [N] | []
    doc: "`convolution` over two dimensions, of a batch of images or of a single one."
    kernels: {CompositeImplicitAutograd: composite::conv2d}

  - schema: >-
      conv1d(Tensor input, Tensor weight, Tensor? bias=None, SymInt[1] stride=[1], SymInt[1] padding=[0], SymInt[1]
      dilation=[1], SymInt groups=1) -> Tensor
    inputs: like conv2d; rank = 1
    doc: "`convolution` over one dimension, of a batch of sequences or of a single one."
    kernels: {CompositeImplicitAutograd: composite::conv1d}
