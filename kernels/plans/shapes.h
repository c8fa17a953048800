#pragma once

// The checks that many rules share, and the rules of the operators that only move elements. All throw
// ArgumentError.

#include <bitset>
#include <optional>
#include <string_view>

#include <opyard/kernel/dims.h>
#include <opyard/tensor/tensor.h>
#include <opyard/value/scalar.h>

namespace opyard::kernels {

/// `a + b * c`, for a size or an offset.
std::int64_t checked_sum(std::int64_t a, std::int64_t b, std::int64_t c = 1);

/// The product of `sizes`, which must not overflow.
std::int64_t count_of(IntList sizes);

/// Whether a number is in the range of `dtype`. A floating-point one takes NaN and the infinities.
bool is_in_range(Scalar value, ScalarType dtype);

/// Refuses a number that is not, but lets -255 to -1 wrap into uint8, as a factor or as in PyTorch's
/// factories.
void check_fits(std::string_view name, Scalar value, ScalarType dtype);

/// Refuses those too.
void check_sign(std::string_view name, Scalar value, ScalarType dtype);

/// A 0-dim CPU tensor that holds `value`, which must fit `dtype`.
Tensor checked_element(std::string_view name, Scalar value, ScalarType dtype);

/// Likewise, to be copied to all of `target`. As in PyTorch, a single half may overflow to infinity.
Tensor fill_element(std::string_view name, Scalar value, const Tensor& target);

/// The channels-last format in whose order the dimensions of `tensor` lie, or else Contiguous.
MemoryFormat apparent_format(const Tensor& tensor);

/// A new tensor with the shape of `self` and no gaps. Preserve keeps the strides of `self` if that has none
/// either, and otherwise their order.
Tensor make_like(const Tensor& self, ScalarType dtype, Device device,
                 MemoryFormat format = MemoryFormat::Preserve);

/// Whether `src` can be written to `self`.
void check_copy(const Tensor& self, const Tensor& src);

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
