includes: [kernels/derivatives/factories.h, kernels/derivatives/joins.h, kernels/plans/joins.h]
declare_kernels: true
operators:
  - schema: cat(Tensor[] tensors, int dim=0) -> Tensor
    inputs: >-
      shape = sizes(1..4); dim = -len(shape)..len(shape) - 1;
      tensors = [*[tensor(resized(shape, dim, 0..3), mixed=True)] * (1 | 2 | 2 | 3), *([] | [] | [] | [[0]])]
    doc: Joins tensors along `dim`, with type promotion.
    tags: [core, keeps_dims]
    forms: [out]
    dtypes: all
    plan: plan_cat
    backends: [CPU, CUDA]
    kernels: {CompositeExplicitAutograd: composite::cat}
    derivative:
      tensors: autograd::cat_gradients(grad, tensors_meta, dim)

  - schema: stack(Tensor[] tensors, int dim=0) -> Tensor
    inputs: shape = sizes(0..4); dim = -len(shape) - 1..len(shape); tensors = [shape] * (1..3)
    doc: Joins tensors of one shape along a new dimension.
    forms: [out]
    dtypes: all
    plan: plan_stack
    form_backends: [CPU]
    kernels: {CompositeExplicitAutograd: composite::stack}
    derivative:
      tensors: unbind(grad, dim)

  - schema: repeat(Tensor self, SymInt[] repeats) -> Tensor
    inputs: repeats = [1..2 | 1..2 | 0..2] * (self.ndim + (0..1))
    doc: "`self` tiled this many times along each dimension."
    tags: [core, complex_gradient]
    method: true
    dtypes: [standard, complex]
    kernels: {CompositeExplicitAutograd: composite::repeat}
    derivative:
      self: autograd::repeat_gradient(grad, self_meta, repeats)

  - schema: constant_pad_nd(Tensor self, SymInt[] pad, Scalar value=0) -> Tensor
    inputs: pad = [-1..2, -1..2] * (0..self.ndim)
    doc: Adds `value` before and after each dimension, the last first. A negative `pad` cuts.
    tags: [core, complex_gradient]
    dtypes: [standard, complex]
    kernels: {CompositeExplicitAutograd: composite::constant_pad_nd}
    derivative:
      self: autograd::pad_gradient(grad, pad)

  - schema: select_scatter(Tensor self, Tensor src, int dim, SymInt index) -> Tensor
    inputs: like select.int; src = result.shape
    doc: A copy of `self` with `src` in place of the part that `select` gives.
    tags: [core, complex_gradient]
    method: true
    dtypes: [standard, complex]
    kernels: {CompositeExplicitAutograd: composite::select_scatter}
    derivative:
      self: select_scatter(grad, autograd::zeros_of(src_meta.sizes(), grad), dim, index)
      src: select(grad, dim, index)

  - schema: >-
      slice_scatter(Tensor self, Tensor src, int dim=0, SymInt? start=None, SymInt? end=None, SymInt step=1)
      -> Tensor
    inputs: like slice.Tensor; src = result.shape
    doc: A copy of `self` with `src` in place of the part that `slice` gives.
    tags: [core, complex_gradient]
    method: true
    dtypes: [standard, complex]
    kernels: {CompositeExplicitAutograd: composite::slice_scatter}
    derivative:
      self: slice_scatter(grad, autograd::zeros_of(src_meta.sizes(), grad), dim, start, end, step)
      src: slice(grad, dim, start, end, step)

  - schema: diagonal_scatter(Tensor self, Tensor src, int offset=0, int dim1=0, int dim2=1) -> Tensor
    inputs: like diagonal; src = result.shape
    doc: A copy of `self` with `src` in place of the part that `diagonal` gives.
    tags: [complex_gradient]
    method: true
    dtypes: [standard, complex]
    kernels: {CompositeExplicitAutograd: composite::diagonal_scatter}
    derivative:
      self: diagonal_scatter(grad, autograd::zeros_of(src_meta.sizes(), grad), offset, dim1, dim2)
      src: diagonal(grad, offset, dim1, dim2)

  - schema: >-
      as_strided_scatter(Tensor self, Tensor src, SymInt[] size, SymInt[] stride, SymInt? storage_offset=None) -> Tensor
    inputs: >-
      self = tensor([9, 9], strides="contiguous"); size = [1..4] * 2; stride = [1, 4..9] | [8..9, 1..2];
      storage_offset = None | 0..9; src = size
    doc: A copy of `self`, with its strides and offset, that has `src` in the part that `as_strided` gives.
    tags: [addresses_storage, complex_gradient]
    method: true
    dtypes: [standard, complex]
    kernels: {CompositeExplicitAutograd: composite::as_strided_scatter}
    derivative:
      self, src: autograd::strided_scatter_gradients(grad, self_meta, size, stride, storage_offset)

  - schema: diag_embed(Tensor self, int offset=0, int dim1=-2, int dim2=-1) -> Tensor
    inputs: >-
      self = sizes(1..3); offset = -2..2; order = permutation(self.ndim + 1); dim1 = order[0];
      dim2 = order[1] | order[1] - self.ndim - 1
    doc: Square matrices in `dim1` and `dim2`, of zeros but for a diagonal that holds the last dimension of `self`.
    tags: [complex_gradient]
    method: true
    kernels: {CompositeExplicitAutograd: composite::diag_embed}
    derivative:
      self: diagonal(grad, offset, dim1, dim2)

  - schema: diag(Tensor self, int diagonal=0) -> Tensor
    inputs: self = sizes(1..2); diagonal = -2..2
    doc: "`diag_embed` of a vector, or a copy of the diagonal of a matrix."
    method: true
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::diag}

  - schema: diagflat(Tensor self, int offset=0) -> Tensor
    inputs: self = sizes(0..2); offset = -2..2
    doc: "`diag_embed` of all the elements, in row-major order."
    method: true
    kernels: {CompositeImplicitAutograd: composite::diagflat}

  - schema: block_diag(Tensor[] tensors) -> Tensor
    inputs: tensors = [tensor(sizes(0..2), mixed=True)] * (1..3)
    doc: A matrix of zeros with `tensors` along its diagonal, with type promotion. A vector is one row.
    tags: [complex_gradient]
    kernels: {CompositeExplicitAutograd: composite::block_diag}
    derivative:
      tensors: autograd::block_gradients(grad, tensors_meta)

  - schema: fill_diagonal_(Tensor(a!) self, Scalar fill_value, bool wrap=False) -> Tensor(a!)
    inputs: self = [N, M] | [9, 1..3] | [N] * (2..4)
    doc: Fills the elements whose indices are all equal. With `wrap`, a tall matrix starts again after a gap of a row.
    method: true
    kernels: {CompositeImplicitAutograd: composite::fill_diagonal}

  - schema: concat(Tensor[] tensors, int dim=0) -> Tensor
    inputs: like cat
    doc: "`cat`."
    tags: [keeps_dims]
    forms: [out]
    dtypes: all
    kernels: {CompositeImplicitAutograd: composite::concat}
    out_via: cat_out(out, tensors, dim)

  - schema: concatenate(Tensor[] tensors, int dim=0) -> Tensor
    inputs: like cat
    doc: "`cat`."
    tags: [keeps_dims]
    forms: [out]
    dtypes: all
    kernels: {CompositeImplicitAutograd: composite::concat}
    out_via: cat_out(out, tensors, dim)

  - schema: hstack(Tensor[] tensors) -> Tensor
    inputs: tensors = [[] | [0..3]] * (1..3) | [[N, 0..3]] * (1..3) | [[N, 0..3, M]] * (1..3)
    doc: Joins along the second dimension, or vectors and numbers end to end.
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::hstack}

  - schema: vstack(Tensor[] tensors) -> Tensor
    inputs: tensors = [[]] * (1..3) | [[N] | [0..3, N]] * (1..3) | [[0..3, N, M]] * (1..3)
    doc: Joins along the first dimension. A vector is one row.
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::vstack}

  - schema: dstack(Tensor[] tensors) -> Tensor
    inputs: tensors = [[]] * (1..3) | [[N] | [1, N]] * (1..3) | [[N, M] | [N, M, 0..3]] * (1..3)
    doc: Joins along the third dimension, after `atleast_3d`.
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::dstack}

  - schema: column_stack(Tensor[] tensors) -> Tensor
    inputs: tensors = [[]] * (1..3) | [[N] | [N, 0..3]] * (1..3) | [[N, 0..3, M]] * (1..3)
    doc: Joins along the second dimension. A vector is one column.
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::column_stack}

  - schema: cartesian_prod(Tensor[] tensors) -> Tensor
    inputs: tensors = [sizes(1)] * (1..3)
    doc: A row for each way to take one element of every vector. One vector is its own result.
    kernels: {CompositeImplicitAutograd: composite::cartesian_prod}

  - schema: tile(Tensor self, SymInt[] dims) -> Tensor
    inputs: dims = [1..2 | 1..2 | 0..2] * (0..self.ndim + 1)
    doc: "`repeat`, where the first dimensions may go without a count."
    method: true
    kernels: {CompositeImplicitAutograd: composite::tile}

  - schema: fliplr(Tensor self) -> Tensor
    inputs: self = sizes(2..4)
    doc: "`flip` of the second dimension."
    method: true
    kernels: {CompositeImplicitAutograd: composite::fliplr}

  - schema: flipud(Tensor self) -> Tensor
    inputs: self = sizes(1..4)
    doc: "`flip` of the first dimension."
    method: true
    kernels: {CompositeImplicitAutograd: composite::flipud}

  - schema: flip(Tensor self, int[] dims) -> Tensor
    inputs: any
    doc: A copy with the order along each of `dims` reversed.
    method: true
    dtypes: all
    plan: plan_flip
    backends: [CPU, CUDA]
    tags: [core]
    kernels: {CompositeExplicitAutograd: composite::decomposed_flip}
    derivative:
      self: flip(grad, dims)

  - schema: tril(Tensor self, SymInt diagonal=0) -> Tensor
    inputs: self = sizes(2..4); diagonal = -2..2
    doc: Each matrix with zeros above the diagonal `diagonal`.
    method: true
    forms: [inplace, out]
    dtypes: all
    plan: plan_triangle(self, diagonal, /*keeps_lower=*/true)
    backends: [CPU, CUDA]
    decomposes: true
    derivative:
      self: tril(grad, diagonal)

  - schema: triu(Tensor self, SymInt diagonal=0) -> Tensor
    inputs: self = sizes(2..4); diagonal = -2..2
    doc: Each matrix with zeros below the diagonal `diagonal`.
    method: true
    forms: [inplace, out]
    dtypes: all
    plan: plan_triangle(self, diagonal, /*keeps_lower=*/false)
    backends: [CPU, CUDA]
    decomposes: true
    derivative:
      self: triu(grad, diagonal)

  - schema: repeat_interleave.Tensor(Tensor repeats, *, SymInt? output_size=None) -> Tensor
    inputs: repeats = index([N], 4)
    doc: Each index of the vector `repeats`, as many times as it says. `output_size` is their sum, for Meta.
    tags: [checks_elements, dynamic_output_shape]
    forms: [out]
    kernels: {CPU: cpu::repeated_indices, CompositeExplicitAutograd: composite::repeated_indices}

  - schema: >-
      repeat_interleave.self_Tensor(Tensor self, Tensor repeats, int? dim=None, *, SymInt? output_size=None) -> Tensor
    inputs: >-
      flattens = False | False | True; along = -self.ndim..max(self.ndim - 1, 0); dim = None if flattens else along;
      count = prod(self.shape) if flattens else size(self, along); repeats = index([count] | [count] | [1] | [], 4)
    doc: Each slice along `dim`, or with none each element, as many times as `repeats` says for it or for all.
    tags: [checks_elements, dynamic_output_shape]
    method: true
    dtypes: all
    kernels: {CompositeImplicitAutograd: composite::repeat_interleave}

  - schema: >-
      repeat_interleave.self_int(Tensor self, SymInt repeats, int? dim=None, *, SymInt? output_size=None) -> Tensor
    inputs: repeats = 0..3
    doc: Each slice along `dim`, or with none each element, `repeats` times.
    method: true
    dtypes: all
    kernels: {CompositeImplicitAutograd: composite::repeat_interleave_evenly}
