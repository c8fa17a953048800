includes:
  - kernels/composite/composite.h
  - kernels/composite/gradients.h
  - kernels/composite/views.h
  - kernels/derivatives/formulas.h
operators:
  - schema: view(Tensor(a) self, SymInt[] size) -> Tensor(a)
    doc: A view with another shape, in which one size may be -1. Throws if the strides of `self` do not allow it.
    method: true
    kernels: {CompositeExplicitAutograd: composite::view}
    derivative:
      self: reshape(grad, self_meta.sizes())

  - schema: reshape(Tensor(a) self, SymInt[] shape) -> Tensor(a)
    doc: Like `view`, but copies where that would throw.
    method: true
    kernels: {CompositeImplicitAutograd: composite::reshape}
    calls: [view, clone]

  - schema: t(Tensor(a) self) -> Tensor(a)
    doc: The transpose of a matrix, as a view. With fewer dimensions, a view of the same shape.
    method: true
    kernels: {CompositeExplicitAutograd: composite::t}
    derivative: {self: t(grad)}

  - schema: alias(Tensor(a) self) -> Tensor(a)
    doc: A view of the whole of `self`.
    tags: [keeps_dims]
    method: true
    kernels: {CompositeExplicitAutograd: composite::alias}
    derivative: {self: grad}

  - schema: detach(Tensor(a) self) -> Tensor(a)
    doc: A tensor that shares the elements of `self`, but requires no gradient and passes none back.
    tags: [keeps_dims]
    method: true
    kernels: {CompositeExplicitAutograd: make_alias}
    derivative: none

  - schema: >-
      as_strided(Tensor(a) self, SymInt[] size, SymInt[] stride, SymInt? storage_offset=None) -> Tensor(a)
    doc: Any view within the storage of `self`. `storage_offset` counts from the start of that storage.
    method: true
    kernels: {CompositeExplicitAutograd: composite::as_strided}
    derivative:
      self: autograd::as_strided_gradient(grad, self_meta, size, stride, storage_offset)

  - schema: expand(Tensor(a) self, SymInt[] size, *, bool implicit=False) -> Tensor(a)
    doc: A view in which sizes of 1 and new first dimensions repeat. A size of -1 stays as it is.
    method: true
    kernels: {CompositeExplicitAutograd: composite::expand}
    derivative: {self: grad}

  - schema: permute(Tensor(a) self, int[] dims) -> Tensor(a)
    doc: A view whose dimensions are those of `self` in the order `dims`.
    method: true
    kernels: {CompositeExplicitAutograd: composite::permute}
    derivative:
      self: autograd::permute_gradient(grad, dims)

  - schema: transpose.int(Tensor(a) self, int dim0, int dim1) -> Tensor(a)
    doc: A view with two dimensions swapped.
    method: true
    kernels: {CompositeExplicitAutograd: composite::transpose}
    derivative:
      self: transpose(grad, dim0, dim1)

  - schema: squeeze(Tensor(a) self) -> Tensor(a)
    doc: A view with no dimension of size 1.
    method: true
    kernels: {CompositeExplicitAutograd: composite::squeeze}
    derivative:
      self: reshape(grad, self_meta.sizes())

  - schema: squeeze.dim(Tensor(a) self, int dim) -> Tensor(a)
    doc: A view without the dimension `dim`, if its size is 1.
    method: true
    kernels: {CompositeExplicitAutograd: composite::squeeze_dim}
    derivative:
      self: reshape(grad, self_meta.sizes())

  - schema: squeeze.dims(Tensor(a) self, int[] dim) -> Tensor(a)
    doc: A view without those of the dimensions `dim` whose size is 1.
    method: true
    kernels: {CompositeExplicitAutograd: composite::squeeze_dims}
    derivative:
      self: reshape(grad, self_meta.sizes())

  - schema: unsqueeze(Tensor(a) self, int dim) -> Tensor(a)
    doc: A view with a new dimension of size 1 at `dim`.
    method: true
    kernels: {CompositeExplicitAutograd: composite::unsqueeze}
    derivative:
      self: squeeze(grad, dim)

  - schema: flatten.using_ints(Tensor(a) self, int start_dim=0, int end_dim=-1) -> Tensor(a)
    doc: Merges the dimensions from `start_dim` to `end_dim`, as a view if the strides allow it.
    method: true
    kernels: {CompositeImplicitAutograd: composite::flatten}
    calls: [reshape]

  - schema: select.int(Tensor(a) self, int dim, SymInt index) -> Tensor(a)
    doc: A view of the elements at `index` along `dim`, without that dimension.
    method: true
    kernels: {CompositeExplicitAutograd: composite::select}
    derivative:
      self: select_backward(grad, self_meta.sizes(), dim, index)

  - schema: >-
      slice.Tensor(Tensor(a) self, int dim=0, SymInt? start=None, SymInt? end=None, SymInt step=1) ->
      Tensor(a)
    doc: A view of every `step`th index from `start` up to `end`. Bounds are clamped as in Python.
    tags: [keeps_dims]
    method: true
    kernels: {CompositeExplicitAutograd: composite::slice}
    derivative:
      self: slice_backward(grad, self_meta.sizes(), dim, start.value_or(0), end.value_or(INT64_MAX), step)

  - schema: diagonal(Tensor(a) self, int offset=0, int dim1=0, int dim2=1) -> Tensor(a)
    doc: A view whose last dimension is a diagonal of `dim1` and `dim2`, `offset` above the main one.
    method: true
    kernels: {CompositeExplicitAutograd: composite::diagonal}
    derivative:
      self: autograd::diagonal_gradient(grad, self_meta, offset, dim1, dim2)

  - schema: split.Tensor(Tensor(a -> *) self, SymInt split_size, int dim=0) -> Tensor(a)[]
    doc: Views of `split_size` along `dim`. The last may be shorter.
    method: true
    kernels: {CompositeExplicitAutograd: composite::split}
    derivative:
      self: cat(grads, dim)

  - schema: split_with_sizes(Tensor(a -> *) self, SymInt[] split_sizes, int dim=0) -> Tensor(a)[]
    doc: Views of these sizes, which add up to that of `dim`.
    method: true
    kernels: {CompositeExplicitAutograd: composite::split_with_sizes}
    derivative:
      self: cat(grads, dim)

  - schema: chunk(Tensor(a -> *) self, int chunks, int dim=0) -> Tensor(a)[]
    doc: At most `chunks` views of one size along `dim`. The last may be shorter.
    method: true
    kernels: {CompositeImplicitAutograd: composite::chunk}
    calls: [split.Tensor, split_with_sizes]

  - schema: unbind.int(Tensor(a -> *) self, int dim=0) -> Tensor(a)[]
    doc: A view for each index along `dim`, without that dimension.
    method: true
    kernels: {CompositeExplicitAutograd: composite::unbind}
    derivative:
      self: stack(grads, dim)

  - schema: select_backward(Tensor grad_output, SymInt[] input_sizes, int dim, SymInt index) -> Tensor
    doc: Zeros, with `grad_output` in the part that `select` gives.
    kernels: {CompositeImplicitAutograd: composite::select_backward}
    calls: [expand, select_scatter, zeros]

  - schema: >-
      slice_backward(Tensor grad_output, SymInt[] input_sizes, int dim, SymInt start, SymInt end, SymInt step) ->
      Tensor
    doc: Zeros, with `grad_output` in the part that `slice` gives.
    kernels: {CompositeImplicitAutograd: composite::slice_backward}
    calls: [expand, slice_scatter, zeros]
