#pragma once

// What all indexing by tensors comes down to: elements of a table that an index picks.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <opyard/kernel/element.h>

#include "kernels/plans/indexing.h"
#include "kernels/plans/scalar_math.h"

namespace opyard::kernels {

/// Indices into one dimension.
struct Bounds {
  std::string_view name;
  std::size_t dim;
  std::int64_t size;
  bool wraps = false;  ///< Whether a negative index counts from the end.
};

/// Elements of a tensor, arranged in a shape that is not empty. The one at a position lies at the offset that
/// `strides` gives, plus `step` times the index that `index_strides` gives. Every index is within bounds.
struct Selection {
  Dims sizes;
  Dims strides;  ///< 0 in the dimensions that only the index moves along.
  Tensor index;  ///< int64.
  Dims index_strides;
  std::int64_t step;
};

/// The strides of a tensor that has `ndim` dimensions, where 0 and 1 count as the same.
Dims strides_in(const Tensor& tensor, std::size_t ndim);

// In these `index` is contiguous int64, and may have size 1 where the selection is larger.

/// What `gather` reads and `scatter` writes.
Selection select_along(const Tensor& table, std::size_t dim, IntList sizes, const Tensor& index);
/// What `index_select` reads.
Selection select_slices(const Tensor& table, std::size_t dim, IntList sizes, const Tensor& index);
/// What `embedding` reads.
Selection select_rows(const Tensor& table, IntList sizes, const Tensor& index);
/// What `index` reads and `index_put` writes, once the subscripts are folded into `offsets`.
Selection select_by(const Tensor& table, const Subscripts& subscripts, const Tensor& offsets);

[[noreturn]] void refuse_short_source(std::int64_t picked, std::int64_t available);

/// What an element becomes when `value` lands in it, in any mode but Replace. Mean only adds.
template <class T>
OPYARD_HOST_DEVICE T merged(ScatterMode mode, T element, T value) {
  using M = ScalarMath<Computed<T>>;
  if (mode == ScatterMode::Product) return T(M::mul(element, value));
  if (mode != ScatterMode::Max && mode != ScatterMode::Min) return T(M::add(element, value));
  const bool wins = mode == ScatterMode::Max ? element < value : value < element;
  return wins || M::is_nan(value) ? value : element;
}

/// The mean of a sum of `terms`, which integers round down.
template <class T>
constexpr T mean_of(T sum, std::int64_t terms) {
  if (terms < 2) return sum;
  if constexpr (std::integral<T>) {
    return static_cast<T>(sum / terms - (sum % terms < 0 ? 1 : 0));
  } else {
    return T(sum / static_cast<Computed<T>>(terms));
  }
}

}  // namespace opyard::kernels
