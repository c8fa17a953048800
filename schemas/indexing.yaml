includes:
  - kernels/cpu/indexing.h
  - kernels/cuda/indexing.h
  - kernels/derivatives/factories.h
  - kernels/derivatives/indexing.h
  - kernels/derivatives/logic.h
declare_kernels: true
operators:
  - schema: gather(Tensor self, int dim, Tensor index, *, bool sparse_grad=False) -> Tensor
    inputs: index = index([min(n, 1)..n for n in self.shape], size(self, dim)); sparse_grad = False
    doc: For each element of `index`, that of `self` at the same position, but along `dim` at the one it holds.
    tags: [primitive, checks_elements, partial_access]
    method: true
    forms: [out]
    dtypes: all
    plan: plan_gather(self, dim, index)
    backends: [CPU, CUDA]
    derivative:
      self: autograd::picked_gradient(grad, self_meta, dim, index)

  - schema: index_select(Tensor self, int dim, Tensor index) -> Tensor
    inputs: index = index([0..4] | [3] | [], size(self, dim))
    doc: The slices of `self` along `dim` that the vector `index` lists.
    tags: [checks_elements, partial_access]
    method: true
    forms: [out]
    dtypes: all
    plan: plan_index_select
    backends: [CPU, CUDA]
    kernels: {CompositeExplicitAutograd: composite::decomposed_index_select}
    derivative:
      self: index_add(autograd::zeros_of(self_meta.sizes(), grad), dim, index, grad)

  - schema: index_add(Tensor self, int dim, Tensor index, Tensor source, *, Scalar alpha=1) -> Tensor
    inputs: index = index([3], size(self, dim)); source = resized(self.shape, dim, 3); alpha = 1..2
    doc: A copy of `self` with `alpha * source` added to the slices that `index_select` gives.
    tags: [checks_elements, partial_access]
    kernels: {CompositeImplicitAutograd: composite::index_add}

  - schema: index_fill.int_Scalar(Tensor self, int dim, Tensor index, Scalar value) -> Tensor
    inputs: index = index([0..4] | [3] | [], size(self, dim), negative=True)
    doc: A copy of `self` with `value` in the slices along `dim` that the vector `index` lists.
    tags: [checks_elements, partial_access]
    method: true
    forms: [inplace]
    dtypes: all
    plan: plan_index_fill
    backends: [CPU, CUDA]
    kernels: {CompositeExplicitAutograd: composite::index_fill_scalar}
    derivative:
      self: index_fill(grad, dim, index, 0)

  - schema: index_fill.int_Tensor(Tensor self, int dim, Tensor index, Tensor value) -> Tensor
    inputs: like index_select; self = sizes(1..4); value = []
    doc: "`index_fill` with the element of the 0-dim `value`."
    tags: [checks_elements, partial_access]
    method: true
    forms: [inplace]
    dtypes: all
    plan: plan_index_fill
    backends: [CPU, CUDA]
    kernels: {CompositeExplicitAutograd: composite::index_fill_tensor}
    derivative:
      self: index_fill(grad, dim, index, 0)
      value: autograd::filled_gradient(grad, dim, index)

  - schema: >-
      embedding(Tensor weight, Tensor indices, SymInt padding_idx=-1, bool scale_grad_by_freq=False, bool
      sparse=False) -> Tensor
    inputs: >-
      weight = [N, C]; indices = index(sizes(0..2), N); padding_idx = -1 if smooth else -1..0;
      scale_grad_by_freq = False if smooth else True | False; sparse = False
    doc: The row of the matrix `weight` for each of `indices`. The other arguments concern only its gradient.
    tags: [checks_elements, partial_access]
    forms: [out]
    dtypes: all
    plan: plan_embedding(weight, indices)
    backends: [CPU, CUDA]
    kernels: {CompositeExplicitAutograd: composite::embedding}
    derivative:
      weight: embedding_dense_backward(grad, indices, weight_meta.size(0), padding_idx, scale_grad_by_freq)

  - schema: index.Tensor(Tensor self, Tensor?[] indices) -> Tensor
    inputs: >-
      self = sizes(1 | 2 | 3 | 4 | 4); last = 0..self.ndim - 1; shape = sizes(1..2); by_mask = True | False;
      before = [None if by_mask else None | index(shape, n, negative=True) for n in self.shape[:last]];
      indices = [*before, mask(self.shape[last:last + (1..2)]) if by_mask else index(shape[-1:], self.shape[last])]
    doc: NumPy's `self[indices]`, for tensors of positions and masks. None stands for a whole dimension.
    tags: [primitive, checks_elements, dynamic_output_shape, partial_access]
    method: true
    forms: [out]
    dtypes: all
    plan: plan_index(self, indices, find_positions)
    backends: [CPU, CUDA]
    derivative:
      self: index_put(autograd::zeros_of(self_meta.sizes(), grad), indices, grad, true)

  - schema: index_put(Tensor self, Tensor?[] indices, Tensor values, bool accumulate=False) -> Tensor
    inputs: like index.Tensor; values = result.shape | [] if accumulate or by_mask else []
    doc: A copy of `self` in which `values` replace, or are added to, the elements that `index` gives.
    tags: [primitive, checks_elements, partial_access]
    method: true
    forms: [inplace, out]
    dtypes: all
    plan: plan_index_put
    backends: [CPU, CUDA]
    derivative:
      self: "accumulate ? grad : index_put(grad, indices, autograd::zeros_of({}, grad))"
      values: autograd::put_gradient(grad, indices, accumulate)

  - schema: scatter.src(Tensor self, int dim, Tensor index, Tensor src) -> Tensor
    inputs: >-
      index = distinct([min(n, 1)..n for n in self.shape], dim, size(self, dim));
      src = index.shape | [n + (0..1) for n in index.shape]
    doc: A copy of `self` with `src` in place of the elements that `gather` gives.
    tags: [primitive, checks_elements, partial_access]
    method: true
    forms: [inplace, out]
    dtypes: all
    plan: plan_scatter(self, dim, index, src, ScatterMode::Replace)
    backends: [CPU, CUDA]
    derivative:
      self: scatter(grad, dim, index, 0)
      src: autograd::scattered_gradient(grad, src_meta, dim, index, false)

  - schema: scatter.value(Tensor self, int dim, Tensor index, Scalar value) -> Tensor
    inputs: like scatter.src
    doc: A copy of `self` with `value` in place of the elements that `gather` gives.
    tags: [checks_elements, partial_access]
    method: true
    forms: [inplace, out]
    dtypes: all
    plan: plan_scatter_value
    backends: [CPU, CUDA]
    kernels: {CompositeExplicitAutograd: composite::scatter_value}
    derivative:
      self: scatter(grad, dim, index, 0)

  - schema: scatter_add(Tensor self, int dim, Tensor index, Tensor src) -> Tensor
    inputs: like gather; src = index.shape
    doc: A copy of `self` with `src` added to the elements that `gather` gives.
    tags: [checks_elements, partial_access]
    method: true
    forms: [inplace, out]
    plan: plan_scatter(self, dim, index, src, ScatterMode::Sum)
    backends: [CPU, CUDA]
    kernels: {CompositeExplicitAutograd: composite::decomposed_scatter_add}
    derivative:
      self: grad
      src: autograd::scattered_gradient(grad, src_meta, dim, index, true)

  - schema: >-
      scatter_reduce.two(Tensor self, int dim, Tensor index, Tensor src, str reduce, *, bool include_self=True)
      -> Tensor
    inputs: like scatter_add; reduce = "sum" | "prod" | "mean" | "amax" | "amin"
    doc: Like `scatter`, but takes the `sum`, `prod`, `mean`, `amax` or `amin` of all that meets in one element.
    tags: [primitive, checks_elements, partial_access]
    method: true
    forms: [inplace, out]
    plan: plan_scatter_reduce
    backends: [CPU, CUDA]
    derivative:
      self, src: autograd::scatter_reduce_gradients(grad, self, dim, index, src, reduce, include_self, result)

  - schema: masked_scatter(Tensor self, Tensor mask, Tensor source) -> Tensor
    inputs: mask = mask(broadcast(self.shape)); source = self.shape
    doc: A copy of `self` with the elements of `source`, in row-major order, wherever `mask` is true.
    tags: [checks_elements]
    method: true
    forms: [inplace, out]
    dtypes: all
    plan: plan_masked_scatter
    backends: [CPU, CUDA]
    decomposes: true
    derivative:
      self: autograd::except_where(mask, grad)
      source: autograd::masked_source_gradient(grad, source_meta, mask)

  - schema: masked_select(Tensor self, Tensor mask) -> Tensor
    inputs: mask = mask(broadcast(self.shape) | [2, *self.shape])
    doc: A vector of the elements of `self` where `mask` is true, in row-major order. The two broadcast.
    tags: [dynamic_output_shape]
    method: true
    forms: [out]
    dtypes: all
    kernels: {CPU: cpu::masked_select, CompositeExplicitAutograd: composite::masked_select}
    derivative:
      self: masked_scatter(autograd::zeros_of(self_meta.sizes(), grad), mask, grad)

  - schema: nonzero(Tensor self) -> Tensor
    inputs: any
    doc: A row with the position of each element that is not zero, in row-major order.
    tags: [dynamic_output_shape]
    method: true
    forms: [out]
    kernels:
      {CPU: cpu::nonzero, CUDA: cuda::nonzero, Meta: meta::nonzero, CompositeExplicitAutograd: composite::decomposed_nonzero}

  - schema: >-
      embedding_dense_backward(Tensor grad_output, Tensor indices, SymInt num_weights, SymInt padding_idx, bool
      scale_grad_by_freq) -> Tensor
    dtypes: floating
    inputs: >-
      grad_output = sizes(2..3); num_weights = 4; indices = index(grad_output.shape[:-1], num_weights);
      padding_idx = -1..3
    doc: >-
      The gradient of the weight of `embedding`. The row `padding_idx` is 0. With `scale_grad_by_freq`, a row is the
      mean of what lands in it, not the sum.
    tags: [checks_elements, partial_access]
    kernels: {CompositeImplicitAutograd: composite::embedding_backward}
