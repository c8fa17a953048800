includes: [kernels/common/meta.h, kernels/cpu/cpu.h]
operators:
  - schema: sum(Tensor self, *, ScalarType? dtype=None) -> Tensor
    doc: The sum of all elements, each converted to `dtype`. By default that is int64 for bool and integers.
    method: true
    kernels: {CPU: cpu::sum, Meta: meta::sum}

  - schema: sum.dim_IntList(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor
    doc: The sums along the dimensions `dim`, or all if it is empty. `keepdim` leaves those in the shape, as 1.
    method: true
    forms: [out: sum.IntList_out]
    kernels: {CPU: cpu::sum_dims, Meta: meta::sum_dims}
