includes: [kernels/common/meta.h, kernels/cpu/cpu.h]
operators:
  - schema: add.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor
    doc: "`self + alpha * other`, with broadcasting and type promotion."
    method: true
    forms: [inplace, out: add.out]
    kernels: {CPU: cpu::add, Meta: meta::add}

  - schema: add.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor
    doc: "`self + alpha * other`, with type promotion."
    method: true
    forms: [inplace, out]
    kernels: {CPU: cpu::add_scalar, Meta: meta::add_scalar}

  - schema: mul.Tensor(Tensor self, Tensor other) -> Tensor
    doc: "`self * other`, with broadcasting and type promotion."
    method: true
    forms: [inplace, out: mul.out]
    kernels: {CPU: cpu::mul, Meta: meta::mul}

  - schema: mul.Scalar(Tensor self, Scalar other) -> Tensor
    doc: "`self * other`, with type promotion."
    method: true
    forms: [inplace, out]
    kernels: {CPU: cpu::mul_scalar, Meta: meta::mul_scalar}

  - schema: relu(Tensor self) -> Tensor
    doc: Zero in place of each negative element. NaN stays.
    method: true
    forms: [inplace, out]
    kernels: {CPU: cpu::relu, Meta: meta::relu}
