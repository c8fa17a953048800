declare_kernels: true
operators:
  - schema: _unsafe_view(Tensor self, SymInt[] size) -> Tensor
    inputs: like view
    doc: "`view`. As in PyTorch, the schema does not say that the result shares the elements of `self`."
    kernels: {CompositeImplicitAutograd: composite::unsafe_view}

  - schema: unflatten.int(Tensor(a) self, int dim, SymInt[] sizes) -> Tensor(a)
    inputs: sizes = [-1, 1] | [2, -1] | [1, -1, 3]
    doc: A view with `dim` split into `sizes`, of which one may be -1.
    kernels: {CompositeImplicitAutograd: composite::unflatten}

  - schema: lift_fresh(Tensor(a) self) -> Tensor(a)
    inputs: any
    doc: "`self`. PyTorch passes a tensor that it has made from Python's numbers through it."
    kernels: {CompositeImplicitAutograd: composite::itself}

  - schema: resolve_conj(Tensor(a) self) -> Tensor(a)
    inputs: any
    doc: "`self`, since no tensor has a pending conjugation."
    kernels: {CompositeImplicitAutograd: composite::itself}

  - schema: resolve_neg(Tensor(a) self) -> Tensor(a)
    inputs: any
    doc: "`self`, since no tensor has a pending negation."
    kernels: {CompositeImplicitAutograd: composite::itself}

  - schema: detach_(Tensor(a!) self) -> Tensor(a!)
    inputs: self = tensor(constant=True)
    doc: "`requires_grad_(false)`, and so only for a leaf."
    tags: [inplace_view]
    kernels: {CompositeImplicitAutograd: composite::detach_in_place}

  - schema: >-
      to.device(Tensor(a) self, Device device, ScalarType dtype, bool non_blocking=False, bool copy=False,
      MemoryFormat? memory_format=None) -> Tensor(a)
    inputs: any
    doc: "`to.dtype`, with a device."
    tags: [keeps_dims]
    kernels: {CompositeImplicitAutograd: composite::to_device}

  - schema: >-
      to.dtype_layout(Tensor(a) self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool?
      pin_memory=None, bool non_blocking=False, bool copy=False, MemoryFormat? memory_format=None) -> Tensor(a)
    inputs: any
    doc: "`to.device`, where what is not given stays as in `self`."
    tags: [keeps_dims]
    kernels: {CompositeImplicitAutograd: composite::to_options}

  - schema: fill_.Tensor(Tensor(a!) self, Tensor value) -> Tensor(a!)
    inputs: value = []
    doc: Sets every element to that of the 0-dim `value`.
    tags: [overwrites, pointwise_copy]
    mixes_devices: true
    kernels: {CompositeExplicitAutograd: composite::fill_from_tensor}
    derivative: {self: zeros_like(grad), value: grad}

  - schema: is_nonzero(Tensor self) -> bool
    inputs: self = [1] * (0..4)
    doc: The truth of a tensor of exactly one element.
    tags: [data_dependent_output]
    kernels: {CompositeImplicitAutograd: composite::is_nonzero}

  - schema: >-
      new_empty(Tensor self, SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None) -> Tensor
    inputs: size = sizes(0..4)
    doc: "`empty`, by default with the dtype and the device of `self`."
    tags: [partial_access, uninitialized]
    kernels: {CompositeExplicitAutograd: composite::new_empty}
    derivative: none

  - schema: >-
      new_zeros(Tensor self, SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None) -> Tensor
    inputs: size = sizes(0..4)
    doc: "`zeros`, by default with the dtype and the device of `self`."
    tags: [partial_access]
    kernels: {CompositeExplicitAutograd: composite::new_zeros}
    derivative: none

  - schema: >-
      new_ones(Tensor self, SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None) -> Tensor
    inputs: size = sizes(0..4)
    doc: "`ones`, by default with the dtype and the device of `self`."
    tags: [partial_access]
    kernels: {CompositeExplicitAutograd: composite::new_ones}
    derivative: none

  - schema: >-
      new_full(Tensor self, SymInt[] size, Scalar fill_value, *, ScalarType? dtype=None, Layout? layout=None,
      Device? device=None, bool? pin_memory=None) -> Tensor
    inputs: size = sizes(0..4)
    doc: "`full`, by default with the dtype and the device of `self`."
    tags: [partial_access]
    kernels: {CompositeExplicitAutograd: composite::new_full}
    derivative: none

  - schema: rsub.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor
    doc: "`other - alpha * self`."
    tags: [pointwise]
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::rsub}

  - schema: max.other(Tensor self, Tensor other) -> Tensor
    doc: "`maximum`."
    tags: [pointwise]
    kernels: {CompositeImplicitAutograd: maximum}

  - schema: min.other(Tensor self, Tensor other) -> Tensor
    doc: "`minimum`."
    tags: [pointwise]
    kernels: {CompositeImplicitAutograd: minimum}

  - schema: where.ScalarSelf(Tensor condition, Scalar self, Tensor other) -> Tensor
    inputs: other = tensor(); condition = mask(broadcast(other.shape))
    doc: "`where`, with a number where `condition` holds."
    tags: [pointwise]
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::where_scalar_self}

  - schema: where.ScalarOther(Tensor condition, Tensor self, Scalar other) -> Tensor
    inputs: like where.self
    doc: "`where`, with a number where `condition` does not hold."
    tags: [pointwise]
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::where_scalar_other}

  - schema: >-
      isin.Tensor_Scalar(Tensor elements, Scalar test_element, *, bool assume_unique=False, bool invert=False) ->
      Tensor
    inputs: any
    doc: "`eq` or, with `invert`, `ne`."
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::isin_number}

  - schema: >-
      isin.Scalar_Tensor(Scalar element, Tensor test_elements, *, bool assume_unique=False, bool invert=False) ->
      Tensor
    inputs: assume_unique = False
    doc: Whether `element` equals one of `test_elements` or, with `invert`, none.
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::number_isin}

  - schema: diff(Tensor self, int n=1, int dim=-1, Tensor? prepend=None, Tensor? append=None) -> Tensor
    inputs: self = sizes(1..4); n = 0..2; prepend = resized(self.shape, dim, 2) | None; append = self.shape | None
    doc: The differences of neighbours along `dim`, taken `n` times, of `self` between `prepend` and `append`.
    kernels: {CompositeImplicitAutograd: composite::diff}

  - schema: pad(Tensor self, SymInt[] pad, str mode="constant", float? value=None) -> Tensor
    inputs: >-
      self = sizes(3..5); pad = [0..1, 0..1] * (self.ndim - 2);
      mode = "constant" | "reflect" | "replicate" | "circular"
    doc: "`constant_pad_nd` or, over one to three dimensions, the padding that the `mode` names."
    kernels: {CompositeImplicitAutograd: composite::pad}

  - schema: roll(Tensor self, SymInt[1] shifts, int[1] dims=[]) -> Tensor
    inputs: shifts = [-9..9]; dims = [] | [-self.ndim..self.ndim - 1]
    doc: Moves the elements along each of `dims`, and those that fall off to the start. With none, in row-major order.
    kernels: {CompositeImplicitAutograd: composite::roll}

  - schema: rot90(Tensor self, int k=1, int[] dims=[0, 1]) -> Tensor
    inputs: self = sizes(2..4); k = -5..5; dims = [n | n - self.ndim for n in permutation(self.ndim)[:2]]
    doc: A copy after `k` quarter turns, from the first of the two `dims` towards the second.
    method: true
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::rot90}
