# Operators that only an exported graph calls.
declare_kernels: true
operators:
  # What run_decompositions makes of a call that works in place
  - schema: uniform(Tensor self, float from=0, float to=1, *, Generator? generator=None) -> Tensor
    alias_of: uniform_(clone(self), from, to, generator)
    inputs: like uniform_
    tags: [complex_gradient, keeps_dims, nondeterministic_seeded]
    dtypes: [floating, complex]
  - schema: normal_functional(Tensor self, float mean=0, float std=1, *, Generator? generator=None) -> Tensor
    alias_of: normal_(clone(self), mean, std, generator)
    inputs: like normal_
    tags: [complex_gradient, keeps_dims, nondeterministic_seeded]
    dtypes: [floating, complex]
  - schema: cauchy(Tensor self, float median=0, float sigma=1, *, Generator? generator=None) -> Tensor
    alias_of: cauchy_(clone(self), median, sigma, generator)
    inputs: like cauchy_
    tags: [keeps_dims, nondeterministic_seeded]
    dtypes: floating
  - schema: exponential(Tensor self, float lambd=1, *, Generator? generator=None) -> Tensor
    alias_of: exponential_(clone(self), lambd, generator)
    inputs: like exponential_
    tags: [keeps_dims, nondeterministic_seeded]
    dtypes: floating
  - schema: geometric(Tensor self, float p, *, Generator? generator=None) -> Tensor
    alias_of: geometric_(clone(self), p, generator)
    inputs: like geometric_
    tags: [keeps_dims, nondeterministic_seeded]
    dtypes: numeric
  - schema: log_normal(Tensor self, float mean=1, float std=2, *, Generator? generator=None) -> Tensor
    alias_of: log_normal_(clone(self), mean, std, generator)
    inputs: like log_normal_
    tags: [keeps_dims, nondeterministic_seeded]
    dtypes: floating
  - schema: bernoulli.Tensor(Tensor self, Tensor p, *, Generator? generator=None) -> Tensor
    alias_of: bernoulli_(clone(self), p, generator)
    inputs: like bernoulli_.Tensor
    tags: [checks_elements, nondeterministic_seeded]
  - schema: embedding_renorm(Tensor self, Tensor indices, float max_norm, float norm_type) -> Tensor
    alias_of: embedding_renorm_(clone(self), indices, max_norm, norm_type)
    inputs: like embedding_renorm_
    tags: [checks_elements]
    dtypes: floating
  - schema: >-
      rrelu_with_noise_functional(Tensor self, Tensor noise, Scalar lower=0.125, Scalar upper=0.33333333333333331,
      bool training=False, Generator? generator=None) -> (Tensor, Tensor noise_out)
    inputs: like rrelu_with_noise
    doc: "`rrelu_with_noise`, which here writes to a copy of `noise`, and returns that too."
    tags: [keeps_dims, nondeterministic_seeded]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::rrelu_functional}

  # Limits on a size that depends on data
  - schema: sym_constrain_range(Scalar size, *, int? min=None, int? max=None) -> ()
    inputs: size = 0..4; min = None | 1; max = None | 3
    doc: Throws unless the integer is from `min` to `max`.
    kernels: {CompositeImplicitAutograd: composite::check_in_range}
  - schema: sym_constrain_range_for_size(Scalar size, *, int? min=None, int? max=None) -> ()
    inputs: size = -1..4; min = None | 1; max = None | 3
    doc: Likewise, where `min` is 0 by default.
    kernels: {CompositeImplicitAutograd: composite::check_size_in_range}
