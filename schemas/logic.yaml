includes: [kernels/cpu/elementwise.h, kernels/derivatives/formulas.h]
operators:
  - schema: eq.Tensor(Tensor self, Tensor other) -> Tensor
    doc: "`self == other` as bools, compared in the promoted dtype."
    method: true
    forms: [inplace, out]
    kernels: {CPU: OnCpu::binary<functors::Eq>, CUDA: OnCuda::binary<functors::Eq>, Meta: OnMeta::binary<functors::Eq>}

  - schema: eq.Scalar(Tensor self, Scalar other) -> Tensor
    doc: "`self == other` as bools, compared in the promoted dtype."
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::with_scalar<functors::Eq>
      CUDA: OnCuda::with_scalar<functors::Eq>
      Meta: OnMeta::with_scalar<functors::Eq>

  - schema: ne.Tensor(Tensor self, Tensor other) -> Tensor
    doc: "`self != other` as bools, compared in the promoted dtype."
    method: true
    forms: [inplace, out]
    kernels: {CPU: OnCpu::binary<functors::Ne>, CUDA: OnCuda::binary<functors::Ne>, Meta: OnMeta::binary<functors::Ne>}

  - schema: ne.Scalar(Tensor self, Scalar other) -> Tensor
    doc: "`self != other` as bools, compared in the promoted dtype."
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::with_scalar<functors::Ne>
      CUDA: OnCuda::with_scalar<functors::Ne>
      Meta: OnMeta::with_scalar<functors::Ne>

  - schema: lt.Tensor(Tensor self, Tensor other) -> Tensor
    doc: "`self < other` as bools, compared in the promoted dtype."
    method: true
    forms: [inplace, out]
    kernels: {CPU: OnCpu::binary<functors::Lt>, CUDA: OnCuda::binary<functors::Lt>, Meta: OnMeta::binary<functors::Lt>}

  - schema: lt.Scalar(Tensor self, Scalar other) -> Tensor
    doc: "`self < other` as bools, compared in the promoted dtype."
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::with_scalar<functors::Lt>
      CUDA: OnCuda::with_scalar<functors::Lt>
      Meta: OnMeta::with_scalar<functors::Lt>

  - schema: le.Tensor(Tensor self, Tensor other) -> Tensor
    doc: "`self <= other` as bools, compared in the promoted dtype."
    method: true
    forms: [inplace, out]
    kernels: {CPU: OnCpu::binary<functors::Le>, CUDA: OnCuda::binary<functors::Le>, Meta: OnMeta::binary<functors::Le>}

  - schema: le.Scalar(Tensor self, Scalar other) -> Tensor
    doc: "`self <= other` as bools, compared in the promoted dtype."
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::with_scalar<functors::Le>
      CUDA: OnCuda::with_scalar<functors::Le>
      Meta: OnMeta::with_scalar<functors::Le>

  - schema: gt.Tensor(Tensor self, Tensor other) -> Tensor
    doc: "`self > other` as bools, compared in the promoted dtype."
    method: true
    forms: [inplace, out]
    kernels: {CPU: OnCpu::binary<functors::Gt>, CUDA: OnCuda::binary<functors::Gt>, Meta: OnMeta::binary<functors::Gt>}

  - schema: gt.Scalar(Tensor self, Scalar other) -> Tensor
    doc: "`self > other` as bools, compared in the promoted dtype."
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::with_scalar<functors::Gt>
      CUDA: OnCuda::with_scalar<functors::Gt>
      Meta: OnMeta::with_scalar<functors::Gt>

  - schema: ge.Tensor(Tensor self, Tensor other) -> Tensor
    doc: "`self >= other` as bools, compared in the promoted dtype."
    method: true
    forms: [inplace, out]
    kernels: {CPU: OnCpu::binary<functors::Ge>, CUDA: OnCuda::binary<functors::Ge>, Meta: OnMeta::binary<functors::Ge>}

  - schema: ge.Scalar(Tensor self, Scalar other) -> Tensor
    doc: "`self >= other` as bools, compared in the promoted dtype."
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::with_scalar<functors::Ge>
      CUDA: OnCuda::with_scalar<functors::Ge>
      Meta: OnMeta::with_scalar<functors::Ge>

  - schema: isnan(Tensor self) -> Tensor
    doc: Whether each element is NaN.
    method: true
    forms: [out]
    kernels:
      CPU: OnCpu::unary<functors::IsNan>
      CUDA: OnCuda::unary<functors::IsNan>
      Meta: OnMeta::unary<functors::IsNan>

  - schema: isinf(Tensor self) -> Tensor
    doc: Whether each element is an infinity of either sign.
    method: true
    forms: [out]
    kernels:
      CPU: OnCpu::unary<functors::IsInf>
      CUDA: OnCuda::unary<functors::IsInf>
      Meta: OnMeta::unary<functors::IsInf>

  - schema: logical_not(Tensor self) -> Tensor
    doc: Whether each element is zero.
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::LogicalNot>
      CUDA: OnCuda::unary<functors::LogicalNot>
      Meta: OnMeta::unary<functors::LogicalNot>

  - schema: logical_and(Tensor self, Tensor other) -> Tensor
    doc: Whether both of each pair are nonzero.
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::binary<functors::LogicalAnd>
      CUDA: OnCuda::binary<functors::LogicalAnd>
      Meta: OnMeta::binary<functors::LogicalAnd>

  - schema: logical_or(Tensor self, Tensor other) -> Tensor
    doc: Whether either of each pair is nonzero.
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::binary<functors::LogicalOr>
      CUDA: OnCuda::binary<functors::LogicalOr>
      Meta: OnMeta::binary<functors::LogicalOr>

  - schema: logical_xor(Tensor self, Tensor other) -> Tensor
    doc: Whether exactly one of each pair is nonzero.
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::binary<functors::LogicalXor>
      CUDA: OnCuda::binary<functors::LogicalXor>
      Meta: OnMeta::binary<functors::LogicalXor>

  - schema: bitwise_not(Tensor self) -> Tensor
    doc: "`~self`, for integers and bools."
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::unary<functors::BitwiseNot>
      CUDA: OnCuda::unary<functors::BitwiseNot>
      Meta: OnMeta::unary<functors::BitwiseNot>

  - schema: bitwise_and.Tensor(Tensor self, Tensor other) -> Tensor
    doc: "`self & other`, for integers and bools."
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::binary<functors::BitwiseAnd>
      CUDA: OnCuda::binary<functors::BitwiseAnd>
      Meta: OnMeta::binary<functors::BitwiseAnd>

  - schema: bitwise_and.Scalar(Tensor self, Scalar other) -> Tensor
    doc: "`self & other`, for integers and bools."
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::with_scalar<functors::BitwiseAnd>
      CUDA: OnCuda::with_scalar<functors::BitwiseAnd>
      Meta: OnMeta::with_scalar<functors::BitwiseAnd>

  - schema: bitwise_or.Tensor(Tensor self, Tensor other) -> Tensor
    doc: "`self | other`, for integers and bools."
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::binary<functors::BitwiseOr>
      CUDA: OnCuda::binary<functors::BitwiseOr>
      Meta: OnMeta::binary<functors::BitwiseOr>

  - schema: bitwise_or.Scalar(Tensor self, Scalar other) -> Tensor
    doc: "`self | other`, for integers and bools."
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::with_scalar<functors::BitwiseOr>
      CUDA: OnCuda::with_scalar<functors::BitwiseOr>
      Meta: OnMeta::with_scalar<functors::BitwiseOr>

  - schema: bitwise_xor.Tensor(Tensor self, Tensor other) -> Tensor
    doc: "`self ^ other`, for integers and bools."
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::binary<functors::BitwiseXor>
      CUDA: OnCuda::binary<functors::BitwiseXor>
      Meta: OnMeta::binary<functors::BitwiseXor>

  - schema: bitwise_xor.Scalar(Tensor self, Scalar other) -> Tensor
    doc: "`self ^ other`, for integers and bools."
    method: true
    forms: [inplace, out]
    kernels:
      CPU: OnCpu::with_scalar<functors::BitwiseXor>
      CUDA: OnCuda::with_scalar<functors::BitwiseXor>
      Meta: OnMeta::with_scalar<functors::BitwiseXor>

  - schema: where.self(Tensor condition, Tensor self, Tensor other) -> Tensor
    doc: "`self` where `condition` holds, and `other` elsewhere."
    forms: [out]
    kernels: {CPU: OnCpu::where, CUDA: OnCuda::where, Meta: OnMeta::where}
    derivative:
      self: autograd::only_where(condition, grad)
      other: autograd::except_where(condition, grad)

  - schema: masked_fill.Scalar(Tensor self, Tensor mask, Scalar value) -> Tensor
    doc: "`value` where the bools of `mask` are true, and `self` elsewhere."
    method: true
    forms: [inplace, out]
    kernels: {CPU: OnCpu::masked_fill, CUDA: OnCuda::masked_fill, Meta: OnMeta::masked_fill}
    derivative:
      self: autograd::except_where(mask, grad)
