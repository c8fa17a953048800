# Each makes one call for each item of its lists.
includes: [kernels/composite/foreach.h]
operators:
  - schema: _foreach_add.List(Tensor[] self, Tensor[] other, *, Scalar alpha=1) -> Tensor[]
    foreach: add(self, other, alpha)
    forms: [inplace]

  - schema: _foreach_add.Scalar(Tensor[] self, Scalar scalar) -> Tensor[]
    foreach: add(self, scalar)
    forms: [inplace]

  - schema: _foreach_add.ScalarList(Tensor[] self, Scalar[] scalars) -> Tensor[]
    foreach: add(self, scalars)
    forms: [inplace]

  - schema: _foreach_add.Tensor(Tensor[] self, Tensor other, *, Scalar alpha=1) -> Tensor[]
    foreach: add(self, other, alpha)
    forms: [inplace]

  - schema: _foreach_sub.List(Tensor[] self, Tensor[] other, *, Scalar alpha=1) -> Tensor[]
    foreach: sub(self, other, alpha)
    forms: [inplace]

  - schema: _foreach_sub.Scalar(Tensor[] self, Scalar scalar) -> Tensor[]
    foreach: sub(self, scalar)
    forms: [inplace]

  - schema: _foreach_sub.ScalarList(Tensor[] self, Scalar[] scalars) -> Tensor[]
    foreach: sub(self, scalars)
    forms: [inplace]

  - schema: _foreach_mul.List(Tensor[] self, Tensor[] other) -> Tensor[]
    foreach: mul(self, other)
    forms: [inplace]

  - schema: _foreach_mul.Scalar(Tensor[] self, Scalar scalar) -> Tensor[]
    foreach: mul(self, scalar)
    forms: [inplace]

  - schema: _foreach_mul.ScalarList(Tensor[] self, Scalar[] scalars) -> Tensor[]
    foreach: mul(self, scalars)
    forms: [inplace]

  - schema: _foreach_mul.Tensor(Tensor[] self, Tensor other) -> Tensor[]
    foreach: mul(self, other)
    forms: [inplace]

  - schema: _foreach_div.List(Tensor[] self, Tensor[] other) -> Tensor[]
    foreach: div(self, other)
    forms: [inplace]

  - schema: _foreach_div.Scalar(Tensor[] self, Scalar scalar) -> Tensor[]
    foreach: div(self, scalar)
    forms: [inplace]

  - schema: _foreach_div.ScalarList(Tensor[] self, Scalar[] scalars) -> Tensor[]
    foreach: div(self, scalars)
    forms: [inplace]

  - schema: _foreach_div.Tensor(Tensor[] self, Tensor other) -> Tensor[]
    foreach: div(self, other)
    forms: [inplace]

  - schema: _foreach_addcmul.Scalar(Tensor[] self, Tensor[] tensor1, Tensor[] tensor2, Scalar value=1) -> Tensor[]
    foreach: addcmul(self, tensor1, tensor2, value)
    forms: [inplace]

  - schema: _foreach_addcmul.ScalarList(Tensor[] self, Tensor[] tensor1, Tensor[] tensor2, Scalar[] scalars) -> Tensor[]
    foreach: addcmul(self, tensor1, tensor2, scalars)
    forms: [inplace]

  - schema: _foreach_addcdiv.Scalar(Tensor[] self, Tensor[] tensor1, Tensor[] tensor2, Scalar value=1) -> Tensor[]
    foreach: addcdiv(self, tensor1, tensor2, value)
    forms: [inplace]

  - schema: _foreach_addcdiv.ScalarList(Tensor[] self, Tensor[] tensor1, Tensor[] tensor2, Scalar[] scalars) -> Tensor[]
    foreach: addcdiv(self, tensor1, tensor2, scalars)
    forms: [inplace]

  - schema: _foreach_lerp.List(Tensor[] self, Tensor[] tensors1, Tensor[] weights) -> Tensor[]
    foreach: lerp(self, tensors1, weights)
    forms: [inplace]

  - schema: _foreach_lerp.Scalar(Tensor[] self, Tensor[] tensors1, Scalar weight) -> Tensor[]
    foreach: lerp(self, tensors1, weight)
    forms: [inplace]

  - schema: _foreach_lerp.ScalarList(Tensor[] self, Tensor[] tensors1, Scalar[] weight) -> Tensor[]
    foreach: lerp(self, tensors1, weight)
    forms: [inplace]

  - schema: _foreach_clamp_min.List(Tensor[] self, Tensor[] other) -> Tensor[]
    foreach: clamp_min(self, other)
    forms: [inplace]

  - schema: _foreach_clamp_min.Scalar(Tensor[] self, Scalar scalar) -> Tensor[]
    foreach: clamp_min(self, scalar)
    forms: [inplace]

  - schema: _foreach_clamp_min.ScalarList(Tensor[] self, Scalar[] scalars) -> Tensor[]
    foreach: clamp_min(self, scalars)
    forms: [inplace]

  - schema: _foreach_clamp_max.List(Tensor[] self, Tensor[] other) -> Tensor[]
    foreach: clamp_max(self, other)
    forms: [inplace]

  - schema: _foreach_clamp_max.Scalar(Tensor[] self, Scalar scalar) -> Tensor[]
    foreach: clamp_max(self, scalar)
    forms: [inplace]

  - schema: _foreach_clamp_max.ScalarList(Tensor[] self, Scalar[] scalars) -> Tensor[]
    foreach: clamp_max(self, scalars)
    forms: [inplace]

  - schema: _foreach_maximum.List(Tensor[] self, Tensor[] other) -> Tensor[]
    foreach: clamp_min(self, other)
    forms: [inplace]

  - schema: _foreach_maximum.Scalar(Tensor[] self, Scalar scalar) -> Tensor[]
    foreach: clamp_min(self, scalar)
    forms: [inplace]

  - schema: _foreach_maximum.ScalarList(Tensor[] self, Scalar[] scalars) -> Tensor[]
    foreach: clamp_min(self, scalars)
    forms: [inplace]

  - schema: _foreach_minimum.List(Tensor[] self, Tensor[] other) -> Tensor[]
    foreach: clamp_max(self, other)
    forms: [inplace]

  - schema: _foreach_minimum.Scalar(Tensor[] self, Scalar scalar) -> Tensor[]
    foreach: clamp_max(self, scalar)
    forms: [inplace]

  - schema: _foreach_minimum.ScalarList(Tensor[] self, Scalar[] scalars) -> Tensor[]
    foreach: clamp_max(self, scalars)
    forms: [inplace]

  - schema: _foreach_pow.List(Tensor[] self, Tensor[] exponent) -> Tensor[]
    foreach: pow(self, exponent)
    inputs: self in 0..3; exponent in 0..3
    forms: [inplace]

  - schema: _foreach_pow.Scalar(Tensor[] self, Scalar exponent) -> Tensor[]
    foreach: pow(self, exponent)
    inputs: self in 0..3
    forms: [inplace]

  - schema: _foreach_pow.ScalarList(Tensor[] self, Scalar[] exponent) -> Tensor[]
    foreach: pow(self, exponent)
    inputs: self in 0..3
    forms: [inplace]

  - schema: _foreach_pow.ScalarAndTensor(Scalar self, Tensor[] exponent) -> Tensor[]
    foreach: pow(self, exponent)
    inputs: self = 0.5 | 2; exponent in 0..3

  - schema: _foreach_abs(Tensor[] self) -> Tensor[]
    foreach: abs(self)
    forms: [inplace]

  - schema: _foreach_acos(Tensor[] self) -> Tensor[]
    foreach: acos(self)
    inputs: self in -1..1
    forms: [inplace]

  - schema: _foreach_asin(Tensor[] self) -> Tensor[]
    foreach: asin(self)
    inputs: self in -1..1
    forms: [inplace]

  - schema: _foreach_atan(Tensor[] self) -> Tensor[]
    foreach: atan(self)
    forms: [inplace]

  - schema: _foreach_ceil(Tensor[] self) -> Tensor[]
    foreach: ceil(self)
    forms: [inplace]

  - schema: _foreach_cos(Tensor[] self) -> Tensor[]
    foreach: cos(self)
    forms: [inplace]

  - schema: _foreach_cosh(Tensor[] self) -> Tensor[]
    foreach: cosh(self)
    forms: [inplace]

  - schema: _foreach_erf(Tensor[] self) -> Tensor[]
    foreach: erf(self)
    forms: [inplace]

  - schema: _foreach_erfc(Tensor[] self) -> Tensor[]
    foreach: erfc(self)
    forms: [inplace]

  - schema: _foreach_exp(Tensor[] self) -> Tensor[]
    foreach: exp(self)
    forms: [inplace]

  - schema: _foreach_expm1(Tensor[] self) -> Tensor[]
    foreach: expm1(self)
    forms: [inplace]

  - schema: _foreach_floor(Tensor[] self) -> Tensor[]
    foreach: floor(self)
    forms: [inplace]

  - schema: _foreach_frac(Tensor[] self) -> Tensor[]
    foreach: frac(self)
    forms: [inplace]

  - schema: _foreach_lgamma(Tensor[] self) -> Tensor[]
    foreach: lgamma(self)
    inputs: self in 0..4
    forms: [inplace]

  - schema: _foreach_log(Tensor[] self) -> Tensor[]
    foreach: log(self)
    inputs: self in 0..4
    forms: [inplace]

  - schema: _foreach_log10(Tensor[] self) -> Tensor[]
    foreach: log10(self)
    inputs: self in 0..4
    forms: [inplace]

  - schema: _foreach_log1p(Tensor[] self) -> Tensor[]
    foreach: log1p(self)
    inputs: self in 0..4
    forms: [inplace]

  - schema: _foreach_log2(Tensor[] self) -> Tensor[]
    foreach: log2(self)
    inputs: self in 0..4
    forms: [inplace]

  - schema: _foreach_neg(Tensor[] self) -> Tensor[]
    foreach: neg(self)
    forms: [inplace]

  - schema: _foreach_reciprocal(Tensor[] self) -> Tensor[]
    foreach: reciprocal(self)
    forms: [inplace]

  - schema: _foreach_round(Tensor[] self) -> Tensor[]
    foreach: round(self)
    forms: [inplace]

  - schema: _foreach_rsqrt(Tensor[] self) -> Tensor[]
    foreach: rsqrt(self)
    inputs: self in 0..4
    forms: [inplace]

  - schema: _foreach_sigmoid(Tensor[] self) -> Tensor[]
    foreach: sigmoid(self)
    forms: [inplace]

  - schema: _foreach_sign(Tensor[] self) -> Tensor[]
    foreach: sign(self)
    forms: [inplace]

  - schema: _foreach_sin(Tensor[] self) -> Tensor[]
    foreach: sin(self)
    forms: [inplace]

  - schema: _foreach_sinh(Tensor[] self) -> Tensor[]
    foreach: sinh(self)
    forms: [inplace]

  - schema: _foreach_sqrt(Tensor[] self) -> Tensor[]
    foreach: sqrt(self)
    inputs: self in 0..4
    forms: [inplace]

  - schema: _foreach_tan(Tensor[] self) -> Tensor[]
    foreach: tan(self)
    inputs: self in -1..1
    forms: [inplace]

  - schema: _foreach_tanh(Tensor[] self) -> Tensor[]
    foreach: tanh(self)
    forms: [inplace]

  - schema: _foreach_trunc(Tensor[] self) -> Tensor[]
    foreach: trunc(self)
    forms: [inplace]

  - schema: _foreach_max(Tensor[] self) -> Tensor[]
    foreach: max(self)

  - schema: _foreach_norm.Scalar(Tensor[] self, Scalar ord=2, ScalarType? dtype=None) -> Tensor[]
    foreach: linalg_vector_norm(self, ord, {}, false, dtype)
    inputs: ord = 1 | 2 | 3; dtype = None
    dtypes: floating

  - schema: _foreach_clone(Tensor[] self, *, MemoryFormat? memory_format=None) -> Tensor[]
    foreach: clone(self, memory_format)

  - schema: _foreach_copy_(Tensor(a!)[] self, Tensor[] src, bool non_blocking=False) -> ()
    foreach: copy_(self, src, non_blocking)
    mixes_devices: true

  - schema: _foreach_zero_(Tensor(a!)[] self) -> ()
    foreach: zero_(self)
