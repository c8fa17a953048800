includes: [kernels/plans/random.h]
declare_kernels: true
operators:
  - schema: uniform_(Tensor(a!) self, float from=0, float to=1, *, Generator? generator=None) -> Tensor(a!)
    inputs: from = -2..0; to = 1..3
    doc: Fills `self` with numbers drawn evenly from `from` up to, but not including, `to`.
    tags: [complex_gradient, keeps_dims, nondeterministic_seeded, overwrites, primitive]
    method: true
    dtypes: [floating, complex]
    plan: plan_uniform
    backends: [CPU, CUDA]
    complex: composite::complex_uniform
    derivative: {self: zeros_like(grad)}

  - schema: normal_(Tensor(a!) self, float mean=0, float std=1, *, Generator? generator=None) -> Tensor(a!)
    inputs: mean = -2..2; std = 0..2
    doc: Fills `self` with numbers drawn from a normal distribution.
    tags: [complex_gradient, keeps_dims, nondeterministic_seeded, overwrites, primitive]
    method: true
    dtypes: [floating, complex]
    plan: plan_normal
    backends: [CPU, CUDA]
    complex: composite::complex_normal
    derivative: {self: zeros_like(grad)}

  - schema: random_.from(Tensor(a!) self, int from, int? to, *, Generator? generator=None) -> Tensor(a!)
    inputs: from = 0; to = 2
    doc: >-
      Fills `self` with integers drawn evenly from `from` to `to - 1`. With no `to` they go as far as the dtype
      holds every integer.
    tags: [primitive, keeps_dims, nondeterministic_seeded, overwrites]
    method: true
    plan: plan_integers
    backends: [CPU, CUDA]
    derivative: {self: zeros_like(grad)}

  - schema: >-
      rand(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool?
      pin_memory=None) -> Tensor
    inputs: size = sizes(0..4)
    doc: A contiguous tensor of numbers drawn evenly from 0 up to, but not including, 1.
    tags: [core, always_draws, nondeterministic_seeded]
    kernels: {CompositeExplicitAutograd: composite::rand}

  - schema: >-
      rand_like(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool?
      pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
    inputs: any
    doc: A tensor like `self`, filled as by `rand`.
    tags: [always_draws, keeps_dims, nondeterministic_seeded]
    kernels: {CompositeExplicitAutograd: composite::rand_like}
    derivative: none

  - schema: >-
      randn(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool?
      pin_memory=None) -> Tensor
    inputs: size = sizes(0..4)
    doc: A contiguous tensor of numbers drawn from the standard normal distribution.
    tags: [core, always_draws, nondeterministic_seeded]
    kernels: {CompositeExplicitAutograd: composite::randn}

  - schema: >-
      randn_like(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool?
      pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
    inputs: any
    doc: A tensor like `self`, filled as by `randn`.
    tags: [always_draws, keeps_dims, nondeterministic_seeded]
    kernels: {CompositeExplicitAutograd: composite::randn_like}
    derivative: none

  - schema: >-
      randint(SymInt high, SymInt[] size, *, ScalarType? dtype=long, Layout? layout=None, Device? device=None,
      bool? pin_memory=None) -> Tensor
    inputs: high = 2; size = sizes(0..4)
    doc: A contiguous tensor of integers drawn evenly from 0 to `high - 1`.
    tags: [always_draws, nondeterministic_seeded]
    kernels: {CompositeExplicitAutograd: composite::randint}

  - schema: >-
      randint.low(SymInt low, SymInt high, SymInt[] size, *, ScalarType? dtype=long, Layout? layout=None, Device?
      device=None, bool? pin_memory=None) -> Tensor
    inputs: low = 0; high = 2; size = sizes(0..4)
    doc: A contiguous tensor of integers drawn evenly from `low` to `high - 1`.
    tags: [always_draws, nondeterministic_seeded]
    kernels: {CompositeExplicitAutograd: composite::randint_low}

  - schema: >-
      randint_like(Tensor self, SymInt high, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
    inputs: high = 2
    doc: A tensor like `self`, of integers drawn evenly from 0 to `high - 1`.
    tags: [always_draws, keeps_dims, nondeterministic_seeded]
    kernels: {CompositeExplicitAutograd: composite::randint_like}
    derivative: none

  - schema: >-
      randint_like.low_dtype(Tensor self, SymInt low, SymInt high, *, ScalarType? dtype=None, Layout? layout=None,
      Device? device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
    inputs: low = 0; high = 2
    doc: A tensor like `self`, of integers drawn evenly from `low` to `high - 1`.
    tags: [always_draws, keeps_dims, nondeterministic_seeded]
    kernels: {CompositeExplicitAutograd: composite::randint_like_low}
    derivative: none

  - schema: >-
      randperm(SymInt n, *, ScalarType? dtype=long, Layout? layout=None, Device? device=None, bool?
      pin_memory=None) -> Tensor
    inputs: n = 0..9
    doc: The integers from 0 to `n - 1`, in a random order.
    tags: [core, always_draws, nondeterministic_seeded]
    kernels: {CompositeExplicitAutograd: composite::randperm}

  - schema: >-
      randperm.generator(SymInt n, *, Generator? generator, ScalarType? dtype=long, Layout? layout=None, Device?
      device=None, bool? pin_memory=None) -> Tensor
    inputs: n = 0..9
    doc: "`randperm`, drawn from `generator`."
    tags: [nondeterministic_seeded]
    kernels: {CompositeExplicitAutograd: composite::randperm_from}

  - schema: dropout(Tensor input, float p, bool train) -> Tensor
    inputs: p = 0 | 0.5 | 1
    doc: >-
      Multiplies each element by 0 with the probability `p`, and otherwise by `1 / (1 - p)`. Unless `train`, or if
      `p` is 0, the result is `input` itself.
    tags: [keeps_dims, nondeterministic_seeded]
    kernels: {CompositeImplicitAutograd: composite::dropout}

  - schema: native_dropout(Tensor input, float p, bool? train) -> (Tensor, Tensor)
    inputs: like dropout; input = [1..5] * (0..4) if smooth else sizes(0..4)
    doc: The result of `dropout`, always as a new tensor, and the mask of the elements that it kept.
    tags: [core, keeps_dims, nondeterministic_seeded]
    kernels: {CompositeExplicitAutograd: composite::native_dropout}
    derivative:
      input: "train == false ? grad : grad * result1 * (p == 1 ? 0 : 1 / (1 - p))"

  - schema: bernoulli_.float(Tensor(a!) self, float p=0.5, *, Generator? generator=None) -> Tensor(a!)
    inputs: p = 0 | 0.5 | 1
    doc: Sets each element to 1 with the probability `p`, and otherwise to 0.
    tags: [keeps_dims, nondeterministic_seeded, overwrites]
    method: true
    plan: plan_bernoulli
    backends: [CPU]
    kernels: {CompositeExplicitAutograd: composite::bernoulli}
    derivative: {self: zeros_like(grad)}

  - schema: >-
      multinomial(Tensor self, SymInt num_samples, bool replacement=False, *, Generator? generator=None) -> Tensor
    inputs: self = tensor(sizes(1..2), low=0.5); num_samples = 1..3
    doc: Indices into each row of `self`, drawn in proportion to its elements.
    tags: [checks_elements, nondeterministic_seeded]
    kernels: {CompositeExplicitAutograd: composite::multinomial}
    derivative: none

  - schema: random_.to(Tensor(a!) self, int to, *, Generator? generator=None) -> Tensor(a!)
    inputs: to = 2
    doc: "`random_` from 0."
    tags: [keeps_dims, nondeterministic_seeded, overwrites]
    method: true
    kernels: {CompositeExplicitAutograd: composite::random_below}
    derivative: {self: zeros_like(grad)}

  - schema: random_(Tensor(a!) self, *, Generator? generator=None) -> Tensor(a!)
    inputs: any
    doc: "`random_` from 0, as far as the dtype holds every integer."
    tags: [keeps_dims, nondeterministic_seeded, overwrites]
    method: true
    kernels: {CompositeExplicitAutograd: composite::random_any}
    derivative: {self: zeros_like(grad)}

  - schema: >-
      rand.generator(SymInt[] size, *, Generator? generator, ScalarType? dtype=None, Layout? layout=None, Device?
      device=None, bool? pin_memory=None) -> Tensor
    inputs: size = sizes(0..4)
    doc: "`rand`, drawn from `generator`."
    tags: [nondeterministic_seeded]
    kernels: {CompositeExplicitAutograd: composite::rand_from}

  - schema: >-
      rand_like.generator(Tensor self, *, Generator? generator, ScalarType? dtype=None, Layout? layout=None, Device?
      device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
    inputs: any
    doc: "`rand_like`, drawn from `generator`."
    tags: [keeps_dims, nondeterministic_seeded]
    kernels: {CompositeExplicitAutograd: composite::rand_like_from}
    derivative: none

  - schema: >-
      randn.generator(SymInt[] size, *, Generator? generator, ScalarType? dtype=None, Layout? layout=None, Device?
      device=None, bool? pin_memory=None) -> Tensor
    inputs: size = sizes(0..4)
    doc: "`randn`, drawn from `generator`."
    tags: [nondeterministic_seeded]
    kernels: {CompositeExplicitAutograd: composite::randn_from}

  - schema: >-
      randn_like.generator(Tensor self, *, Generator? generator, ScalarType? dtype=None, Layout? layout=None, Device?
      device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
    inputs: any
    doc: "`randn_like`, drawn from `generator`."
    tags: [keeps_dims, nondeterministic_seeded]
    kernels: {CompositeExplicitAutograd: composite::randn_like_from}
    derivative: none

  - schema: >-
      randint.generator(SymInt high, SymInt[] size, *, Generator? generator, ScalarType? dtype=long, Layout?
      layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
    inputs: like randint
    doc: "`randint`, drawn from `generator`."
    tags: [nondeterministic_seeded]
    kernels: {CompositeExplicitAutograd: composite::randint_from}

  - schema: >-
      randint.low_generator(SymInt low, SymInt high, SymInt[] size, *, Generator? generator, ScalarType? dtype=long,
      Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
    inputs: like randint.low
    doc: "`randint.low`, drawn from `generator`."
    tags: [nondeterministic_seeded]
    kernels: {CompositeExplicitAutograd: composite::randint_low_from}

  - schema: >-
      randint_like.generator(Tensor self, SymInt high, *, Generator? generator, ScalarType? dtype=None, Layout?
      layout=None, Device? device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
    inputs: high = 2
    doc: "`randint_like`, drawn from `generator`."
    tags: [keeps_dims, nondeterministic_seeded]
    kernels: {CompositeExplicitAutograd: composite::randint_like_from}
    derivative: none

  - schema: >-
      randint_like.low_generator_dtype(Tensor self, SymInt low, SymInt high, *, Generator? generator, ScalarType?
      dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) ->
      Tensor
    inputs: low = 0; high = 2
    doc: "`randint_like.low_dtype`, drawn from `generator`."
    tags: [keeps_dims, nondeterministic_seeded]
    kernels: {CompositeExplicitAutograd: composite::randint_like_low_from}
    derivative: none
