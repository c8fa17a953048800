#include <cmath>

#include "inspect/suite/suite.h"

namespace opyard::suite::linalg_solvers_topic {
namespace {

using enum ScalarType;

void check_known_factors(Suite& suite) {
  const Options near{.epsilons = 16, .scale = 1};
  const Tensor a = tensor_of({1, 2, 4, 2}, {2, 2});
  suite.check({"linalg_lu_factor_ex", {a}},
              {{Float32, {2, 2}, {4, 2, 0.25, 1.5}}, {Int32, {2}, {2, 2}}, {Int32, {}, {0}}});
  suite.check({"linalg_inv", {a}}, {{Float32, {2, 2}, {-1.0 / 3, 1.0 / 3, 2.0 / 3, -1.0 / 6}}}, near);
  suite.check({"linalg_solve", {a, tensor_of({5, 8}, {2})}}, {{Float32, {2}, {1, 2}}}, near);
  suite.check({"linalg_slogdet", {a}}, {{Float32, {}, {-1}}, {Float32, {}, {std::log(6.0)}}}, near);
  suite.check({"linalg_det", {tensor_of({0}, {2, 0, 0})}}, {{Float32, {2}, {1, 1}}});
  // The other triangle is not read.
  const Tensor lower = tensor_of({4, std::nan(""), 2, 10}, {2, 2});
  suite.check({"linalg_cholesky", {lower}}, {{Float32, {2, 2}, {2, 0, 1, 3}}}, near);
  suite.check({"linalg_solve_triangular", {lower, tensor_of({4, 12}, {2, 1})}, {{"upper", false}}},
              {{Float32, {2, 1}, {1, 1}}}, near);
  const double nan = std::nan("");
  const Tensor unknown = tensor_of({nan}, {1, 1});
  suite.check({"cholesky_inverse", {unknown}}, {{Float32, {1, 1}, {nan}}});
  suite.check({"linalg_ldl_solve", {unknown, tensor_of({1}, {1}, Int32), tensor_of({1}, {1, 1})}},
              {{Float32, {1, 1}, {nan}}});
}

/// Enough small systems for the threads to share them, and one large enough for LAPACK's own threads.
void check_threaded_solves(Suite& suite) {
  for (const Shape& shape : {Shape{700, 6, 6}, Shape{300, 10, 10}, Shape{1, 200, 200}}) {
    const std::int64_t n = shape[1];
    Numbers a = elements(uniform_tensor(shape, Float64, -1, 1));
    Numbers sums(shape[0] * n);
    for (std::int64_t i = 0; i < std::ssize(a); ++i) {
      if ((i / n + 1) % n == i % n) a[i] += 2 * n;  // Off the diagonal, so that rows are swapped.
      sums[i / n] += a[i];
    }
    suite.check({"linalg_solve", {tensor_of(a, shape, Float64), tensor_of(sums, {shape[0], n}, Float64)}},
                {{Float64, {shape[0], n}, Numbers(sums.size(), 1)}}, {.epsilons = 256});
  }
}

void check_solver_refusals(Suite& suite) {
  const Tensor singular = tensor_of({1, 0, 0, 1, 1, 2, 2, 4}, {2, 2, 2});
  const Tensor sides = tensor_of({1}, {2, 1});
  suite.refuses_data({"linalg_inv", {singular}}, "matrix 1 of the batch is singular");
  suite.refuses_data({"linalg_solve", {singular, sides}}, "singular");
  suite.refuses_data({"linalg_lu_factor", {singular}}, "element 2");
  suite.refuses_data({"linalg_ldl_factor", {singular}}, "singular");
  suite.refuses_data({"linalg_cholesky", {singular}}, "order 2");
  suite.refuses_data({"linalg_cholesky", {tensor_of({std::nan("")}, {1, 1})}}, "positive-definite");
  suite.refuses_data({"cholesky_inverse", {tensor_of({1, 0, 1, 0}, {2, 2})}}, "singular");
  suite.expect(elements(suite.run({"linalg_inv_ex", {singular}})[1]) == Numbers{0, 2},
               "inv_ex tells which is singular");

  const Tensor square = tensor_of({1, 0, 0, 1}, {2, 2});
  for (const Numbers& rows : {Numbers{0, 2}, Numbers{1, 3}, Numbers{1, -1}, Numbers{-1, -2}}) {
    const Tensor pivots = tensor_of(rows, {2}, Int32);
    suite.refuses_data({"linalg_lu_solve", {square, pivots, sides}}, "'pivots'");
    suite.refuses_data({"linalg_ldl_solve", {square, pivots, sides}}, "'pivots'");
    suite.refuses_data({"lu_unpack", {square, pivots}}, "'LU_pivots'");
  }
  suite.refuses({"linalg_lu_solve", {square, tensor_of({1}, {3}, Int32), sides}}, "'pivots'");
  suite.refuses({"linalg_inv", {sides}}, "square");
  suite.refuses({"linalg_det", {tensor_of({1}, {2})}}, "matrix");
  suite.refuses({"linalg_det", {tensor_of({1}, {2, 2}, Float16)}}, "float16");
  suite.refuses({"linalg_solve", {square, tensor_of({1}, {3, 1})}}, "2 rows");
  suite.refuses({"linalg_solve", {singular, tensor_of({1}, {3, 2, 1})}}, "broadcast");
  suite.refuses({"linalg_lu", {square}, {{"pivot", false}}}, "'pivot'");
  suite.refuses({"linalg_tensorinv", {square, 3}}, "'ind'");
}

void solver_cases(Suite& suite) {
  check_known_factors(suite);
  check_threaded_solves(suite);
  check_solver_refusals(suite);
}

const Topic solvers_topic("linalg_solvers", solver_cases);

}  // namespace
}  // namespace opyard::suite::linalg_solvers_topic
