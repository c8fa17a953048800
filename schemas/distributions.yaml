includes: [kernels/derivatives/distributions.h, kernels/plans/distributions.h]
declare_kernels: true
operators:
  - schema: bernoulli(Tensor self, *, Generator? generator=None) -> Tensor
    inputs: self = tensor(low=0, high=1)
    doc: A contiguous tensor of ones with the probabilities in `self`, and otherwise zeros.
    tags: [checks_elements, keeps_dims, nondeterministic_seeded]
    method: true
    forms: [out]
    dtypes: floating
    kernels: {CompositeExplicitAutograd: composite::bernoulli_of}
    derivative: none

  - schema: bernoulli.p(Tensor self, float p, *, Generator? generator=None) -> Tensor
    inputs: p = 0 | 0.5 | 1
    doc: A contiguous tensor of the shape and dtype of `self`, filled as by `bernoulli_`.
    tags: [keeps_dims, nondeterministic_seeded]
    method: true
    kernels: {CompositeExplicitAutograd: composite::bernoulli_like}
    derivative: none

  - schema: bernoulli_.Tensor(Tensor(a!) self, Tensor p, *, Generator? generator=None) -> Tensor(a!)
    inputs: p = tensor(broadcast(self.shape), 0, 1, dtype="float32" | "float64", constant=True)
    doc: Sets each element to 1 with its probability in `p`, which broadcasts, and otherwise to 0.
    tags: [checks_elements, nondeterministic_seeded]
    method: true
    kernels: {CompositeExplicitAutograd: composite::bernoulli_each}
    derivative: {self: zeros_like(grad), p: none}

  - schema: cauchy_(Tensor(a!) self, float median=0, float sigma=1, *, Generator? generator=None) -> Tensor(a!)
    inputs: median = -2..2; sigma = 0.5..2
    doc: Fills `self` from the Cauchy distribution whose quartiles are `sigma` from its `median`.
    tags: [keeps_dims, nondeterministic_seeded, overwrites]
    method: true
    dtypes: floating
    kernels: {CompositeExplicitAutograd: composite::draw_cauchy}
    derivative: {self: zeros_like(grad)}

  - schema: exponential_(Tensor(a!) self, float lambd=1, *, Generator? generator=None) -> Tensor(a!)
    inputs: lambd = 0.5..2
    doc: Fills `self` from the exponential distribution with the mean `1 / lambd`.
    tags: [keeps_dims, nondeterministic_seeded, overwrites]
    method: true
    dtypes: floating
    kernels: {CompositeExplicitAutograd: composite::draw_exponential}
    derivative: {self: zeros_like(grad)}

  - schema: geometric_(Tensor(a!) self, float p, *, Generator? generator=None) -> Tensor(a!)
    inputs: p = 0.25 | 0.5
    doc: Fills `self` with numbers of trials up to the first success, whose probability is `p`.
    tags: [keeps_dims, nondeterministic_seeded, overwrites]
    method: true
    dtypes: numeric
    kernels: {CompositeExplicitAutograd: composite::draw_geometric}
    derivative: {self: zeros_like(grad)}

  - schema: log_normal_(Tensor(a!) self, float mean=1, float std=2, *, Generator? generator=None) -> Tensor(a!)
    inputs: mean = -2..2; std = 0.5 | 1
    doc: Fills `self` with numbers whose logarithms are drawn as by `normal_`.
    tags: [keeps_dims, nondeterministic_seeded, overwrites]
    method: true
    dtypes: floating
    kernels: {CompositeExplicitAutograd: composite::draw_log_normal}
    derivative: {self: zeros_like(grad)}

  - schema: normal.Tensor_Tensor(Tensor mean, Tensor std, *, Generator? generator=None) -> Tensor
    inputs: std = tensor(broadcast(mean.shape), low=0)
    doc: A contiguous tensor of normal numbers, each with its own `mean` and `std`, which broadcast.
    tags: [checks_elements, nondeterministic_seeded]
    forms: [out]
    dtypes: floating
    kernels: {CompositeExplicitAutograd: composite::normal_of_tensors}
    derivative: none

  - schema: normal.Tensor_float(Tensor mean, float std=1, *, Generator? generator=None) -> Tensor
    inputs: std = 0..2
    doc: "`normal`, with one `std`."
    tags: [keeps_dims, nondeterministic_seeded]
    forms: [out]
    dtypes: floating
    kernels: {CompositeExplicitAutograd: composite::normal_of_means}
    derivative: none

  - schema: normal.float_Tensor(float mean, Tensor std, *, Generator? generator=None) -> Tensor
    inputs: mean = -2..2; std = tensor(low=0)
    doc: "`normal`, with one `mean`."
    tags: [checks_elements, keeps_dims, nondeterministic_seeded]
    forms: [out]
    dtypes: floating
    kernels: {CompositeExplicitAutograd: composite::normal_of_deviations}
    derivative: none

  - schema: >-
      normal.float_float(float mean, float std, SymInt[] size, *, Generator? generator=None, ScalarType? dtype=None,
      Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
    inputs: mean = -2..2; std = 0..2; size = sizes(0..4)
    doc: A contiguous tensor of normal numbers.
    tags: [nondeterministic_seeded]
    kernels: {CompositeExplicitAutograd: composite::normal_of_size}

  - schema: poisson(Tensor self, Generator? generator=None) -> Tensor
    inputs: self = tensor(low=0, high=20)
    doc: Counts drawn from Poisson distributions with the means in `self`.
    tags: [checks_elements, keeps_dims, nondeterministic_seeded]
    dtypes: floating
    plan: plan_rejection(Rejected::Poisson, self, generator)
    backends: [CPU]
    derivative: none

  - schema: binomial(Tensor count, Tensor prob, Generator? generator=None) -> Tensor
    inputs: count = tensor(low=0, high=40); prob = tensor(broadcast(count.shape), 0, 1)
    doc: Numbers of successes in `count` trials, rounded down, that each have the probability `prob`.
    tags: [checks_elements, keeps_dims, nondeterministic_seeded]
    dtypes: floating
    plan: plan_binomial
    backends: [CPU]
    derivative: none

  # The gradient is that of a sample which keeps its quantile. With a fixed seed it does not, so no difference shows it.
  - schema: _standard_gamma(Tensor self, Generator? generator=None) -> Tensor
    inputs: self = tensor(low=0.125, constant=smooth)
    doc: Numbers drawn from gamma distributions with the shapes in `self`, and the scale 1.
    tags: [checks_elements, keeps_dims, nondeterministic_seeded]
    dtypes: floating
    plan: plan_rejection(Rejected::Gamma, self, generator)
    backends: [CPU]
    derivative: {self: "grad * _standard_gamma_grad(self, result)"}

  - schema: _standard_gamma_grad(Tensor self, Tensor output) -> Tensor
    inputs: self = tensor(low=0.5); output = tensor(self.shape, low=0.5)
    doc: How fast a gamma sample `output` grows with its shape `self`, if it keeps its quantile.
    dtypes: floating
    plan: plan_gamma_slope
    backends: [CPU]
    derivative:
      self: grad * autograd::gamma_slope_by_shape(self, output)
      output: grad * (digamma(self) - log(output) - result * ((self - 1) / output - 1))

  - schema: _sample_dirichlet(Tensor self, Generator? generator=None) -> Tensor
    inputs: self = tensor(low=0.125)
    doc: Rows of probabilities, drawn from Dirichlet distributions with the concentrations in `self`.
    tags: [checks_elements, keeps_dims, nondeterministic_seeded]
    dtypes: floating
    plan: plan_rejection(Rejected::Dirichlet, self, generator)
    backends: [CPU]
    derivative: none

  - schema: _dirichlet_grad(Tensor x, Tensor alpha, Tensor total) -> Tensor
    inputs: x = tensor(low=0.125, high=0.875); alpha = tensor(x.shape, 0.5, 3); total = tensor(x.shape, 4, 6)
    doc: >-
      How fast a Dirichlet sample `x` grows with its concentration `alpha` if it keeps its quantile, over `1 - x`.
      `total` is the sum of the concentrations.
    dtypes: floating
    plan: plan_dirichlet_slope
    backends: [CPU]
    derivative: none
