#include "inspect/samples/matrices.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <span>
#include <string>

#include <opyard/base/error.h>
#include <opyard/tensor/memory.h>

namespace opyard::samples {
namespace {

using MatrixElement = std::complex<double>;

/// One row-major matrix of zeros, which is then drawn in place.
class DrawnMatrix {
 public:
  DrawnMatrix(Draw& draw, std::span<MatrixElement> elements, std::int64_t columns, bool is_complex)
      : draw_(&draw),
        elements_(elements),
        rows_(std::ssize(elements) / columns),
        columns_(columns),
        is_complex_(is_complex) {}

  void fill(MatrixKind kind) {
    if (kind == MatrixKind::Triangular || kind == MatrixKind::Factor) {
      fill_dominant(kind == MatrixKind::Factor);
      return;
    }
    const std::int64_t k = std::min(rows_, columns_);
    const Shape order = draw_->permutation(k);
    for (std::int64_t i = 0; i < k; ++i) {
      const double value = 1 + (order[i] + 0.4 * draw_->fraction()) * 4 / std::max<std::int64_t>(k, 8);
      at(i, i) = kind != MatrixKind::Positive && draw_->chance(0.5) ? -value : value;
      // Otherwise the determinant would be real, and its logarithm on a branch cut.
      if (kind == MatrixKind::Regular) at(i, i) *= direction();
    }
    for (int round = 0; round < 4; ++round) {
      const std::vector<MatrixElement> normal = unit_vector(rows_);
      reflect(normal, /*on_left=*/true);
      reflect(kind == MatrixKind::Regular ? unit_vector(columns_) : normal, /*on_left=*/false);
    }
    for (std::int64_t i = 0; i < k && kind != MatrixKind::Regular; ++i) {
      for (std::int64_t j = 0; j < i; ++j) at(j, i) = std::conj(at(i, j));
      at(i, i) = at(i, i).real();
    }
  }

 private:
  MatrixElement& at(std::int64_t row, std::int64_t column) { return elements_[row * columns_ + column]; }

  /// Each part is from 0.25 to 1 in magnitude.
  MatrixElement number() {
    const auto part = [&] {
      const double size = 0.25 + 0.75 * draw_->fraction();
      return draw_->chance(0.5) ? size : -size;
    };
    return {part(), is_complex_ ? part() : 0};
  }

  MatrixElement direction() {
    const MatrixElement any = number();
    return any / std::abs(any);
  }

  void fill_dominant(bool is_positive) {
    for (MatrixElement& element : elements_) element = number() / std::sqrt(2.0 * columns_);
    for (std::int64_t i = 0; i < std::min(rows_, columns_); ++i) {
      at(i, i) = is_positive ? 1 : direction();
      at(i, i) *= 1 + draw_->fraction();
    }
  }

  std::vector<MatrixElement> unit_vector(std::int64_t length) {
    std::vector<MatrixElement> vector(length);
    double square = 0;
    for (MatrixElement& element : vector) square += std::norm(element = number());
    for (MatrixElement& element : vector) element /= std::sqrt(square);
    return vector;
  }

  /// Multiplies by `1 - 2 normal adjoint(normal)`.
  void reflect(const std::vector<MatrixElement>& normal, bool on_left) {
    for (std::int64_t line = 0; line < (on_left ? columns_ : rows_); ++line) {
      const auto element = [&](std::int64_t i) -> MatrixElement& {
        return on_left ? at(i, line) : at(line, i);
      };
      const auto along = [&](std::int64_t i) { return on_left ? normal[i] : std::conj(normal[i]); };
      MatrixElement share = 0;
      for (std::int64_t i = 0; i < std::ssize(normal); ++i) share += std::conj(along(i)) * element(i);
      for (std::int64_t i = 0; i < std::ssize(normal); ++i) element(i) -= 2.0 * share * along(i);
    }
  }

  Draw* draw_;
  std::span<MatrixElement> elements_;
  std::int64_t rows_;
  std::int64_t columns_;
  bool is_complex_;
};

/// It takes one number of `draw`, so that later draws do not depend on the sizes.
Draw draw_for_elements(Draw& draw) { return Draw(draw.integer(0, 1 << 30), /*smooth=*/true); }

}  // namespace

MatrixKind matrix_kind_named(std::string_view name) {
  constexpr std::string_view names[] = {"regular", "hermitian", "positive", "triangular", "factor"};
  const auto* const found = std::ranges::find(names, name);
  if (found != std::end(names)) return static_cast<MatrixKind>(found - names);
  throw Error("'kind' must be regular, hermitian, positive, triangular or factor, not " + std::string(name));
}

Tensor draw_matrices(Draw& draw, const Shape& shape, const Shape& view, ScalarType dtype, MatrixKind kind) {
  // The work grows with the cube of a side.
  if (draw.is_steered() && !shape.empty() && count_of(shape) * std::ranges::max(shape) > 1 << 20)
    throw NoCall();
  std::vector<MatrixElement> elements(count_of(shape));
  const bool is_hermitian = kind == MatrixKind::Hermitian || kind == MatrixKind::Positive;
  if (shape.size() < 2 || count_of(view) != count_of(shape) ||
      (is_hermitian && shape.back() != shape.end()[-2]))
    throw Error("there are no such matrices of the shape " + to_string(IntList(shape)));
  Draw own = draw_for_elements(draw);
  const std::size_t size = shape.back() * shape.end()[-2];
  for (std::size_t first = 0; first < elements.size(); first += size)
    DrawnMatrix(own, std::span(elements).subspan(first, size), shape.back(), is_complex(dtype)).fill(kind);

  std::vector<double> real_parts(elements.size());
  std::ranges::transform(elements, real_parts.begin(), [](MatrixElement element) { return element.real(); });
  Tensor tensor = draw.tensor(view, dtype, real_parts);
  if (!is_complex(dtype)) return tensor;
  const Tensor whole = make_tensor(view, dtype);
  if (dtype == ScalarType::Complex128) {
    std::ranges::copy(elements, whole.data<MatrixElement>());
  } else {
    std::ranges::transform(elements, whole.data<std::complex<float>>(),
                           [](MatrixElement element) { return std::complex<float>(element); });
  }
  copy_into(tensor, whole);
  return tensor;
}

Tensor draw_pivots(Draw& draw, const Shape& shape, std::int64_t rows) {
  std::vector<double> swaps(count_of(shape));
  Draw own = draw_for_elements(draw);
  for (std::int64_t i = 0; i < std::ssize(swaps); ++i)
    swaps[i] = static_cast<double>(own.integer(shape.empty() ? 1 : i % shape.back() + 1, rows));
  return draw.tensor(shape, ScalarType::Int32, swaps, Strides::Contiguous);
}

}  // namespace opyard::samples
