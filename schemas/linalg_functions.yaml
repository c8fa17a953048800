includes: [kernels/derivatives/linalg.h, kernels/plans/linalg.h]
declare_kernels: true
operators:
  - schema: linalg_matrix_exp(Tensor self) -> Tensor
    inputs: within -1..1; self = [*sizes(0..2), N, N]
    doc: The exponential of each matrix.
    tags: [complex_gradient]
    dtypes: [floating, complex]
    plan: plan_matrix_exp
    backends: [CPU]
    derivative:
      self: autograd::matrix_exp_gradient(grad, self)

  - schema: matrix_exp(Tensor self) -> Tensor
    inputs: like linalg_matrix_exp
    doc: "`linalg_matrix_exp`."
    method: true
    dtypes: [floating, complex]
    kernels: {CompositeImplicitAutograd: composite::matrix_exp}

  - schema: linalg_matrix_power(Tensor self, int n) -> Tensor
    inputs: within -1..1; shape = [*sizes(0..2), N, N]; n = -3..5; self = matrices(shape, "regular") if n < 0 else shape
    doc: The product of `n` copies of each matrix, or for a negative `n` of its inverse.
    tags: [checks_elements]
    forms: [out]
    dtypes: [numeric, complex]
    kernels: {CompositeImplicitAutograd: composite::linalg_matrix_power}

  - schema: matrix_power(Tensor self, int n) -> Tensor
    inputs: like linalg_matrix_power
    doc: "`linalg_matrix_power`."
    tags: [checks_elements]
    method: true
    forms: [out]
    dtypes: [numeric, complex]
    kernels: {CompositeImplicitAutograd: composite::matrix_power}

  - schema: >-
      linalg_matrix_norm(Tensor self, Scalar ord, int[] dim=[-2,-1], bool keepdim=False, *, ScalarType? dtype=None) ->
      Tensor
    inputs: >-
      batch = sizes(0..2); self = matrices([*batch, M, N], "regular"); dim = [-1, -2] | [-2, -1] |
      permutation(self.ndim)[:2]; ord = 1 | -1 | 2 | -2 | inf | -inf; dtype = None | None | self.dtype
    doc: >-
      The largest sum of magnitudes in a column for an `ord` of 1, or in a row for infinity, or the largest singular
      value for 2. A negative `ord` takes the smallest.
    tags: [checks_elements, real_result]
    forms: [out]
    dtypes: [floating, complex]
    kernels: {CompositeImplicitAutograd: composite::matrix_norm}

  - schema: >-
      linalg_matrix_norm.str_ord(Tensor self, str ord="fro", int[] dim=[-2,-1], bool keepdim=False, *, ScalarType?
      dtype=None) -> Tensor
    inputs: like linalg_matrix_norm; ord = "fro" | "nuc"
    doc: The Frobenius norm, or for `nuc` the sum of the singular values.
    tags: [checks_elements, real_result]
    forms: [out]
    dtypes: [floating, complex]
    kernels: {CompositeImplicitAutograd: composite::named_matrix_norm}

  - schema: >-
      linalg_norm(Tensor self, Scalar? ord=None, int[1]? dim=None, bool keepdim=False, *, ScalarType? dtype=None) ->
      Tensor
    inputs: like linalg_matrix_norm; ord = None | 1 | -1 | 2 | inf; dim = None | [-1] | [0] | [-2, -1] | [-1, 0]
    doc: "`linalg_matrix_norm` if there are an `ord` and two dimensions, and otherwise `linalg_vector_norm`."
    tags: [checks_elements, real_result]
    forms: [out]
    dtypes: [floating, complex]
    kernels: {CompositeImplicitAutograd: composite::linalg_norm}

  - schema: >-
      linalg_norm.ord_str(Tensor self, str ord, int[1]? dim=None, bool keepdim=False, *, ScalarType? dtype=None) ->
      Tensor
    inputs: like linalg_matrix_norm.str_ord; dim = None | [-2, -1] | [-1, 0]
    doc: "`linalg_matrix_norm`."
    tags: [checks_elements, real_result]
    forms: [out]
    dtypes: [floating, complex]
    kernels: {CompositeImplicitAutograd: composite::named_linalg_norm}

  - schema: nuclear_norm(Tensor self, bool keepdim=False) -> Tensor
    inputs: self = matrices([M, N], "regular")
    doc: The sum of the singular values of a matrix.
    tags: [checks_elements]
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::nuclear_norm}

  - schema: nuclear_norm.dim(Tensor self, int[2] dim, bool keepdim=False) -> Tensor
    inputs: like linalg_matrix_norm
    doc: The sum of the singular values of each matrix in the dimensions `dim`.
    tags: [checks_elements]
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::nuclear_norm_along}

  - schema: linalg_cond(Tensor self, Scalar? p=None) -> Tensor
    inputs: self = matrices([*sizes(0..2), N, N], "regular"); p = None | 1 | -1 | 2 | -2 | inf | -inf
    doc: The `linalg_matrix_norm` of each matrix times that of its inverse. By default `p` is 2.
    tags: [checks_elements]
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::condition}

  - schema: linalg_cond.p_str(Tensor self, str p) -> Tensor
    inputs: like linalg_cond; p = "fro" | "nuc"
    doc: The condition number in the Frobenius or the nuclear norm.
    tags: [checks_elements]
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::named_condition}
