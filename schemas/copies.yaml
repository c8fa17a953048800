includes: [kernels/plans/copies.h]
declare_kernels: true
operators:
  - schema: copy_(Tensor(a!) self, Tensor src, bool non_blocking=False) -> Tensor(a!)
    inputs: any
    doc: Writes `src` to `self`, broadcasting and converting it, from any device. The two may overlap.
    tags: [primitive, overwrites, pointwise_copy]
    method: true
    mixes_devices: true
    kernels: {CompositeExplicitAutograd: composite::assign, CPU: cpu::assign, CUDA: cuda::assign}
    derivative: {self: zeros_like(grad), src: grad}

  - schema: copy(Tensor self, Tensor src, bool non_blocking=False) -> Tensor
    inputs: any
    doc: A new tensor like `self` that holds `src`, broadcast and converted.
    tags: [core, pointwise_copy]
    mixes_devices: true
    kernels: {CompositeExplicitAutograd: composite::copy}
    derivative: {self: zeros_like(grad), src: grad}

  - schema: >-
      _to_copy(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool?
      pin_memory=None, bool non_blocking=False, MemoryFormat? memory_format=None) -> Tensor
    inputs: any
    doc: A copy in another dtype, device or memory format. What is not given stays as in `self`.
    tags: [core, pointwise_copy]
    kernels: {CompositeExplicitAutograd: composite::to_copy}
    derivative: {self: grad}

  - schema: >-
      to.dtype(Tensor(a) self, ScalarType dtype, bool non_blocking=False, bool copy=False, MemoryFormat?
      memory_format=None) -> Tensor(a)
    inputs: any
    doc: "`self` if it has this dtype and format and `copy` is false, and otherwise a converted copy."
    tags: [keeps_dims]
    method: true
    kernels: {CompositeImplicitAutograd: composite::to_dtype}

  - schema: contiguous(Tensor(a) self, *, MemoryFormat memory_format=contiguous_format) -> Tensor(a)
    inputs: any
    doc: "`self` if it is dense in this format, and otherwise a copy that is."
    tags: [keeps_dims]
    method: true
    kernels: {CompositeImplicitAutograd: composite::contiguous}

  - schema: fill_.Scalar(Tensor(a!) self, Scalar value) -> Tensor(a!)
    inputs: any
    doc: Sets every element to `value`, which must fit the dtype.
    tags: [overwrites, pointwise_copy]
    method: true
    dtypes: all
    plan: plan_fill
    backends: [CPU, CUDA]
    kernels: {CompositeExplicitAutograd: composite::fill_in_place}
    derivative: {self: zeros_like(grad)}

  - schema: fill.Scalar(Tensor self, Scalar value) -> Tensor
    inputs: any
    doc: A new tensor like `self`, filled with `value`.
    tags: [core, pointwise_copy]
    kernels: {CompositeExplicitAutograd: composite::fill}
    derivative: {self: zeros_like(grad)}

  - schema: fill.Tensor(Tensor self, Tensor value) -> Tensor
    inputs: value = []
    doc: A new tensor like `self`, filled with the element of the 0-dim `value`.
    tags: [pointwise_copy]
    mixes_devices: true
    kernels: {CompositeExplicitAutograd: composite::fill_with_tensor}
    derivative: {self: zeros_like(grad), value: grad}

  - schema: zero_(Tensor(a!) self) -> Tensor(a!)
    inputs: any
    doc: Sets every element to zero.
    tags: [overwrites, pointwise_copy]
    method: true
    kernels: {CompositeExplicitAutograd: composite::zero_in_place}
    derivative: {self: zeros_like(grad)}

  - schema: _local_scalar_dense(Tensor self) -> Scalar
    inputs: self = [1] * (0..4)
    doc: The first element, read from any device.
    tags: [core, data_dependent_output]
    kernels: {CompositeExplicitAutograd: composite::local_scalar_dense}

  - schema: item(Tensor self) -> Scalar
    inputs: self = [1] * (0..4)
    doc: The value of a tensor of exactly one element.
    tags: [data_dependent_output]
    method: true
    kernels: {CompositeImplicitAutograd: composite::item}

  - schema: is_pinned(Tensor self, Device? device=None) -> bool
    inputs: device = None
    doc: Whether its memory is from `cuda::make_pinned_tensor`. A `device` that is not CUDA's has pinned none.
    method: true
    kernels: {CompositeImplicitAutograd: composite::is_pinned}

  - schema: pin_memory(Tensor(a) self, Device? device=None) -> Tensor(a)
    inputs: device = None
    doc: "`self` if it is pinned, and otherwise `_pin_memory`."
    tags: [keeps_dims]
    method: true
    kernels: {CompositeImplicitAutograd: composite::pin_memory}

  - schema: _pin_memory(Tensor self, Device? device=None) -> Tensor
    inputs: device = None
    doc: A contiguous copy. That of a CPU tensor is in pinned memory, if the CUDA backend is loaded.
    tags: [complex_gradient, keeps_dims]
    kernels: {CompositeExplicitAutograd: composite::pinned_copy, CUDA: cuda::pinned_copy}
    derivative: {self: grad}
