includes: [kernels/derivatives/logic.h, kernels/derivatives/numerics.h, kernels/plans/special.h]
operators:
  - schema: digamma(Tensor self) -> Tensor
    inputs: self in 0..4
    doc: The derivative of `lgamma`.
    pointwise: true
    plan: plan_polygamma(0, self)
    derivative:
      self: grad * polygamma(1, self)

  - schema: polygamma(int n, Tensor self) -> Tensor
    inputs: self in 0..4; n = 0..4
    doc: The derivative of `digamma` of the order `n`, which is at most 170.
    forms: [out]
    pointwise: true
    plan: plan_polygamma
    derivative:
      self: grad * polygamma(n + 1, self)

  - schema: polygamma_(Tensor(a!) self, int n) -> Tensor(a!)
    dtypes: floating
    inputs: self in 0..4; n = 0..4
    doc: "`polygamma`, written to `self`."
    tags: [pointwise]
    method: true
    kernels:
      CompositeExplicitAutograd: >-
        +[](const Tensor& self, std::int64_t n) -> const Tensor& { return polygamma_out(self, n, self); }
    derivative:
      self: grad * polygamma(n + 1, self)

  - schema: special_zeta(Tensor self, Tensor other) -> Tensor
    inputs: self = tensor(constant=True); self in 1..4; other = broadcast(self.shape); other in 0..3
    doc: Hurwitz's zeta function, the sum of `pow(other + k, -self)` over `k` from 0. `self` has no gradient.
    forms: [out]
    method: false
    pointwise: Zeta
    derivative:
      other: -grad * self * special_zeta(to(self, grad.dtype()) + 1, other)

  - schema: special_zeta.other_scalar(Tensor self, Scalar other) -> Tensor
    inputs: self = tensor(constant=True); self in 1..4
    doc: Hurwitz's zeta function, and for an `other` of 1 Riemann's. It has no gradient.
    forms: []
    method: false
    pointwise: Zeta

  - schema: special_zeta.self_scalar(Scalar self, Tensor other) -> Tensor
    inputs: self = 2 | 3 | 1.5; other in 0..3
    doc: Hurwitz's zeta function.
    forms: []
    method: false
    pointwise: Zeta
    derivative:
      other: -grad * self * special_zeta(self.to_double() + 1, other)

  - schema: igamma(Tensor self, Tensor other) -> Tensor
    dtypes: floating
    inputs: self = tensor(constant=True); self in 0..4; other in 0..4
    doc: The mass below `other` of the gamma distribution of the shape `self`, which has no gradient.
    pointwise: true
    plan: plan_incomplete_gamma(self, other, false)
    derivative:
      other: grad * autograd::gamma_density(self, other, grad.dtype())

  - schema: igammac(Tensor self, Tensor other) -> Tensor
    dtypes: floating
    inputs: like igamma
    doc: "`1 - igamma(self, other)`, which stays accurate where that is tiny."
    pointwise: true
    plan: plan_incomplete_gamma(self, other, true)
    derivative:
      other: -grad * autograd::gamma_density(self, other, grad.dtype())

  - schema: sinc(Tensor self) -> Tensor
    doc: "`sin(pi * self) / (pi * self)`, and 1 at 0."
    tags: [holomorphic]
    dtypes: [standard, complex]
    pointwise: Sinc
    complex: composite::complex_sinc
    derivative:
      self: grad * autograd::sinc_slope(self, result)

  - schema: frexp.Tensor(Tensor self) -> (Tensor mantissa, Tensor exponent)
    dtypes: floating
    doc: The mantissas, of a magnitude from 1/2 to below 1, and the int32 exponents that `ldexp` joins to `self`.
    forms: [out]
    pointwise: true
    plan: plan_frexp
    derivative:
      self: ldexp(grad, -result1)

  - schema: ldexp.Tensor(Tensor self, Tensor other) -> Tensor
    doc: "`self * pow(2, other)`, with no power that overflows."
    tags: [holomorphic]
    forms: [inplace: ldexp_, out: ldexp.out]
    dtypes: [standard, complex]
    pointwise: Ldexp
    complex: composite::complex_ldexp
    derivative:
      self: ldexp(grad, other)
      other: grad * result * std::numbers::ln2

  - schema: nextafter(Tensor self, Tensor other) -> Tensor
    dtypes: floating
    doc: The number of the dtype that is next to `self` in the direction of `other`.
    pointwise: true
    plan: plan_nextafter
    derivative:
      self: autograd::except_where(self == other, grad)
      other: zeros_like(grad)

  - schema: gcd(Tensor self, Tensor other) -> Tensor
    dtypes: integral
    doc: The greatest common divisor of the magnitudes of each pair.
    pointwise: Gcd

  - schema: lcm(Tensor self, Tensor other) -> Tensor
    dtypes: integral
    doc: The least common multiple of the magnitudes of each pair.
    pointwise: Lcm
