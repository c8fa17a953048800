includes:
  - kernels/composite/indexing.h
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
    tags: [core, primitive, checks_elements, partial_access]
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
    tags: [core, checks_elements, partial_access]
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
    method: true
    forms: [out]
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::index_add}

  - schema: index_add_(Tensor(a!) self, int dim, Tensor index, Tensor source, *, Scalar alpha=1) -> Tensor(a!)
    inputs: like index_add
    doc: "`index_add`, written to `self`."
    tags: [checks_elements, partial_access]
    method: true
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::index_add_in_place}

  - schema: index_copy(Tensor self, int dim, Tensor index, Tensor source) -> Tensor
    inputs: >-
      count = min(size(self, dim), 1)..size(self, dim); index = distinct([count], 0, size(self, dim));
      source = resized(self.shape, dim, count)
    doc: A copy of `self` with `source` in place of the slices that `index_select` gives.
    tags: [checks_elements, partial_access]
    method: true
    forms: [inplace, out]
    dtypes: all
    plan: plan_put_slices(self, dim, index, source, ScatterMode::Replace)
    backends: [CPU, CUDA]
    kernels: {CompositeExplicitAutograd: composite::index_copy}
    derivative:
      self: index_fill(grad, dim, index, 0)
      source: autograd::copied_slices_gradient(grad, source_meta, dim, index)

  - schema: >-
      index_reduce(Tensor self, int dim, Tensor index, Tensor source, str reduce, *, bool include_self=True) -> Tensor
    inputs: like index_add; reduce = "prod" | "mean" | "amax" | "amin"
    doc: Like `index_copy`, but takes the `prod`, `mean`, `amax` or `amin` of all that meets in one element.
    tags: [checks_elements, partial_access]
    method: true
    forms: [inplace, out]
    plan: plan_index_reduce
    backends: [CPU, CUDA]
    kernels: {CompositeExplicitAutograd: composite::index_reduce}
    derivative:
      self, source: >-
        autograd::scatter_reduce_gradients(grad, self, dim, composite::slice_positions(self, dim, index, source),
        source, reduce, include_self, result)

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
    tags: [core, checks_elements, partial_access]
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
    tags: [core, primitive, checks_elements, dynamic_output_shape, partial_access]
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
    tags: [core, primitive, checks_elements, partial_access]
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
    tags: [core, primitive, checks_elements, partial_access]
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
    tags: [core, checks_elements, partial_access]
    method: true
    forms: [inplace, out]
    dtypes: all
    plan: plan_scatter_value
    backends: [CPU, CUDA]
    kernels: {CompositeExplicitAutograd: composite::scatter_value}
    derivative:
      self: scatter(grad, dim, index, 0)

  - schema: scatter.reduce(Tensor self, int dim, Tensor index, Tensor src, *, str reduce) -> Tensor
    inputs: like scatter_add; reduce = "add" | "multiply"
    doc: "`scatter_reduce` under its older names, `add` and `multiply`."
    tags: [checks_elements, partial_access]
    method: true
    forms: [inplace, out]
    plan: plan_scatter(self, dim, index, src, older_scatter_mode(reduce))
    backends: [CPU, CUDA]
    kernels: {CompositeExplicitAutograd: composite::scatter_older_reduce}
    derivative:
      self, src: >-
        autograd::scatter_reduce_gradients(grad, self, dim, index, src, reduce == "add" ? "sum" : "prod", true, {})

  - schema: scatter.value_reduce(Tensor self, int dim, Tensor index, Scalar value, *, str reduce) -> Tensor
    inputs: like gather; value = 2 | 3; reduce = "add" | "multiply"
    doc: "`scatter` that adds `value`, or multiplies by it, once for each time that `index` names an element."
    tags: [checks_elements, partial_access]
    method: true
    forms: [inplace, out]
    plan: plan_scatter_value(self, dim, index, value, older_scatter_mode(reduce))
    backends: [CPU, CUDA]
    kernels: {CompositeExplicitAutograd: composite::scatter_value_reduce}
    derivative:
      self: 'reduce == "add" ? grad : scatter(grad, dim, index, value, reduce)'

  - schema: scatter_add(Tensor self, int dim, Tensor index, Tensor src) -> Tensor
    inputs: like gather; src = index.shape
    doc: A copy of `self` with `src` added to the elements that `gather` gives.
    tags: [core, checks_elements, complex_gradient, partial_access]
    method: true
    forms: [inplace, out]
    dtypes: [standard, complex]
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
    tags: [core, primitive, checks_elements, partial_access]
    method: true
    forms: [inplace, out]
    plan: plan_scatter_reduce
    backends: [CPU, CUDA]
    derivative:
      self, src: autograd::scatter_reduce_gradients(grad, self, dim, index, src, reduce, include_self, result)

  - schema: masked_scatter(Tensor self, Tensor mask, Tensor source) -> Tensor
    inputs: mask = mask(broadcast(self.shape)); source = self.shape
    doc: A copy of `self` with the elements of `source`, in row-major order, wherever `mask` is true.
    tags: [core, checks_elements]
    method: true
    forms: [inplace, out]
    dtypes: all
    plan: plan_masked_scatter
    backends: [CPU, CUDA]
    decomposes: true
    derivative:
      self: autograd::except_where(mask, grad)
      source: masked_scatter_backward(grad, mask, source_meta.sizes())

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
    tags: [core, dynamic_output_shape]
    method: true
    forms: [out]
    dtypes: [standard, complex]
    kernels:
      {CPU: cpu::nonzero, CUDA: cuda::nonzero, Meta: meta::nonzero, CompositeExplicitAutograd: composite::decomposed_nonzero}

  - schema: >-
      embedding_dense_backward(Tensor grad_output, Tensor indices, SymInt num_weights, SymInt padding_idx, bool
      scale_grad_by_freq) -> Tensor
    dtypes: [floating, complex]
    inputs: >-
      grad_output = sizes(2..3); num_weights = 4; indices = index(grad_output.shape[:-1], num_weights);
      padding_idx = -1..3
    doc: >-
      The gradient of the weight of `embedding`. The row `padding_idx` is 0. With `scale_grad_by_freq`, a row is the
      mean of what lands in it, not the sum.
    tags: [core, checks_elements, partial_access]
    kernels: {CompositeImplicitAutograd: composite::embedding_backward}

  - schema: masked_scatter_backward(Tensor grad_output, Tensor mask, SymInt[] sizes) -> Tensor
    inputs: mask = mask(broadcast(grad_output.shape)); sizes = grad_output.shape | [prod(grad_output.shape) + 2]
    doc: The elements of `grad_output` where `mask` is true, and then zeros, in the shape `sizes`.
    tags: [data_dependent_output]
    kernels: {CompositeImplicitAutograd: composite::masked_scatter_backward}

  - schema: take(Tensor self, Tensor index) -> Tensor
    inputs: index = index(sizes(0..2), prod(self.shape), negative=True)
    doc: For each element of `index`, the one of `self` that is there in row-major order.
    tags: [checks_elements, partial_access]
    method: true
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::take}

  - schema: take_along_dim(Tensor self, Tensor indices, int? dim=None) -> Tensor
    inputs: >-
      self = sizes(1..4); along = -self.ndim..self.ndim - 1; flattens = False | False | True;
      dim = None if flattens else along; shape = resized([n | n | 1 for n in self.shape], along, 0..4);
      indices = index(shape, prod(self.shape) if flattens else size(self, along), negative=True)
    doc: "`gather`, where the two broadcast in the other dimensions. With no `dim`, both are flattened."
    tags: [checks_elements, partial_access]
    method: true
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::take_along_dim}

  - schema: put(Tensor self, Tensor index, Tensor source, bool accumulate=False) -> Tensor
    inputs: >-
      count = 0..min(prod(self.shape), 6); source = [count] | [1, count];
      index = index([count], prod(self.shape), negative=True) if accumulate else distinct([count], 0, prod(self.shape))
    doc: A copy of `self` in which `source` replaces, or is added to, the elements that `take` gives.
    tags: [checks_elements, partial_access]
    method: true
    kernels: {CompositeImplicitAutograd: composite::put}

  - schema: put_(Tensor(a!) self, Tensor index, Tensor source, bool accumulate=False) -> Tensor(a!)
    inputs: like put
    doc: "`put`, written to `self`."
    tags: [checks_elements, partial_access]
    method: true
    kernels: {CompositeImplicitAutograd: composite::put_in_place}

  - schema: >-
      _index_put_impl_(Tensor(a!) self, Tensor?[] indices, Tensor values, bool accumulate=False, bool unsafe=False) ->
      Tensor(a!)
    inputs: like index.Tensor; values = result.shape | [] if accumulate or by_mask else []
    doc: "`index_put_`. It checks the bounds, whatever `unsafe` says."
    tags: [checks_elements, partial_access]
    kernels: {CompositeImplicitAutograd: composite::index_put_impl}

  - schema: _unsafe_index.Tensor(Tensor self, Tensor?[] indices) -> Tensor
    inputs: like index.Tensor; by_mask = False
    doc: "`index`, which checks the bounds."
    tags: [checks_elements, dynamic_output_shape, partial_access]
    kernels: {CompositeImplicitAutograd: composite::unsafe_index}

  - schema: _unsafe_index_put(Tensor self, Tensor?[] indices, Tensor values, bool accumulate=False) -> Tensor
    inputs: like index.Tensor; by_mask = False; values = result.shape | [] if accumulate else []
    doc: "`index_put`, which checks the bounds."
    tags: [checks_elements, partial_access]
    kernels: {CompositeImplicitAutograd: composite::unsafe_index_put}

  - schema: one_hot(Tensor self, int num_classes=-1) -> Tensor
    inputs: self = index(sizes(0..3), 4); num_classes = -1 | 4..6
    doc: For each class in `self`, a new last dimension of zeros with a one there. With -1, the largest sets its size.
    tags: [checks_elements, dynamic_output_shape]
    dtypes: int64
    kernels: {CompositeImplicitAutograd: composite::one_hot}

  - schema: argwhere(Tensor self) -> Tensor
    inputs: any
    doc: "`nonzero`."
    tags: [dynamic_output_shape]
    method: true
    kernels: {CompositeImplicitAutograd: composite::argwhere}

  - schema: nonzero_numpy(Tensor self) -> Tensor[]
    inputs: any
    doc: The columns of `nonzero`. A 0-dim tensor counts as a vector.
    tags: [dynamic_output_shape]
    method: true
    kernels: {CompositeImplicitAutograd: composite::nonzero_numpy}

  - schema: where(Tensor condition) -> Tensor[]
    inputs: any
    doc: "`nonzero_numpy`."
    tags: [dynamic_output_shape]
    kernels: {CompositeImplicitAutograd: composite::nonzero_numpy}

  - schema: nonzero_static(Tensor self, *, SymInt size, int fill_value=-1) -> Tensor
    inputs: size = 0..9 | 40; fill_value = -1..1
    doc: The first `size` rows of `nonzero`, followed if need be by rows of `fill_value`.
    method: true
    forms: [out]
    dtypes: [standard, complex]
    kernels: {CompositeExplicitAutograd: composite::nonzero_static}
