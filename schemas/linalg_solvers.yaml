includes: [kernels/derivatives/linalg.h, kernels/plans/linalg.h]
declare_kernels: true
operators:
  - schema: _linalg_check_errors(Tensor info, str api_name, *, bool is_matrix) -> ()
    inputs: >-
      info = tensor(sizes(0..2), 0, 0 | 0 | 1, strides="contiguous"); api_name = "linalg.inv" | "linalg.cholesky";
      is_matrix = info.ndim == 0
    doc: Refuses the `info` of an `_ex` operator unless it is all zeros, in the name of `api_name`.
    tags: [checks_elements]
    dtypes: int32
    kernels: {CPU: cpu::check_linalg_errors, Meta: meta::check_linalg_errors}

  - schema: >-
      linalg_lu_factor_ex(Tensor A, *, bool pivot=True, bool check_errors=False) -> (Tensor LU, Tensor pivots, Tensor
      info)
    inputs: A = matrices([*sizes(0..2), M, N], "regular"); pivot = True
    doc: >-
      L and U in one matrix, the row that each row was swapped with, and the first zero on the diagonal of U. Both
      count from 1.
    tags: [checks_elements, complex_gradient]
    forms: [out]
    dtypes: [float32, float64, complex]
    plan: plan_lu_factor
    backends: [CPU]
    derivative:
      A: autograd::lu_factor_gradient(grad, result, result1)

  - schema: linalg_lu_factor(Tensor A, *, bool pivot=True) -> (Tensor LU, Tensor pivots)
    inputs: like linalg_lu_factor_ex
    doc: "`linalg_lu_factor_ex`, which refuses a singular matrix."
    tags: [checks_elements]
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::lu_factor}

  - schema: >-
      lu_unpack(Tensor LU_data, Tensor LU_pivots, bool unpack_data=True, bool unpack_pivots=True) -> (Tensor P, Tensor
      L, Tensor U)
    inputs: batch = sizes(0..2); LU_data = [*batch, M, N]; LU_pivots = pivots([*batch, min(M, N)], M)
    doc: The permutation and the two triangles, from the results of `linalg_lu_factor`.
    tags: [checks_elements, complex_gradient]
    forms: [out]
    dtypes: [float32, float64, complex]
    plan: plan_lu_unpack
    backends: [CPU]
    derivative:
      LU_data: autograd::lu_unpack_gradient(call)

  - schema: linalg_lu(Tensor A, *, bool pivot=True) -> (Tensor P, Tensor L, Tensor U)
    inputs: like linalg_lu_factor_ex
    doc: A permutation, a lower triangle with a diagonal of ones, and an upper triangle, whose product is `A`.
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::lu}

  - schema: linalg_lu_solve(Tensor LU, Tensor pivots, Tensor B, *, bool left=True, bool adjoint=False) -> Tensor
    inputs: >-
      like linalg_lu_factor_ex; M = N; batch = broadcast(A.shape[:-2]) | [2, *A.shape[:-2]]; LU = result; pivots =
      result1; B = [*batch, *([N, K] if left else [K, N])]
    doc: Solves `A X = B`, or unless `left` `X A = B`, from the LU factors of A, or with `adjoint` of its adjoint.
    tags: [checks_elements, complex_gradient]
    forms: [out]
    dtypes: [float32, float64, complex]
    plan: plan_lu_solve
    backends: [CPU]
    derivative:
      LU, B: autograd::lu_solve_gradients(call, LU, pivots, result)

  - schema: lu_solve(Tensor self, Tensor LU_data, Tensor LU_pivots) -> Tensor
    inputs: >-
      like linalg_lu_factor_ex; M = N; batch = broadcast(A.shape[:-2]) | [2, *A.shape[:-2]]; LU_data = result;
      LU_pivots = result1; self = [*batch, N, K]
    doc: "`linalg_lu_solve` for the right-hand sides `self`."
    tags: [checks_elements]
    method: true
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::lu_solve}

  - schema: >-
      _linalg_solve_ex(Tensor A, Tensor B, *, bool left=True, bool check_errors=False) -> (Tensor result, Tensor LU,
      Tensor pivots, Tensor info)
    inputs: >-
      batch = sizes(0..2); A = matrices([*broadcast(batch), N, N], "regular"); B = ([*broadcast(batch), N, K] |
      [*batch, N, K] | A.shape[:-1] | [N]) if left else [*batch, K, N]
    doc: "`linalg_solve`, and the results of `linalg_lu_factor_ex`."
    tags: [checks_elements, complex_gradient]
    forms: [out: _linalg_solve_ex.result]
    dtypes: [float32, float64, complex]
    kernels: {CompositeExplicitAutograd: composite::solve_with_factors}
    derivative:
      A, B: autograd::solve_gradients(call, result, result1, result2)

  - schema: >-
      linalg_solve_ex(Tensor A, Tensor B, *, bool left=True, bool check_errors=False) -> (Tensor result, Tensor info)
    inputs: like _linalg_solve_ex
    doc: "`linalg_solve`, and an `info` that is positive for a singular matrix."
    tags: [checks_elements]
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::solve_with_info}

  - schema: linalg_solve(Tensor A, Tensor B, *, bool left=True) -> Tensor
    inputs: like _linalg_solve_ex
    doc: >-
      Solves `A X = B`, or unless `left` `X A = B`. `B` holds vectors if it is 1-dim, or has the shape of the rows of
      `A`.
    tags: [checks_elements]
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::solve}

  - schema: linalg_inv_ex(Tensor A, *, bool check_errors=False) -> (Tensor inverse, Tensor info)
    inputs: A = matrices([*sizes(0..2), N, N], "regular")
    doc: The inverse, and an `info` that is positive for a singular matrix.
    tags: [checks_elements, complex_gradient]
    forms: [out: linalg_inv_ex.inverse]
    dtypes: [float32, float64, complex]
    kernels: {CompositeExplicitAutograd: composite::inverse_with_info}
    derivative:
      A: autograd::inverse_gradient(grad, result)

  - schema: linalg_inv(Tensor A) -> Tensor
    inputs: like linalg_inv_ex
    doc: The inverse of each matrix. A singular one is refused.
    tags: [checks_elements]
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::inverse}

  - schema: inverse(Tensor self) -> Tensor
    inputs: self = matrices([*sizes(0..2), N, N], "regular")
    doc: "`linalg_inv`."
    tags: [checks_elements]
    method: true
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::inverse}

  - schema: _linalg_det(Tensor A) -> (Tensor result, Tensor LU, Tensor pivots)
    inputs: A = matrices([*sizes(0..2), N, N], "hermitian")
    doc: The determinant, and the LU factors of `A`, or of its transpose if it is real and contiguous.
    tags: [complex_gradient]
    forms: [out: _linalg_det.result]
    dtypes: [float32, float64, complex]
    kernels: {CompositeExplicitAutograd: composite::det_with_factors}
    derivative:
      A: autograd::det_gradient(call, result1, result2)

  - schema: linalg_det(Tensor A) -> Tensor
    inputs: A = matrices([*sizes(0..2), N, N], "regular")
    doc: The determinant of each matrix.
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::det}

  - schema: det(Tensor self) -> Tensor
    inputs: self = matrices([*sizes(0..2), N, N], "regular")
    doc: "`linalg_det`."
    method: true
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::det}

  - schema: _linalg_slogdet(Tensor A) -> (Tensor sign, Tensor logabsdet, Tensor LU, Tensor pivots)
    inputs: like _linalg_det
    doc: "`linalg_slogdet`, and the factors that `_linalg_det` gives."
    tags: [complex_gradient]
    forms: [out: _linalg_slogdet.sign]
    dtypes: [float32, float64, complex]
    kernels: {CompositeExplicitAutograd: composite::slogdet_with_factors}
    derivative:
      A: autograd::slogdet_gradient(call, result, result2, result3)

  - schema: linalg_slogdet(Tensor A) -> (Tensor sign, Tensor logabsdet)
    inputs: like linalg_det
    doc: The sign of the determinant, and the logarithm of its magnitude.
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::slogdet}

  - schema: slogdet(Tensor self) -> (Tensor sign, Tensor logabsdet)
    inputs: like det
    doc: "`linalg_slogdet`."
    method: true
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::slogdet}

  - schema: logdet(Tensor self) -> Tensor
    inputs: like det
    doc: The logarithm of the determinant, which is NaN for a negative real one.
    method: true
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::logdet}

  - schema: linalg_cholesky_ex(Tensor self, *, bool upper=False, bool check_errors=False) -> (Tensor L, Tensor info)
    inputs: self = matrices([*sizes(0..2), N, N], "positive")
    doc: "`linalg_cholesky`, and the order of the first leading minor that is not positive, or 0."
    tags: [checks_elements, complex_gradient]
    forms: [out: linalg_cholesky_ex.L]
    dtypes: [float32, float64, complex]
    plan: plan_cholesky
    backends: [CPU]
    derivative:
      self: autograd::cholesky_gradient(grad, result, upper)

  - schema: linalg_cholesky(Tensor self, *, bool upper=False) -> Tensor
    inputs: like linalg_cholesky_ex
    doc: >-
      The lower triangle L for which `self` is L times its adjoint, or with `upper` that adjoint. It reads only that
      triangle of `self`.
    tags: [checks_elements]
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::cholesky}

  - schema: cholesky_solve(Tensor self, Tensor input2, bool upper=False) -> Tensor
    inputs: >-
      batch = sizes(0..2); input2 = matrices([*broadcast(batch), N, N], "factor"); self = [*broadcast(batch), N, K]
    doc: Solves `A X = self`, where `input2` is the Cholesky factor of A.
    method: true
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::cholesky_solve}

  - schema: cholesky_inverse(Tensor self, bool upper=False) -> Tensor
    inputs: self = matrices([*sizes(0..2), N, N], "factor")
    doc: The inverse of the matrix whose Cholesky factor is `self`.
    tags: [checks_elements, complex_gradient]
    method: true
    forms: [out]
    dtypes: [float32, float64, complex]
    plan: plan_cholesky_inverse
    backends: [CPU]
    derivative:
      self: autograd::cholesky_inverse_gradient(grad, self, result, upper)

  - schema: >-
      linalg_solve_triangular(Tensor self, Tensor B, *, bool upper, bool left=True, bool unitriangular=False) ->
      Tensor
    inputs: >-
      batch = sizes(0..2); self = matrices([*broadcast(batch), N, N], "triangular"); B = [*broadcast(batch), *([N, K]
      if left else [K, N])]
    doc: "`linalg_solve` for one triangle of `self`. With `unitriangular`, its diagonal counts as ones."
    tags: [complex_gradient]
    forms: [out]
    dtypes: [float32, float64, complex]
    plan: plan_solve_triangular
    backends: [CPU]
    derivative:
      self, B: autograd::triangular_solve_gradients(call, self, result)

  - schema: >-
      triangular_solve(Tensor self, Tensor A, bool upper=True, bool transpose=False, bool unitriangular=False) ->
      (Tensor solution, Tensor cloned_coefficient)
    inputs: batch = sizes(0..2); A = matrices([*broadcast(batch), N, N], "triangular"); self = [*broadcast(batch), N, K]
    doc: "`linalg_solve_triangular` for `A` or its transpose and the right-hand sides `self`, and a copy of `A`."
    method: true
    forms: [out: "triangular_solve.X(X, M)"]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::triangular_solve}

  - schema: >-
      linalg_ldl_factor_ex(Tensor self, *, bool hermitian=False, bool check_errors=False) -> (Tensor LD, Tensor
      pivots, Tensor info)
    inputs: self = constant(matrices([*sizes(0..2), N, N], "hermitian"))
    doc: >-
      The LDL factors of a symmetric or Hermitian matrix in the form of LAPACK's `sytrf`, from its lower triangle.
      They have no derivative.
    tags: [checks_elements]
    forms: [out]
    dtypes: [float32, float64, complex]
    plan: plan_ldl_factor
    backends: [CPU]

  - schema: linalg_ldl_factor(Tensor self, *, bool hermitian=False) -> (Tensor LD, Tensor pivots)
    inputs: like linalg_ldl_factor_ex
    doc: "`linalg_ldl_factor_ex`, which refuses a singular matrix."
    tags: [checks_elements]
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::ldl_factor}

  - schema: linalg_ldl_solve(Tensor LD, Tensor pivots, Tensor B, *, bool hermitian=False) -> Tensor
    inputs: >-
      like linalg_ldl_factor_ex; LD = constant(result); pivots = result1; B = tensor([*broadcast(LD.shape[:-2]), N, K],
      constant=True)
    doc: Solves `A X = B` from the LDL factors of A. It has no derivative.
    tags: [checks_elements]
    forms: [out]
    dtypes: [float32, float64, complex]
    plan: plan_ldl_solve
    backends: [CPU]

  - schema: linalg_tensorinv(Tensor self, int ind=2) -> Tensor
    inputs: >-
      outer = [1..3] * ind; ind = 1..2; n = prod(outer); inner = [n] | [1, n] | outer; self = matrices([n, n],
      "regular", [*outer, *inner])
    doc: The inverse of `self` as a matrix whose rows are its first `ind` dimensions.
    tags: [checks_elements]
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::tensorinv}

  - schema: linalg_tensorsolve(Tensor self, Tensor other, int[]? dims=None) -> Tensor
    inputs: >-
      other = [1..3] * (1..2); n = prod(other.shape); dims = None | [-1] | [0]; self = matrices([n, n], "regular", [n,
      *other.shape] if dims == [0] else [*other.shape, n])
    doc: >-
      The X for which `self`, summed with X over its last dimensions, is `other`. Those in `dims` are first moved to
      the end.
    tags: [checks_elements]
    forms: [out]
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::tensorsolve}
