declare_kernels: true
operators:
  # Special cases
  - {schema: "clamp_min(Tensor self, Scalar min) -> Tensor", alias_of: "clamp(self, min)", pointwise: true}
  - {schema: "clamp_min.Tensor(Tensor self, Tensor min) -> Tensor", alias_of: "clamp(self, min)", pointwise: true}
  - {schema: "clamp_max(Tensor self, Scalar max) -> Tensor", alias_of: "clamp(self, std::nullopt, max)", pointwise: true}
  - {schema: "clamp_max.Tensor(Tensor self, Tensor max) -> Tensor", alias_of: "clamp(self, std::nullopt, max)", pointwise: true}
  - {schema: "square(Tensor self) -> Tensor", alias_of: "pow(self, 2)", pointwise: true}
  - schema: rsub.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor
    alias_of: sub(other, self, alpha)
    tags: [pointwise]
    dtypes: [standard, complex]
  - schema: floor_divide(Tensor self, Tensor other) -> Tensor
    alias_of: div(self, other, "floor")
    pointwise: true
    tags: [checks_divisor]
    forms: [inplace: floor_divide_.Tensor, out]
  - schema: floor_divide.Scalar(Tensor self, Scalar other) -> Tensor
    alias_of: div(self, other, "floor")
    pointwise: true
    tags: [checks_divisor]

  - schema: where.Scalar(Tensor condition, Scalar self, Scalar other) -> Tensor
    inputs: condition = mask(sizes(0..4))
    doc: "`where`, between two numbers."
    tags: [pointwise]
    kernels: {CompositeImplicitAutograd: composite::where_scalars}

  - schema: >-
      _efficientzerotensor(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool?
      pin_memory=None) -> Tensor
    inputs: size = sizes(0..4)
    doc: "`zeros`. PyTorch's autograd makes the gradient of `sgn` with it."
    kernels: {CompositeExplicitAutograd: composite::zeros}

  # NumPy's and SciPy's names
  - {schema: "clip(Tensor self, Scalar? min=None, Scalar? max=None) -> Tensor", alias_of: clamp, pointwise: true}
  - {schema: "clip.Tensor(Tensor self, Tensor? min=None, Tensor? max=None) -> Tensor", alias_of: clamp, pointwise: true}
  - schema: subtract.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor
    alias_of: sub
    pointwise: true
    forms: [inplace, out: subtract.out]
  - schema: subtract.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor
    alias_of: sub
    pointwise: true
    forms: [inplace]
  - schema: multiply.Tensor(Tensor self, Tensor other) -> Tensor
    alias_of: mul
    pointwise: true
    forms: [inplace, out: multiply.out]
  - {schema: "multiply.Scalar(Tensor self, Scalar other) -> Tensor", alias_of: mul, pointwise: true, forms: [inplace]}
  - schema: divide.Tensor(Tensor self, Tensor other) -> Tensor
    alias_of: div
    pointwise: true
    forms: [inplace, out: divide.out]
  - {schema: "divide.Scalar(Tensor self, Scalar other) -> Tensor", alias_of: div, pointwise: true, forms: [inplace]}
  - schema: true_divide.Tensor(Tensor self, Tensor other) -> Tensor
    alias_of: div
    pointwise: true
    forms: [inplace, out: true_divide.out]
  - {schema: "true_divide.Scalar(Tensor self, Scalar other) -> Tensor", alias_of: div, pointwise: true, forms: [inplace]}
  - schema: divide.Tensor_mode(Tensor self, Tensor other, *, str? rounding_mode) -> Tensor
    alias_of: div
    inputs: like div.Tensor_mode
    pointwise: true
    tags: [checks_divisor]
    forms: [inplace, out: divide.out_mode]
  - schema: divide.Scalar_mode(Tensor self, Scalar other, *, str? rounding_mode) -> Tensor
    alias_of: div
    inputs: like div.Scalar_mode
    pointwise: true
    tags: [checks_divisor]
    forms: [inplace]
  - {schema: "negative(Tensor self) -> Tensor", alias_of: neg, pointwise: true}
  - {schema: "absolute(Tensor self) -> Tensor", alias_of: abs, pointwise: true}
  - {schema: "fix(Tensor self) -> Tensor", alias_of: trunc, pointwise: true}
  - {schema: "arcsin(Tensor self) -> Tensor", alias_of: asin, pointwise: true, inputs: like asin}
  - {schema: "arccos(Tensor self) -> Tensor", alias_of: acos, pointwise: true, inputs: like acos}
  - {schema: "arctan(Tensor self) -> Tensor", alias_of: atan, pointwise: true}
  - {schema: "arcsinh(Tensor self) -> Tensor", alias_of: asinh, pointwise: true}
  - {schema: "arccosh(Tensor self) -> Tensor", alias_of: acosh, pointwise: true, inputs: like acosh}
  - {schema: "arctanh(Tensor self) -> Tensor", alias_of: atanh, pointwise: true, inputs: like atanh}
  - {schema: "arctan2(Tensor self, Tensor other) -> Tensor", alias_of: atan2, pointwise: true}
  - {schema: "greater.Tensor(Tensor self, Tensor other) -> Tensor", alias_of: gt, pointwise: true, forms: [out]}
  - {schema: "greater.Scalar(Tensor self, Scalar other) -> Tensor", alias_of: gt, pointwise: true, forms: [out]}
  - {schema: "greater_equal.Tensor(Tensor self, Tensor other) -> Tensor", alias_of: ge, pointwise: true, forms: [out]}
  - {schema: "greater_equal.Scalar(Tensor self, Scalar other) -> Tensor", alias_of: ge, pointwise: true, forms: [out]}
  - {schema: "less.Tensor(Tensor self, Tensor other) -> Tensor", alias_of: lt, pointwise: true, forms: [out]}
  - {schema: "less.Scalar(Tensor self, Scalar other) -> Tensor", alias_of: lt, pointwise: true, forms: [out]}
  - {schema: "less_equal.Tensor(Tensor self, Tensor other) -> Tensor", alias_of: le, pointwise: true, forms: [out]}
  - {schema: "less_equal.Scalar(Tensor self, Scalar other) -> Tensor", alias_of: le, pointwise: true, forms: [out]}
  - {schema: "not_equal.Tensor(Tensor self, Tensor other) -> Tensor", alias_of: ne, pointwise: true, forms: [out]}
  - {schema: "not_equal.Scalar(Tensor self, Scalar other) -> Tensor", alias_of: ne, pointwise: true, forms: [out]}
  - {schema: "special_polygamma(int n, Tensor self) -> Tensor", alias_of: polygamma, inputs: like polygamma, tags: [pointwise]}
  - {schema: "row_stack(Tensor[] tensors) -> Tensor", alias_of: vstack, inputs: like vstack}
  - schema: linalg_diagonal(Tensor(a) A, *, int offset=0, int dim1=-2, int dim2=-1) -> Tensor(a)
    alias_of: diagonal
    inputs: A = sizes(2..4); offset = -2..2; dim1 = -2; dim2 = -1
  - {schema: "positive(Tensor(a) self) -> Tensor(a)", alias_of: alias, inputs: any, tags: [pointwise], dtypes: [numeric, complex]}
  - {schema: "special_expit(Tensor self) -> Tensor", alias_of: sigmoid, tags: [pointwise], forms: [out]}

  # Python's operators
  - {schema: "__and__.Tensor(Tensor self, Tensor other) -> Tensor", alias_of: bitwise_and, tags: [pointwise]}
  - {schema: "__and__.Scalar(Tensor self, Scalar other) -> Tensor", alias_of: bitwise_and, tags: [pointwise]}
  - {schema: "__iand__.Tensor(Tensor(a!) self, Tensor other) -> Tensor(a!)", alias_of: bitwise_and_, tags: [pointwise]}
  - {schema: "__iand__.Scalar(Tensor(a!) self, Scalar other) -> Tensor(a!)", alias_of: bitwise_and_, tags: [pointwise]}
  - {schema: "__or__.Tensor(Tensor self, Tensor other) -> Tensor", alias_of: bitwise_or, tags: [pointwise]}
  - {schema: "__or__.Scalar(Tensor self, Scalar other) -> Tensor", alias_of: bitwise_or, tags: [pointwise]}
  - {schema: "__ior__.Tensor(Tensor(a!) self, Tensor other) -> Tensor(a!)", alias_of: bitwise_or_, tags: [pointwise]}
  - {schema: "__ior__.Scalar(Tensor(a!) self, Scalar other) -> Tensor(a!)", alias_of: bitwise_or_, tags: [pointwise]}
  - {schema: "__xor__.Tensor(Tensor self, Tensor other) -> Tensor", alias_of: bitwise_xor, tags: [pointwise]}
  - {schema: "__xor__.Scalar(Tensor self, Scalar other) -> Tensor", alias_of: bitwise_xor, tags: [pointwise]}
  - {schema: "__ixor__.Tensor(Tensor(a!) self, Tensor other) -> Tensor(a!)", alias_of: bitwise_xor_, tags: [pointwise]}
  - {schema: "__ixor__.Scalar(Tensor(a!) self, Scalar other) -> Tensor(a!)", alias_of: bitwise_xor_, tags: [pointwise]}
  - {schema: "__lshift__.Tensor(Tensor self, Tensor other) -> Tensor", alias_of: bitwise_left_shift, tags: [pointwise]}
  - {schema: "__lshift__.Scalar(Tensor self, Scalar other) -> Tensor", alias_of: bitwise_left_shift, tags: [pointwise]}
  - {schema: "__ilshift__.Tensor(Tensor(a!) self, Tensor other) -> Tensor(a!)", alias_of: bitwise_left_shift_, tags: [pointwise]}
  - {schema: "__ilshift__.Scalar(Tensor(a!) self, Scalar other) -> Tensor(a!)", alias_of: bitwise_left_shift_, tags: [pointwise]}
  - {schema: "__rshift__.Tensor(Tensor self, Tensor other) -> Tensor", alias_of: bitwise_right_shift, tags: [pointwise]}
  - {schema: "__rshift__.Scalar(Tensor self, Scalar other) -> Tensor", alias_of: bitwise_right_shift, tags: [pointwise]}
  - {schema: "__irshift__.Tensor(Tensor(a!) self, Tensor other) -> Tensor(a!)", alias_of: bitwise_right_shift_, tags: [pointwise]}
  - {schema: "__irshift__.Scalar(Tensor(a!) self, Scalar other) -> Tensor(a!)", alias_of: bitwise_right_shift_, tags: [pointwise]}
