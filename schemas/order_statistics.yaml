includes: [kernels/derivatives/indexing.h, kernels/derivatives/statistics.h, kernels/plans/order_statistics.h]
declare_kernels: true
operators:
  - schema: kthvalue(Tensor self, SymInt k, int dim=-1, bool keepdim=False) -> (Tensor values, Tensor indices)
    inputs: like sort; k = 1..size(self, dim)
    doc: The `k`th results of `sort` along `dim`, counting from 1.
    method: true
    forms: [out: kthvalue.values]
    dtypes: numeric
    tags: [reduction]
    plan: plan_kthvalue
    backends: [CPU]
    kernels: {CompositeExplicitAutograd: composite::kthvalue}
    derivative:
      self: autograd::picked_gradient(grad, self_meta, dim, result1, keepdim)

  - schema: nanmedian(Tensor self) -> Tensor
    inputs: any
    doc: The `median` of the elements that are not NaN, or NaN if there are none.
    tags: [reduction]
    method: true
    dtypes: numeric
    kernels: {CompositeExplicitAutograd: composite::nanmedian}
    derivative:
      self: autograd::nanmedian_gradient(grad, self, result)

  - schema: nanmedian.dim(Tensor self, int dim, bool keepdim=False) -> (Tensor values, Tensor indices)
    inputs: like median.dim
    doc: The `median` along `dim` of the elements that are not NaN, or the first NaN if there are none.
    tags: [reduction]
    method: true
    forms: [out: nanmedian.dim_values]
    dtypes: numeric
    plan: plan_nanmedian
    backends: [CPU]
    kernels: {CompositeExplicitAutograd: composite::nanmedian}
    derivative:
      self: autograd::picked_gradient(grad, self_meta, dim, result1, keepdim)

  - schema: mode(Tensor self, int dim=-1, bool keepdim=False) -> (Tensor values, Tensor indices)
    inputs: any
    doc: The most frequent element along `dim`, or the smallest of several, and where it last occurs.
    tags: [reduction]
    method: true
    forms: [out: mode.values]
    kernels:
      CPU: cpu::most_frequent
      CompositeImplicitAutograd: composite::most_frequent
      Autograd: composite::most_frequent

  - schema: >-
      quantile(Tensor self, Tensor q, int? dim=None, bool keepdim=False, *, str interpolation="linear") -> Tensor
    inputs: >-
      shape = sizes(0..3); along = -max(len(shape), 1)..max(len(shape), 1) - 1; dim = None | along | along;
      self = tensor(shape, constant=True) if large or dim == None and len(shape) > 1 else distinct(shape, along);
      q = tensor([] | [3], 0, 1, constant=True);
      interpolation = "linear" | "linear" | "lower" | "higher" | "midpoint" | "nearest"
    doc: The values at the fractions `q` of the way through the sorted elements. A vector `q` adds a first dimension.
    tags: [checks_elements]
    method: true
    forms: [out]
    dtypes: [float32, float64]
    kernels: {CompositeImplicitAutograd: composite::quantile}

  - schema: >-
      quantile.scalar(Tensor self, float q, int? dim=None, bool keepdim=False, *, str interpolation="linear") -> Tensor
    inputs: like quantile; q = 0..1.0
    doc: One `quantile`.
    tags: [reduction]
    method: true
    forms: [out]
    dtypes: [float32, float64]
    kernels: {CompositeImplicitAutograd: composite::quantile}

  - schema: >-
      nanquantile(Tensor self, Tensor q, int? dim=None, bool keepdim=False, *, str interpolation="linear") -> Tensor
    inputs: like quantile
    doc: The `quantile` of the elements that are not NaN.
    tags: [checks_elements]
    method: true
    forms: [out]
    dtypes: [float32, float64]
    kernels: {CompositeImplicitAutograd: composite::nanquantile}

  - schema: >-
      nanquantile.scalar(Tensor self, float q, int? dim=None, bool keepdim=False, *, str interpolation="linear") ->
      Tensor
    inputs: like quantile.scalar
    doc: One `nanquantile`.
    tags: [reduction]
    method: true
    forms: [out]
    dtypes: [float32, float64]
    kernels: {CompositeImplicitAutograd: composite::nanquantile}
