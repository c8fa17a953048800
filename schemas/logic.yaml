includes: [kernels/derivatives/logic.h, kernels/plans/logic.h]
operators:
  - schema: eq.Tensor(Tensor self, Tensor other) -> Tensor
    doc: "`self == other` as bools, compared in the promoted dtype."
    dtypes: [standard, complex]
    pointwise: Eq
    tags: [core, primitive]

  - schema: eq.Scalar(Tensor self, Scalar other) -> Tensor
    doc: "`self == other` as bools, compared in the promoted dtype."
    dtypes: [standard, complex]
    pointwise: Eq
    decomposes: true
    tags: [core]

  - schema: ne.Tensor(Tensor self, Tensor other) -> Tensor
    doc: "`self != other` as bools, compared in the promoted dtype."
    dtypes: [standard, complex]
    pointwise: Ne
    decomposes: true
    tags: [core]

  - schema: ne.Scalar(Tensor self, Scalar other) -> Tensor
    doc: "`self != other` as bools, compared in the promoted dtype."
    dtypes: [standard, complex]
    pointwise: Ne
    decomposes: true
    tags: [core]

  - schema: lt.Tensor(Tensor self, Tensor other) -> Tensor
    doc: "`self < other` as bools, compared in the promoted dtype."
    pointwise: Lt
    tags: [core, primitive]

  - schema: lt.Scalar(Tensor self, Scalar other) -> Tensor
    doc: "`self < other` as bools, compared in the promoted dtype."
    pointwise: Lt
    decomposes: true
    tags: [core]

  - schema: le.Tensor(Tensor self, Tensor other) -> Tensor
    doc: "`self <= other` as bools, compared in the promoted dtype."
    pointwise: Le
    decomposes: true
    tags: [core]

  - schema: le.Scalar(Tensor self, Scalar other) -> Tensor
    doc: "`self <= other` as bools, compared in the promoted dtype."
    pointwise: Le
    decomposes: true
    tags: [core]

  - schema: gt.Tensor(Tensor self, Tensor other) -> Tensor
    doc: "`self > other` as bools, compared in the promoted dtype."
    pointwise: Gt
    decomposes: true
    tags: [core]

  - schema: gt.Scalar(Tensor self, Scalar other) -> Tensor
    doc: "`self > other` as bools, compared in the promoted dtype."
    pointwise: Gt
    decomposes: true
    tags: [core]

  - schema: ge.Tensor(Tensor self, Tensor other) -> Tensor
    doc: "`self >= other` as bools, compared in the promoted dtype."
    pointwise: Ge
    decomposes: true
    tags: [core]

  - schema: ge.Scalar(Tensor self, Scalar other) -> Tensor
    doc: "`self >= other` as bools, compared in the promoted dtype."
    pointwise: Ge
    decomposes: true
    tags: [core]

  - schema: isnan(Tensor self) -> Tensor
    doc: Whether each element is NaN.
    forms: [out]
    dtypes: [standard, complex]
    pointwise: IsNan
    decomposes: true
    tags: [core]

  - schema: isinf(Tensor self) -> Tensor
    doc: Whether each element is an infinity of either sign.
    forms: [out]
    dtypes: [standard, complex]
    pointwise: IsInf
    decomposes: true
    tags: [core]

  - schema: logical_not(Tensor self) -> Tensor
    doc: Whether each element is zero.
    dtypes: [standard, complex]
    pointwise: LogicalNot
    decomposes: true
    tags: [core]

  - schema: logical_and(Tensor self, Tensor other) -> Tensor
    doc: Whether both of each pair are nonzero.
    dtypes: [standard, complex]
    pointwise: LogicalAnd
    decomposes: true
    tags: [core]

  - schema: logical_or(Tensor self, Tensor other) -> Tensor
    doc: Whether either of each pair is nonzero.
    dtypes: [standard, complex]
    pointwise: LogicalOr
    decomposes: true
    tags: [core]

  - schema: logical_xor(Tensor self, Tensor other) -> Tensor
    doc: Whether exactly one of each pair is nonzero.
    dtypes: [standard, complex]
    pointwise: LogicalXor
    decomposes: true
    tags: [core]

  - schema: bitwise_not(Tensor self) -> Tensor
    doc: "`~self`, for integers and bools."
    pointwise: BitwiseNot
    decomposes: true
    tags: [core]

  - schema: bitwise_and.Tensor(Tensor self, Tensor other) -> Tensor
    doc: "`self & other`, for integers and bools."
    pointwise: BitwiseAnd
    tags: [core, primitive]

  - schema: bitwise_and.Scalar(Tensor self, Scalar other) -> Tensor
    doc: "`self & other`, for integers and bools."
    pointwise: BitwiseAnd
    decomposes: true
    tags: [core]

  - schema: bitwise_or.Tensor(Tensor self, Tensor other) -> Tensor
    doc: "`self | other`, for integers and bools."
    pointwise: BitwiseOr
    decomposes: true
    tags: [core]

  - schema: bitwise_or.Scalar(Tensor self, Scalar other) -> Tensor
    doc: "`self | other`, for integers and bools."
    pointwise: BitwiseOr
    decomposes: true
    tags: [core]

  - schema: bitwise_xor.Tensor(Tensor self, Tensor other) -> Tensor
    doc: "`self ^ other`, for integers and bools."
    pointwise: BitwiseXor
    tags: [core, primitive]

  - schema: bitwise_xor.Scalar(Tensor self, Scalar other) -> Tensor
    doc: "`self ^ other`, for integers and bools."
    pointwise: BitwiseXor
    decomposes: true
    tags: [core]

  - schema: bitwise_left_shift.Tensor(Tensor self, Tensor other) -> Tensor
    doc: "`self << other`, for integers. A count that is negative, or not below the dtype's bits, gives 0."
    pointwise: ShiftLeft

  - schema: bitwise_right_shift.Tensor(Tensor self, Tensor other) -> Tensor
    doc: "`self >> other`, for integers. A count that is negative, or not below the dtype's bits, leaves the sign: 0 or -1."
    pointwise: ShiftRight

  - schema: bitwise_left_shift.Tensor_Scalar(Tensor self, Scalar other) -> Tensor
    doc: "`self << other`, for integers."
    pointwise: ShiftLeft

  - schema: bitwise_left_shift.Scalar_Tensor(Scalar self, Tensor other) -> Tensor
    doc: "`self << other`, for integers."
    forms: []
    method: false
    pointwise: ShiftLeft

  - schema: bitwise_right_shift.Tensor_Scalar(Tensor self, Scalar other) -> Tensor
    doc: "`self >> other`, for integers."
    pointwise: ShiftRight

  - schema: bitwise_right_shift.Scalar_Tensor(Scalar self, Tensor other) -> Tensor
    doc: "`self >> other`, for integers."
    forms: []
    method: false
    pointwise: ShiftRight

  - schema: bitwise_and.Scalar_Tensor(Scalar self, Tensor other) -> Tensor
    doc: "`self & other`, for integers and bools."
    alias_of: bitwise_and(other, self)
    tags: [pointwise]

  - schema: bitwise_or.Scalar_Tensor(Scalar self, Tensor other) -> Tensor
    doc: "`self | other`, for integers and bools."
    alias_of: bitwise_or(other, self)
    tags: [pointwise]

  - schema: bitwise_xor.Scalar_Tensor(Scalar self, Tensor other) -> Tensor
    doc: "`self ^ other`, for integers and bools."
    alias_of: bitwise_xor(other, self)
    tags: [pointwise]

  - schema: where.self(Tensor condition, Tensor self, Tensor other) -> Tensor
    inputs: condition = mask(broadcast(self.shape))
    doc: "`self` where `condition` holds, and `other` elsewhere."
    forms: [out]
    method: false
    dtypes: [standard, complex]
    pointwise: true
    plan: plan_where
    tags: [core, complex_gradient, primitive]
    derivative:
      self: autograd::only_where(condition, grad)
      other: autograd::except_where(condition, grad)

  - schema: masked_fill.Scalar(Tensor self, Tensor mask, Scalar value) -> Tensor
    inputs: mask = mask(broadcast(self.shape))
    doc: "`value` where the bools of `mask` are true, and `self` elsewhere."
    tags: [complex_gradient]
    dtypes: [standard, complex]
    pointwise: true
    plan: plan_masked_fill
    decomposes: true
    derivative:
      self: autograd::except_where(mask, grad)

  - schema: masked_fill.Tensor(Tensor self, Tensor mask, Tensor value) -> Tensor
    inputs: mask = mask(broadcast(self.shape)); value = []
    doc: The element of the 0-dim `value` where the bools of `mask` are true, and `self` elsewhere.
    tags: [complex_gradient]
    dtypes: [standard, complex]
    pointwise: true
    plan: plan_masked_fill
    decomposes: true
    derivative:
      self: autograd::except_where(mask, grad)
      value: autograd::only_where(mask, grad)
