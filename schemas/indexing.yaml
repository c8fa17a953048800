includes: [kernels/common/indexing_rules.h, kernels/composite/indexing.h, kernels/cpu/indexing.h]
operators:
  - schema: gather(Tensor self, int dim, Tensor index, *, bool sparse_grad=False) -> Tensor
    doc: For each element of `index`, that of `self` at the same position, but along `dim` at the one it holds.
    method: true
    forms: [out]
    kernels: {CPU: CpuIndexing::gather, CUDA: CudaIndexing::gather, Meta: meta::gather}

  - schema: index_select(Tensor self, int dim, Tensor index) -> Tensor
    doc: The slices of `self` along `dim` that the vector `index` lists.
    method: true
    forms: [out]
    kernels: {CPU: CpuIndexing::index_select, CUDA: CudaIndexing::index_select, Meta: meta::index_select}

  - schema: >-
      embedding(Tensor weight, Tensor indices, SymInt padding_idx=-1, bool scale_grad_by_freq=False, bool
      sparse=False) -> Tensor
    doc: The row of the matrix `weight` for each of `indices`. The other arguments concern only its gradient.
    forms: [out]
    kernels:
      CompositeExplicitAutograd: composite::embedding
      CPU: CpuIndexing::embedding
      CUDA: CudaIndexing::embedding
    calls: [index_select, reshape, view]

  - schema: index.Tensor(Tensor self, Tensor?[] indices) -> Tensor
    doc: NumPy's `self[indices]`, for tensors of positions and masks. None stands for a whole dimension.
    method: true
    forms: [out]
    kernels: {CPU: CpuIndexing::index, CUDA: CudaIndexing::index, Meta: meta::index}

  - schema: index_put(Tensor self, Tensor?[] indices, Tensor values, bool accumulate=False) -> Tensor
    doc: A copy of `self` in which `values` replace, or are added to, the elements that `index` gives.
    method: true
    forms: [inplace, out]
    kernels: {CPU: CpuIndexing::index_put, CUDA: CudaIndexing::index_put, Meta: meta::index_put}

  - schema: scatter.src(Tensor self, int dim, Tensor index, Tensor src) -> Tensor
    doc: A copy of `self` with `src` in place of the elements that `gather` gives.
    method: true
    forms: [inplace, out]
    kernels: {CPU: CpuIndexing::scatter, CUDA: CudaIndexing::scatter, Meta: meta::scatter}

  - schema: scatter.value(Tensor self, int dim, Tensor index, Scalar value) -> Tensor
    doc: A copy of `self` with `value` in place of the elements that `gather` gives.
    method: true
    forms: [inplace, out]
    kernels: {CompositeExplicitAutograd: composite::scatter_value}
    calls: [_to_copy, scatter.src]

  - schema: scatter_add(Tensor self, int dim, Tensor index, Tensor src) -> Tensor
    doc: A copy of `self` with `src` added to the elements that `gather` gives.
    method: true
    forms: [inplace, out]
    kernels: {CPU: CpuIndexing::scatter_add, CUDA: CudaIndexing::scatter_add, Meta: meta::scatter_add}

  - schema: >-
      scatter_reduce.two(Tensor self, int dim, Tensor index, Tensor src, str reduce, *, bool include_self=True)
      -> Tensor
    doc: Like `scatter`, but takes the `sum`, `prod`, `mean`, `amax` or `amin` of all that meets in one element.
    method: true
    forms: [inplace, out]
    kernels: {CPU: CpuIndexing::scatter_reduce, CUDA: CudaIndexing::scatter_reduce, Meta: meta::scatter_reduce}

  - schema: masked_scatter(Tensor self, Tensor mask, Tensor source) -> Tensor
    doc: A copy of `self` with the elements of `source`, in row-major order, wherever `mask` is true.
    method: true
    forms: [inplace, out]
    kernels: {CPU: cpu::masked_scatter, CUDA: cuda::masked_scatter, Meta: meta::masked_scatter}

  - schema: nonzero(Tensor self) -> Tensor
    doc: A row with the position of each element that is not zero, in row-major order.
    method: true
    forms: [out]
    kernels: {CPU: cpu::nonzero, CUDA: cuda::nonzero, Meta: meta::nonzero}
