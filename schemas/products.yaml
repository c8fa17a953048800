includes:
  - kernels/composite/products.h
  - kernels/derivatives/arithmetic.h
  - kernels/plans/products.h
declare_kernels: true
operators:
  - schema: dot(Tensor self, Tensor tensor) -> Tensor
    inputs: length = K | 70; self, tensor = [length]
    doc: The sum of the products of the elements of two vectors.
    tags: [holomorphic]
    method: true
    forms: [out]
    dtypes: [standard, complex]
    plan: plan_dot("tensor", self, tensor)
    backends: [CPU]
    kernels: {CompositeExplicitAutograd: composite::dot}
    derivative:
      self: grad * tensor
      tensor: grad * self

  - schema: vdot(Tensor self, Tensor other) -> Tensor
    inputs: length = K | 70; self, other = [length]
    doc: "`dot` of the conjugate of `self` and `other`."
    tags: [complex_gradient]
    method: true
    forms: [out]
    dtypes: [standard, complex]
    plan: plan_vdot
    backends: [CPU]
    kernels: {CompositeExplicitAutograd: composite::vdot}
    derivative:
      self: conj(grad) * other
      other: grad * self

  - schema: mv(Tensor self, Tensor vec) -> Tensor
    inputs: rows = M | 37; columns = K | 70; self = [rows, columns]; vec = [columns]
    doc: The product of a matrix and a vector.
    tags: [holomorphic]
    method: true
    forms: [out]
    dtypes: [standard, complex]
    plan: plan_mv
    backends: [CPU]
    kernels: {CompositeExplicitAutograd: composite::mv}
    derivative:
      self: outer(grad, vec)
      vec: mv(t(self), grad)

  - schema: addmv(Tensor self, Tensor mat, Tensor vec, *, Scalar beta=1, Scalar alpha=1) -> Tensor
    # With an empty `mat`, PyTorch does not broadcast `self`.
    inputs: >-
      rows = 1..5 | 37; columns = K | 70; mat = [rows, columns]; vec = [columns];
      self = [rows] if columns == 0 else [rows] | [1] | []
    doc: "`beta * self + alpha * mv(mat, vec)`, where `self` broadcasts. A term whose factor is 0 is not read."
    tags: [holomorphic]
    method: true
    forms: [inplace, out]
    dtypes: [standard, complex]
    plan: plan_addmv
    backends: [CPU]
    kernels: {CompositeExplicitAutograd: composite::addmv}
    derivative:
      self: autograd::scaled(grad, beta)
      mat: outer(autograd::scaled(grad, alpha), vec)
      vec: autograd::scaled(mv(t(mat), grad), alpha)

  - schema: baddbmm(Tensor self, Tensor batch1, Tensor batch2, *, Scalar beta=1, Scalar alpha=1) -> Tensor
    inputs: >-
      columns = N | 17; batch1 = [B, M, K]; batch2 = [B, K, columns];
      self = [B, M, columns] | broadcast([B, M, columns])
    doc: "`beta * self + alpha * bmm(batch1, batch2)`, where `self` broadcasts. A term whose factor is 0 is not read."
    tags: [holomorphic]
    method: true
    forms: [inplace, out]
    dtypes: [standard, complex]
    plan: plan_baddbmm
    backends: [CPU, CUDA]
    kernels: {CompositeExplicitAutograd: composite::baddbmm}
    complex: composite::baddbmm
    derivative:
      self: autograd::scaled(grad, beta)
      batch1: autograd::scaled(bmm(grad, transpose(batch2, 1, 2)), alpha)
      batch2: autograd::scaled(bmm(transpose(batch1, 1, 2), grad), alpha)

  - schema: addbmm(Tensor self, Tensor batch1, Tensor batch2, *, Scalar beta=1, Scalar alpha=1) -> Tensor
    inputs: batch1 = [B, M, K]; batch2 = [B, K, N]; self = [M, N] | broadcast([M, N])
    doc: "`addmm` with the sum of the products of two batches of matrices."
    tags: [holomorphic]
    method: true
    forms: [inplace, out]
    dtypes: [standard, complex]
    kernels: {CompositeExplicitAutograd: composite::addbmm}
    derivative:
      self: autograd::scaled(grad, beta)
      batch1: autograd::scaled(matmul(grad, transpose(batch2, 1, 2)), alpha)
      batch2: autograd::scaled(matmul(transpose(batch1, 1, 2), grad), alpha)

  - schema: outer(Tensor self, Tensor vec2) -> Tensor
    inputs: self = [M]; vec2 = tensor([N], mixed=True)
    doc: The matrix of the products of each element of `self` with each of `vec2`.
    method: true
    forms: [out]
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::outer}
    out_via: mul_out(out, composite::outer_column(self, vec2), vec2)

  - schema: ger(Tensor self, Tensor vec2) -> Tensor
    inputs: like outer
    doc: Another name for `outer`.
    method: true
    forms: [out]
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::outer}
    out_via: mul_out(out, composite::outer_column(self, vec2), vec2)

  - schema: addr(Tensor self, Tensor vec1, Tensor vec2, *, Scalar beta=1, Scalar alpha=1) -> Tensor
    inputs: vec1 = [M]; vec2 = [N]; self = [M, N] | broadcast([M, N])
    doc: "`beta * self + alpha * outer(vec1, vec2)`, where `self` broadcasts, and is not read if `beta` is 0."
    tags: [holomorphic]
    method: true
    forms: [inplace, out]
    dtypes: [standard, complex]
    kernels: {CompositeExplicitAutograd: composite::addr}
    derivative:
      self: autograd::scaled(grad, beta)
      vec1: autograd::scaled(mv(grad, to(vec2, grad.dtype())), alpha)
      vec2: autograd::scaled(mv(t(grad), to(vec1, grad.dtype())), alpha)

  - schema: linalg_cross(Tensor self, Tensor other, *, int dim=-1) -> Tensor
    inputs: >-
      before, after = sizes(0..2); dim = len(before) | -1 - len(after); self = [*before, 3, *after];
      other = [*[n | 1 for n in before], 3, *[n | 1 for n in after]]
    doc: The cross products of the vectors of three elements along `dim`. The other dimensions broadcast.
    tags: [holomorphic]
    forms: [out]
    dtypes: [numeric, complex]
    plan: plan_cross
    backends: [CPU]
    kernels: {CompositeExplicitAutograd: composite::linalg_cross}
    complex: composite::linalg_cross
    derivative:
      self: linalg_cross(other, grad, dim)
      other: linalg_cross(grad, self, dim)

  - schema: cross(Tensor self, Tensor other, int? dim=None) -> Tensor
    inputs: before, after = sizes(0..2); self, other = [*before, 3, *after]; dim = len(before) | None
    doc: "`linalg_cross`, by default along the first dimension of size 3."
    method: true
    forms: [out]
    dtypes: [numeric, complex]
    kernels: {CompositeImplicitAutograd: composite::cross}

  - schema: trace(Tensor self) -> Tensor
    inputs: self = [M, N]
    doc: The sum of the diagonal of a matrix.
    method: true
    forms: [out]
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::trace}

  - schema: trace_backward(Tensor grad, SymInt[] sizes) -> Tensor
    inputs: grad = []; side = 1..5; sizes = [side, side | 1..5]
    doc: The gradient of `trace`, which is a matrix with `grad` on its diagonal.
    tags: [holomorphic]
    dtypes: [standard, complex]
    kernels: {CompositeExplicitAutograd: composite::trace_backward}
    derivative:
      grad: trace(call.grad())
