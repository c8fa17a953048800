declare_kernels: true
operators:
  - schema: squeeze_(Tensor(a!) self) -> Tensor(a!)
    inputs: like squeeze
    doc: Makes `self` what `squeeze` gives.
    tags: [inplace_view]
    method: true
    kernels: {CompositeImplicitAutograd: composite::squeeze_in_place}

  - schema: squeeze_.dim(Tensor(a!) self, int dim) -> Tensor(a!)
    inputs: like squeeze.dim
    doc: Makes `self` what `squeeze` gives.
    tags: [inplace_view]
    method: true
    kernels: {CompositeImplicitAutograd: composite::squeeze_in_place}

  - schema: squeeze_.dims(Tensor(a!) self, int[] dim) -> Tensor(a!)
    inputs: like squeeze.dims
    doc: Makes `self` what `squeeze` gives.
    tags: [inplace_view]
    method: true
    kernels: {CompositeImplicitAutograd: composite::squeeze_in_place}

  - schema: unsqueeze_(Tensor(a!) self, int dim) -> Tensor(a!)
    inputs: like unsqueeze
    doc: Makes `self` what `unsqueeze` gives.
    tags: [inplace_view]
    method: true
    kernels: {CompositeImplicitAutograd: composite::unsqueeze_in_place}

  - schema: t_(Tensor(a!) self) -> Tensor(a!)
    inputs: like t
    doc: Makes `self` what `t` gives.
    tags: [inplace_view]
    method: true
    kernels: {CompositeImplicitAutograd: composite::t_in_place}

  - schema: transpose_(Tensor(a!) self, int dim0, int dim1) -> Tensor(a!)
    inputs: like transpose.int
    doc: Makes `self` what `transpose` gives.
    tags: [inplace_view]
    method: true
    kernels: {CompositeImplicitAutograd: composite::transpose_in_place}

  - schema: as_strided_(Tensor(a!) self, SymInt[] size, SymInt[] stride, SymInt? storage_offset=None) -> Tensor(a!)
    inputs: like as_strided
    doc: Makes `self` what `as_strided` gives.
    tags: [addresses_storage, inplace_view]
    method: true
    kernels: {CompositeImplicitAutograd: composite::as_strided_in_place}

  - schema: resize_(Tensor(a!) self, SymInt[] size, *, MemoryFormat? memory_format=None) -> Tensor(a!)
    inputs: self = tensor([9, 9], strides="contiguous", constant=True); size = [0..3] * (0 | 1 | 2 | 4 | 4)
    doc: >-
      Makes `self` dense with this shape, over the same memory, which grows if it must. New elements are not
      initialised. With its own shape and no format, nothing changes.
    tags: [core, addresses_storage, inplace_view]
    method: true
    kernels: {CompositeImplicitAutograd: composite::resize_in_place}

  - schema: resize_as_(Tensor(a!) self, Tensor the_template, *, MemoryFormat? memory_format=None) -> Tensor(a!)
    inputs: >-
      self = tensor([9, 9], strides="contiguous", constant=True); the_template = tensor([0..3] * (0 | 1 | 2 | 4 | 4),
      strides="contiguous", constant=True)
    doc: "`resize_` to the shape of `the_template`."
    tags: [addresses_storage, inplace_view]
    method: true
    kernels: {CompositeImplicitAutograd: composite::resize_as_in_place}
    mixes_devices: true

  - schema: set_(Tensor(a!) self) -> Tensor(a!)
    inputs: self = tensor(constant=True)
    doc: Makes `self` an empty vector, with a storage of its own.
    tags: [inplace_view]
    method: true
    kernels: {CompositeImplicitAutograd: composite::set_to_nothing}

  - schema: set_.source_Tensor(Tensor(a!) self, Tensor source) -> Tensor(a!)
    inputs: self, source = tensor(constant=True)
    doc: Makes `self` show the elements of `source`, which has its dtype and device. No gradient passes.
    tags: [inplace_view]
    method: true
    kernels: {CompositeImplicitAutograd: composite::set_to_tensor}

  - schema: >-
      set_.source_Tensor_storage_offset(Tensor(a!) self, Tensor source, SymInt storage_offset, SymInt[] size, SymInt[]
      stride=[]) -> Tensor(a!)
    inputs: >-
      self = tensor(constant=True); source = tensor([9, 9], strides="contiguous", constant=True); storage_offset =
      0..9; size = [1..4] * 2; stride = [] | [0..9] * 2
    doc: >-
      `set_` to a view of `source`, by default a contiguous one. `storage_offset` counts from the start of `source`.
    tags: [addresses_storage, inplace_view]
    method: true
    kernels: {CompositeImplicitAutograd: composite::set_to_view}

  - schema: set_data(Tensor(a!) self, Tensor new_data) -> ()
    inputs: self = tensor(constant=True); new_data = tensor(mixed=True, constant=True)
    doc: "`set_` to a tensor of any dtype and device, as under NoGrad. A leaf stays one, with its `grad()`."
    tags: [inplace_view]
    method: true
    kernels: {CompositeImplicitAutograd: composite::set_data}
    mixes_devices: true

  - schema: data(Tensor self) -> Tensor
    inputs: self = tensor(constant=True)
    doc: "`detach`."
    tags: [keeps_dims, partial_access]
    kernels: {CompositeImplicitAutograd: composite::detached}

  - schema: size.int(Tensor self, int dim) -> int
    inputs: self = sizes(1..4)
    doc: The size of a dimension.
    tags: [partial_access]
    kernels: {CompositeImplicitAutograd: composite::queried_size}

  - schema: stride.int(Tensor self, int dim) -> int
    inputs: self = tensor(sizes(1..4), strides="contiguous")
    doc: The stride of a dimension, in elements.
    tags: [addresses_storage, partial_access]
    kernels: {CompositeImplicitAutograd: composite::queried_stride}

  - schema: numel(Tensor self) -> int
    inputs: any
    doc: The number of elements.
    tags: [partial_access]
    kernels: {CompositeImplicitAutograd: composite::queried_numel}

  - schema: sym_size.int(Tensor self, int dim) -> SymInt
    inputs: self = sizes(1..4)
    doc: The size of a dimension.
    tags: [core, partial_access]
    kernels: {CompositeImplicitAutograd: composite::queried_size}

  - schema: sym_stride.int(Tensor self, int dim) -> SymInt
    inputs: self = tensor(sizes(1..4), strides="contiguous")
    doc: The stride of a dimension, in elements.
    tags: [core, addresses_storage, partial_access]
    kernels: {CompositeImplicitAutograd: composite::queried_stride}

  - schema: sym_numel(Tensor self) -> SymInt
    inputs: any
    doc: The number of elements.
    tags: [core, partial_access]
    kernels: {CompositeImplicitAutograd: composite::queried_numel}

  - schema: dim(Tensor self) -> int
    inputs: any
    doc: The number of dimensions.
    tags: [partial_access]
    kernels: {CompositeImplicitAutograd: composite::queried_dim}

  - schema: sym_storage_offset(Tensor self) -> SymInt
    inputs: self = tensor(sizes(1..4), strides="contiguous")
    doc: Where it starts in its storage, in elements.
    tags: [core, addresses_storage, partial_access]
    kernels: {CompositeImplicitAutograd: composite::queried_offset}

  - schema: sym_is_contiguous(Tensor self, MemoryFormat memory_format=contiguous_format) -> SymBool
    inputs: self = tensor(strides="contiguous")
    doc: Whether it is dense in this format.
    tags: [core, addresses_storage, partial_access]
    kernels: {CompositeImplicitAutograd: composite::is_dense_in}

  - schema: is_complex(Tensor self) -> bool
    inputs: any
    doc: Whether its dtype is complex.
    tags: [partial_access]
    method: true
    kernels: {CompositeImplicitAutograd: composite::has_complex_dtype}

  - schema: is_floating_point(Tensor self) -> bool
    inputs: any
    doc: Whether its dtype is a real floating-point one.
    tags: [partial_access]
    method: true
    kernels: {CompositeImplicitAutograd: composite::has_floating_dtype}

  - schema: is_signed(Tensor self) -> bool
    inputs: any
    doc: Whether its dtype has negative numbers.
    tags: [partial_access]
    method: true
    kernels: {CompositeImplicitAutograd: composite::has_signed_dtype}

  - schema: is_distributed(Tensor self) -> bool
    inputs: any
    doc: False, since every tensor is in one process.
    tags: [partial_access]
    kernels: {CompositeImplicitAutograd: composite::is_distributed}

  - schema: is_leaf(Tensor self) -> bool
    inputs: any
    doc: Whether it is the result of no recorded call.
    tags: [partial_access]
    kernels: {CompositeImplicitAutograd: composite::is_leaf}

  - schema: output_nr(Tensor self) -> int
    inputs: any
    doc: Which result of its recorded call it is, or else 0.
    tags: [partial_access]
    method: true
    kernels: {CompositeImplicitAutograd: composite::output_nr}

  - schema: _version(Tensor self) -> int
    inputs: any
    doc: A count that grows with each write to its storage.
    tags: [partial_access]
    kernels: {CompositeImplicitAutograd: composite::queried_version}

  - schema: is_same_size(Tensor self, Tensor other) -> bool
    inputs: any
    doc: Whether the two have one shape.
    tags: [partial_access]
    method: true
    kernels: {CompositeImplicitAutograd: composite::is_same_size}
    mixes_devices: true

  - schema: is_set_to(Tensor self, Tensor tensor) -> bool
    inputs: any
    doc: Whether the two have one storage, and the same sizes, strides and offset in it.
    tags: [partial_access]
    method: true
    kernels: {CompositeImplicitAutograd: composite::is_set_to}
    mixes_devices: true

  - schema: _assert_async(Tensor self) -> ()
    inputs: self = tensor([1] * (0..4), 1, 4)
    doc: Throws if the only element is zero. It waits for the device, and on Meta it passes.
    tags: [checks_elements]
    kernels: {CompositeImplicitAutograd: composite::assert_nonzero}

  - schema: _assert_async.msg(Tensor self, str assert_msg) -> ()
    inputs: self = tensor([1] * (0..4), 1, 4); assert_msg = "it is zero"
    doc: "`_assert_async`, with the text of the error."
    tags: [checks_elements]
    kernels: {CompositeImplicitAutograd: composite::assert_nonzero}

  - schema: _assert_scalar(Scalar self, str assert_msg) -> ()
    inputs: assert_msg = "it is zero"
    doc: Throws, with that text, if the number is zero.
    kernels: {CompositeImplicitAutograd: composite::assert_scalar}

  - schema: >-
      _assert_tensor_metadata(Tensor a, SymInt[]? size=None, SymInt[]? stride=None, ScalarType? dtype=None, *, Device?
      device=None, Layout? layout=None) -> ()
    inputs: size = None | a.shape | [2]; dtype = None | a.dtype; device = None
    doc: Throws unless the tensor has all that is given.
    tags: [partial_access]
    kernels: {CompositeImplicitAutograd: composite::assert_metadata}
