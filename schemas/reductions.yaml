includes:
  - kernels/composite/reductions.h
  - kernels/cpu/reduce.h
  - kernels/cuda/reduce.h
  - kernels/derivatives/indexing.h
  - kernels/derivatives/reductions.h
operators:
  - schema: sum(Tensor self, *, ScalarType? dtype=None) -> Tensor
    inputs: any
    doc: The sum of all elements, each converted to `dtype`. By default that is int64 for bool and integers.
    tags: [reduction]
    method: true
    forms: [out]
    kernels: {CompositeExplicitAutograd: composite::sum}
    derivative:
      self: expand(grad, self_meta.sizes())

  - schema: sum.dim_IntList(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor
    inputs: any
    doc: The sums along the dimensions `dim`, or all if it is empty. `keepdim` leaves those in the shape, as 1.
    tags: [reduction]
    method: true
    forms: [out: sum.IntList_out]
    kernels: {CPU: CpuReductions::sum, CUDA: CudaReductions::sum, Meta: MetaReductions::sum}
    derivative:
      self: autograd::spread(grad, self_meta, dim, keepdim)

  - schema: mean(Tensor self, *, ScalarType? dtype=None) -> Tensor
    inputs: any
    doc: The mean of all elements, or NaN if there are none. `dtype`, or else `self`, must be floating point.
    tags: [reduction]
    method: true
    forms: [out: mean.dtype_out]
    kernels: {CompositeExplicitAutograd: composite::mean}
    derivative:
      self: autograd::mean_gradient(grad, self_meta, {}, false)

  - schema: mean.dim(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor
    inputs: any
    doc: The means along the dimensions `dim`, or all if it is empty.
    tags: [reduction]
    method: true
    forms: [out: mean.out]
    kernels: {CPU: CpuReductions::mean, CUDA: CudaReductions::mean, Meta: MetaReductions::mean}
    derivative:
      self: autograd::mean_gradient(grad, self_meta, dim, keepdim)

  - schema: prod(Tensor self, *, ScalarType? dtype=None) -> Tensor
    inputs: any
    doc: The product of all elements, each converted to `dtype`. By default that is int64 for bool and integers.
    tags: [reduction]
    method: true
    forms: [out]
    kernels: {CPU: CpuReductions::prod, CUDA: CudaReductions::prod, Meta: MetaReductions::prod}
    derivative:
      self: autograd::prod_gradient(grad, self, {}, false)

  - schema: prod.dim_int(Tensor self, int dim, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor
    inputs: any
    doc: The products along `dim`.
    tags: [reduction]
    method: true
    forms: [out: prod.int_out]
    kernels: {CPU: CpuReductions::prod_dim, CUDA: CudaReductions::prod_dim, Meta: MetaReductions::prod_dim}
    derivative:
      self: autograd::prod_gradient(grad, self, dim, keepdim)

  - schema: >-
      var.correction(Tensor self, int[1]? dim=None, *, Scalar? correction=None, bool keepdim=False) -> Tensor
    inputs: any
    doc: The sums of squared distances from the means, over the number of terms less `correction` (by default 1).
    tags: [reduction]
    method: true
    forms: [out]
    kernels: {CPU: CpuReductions::var, CUDA: CudaReductions::var, Meta: MetaReductions::var}
    derivative:
      self: autograd::var_gradient(grad, self, dim, correction, keepdim)

  - schema: var.dim(Tensor self, int[1]? dim, bool unbiased=True, bool keepdim=False) -> Tensor
    inputs: any
    doc: The variances along the dimensions `dim`, with a correction of 1 if `unbiased`, and otherwise 0.
    tags: [reduction]
    method: true
    forms: [out: var.out]
    kernels: {CompositeImplicitAutograd: composite::var}

  - schema: amax(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor
    inputs: any
    doc: The largest elements along the dimensions `dim`, or all if it is empty. NaN beats any number.
    tags: [reduction]
    method: true
    forms: [out]
    kernels: {CPU: CpuReductions::amax, CUDA: CudaReductions::amax, Meta: MetaReductions::amax}
    derivative:
      self: autograd::extreme_gradient(grad, self, result, dim, keepdim)

  - schema: max(Tensor self) -> Tensor
    inputs: any
    doc: The largest element, or NaN if there is one.
    tags: [reduction]
    method: true
    forms: [out: max.unary_out]
    kernels: {CompositeExplicitAutograd: composite::max}
    derivative:
      self: autograd::extreme_gradient(grad, self, result, {}, false)

  - schema: max.dim(Tensor self, int dim, bool keepdim=False) -> (Tensor values, Tensor indices)
    inputs: any
    doc: The largest elements along `dim`, and where each first occurs.
    tags: [reduction]
    method: true
    kernels: {CPU: CpuReductions::max, CUDA: CudaReductions::max, Meta: MetaReductions::max}
    derivative:
      self: autograd::picked_gradient(grad, self_meta, dim, result1, keepdim)

  - schema: argmax(Tensor self, int? dim=None, bool keepdim=False) -> Tensor
    inputs: any
    doc: Where the largest element first occurs along `dim`, or with none among all in row-major order.
    tags: [reduction]
    method: true
    forms: [out]
    kernels: {CPU: CpuReductions::argmax, CUDA: CudaReductions::argmax, Meta: MetaReductions::argmax}

  - schema: amin(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor
    inputs: any
    doc: The smallest elements along the dimensions `dim`, or all if it is empty. NaN beats any number.
    tags: [reduction]
    method: true
    forms: [out]
    kernels: {CPU: CpuReductions::amin, CUDA: CudaReductions::amin, Meta: MetaReductions::amin}
    derivative:
      self: autograd::extreme_gradient(grad, self, result, dim, keepdim)

  - schema: min(Tensor self) -> Tensor
    inputs: any
    doc: The smallest element, or NaN if there is one.
    tags: [reduction]
    method: true
    forms: [out: min.unary_out]
    kernels: {CompositeExplicitAutograd: composite::min}
    derivative:
      self: autograd::extreme_gradient(grad, self, result, {}, false)

  - schema: min.dim(Tensor self, int dim, bool keepdim=False) -> (Tensor values, Tensor indices)
    inputs: any
    doc: The smallest elements along `dim`, and where each first occurs.
    tags: [reduction]
    method: true
    kernels: {CPU: CpuReductions::min, CUDA: CudaReductions::min, Meta: MetaReductions::min}
    derivative:
      self: autograd::picked_gradient(grad, self_meta, dim, result1, keepdim)

  - schema: argmin(Tensor self, int? dim=None, bool keepdim=False) -> Tensor
    inputs: any
    doc: Where the smallest element first occurs along `dim`, or with none among all in row-major order.
    tags: [reduction]
    method: true
    forms: [out]
    kernels: {CPU: CpuReductions::argmin, CUDA: CudaReductions::argmin, Meta: MetaReductions::argmin}

  - schema: any(Tensor self) -> Tensor
    inputs: any
    doc: Whether any element is other than 0. The result is bool, or uint8 for uint8.
    tags: [reduction]
    method: true
    forms: [out: any.all_out]
    kernels: {CompositeExplicitAutograd: composite::any}

  - schema: any.dim(Tensor self, int dim, bool keepdim=False) -> Tensor
    inputs: any
    doc: Whether any element along `dim` is other than 0.
    tags: [reduction]
    method: true
    forms: [out: any.out]
    kernels: {CompositeExplicitAutograd: composite::any_dim}

  - schema: any.dims(Tensor self, int[]? dim=None, bool keepdim=False) -> Tensor
    inputs: any
    doc: Whether any element along the dimensions `dim` is other than 0. None names all, and an empty list none.
    tags: [reduction]
    method: true
    forms: [out]
    kernels: {CPU: CpuReductions::any, CUDA: CudaReductions::any, Meta: MetaReductions::any}

  - schema: all(Tensor self) -> Tensor
    inputs: any
    doc: Whether every element is other than 0. The result is bool, or uint8 for uint8.
    tags: [reduction]
    method: true
    forms: [out: all.all_out]
    kernels: {CompositeExplicitAutograd: composite::all}

  - schema: all.dim(Tensor self, int dim, bool keepdim=False) -> Tensor
    inputs: any
    doc: Whether every element along `dim` is other than 0.
    tags: [reduction]
    method: true
    forms: [out: all.out]
    kernels: {CompositeExplicitAutograd: composite::all_dim}

  - schema: all.dims(Tensor self, int[]? dim=None, bool keepdim=False) -> Tensor
    inputs: any
    doc: Whether every element along the dimensions `dim` is other than 0. None names all, and an empty list none.
    tags: [reduction]
    method: true
    forms: [out]
    kernels: {CPU: CpuReductions::all, CUDA: CudaReductions::all, Meta: MetaReductions::all}

  - schema: equal(Tensor self, Tensor other) -> bool
    inputs: any
    doc: Whether the two have one shape and equal elements, with type promotion. NaN equals nothing.
    tags: [data_dependent_output]
    method: true
    kernels: {CompositeExplicitAutograd: composite::equal}

  - schema: >-
      allclose(Tensor self, Tensor other, float rtol=1e-05, float atol=1e-08, bool equal_nan=False) -> bool
    inputs: any
    doc: Whether `|self - other| <= atol + rtol * |other|` everywhere, with broadcasting. They must have one dtype.
    tags: [data_dependent_output]
    method: true
    kernels: {CompositeImplicitAutograd: composite::allclose}
