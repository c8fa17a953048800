includes: [kernels/plans/products.h]
declare_kernels: true
operators:
  - schema: einsum(str equation, Tensor[] tensors, *, int[]? path=None) -> Tensor
    inputs: >-
      batch = sizes(0..2);
      case = ["ij,jk", [I, J], [J, K]] | ["bij,bkj->kbi", [B, I, J], [B | 1, K, J]] | ["ii", [I, I]] |
      ["iij->ji", [I, I, J]] | ["...j,...j->...", [*batch, J], [*broadcast(batch), J | 1]] |
      ["i...j, Ki", [I, *batch, J], [K, I]] | ["i,j->ji", [I], [J]] | ["i,i", [I], [I]] | ["...i->i", [*batch, I]] |
      ["bi,oij,bj->bo", [B, I], [O, I, J], [B, J]] | ["ij,jk,kl", [I, J], [J, K], [K, L]];
      equation = case[0]; tensors = case[1:]; path = [1, 2, 0, 1] | None if len(tensors) == 3 else None; within -2..2
    doc: >-
      Sums of products, as an equation such as `"bij,bjk->bik"` names their dimensions. `path` lists the pairs of
      operands to multiply, each of whose products joins the end of the list. By default they go from left to right.
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::einsum}

  - schema: tensordot(Tensor self, Tensor other, int[] dims_self, int[] dims_other) -> Tensor
    inputs: >-
      case = [[M, K], [K | 1, N], [1], [0]] | [[J, M, K], [K, N, J], [0, -1], [2, 0]] | [[M], [N, J], [], []] |
      [[J, K], [J, K], [0, 1], [0, 1]] | [[], [N], [], []];
      self = case[0]; other = case[1]; dims_self = case[2]; dims_other = case[3]
    doc: >-
      Sums of products along pairs of dimensions, which broadcast. The result has the other dimensions of `self`, and
      then those of `other`.
    forms: [out]
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::tensordot}

  - schema: inner(Tensor self, Tensor other) -> Tensor
    inputs: self, other = [*sizes(0..2), K] | [*sizes(0..2), K] | []
    doc: "`tensordot` along the last dimensions, or `mul` if a tensor has none."
    method: true
    forms: [out]
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::inner}

  - schema: kron(Tensor self, Tensor other) -> Tensor
    inputs: self = tensor(sizes(0..3), strides="contiguous"); other = tensor([1..3] * (0..3), strides="contiguous")
    doc: The Kronecker product, in which each element of `self` becomes a block that is that multiple of `other`.
    method: true
    forms: [out]
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::kron}

  - schema: linalg_vecdot(Tensor x, Tensor y, *, int dim=-1) -> Tensor
    inputs: x = sizes(1..3); y = broadcast(x.shape)
    doc: "`vdot` of the vectors along `dim`, after broadcasting."
    forms: [out]
    dtypes: [floating, complex]
    kernels: {CompositeImplicitAutograd: composite::linalg_vecdot}

  - schema: linalg_matmul(Tensor self, Tensor other) -> Tensor
    inputs: like matmul
    doc: Another name for `matmul`.
    forms: [out]
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::linalg_matmul}
    out_via: matmul_out(out, self, other)

  - schema: linalg_multi_dot(Tensor[] tensors) -> Tensor
    inputs: >-
      middle = [] | [[J, J]] | [[J, K], [K, J]] | [[J, K], [K, L], [L, J]];
      tensors = [[I, J] | [J], *middle, [J, N] | [J]]; within -1..1
    doc: >-
      The product of several matrices, in the order that needs the fewest multiplications. The first and the last may be
      vectors.
    forms: [out]
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::linalg_multi_dot}

  - schema: bilinear(Tensor input1, Tensor input2, Tensor weight, Tensor? bias=None) -> Tensor
    inputs: >-
      batch = sizes(0..2); input1 = [*batch, I]; input2 = [*batch, J]; weight = [O, I, J]; bias = [O] | None;
      within -2..2
    doc: For each matrix of `weight`, a row of `input1` times it times that row of `input2`, plus `bias`.
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::bilinear}

  - schema: >-
      _trilinear(Tensor i1, Tensor i2, Tensor i3, int[] expand1, int[] expand2, int[] expand3, int[] sumdim, int
      unroll_dim=1) -> Tensor
    inputs: >-
      case = [[B, I], [O, I, J], [1, 3], [0], [2, 3]] | [[B, O], [O, I, J], [2, 3], [0], [1, 3]] |
      [[B, I], [B, O], [1, 3], [2, 3], [0]];
      i1 = case[0]; i2 = case[1]; i3 = [B, J]; expand1 = case[2]; expand2 = case[3]; expand3 = [1, 2];
      sumdim = case[4]; unroll_dim = 1; within -2..2
    doc: >-
      The sum over `sumdim` of the product of three tensors, each with new dimensions at its `expand`. A large one is
      computed in slices along `unroll_dim`.
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::trilinear}

  - schema: >-
      _addmm_activation(Tensor self, Tensor mat1, Tensor mat2, *, Scalar beta=1, Scalar alpha=1, bool use_gelu=False) ->
      Tensor
    inputs: like addmm
    doc: "`relu` or `gelu` of `addmm`."
    forms: [out]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::addmm_activation}

  - schema: >-
      _grouped_mm(Tensor self, Tensor mat2, Tensor? offs=None, Tensor? bias=None, ScalarType? out_dtype=None) -> Tensor
    # PyTorch wants dense rows of a multiple of 16 bytes, and leaves what follows the last group unset.
    inputs: >-
      unit = 256 if large else 8; m, k, n = unit | 2 * unit; all = 2 * unit; ends = [0 | 3 | unit, unit, all];
      bias = None; out_dtype = None | self.dtype;
      case = [[all, k], [3, k, n], ends] | [[3, m, k], [k, all], ends] | [[m, all], [all, n], ends] |
      [[2, m, k], [2, k, n], []];
      self = tensor(case[0], strides="contiguous"); mat2 = tensor(case[1], strides="contiguous");
      offs = integers(case[2], "int32") if len(case[2]) > 0 else None; within -1..1
    doc: >-
      A matrix product for each group. A 3-dim factor has a matrix for each. A 2-dim one is cut at the ends in `offs`:
      `self` into rows, `mat2` into columns, or if both are 2-dim, the dimension that is summed over.
    tags: [checks_elements]
    dtypes: floating
    plan: plan_grouped_mm
    backends: [CompositeExplicitAutograd]
    derivative:
      self: _grouped_mm(grad, transpose(mat2, -2, -1), offs)
      mat2: _grouped_mm(transpose(self, -2, -1), grad, offs)
