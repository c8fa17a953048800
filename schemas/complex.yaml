includes: [kernels/cpu/complex_pairs.h, kernels/derivatives/complex.h, kernels/plans/complex.h]
declare_kernels: true
operators:
  - schema: view_as_real(Tensor(a) self) -> Tensor(a)
    inputs: any
    doc: A real view of a complex tensor, with a last dimension of size 2 for the two parts.
    dtypes: complex
    kernels: {CompositeExplicitAutograd: composite::view_as_real}
    derivative:
      self: complex(select(grad, -1, 0), select(grad, -1, 1))

  - schema: view_as_complex(Tensor(a) self) -> Tensor(a)
    inputs: self = tensor([*sizes(0..3), 2], strides="contiguous")
    doc: The reverse of `view_as_real`. The last stride must be 1, and the others and the offset even.
    dtypes: [float32, float64]
    kernels: {CompositeExplicitAutograd: composite::view_as_complex}
    derivative: {self: view_as_real(grad)}

  - schema: real(Tensor(a) self) -> Tensor(a)
    inputs: any
    doc: A view of the real parts, or a real tensor itself.
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::real}

  - schema: imag(Tensor(a) self) -> Tensor(a)
    inputs: any
    doc: A view of the imaginary parts.
    dtypes: complex
    kernels: {CompositeImplicitAutograd: composite::imag}

  - schema: complex(Tensor real, Tensor imag) -> Tensor
    doc: "`real + i * imag`, of two tensors of one dtype, with broadcasting."
    tags: [complex_gradient]
    method: false
    forms: [out]
    dtypes: [float32, float64]
    pointwise: true
    plan: 'plan_pairs<functors::Compose>({{"real", real}, {"imag", imag}})'
    decomposes: true
    derivative: {real: real(grad), imag: imag(grad)}

  - schema: polar(Tensor abs, Tensor angle) -> Tensor
    inputs: abs = tensor(sizes(0..4), low=0.125)
    doc: "`abs * exp(i * angle)`, of two tensors of one dtype, with broadcasting."
    tags: [complex_gradient]
    method: false
    forms: [out]
    dtypes: [float32, float64]
    pointwise: true
    plan: 'plan_pairs<functors::Polar>({{"abs", abs}, {"angle", angle}})'
    decomposes: true
    derivative:
      abs: real(grad) * cos(angle) + imag(grad) * sin(angle)
      angle: imag(grad * conj(result))

  - schema: angle(Tensor self) -> Tensor
    doc: The angle of each element, from -pi to pi. That of a real number is pi if it is negative, and else 0.
    tags: [complex_gradient]
    forms: [out]
    dtypes: [standard, complex]
    pointwise: Angle
    complex: composite::complex_angle
    decomposes: true
    derivative:
      self: autograd::phase_gradient(grad, self)

  - schema: _conj_physical(Tensor self) -> Tensor
    doc: The conjugates of a complex tensor.
    tags: [complex_gradient]
    method: false
    forms: [out]
    dtypes: complex
    pointwise: true
    plan: plan_conjugate
    decomposes: true
    derivative: {self: conj(grad)}

  - schema: conj(Tensor(a) self) -> Tensor(a)
    inputs: any
    doc: The conjugates of a complex tensor, as a new one, or a real tensor itself.
    tags: [conjugate_view, keeps_dims]
    method: true
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::conj}

  - schema: _conj(Tensor(a) self) -> Tensor(a)
    inputs: any
    doc: "`conj` of a complex tensor."
    tags: [conjugate_view, keeps_dims]
    dtypes: complex
    kernels: {CompositeImplicitAutograd: composite::complex_conj}

  - schema: conj_physical(Tensor self) -> Tensor
    inputs: any
    doc: The conjugates, as a new tensor.
    tags: [complex_gradient, pointwise]
    method: true
    forms: [inplace, out]
    dtypes: [standard, complex]
    kernels: {CompositeExplicitAutograd: composite::conj_physical}
    derivative: {self: conj(grad)}

  - schema: mT(Tensor(a) self) -> Tensor(a)
    inputs: self = sizes(2..4)
    doc: A view with the last two dimensions swapped.
    method: true
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::transposed_matrices}

  - schema: mH(Tensor(a) self) -> Tensor(a)
    inputs: like mT
    doc: "`conj(mT(self))`."
    method: true
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::adjoint}
    tags: [conjugate_view]

  - schema: adjoint(Tensor(a) self) -> Tensor(a)
    inputs: like mT
    doc: "`mH`."
    method: true
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::adjoint}
    tags: [conjugate_view]

  - schema: matrix_H(Tensor(a) self) -> Tensor(a)
    inputs: self = sizes(2)
    doc: "`mH` of one matrix."
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::matrix_adjoint}
    tags: [conjugate_view]

  - schema: isreal(Tensor self) -> Tensor
    inputs: any
    doc: Whether the imaginary part of each element is 0.
    tags: [pointwise]
    method: true
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::isreal}
