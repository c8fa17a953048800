includes: [kernels/derivatives/linalg.h, kernels/plans/linalg.h]
declare_kernels: true
operators:
  - schema: geqrf(Tensor self) -> (Tensor a, Tensor tau)
    inputs: self = constant(matrices([*sizes(0..2), M, N], "regular"))
    doc: R, with the Householder reflectors of Q below it, and their scales. They have no derivative.
    method: true
    forms: [out: geqrf.a]
    dtypes: [float32, float64, complex]
    plan: plan_geqrf
    backends: [CPU]

  - schema: linalg_householder_product(Tensor input, Tensor tau) -> Tensor
    inputs: >-
      batch = sizes(0..2); input = tensor([*batch, max(M, N), N], -0.5, 0.5); tau = tensor([*batch, N | 0..N], -0.25,
      0.25)
    doc: The first columns of the product of the reflectors that `geqrf` gives.
    tags: [complex_gradient]
    forms: [out]
    dtypes: [float32, float64, complex]
    plan: plan_householder_product
    backends: [CPU]
    derivative:
      input, tau: autograd::householder_gradients(grad, input, tau)

  - schema: orgqr(Tensor self, Tensor input2) -> Tensor
    inputs: like linalg_householder_product; self = input; input2 = tau
    doc: "`linalg_householder_product`."
    method: true
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::orgqr}

  - schema: ormqr(Tensor self, Tensor input2, Tensor input3, bool left=True, bool transpose=False) -> Tensor
    inputs: >-
      batch = sizes(0..2); self = tensor([*batch, M, N], -0.5, 0.5); input2 = tensor([*batch, min(M, N)], -0.25,
      0.25); input3 = [*batch, *([M, K] if left else [K, M])]
    doc: >-
      The Q that `geqrf` describes, or with `transpose` its adjoint, times `input3`. Unless `left`, `input3` comes
      first.
    tags: [complex_gradient]
    method: true
    forms: [out]
    dtypes: [float32, float64, complex]
    plan: plan_ormqr
    backends: [CPU]
    derivative:
      self, input2, input3: autograd::ormqr_gradients(call, self, input2, input3)

  - schema: linalg_qr(Tensor A, str mode="reduced") -> (Tensor Q, Tensor R)
    inputs: >-
      A = matrices([*sizes(0..2), M, N], "regular"); mode = "reduced" | "r" | ("reduced" if smooth and M > N else
      "complete")
    doc: >-
      Orthonormal columns and an upper triangle, whose product is `A`. The mode `complete` makes Q square, and `r`
      leaves it out.
    tags: [complex_gradient]
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeExplicitAutograd: composite::qr}
    derivative:
      A: autograd::qr_gradient(call, A, result, result1)

  - schema: >-
      _linalg_svd(Tensor A, bool full_matrices=False, bool compute_uv=True, *, str? driver=None) -> (Tensor U, Tensor
      S, Tensor Vh)
    inputs: >-
      A = matrices([*sizes(0..2), M, N], "regular"); full_matrices = False | (M == N or (M > N and smooth == False))
    doc: "`linalg_svd`, whose vectors have the shape `[0]` unless `compute_uv`."
    tags: [checks_elements, free_phase, complex_gradient]
    forms: [out: _linalg_svd.U]
    dtypes: [float32, float64, complex]
    plan: plan_svd
    backends: [CPU]
    derivative:
      A: autograd::svd_gradient(call, A, result, result1, result2)

  - schema: linalg_svd(Tensor A, bool full_matrices=True, *, str? driver=None) -> (Tensor U, Tensor S, Tensor Vh)
    inputs: like _linalg_svd
    doc: The singular values in descending order, and vectors for which `A` is `U diag(S) Vh`.
    tags: [checks_elements, free_phase]
    forms: [out: linalg_svd.U]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::linalg_svd}

  - schema: linalg_svdvals(Tensor A, *, str? driver=None) -> Tensor
    inputs: A = matrices([*sizes(0..2), M, N], "regular")
    doc: The singular values, in descending order.
    tags: [checks_elements]
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::svdvals}

  - schema: svd(Tensor self, bool some=True, bool compute_uv=True) -> (Tensor U, Tensor S, Tensor V)
    inputs: like _linalg_svd; self = A; some = full_matrices == False
    doc: "`linalg_svd`, with the adjoint of its last result. Unless `compute_uv`, the vectors are zeros."
    tags: [checks_elements, free_phase]
    method: true
    forms: [out: svd.U]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::svd}

  - schema: _linalg_eigh(Tensor A, str UPLO="L", bool compute_v=True) -> (Tensor eigenvalues, Tensor eigenvectors)
    inputs: A = matrices([*sizes(0..2), N, N], "hermitian"); UPLO = "L" | "U"
    doc: "`linalg_eigh`, whose vectors have the shape `[0]` unless `compute_v`."
    tags: [checks_elements, free_phase, complex_gradient]
    forms: [out: _linalg_eigh.eigenvalues]
    dtypes: [float32, float64, complex]
    plan: plan_eigh
    backends: [CPU]
    derivative:
      A: autograd::eigh_gradient(call, A, result, result1)

  - schema: linalg_eigh(Tensor self, str UPLO="L") -> (Tensor eigenvalues, Tensor eigenvectors)
    inputs: like _linalg_eigh; self = A
    doc: >-
      The eigenvalues of a Hermitian matrix in ascending order, and its eigenvectors as columns. It reads only the
      triangle `UPLO`.
    tags: [checks_elements, free_phase]
    forms: [out: "linalg_eigh.eigvals(eigvals, eigvecs)"]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::eigh}

  - schema: linalg_eigvalsh(Tensor self, str UPLO="L") -> Tensor
    inputs: like linalg_eigh
    doc: The eigenvalues of `linalg_eigh`.
    tags: [checks_elements]
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::eigvalsh}

  - schema: linalg_eig(Tensor self) -> (Tensor eigenvalues, Tensor eigenvectors)
    inputs: self = matrices([*sizes(0..2), N, N], "regular")
    doc: The complex eigenvalues of any square matrix, in no order, and its eigenvectors as columns of length 1.
    tags: [checks_elements, free_phase, complex_gradient]
    forms: [out]
    dtypes: [float32, float64, complex]
    plan: plan_eig
    backends: [CPU]
    derivative:
      self: autograd::eig_gradient(call, result, result1)

  - schema: _linalg_eigvals(Tensor self) -> Tensor
    inputs: like linalg_eig
    doc: "`linalg_eigvals`."
    tags: [checks_elements]
    dtypes: [float32, float64, complex]
    plan: plan_eigenvalues
    backends: [CPU]
    kernels: {Autograd: composite::eigenvalues_with_vectors}

  - schema: linalg_eigvals(Tensor self) -> Tensor
    inputs: like linalg_eig
    doc: The eigenvalues of `linalg_eig`.
    tags: [checks_elements]
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::eigvals}

  - schema: >-
      linalg_lstsq(Tensor self, Tensor b, float? rcond=None, *, str? driver=None) -> (Tensor solution, Tensor
      residuals, Tensor rank, Tensor singular_values)
    inputs: >-
      batch = sizes(0..2); self = matrices([*[each | each | 1 for each in batch], M, N], "regular"); b = [*batch, M,
      K] | self.shape[:-1]; rcond = None | 0.001; driver = None | "gels" | "gelsy" | "gelsd" | "gelss"
    doc: >-
      The shortest X that makes `self X - b` smallest, by that routine of LAPACK. What the routine does not give has
      the shape `[0]`.
    tags: [checks_elements, dynamic_output_shape, complex_gradient]
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CPU: cpu::least_squares, Meta: meta::least_squares}
    derivative:
      self, b: autograd::lstsq_gradients(call, self, b, result)

  - schema: >-
      linalg_pinv.atol_rtol_tensor(Tensor self, *, Tensor? atol=None, Tensor? rtol=None, bool hermitian=False) ->
      Tensor
    inputs: >-
      self = matrices([*batch, N, N], "hermitian") if hermitian else matrices([*batch, M, N], "regular"); batch =
      sizes(0..2); atol, rtol = None | tensor(broadcast(batch), 0, 0.125, constant=True, dtype="float64")
    doc: The pseudoinverse. Singular values up to `atol`, or up to `rtol` times the largest, count as zero.
    tags: [checks_elements, complex_gradient]
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeExplicitAutograd: composite::pinv}
    derivative:
      self: autograd::pinv_gradient(grad, self, result)
      atol, rtol: none

  - schema: >-
      linalg_pinv.atol_rtol_float(Tensor self, *, float? atol=None, float? rtol=None, bool hermitian=False) -> Tensor
    inputs: like linalg_pinv.atol_rtol_tensor; atol, rtol = None | 0.0 | 0.01
    doc: The pseudoinverse, with the same tolerances for each matrix.
    tags: [checks_elements]
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::pinv_within}

  - schema: linalg_pinv(Tensor self, float rcond, bool hermitian=False) -> Tensor
    inputs: like linalg_pinv.atol_rtol_tensor; rcond = 0.01 if smooth else 0.01 | 0.57
    doc: The pseudoinverse, with an `rtol` of `rcond`.
    tags: [checks_elements]
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::pinv_below}

  - schema: linalg_pinv.rcond_tensor(Tensor self, Tensor rcond, bool hermitian=False) -> Tensor
    inputs: >-
      like linalg_pinv.atol_rtol_tensor; rcond = tensor(broadcast(batch), 0, 0.125, constant=True, dtype="float64")
    doc: The pseudoinverse, with an `rtol` of `rcond`.
    tags: [checks_elements]
    forms: [out: linalg_pinv.out_rcond_tensor]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::pinv_below_tensor}

  - schema: pinverse(Tensor self, float rcond=1e-15) -> Tensor
    inputs: self = matrices([*sizes(0..2), M, N], "regular")
    doc: "`linalg_pinv`."
    tags: [checks_elements]
    method: true
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::pinverse}

  - schema: >-
      linalg_matrix_rank.atol_rtol_tensor(Tensor input, *, Tensor? atol=None, Tensor? rtol=None, bool hermitian=False)
      -> Tensor
    inputs: >-
      like linalg_pinv.atol_rtol_tensor; input = self; atol = None | tensor(broadcast(batch), 0, 2, dtype="float64")
    doc: How many singular values exceed both `atol`, and `rtol` times the largest.
    tags: [checks_elements]
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::matrix_rank}

  - schema: >-
      linalg_matrix_rank.atol_rtol_float(Tensor self, *, float? atol=None, float? rtol=None, bool hermitian=False) ->
      Tensor
    inputs: like linalg_pinv.atol_rtol_tensor; atol = None | 0.0 | 1.5; rtol = None | 0.57
    doc: The rank, with the same tolerances for each matrix.
    tags: [checks_elements]
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::matrix_rank_within}

  - schema: linalg_matrix_rank(Tensor self, float tol, bool hermitian=False) -> Tensor
    inputs: like linalg_pinv.atol_rtol_tensor; tol = 0..3.0
    doc: How many singular values exceed `tol`.
    tags: [checks_elements]
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::matrix_rank_above}

  - schema: linalg_matrix_rank.tol_tensor(Tensor input, Tensor tol, bool hermitian=False) -> Tensor
    inputs: like linalg_matrix_rank.atol_rtol_tensor; tol = tensor(broadcast(batch), 0, 3, dtype="float64")
    doc: How many singular values exceed `tol`.
    tags: [checks_elements]
    forms: [out: linalg_matrix_rank.out_tol_tensor]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::matrix_rank_above_tensor}

  - schema: linalg_matrix_sqrth(Tensor self) -> Tensor
    inputs: self = matrices([*sizes(0..2), N, N], "positive")
    doc: The positive square root of a Hermitian matrix, from its lower triangle. Negative eigenvalues count as zero.
    tags: [checks_elements, complex_gradient]
    dtypes: [float32, float64, complex]
    kernels: {CompositeExplicitAutograd: composite::matrix_sqrth}
    derivative:
      self: autograd::sqrth_gradient(grad, result)

  - schema: linalg_polar(Tensor A) -> (Tensor U, Tensor H)
    inputs: A = matrices([*sizes(0..2), max(M, N), N], "regular")
    doc: Orthonormal columns and a positive semidefinite matrix, whose product is `A`.
    tags: [checks_elements, complex_gradient]
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeExplicitAutograd: composite::polar_factors}
    derivative:
      A: autograd::polar_factors_gradient(call, A, result)
