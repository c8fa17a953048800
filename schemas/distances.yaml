includes: [kernels/derivatives/distances.h, kernels/plans/distances.h]
declare_kernels: true
operators:
  - schema: cosine_similarity(Tensor x1, Tensor x2, int dim=1, float eps=1e-08) -> Tensor
    inputs: x1 = sizes(1..3); dim = -x1.ndim..x1.ndim - 1; eps = 0.001
    doc: The products along `dim` of the two, which broadcast, each divided by its Euclidean norm or at least `eps`.
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::cosine_similarity}

  - schema: >-
      pairwise_distance(Tensor x1, Tensor x2, float p=2., float eps=9.9999999999999995e-07, bool keepdim=False) -> Tensor
    inputs: p = 2.0 | 1.0 | 3.0
    doc: The `p`-norms of `x1 - x2 + eps` along the last dimension.
    dtypes: [numeric, complex]
    kernels: {CompositeImplicitAutograd: composite::pairwise_distance}

  - schema: cdist(Tensor x1, Tensor x2, float p=2., int? compute_mode=None) -> Tensor
    inputs: like _cdist_forward
    doc: The `p`-norm of the difference of each row of `x1` and each row of `x2`. Leading dimensions broadcast.
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::cdist}

  - schema: _cdist_forward(Tensor x1, Tensor x2, float p, int? compute_mode) -> Tensor
    inputs: >-
      batch = sizes(0..2); x1 = [*batch, P, M]; x2 = [*broadcast(batch), R, M];
      p = 2.0 | 2.0 | 1.0 | 0.0 | 0.5 | 1.5 | 3.0 | inf; compute_mode = None | 2 | 2
    doc: The kernel of `cdist`.
    dtypes: floating
    tags: [core]
    kernels: {CPU: cpu::cdist_forward, CompositeExplicitAutograd: composite::cdist_forward}
    derivative:
      x1: _cdist_backward(grad, x1, x2, p, result)
      x2: _cdist_backward(transpose(grad, -1, -2), x2, x1, p, transpose(result, -1, -2))

  - schema: _cdist_backward(Tensor grad_output, Tensor x1, Tensor x2, float p, Tensor cdist) -> Tensor
    inputs: >-
      like _cdist_forward; x1 = tensor([*batch, P, M], strides="contiguous"); x2 = tensor([*batch, R, M], strides="contiguous");
      grad_output = tensor(result.shape, strides="contiguous"); cdist = result
    doc: The gradient of the `x1` of `_cdist_forward`, in the shape to which it broadcasts.
    dtypes: floating
    plan: plan_cdist_backward
    backends: [CPU]
    kernels: {CompositeImplicitAutograd: composite::cdist_backward, Autograd: composite::cdist_backward}

  - schema: _euclidean_dist(Tensor x1, Tensor x2) -> Tensor
    inputs: batch = sizes(0..2); x1 = [*batch, P, M]; x2 = [*batch, R, M]
    doc: The `cdist` of order 2 from a matrix product, which is faster, but loses the digits of near points.
    dtypes: floating
    kernels: {CompositeExplicitAutograd: composite::euclidean_dist}
    derivative:
      x1, x2: autograd::euclidean_gradients(grad, x1, x2, result)

  - schema: pdist(Tensor self, float p=2.) -> Tensor
    inputs: like _pdist_forward
    doc: The `cdist` of each row of a matrix with each later one, as a vector.
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::pdist}

  - schema: _pdist_forward(Tensor self, float p=2.) -> Tensor
    inputs: self = tensor([max(N, 1), M], strides="contiguous"); p = 2.0 | 2.0 | 1.0 | 0.0 | 0.5 | 1.5 | 3.0 | inf
    doc: The kernel of `pdist`.
    dtypes: floating
    plan: plan_pdist
    backends: [CPU]
    tags: [core]
    kernels: {CompositeExplicitAutograd: composite::pdist_forward}
    derivative:
      self: _pdist_backward(grad, self, p, result)

  - schema: _pdist_backward(Tensor grad_output, Tensor self, float p, Tensor pdist) -> Tensor
    inputs: like _pdist_forward; grad_output = result.shape; pdist = result
    doc: The gradient of `_pdist_forward`.
    dtypes: floating
    plan: plan_pdist_backward
    backends: [CPU]
    kernels: {CompositeImplicitAutograd: composite::pdist_backward, Autograd: composite::pdist_backward}
