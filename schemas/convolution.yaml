includes:
  - kernels/derivatives/convolution.h
  - kernels/plans/convolution.h
declare_kernels: true
operators:
  - schema: >-
      convolution(Tensor input, Tensor weight, Tensor? bias, SymInt[] stride, SymInt[] padding, SymInt[] dilation,
      bool transposed, SymInt[] output_padding, SymInt groups) -> Tensor
    inputs: >-
      within -1..1; rank = 1 | 2 | 2 | 3; groups = 1..2; inputs, outputs = extent(1); batch = [N];
      input = [*batch, inputs * groups, *[extent(2)] * rank];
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
    tags: [core, primitive]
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
    tags: [core]
    kernels: {CompositeExplicitAutograd: composite::convolution_backward}
    derivative:
      grad_output, input, weight: autograd::convolution_backward_gradients(call, grad_output, input, weight)

  - schema: >-
      conv2d(Tensor input, Tensor weight, Tensor? bias=None, SymInt[2] stride=[1, 1], SymInt[2] padding=[0, 0],
      SymInt[2] dilation=[1, 1], SymInt groups=1) -> Tensor
    inputs: like convolution; rank = 2; transposed = False; batch = [N] | [N] | []
    doc: "`convolution` over two dimensions, of a batch of images or of a single one."
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::conv2d}

  - schema: >-
      conv1d(Tensor input, Tensor weight, Tensor? bias=None, SymInt[1] stride=[1], SymInt[1] padding=[0], SymInt[1]
      dilation=[1], SymInt groups=1) -> Tensor
    inputs: like conv2d; rank = 1
    doc: "`convolution` over one dimension, of a batch of sequences or of a single one."
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::conv1d}

  - schema: >-
      conv3d(Tensor input, Tensor weight, Tensor? bias=None, SymInt[3] stride=[1, 1, 1], SymInt[3] padding=[0, 0, 0],
      SymInt[3] dilation=[1, 1, 1], SymInt groups=1) -> Tensor
    inputs: like conv2d; rank = 3
    doc: "`convolution` over three dimensions, of a batch of volumes or of a single one."
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::conv3d}

  - schema: >-
      conv1d.padding(Tensor input, Tensor weight, Tensor? bias=None, SymInt[1] stride=[1], str padding="valid",
      SymInt[1] dilation=[1], SymInt groups=1) -> Tensor
    inputs: like conv1d; padding = "same" | "valid"; stride = [1 if padding == "same" else 1..2] * rank
    doc: >-
      `conv1d` with the padding "valid", which is none, or "same", which keeps the size at a stride of 1.
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::conv1d}

  - schema: >-
      conv2d.padding(Tensor input, Tensor weight, Tensor? bias=None, SymInt[2] stride=[1, 1], str padding="valid",
      SymInt[2] dilation=[1, 1], SymInt groups=1) -> Tensor
    inputs: like conv2d; padding = "same" | "valid"; stride = [1 if padding == "same" else 1..2] * rank
    doc: >-
      `conv2d` with the padding "valid", which is none, or "same", which keeps the size at a stride of 1.
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::conv2d}

  - schema: >-
      conv3d.padding(Tensor input, Tensor weight, Tensor? bias=None, SymInt[3] stride=[1, 1, 1], str padding="valid",
      SymInt[3] dilation=[1, 1, 1], SymInt groups=1) -> Tensor
    inputs: like conv3d; padding = "same" | "valid"; stride = [1 if padding == "same" else 1..2] * rank
    doc: >-
      `conv3d` with the padding "valid", which is none, or "same", which keeps the size at a stride of 1.
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::conv3d}

  - schema: >-
      conv_transpose1d(Tensor input, Tensor weight, Tensor? bias=None, SymInt[1] stride=[1], SymInt[1] padding=[0],
      SymInt[1] output_padding=[0], SymInt groups=1, SymInt[1] dilation=[1]) -> Tensor
    inputs: like conv1d; transposed = True
    doc: The adjoint of `conv1d`. `weight` has shape [in, out / groups, kernel...].
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::conv_transpose1d}

  - schema: >-
      conv_transpose2d.input(Tensor input, Tensor weight, Tensor? bias=None, SymInt[2] stride=[1, 1], SymInt[2]
      padding=[0, 0], SymInt[2] output_padding=[0, 0], SymInt groups=1, SymInt[2] dilation=[1, 1]) -> Tensor
    inputs: like conv2d; transposed = True
    doc: The adjoint of `conv2d`. `weight` has shape [in, out / groups, kernel...].
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::conv_transpose2d}

  - schema: >-
      conv_transpose3d.input(Tensor input, Tensor weight, Tensor? bias=None, SymInt[3] stride=[1, 1, 1], SymInt[3]
      padding=[0, 0, 0], SymInt[3] output_padding=[0, 0, 0], SymInt groups=1, SymInt[3] dilation=[1, 1, 1]) -> Tensor
    inputs: like conv3d; transposed = True
    doc: The adjoint of `conv3d`. `weight` has shape [in, out / groups, kernel...].
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::conv_transpose3d}

  - schema: >-
      thnn_conv2d(Tensor self, Tensor weight, SymInt[2] kernel_size, Tensor? bias=None, SymInt[2] stride=[1, 1],
      SymInt[2] padding=[0, 0]) -> Tensor
    # PyTorch's gradients are wrong for other strides.
    inputs: >-
      like conv2d; batch = [N]; groups = 1; kernel_size = [1..3] * 2;
      self = tensor([N, inputs, *[extent(2)] * 2], strides="contiguous");
      weight = tensor([*channels, *kernel_size], strides="contiguous")
    doc: "`conv2d` of a batch, with no dilation or groups. `weight` may have each kernel as one row."
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::thnn_conv2d}
