#pragma once

// The checks that many rules share, and the rules of the operators that only move elements. All throw
// ArgumentError.

#include <bitset>
#include <optional>
#include <string_view>

#include <opyard/tensor/tensor.h>
#include <opyard/value/scalar.h>

#include "kernels/plans/dims.h"

namespace opyard::kernels {

/// The index of the dimension `dim`, which counts from the end if negative. A 0-dim tensor takes 0 and -1.
std::size_t checked_dim(std::string_view op, std::string_view name, std::int64_t dim, std::int64_t ndim);

/// The dimensions that a list names, each at most once.
std::bitset<max_dims> checked_dims(std::string_view op, std::string_view name, IntList dims,
                                   std::int64_t ndim);

/// Refuses a result of more than `max_dims` dimensions.
void check_rank(std::string_view op, std::size_t ndim);

/// Refuses an argument whose shape is not `sizes`.
void check_shape(std::string_view op, std::string_view name, const Tensor& tensor, IntList sizes);

/// Refuses two arguments that differ in dtype.
void check_same_dtype(std::string_view op, std::string_view name, const Tensor& tensor,
                      std::string_view other_name, const Tensor& other);

/// Whether the shape `from` stretches to the shape `to`.
bool broadcasts_to(IntList from, IntList to);

/// Widens `shape` to that to which it and `other` broadcast. Returns false, and leaves it alone, if there is
/// none.
bool broadcast_with(Dims& shape, IntList other);

/// `a + b * c`, for a size or an offset.
std::int64_t checked_sum(std::string_view op, std::int64_t a, std::int64_t b, std::int64_t c = 1);

/// The product of `sizes`, which must not overflow.
std::int64_t count_of(std::string_view op, IntList sizes);

/// Whether a number is in the range of `dtype`. A floating-point one takes NaN and the infinities.
bool is_in_range(Scalar value, ScalarType dtype);

/// Refuses a number that is not, but lets -255 to -1 wrap into uint8, as a factor or as in PyTorch's
/// factories.
void check_fits(std::string_view op, std::string_view name, Scalar value, ScalarType dtype);

/// Refuses those too.
void check_sign(std::string_view op, std::string_view name, Scalar value, ScalarType dtype);

/// A 0-dim CPU tensor that holds `value`, which must fit `dtype`.
Tensor checked_element(std::string_view op, std::string_view name, Scalar value, ScalarType dtype);

/// Likewise, to be copied to all of `target`. As in PyTorch, a single half may overflow to infinity.
Tensor fill_element(std::string_view op, std::string_view name, Scalar value, const Tensor& target);

/// The channels-last format in whose order the dimensions of `tensor` lie, or else Contiguous.
MemoryFormat apparent_format(const Tensor& tensor);

/// A new tensor with the shape of `self` and no gaps. Preserve keeps the strides of `self` if that has none
/// either, and otherwise their order.
Tensor make_like(std::string_view op, const Tensor& self, ScalarType dtype, Device device,
                 MemoryFormat format = MemoryFormat::Preserve);

/// Whether `src` can be written to `self`.
void check_copy(std::string_view op, const Tensor& self, const Tensor& src);

/// How to read `flip(self, dims)` from `self`, which has elements: strides that may be negative, and a start.
struct FlippedLayout {
  Dims strides;
  std::int64_t offset;
};
FlippedLayout flipped_layout(const Tensor& self, IntList dims);

enum class Triangle : std::uint8_t { Lower, Upper };

namespace meta {

Tensor flip(const Tensor& self, IntList dims);
Tensor tril(const Tensor& self, std::int64_t diagonal);
Tensor triu(const Tensor& self, std::int64_t diagonal);

}  // namespace meta
}  // namespace opyard::kernels
