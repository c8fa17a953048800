// Powers, norms and condition numbers of matrices.

#include <cmath>
#include <limits>

#include <aten/kernels/linalg_functions.h>
#include <opyard/aten/ops/amax.h>
#include <opyard/aten/ops/amin.h>
#include <opyard/aten/ops/clone.h>
#include <opyard/aten/ops/expand.h>
#include <opyard/aten/ops/isnan.h>
#include <opyard/aten/ops/linalg_inv.h>
#include <opyard/aten/ops/linalg_inv_ex.h>
#include <opyard/aten/ops/linalg_matrix_exp.h>
#include <opyard/aten/ops/linalg_matrix_norm.h>
#include <opyard/aten/ops/linalg_matrix_power.h>
#include <opyard/aten/ops/linalg_svdvals.h>
#include <opyard/aten/ops/linalg_vector_norm.h>
#include <opyard/aten/ops/matmul.h>
#include <opyard/aten/ops/new_zeros.h>
#include <opyard/aten/ops/permute.h>
#include <opyard/aten/ops/select.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/view.h>
#include <opyard/aten/ops/where.h>
#include <opyard/kernel/promotion.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/linalg.h"
#include "kernels/composite/precision.h"

namespace opyard::kernels::composite {
namespace {

constexpr DtypeSet normed_dtypes = dtypes::floating | dtypes::complex;

void check_norm_dtype_widens(const Tensor& self, std::optional<ScalarType> dtype) {
  if (!dtype) return;
  check_dtype("dtype", *dtype, normed_dtypes);
  OPYARD_CHECK(is_complex(*dtype) == is_complex(self.dtype()) && promote(self.dtype(), *dtype) == *dtype,
               "'dtype' is {}, but must be of the kind of 'self', {}, and no narrower", *dtype, self.dtype());
}

/// The two dimensions of the matrices of a norm.
struct MatrixDims {
  MatrixDims(const Tensor& self, IntList dim, std::optional<ScalarType> dtype) {
    linalg::check_matrices("self", self, normed_dtypes);
    OPYARD_CHECK(dim.size() == 2, "'dim' must name two dimensions, but it is {}", dim);
    checked_dims("dim", dim, self.dim());
    rows = static_cast<std::int64_t>(checked_dim("dim", dim[0], self.dim()));
    columns = static_cast<std::int64_t>(checked_dim("dim", dim[1], self.dim()));
    check_norm_dtype_widens(self, dtype);
  }

