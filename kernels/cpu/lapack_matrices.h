#pragma once

// Batches of matrices as LAPACK takes them: dense and column-major.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "kernels/plans/linalg.h"

namespace opyard::kernels::cpu {

enum class Triangle : std::uint8_t { Lower, Upper, Both };

inline Triangle triangle_of(bool upper) { return upper ? Triangle::Upper : Triangle::Lower; }

/// A view with the last two dimensions swapped. It is column-major if `tensor` is contiguous.
Tensor transposed_view(const Tensor& tensor);
/// A view with one more dimension, so that each vector is a matrix of one column.
Tensor column_view(const Tensor& tensor);
/// A view of the first rows and columns of each matrix.
Tensor corner_view(const Tensor& tensor, std::int64_t rows, std::int64_t columns);

bool is_column_major(const Tensor& tensor);

/// The position in the batch `own` of what broadcasts to the position `index` in `batch`.
std::int64_t broadcast_position(IntList own, IntList batch, std::int64_t index);

class Matrices {
 public:
  /// New ones, whose elements are not set.
  Matrices(ScalarType dtype, IntList batch, std::int64_t rows, std::int64_t columns);

  /// To be read only, since it is `tensor` itself if that has the right strides.
  static Matrices reading(const Tensor& tensor);
  /// To be overwritten.
  static Matrices copy_of(const Tensor& tensor);
  /// Where to compute `out`, which `finish` then completes. With `may_refuse`, that is the first write to it.
  static Matrices result(const Tensor& out, bool may_refuse = false);
  /// Likewise, and it starts as `initial`, which broadcasts.
  static Matrices result(const Tensor& out, const Tensor& initial, bool may_refuse = false);
  void finish() const;

  const Tensor& tensor() const { return tensor_; }
  std::int64_t rows() const { return rows_; }
  std::int64_t columns() const { return columns_; }
  /// How many there are, or 0 if they are empty.
  std::int64_t count() const { return count_; }
  /// The rows times the columns times `depth`: about the multiplications that work on one takes.
  double products(std::int64_t depth) const;

  std::byte* operator[](std::int64_t index) const { return element(index, 0, 0); }
  std::byte* element(std::int64_t index, std::int64_t row, std::int64_t column) const {
    return data_ + ((index * columns_ + column) * rows_ + row) * element_bytes_;
  }
  /// The index of the one that broadcasts to the matrix `index` of `other`.
  std::int64_t position_beside(const Matrices& other, std::int64_t index) const;

  /// The real part of an element.
  double real(std::int64_t index, std::int64_t row, std::int64_t column) const;
  /// Refuses NaN and infinities in that part of the argument `name`.
  void check_finite(std::string_view name, Triangle part = Triangle::Both) const;

  // These change one matrix.
  void set_one(std::int64_t index, std::int64_t row, std::int64_t column) const;
  /// Makes zeros of all but that triangle, which has the diagonal.
  void keep(std::int64_t index, Triangle part) const;
  void conjugate(std::int64_t index) const;
  /// Makes it Hermitian, from that triangle.
  void mirror(std::int64_t index, Triangle part) const;

 private:
  explicit Matrices(Tensor tensor);

  Tensor tensor_;
  Tensor out_;  ///< Undefined unless `finish` has to copy.
  std::byte* data_;
  std::int64_t rows_;
  std::int64_t columns_;
  std::int64_t count_;
  std::int64_t element_bytes_;
  bool is_double_;
  bool is_complex_;
};

/// Throws the ArgumentError for the first of these results of LAPACK that is not 0. `task` is a name such as
/// "linalg.inv", which says what they mean.
void check_lapack_info(const std::int32_t* info, std::int64_t count, std::string_view task, bool is_batch);

}  // namespace opyard::kernels::cpu
