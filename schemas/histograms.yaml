declare_kernels: true
operators:
  - schema: bincount(Tensor self, Tensor? weights=None, SymInt minlength=0) -> Tensor
    inputs: self = tensor([N], 0, 4); weights = None | tensor([N], dtype="float32") | tensor([N], mixed=True); minlength = 0..7
    doc: How often each whole number from 0 on occurs in the vector `self`, or the sum of the `weights` of each.
    tags: [checks_elements, dynamic_output_shape]
    method: true
    dtypes: integral
    kernels: {CPU: cpu::bincount, CompositeExplicitAutograd: composite::bincount}

  - schema: histc(Tensor self, int bins=100, Scalar min=0, Scalar max=0) -> Tensor
    inputs: bins = 1 | 2 | 4 | 8; min = 0 | -2; max = 0 if min == 0 else 2
    doc: How many elements lie in each of `bins` equal bins from `min` to `max`, or if those are equal over all.
    tags: [checks_elements]
    method: true
    forms: [out]
    dtypes: floating
    kernels: {CompositeExplicitAutograd: composite::histc}
    derivative: none

  - schema: >-
      histogram.bins_tensor(Tensor self, Tensor bins, *, Tensor? weight=None, bool density=False) ->
      (Tensor hist, Tensor bin_edges)
    inputs: bins = ascending([2..6]); weight = None | tensor(self.shape, 0.5, 4)
    doc: The number or the `weight` of the elements between each two of the edges `bins`, and those edges.
    method: true
    forms: [out]
    dtypes: floating
    kernels: {CompositeExplicitAutograd: composite::histogram}
    derivative: none

  - schema: >-
      histogram.bin_ct(Tensor self, int bins=100, *, float[]? range=None, Tensor? weight=None, bool density=False) ->
      (Tensor hist, Tensor bin_edges)
    inputs: bins = 1 | 2 | 4 | 8; range = None | [-2.0, 3.0]; weight = None | tensor(self.shape, 0.5, 4)
    doc: Likewise with `bins` equal bins over `range`, which is by default that of the elements.
    tags: [checks_elements]
    method: true
    forms: [out]
    dtypes: floating
    kernels: {CompositeExplicitAutograd: composite::histogram}
    derivative: none

  - schema: >-
      _histogramdd_bin_edges(Tensor self, int[] bins, *, float[]? range=None, Tensor? weight=None, bool density=False)
      -> Tensor[]
    inputs: >-
      axes = 1..3; self = [*sizes(1..2), axes]; bins = [1 | 2 | 4] * axes; range = None | [-2.0, 3.0] * axes;
      weight = None | tensor(self.shape[:-1], 0.5, 4)
    doc: The edges of equal bins along each axis, for points whose coordinates lie along the last dimension.
    tags: [checks_elements]
    dtypes: floating
    kernels: {CompositeExplicitAutograd: composite::histogram_edges}
    derivative: none

  - schema: >-
      _histogramdd_from_bin_cts(Tensor self, int[] bins, *, float[]? range=None, Tensor? weight=None, bool
      density=False) -> Tensor
    inputs: like _histogramdd_bin_edges
    doc: The histogram of such points over the bins of `_histogramdd_bin_edges`.
    tags: [checks_elements]
    dtypes: floating
    kernels: {CompositeExplicitAutograd: composite::histogram_of_points}
    derivative: none

  - schema: _histogramdd_from_bin_tensors(Tensor self, Tensor[] bins, *, Tensor? weight=None, bool density=False) -> Tensor
    inputs: like _histogramdd_bin_edges; bins = [ascending([2..4])] * axes
    doc: The histogram of such points, with a vector of edges for each axis.
    dtypes: floating
    kernels: {CompositeExplicitAutograd: composite::histogram_of_points}
    derivative: none

  - schema: >-
      histogramdd(Tensor self, int[] bins, float[]? range=None, Tensor? weight=None, bool density=False) ->
      (Tensor hist, Tensor[] bin_edges)
    inputs: like _histogramdd_bin_edges
    doc: The histogram of points whose coordinates lie along the last dimension, and the edges of its equal bins.
    tags: [checks_elements]
    dtypes: floating
    kernels: {CompositeExplicitAutograd: composite::histogramdd}
    derivative: none
