#pragma once

// What all indexing by tensors comes down to: elements of a table that tensors of positions pick.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <opyard/kernel/dims.h>
#include <opyard/kernel/element.h>

#include "kernels/plans/scalar_math.h"
#include "kernels/plans/strided.h"

namespace opyard::kernels {

/// The size of a dimension, where a 0-dim tensor counts as a vector of one element.
inline std::int64_t extent_of(const Tensor& tensor, std::size_t dim) {
  return tensor.dim() == 0 ? 1 : tensor.sizes()[dim];
}

inline std::int64_t stride_along(const Strided& table, std::size_t dim) {
  return table.strides.empty() ? 0 : table.strides[dim];
}

/// Positions along one dimension of a table. They are int64 or int32, of any strides.
struct Subscript {
  const Tensor* positions;
  std::size_t dim;
};

/// Elements of a table, arranged in a shape. It holds for any strides of the table, and borrows its
/// positions, whose bounds nobody has checked.
struct Selection {
  static constexpr std::int64_t no_dim = -1;

  // NOLINTNEXTLINE(modernize-use-equals-default): that would have `Selection{}` clear every subscript.
  Selection() noexcept {}

  std::span<const Subscript> subscripts() const { return {list, count}; }
  bool is_empty() const;
  /// The strides of `table` in the shape: 0 where only the positions move.
  Dims strides_of(const Strided& table) const;
  /// Those of positions, which broadcast to the first `positions_end` dimensions.
  Dims strides_of_positions(const Tensor& positions) const;
  /// Whether it has room for picking an element twice.
  bool may_repeat() const;

  Dims sizes;
  Dims table_dims;  ///< For each of `sizes`, the dimension of the table that it moves along, or `no_dim`.
  std::size_t positions_end = 0;
  std::string_view name;  ///< Of the argument that holds the positions.
  bool wraps = false;     ///< Whether a negative position counts from the end.
  std::size_t count = 0;
  Subscript list[max_dims];
};

/// What becomes of the values that land in one element.
enum class ScatterMode : std::uint8_t { Replace, Sum, Product, Mean, Max, Min };

/// A backend's loops over one selection, which is not empty and has been checked against the bounds of a
/// table. They take any table of that shape.
class Picker {
 public:
  /// Fills `out`, which has the shape of the selection and the dtype of `table`.
  virtual void take(const Strided& out, const Strided& table) const = 0;
  /// Merges such values into `table`. Those that meet do so in row-major order. Mean only adds.
  virtual void put(const Strided& table, const Strided& values, ScatterMode mode) const = 0;

  /// Converts too.
  virtual void copy(IntList sizes, const Strided& target, const Strided& source) const = 0;
  /// Replaces each of `size` adjacent sums by its `mean_of`. The counts are int64.
  virtual void divide(const Strided& sums, const Strided& counts, std::int64_t size) const = 0;

  // What these two return lasts until the same one is called again.
  virtual void* element(Scalar value, ScalarType dtype) = 0;
  /// With `is_sparse`, little of it will be touched.
  virtual void* workspace(std::int64_t bytes, bool is_sparse) = 0;

 protected:
  ~Picker() = default;
};

/// Merges values into `table` as the scatter operators do. It takes workspace for a mean, and for a sum or a
/// product of halves that may meet, which is rounded once.
void merge_values(Picker& picker, const Selection& selection, const Tensor& table, const Strided& values,
                  ScatterMode mode, bool include_self);

[[noreturn]] void refuse_index(std::string_view name, std::int64_t index, std::size_t dim, std::int64_t size);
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
  if constexpr (std::integral<T>) {
    if (terms < 2) return sum;
    return static_cast<T>(sum / terms - (sum % terms < 0 ? 1 : 0));
  } else {
    // With no branch, which would be hard to predict.
    return T(sum / static_cast<Computed<T>>(terms + (terms == 0 ? 1 : 0)));
  }
}

}  // namespace opyard::kernels
