includes: [kernels/plans/searching.h]
declare_kernels: true
operators:
  - schema: >-
      searchsorted.Tensor(Tensor sorted_sequence, Tensor self, *, bool out_int32=False, bool right=False, str?
      side=None, Tensor? sorter=None) -> Tensor
    inputs: >-
      batch = sizes(0..2); sorted_sequence = ascending([*batch, N]); self = [*batch, M] if len(batch) > 0 else sizes(0..3);
      side = None | None | "right"; sorter = None
    doc: Where each of `self` belongs in its row of `sorted_sequence`, before any equal elements or with `right` after.
    tags: [checks_elements]
    forms: [out]
    plan: plan_search
    backends: [CPU]
    kernels: {CompositeExplicitAutograd: composite::searchsorted}

  - schema: >-
      searchsorted.Scalar(Tensor sorted_sequence, Scalar self, *, bool out_int32=False, bool right=False, str?
      side=None, Tensor? sorter=None) -> Tensor
    inputs: sorted_sequence = ascending([N]); side = None | "right"; sorter = None
    doc: Where a number belongs in the vector `sorted_sequence`.
    tags: [checks_elements]
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::searchsorted}

  - schema: bucketize.Tensor(Tensor self, Tensor boundaries, *, bool out_int32=False, bool right=False) -> Tensor
    inputs: boundaries = ascending([N])
    doc: "`searchsorted` in the vector `boundaries`."
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::bucketize}

  - schema: bucketize.Scalar(Scalar self, Tensor boundaries, *, bool out_int32=False, bool right=False) -> Tensor
    inputs: boundaries = ascending([N])
    doc: Likewise, for a number.
    kernels: {CompositeImplicitAutograd: composite::bucketize}

  - schema: >-
      isin.Tensor_Tensor(Tensor elements, Tensor test_elements, *, bool assume_unique=False, bool invert=False) ->
      Tensor
    inputs: test_elements = tensor(sizes(0..3), mixed=True); assume_unique = False
    doc: Whether each of `elements` equals one of `test_elements` or, with `invert`, none.
    forms: [out]
    kernels: {CPU: cpu::isin, CompositeExplicitAutograd: composite::isin}
    derivative: none

  - schema: _unique(Tensor self, bool sorted=True, bool return_inverse=False) -> (Tensor, Tensor)
    inputs: sorted = True
    doc: The first two results of `_unique2`.
    tags: [dynamic_output_shape]
    kernels: {CompositeImplicitAutograd: composite::unique}

  - schema: >-
      _unique2(Tensor self, bool sorted=True, bool return_inverse=False, bool return_counts=False) ->
      (Tensor, Tensor, Tensor)
    inputs: sorted = True
    doc: The distinct elements in order, which of them each element is, and how often each occurs.
    tags: [dynamic_output_shape]
    kernels: {CompositeImplicitAutograd: composite::unique}

  - schema: >-
      unique_consecutive(Tensor self, bool return_inverse=False, bool return_counts=False, int? dim=None) ->
      (Tensor, Tensor, Tensor)
    inputs: self = sizes(0..3) if smooth else tensor(sizes(0..3), 0, 0.25) | sizes(0..3)
    doc: "`_unique2` with no sorting: one of each run of equal elements, or of equal slices along `dim`."
    tags: [dynamic_output_shape]
    kernels:
      CPU: cpu::unique_consecutive
      CompositeImplicitAutograd: composite::unique_consecutive
      Autograd: composite::unique_consecutive

  - schema: >-
      unique_dim(Tensor self, int dim, bool sorted=True, bool return_inverse=False, bool return_counts=False) ->
      (Tensor, Tensor, Tensor)
    inputs: self = sizes(1..3) if smooth else tensor(sizes(1..3), 0, 0.25) | sizes(1..3)
    doc: "`_unique2` of the slices along `dim`, in lexical order. It always gives all three results."
    tags: [dynamic_output_shape]
    kernels:
      CPU: cpu::unique_slices
      CompositeImplicitAutograd: composite::unique_slices
      Autograd: composite::unique_slices
