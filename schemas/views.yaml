includes: [kernels/composite/composite.h, kernels/composite/views.h]
operators:
  - schema: view(Tensor(a) self, SymInt[] size) -> Tensor(a)
    doc: A view with another shape, in which one size may be -1. Throws if the strides of `self` do not allow it.
    method: true
    kernels: {CompositeExplicitAutograd: composite::view}

  - schema: reshape(Tensor(a) self, SymInt[] shape) -> Tensor(a)
    doc: Like `view`, but copies where that would throw.
    method: true
    kernels: {CompositeImplicitAutograd: composite::reshape}
    calls: [view, clone]

  - schema: t(Tensor(a) self) -> Tensor(a)
    doc: The transpose of a matrix, as a view. With fewer dimensions, a view of the same shape.
    method: true
    kernels: {CompositeExplicitAutograd: composite::t}

  - schema: alias(Tensor(a) self) -> Tensor(a)
    doc: A view of the whole of `self`.
    method: true
    kernels: {CompositeExplicitAutograd: composite::alias}

  - schema: >-
      as_strided(Tensor(a) self, SymInt[] size, SymInt[] stride, SymInt? storage_offset=None) -> Tensor(a)
    doc: Any view within the storage of `self`. `storage_offset` counts from the start of that storage.
    method: true
    kernels: {CompositeExplicitAutograd: composite::as_strided}

  - schema: expand(Tensor(a) self, SymInt[] size, *, bool implicit=False) -> Tensor(a)
    doc: A view in which sizes of 1 and new first dimensions repeat. A size of -1 stays as it is.
    method: true
    kernels: {CompositeExplicitAutograd: composite::expand}

  - schema: permute(Tensor(a) self, int[] dims) -> Tensor(a)
    doc: A view whose dimensions are those of `self` in the order `dims`.
    method: true
    kernels: {CompositeExplicitAutograd: composite::permute}

  - schema: transpose.int(Tensor(a) self, int dim0, int dim1) -> Tensor(a)
    doc: A view with two dimensions swapped.
    method: true
    kernels: {CompositeExplicitAutograd: composite::transpose}

  - schema: squeeze(Tensor(a) self) -> Tensor(a)
    doc: A view with no dimension of size 1.
    method: true
    kernels: {CompositeExplicitAutograd: composite::squeeze}

  - schema: squeeze.dim(Tensor(a) self, int dim) -> Tensor(a)
    doc: A view without the dimension `dim`, if its size is 1.
    method: true
    kernels: {CompositeExplicitAutograd: composite::squeeze_dim}

  - schema: squeeze.dims(Tensor(a) self, int[] dim) -> Tensor(a)
    doc: A view without those of the dimensions `dim` whose size is 1.
    method: true
    kernels: {CompositeExplicitAutograd: composite::squeeze_dims}

  - schema: unsqueeze(Tensor(a) self, int dim) -> Tensor(a)
    doc: A view with a new dimension of size 1 at `dim`.
    method: true
    kernels: {CompositeExplicitAutograd: composite::unsqueeze}

  - schema: flatten.using_ints(Tensor(a) self, int start_dim=0, int end_dim=-1) -> Tensor(a)
    doc: Merges the dimensions from `start_dim` to `end_dim`, as a view if the strides allow it.
    method: true
    kernels: {CompositeImplicitAutograd: composite::flatten}
    calls: [reshape]

  - schema: select.int(Tensor(a) self, int dim, SymInt index) -> Tensor(a)
    doc: A view of the elements at `index` along `dim`, without that dimension.
    method: true
    kernels: {CompositeExplicitAutograd: composite::select}

  - schema: >-
      slice.Tensor(Tensor(a) self, int dim=0, SymInt? start=None, SymInt? end=None, SymInt step=1) ->
      Tensor(a)
    doc: A view of every `step`th index from `start` up to `end`. Bounds are clamped as in Python.
    method: true
    kernels: {CompositeExplicitAutograd: composite::slice}

  - schema: diagonal(Tensor(a) self, int offset=0, int dim1=0, int dim2=1) -> Tensor(a)
    doc: A view whose last dimension is a diagonal of `dim1` and `dim2`, `offset` above the main one.
    method: true
    kernels: {CompositeExplicitAutograd: composite::diagonal}

  - schema: split.Tensor(Tensor(a -> *) self, SymInt split_size, int dim=0) -> Tensor(a)[]
    doc: Views of `split_size` along `dim`. The last may be shorter.
    method: true
    kernels: {CompositeExplicitAutograd: composite::split}

  - schema: split_with_sizes(Tensor(a -> *) self, SymInt[] split_sizes, int dim=0) -> Tensor(a)[]
    doc: Views of these sizes, which add up to that of `dim`.
    method: true
    kernels: {CompositeExplicitAutograd: composite::split_with_sizes}

  - schema: chunk(Tensor(a -> *) self, int chunks, int dim=0) -> Tensor(a)[]
    doc: At most `chunks` views of one size along `dim`. The last may be shorter.
    method: true
    kernels: {CompositeImplicitAutograd: composite::chunk}
    calls: [split.Tensor, split_with_sizes]

  - schema: unbind.int(Tensor(a -> *) self, int dim=0) -> Tensor(a)[]
    doc: A view for each index along `dim`, without that dimension.
    method: true
    kernels: {CompositeExplicitAutograd: composite::unbind}
