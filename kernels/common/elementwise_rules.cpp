#include <cmath>
#include <limits>

#include <opyard/tensor/memory.h>

#include "kernels/common/meta.h"
#include "kernels/common/promotion.h"
#include "kernels/common/refuse.h"
#include "kernels/common/scalar_cast.h"
#include "kernels/common/strides.h"

namespace opyard::kernels::meta {
namespace {

/// A result with the shape of `self`, and its dimensions in the same order in memory.
Tensor unary_result(const Tensor& self, ScalarType dtype) {
  if (self.is_contiguous()) return make_tensor(self.sizes(), dtype, self.device());
  const Dims strides[] = {broadcast_strides(self, self.sizes().size())};
  return make_ordered_tensor(self.sizes(), memory_order(strides), dtype, self.device());
}

Dims broadcast_sizes(std::string_view op, IntList self, IntList other) {
  const bool self_is_longer = self.size() >= other.size();
  const IntList shorter = self_is_longer ? other : self;
  Dims sizes(self_is_longer ? self : other);
  for (std::size_t i = 0; i < shorter.size(); ++i) {
    std::int64_t& size = sizes[sizes.size() - shorter.size() + i];
    if (size == 1) size = shorter[i];
    if (shorter[i] != 1 && shorter[i] != size) {
      refuse(op,
             "'self' has shape {} and 'other' has shape {}, which do not broadcast. Counting from the last "
             "dimension, each pair of sizes must be equal or include a 1.",
             to_string(self), to_string(other));
    }
  }
  return sizes;
}

[[gnu::noinline]] Tensor broadcast_result(std::string_view op, const Tensor& self, const Tensor& other) {
  const Dims sizes = broadcast_sizes(op, self.sizes(), other.sizes());
  const Dims strides[] = {broadcast_strides(self, sizes.size()), broadcast_strides(other, sizes.size())};
  // A 0-dim CPU tensor may accompany a tensor of any device.
  const Device device = self.device().is_cpu() ? other.device() : self.device();
  return make_ordered_tensor(sizes, memory_order(strides), result_dtype(self, other), device);
}

Tensor binary_result(std::string_view op, const Tensor& self, const Tensor& other) {
  const bool alike = self.dtype() == other.dtype() && self.sizes() == other.sizes() &&
                     self.device() == other.device() && self.is_contiguous() && other.is_contiguous();
  return alike ? make_tensor(self.sizes(), self.dtype(), self.device()) : broadcast_result(op, self, other);
}

template <class T>
bool fits(Scalar value) {
  if constexpr (std::same_as<T, bool>) {
    return true;
  } else if constexpr (std::integral<T>) {
    // An unsigned type takes negative numbers too, so that it can subtract.
    constexpr std::int64_t highest = std::numeric_limits<T>::max();
    constexpr std::int64_t lowest = std::is_signed_v<T> ? -highest - 1 : -highest;
    const auto integer = scalar_cast<std::int64_t>(value);
    return integer >= lowest && integer <= highest;
  } else {
    return !std::isinf(element_cast<double>(scalar_cast<T>(value))) || std::isinf(scalar_cast<double>(value));
  }
}

[[gnu::noinline]] void check_alpha(std::string_view op, Scalar alpha, ScalarType dtype) {
  if (alpha.is_bool() && dtype != ScalarType::Bool) {
    refuse(op, "'alpha' is a bool, but the result is {}. Pass a number.", to_string(dtype));
  }
  if (alpha.is_float() && !is_floating_point(dtype)) {
    refuse(op, "'alpha' is a float, but the result is {}. Pass an integer, or floating-point tensors.",
           to_string(dtype));
  }
  if (!visit_dtype(dtype, [&]<class T>() { return fits<T>(alpha); })) {
    refuse(op, "'alpha' is {}, which does not fit the result's dtype, {}", scalar_cast<double>(alpha),
           to_string(dtype));
  }
}

}  // namespace

Tensor add(const Tensor& self, const Tensor& other, Scalar alpha) {
  constexpr std::string_view op = "aten::add.Tensor";
  Tensor result = binary_result(op, self, other);
  if (!is_integer_one(alpha)) check_alpha(op, alpha, result.dtype());
  return result;
}

Tensor add_scalar(const Tensor& self, Scalar other, Scalar alpha) {
  const ScalarType dtype = result_dtype(self, other);
  if (!is_integer_one(alpha)) check_alpha("aten::add.Scalar", alpha, dtype);
  return unary_result(self, dtype);
}

Tensor mul(const Tensor& self, const Tensor& other) { return binary_result("aten::mul.Tensor", self, other); }

Tensor mul_scalar(const Tensor& self, Scalar other) { return unary_result(self, result_dtype(self, other)); }

Tensor relu(const Tensor& self) {
  if (self.dtype() == ScalarType::Bool) refuse("aten::relu", "'self' must hold numbers, but it is bool");
  return unary_result(self, self.dtype());
}

Tensor clone(const Tensor& self, std::optional<MemoryFormat> memory_format) {
  const MemoryFormat format = memory_format.value_or(MemoryFormat::Preserve);
  if (format == MemoryFormat::Preserve) return unary_result(self, self.dtype());
  return make_formatted_tensor("aten::clone", self.sizes(), format, self.dtype(), self.device());
}

}  // namespace opyard::kernels::meta
