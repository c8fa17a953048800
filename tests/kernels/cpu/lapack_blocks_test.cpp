// The factorisations and solvers whose work threads share, beside LAPACK's own on one thread.

#include <functional>

#include <opyard/kernel/parallel.h>
#include <opyard/opyard.h>

#include "harness/catch.h"

namespace opyard {
namespace {

void check_shared(const char* what, const std::function<Tensor()>& compute) {
  CAPTURE(what);
  set_num_threads(1);
  const Tensor alone = compute();
  set_num_threads(3);
  CHECK(allclose(compute(), alone, 1e-8, 1e-8));
}

TEST_CASE("threads that share a matrix give LAPACK's factors and solutions") {
  manual_seed(1);
  for (const ScalarType dtype : {ScalarType::Float64, ScalarType::Complex128}) {
    CAPTURE(dtype);
    const Tensor wide = randn({170, 250}, {.dtype = dtype});
    for (const Tensor& a : {wide, wide.t()}) {
      check_shared("LU", [&] { return std::get<0>(linalg_lu_factor(a)); });
      check_shared("pivots", [&] { return std::get<1>(linalg_lu_factor(a)); });
      check_shared("Q", [&] { return std::get<0>(linalg_qr(a, "complete")); });
      check_shared("R", [&] { return std::get<1>(linalg_qr(a)); });
    }
    const Tensor positive = mm(wide.mH(), wide) + eye(250);
    check_shared("inverse", [&] { return linalg_inv(positive); });
    for (const bool upper : {false, true}) {
      check_shared("Cholesky", [&] { return linalg_cholesky(positive, upper); });
      check_shared("left", [&] { return linalg_solve_triangular(positive, wide.t(), upper, true); });
      check_shared("right", [&] { return linalg_solve_triangular(positive, wide, upper, false); });
    }
  }
}

TEST_CASE("threads that share a matrix find the first pivot that fails") {
  set_num_threads(2);
  const Tensor a = eye(250);
  a[200].zero_();
  a[130].zero_();
  CHECK(std::get<2>(linalg_lu_factor_ex(a)).item<std::int64_t>() == 131);
  CHECK(std::get<1>(linalg_cholesky_ex(a)).item<std::int64_t>() == 131);
}

TEST_CASE("the loops for small real matrices agree with LAPACK's for complex ones") {
  manual_seed(2);
  const auto check = [](const Tensor& a, const Tensor& b, const auto& compute) {
    const Tensor expected = compute(a.to(ScalarType::Complex128), b.to(ScalarType::Complex128));
    CHECK(allclose(compute(a, b), real(expected), 1e-9, 1e-9));
  };
  const TensorOptions doubles{.dtype = ScalarType::Float64};
  const Tensor a = randn({37, 37}, doubles) + eye(37) * 9;
  const Tensor sides = randn({3, 37}, doubles);
  const Tensor corner = slice(slice(a, 0, 0, 3), 1, 0, 3);
  check(slice(a, 1, 0, 35) / 9, slice(sides[0], 0, 0, 33) / 4,
        [](const Tensor& x, const Tensor& tau) { return linalg_householder_product(x, tau); });
  check(corner, sides, [](const Tensor& x, const Tensor& b) { return linalg_solve(x, b); });
  for (const bool upper : {false, true}) {
    check(a, a, [&](const Tensor& x, const Tensor& /*b*/) { return cholesky_inverse(x, upper); });
    for (const Tensor& triangle : {corner.contiguous(), corner.contiguous().t()}) {
      check(triangle, sides,
            [&](const Tensor& x, const Tensor& b) { return linalg_solve_triangular(x, b, upper); });
      check(triangle, sides.t(), [&](const Tensor& x, const Tensor& b) {
        return linalg_solve_triangular(x, b, upper, false, true);
      });
    }
  }
}

}  // namespace
}  // namespace opyard
