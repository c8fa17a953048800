#include "kernels/plans/shapes.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <opyard/kernel/check.h>
#include <opyard/kernel/tensor_spec.h>
#include <opyard/tensor/memory.h>

#include "kernels/plans/scalar_cast.h"

namespace opyard::kernels {
namespace {

/// The largest finite number of a floating-point type.
template <class T>
constexpr double largest = std::numeric_limits<T>::max();
template <>
constexpr double largest<Float16> = 0x1.FFCp15;
template <>
constexpr double largest<BFloat16> = 0x1.FEp127;
template <>
constexpr double largest<Float8E4M3FN> = 448;
template <>
constexpr double largest<Float8E5M2> = 57344;

template <class T>
bool holds(Scalar value) {
  const double real = value.to_complex().real();
  const double imag = value.to_complex().imag();
  if constexpr (std::same_as<T, bool>) {
    return true;
  } else if constexpr (detail::ComplexLike<T>) {
    return holds<typename T::value_type>(real) && holds<typename T::value_type>(imag);
  } else if constexpr (std::integral<T>) {
    using Limits = std::numeric_limits<T>;
    if (value.exceeds_int64()) return std::same_as<T, std::uint64_t>;
    if (value.is_int()) return std::in_range<T>(value.to_int());
    return imag == 0 && real >= double{Limits::min()} && real < static_cast<double>(Limits::max()) + 1;
  } else {
    if (imag != 0) return false;
    return std::isinf(real) ? !std::same_as<T, Float8E4M3FN>
                            : std::isnan(real) || std::abs(real) <= largest<T>;
  }
}

bool is_unsigned(ScalarType dtype) {
  return visit_dtype<dtypes::all>(dtype,
                                  []<class T>() { return std::is_unsigned_v<T> && !std::same_as<T, bool>; });
}

bool is_negative(Scalar value) { return value.to_complex().real() < 0; }

[[noreturn]] void refuse_misfit(std::string_view name, Scalar value, ScalarType dtype) {
  if (!value.is_complex() && !value.exceeds_int64()) value = value.to_double();
  OPYARD_FAIL("'{}' is {}, which does not fit {}", name, value, dtype);
}

bool is_in_order(IntList sizes, IntList strides, IntList innermost_first) {
  if (std::ranges::count(sizes, 0) > 0 || strides[1] == 0) return false;
  std::uint64_t reach = 0;
  for (const std::int64_t dim : innermost_first) {
    const auto stride = static_cast<std::uint64_t>(strides[dim]);
    // A batch of single elements is in every order, and counts as row-major.
    if (stride < reach || (dim == 0 && std::cmp_equal(reach, strides[1]))) return false;
    reach = stride * sizes[dim];
  }
  return true;
}

}  // namespace

std::int64_t checked_sum(std::int64_t a, std::int64_t b, std::int64_t c) {
  std::int64_t sum = 0;
  if (__builtin_mul_overflow(b, c, &sum) || __builtin_add_overflow(a, sum, &sum)) {
    OPYARD_FAIL("a size, a stride or the offset of the result overflows 64 bits");
  }
  return sum;
}

std::int64_t count_of(IntList sizes) {
  std::int64_t count = 1;
  for (const std::int64_t size : sizes) count = checked_sum(0, count, size);
  return count;
}

void check_size(IntList size, ScalarType dtype) {
  OPYARD_CHECK(size.size() <= max_dims, "'size' has {} dimensions, and the limit is {}", size.size(),
               max_dims);
  auto bytes = static_cast<std::int64_t>(element_size(dtype));
  for (const std::int64_t length : size) {
    OPYARD_CHECK(length >= 0, "'size' is {}, but no size can be negative", size);
    OPYARD_CHECK(!__builtin_mul_overflow(bytes, std::max<std::int64_t>(length, 1), &bytes),
                 "'size' is {}, which overflows a 64-bit count of bytes", size);
  }
}

bool is_in_range(Scalar value, ScalarType dtype) {
  return visit_dtype<dtypes::all>(dtype, [&]<class T>() { return holds<T>(value); });
}

void check_fits(std::string_view name, Scalar value, ScalarType dtype) {
  const bool may_wrap = value.is_int() && is_negative(value) && is_unsigned(dtype);
  if (!is_in_range(may_wrap ? Scalar(0 - static_cast<std::uint64_t>(value.to_int())) : value, dtype))
    refuse_misfit(name, value, dtype);
}

void check_sign(std::string_view name, Scalar value, ScalarType dtype) {
  if (is_negative(value) && is_unsigned(dtype)) refuse_misfit(name, value, dtype);
}

Tensor checked_element(std::string_view name, Scalar value, ScalarType dtype) {
  check_fits(name, value, dtype);
  Tensor element = make_tensor({}, dtype);
  visit_dtype<dtypes::all>(dtype, [&]<class T>() { *element.data<T>() = scalar_cast<T>(value); });
  return element;
}

ScalarType fill_dtype(ScalarType dtype, std::int64_t numel) {
  return numel == 1 && dtype != computed_dtype(dtype) ? ScalarType::Float64 : dtype;
}

MemoryFormat apparent_format(IntList sizes, IntList strides) {
  if (sizes.size() == 4 && is_in_order(sizes, strides, {1, 3, 2, 0})) return MemoryFormat::ChannelsLast;
  if (sizes.size() == 5 && is_in_order(sizes, strides, {1, 4, 3, 2, 0})) return MemoryFormat::ChannelsLast3d;
  return MemoryFormat::Contiguous;
}

MemoryFormat apparent_format(const Tensor& tensor) {
  return apparent_format(tensor.sizes(), tensor.strides());
}

Tensor make_like(const Tensor& self, ScalarType dtype, Device device, MemoryFormat format) {
  if (format != MemoryFormat::Preserve) return TensorSpec(self.sizes(), dtype, device, format).allocate();
  TensorSpec result(self);
  result.dtype = dtype;
  result.device = device;
  return result.allocate();
}

}  // namespace opyard::kernels
