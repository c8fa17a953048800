includes: [kernels/plans/embedding_bags.h]
declare_kernels: true
operators:
  - schema: >-
      _embedding_bag(Tensor weight, Tensor indices, Tensor offsets, bool scale_grad_by_freq=False, int mode=0, bool
      sparse=False, Tensor? per_sample_weights=None, bool include_last_offset=False, int padding_idx=-1) ->
      (Tensor, Tensor, Tensor, Tensor)
    inputs: >-
      rows = max(V, 1); count = N * M if large else N; weight = [rows, 64 if large else 1..5 | 37]; mode = 0..2;
      indices = tensor([count], 0, rows - 1, "int64", "contiguous"); padding_idx = -1 | -1 | 0;
      offsets = offsets_into(count, N if large else 1..4, include_last_offset);
      per_sample_weights = None | tensor([count]) if mode == 0 else None; sparse = False;
      scale_grad_by_freq = False if smooth or mode == 2 else True | False
    doc: The kernel of `embedding_bag`, whose `padding_idx` is not negative, or -1 for none.
    tags: [core, checks_elements, partial_access]
    dtypes: floating
    plan: plan_embedding_bag(weight, indices, offsets, mode, per_sample_weights, include_last_offset, padding_idx)
    backends: [CPU]
    kernels: {CompositeExplicitAutograd: composite::embedding_bag_forward}
    derivative:
      weight: >-
        _embedding_bag_dense_backward(grad, indices, result1, result2, result3, weight_meta.size(0),
        scale_grad_by_freq, mode, per_sample_weights, padding_idx)
      per_sample_weights: >-
        _embedding_bag_per_sample_weights_backward(grad, weight, indices, offsets, result1, mode, padding_idx)

  - schema: >-
      _embedding_bag_forward_only(Tensor weight, Tensor indices, Tensor offsets, bool scale_grad_by_freq=False, int
      mode=0, bool sparse=False, Tensor? per_sample_weights=None, bool include_last_offset=False, int padding_idx=-1) ->
      (Tensor, Tensor, Tensor, Tensor)
    inputs: >-
      like _embedding_bag; weight = tensor([rows, 64 if large else C], constant=True);
      per_sample_weights = None | tensor([count], constant=True) if mode == 0 else None
    doc: "`_embedding_bag`, as PyTorch calls it where no gradient is wanted."
    tags: [checks_elements, partial_access]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::embedding_bag_forward_only}

  - schema: >-
      embedding_bag(Tensor weight, Tensor indices, Tensor offsets, bool scale_grad_by_freq=False, int mode=0, bool
      sparse=False, Tensor? per_sample_weights=None, bool include_last_offset=False) -> (Tensor, Tensor, Tensor, Tensor)
    inputs: like _embedding_bag
    doc: For each run of `indices` from one of `offsets` on, the sum, mean or maximum (`mode` 0, 1, 2) of those rows.
    tags: [checks_elements, partial_access]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::embedding_bag}

  - schema: >-
      embedding_bag.padding_idx(Tensor weight, Tensor indices, Tensor offsets, bool scale_grad_by_freq, int mode, bool
      sparse, Tensor? per_sample_weights, bool include_last_offset, int? padding_idx) -> (Tensor, Tensor, Tensor, Tensor)
    inputs: like _embedding_bag; padding_idx = None | -1 | 0
    doc: Likewise, without the row `padding_idx`, which counts from the end if it is negative.
    tags: [checks_elements, partial_access]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::embedding_bag}

  - schema: >-
      _embedding_bag_backward(Tensor grad, Tensor indices, Tensor offsets, Tensor offset2bag, Tensor bag_size, Tensor
      maximum_indices, SymInt num_weights, bool scale_grad_by_freq, int mode, bool sparse, Tensor? per_sample_weights,
      int padding_idx=-1) -> Tensor
    inputs: >-
      like _embedding_bag; grad = result.shape; offset2bag = result1; bag_size = result2; maximum_indices = result3;
      num_weights = rows
    doc: "`_embedding_bag_dense_backward`, for which an empty `offset2bag` follows from `offsets`. `sparse` is refused."
    tags: [checks_elements]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::embedding_bag_backward}

  - schema: >-
      _embedding_bag_dense_backward(Tensor grad, Tensor indices, Tensor offset2bag, Tensor bag_size, Tensor
      maximum_indices, SymInt num_weights, bool scale_grad_by_freq, int mode, Tensor? per_sample_weights, int
      padding_idx=-1) -> Tensor
    inputs: >-
      like _embedding_bag; grad = result.shape; offset2bag = result1; bag_size = result2; maximum_indices = result3;
      num_weights = rows
    doc: The gradient of the `weight` of `_embedding_bag`, from its last three results.
    tags: [checks_elements]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::embedding_bag_dense_backward}

  - schema: >-
      _embedding_bag_per_sample_weights_backward(Tensor grad, Tensor weight, Tensor indices, Tensor offsets, Tensor
      offset2bag, int mode, int padding_idx=-1) -> Tensor
    inputs: like _embedding_bag; grad = result.shape; offset2bag = result1; mode = 0
    doc: The gradient of the `per_sample_weights` of `_embedding_bag`.
    tags: [checks_elements]
    dtypes: floating
    kernels:
      CPU: cpu::sample_weights_backward
      CompositeImplicitAutograd: composite::sample_weights_backward
      Autograd: composite::sample_weights_backward

  - schema: embedding_renorm_(Tensor(a!) self, Tensor indices, float max_norm, float norm_type) -> Tensor(a!)
    inputs: >-
      self = tensor([N, C], strides="dense"); indices = distinct([1..3], 0, N) if smooth else index(sizes(0..2), N, negative=True);
      max_norm = 0.3 | 3.3; norm_type = 1.0 | 2.0
    doc: Applies `renorm` to the rows of `self` that `indices` lists.
    tags: [checks_elements, partial_access]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::embedding_renorm}
