includes: [sample_kernels.h]
operators:
  - schema: copied(Tensor self) -> Tensor
    doc: A copy.
    forms: [inplace, out]
    kernels: {CPU: copied, Meta: copied}
    derivative: {self: grad * self_meta.size(0) * result}
    calls: [span.from]

  - schema: span(int end, bool closed=False) -> int
    kernels: {CompositeImplicitAutograd: span_to}

  - schema: span.from(int start, int end, int step=1) -> int
    kernels: {CompositeImplicitAutograd: span}

  - schema: >-
      defaults(str text="a \"b\"", float real=1, Scalar low=-inf, int[2] pair=3, int[]? none=None,
      ScalarType dtype=long) -> (str, float, Scalar, int[], bool, ScalarType)
    kernels: {CompositeImplicitAutograd: defaults}
