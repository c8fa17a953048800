includes: [kernels/plans/unary.h]
operators:
  - schema: neg(Tensor self) -> Tensor
    doc: "`-self`."
    tags: [core, complex_gradient]
    dtypes: [standard, complex]
    pointwise: Neg
    decomposes: true
    derivative: {self: -grad}

  - schema: abs(Tensor self) -> Tensor
    doc: The magnitude of each element.
    tags: [core, complex_gradient]
    dtypes: [standard, complex]
    pointwise: Abs
    decomposes: true
    derivative: {self: grad * sgn(self)}

  - schema: sign(Tensor self) -> Tensor
    doc: -1, 0 or 1 for each element. NaN gives 0.
    pointwise: Sign
    decomposes: true
    tags: [core]
    derivative: {self: zeros_like(grad)}

  - schema: ceil(Tensor self) -> Tensor
    doc: Rounds up.
    pointwise: Ceil
    decomposes: true
    tags: [core]
    derivative: {self: zeros_like(grad)}

  - schema: floor(Tensor self) -> Tensor
    doc: Rounds down.
    pointwise: Floor
    tags: [core, primitive]
    derivative: {self: zeros_like(grad)}

  - schema: round(Tensor self) -> Tensor
    doc: Rounds to the nearest whole number, and a tie to the even one.
    pointwise: Round
    decomposes: true
    tags: [core]
    derivative: {self: zeros_like(grad)}

  - schema: trunc(Tensor self) -> Tensor
    doc: Rounds towards zero.
    pointwise: Trunc
    decomposes: true
    tags: [core]
    derivative: {self: zeros_like(grad)}

  - schema: reciprocal(Tensor self) -> Tensor
    doc: "`1 / self`."
    tags: [core, holomorphic]
    dtypes: [standard, complex]
    pointwise: Reciprocal
    decomposes: true
    derivative: {self: -grad * (result * result)}

  - schema: sqrt(Tensor self) -> Tensor
    inputs: self in 0..3
    doc: The square root.
    dtypes: [standard, complex]
    pointwise: Sqrt
    tags: [core, holomorphic, primitive]
    derivative: {self: grad / (2 * result)}

  - schema: rsqrt(Tensor self) -> Tensor
    inputs: self in 0..3
    doc: "`1 / sqrt(self)`."
    tags: [core, holomorphic]
    dtypes: [standard, complex]
    pointwise: Rsqrt
    decomposes: true
    derivative:
      self: -0.5 * grad * pow(result, 3)
