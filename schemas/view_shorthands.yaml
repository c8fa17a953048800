declare_kernels: true
operators:
  - schema: view_as(Tensor(a) self, Tensor other) -> Tensor(a)
    inputs: other = [prod(self.shape)] | [1, *self.shape]
    doc: "`view` with the shape of `other`."
    method: true
    kernels: {CompositeImplicitAutograd: composite::view_as}
    mixes_devices: true

  - schema: reshape_as(Tensor(a) self, Tensor other) -> Tensor(a)
    inputs: like view_as
    doc: "`reshape` to the shape of `other`."
    method: true
    kernels: {CompositeImplicitAutograd: composite::reshape_as}
    mixes_devices: true

  - schema: expand_as(Tensor(a) self, Tensor other) -> Tensor(a)
    inputs: other = sizes(0..4); self = broadcast(other.shape)
    doc: "`expand` to the shape of `other`."
    method: true
    kernels: {CompositeImplicitAutograd: composite::expand_as}
    mixes_devices: true

  - schema: broadcast_to(Tensor(a) self, SymInt[] size) -> Tensor(a)
    inputs: like expand
    doc: "`expand`."
    method: true
    kernels: {CompositeImplicitAutograd: composite::broadcast_to}

  - schema: broadcast_tensors(Tensor[] tensors) -> Tensor[]
    inputs: shape = sizes(0..4); tensors = [tensor(broadcast(shape), mixed=True)] * (1..3)
    doc: Each of `tensors`, expanded to the shape to which they all broadcast.
    kernels: {CompositeImplicitAutograd: composite::broadcast_tensors}

  - schema: sum_to_size(Tensor self, SymInt[] size) -> Tensor
    inputs: size = broadcast(self.shape)
    doc: Sums over the dimensions in which `size` broadcasts to `self`. A `size` of its own gives `self`.
    method: true
    kernels: {CompositeImplicitAutograd: composite::sum_to_size}

  - schema: type_as(Tensor self, Tensor other) -> Tensor
    inputs: any
    doc: "`to` the dtype and the device of `other`."
    method: true
    kernels: {CompositeImplicitAutograd: composite::type_as}
    mixes_devices: true

  - schema: >-
      to.other(Tensor(a) self, Tensor other, bool non_blocking=False, bool copy=False, MemoryFormat?
      memory_format=None) -> Tensor(a)
    inputs: any
    doc: "`to.device`, with the dtype and the device of `other`."
    method: true
    kernels: {CompositeImplicitAutograd: composite::to_other}
    mixes_devices: true

  - schema: ravel(Tensor(a) self) -> Tensor(a)
    inputs: any
    doc: A contiguous vector of the elements, which is a view if `self` is contiguous.
    method: true
    kernels: {CompositeImplicitAutograd: composite::ravel}

  - schema: numpy_T(Tensor(a) self) -> Tensor(a)
    inputs: self = sizes(2) | sizes(0..4)
    doc: A view with the dimensions in reverse order.
    method: true
    kernels: {CompositeImplicitAutograd: composite::numpy_t}

  - schema: swapaxes(Tensor(a) self, int axis0, int axis1) -> Tensor(a)
    inputs: like transpose.int; axis0 = dim0; axis1 = dim1
    doc: "`transpose`."
    method: true
    kernels: {CompositeImplicitAutograd: composite::swap_dims}

  - schema: swapdims(Tensor(a) self, int dim0, int dim1) -> Tensor(a)
    inputs: any
    doc: "`transpose`."
    method: true
    kernels: {CompositeImplicitAutograd: composite::swap_dims}

  - schema: movedim.int(Tensor(a) self, int source, int destination) -> Tensor(a)
    inputs: source, destination = -max(self.ndim, 1)..max(self.ndim - 1, 0)
    doc: A view with the dimension `source` at `destination`, and the others in their order.
    method: true
    kernels: {CompositeImplicitAutograd: composite::move_dim}

  - schema: movedim.intlist(Tensor(a) self, int[] source, int[] destination) -> Tensor(a)
    inputs: count = 0..self.ndim; source, destination = [n | n - self.ndim for n in permutation(self.ndim)[:count]]
    doc: A view with each dimension of `source` at its `destination`, and the others in their order.
    method: true
    kernels: {CompositeImplicitAutograd: composite::move_dims}

  - schema: moveaxis.int(Tensor(a) self, int source, int destination) -> Tensor(a)
    inputs: like movedim.int
    doc: "`movedim`."
    method: true
    kernels: {CompositeImplicitAutograd: composite::move_dim}

  - schema: moveaxis.intlist(Tensor(a) self, int[] source, int[] destination) -> Tensor(a)
    inputs: like movedim.intlist
    doc: "`movedim`."
    method: true
    kernels: {CompositeImplicitAutograd: composite::move_dims}

  - schema: atleast_1d(Tensor self) -> Tensor
    inputs: any
    doc: "`self`, or a 0-dim one as a vector."
    kernels: {CompositeImplicitAutograd: composite::atleast_1d}

  - schema: atleast_1d.Sequence(Tensor[] tensors) -> Tensor[]
    inputs: tensors = [sizes(0..4)] * (1..3)
    doc: "`atleast_1d` of each."
    kernels: {CompositeImplicitAutograd: composite::each_atleast_1d}

  - schema: atleast_2d(Tensor self) -> Tensor
    inputs: any
    doc: "`self`, or a view of it as one row."
    kernels: {CompositeImplicitAutograd: composite::atleast_2d}

  - schema: atleast_2d.Sequence(Tensor[] tensors) -> Tensor[]
    inputs: tensors = [sizes(0..4)] * (1..3)
    doc: "`atleast_2d` of each."
    kernels: {CompositeImplicitAutograd: composite::each_atleast_2d}

  - schema: atleast_3d(Tensor self) -> Tensor
    inputs: any
    doc: "`self`, or a view with three dimensions: [N] becomes [1, N, 1], and [M, N] becomes [M, N, 1]."
    kernels: {CompositeImplicitAutograd: composite::atleast_3d}

  - schema: atleast_3d.Sequence(Tensor[] tensors) -> Tensor[]
    inputs: tensors = [sizes(0..4)] * (1..3)
    doc: "`atleast_3d` of each."
    kernels: {CompositeImplicitAutograd: composite::each_atleast_3d}

  - schema: meshgrid(Tensor[] tensors) -> Tensor[]
    inputs: tensors = [sizes(1 | 1 | 0)] * (1..3)
    doc: Views of the grid that the vectors span, of which each runs along one of its dimensions.
    kernels: {CompositeImplicitAutograd: composite::meshgrid}

  - schema: meshgrid.indexing(Tensor[] tensors, *, str indexing) -> Tensor[]
    inputs: like meshgrid; indexing = "ij" | "xy"
    doc: "`meshgrid` for `ij`. With `xy`, the first two dimensions of the grid are swapped."
    kernels: {CompositeImplicitAutograd: composite::meshgrid_indexed}

  - schema: split.sizes(Tensor(a -> *) self, SymInt[] split_size, int dim=0) -> Tensor(a)[]
    inputs: like split_with_sizes; split_size = split_sizes
    doc: "`split_with_sizes`."
    method: true
    kernels: {CompositeImplicitAutograd: composite::split_by_sizes}

  - schema: tensor_split.sections(Tensor(a -> *) self, SymInt sections, int dim=0) -> Tensor(a)[]
    inputs: self = sizes(1..4); sections = 1..4
    doc: Exactly `sections` views along `dim`, of which the first may be longer by one.
    method: true
    kernels: {CompositeImplicitAutograd: composite::split_in_sections}

  - schema: tensor_split.indices(Tensor(a -> *) self, SymInt[] indices, int dim=0) -> Tensor(a)[]
    inputs: self = sizes(1..4); indices = [-3..6] * (0..3)
    doc: The slices along `dim` that end at each of `indices`, and the one after the last.
    method: true
    kernels: {CompositeImplicitAutograd: composite::split_at_indices}

  - schema: >-
      tensor_split.tensor_indices_or_sections(Tensor(a -> *) self, Tensor tensor_indices_or_sections, int dim=0) ->
      Tensor(a)[]
    inputs: self = sizes(1..4); tensor_indices_or_sections = index([] | [0..3], 5)
    doc: "`tensor_split` by the number in a 0-dim tensor, or by the indices in a vector."
    tags: [dynamic_output_shape]
    method: true
    kernels: {CompositeImplicitAutograd: composite::split_by_tensor}
    mixes_devices: true

  - schema: hsplit.int(Tensor(a -> *) self, int sections) -> Tensor(a)[]
    inputs: sections = 1..3; self = [sections * (1..2)] * (1..4)
    doc: "`tensor_split` of the second dimension, or the only one, into equal parts."
    method: true
    kernels: {CompositeImplicitAutograd: composite::hsplit}

  - schema: hsplit.array(Tensor(a -> *) self, int[] indices) -> Tensor(a)[]
    inputs: self = sizes(1..4); indices = [-3..6] * (0..3)
    doc: "`tensor_split` of the second dimension, or the only one."
    method: true
    kernels: {CompositeImplicitAutograd: composite::hsplit}

  - schema: vsplit.int(Tensor(a -> *) self, int sections) -> Tensor(a)[]
    inputs: sections = 1..3; self = [sections * (1..2)] * (2..4)
    doc: "`tensor_split` of the first of at least two dimensions, into equal parts."
    method: true
    kernels: {CompositeImplicitAutograd: composite::vsplit}

  - schema: vsplit.array(Tensor(a -> *) self, int[] indices) -> Tensor(a)[]
    inputs: self = sizes(2..4); indices = [-3..6] * (0..3)
    doc: "`tensor_split` of the first of at least two dimensions."
    method: true
    kernels: {CompositeImplicitAutograd: composite::vsplit}

  - schema: dsplit.int(Tensor(a -> *) self, int sections) -> Tensor(a)[]
    inputs: sections = 1..3; self = [sections * (1..2)] * (3..4)
    doc: "`tensor_split` of the third dimension, into equal parts."
    method: true
    kernels: {CompositeImplicitAutograd: composite::dsplit}

  - schema: dsplit.array(Tensor(a -> *) self, int[] indices) -> Tensor(a)[]
    inputs: self = sizes(3..4); indices = [-3..6] * (0..3)
    doc: "`tensor_split` of the third dimension."
    method: true
    kernels: {CompositeImplicitAutograd: composite::dsplit}

  - schema: unsafe_split.Tensor(Tensor self, SymInt split_size, int dim=0) -> Tensor[]
    inputs: like split.Tensor
    doc: "`split`. As in PyTorch, the schema does not say that the results are views."
    method: true
    kernels: {CompositeImplicitAutograd: composite::unsafe_split}

  - schema: unsafe_split_with_sizes(Tensor self, SymInt[] split_sizes, int dim=0) -> Tensor[]
    inputs: like split_with_sizes
    doc: "`split_with_sizes`. As in PyTorch, the schema does not say that the results are views."
    method: true
    kernels: {CompositeImplicitAutograd: composite::split_by_sizes}

  - schema: unsafe_chunk(Tensor self, int chunks, int dim=0) -> Tensor[]
    inputs: like chunk
    doc: "`chunk`. As in PyTorch, the schema does not say that the results are views."
    method: true
    kernels: {CompositeImplicitAutograd: composite::unsafe_chunk}
