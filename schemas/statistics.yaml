includes: [kernels/derivatives/statistics.h]
declare_kernels: true
operators:
  - schema: var(Tensor self, bool unbiased=True) -> Tensor
    inputs: any
    doc: The variance of all elements, with a correction of 1 if `unbiased`, and otherwise 0.
    tags: [reduction]
    method: true
    dtypes: [floating, complex]
    kernels: {CompositeImplicitAutograd: composite::whole_var}

  - schema: std(Tensor self, bool unbiased=True) -> Tensor
    inputs: any
    doc: The square root of the variance of all elements.
    tags: [reduction]
    method: true
    dtypes: [floating, complex]
    kernels: {CompositeImplicitAutograd: composite::deviation}

  - schema: std.dim(Tensor self, int[1]? dim, bool unbiased=True, bool keepdim=False) -> Tensor
    inputs: any
    doc: The square roots of the variances along the dimensions `dim`.
    tags: [reduction]
    method: true
    forms: [out: std.out]
    dtypes: [floating, complex]
    kernels: {CompositeImplicitAutograd: composite::deviation}

  - schema: var_mean(Tensor self, bool unbiased=True) -> (Tensor, Tensor)
    inputs: any
    doc: The variance and the mean of all elements.
    tags: [reduction]
    dtypes: [floating, complex]
    kernels: {CompositeImplicitAutograd: composite::var_mean}

  - schema: >-
      var_mean.correction(Tensor self, int[1]? dim=None, *, Scalar? correction=None, bool keepdim=False) ->
      (Tensor, Tensor)
    inputs: any
    doc: "`var` and `mean` along the dimensions `dim`."
    tags: [reduction]
    dtypes: [floating, complex]
    kernels: {CompositeImplicitAutograd: composite::var_mean}

  - schema: var_mean.dim(Tensor self, int[1]? dim, bool unbiased=True, bool keepdim=False) -> (Tensor, Tensor)
    inputs: any
    doc: Likewise, with a correction of 1 if `unbiased`, and otherwise 0.
    tags: [reduction]
    dtypes: [floating, complex]
    kernels: {CompositeImplicitAutograd: composite::var_mean}

  - schema: std_mean(Tensor self, bool unbiased=True) -> (Tensor, Tensor)
    inputs: any
    doc: The standard deviation and the mean of all elements.
    tags: [reduction]
    dtypes: [floating, complex]
    kernels: {CompositeImplicitAutograd: composite::std_mean}

  - schema: >-
      std_mean.correction(Tensor self, int[1]? dim=None, *, Scalar? correction=None, bool keepdim=False) ->
      (Tensor, Tensor)
    inputs: any
    doc: "`std` and `mean` along the dimensions `dim`."
    tags: [reduction]
    dtypes: [floating, complex]
    kernels: {CompositeImplicitAutograd: composite::std_mean}

  - schema: std_mean.dim(Tensor self, int[1]? dim, bool unbiased=True, bool keepdim=False) -> (Tensor, Tensor)
    inputs: any
    doc: Likewise, with a correction of 1 if `unbiased`, and otherwise 0.
    tags: [reduction]
    dtypes: [floating, complex]
    kernels: {CompositeImplicitAutograd: composite::std_mean}

  - schema: aminmax(Tensor self, *, int? dim=None, bool keepdim=False) -> (Tensor min, Tensor max)
    inputs: any
    doc: "`amin` and `amax` along `dim`, or with none of all elements."
    tags: [reduction]
    method: true
    forms: [out]
    kernels: {CompositeImplicitAutograd: composite::aminmax}

  - schema: count_nonzero(Tensor self, int? dim=None) -> Tensor
    inputs: any
    doc: How many elements along `dim`, or with none in all, are other than 0.
    tags: [reduction]
    method: true
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::count_nonzero}

  - schema: count_nonzero.dim_IntList(Tensor self, int[] dim) -> Tensor
    inputs: any
    doc: How many elements along the dimensions `dim`, or all if it is empty, are other than 0.
    tags: [reduction]
    method: true
    dtypes: [standard, complex]
    kernels: {CompositeImplicitAutograd: composite::count_nonzero}

  - schema: logsumexp(Tensor self, int[1] dim, bool keepdim=False) -> Tensor
    inputs: any
    doc: "`log(sum(exp(self)))` along the dimensions `dim`, with no overflow. Bool and integers give float32."
    tags: [holomorphic, reduction]
    method: true
    forms: [out]
    dtypes: [standard, complex]
    kernels: {CompositeExplicitAutograd: composite::logsumexp}
    derivative:
      self: autograd::logsumexp_gradient(grad, self, result, dim, keepdim)

  - schema: >-
      nansum(Tensor self, int[1]? dim=None, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor
    inputs: any
    doc: "`sum`, with 0 for each NaN."
    tags: [reduction]
    method: true
    forms: [out]
    kernels: {CPU: cpu::nansum, CompositeExplicitAutograd: composite::nansum}
    derivative:
      self: autograd::nansum_gradient(grad, self, dim, keepdim)

  - schema: >-
      nanmean(Tensor self, int[1]? dim=None, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor
    inputs: any
    doc: The mean of the elements that are not NaN.
    tags: [reduction]
    method: true
    forms: [out]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::nanmean}

  - schema: _is_all_true(Tensor self) -> Tensor
    inputs: any
    doc: "`all`, for bool alone."
    tags: [reduction]
    dtypes: bool
    kernels: {CompositeImplicitAutograd: composite::is_all_true}

  - schema: _is_any_true(Tensor self) -> Tensor
    inputs: any
    doc: "`any`, for bool alone."
    tags: [reduction]
    dtypes: bool
    kernels: {CompositeImplicitAutograd: composite::is_any_true}

  - schema: hash_tensor(Tensor self, int[1] dim=[], *, bool keepdim=False, int mode=0) -> Tensor
    inputs: any
    doc: The exclusive or, in uint64, of the bits that the elements along `dim` have in float64 or int64.
    tags: [reduction]
    method: true
    kernels: {CompositeExplicitAutograd: composite::hash_tensor}
    derivative: none
