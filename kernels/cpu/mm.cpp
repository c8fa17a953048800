#include <algorithm>

#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/parallel.h>

#include "kernels/cpu/gemm.h"
#include "kernels/cpu/linear_algebra.h"
#include "kernels/plans/linear_algebra.h"
#include "kernels/plans/scalar_cast.h"
#include "kernels/plans/scalar_math.h"

namespace opyard::kernels::cpu {
namespace {

template <class T>
void add_product(Matrix<T> out, Matrix<T> addend, Matrix<T> a, Matrix<T> b, T beta, T alpha) {
  using M = ScalarMath<T>;
  if (alpha == 1 && beta == 1 && addend.has_dense_rows()) {
    parallel_for_each(out.rows, out.columns,
                      [&](std::int64_t i) { std::copy_n(&addend.at(i, 0), out.columns, &out.at(i, 0)); });
    gemm(out, a, b, Write::Add);
    return;
  }
  // As in BLAS, a term whose factor is 0 is not read, so its NaNs do not reach the result.
  const bool multiplies = alpha != 0 && b.rows > 0;
  if (multiplies) gemm(out, a, b);
  parallel_for_each(out.rows, out.columns, [&](std::int64_t i) {
    for (std::int64_t j = 0; j < out.columns; ++j) {
      const T product = multiplies ? M::mul(alpha, out.at(i, j)) : 0;
      out.at(i, j) = beta == 0 ? product : M::add(product, M::mul(beta, addend.at(i, j)));
    }
  });
}

}  // namespace

Tensor mm(const Tensor& self, const Tensor& mat2) {
  Tensor out = meta::mm(self, mat2);
  const Tensor wide = staged_result(out, staging_dtype(out.dtype()));
  visit_staging_dtype(wide.dtype(), [&]<class T>() {
    gemm(matrix_of<T>(wide), matrix_of<T>(widened(self)), matrix_of<T>(widened(mat2)));
  });
  unstage(out, wide);
  return out;
}

Tensor addmm(const Tensor& self, const Tensor& mat1, const Tensor& mat2, Scalar beta, Scalar alpha) {
  Tensor out = meta::addmm(self, mat1, mat2, beta, alpha);
  if (out.numel() == 0) return out;
  const Tensor wide = staged_result(out, staging_dtype(out.dtype()));
  const Tensor addend = widened(self);
  const Dims strides = broadcast_strides(addend, 2);
  visit_staging_dtype(wide.dtype(), [&]<class T>() {
    add_product<T>(matrix_of<T>(wide), {addend.data<T>(), out.size(0), out.size(1), strides[0], strides[1]},
                   matrix_of<T>(widened(mat1)), matrix_of<T>(widened(mat2)), scalar_cast<T>(beta),
                   scalar_cast<T>(alpha));
  });
  unstage(out, wide);
  return out;
}

Tensor bmm(const Tensor& self, const Tensor& mat2) {
  Tensor out = meta::bmm(self, mat2);
  if (out.numel() == 0) return out;
  const Tensor wide = staged_result(out, staging_dtype(out.dtype()));
  const Tensor a = widened(self);
  const Tensor b = widened(mat2);
  visit_staging_dtype(wide.dtype(), [&]<class T>() {
    parallel_tasks(out.size(0), gemm_cost(out.size(1), out.size(2), a.size(2)), [&](std::int64_t i) {
      gemm(matrix_of<T>(wide, i * wide.stride(0)), matrix_of<T>(a, i * a.stride(0)),
           matrix_of<T>(b, i * b.stride(0)));
    });
  });
  unstage(out, wide);
  return out;
}

}  // namespace opyard::kernels::cpu
