#include "kernels/cpu/lapack_matrices.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>
#include <utility>

#include "kernels/cpu/tiles.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::cpu {
namespace {

/// Some of OpenBLAS's complex kernels read one column past the end of a matrix, so there is room for that.
Tensor padded_matrices(ScalarType dtype, IntList batch, std::int64_t rows, std::int64_t columns) {
  const Dims sizes = linalg::shape_of(batch, {rows, columns});
  check_size(sizes, dtype);
  const std::int64_t count = count_of(sizes);
  const Tensor storage = make_tensor({count == 0 ? 0 : checked_sum(count, rows)}, dtype);
  return make_view(storage, sizes, linalg::column_major(storage, batch, rows, columns).strides, 0);
}

template <class Real>
bool are_finite_numbers(const std::byte* first, const std::byte* end) {
  return std::all_of(reinterpret_cast<const Real*>(first), reinterpret_cast<const Real*>(end),
                     [](Real number) { return std::isfinite(number); });
}

template <class Real>
void negate_imaginary_parts(std::byte* first, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) reinterpret_cast<Real*>(first)[2 * i + 1] *= -1;
}

template <class Real>
void mirror_triangle(std::byte* matrix, std::int64_t n, std::int64_t parts, bool from_upper) {
  auto* const numbers = reinterpret_cast<Real*>(matrix);
  constexpr std::int64_t band = 16;  // Columns whose rows stay in the cache.
  for (std::int64_t first = 0; first < n; first += band) {
    for (std::int64_t row = first + 1; row < n; ++row) {
      for (std::int64_t column = first; column < std::min(first + band, row); ++column) {
        Real* from = numbers + (column * n + row) * parts;
        Real* to = numbers + (row * n + column) * parts;
        if (from_upper) std::swap(from, to);
        to[0] = from[0];
        if (parts == 2) to[1] = -from[1];
      }
    }
  }
}

}  // namespace

Tensor transposed_view(const Tensor& tensor) {
  Dims sizes(tensor.sizes());
  Dims strides(tensor.strides());
  const std::size_t last = sizes.size() - 1;
  std::swap(sizes[last - 1], sizes[last]);
  std::swap(strides[last - 1], strides[last]);
  return make_view(tensor, sizes, strides, tensor.storage_offset());
}

Tensor column_view(const Tensor& tensor) {
  return make_view(tensor, linalg::shape_of(tensor.sizes(), {1}), linalg::shape_of(tensor.strides(), {1}),
                   tensor.storage_offset());
}

Tensor corner_view(const Tensor& tensor, std::int64_t rows, std::int64_t columns) {
  return make_view(tensor, linalg::shape_of(batch_of(tensor), {rows, columns}), tensor.strides(),
                   tensor.storage_offset());
}

bool is_column_major(const Tensor& tensor) { return transposed_view(tensor).is_contiguous(); }

std::int64_t broadcast_position(IntList own, IntList batch, std::int64_t index) {
  std::int64_t position = 0;
  std::int64_t step = 1;
  for (std::size_t back = 1; back <= own.size(); ++back) {
    const std::int64_t size = batch[batch.size() - back];
    if (own[own.size() - back] > 1) {
      position += index % size * step;
      step *= size;
    }
    index /= size;
  }
  return position;
}

Matrices::Matrices(Tensor tensor)
    : tensor_(std::move(tensor)),
      data_(static_cast<std::byte*>(tensor_.raw_data())),
      rows_(tensor_.size(-2)),
      columns_(tensor_.size(-1)),
      count_(tensor_.numel() == 0 ? 0 : tensor_.numel() / (rows_ * columns_)),
      element_bytes_(static_cast<std::int64_t>(element_size(tensor_.dtype()))),
      is_double_(real_dtype(tensor_.dtype()) == ScalarType::Float64),
      is_complex_(is_complex(tensor_.dtype())) {}

Matrices::Matrices(ScalarType dtype, IntList batch, std::int64_t rows, std::int64_t columns)
    : Matrices(padded_matrices(dtype, batch, rows, columns)) {}

Matrices Matrices::reading(const Tensor& tensor) {
  return is_column_major(tensor) ? Matrices(tensor) : copy_of(tensor);
}

Matrices Matrices::copy_of(const Tensor& tensor) {
  Matrices copy(tensor.dtype(), batch_of(tensor), tensor.size(-2), tensor.size(-1));
  if (tensor.numel() > 0) copy_converting(copy.tensor_, tensor);
  return copy;
}

