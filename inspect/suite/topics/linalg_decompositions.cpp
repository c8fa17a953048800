#include <cmath>
#include <limits>

#include "inspect/suite/suite.h"

namespace opyard::suite::linalg_decompositions_topic {
namespace {

using enum ScalarType;

void check_known_spectra(Suite& suite) {
  const Options near{.epsilons = 16, .scale = 1};
  const Tensor rank_one = tensor_of({1, 2, 2, 4, 2, 4}, {3, 2}, Float64);
  suite.check({"linalg_svdvals", {rank_one}}, {{Float64, {2}, {std::sqrt(45.0), 0}}}, near);
  suite.check({"linalg_matrix_rank.atol_rtol_float", {rank_one}}, {{Int64, {}, {1}}});
  suite.check(
      {"linalg_pinv.atol_rtol_float", {rank_one}},
      {tabulated(Float64, {2, 3}, [](const Shape& at) { return (at[0] + 1) * (at[1] > 0 ? 2 : 1) / 45.0; })},
      near);
  // The other triangle is not read.
  suite.check({"linalg_eigvalsh", {tensor_of({2, std::nan(""), 1, 2}, {2, 2})}}, {{Float32, {2}, {1, 3}}},
              near);
  // Nothing spans these columns, so any basis will do.
  suite.check({"linalg_svd", {tensor_of({0}, {2, 0})}},
              {{Float32, {2, 2}, {1, 0, 0, 1}}, {Float32, {0}}, {Float32, {0, 0}}});

  const Tensor sides = tensor_of({1, 2, 2}, {3}, Float64);
  for (const char* const driver : {"gelsy", "gelsd", "gelss"}) {
    const std::vector<Tensor> fit = suite.run({"linalg_lstsq", {rank_one, sides}, {{"driver", driver}}});
    const Numbers x = elements(fit[0]);
    suite.expect(std::abs(x[0] - 0.2) + std::abs(x[1] - 0.4) < 1e-14 && fit[1].numel() == 0 &&
                     elements(fit[2]) == Numbers{1},
                 "lstsq gives the shortest solution and no residuals for a deficient rank");
  }
}

void check_decomposition_refusals(Suite& suite) {
  for (const double number : {std::nan(""), std::numeric_limits<double>::infinity()}) {
    const Tensor faulty = tensor_of({1, 0, 0, 1, 1, 0, number, 1}, {2, 2, 2});
    for (const char* const name :
         {"linalg_svd", "linalg_svdvals", "linalg_eigh", "linalg_eig", "linalg_eigvals"})
      suite.refuses_data({name, {faulty}}, "matrix 1 holds NaN or an infinity");
    suite.refuses_data({"linalg_lstsq", {faulty, faulty}}, "finite");
  }
  const Tensor wide = tensor_of({1}, {2, 3});
  suite.refuses_data({"linalg_lstsq", {tensor_of({1, 0}, {2, 2}), wide}, {{"driver", "gels"}}}, "full rank");
  suite.refuses({"linalg_lstsq", {wide, wide}, {{"driver", "qr"}}}, "'driver'");
  suite.refuses({"linalg_lstsq", {wide, tensor_of({1}, {3})}}, "2 rows");
  suite.refuses({"linalg_qr", {wide, "raw"}}, "'mode'");
  suite.refuses({"linalg_eigh", {tensor_of({1}, {2, 2}), "X"}}, "'UPLO'");
  suite.refuses({"linalg_householder_product", {wide, tensor_of({1}, {2})}}, "as many rows");
  suite.refuses({"ormqr", {wide, tensor_of({1}, {3}), wide}}, "at most 2");
  suite.refuses({"linalg_svd", {tensor_of({1}, {50000, 1})}}, "32 bits");
}

void decomposition_cases(Suite& suite) {
  check_known_spectra(suite);
  check_decomposition_refusals(suite);
}

const Topic decompositions_topic("linalg_decompositions", decomposition_cases);

}  // namespace
}  // namespace opyard::suite::linalg_decompositions_topic
