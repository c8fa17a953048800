includes: [kernels/derivatives/views.h]
declare_kernels: true
operators:
  - schema: view(Tensor(a) self, SymInt[] size) -> Tensor(a)
    inputs: >-
      cut = 0..self.ndim;
      size = [*self.shape[:cut], -1] | [-1, *self.shape[cut:]] | [*self.shape[:cut], 1, *self.shape[cut:]]
    doc: A view with another shape, in which one size may be -1. Throws if the strides of `self` do not allow it.
    method: true
    tags: [core]
    kernels: {CompositeExplicitAutograd: composite::view}
    derivative:
      self: reshape(grad, self_meta.sizes())

  - schema: view.dtype(Tensor(a) self, ScalarType dtype) -> Tensor(a)
    inputs: any
    doc: >-
      A view of the same bytes as elements of `dtype`. If their size differs, so does the last dimension, which
      must have stride 1. It requires no gradient.
    method: true
    kernels: {CompositeExplicitAutograd: composite::view_dtype}
    derivative: none

  - schema: reshape(Tensor(a) self, SymInt[] shape) -> Tensor(a)
    inputs: like view; shape = size
    doc: Like `view`, but copies where that would throw.
    method: true
    kernels: {CompositeImplicitAutograd: composite::reshape}

  - schema: t(Tensor(a) self) -> Tensor(a)
    inputs: self = sizes(0 | 1 | 2 | 2)
    doc: The transpose of a matrix, as a view. With fewer dimensions, a view of the same shape.
    method: true
    kernels: {CompositeExplicitAutograd: composite::t}
    derivative: {self: t(grad)}

  - schema: alias(Tensor(a) self) -> Tensor(a)
    inputs: any
    doc: A view of the whole of `self`.
    tags: [core, keeps_dims]
    method: true
    kernels: {CompositeExplicitAutograd: composite::alias}
    derivative: {self: grad}

  - schema: detach(Tensor(a) self) -> Tensor(a)
    inputs: self = tensor(constant=True)
    doc: A tensor that shares the elements of `self`, but requires no gradient and passes none back.
    tags: [keeps_dims]
    method: true
    kernels: {CompositeExplicitAutograd: make_alias}
    derivative: none

  - schema: >-
      as_strided(Tensor(a) self, SymInt[] size, SymInt[] stride, SymInt? storage_offset=None) -> Tensor(a)
    inputs: >-
      self = tensor([9, 9], strides="contiguous"); size = [1..4] * 2; stride = [0..9] * 2;
      storage_offset = None | 0..9
    doc: Any view within the storage of `self`. `storage_offset` counts from the start of that storage.
    tags: [core, addresses_storage]
    method: true
    kernels: {CompositeExplicitAutograd: composite::as_strided}
    derivative:
      self: autograd::as_strided_gradient(grad, self_meta, size, stride, storage_offset)

  - schema: expand(Tensor(a) self, SymInt[] size, *, bool implicit=False) -> Tensor(a)
    inputs: size = sizes(0..4); self = broadcast(size); implicit = False
    doc: A view in which sizes of 1 and new first dimensions repeat. A size of -1 stays as it is.
    method: true
    tags: [core]
    kernels: {CompositeExplicitAutograd: composite::expand}
    derivative: {self: grad}

  - schema: permute(Tensor(a) self, int[] dims) -> Tensor(a)
    inputs: dims = [n | n - self.ndim for n in permutation(self.ndim)]
    doc: A view whose dimensions are those of `self` in the order `dims`.
    method: true
    tags: [core]
    kernels: {CompositeExplicitAutograd: composite::permute}
    derivative:
      self: autograd::permute_gradient(grad, dims)

  - schema: transpose.int(Tensor(a) self, int dim0, int dim1) -> Tensor(a)
    inputs: any
    doc: A view with two dimensions swapped.
    method: true
    kernels: {CompositeExplicitAutograd: composite::transpose}
    derivative:
      self: transpose(grad, dim0, dim1)

  - schema: squeeze(Tensor(a) self) -> Tensor(a)
    inputs: any
    doc: A view with no dimension of size 1.
    method: true
    kernels: {CompositeExplicitAutograd: composite::squeeze}
    derivative:
      self: reshape(grad, self_meta.sizes())

  - schema: squeeze.dim(Tensor(a) self, int dim) -> Tensor(a)
    inputs: any
    doc: A view without the dimension `dim`, if its size is 1.
    method: true
    tags: [core]
    kernels: {CompositeExplicitAutograd: composite::squeeze_dim}
    derivative:
      self: reshape(grad, self_meta.sizes())

  - schema: squeeze.dims(Tensor(a) self, int[] dim) -> Tensor(a)
    inputs: any
    doc: A view without those of the dimensions `dim` whose size is 1.
    method: true
    tags: [core]
    kernels: {CompositeExplicitAutograd: composite::squeeze_dims}
    derivative:
      self: reshape(grad, self_meta.sizes())

  - schema: unsqueeze(Tensor(a) self, int dim) -> Tensor(a)
    inputs: dim = -self.ndim - 1..self.ndim
    doc: A view with a new dimension of size 1 at `dim`.
    method: true
    tags: [core]
    kernels: {CompositeExplicitAutograd: composite::unsqueeze}
    derivative:
      self: squeeze(grad, dim)

  - schema: flatten.using_ints(Tensor(a) self, int start_dim=0, int end_dim=-1) -> Tensor(a)
    inputs: any
    doc: Merges the dimensions from `start_dim` to `end_dim`, as a view if the strides allow it.
    method: true
    kernels: {CompositeImplicitAutograd: composite::flatten}

  - schema: select.int(Tensor(a) self, int dim, SymInt index) -> Tensor(a)
    inputs: self = sizes(1..4); index = -size(self, dim)..size(self, dim) - 1
    doc: A view of the elements at `index` along `dim`, without that dimension.
    method: true
    tags: [core]
    kernels: {CompositeExplicitAutograd: composite::select}
    derivative:
      self: select_backward(grad, self_meta.sizes(), dim, index)

  - schema: >-
      slice.Tensor(Tensor(a) self, int dim=0, SymInt? start=None, SymInt? end=None, SymInt step=1) ->
      Tensor(a)
    inputs: self = sizes(1..4); start = -5..3 | -5..3 | None; end = -2..9 | -2..9 | None; step = 1..3
    doc: A view of every `step`th index from `start` up to `end`. Bounds are clamped as in Python.
    tags: [core, keeps_dims]
    method: true
    kernels: {CompositeExplicitAutograd: composite::slice}
    derivative:
      self: slice_backward(grad, self_meta.sizes(), dim, start.value_or(0), end.value_or(INT64_MAX), step)

  - schema: narrow(Tensor(a) self, int dim, SymInt start, SymInt length) -> Tensor(a)
    inputs: >-
      self = sizes(1..4); first = 0..size(self, dim); start = first | first - size(self, dim);
      length = 0..size(self, dim) - first
    doc: A view of `length` indices along `dim`, from `start` on. Unlike `slice`, it refuses to pass the end.
    tags: [keeps_dims]
    method: true
    kernels: {CompositeImplicitAutograd: composite::narrow}

  - schema: diagonal(Tensor(a) self, int offset=0, int dim1=0, int dim2=1) -> Tensor(a)
    inputs: self = sizes(2..4); offset = -2..2
    doc: A view whose last dimension is a diagonal of `dim1` and `dim2`, `offset` above the main one.
    method: true
    tags: [core]
    kernels: {CompositeExplicitAutograd: composite::diagonal}
    derivative:
      self: diagonal_backward(grad, self_meta.sizes(), offset, dim1, dim2)

  - schema: unfold(Tensor(a) self, int dimension, int size, int step) -> Tensor(a)
    inputs: >-
      dimension = -max(self.ndim, 1)..max(self.ndim - 1, 0); length = [*self.shape, 1][dimension % max(self.ndim, 1)];
      size = 0..length | 1..length; step = 1..3
    doc: A view of the windows of `size` along `dimension`, `step` apart. A new last dimension runs along each.
    method: true
    kernels: {CompositeExplicitAutograd: composite::unfold}
    derivative:
      self: unfold_backward(grad, self_meta.sizes(), dimension, size, step)

  - schema: split.Tensor(Tensor(a -> *) self, SymInt split_size, int dim=0) -> Tensor(a)[]
    inputs: self = sizes(1..4); split_size = 1..4
    doc: Views of `split_size` along `dim`. The last may be shorter.
    method: true
    kernels: {CompositeExplicitAutograd: composite::split}
    derivative:
      self: cat(grads, dim)

  - schema: split_with_sizes(Tensor(a -> *) self, SymInt[] split_sizes, int dim=0) -> Tensor(a)[]
    inputs: self = sizes(1..4); first = 0..size(self, dim); split_sizes = [first, size(self, dim) - first]
    doc: Views of these sizes, which add up to that of `dim`.
    method: true
    tags: [core]
    kernels: {CompositeExplicitAutograd: composite::split_with_sizes}
    derivative:
      self: cat(grads, dim)

  - schema: chunk(Tensor(a -> *) self, int chunks, int dim=0) -> Tensor(a)[]
    inputs: self = sizes(1..4); chunks = 1..4
    doc: At most `chunks` views of one size along `dim`. The last may be shorter.
    method: true
    kernels: {CompositeImplicitAutograd: composite::chunk}

  - schema: unbind.int(Tensor(a -> *) self, int dim=0) -> Tensor(a)[]
    inputs: any
    doc: A view for each index along `dim`, without that dimension.
    method: true
    kernels: {CompositeExplicitAutograd: composite::unbind}
    derivative:
      self: stack(grads, dim)

  - schema: select_backward(Tensor grad_output, SymInt[] input_sizes, int dim, SymInt index) -> Tensor
    inputs: like select.int; grad_output = result.shape; input_sizes = self.shape
    doc: Zeros, with `grad_output` in the part that `select` gives.
    kernels: {CompositeImplicitAutograd: composite::select_backward}

  - schema: >-
      slice_backward(Tensor grad_output, SymInt[] input_sizes, int dim, SymInt start, SymInt end, SymInt step) ->
      Tensor
    inputs: like slice.Tensor; grad_output = result.shape; input_sizes = self.shape; start = -5..3; end = -2..9
    doc: Zeros, with `grad_output` in the part that `slice` gives.
    kernels: {CompositeImplicitAutograd: composite::slice_backward}

  - schema: diagonal_backward(Tensor grad_output, SymInt[] input_sizes, int offset, int dim1, int dim2) -> Tensor
    inputs: like diagonal; grad_output = result.shape; input_sizes = self.shape
    doc: Zeros, with `grad_output` in the part that `diagonal` gives.
    kernels: {CompositeImplicitAutograd: composite::diagonal_backward}

  - schema: unfold_backward(Tensor grad_in, SymInt[] input_sizes, int dim, int size, int step) -> Tensor
    inputs: like unfold; grad_in = result.shape; input_sizes = self.shape; dim = dimension
    doc: For each element, the sum of `grad_in` over the windows of `unfold` that hold it.
    tags: [complex_gradient]
    dtypes: [floating, complex]
    kernels: {CompositeExplicitAutograd: composite::unfold_backward}
    derivative:
      grad_in: unfold(grad, dim, size, step)
