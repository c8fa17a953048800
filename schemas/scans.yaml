includes: [kernels/derivatives/indexing.h, kernels/derivatives/scans.h, kernels/plans/scans.h]
declare_kernels: true
operators:
  - schema: cumprod(Tensor self, int dim, *, ScalarType? dtype=None) -> Tensor
    inputs: any
    doc: The running products along `dim`, in `dtype`. By default that is int64 for bool and integers.
    tags: [holomorphic, keeps_dims]
    method: true
    forms: [inplace, out]
    dtypes: [standard, complex]
    plan: plan_cumprod
    backends: [CPU]
    kernels: {CompositeExplicitAutograd: composite::cumprod}
    derivative:
      self: autograd::cumprod_gradient(grad, self, dim)

  - schema: logcumsumexp(Tensor self, int dim) -> Tensor
    inputs: any
    doc: "`log(cumsum(exp(self)))` along `dim`, with no overflow."
    tags: [keeps_dims]
    method: true
    forms: [out]
    dtypes: floating
    plan: plan_logcumsumexp
    backends: [CPU]
    kernels: {CompositeExplicitAutograd: composite::logcumsumexp}
    derivative:
      self: autograd::logcumsumexp_gradient(grad, self, result, dim)

  - schema: cummax(Tensor self, int dim) -> (Tensor values, Tensor indices)
    inputs: any
    doc: The largest element so far along `dim`, and where it last occurred. NaN beats any number.
    tags: [keeps_dims]
    method: true
    forms: [out]
    plan: plan_running_extreme(true, self, dim)
    backends: [CPU]
    kernels: {CompositeExplicitAutograd: composite::cummax}
    derivative:
      self: autograd::picked_gradient(grad, self_meta, dim, result1)

  - schema: cummin(Tensor self, int dim) -> (Tensor values, Tensor indices)
    inputs: any
    doc: The smallest element so far along `dim`, and where it last occurred. NaN beats any number.
    tags: [keeps_dims]
    method: true
    forms: [out]
    plan: plan_running_extreme(false, self, dim)
    backends: [CPU]
    kernels: {CompositeExplicitAutograd: composite::cummin}
    derivative:
      self: autograd::picked_gradient(grad, self_meta, dim, result1)