Matrices Matrices::result(const Tensor& out, bool may_refuse) {
  if (!may_refuse && !is_complex(out.dtype()) && is_column_major(out)) return Matrices(out);
  Matrices staged(out.dtype(), batch_of(out), out.size(-2), out.size(-1));
  staged.out_ = out;
  return staged;
}

Matrices Matrices::result(const Tensor& out, const Tensor& initial, bool may_refuse) {
  Matrices staged = result(out, may_refuse);
  if (out.numel() > 0) copy_converting(staged.tensor_, initial);
  return staged;
}

void Matrices::finish() const {
  if (out_.defined() && out_.numel() > 0) copy_converting(out_, tensor_);
}

double Matrices::products(std::int64_t depth) const {
  return static_cast<double>(rows_) * static_cast<double>(columns_) * static_cast<double>(depth);
}

std::int64_t Matrices::position_beside(const Matrices& other, std::int64_t index) const {
  if (count_ == other.count_) return index;
  return broadcast_position(batch_of(tensor_), batch_of(other.tensor_), index);
}

double Matrices::real(std::int64_t index, std::int64_t row, std::int64_t column) const {
  const std::byte* const place = element(index, row, column);
  return is_double_ ? *reinterpret_cast<const double*>(place) : *reinterpret_cast<const float*>(place);
}

void Matrices::check_finite(std::string_view name, Triangle part) const {
  const auto are_finite = is_double_ ? are_finite_numbers<double> : are_finite_numbers<float>;
  for (std::int64_t index = 0, end = count(); index < end; ++index) {
    for (std::int64_t column = 0; column < columns_; ++column) {
      OPYARD_CHECK(are_finite(element(index, part == Triangle::Lower ? column : 0, column),
                              element(index, part == Triangle::Upper ? column + 1 : rows_, column)),
                   "'{}' must be finite, but its matrix {} holds NaN or an infinity", name, index);
    }
  }
}

void Matrices::set_one(std::int64_t index, std::int64_t row, std::int64_t column) const {
  static constexpr double wide[] = {1, 0};
  static constexpr float narrow[] = {1, 0};
  std::memcpy(element(index, row, column), is_double_ ? static_cast<const void*>(wide) : narrow,
              element_bytes_);
}

void Matrices::keep(std::int64_t index, Triangle part) const {
  for (std::int64_t column = 0; column < columns_; ++column) {
    const std::int64_t first = part == Triangle::Lower ? 0 : column + 1;
    const std::int64_t end = part == Triangle::Lower ? std::min(column, rows_) : rows_;
    if (first < end) std::memset(element(index, first, column), 0, (end - first) * element_bytes_);
  }
}

void Matrices::conjugate(std::int64_t index) const {
  if (!is_complex_) return;
  (is_double_ ? negate_imaginary_parts<double> : negate_imaginary_parts<float>)((*this)[index],
                                                                                rows_ * columns_);
}

void Matrices::mirror(std::int64_t index, Triangle part) const {
  (is_double_ ? mirror_triangle<double> : mirror_triangle<float>)((*this)[index], rows_, is_complex_ ? 2 : 1,
                                                                  part == Triangle::Upper);
}

void check_lapack_info(const std::int32_t* info, std::int64_t count, std::string_view task, bool is_batch) {
  const std::int32_t* const failed =
      std::find_if(info, info + count, [](std::int32_t one) { return one != 0; });
  if (failed == info + count) return;
  const std::string matrix =
      is_batch ? "matrix " + std::to_string(failed - info) + " of the batch" : "the matrix";
  const auto is_about = [&](std::string_view word) { return task.find(word) != std::string_view::npos; };
  OPYARD_CHECK(*failed > 0, "{}: LAPACK refused its argument {} for {}", task, -std::int64_t{*failed},
               matrix);
  OPYARD_CHECK(!is_about("svd") && !is_about("eig"), "{}: the iteration did not converge for {}", task,
               matrix);
  OPYARD_CHECK(!is_about("lstsq"), "{}: {} does not have full rank. The default 'driver' takes any.", task,
               matrix);
  OPYARD_CHECK(!is_about("cholesky") || is_about("inverse"),
               "{}: {} is not positive-definite: its leading minor of order {} is not positive", task, matrix,
               *failed);
  OPYARD_FAIL("{}: {} is singular: element {} on the diagonal of its factor is zero", task, matrix, *failed);
}

}  // namespace opyard::kernels::cpu
