includes: [kernels/common/meta.h, kernels/composite/composite.h, kernels/cpu/cpu.h]
operators:
  - schema: mm(Tensor self, Tensor mat2) -> Tensor
    doc: The product of two matrices of one dtype.
    method: true
    forms: [out]
    kernels: {CPU: cpu::mm, Meta: meta::mm}

  - schema: linear(Tensor input, Tensor weight, Tensor? bias=None) -> Tensor
    doc: "`input` times the transpose of `weight`, plus `bias`, over the last dimension of `input`."
    kernels: {CompositeImplicitAutograd: composite::linear}
    calls: [add.Tensor, mm, reshape, t, view]
