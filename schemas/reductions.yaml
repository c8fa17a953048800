includes: [kernels/derivatives/indexing.h, kernels/derivatives/reductions.h, kernels/plans/reductions.h]
declare_kernels: true
operators:
  - schema: sum(Tensor self, *, ScalarType? dtype=None) -> Tensor
    inputs: any
    doc: The sum of all elements, each converted to `dtype`. By default that is int64 for bool and integers.
    tags: [complex_gradient, reduction]
    method: true
    forms: [out]
    dtypes: [standard, complex]
    kernels: {CompositeExplicitAutograd: composite::sum}
    out_via: sum_out(out, self, OptionalIntList(), false, dtype)
    derivative:
      self: expand(grad, self_meta.sizes())

  - schema: sum.dim_IntList(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor
    inputs: any
    doc: The sums along the dimensions `dim`, or all if it is empty. `keepdim` leaves those in the shape, as 1.
    tags: [core, complex_gradient, primitive, reduction]
    method: true
    forms: [out: sum.IntList_out]
    dtypes: [standard, complex]
    plan: plan_total(Statistic::Sum, self, dim, keepdim, dtype)
    backends: [CPU, CUDA]
    complex: composite::complex_sum
    derivative:
      self: autograd::spread(grad, self_meta, dim, keepdim)

  - schema: mean(Tensor self, *, ScalarType? dtype=None) -> Tensor
    inputs: any
    doc: The mean of all elements, or NaN if there are none. `dtype`, or else `self`, must be floating point.
    tags: [core, complex_gradient, reduction]
    method: true
    forms: [out: mean.dtype_out]
    dtypes: [standard, complex]
    kernels: {CompositeExplicitAutograd: composite::mean}
    out_via: mean_out(out, self, OptionalIntList(), false, dtype)
    derivative:
      self: autograd::mean_gradient(grad, self_meta, {}, false)

  - schema: mean.dim(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor
    inputs: any
    doc: The means along the dimensions `dim`, or all if it is empty.
    tags: [core, complex_gradient, reduction]
    method: true
    forms: [out: mean.out]
    dtypes: [standard, complex]
    plan: plan_total(Statistic::Mean, self, dim, keepdim, dtype)
    backends: [CPU, CUDA]
    decomposes: true
    complex: composite::complex_mean
    derivative:
      self: autograd::mean_gradient(grad, self_meta, dim, keepdim)

  - schema: prod(Tensor self, *, ScalarType? dtype=None) -> Tensor
    inputs: any
    doc: The product of all elements, each converted to `dtype`. By default that is int64 for bool and integers.
    tags: [core, holomorphic, reduction]
    method: true
    forms: [out]
    dtypes: [standard, complex]
    plan: plan_total(Statistic::Product, self, std::nullopt, false, dtype)
    backends: [CPU, CUDA]
    decomposes: true
    complex: composite::complex_prod
    derivative:
      self: autograd::prod_gradient(grad, self, {}, false)

  - schema: prod.dim_int(Tensor self, int dim, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor
    inputs: any
    doc: The products along `dim`.
    tags: [core, holomorphic, primitive, reduction]
    method: true
    forms: [out: prod.int_out]
    dtypes: [standard, complex]
    plan: plan_total(Statistic::Product, self, IntList{dim}, keepdim, dtype)
    backends: [CPU, CUDA]
    complex: composite::complex_prod
    derivative:
      self: autograd::prod_gradient(grad, self, dim, keepdim)

  - schema: >-
      var.correction(Tensor self, int[1]? dim=None, *, Scalar? correction=None, bool keepdim=False) -> Tensor
    inputs: any
    doc: The sums of squared distances from the means, over the number of terms less `correction` (by default 1).
    tags: [core, complex_gradient, reduction]
    method: true
    forms: [out]
    dtypes: [floating, complex]
    plan: plan_var
    backends: [CPU, CUDA]
    decomposes: true
    complex: composite::complex_var
    derivative:
      self: autograd::var_gradient(grad, self, dim, correction, keepdim)

  - schema: var.dim(Tensor self, int[1]? dim, bool unbiased=True, bool keepdim=False) -> Tensor
    inputs: any
    doc: The variances along the dimensions `dim`, with a correction of 1 if `unbiased`, and otherwise 0.
    tags: [core, reduction]
    method: true
    forms: [out: var.out]
    dtypes: [floating, complex]
    kernels: {CompositeImplicitAutograd: composite::var}
    out_via: var_out(out, self, dim, Scalar(int{unbiased}), keepdim)

  - schema: >-
      std.correction(Tensor self, int[1]? dim=None, *, Scalar? correction=None, bool keepdim=False) -> Tensor
    inputs: any
    doc: The square root of `var`.
    tags: [reduction]
    method: true
    forms: [out]
    dtypes: [floating, complex]
    plan: plan_std
    backends: [CPU]
    kernels: {CompositeImplicitAutograd: composite::deviation, Autograd: composite::deviation}
    complex: composite::complex_std

  - schema: amax(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor
    inputs: any
    doc: The largest elements along the dimensions `dim`, or all if it is empty. NaN beats any number.
    tags: [core, primitive, reduction]
    method: true
    forms: [out]
    plan: plan_extreme(Statistic::Max, self, dim, keepdim)
    backends: [CPU, CUDA]
    derivative:
      self: autograd::extreme_gradient(grad, self, result, dim, keepdim)

  - schema: max(Tensor self) -> Tensor
    inputs: any
    doc: The largest element, or NaN if there is one.
    tags: [reduction]
    method: true
    forms: [out: max.unary_out]
    kernels: {CompositeExplicitAutograd: composite::max}
    out_via: amax_out(out, self)
    derivative:
      self: autograd::extreme_gradient(grad, self, result, {}, false)

  - schema: max.dim(Tensor self, int dim, bool keepdim=False) -> (Tensor values, Tensor indices)
    inputs: any
    doc: The largest elements along `dim`, and where each first occurs.
    tags: [core, reduction]
    method: true
    forms: {out: "max.dim_max(max, max_values)"}
    plan: plan_indexed_extreme(Statistic::Max, self, dim, keepdim)
    backends: [CPU, CUDA]
    decomposes: true
    derivative:
      self: autograd::picked_gradient(grad, self_meta, dim, result1, keepdim)

  - schema: argmax(Tensor self, int? dim=None, bool keepdim=False) -> Tensor
    inputs: any
    doc: Where the largest element first occurs along `dim`, or with none among all in row-major order.
    tags: [core, reduction]
    method: true
    forms: [out]
    dtypes: numeric
    plan: plan_arg_extreme(Statistic::Max, self, dim, keepdim)
    backends: [CPU, CUDA]
    decomposes: true

  - schema: amin(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor
    inputs: any
    doc: The smallest elements along the dimensions `dim`, or all if it is empty. NaN beats any number.
    tags: [core, reduction]
    method: true
    forms: [out]
    plan: plan_extreme(Statistic::Min, self, dim, keepdim)
    backends: [CPU, CUDA]
    decomposes: true
    derivative:
      self: autograd::extreme_gradient(grad, self, result, dim, keepdim)

  - schema: min(Tensor self) -> Tensor
    inputs: any
    doc: The smallest element, or NaN if there is one.
    tags: [reduction]
    method: true
    forms: [out: min.unary_out]
    kernels: {CompositeExplicitAutograd: composite::min}
    out_via: amin_out(out, self)
    derivative:
      self: autograd::extreme_gradient(grad, self, result, {}, false)

  - schema: min.dim(Tensor self, int dim, bool keepdim=False) -> (Tensor values, Tensor indices)
    inputs: any
    doc: The smallest elements along `dim`, and where each first occurs.
    tags: [core, reduction]
    method: true
    forms: {out: "min.dim_min(min, min_indices)"}
    plan: plan_indexed_extreme(Statistic::Min, self, dim, keepdim)
    backends: [CPU, CUDA]
    decomposes: true
    derivative:
      self: autograd::picked_gradient(grad, self_meta, dim, result1, keepdim)

  - schema: argmin(Tensor self, int? dim=None, bool keepdim=False) -> Tensor
    inputs: any
    doc: Where the smallest element first occurs along `dim`, or with none among all in row-major order.
    tags: [core, reduction]
    method: true
    forms: [out]
    dtypes: numeric
    plan: plan_arg_extreme(Statistic::Min, self, dim, keepdim)
    backends: [CPU, CUDA]
    decomposes: true

  - schema: any(Tensor self) -> Tensor
    inputs: any
    doc: Whether any element is other than 0. The result is bool, or uint8 for uint8.
    tags: [core, reduction]
    method: true
    forms: [out: any.all_out]
    dtypes: [standard, complex]
    kernels: {CompositeExplicitAutograd: composite::any}
    out_via: any_out(out, self, OptionalIntList())

  - schema: any.dim(Tensor self, int dim, bool keepdim=False) -> Tensor
    inputs: any
    doc: Whether any element along `dim` is other than 0.
    tags: [core, reduction]
    method: true
    forms: [out: any.out]
    dtypes: [standard, complex]
    kernels: {CompositeExplicitAutograd: composite::any_dim}
    out_via: any_out(out, self, OptionalIntList{dim}, keepdim)

  - schema: any.dims(Tensor self, int[]? dim=None, bool keepdim=False) -> Tensor
    inputs: any
    doc: Whether any element along the dimensions `dim` is other than 0. None names all, and an empty list none.
    tags: [core, reduction]
    method: true
    forms: [out]
    dtypes: [standard, complex]
    plan: plan_truth(Statistic::Any, self, dim, keepdim)
    backends: [CPU, CUDA]
    decomposes: true
    complex: composite::complex_any

  - schema: all(Tensor self) -> Tensor
    inputs: any
    doc: Whether every element is other than 0. The result is bool, or uint8 for uint8.
    tags: [reduction]
    method: true
    forms: [out: all.all_out]
    dtypes: [standard, complex]
    kernels: {CompositeExplicitAutograd: composite::all}
    out_via: all_out(out, self, OptionalIntList())

  - schema: all.dim(Tensor self, int dim, bool keepdim=False) -> Tensor
    inputs: any
    doc: Whether every element along `dim` is other than 0.
    tags: [reduction]
    method: true
    forms: [out: all.out]
    dtypes: [standard, complex]
    kernels: {CompositeExplicitAutograd: composite::all_dim}
    out_via: all_out(out, self, OptionalIntList{dim}, keepdim)

  - schema: all.dims(Tensor self, int[]? dim=None, bool keepdim=False) -> Tensor
    inputs: any
    doc: Whether every element along the dimensions `dim` is other than 0. None names all, and an empty list none.
    tags: [reduction]
    method: true
    forms: [out]
    dtypes: [standard, complex]
    plan: plan_truth(Statistic::All, self, dim, keepdim)
    backends: [CPU, CUDA]
    decomposes: true
    complex: composite::complex_all

  - schema: equal(Tensor self, Tensor other) -> bool
    inputs: any
    doc: Whether the two have one shape and equal elements, with type promotion. NaN equals nothing.
    tags: [data_dependent_output]
    method: true
    dtypes: [standard, complex]
    kernels: {CPU: cpu::equal, CompositeExplicitAutograd: composite::equal}

  - schema: >-
      allclose(Tensor self, Tensor other, float rtol=1e-05, float atol=1e-08, bool equal_nan=False) -> bool
    inputs: any
    doc: Whether `|self - other| <= atol + rtol * |other|` everywhere, with broadcasting. They must have one dtype.
    tags: [data_dependent_output]
    method: true
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::allclose}