  std::int64_t rows;
  std::int64_t columns;
};

/// The largest or the smallest of numbers that are not negative. The largest of none is 0.
Tensor extreme_norm(const Tensor& norms, std::int64_t dim, bool largest, bool keepdim) {
  if (norms.size(dim) > 0)
    return largest ? opyard::amax(norms, {dim}, keepdim) : opyard::amin(norms, {dim}, keepdim);
  OPYARD_CHECK(largest, "a negative 'ord' asks for the smallest of several numbers, but 'self' is empty");
  return opyard::sum(norms, {dim}, keepdim);
}

/// A norm that `reduce` finds from the singular values.
template <class Reduce>
Tensor spectral_norm(const Tensor& self, MatrixDims dims, bool keepdim, std::optional<ScalarType> dtype,
                     const Reduce& reduce) {
  check_dtype("self", dtype.value_or(self.dtype()), linalg::lapack_dtypes);
  Dims order;
  Dims kept(self.sizes());
  for (std::int64_t dim = 0; dim < self.dim(); ++dim) {
    if (dim != dims.rows && dim != dims.columns) order.push_back(dim);
  }
  kept[dims.rows] = kept[dims.columns] = 1;
  const Tensor matrices = opyard::permute(self, linalg::shape_of(order, {dims.rows, dims.columns}));
  const Tensor norms = reduce(opyard::linalg_svdvals(as(matrices, dtype.value_or(self.dtype()))));
  return keepdim ? opyard::view(norms, kept) : norms;
}

double checked_matrix_order(std::string_view name, Scalar ord) {
  OPYARD_CHECK(!ord.is_complex(), "'{}' must be real, but it is {}", name, ord);
  const double size = std::abs(ord.to_double());
  OPYARD_CHECK(size == 1 || size == 2 || std::isinf(size),
               "'{}' must be 1, 2 or infinity, or the negative of one, for a matrix, but it is {}", name,
               ord);
  return ord.to_double();
}

void check_matrix_order(std::string_view name, std::string_view ord) {
  OPYARD_CHECK(ord == "fro" || ord == "nuc", "'{}' must be a number, fro or nuc, but it is '{}'", name, ord);
}

/// That of a singular matrix is infinite.
template <class Order>
Tensor condition_by_inverse(const Tensor& self, Order ord) {
  const Tensor inverse = std::get<0>(opyard::linalg_inv_ex(self));
  const Tensor product = opyard::linalg_matrix_norm(self, ord) * opyard::linalg_matrix_norm(inverse, ord);
  return opyard::contiguous(
      opyard::where(opyard::isnan(product), std::numeric_limits<double>::infinity(), product));
}

Tensor condition_of_empty(const Tensor& self) {
  return opyard::new_zeros(self, batch_of(self), {.dtype = real_dtype(self.dtype())});
}

}  // namespace

Tensor matrix_exp(const Tensor& self) { return opyard::linalg_matrix_exp(self); }

Tensor linalg_matrix_power(const Tensor& self, std::int64_t n) {
  linalg::check_square("self", self, n < 0 ? linalg::lapack_dtypes : dtypes::numeric | dtypes::complex);
  if (n == 0 || n == 1) {
    const Tensor source =
        n == 1 ? self
               : opyard::expand(linalg::identity_like(self, self.size(-1), self.size(-1)), self.sizes());
    return opyard::clone(source, MemoryFormat::Contiguous);
  }
  Tensor square = n < 0 ? opyard::linalg_inv(self) : widened(self);
  Tensor power;
  for (std::uint64_t bits = n < 0 ? 0 - static_cast<std::uint64_t>(n) : n;; bits >>= 1U) {
    if ((bits & 1U) != 0) power = power.defined() ? opyard::matmul(power, square) : square;
    if (bits == 1) return as(power, self.dtype());
    square = opyard::matmul(square, square);
  }
}

Tensor matrix_power(const Tensor& self, std::int64_t n) { return opyard::linalg_matrix_power(self, n); }

Tensor matrix_norm(const Tensor& self, Scalar ord, IntList dim, bool keepdim,
                   std::optional<ScalarType> dtype) {
  const MatrixDims dims(self, dim, dtype);
  const double order = checked_matrix_order("ord", ord);
  if (std::abs(order) == 2) {
    return spectral_norm(self, dims, keepdim, dtype,
                         [&](const Tensor& values) { return extreme_norm(values, -1, order > 0, false); });
  }
  const std::int64_t summed = std::isinf(order) ? dims.columns : dims.rows;
  const std::int64_t compared = std::isinf(order) ? dims.rows : dims.columns;
  const Tensor sums = opyard::linalg_vector_norm(self, 1, {summed}, keepdim, dtype);
  return extreme_norm(sums, !keepdim && summed < compared ? compared - 1 : compared, order > 0, keepdim);
}

Tensor named_matrix_norm(const Tensor& self, std::string_view ord, IntList dim, bool keepdim,
                         std::optional<ScalarType> dtype) {
  const MatrixDims dims(self, dim, dtype);
  check_matrix_order("ord", ord);
  if (ord == "fro") return opyard::linalg_vector_norm(self, 2, dim, keepdim, dtype);
  return spectral_norm(self, dims, keepdim, dtype,
                       [](const Tensor& values) { return opyard::sum(values, {-1}); });
}

Tensor linalg_norm(const Tensor& self, std::optional<Scalar> ord, std::optional<IntList> dim, bool keepdim,
                   std::optional<ScalarType> dtype) {
  const std::int64_t count = dim ? std::ssize(*dim) : self.dim();
  OPYARD_CHECK(
      count == 1 || count == 2 || (!dim && !ord),
      "'dim' must name one or two dimensions, or with an 'ord' 'self' must have so many, but there are {}",
      count);
  check_norm_dtype_widens(self, dtype);
  if (!ord || count == 1) return opyard::linalg_vector_norm(self, ord.value_or(2), dim, keepdim, dtype);
  const std::int64_t both[] = {0, 1};
  return opyard::linalg_matrix_norm(self, *ord, dim ? *dim : IntList(both), keepdim, dtype);
}

Tensor named_linalg_norm(const Tensor& self, std::string_view ord, std::optional<IntList> dim, bool keepdim,
                         std::optional<ScalarType> dtype) {
  OPYARD_CHECK(dim || self.dim() == 2, "without 'dim', 'self' must be a matrix, but has shape {}",
               self.sizes());
  const std::int64_t both[] = {0, 1};
  return opyard::linalg_matrix_norm(self, ord, dim ? *dim : IntList(both), keepdim, dtype);
}

Tensor nuclear_norm(const Tensor& self, bool keepdim) {
  return named_linalg_norm(self, "nuc", std::nullopt, keepdim, std::nullopt);
}

Tensor nuclear_norm_along(const Tensor& self, IntList dim, bool keepdim) {
  return opyard::linalg_matrix_norm(self, std::string_view("nuc"), dim, keepdim);
}

Tensor condition(const Tensor& self, std::optional<Scalar> p) {
  const double order = checked_matrix_order("p", p.value_or(2));
  (std::abs(order) == 2 ? linalg::check_matrices : linalg::check_square)("self", self, linalg::lapack_dtypes);
  if (self.numel() == 0) return condition_of_empty(self);
  if (std::abs(order) != 2) return condition_by_inverse(self, Scalar(order));
  const Tensor values = opyard::linalg_svdvals(self);
  const Tensor largest = opyard::select(values, -1, 0);
  const Tensor smallest = opyard::select(values, -1, -1);
  return order > 0 ? largest / smallest : smallest / largest;
}

Tensor named_condition(const Tensor& self, std::string_view p) {
  check_matrix_order("p", p);
  linalg::check_square("self", self);
  if (self.numel() == 0) return condition_of_empty(self);
  if (p == "fro") return condition_by_inverse(self, p);
  const Tensor values = opyard::linalg_svdvals(self);
  return opyard::sum(values, {-1}) * opyard::sum(opyard::reciprocal(values), {-1});
}

}  // namespace opyard::kernels::composite
