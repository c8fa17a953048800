includes:
  - kernels/composite/linear_algebra.h
  - kernels/derivatives/arithmetic.h
  - kernels/derivatives/linear_algebra.h
  - kernels/plans/linear_algebra.h
declare_kernels: true
operators:
  - schema: mm(Tensor self, Tensor mat2) -> Tensor
    inputs: self = [M, K]; mat2 = [K, N | 17]
    doc: The product of two matrices of one dtype.
    tags: [core, holomorphic]
    method: true
    forms: [out]
    dtypes: [standard, complex]
    plan: plan_mm
    backends: [CPU, CUDA]
    decomposes: true
    complex: composite::complex_mm
    derivative:
      self: autograd::mm_like(self_meta, grad, t(mat2))
      mat2: autograd::mm_like(mat2_meta, t(self), grad)

  - schema: mm.dtype(Tensor self, Tensor mat2, ScalarType out_dtype) -> Tensor
    inputs: like mm; single = tensor([], dtype="float32"); out_dtype = self.dtype | single.dtype
    doc: "`mm` in `out_dtype`, which is that of the factors, or float32 for float16 and bfloat16."
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::mm_in_dtype}
    out_via: mm_out(out, composite::left_factor(self, mat2, out_dtype), to(mat2, out_dtype))

  - schema: addmm(Tensor self, Tensor mat1, Tensor mat2, *, Scalar beta=1, Scalar alpha=1) -> Tensor
    inputs: columns = N | 17; mat1 = [M, K]; mat2 = [K, columns]; self = [M, columns] | [columns] | []
    doc: "`beta * self + alpha * mm(mat1, mat2)`, where `self` broadcasts. A term whose factor is 0 is not read."
    tags: [core, holomorphic]
    method: true
    forms: [inplace, out]
    dtypes: [standard, complex]
    plan: plan_addmm
    backends: [CPU, CUDA]
    decomposes: true
    complex: composite::complex_addmm
    derivative:
      self: autograd::scaled(grad, beta)
      mat1: autograd::scaled(autograd::mm_like(mat1_meta, grad, t(mat2)), alpha)
      mat2: autograd::scaled(autograd::mm_like(mat2_meta, t(mat1), grad), alpha)

  - schema: bmm(Tensor self, Tensor mat2) -> Tensor
    inputs: self = [B, M, K]; mat2 = [B, K, N | 17]
    doc: The product of each matrix of a 3-dim batch with its counterpart in another.
    method: true
    forms: [out]
    dtypes: [standard, complex]
    plan: plan_bmm
    backends: [CPU, CUDA]
    tags: [core, holomorphic, primitive]
    complex: composite::complex_bmm
    derivative:
      self: bmm(grad, transpose(mat2, 1, 2))
      mat2: bmm(transpose(self, 1, 2), grad)

  - schema: bmm.dtype(Tensor self, Tensor mat2, ScalarType out_dtype) -> Tensor
    inputs: like bmm; single = tensor([], dtype="float32"); out_dtype = self.dtype | single.dtype
    doc: "`bmm` in `out_dtype`, which is that of the factors, or float32 for float16 and bfloat16."
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::bmm_in_dtype}
    out_via: bmm_out(out, composite::left_factor(self, mat2, out_dtype), to(mat2, out_dtype))

  - schema: matmul(Tensor self, Tensor other) -> Tensor
    inputs: self = [*sizes(0..3), K]; other = [K] | [*broadcast(self.shape[:-2]), K, N] | [K, N]
    doc: >-
      Matrix products over the last two dimensions, while the others broadcast. A 1-dim `self` is a row and a
      1-dim `other` a column, and the result lacks that dimension.
    method: true
    forms: [out]
    dtypes: [standard, complex]
    plan: plan_matmul
    form_backends: [CPU]
    kernels: {CompositeImplicitAutograd: composite::matmul}
    complex: composite::matmul

  - schema: linear(Tensor input, Tensor weight, Tensor? bias=None) -> Tensor
    inputs: input = [*sizes(0..3), K]; weight = [N, K]; bias = [N] | None
    doc: "`input` times the transpose of `weight`, plus `bias`, over the last dimension of `input`."
    forms: [out]
    dtypes: [standard, complex]
    plan: plan_linear
    form_backends: [CPU]
    kernels: {CompositeImplicitAutograd: composite::linear}
    complex: composite::linear
