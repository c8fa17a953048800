includes: [kernels/derivatives/factories.h, kernels/derivatives/joins.h, kernels/plans/joins.h]
declare_kernels: true
operators:
  - schema: cat(Tensor[] tensors, int dim=0) -> Tensor
    inputs: >-
      shape = sizes(1..4); dim = -len(shape)..len(shape) - 1;
      tensors = [*[tensor(resized(shape, dim, 0..3), mixed=True)] * (1 | 2 | 2 | 3), *([] | [] | [] | [[0]])]
    doc: Joins tensors along `dim`, with type promotion.
    tags: [keeps_dims]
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
    method: true
    kernels: {CompositeExplicitAutograd: composite::repeat}
    derivative:
      self: autograd::repeat_gradient(grad, self_meta, repeats)

  - schema: constant_pad_nd(Tensor self, SymInt[] pad, Scalar value=0) -> Tensor
    inputs: pad = [-1..2, -1..2] * (0..self.ndim)
    doc: Adds `value` before and after each dimension, the last first. A negative `pad` cuts.
    kernels: {CompositeExplicitAutograd: composite::constant_pad_nd}
    derivative:
      self: autograd::pad_gradient(grad, pad)

  - schema: select_scatter(Tensor self, Tensor src, int dim, SymInt index) -> Tensor
    inputs: like select.int; src = result.shape
    doc: A copy of `self` with `src` in place of the part that `select` gives.
    method: true
    kernels: {CompositeExplicitAutograd: composite::select_scatter}
    derivative:
      self: select_scatter(grad, autograd::zeros_of(src_meta.sizes(), grad), dim, index)
      src: select(grad, dim, index)

  - schema: >-
      slice_scatter(Tensor self, Tensor src, int dim=0, SymInt? start=None, SymInt? end=None, SymInt step=1)
      -> Tensor
    inputs: like slice.Tensor; src = result.shape
    doc: A copy of `self` with `src` in place of the part that `slice` gives.
    method: true
    kernels: {CompositeExplicitAutograd: composite::slice_scatter}
    derivative:
      self: slice_scatter(grad, autograd::zeros_of(src_meta.sizes(), grad), dim, start, end, step)
      src: slice(grad, dim, start, end, step)

  - schema: flip(Tensor self, int[] dims) -> Tensor
    inputs: any
    doc: A copy with the order along each of `dims` reversed.
    method: true
    dtypes: all
    plan: plan_flip
    backends: [CPU, CUDA]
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
