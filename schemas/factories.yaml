includes: [kernels/plans/copies.h]
declare_kernels: true
operators:
  - schema: >-
      empty.memory_format(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
    inputs: size = sizes(0..4)
    doc: A tensor whose elements are not initialised, by default a contiguous one.
    tags: [core, uninitialized]
    kernels: {CompositeExplicitAutograd: composite::empty}

  - schema: >-
      ones(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None) -> Tensor
    inputs: size = sizes(0..4)
    doc: A contiguous tensor of ones.
    kernels: {CompositeExplicitAutograd: composite::ones}

  - schema: clone(Tensor self, *, MemoryFormat? memory_format=None) -> Tensor
    doc: A dense copy. By default its dimensions lie in memory in the same order as those of `self`.
    tags: [core, pointwise, pointwise_copy]
    method: true
    dtypes: all
    plan: plan_clone
    backends: [CPU, CUDA]
    kernels: {CompositeExplicitAutograd: composite::clone}
    derivative: {self: grad}

  - schema: >-
      empty_like(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool?
      pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
    inputs: any
    doc: A tensor like `self` whose elements are not initialised.
    tags: [keeps_dims, uninitialized]
    kernels: {CompositeExplicitAutograd: composite::empty_like}
    derivative: none

  - schema: >-
      empty_strided(SymInt[] size, SymInt[] stride, *, ScalarType? dtype=None, Layout? layout=None, Device?
      device=None, bool? pin_memory=None) -> Tensor
    inputs: size = sizes(0..4); stride = [0..9] * len(size)
    doc: A tensor with these strides whose elements are not initialised.
    tags: [core, uninitialized]
    kernels: {CompositeExplicitAutograd: composite::empty_strided}

  - schema: >-
      empty_permuted(SymInt[] size, int[] physical_layout, *, ScalarType? dtype=None, Layout? layout=None, Device?
      device=None, bool? pin_memory=None) -> Tensor
    inputs: size = sizes(0..4); physical_layout = permutation(len(size))
    doc: A dense tensor whose elements are not initialised. `physical_layout` lists its dimensions, outermost first.
    tags: [uninitialized]
    kernels: {CompositeExplicitAutograd: composite::empty_permuted}

  - schema: >-
      new_empty_strided(Tensor self, SymInt[] size, SymInt[] stride, *, ScalarType? dtype=None, Layout? layout=None,
      Device? device=None, bool? pin_memory=None) -> Tensor
    inputs: size = sizes(0..4); stride = [0..9] * len(size)
    doc: "`empty_strided`, by default with the dtype and the device of `self`."
    tags: [partial_access, uninitialized]
    method: true
    kernels: {CompositeExplicitAutograd: composite::new_empty_strided}
    derivative: none

  - schema: >-
      zeros(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool?
      pin_memory=None) -> Tensor
    inputs: size = sizes(0..4)
    doc: A contiguous tensor of zeros.
    kernels: {CompositeExplicitAutograd: composite::zeros}

  - schema: >-
      zeros_like(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool?
      pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
    inputs: any
    doc: A tensor like `self`, of zeros.
    tags: [pointwise_copy]
    kernels: {CompositeExplicitAutograd: composite::zeros_like}
    derivative: none

  - schema: >-
      ones_like(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool?
      pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
    inputs: any
    doc: A tensor like `self`, of ones.
    tags: [pointwise_copy]
    kernels: {CompositeExplicitAutograd: composite::ones_like}
    derivative: none

  - schema: >-
      full(SymInt[] size, Scalar fill_value, *, ScalarType? dtype=None, Layout? layout=None, Device?
      device=None, bool? pin_memory=None) -> Tensor
    inputs: size = sizes(0..4)
    doc: A contiguous tensor of one value. By default it is bool, int64 or float32, as that value is.
    tags: [core]
    kernels: {CompositeExplicitAutograd: composite::full}

  - schema: >-
      full_like(Tensor self, Scalar fill_value, *, ScalarType? dtype=None, Layout? layout=None, Device?
      device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
    inputs: any
    doc: A tensor like `self`, of one value.
    tags: [core, pointwise_copy]
    kernels: {CompositeExplicitAutograd: composite::full_like}
    derivative: none

  - schema: >-
      scalar_tensor(Scalar s, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool?
      pin_memory=None) -> Tensor
    inputs: any
    doc: A 0-dim tensor, by default of float32.
    tags: [core]
    kernels: {CompositeExplicitAutograd: composite::scalar_tensor}

  - schema: >-
      eye(SymInt n, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool?
      pin_memory=None) -> Tensor
    inputs: n = 0..9
    doc: The identity matrix of `n` rows.
    kernels: {CompositeExplicitAutograd: composite::eye}

  - schema: >-
      eye.m(SymInt n, SymInt m, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool?
      pin_memory=None) -> Tensor
    inputs: n, m = 0..9
    doc: A matrix of `n` rows and `m` columns, with ones on its diagonal and zeros elsewhere.
    kernels: {CompositeExplicitAutograd: composite::eye_m}

  - schema: >-
      from_file(str filename, bool? shared=None, int? size=0, *, ScalarType? dtype=None, Layout? layout=None,
      Device? device=None, bool? pin_memory=None) -> Tensor
    inputs: filename = "/proc/self/exe"; shared = None | False; size = 0..7
    doc: >-
      A vector of the first `size` elements of a file. With `shared` it maps the file, which it creates or
      lengthens if need be, so that writes reach it.
    tags: [accesses_files]
    kernels: {CompositeImplicitAutograd: composite::from_file}
