includes: [kernels/derivatives/indexing.h, kernels/derivatives/reductions.h, kernels/plans/scans_and_sorts.h]
declare_kernels: true
operators:
  - schema: cumsum(Tensor self, int dim, *, ScalarType? dtype=None) -> Tensor
    inputs: any
    doc: The running sums along `dim`, in `dtype`. By default that is int64 for bool and integers.
    tags: [core, complex_gradient, keeps_dims, primitive]
    method: true
    forms: [inplace, out]
    dtypes: [standard, complex]
    plan: plan_cumsum
    backends: [CPU, CUDA]
    complex: composite::complex_cumsum
    derivative:
      self: flip(cumsum(flip(grad, {dim}), dim), {dim})

  - schema: sort(Tensor self, int dim=-1, bool descending=False) -> (Tensor values, Tensor indices)
    inputs: shape = sizes(0..4); dim = -max(len(shape), 1)..max(len(shape), 1) - 1; self = distinct(shape, dim)
    doc: The elements in order along `dim`, and where they were. Equal ones keep their order, and NaN is largest.
    tags: [core, primitive, keeps_dims]
    method: true
    forms: [out: sort.values]
    plan: plan_sort
    backends: [CPU, CUDA]
    derivative:
      self: autograd::picked_gradient(grad, self_meta, dim, result1)

  - schema: >-
      sort.stable(Tensor self, *, bool? stable, int dim=-1, bool descending=False) -> (Tensor values, Tensor indices)
    inputs: self = sizes(0..4); stable = True
    doc: "`sort`, which is stable whatever `stable` says."
    tags: [keeps_dims]
    method: true
    forms: [out: sort.values_stable]
    plan: plan_sort(self, dim, descending)
    form_backends: [CPU]
    kernels: {CompositeImplicitAutograd: composite::sort_stable}

  - schema: argsort(Tensor self, int dim=-1, bool descending=False) -> Tensor
    inputs: like sort
    doc: The indices of `sort`.
    tags: [keeps_dims]
    method: true
    kernels: {CompositeImplicitAutograd: composite::argsort}

  - schema: argsort.stable(Tensor self, *, bool stable, int dim=-1, bool descending=False) -> Tensor
    inputs: like sort.stable
    doc: "`argsort`, which is stable whatever `stable` says."
    tags: [keeps_dims]
    method: true
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::argsort}

  - schema: msort(Tensor self) -> Tensor
    inputs: self = distinct(sizes(0..4), 0)
    doc: The values of `sort` along the first dimension.
    tags: [keeps_dims]
    method: true
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::msort}

  - schema: >-
      topk(Tensor self, SymInt k, int dim=-1, bool largest=True, bool sorted=True) -> (Tensor values, Tensor indices)
    inputs: like sort; k = 0..size(self, dim); sorted = True
    doc: The first `k` results of `sort`, which descends if `largest`. They are in order even without `sorted`.
    tags: [core, keeps_dims]
    method: true
    forms: [out: topk.values]
    dtypes: numeric
    plan: plan_topk(self, k, dim, largest)
    backends: [CPU, CUDA]
    decomposes: true
    derivative:
      self: autograd::picked_gradient(grad, self_meta, dim, result1)

  - schema: median(Tensor self) -> Tensor
    inputs: any
    doc: The middle element in order, or the lower of two. It is NaN if any element is, or if there is none.
    tags: [reduction]
    method: true
    forms: [out]
    dtypes: numeric
    kernels: {CompositeExplicitAutograd: composite::median}
    derivative:
      self: autograd::extreme_gradient(grad, self, result, {}, false)

  - schema: median.dim(Tensor self, int dim, bool keepdim=False) -> (Tensor values, Tensor indices)
    inputs: self = tensor(sizes(0..4))  # Never an expanded one, whose lines PyTorch misreads.
    doc: The middle elements of `sort` along `dim`, or the lower of two, and where they were. The first NaN beats them.
    tags: [reduction]
    method: true
    forms: [out: median.dim_values]
    dtypes: numeric
    plan: plan_median
    backends: [CPU]
    kernels: {CompositeExplicitAutograd: composite::median_dim}
    derivative:
      self: autograd::picked_gradient(grad, self_meta, dim, result1, keepdim)
