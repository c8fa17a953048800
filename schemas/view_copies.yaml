declare_kernels: true
operators:
  - schema: alias_copy(Tensor self) -> Tensor
    inputs: like alias
    doc: A contiguous copy of what `alias` gives.
    tags: [keeps_dims]
    kernels: {CompositeImplicitAutograd: composite::alias_copy}

  - schema: detach_copy(Tensor self) -> Tensor
    inputs: like detach
    doc: A contiguous copy of what `detach` gives.
    tags: [keeps_dims]
    kernels: {CompositeImplicitAutograd: composite::detach_copy}

  - schema: lift_fresh_copy(Tensor self) -> Tensor
    inputs: like lift_fresh
    doc: A contiguous copy of what `lift_fresh` gives.
    tags: [keeps_dims]
    kernels: {CompositeImplicitAutograd: composite::alias_copy}

  - schema: view_copy(Tensor self, SymInt[] size) -> Tensor
    inputs: like view
    doc: A contiguous copy with another shape, whatever the strides of `self`.
    kernels: {CompositeImplicitAutograd: composite::view_copy}

  - schema: view_copy.dtype(Tensor self, ScalarType dtype) -> Tensor
    inputs: like view.dtype
    doc: A contiguous copy of the bytes, as elements of `dtype`. It requires no gradient.
    kernels: {CompositeExplicitAutograd: composite::view_copy}
    derivative: none

  - schema: expand_copy(Tensor self, SymInt[] size, *, bool implicit=False) -> Tensor
    inputs: like expand
    doc: A contiguous copy of what `expand` gives.
    kernels: {CompositeImplicitAutograd: composite::expand_copy}

  - schema: permute_copy(Tensor self, int[] dims) -> Tensor
    inputs: like permute
    doc: A contiguous copy of what `permute` gives.
    kernels: {CompositeImplicitAutograd: composite::permute_copy}

  - schema: transpose_copy.int(Tensor self, int dim0, int dim1) -> Tensor
    inputs: like transpose.int
    doc: A contiguous copy of what `transpose` gives.
    kernels: {CompositeImplicitAutograd: composite::transpose_copy}

  - schema: t_copy(Tensor self) -> Tensor
    inputs: like t
    doc: A contiguous copy of what `t` gives.
    kernels: {CompositeImplicitAutograd: composite::t_copy}

  - schema: squeeze_copy(Tensor self) -> Tensor
    inputs: like squeeze
    doc: A contiguous copy of what `squeeze` gives.
    kernels: {CompositeImplicitAutograd: composite::squeeze_copy}

  - schema: squeeze_copy.dim(Tensor self, int dim) -> Tensor
    inputs: like squeeze.dim
    doc: A contiguous copy of what `squeeze` gives.
    kernels: {CompositeImplicitAutograd: composite::squeeze_copy}

  - schema: squeeze_copy.dims(Tensor self, int[] dim) -> Tensor
    inputs: like squeeze.dims
    doc: A contiguous copy of what `squeeze` gives.
    kernels: {CompositeImplicitAutograd: composite::squeeze_copy}

  - schema: unsqueeze_copy(Tensor self, int dim) -> Tensor
    inputs: like unsqueeze
    doc: A contiguous copy of what `unsqueeze` gives.
    kernels: {CompositeImplicitAutograd: composite::unsqueeze_copy}

  - schema: diagonal_copy(Tensor self, int offset=0, int dim1=0, int dim2=1) -> Tensor
    inputs: like diagonal
    doc: A contiguous copy of what `diagonal` gives.
    tags: [partial_access]
    kernels: {CompositeImplicitAutograd: composite::diagonal_copy}

  - schema: unfold_copy(Tensor self, int dimension, int size, int step) -> Tensor
    inputs: like unfold
    doc: A contiguous copy of what `unfold` gives.
    kernels: {CompositeImplicitAutograd: composite::unfold_copy}

  - schema: narrow_copy(Tensor self, int dim, SymInt start, SymInt length) -> Tensor
    inputs: like narrow
    doc: A contiguous copy of what `narrow` gives.
    tags: [keeps_dims, partial_access]
    method: true
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::narrow_copy}

  - schema: as_strided_copy(Tensor self, SymInt[] size, SymInt[] stride, SymInt? storage_offset=None) -> Tensor
    inputs: like as_strided
    doc: A contiguous copy of what `as_strided` gives.
    tags: [addresses_storage]
    kernels: {CompositeImplicitAutograd: composite::as_strided_copy}

  - schema: slice_copy.Tensor(Tensor self, int dim=0, SymInt? start=None, SymInt? end=None, SymInt step=1) -> Tensor
    inputs: like slice.Tensor
    doc: A contiguous copy of what `slice` gives.
    tags: [keeps_dims, partial_access]
    kernels: {CompositeImplicitAutograd: composite::slice_copy}

  - schema: select_copy.int(Tensor self, int dim, SymInt index) -> Tensor
    inputs: like select.int
    doc: A contiguous copy of what `select` gives.
    tags: [partial_access]
    kernels: {CompositeImplicitAutograd: composite::select_copy}

  - schema: unbind_copy.int(Tensor self, int dim=0) -> Tensor[]
    inputs: like unbind.int
    doc: Contiguous copies of what `unbind` gives.
    kernels: {CompositeImplicitAutograd: composite::unbind_copy}

  - schema: split_copy.Tensor(Tensor self, SymInt split_size, int dim=0) -> Tensor[]
    inputs: like split.Tensor
    doc: Contiguous copies of what `split` gives.
    kernels: {CompositeImplicitAutograd: composite::split_copy}

  - schema: split_with_sizes_copy(Tensor self, SymInt[] split_sizes, int dim=0) -> Tensor[]
    inputs: like split_with_sizes
    doc: Contiguous copies of what `split_with_sizes` gives.
    kernels: {CompositeImplicitAutograd: composite::split_with_sizes_copy}
