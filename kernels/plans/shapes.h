#pragma once

// What many plans share about sizes, numbers that must fit a dtype, and memory formats. All throw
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

/// Refuses the shape of a result if a size is negative, or its bytes cannot be counted.
void check_size(IntList size, ScalarType dtype);

/// Whether a number is in the range of `dtype`. A floating-point one takes NaN and the infinities.
bool is_in_range(Scalar value, ScalarType dtype);

/// Refuses a number that is not, but lets -255 to -1 wrap into uint8, as a factor or as in PyTorch's
/// factories.
void check_fits(std::string_view name, Scalar value, ScalarType dtype);

/// Refuses those too.
void check_sign(std::string_view name, Scalar value, ScalarType dtype);

/// Both checks, for a number that is to be written.
inline void check_value(std::string_view name, Scalar value, ScalarType dtype) {
  check_sign(name, value, dtype);
  check_fits(name, value, dtype);
}

/// The dtype that a number must fit to fill `numel` elements. As in PyTorch, a single half may overflow to
/// infinity.
ScalarType fill_dtype(ScalarType dtype, std::int64_t numel);

/// A 0-dim CPU tensor that holds `value`, which must fit `dtype`.
Tensor checked_element(std::string_view name, Scalar value, ScalarType dtype);

/// The channels-last format that has the order of these strides, or else Contiguous.
MemoryFormat apparent_format(const Tensor& tensor);
MemoryFormat apparent_format(IntList sizes, IntList strides);

/// A new, dense tensor with the shape of `self`. Preserve keeps the strides of `self` if that is dense
/// too, and otherwise their order.
Tensor make_like(const Tensor& self, ScalarType dtype, Device device,
                 MemoryFormat format = MemoryFormat::Preserve);

}  // namespace opyard::kernels
