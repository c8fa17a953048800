declare_kernels: true
operators:
  - schema: feature_dropout(Tensor input, float p, bool train) -> Tensor
    inputs: p = 0 | 0.5 | 1; input = sizes(2..4)
    doc: "`dropout` of whole channels: one number is drawn for each index of the first two dimensions."
    tags: [keeps_dims, nondeterministic_seeded]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::feature_dropout}

  - schema: alpha_dropout(Tensor input, float p, bool train) -> Tensor
    inputs: p = 0 | 0.5 | 1
    doc: >-
      `dropout` for `selu`: it sets elements to the limit of that, and then restores a mean of 0 and a variance of 1.
    tags: [keeps_dims, nondeterministic_seeded]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::alpha_dropout}

  - schema: feature_alpha_dropout(Tensor input, float p, bool train) -> Tensor
    inputs: p = 0 | 0.5 | 1; input = sizes(2..4)
    doc: "`alpha_dropout` of whole channels."
    tags: [keeps_dims, nondeterministic_seeded]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::feature_alpha_dropout}

  - schema: dropout_(Tensor(a!) self, float p, bool train) -> Tensor(a!)
    inputs: p = 0 | 0.5 | 1
    doc: "`dropout`, in place."
    tags: [keeps_dims, nondeterministic_seeded]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::dropout_in_place}

  - schema: feature_dropout_(Tensor(a!) self, float p, bool train) -> Tensor(a!)
    inputs: p = 0 | 0.5 | 1; self = sizes(2..4)
    doc: "`feature_dropout`, in place."
    tags: [keeps_dims, nondeterministic_seeded]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::feature_dropout_in_place}

  - schema: alpha_dropout_(Tensor(a!) self, float p, bool train) -> Tensor(a!)
    inputs: p = 0 | 0.5 | 1
    doc: "`alpha_dropout`, in place."
    tags: [keeps_dims, nondeterministic_seeded]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::alpha_dropout_in_place}

  - schema: feature_alpha_dropout_(Tensor(a!) self, float p, bool train) -> Tensor(a!)
    inputs: p = 0 | 0.5 | 1; self = sizes(2..4)
    doc: "`feature_alpha_dropout`, in place."
    tags: [keeps_dims, nondeterministic_seeded]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::feature_alpha_dropout_in_place}
