// Vector norms of any order on any backend, and the operators that scale by them.

#include "kernels/plans/vector_norms.h"

#include <cmath>

#include <aten/kernels/vector_norms.h>
#include <opyard/aten/ops/abs.h>
#include <opyard/aten/ops/amax.h>
#include <opyard/aten/ops/amin.h>
#include <opyard/aten/ops/isinf.h>
#include <opyard/aten/ops/linalg_vector_norm.h>
#include <opyard/aten/ops/logical_or.h>
#include <opyard/aten/ops/masked_fill.h>
#include <opyard/aten/ops/norm_except_dim.h>
#include <opyard/aten/ops/pow.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/sqrt.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/view.h>
#include <opyard/aten/ops/where.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/promotion.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/precision.h"

namespace opyard::kernels::composite {
namespace {

/// The norms of a finite order other than 0. Each line is first scaled so that its largest power is near 1.
Tensor norms_by_powers(const Tensor& magnitudes, double order, IntList dims) {
  const auto total = [&](const Tensor& terms) { return opyard::sum(terms, dims, /*keepdim=*/true); };
  if (order == 1 || magnitudes.numel() == 0) return total(magnitudes);
  if (order == 2) {
    const Tensor scale = unit_scale(magnitudes, dims, 0);  // Exact, so that 5 and 12 give 13.
    const Tensor scaled = magnitudes * scale;
    return opyard::sqrt(total(scaled * scaled)) / scale;
  }
  // The powers of these orders lie nearer to 1 than their bases do.
  if (std::abs(order) < 1) return opyard::pow(total(opyard::pow(magnitudes, order)), 1 / order);
  const Tensor peak = order > 0 ? opyard::amax(magnitudes, dims, true) : opyard::amin(magnitudes, dims, true);
  const Tensor unit = opyard::masked_fill(peak, opyard::logical_or(peak == 0, opyard::isinf(peak)), 1);
  return opyard::pow(total(opyard::pow(magnitudes / unit, order)), 1 / order) * unit;
}

/// The sum or the norm of each slice along `dim` is that over these dimensions of `with_a_spare_dim(tensor)`.
Dims dims_of_slices(const Tensor& tensor, std::size_t dim) {
  Dims others;
  for (std::size_t i = 0; i < std::max<std::size_t>(tensor.sizes().size(), 2); ++i) {
    if (i != dim) others.push_back(static_cast<std::int64_t>(i));
  }
  return others;
}

/// A vector as a column, since an empty list of dimensions would name them all.
Tensor with_a_spare_dim(const Tensor& tensor) {
  return tensor.dim() < 2 ? opyard::reshape(tensor, {tensor.numel(), 1}) : tensor;
}

/// The shape of `tensor`, with 1 for each dimension but `dim`.
Dims one_for_each_slice(const Tensor& tensor, std::size_t dim) {
  Dims sizes(tensor.sizes().size(), 1);
  if (!sizes.empty()) sizes[dim] = tensor.sizes()[dim];
  return sizes;
}

Tensor slice_norms(const Tensor& tensor, Scalar order, std::size_t dim) {
  const Dims dims = dims_of_slices(tensor, dim);
  return opyard::view(opyard::linalg_vector_norm(with_a_spare_dim(tensor), order, IntList(dims)),
                      one_for_each_slice(tensor, dim));
}

}  // namespace

Tensor vector_norm(const Tensor& self, Scalar ord, std::optional<IntList> dim, bool keepdim,
                   std::optional<ScalarType> dtype) {
  const TensorSpec result = plan_vector_norm(self, ord, dim, keepdim, dtype).result;
  const double order = ord.to_double();
  const IntList dims = dim.value_or(IntList());
  if (order == 0) return as(opyard::sum(self != 0, dims, keepdim), result.dtype);
  const Tensor magnitudes = opyard::abs(as(self, promote(self.dtype(), computed_dtype(result.dtype))));
  if (!std::isinf(order)) return packed(norms_by_powers(magnitudes, order, dims), result.sizes, result.dtype);
  return as(order > 0 ? opyard::amax(magnitudes, dims, keepdim) : opyard::amin(magnitudes, dims, keepdim),
            result.dtype);
}

Tensor norm(const Tensor& self, Scalar p) { return opyard::linalg_vector_norm(self, p); }

Tensor norm(const Tensor& self, std::optional<Scalar> p, ScalarType dtype) {
  return opyard::linalg_vector_norm(self, p.value_or(2), OptionalIntList(), false, dtype);
}

Tensor norm(const Tensor& self, std::optional<Scalar> p, IntList dim, bool keepdim) {
  return opyard::linalg_vector_norm(self, p.value_or(2), dim, keepdim);
}

Tensor norm(const Tensor& self, std::optional<Scalar> p, IntList dim, bool keepdim, ScalarType dtype) {
  return opyard::linalg_vector_norm(self, p.value_or(2), dim, keepdim, dtype);
}

Tensor frobenius_norm(const Tensor& self, IntList dim, bool keepdim) {
  OPYARD_CHECK(dim.size() <= 2, "'dim' is {}, but may name at most two dimensions", dim);
  return opyard::linalg_vector_norm(self, 2, dim, keepdim);
}

Tensor dist(const Tensor& self, const Tensor& other, Scalar p) {
  return opyard::linalg_vector_norm(self - other, p);
}

Tensor renorm(const Tensor& self, Scalar p, std::int64_t dim, Scalar maxnorm) {
  check_dtype("self", self.dtype(), dtypes::floating | dtypes::complex);
  OPYARD_CHECK(self.dim() >= 2, "'self' must have at least two dimensions, but has shape {}", self.sizes());
  OPYARD_CHECK(!p.is_complex() && p.to_double() > 0, "'p' must be positive, but it is {}", p);
  OPYARD_CHECK(!maxnorm.is_complex() && maxnorm.to_double() >= 0, "'maxnorm' must be 0 or more, but it is {}",
               maxnorm);
  const Tensor x = widened(self);
  const Tensor norms = slice_norms(x, p, checked_dim("dim", dim, self.dim()));
  const Tensor factors = opyard::where(norms > maxnorm, maxnorm / (norms + renorm_margin), 1);
  return packed(x * factors, self.sizes(), self.dtype());
}

Tensor norm_except_dim(const Tensor& v, std::int64_t pow, std::int64_t dim) {
  if (dim == -1) return opyard::linalg_vector_norm(v, pow);
  return slice_norms(v, pow, checked_dim("dim", dim, v.dim()));
}

Tensor weight_norm(const Tensor& v, const Tensor& g, std::int64_t dim) {
  check_dtype("v", v.dtype(), dtypes::floating);
  check_dtype("g", g.dtype(), dtypes::floating);
  const Tensor x = widened(v);
  return as(x * (g / opyard::norm_except_dim(x, 2, dim)), promote(v.dtype(), g.dtype()));
}

std::tuple<Tensor, Tensor> weight_norm_interface(const Tensor& v, const Tensor& g, std::int64_t dim) {
  check_same_dtype("v", v, "g", g);
  const std::size_t along = checked_dim("dim", dim, v.dim());
  check_slice_numbers("g", g, v, along);
  const Tensor gains = opyard::reshape(g, one_for_each_slice(v, along));
  const Tensor x = widened(v);
  const Tensor norms = slice_norms(x, 2, along);
  return {packed(x * (gains / norms), v.sizes(), v.dtype()), opyard::view(norms, g.sizes())};
}

std::tuple<Tensor, Tensor> weight_norm_backward(const Tensor& grad_w, const Tensor& saved_v,
                                                const Tensor& saved_g, const Tensor& saved_norms,
                                                std::int64_t dim) {
  const std::size_t along = check_weight_norm_backward(grad_w, saved_v, saved_g, saved_norms, dim);
  const Tensor gains = opyard::reshape(saved_g, one_for_each_slice(saved_v, along));
  const Tensor norms = opyard::reshape(saved_norms, gains.sizes());
  const Tensor grad = widened(grad_w);
  const Dims dims = dims_of_slices(saved_v, along);
  const Tensor products = opyard::sum(with_a_spare_dim(grad * saved_v), IntList(dims));
  const Tensor of_g = opyard::view(products, norms.sizes()) / norms;
  const Tensor of_v = (grad - saved_v * (of_g / norms)) * (gains / norms);
  return {packed(of_v, saved_v.sizes(), saved_v.dtype()), packed(of_g, saved_g.sizes(), saved_g.dtype())};
}

}  // namespace opyard::kernels::composite
