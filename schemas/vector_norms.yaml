includes: [kernels/derivatives/statistics.h]
declare_kernels: true
operators:
  # In the gradient check, complex elements tie in magnitude, where a norm of infinite order has no second derivative.
  - schema: >-
      linalg_vector_norm(Tensor self, Scalar ord=2, int[1]? dim=None, bool keepdim=False, *, ScalarType? dtype=None) ->
      Tensor
    inputs: ord = 2 | 2 | 1 | 0 | 3 | 0.5 | -1.5 | (2.5 if smooth else inf | -inf)
    doc: "`sum(|self| ** ord) ** (1 / ord)` along the dimensions `dim`. An `ord` of 0 counts, and an infinite one picks."
    tags: [complex_gradient, reduction]
    forms: [out]
    dtypes: [floating, complex]
    kernels: {CPU: cpu::vector_norm, CompositeExplicitAutograd: composite::vector_norm}
    derivative:
      self: autograd::vector_norm_gradient(grad, self, result, ord.to_double(), dim, keepdim)

  - schema: norm.Scalar(Tensor self, Scalar p=2) -> Tensor
    inputs: p = 2 | 1 | 0 | 2.5 | -1 | (3 if smooth else inf)
    doc: The `linalg_vector_norm` of all elements.
    tags: [reduction]
    method: true
    dtypes: [floating, complex]
    kernels: {CompositeImplicitAutograd: composite::norm}

  - schema: norm.ScalarOpt_dtype(Tensor self, Scalar? p, *, ScalarType dtype) -> Tensor
    inputs: p = None | 1 | 2.5; dtype = self.dtype | "float64"
    doc: Likewise, in `dtype`.
    tags: [reduction]
    method: true
    dtypes: [floating, complex]
    kernels: {CompositeImplicitAutograd: composite::norm}

  - schema: norm.ScalarOpt_dim(Tensor self, Scalar? p, int[1] dim, bool keepdim=False) -> Tensor
    inputs: p = None | 1 | 2.5 | (3 if smooth else inf)
    doc: "`linalg_vector_norm` along the dimensions `dim`, or all if it is empty. By default `p` is 2."
    tags: [reduction]
    method: true
    forms: [out: norm.out]
    dtypes: [floating, complex]
    kernels: {CompositeImplicitAutograd: composite::norm}

  - schema: norm.ScalarOpt_dim_dtype(Tensor self, Scalar? p, int[1] dim, bool keepdim, *, ScalarType dtype) -> Tensor
    inputs: p = None | 1 | 2.5; dtype = self.dtype | "float64"
    doc: Likewise, in `dtype`.
    tags: [reduction]
    method: true
    forms: [out: norm.dtype_out]
    dtypes: [floating, complex]
    kernels: {CompositeImplicitAutograd: composite::norm}

  - schema: frobenius_norm.dim(Tensor self, int[1] dim, bool keepdim=False) -> Tensor
    inputs: any
    doc: The Euclidean norms along at most two dimensions.
    tags: [reduction]
    forms: [out: frobenius_norm.out]
    dtypes: [floating, complex]
    kernels: {CompositeImplicitAutograd: composite::frobenius_norm}

  - schema: dist(Tensor self, Tensor other, Scalar p=2) -> Tensor
    inputs: other = broadcast(self.shape); p = 2 | 1 | 2.5 | (3 if smooth else inf)
    doc: The `norm` of `self - other`.
    method: true
    dtypes: [floating, complex]
    kernels: {CompositeImplicitAutograd: composite::dist}

  - schema: renorm(Tensor self, Scalar p, int dim, Scalar maxnorm) -> Tensor
    inputs: self = sizes(2..4); p = 2 | 1 | 2.5 | (3 if smooth else inf); maxnorm = 0.3 | 3.3 | 7.7
    doc: Each slice along `dim`, scaled down to the `p`-norm `maxnorm` if its own is larger.
    tags: [complex_gradient, keeps_dims]
    method: true
    forms: [inplace, out]
    dtypes: [floating, complex]
    kernels: {CompositeExplicitAutograd: composite::renorm}
    derivative:
      self: autograd::renorm_gradient(grad, self, p, dim, maxnorm)

  - schema: norm_except_dim(Tensor v, int pow=2, int dim=0) -> Tensor
    inputs: v = sizes(1..4); pow = 1..3; dim = -1..v.ndim - 1
    doc: The norm of each slice along `dim`, in a shape that broadcasts to `v`. A `dim` of -1 gives the norm of all.
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::norm_except_dim}

  - schema: _weight_norm(Tensor v, Tensor g, int dim=0) -> Tensor
    inputs: >-
      v = tensor([1..4] * (1..3), 0.5, 4, strides="contiguous"); dim = 0..v.ndim - 1;
      g = tensor(resized([1] * v.ndim, dim, size(v, dim)), strides="contiguous")
    doc: Each slice of `v` along `dim`, scaled to the Euclidean norm that `g` gives it.
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::weight_norm}

  - schema: _weight_norm_interface(Tensor v, Tensor g, int dim=0) -> (Tensor, Tensor)
    inputs: like _weight_norm; dim = 0 | v.ndim - 1
    doc: "`_weight_norm`, and the norms of the slices of `v`."
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::weight_norm_interface}

  - schema: >-
      _weight_norm_interface_backward(Tensor grad_w, Tensor saved_v, Tensor saved_g, Tensor saved_norms, int dim) ->
      (Tensor, Tensor)
    inputs: >-
      like _weight_norm_interface; grad_w = tensor(v.shape, strides="contiguous"); saved_v = v; saved_g = g;
      saved_norms = result1
    doc: The gradients of the `v` and the `g` of `_weight_norm_interface`.
    dtypes: floating
    kernels:
      CPU: cpu::weight_norm_backward
      CompositeImplicitAutograd: composite::weight_norm_backward
      Autograd: composite::weight_norm_backward
