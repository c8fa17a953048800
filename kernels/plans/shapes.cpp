#include "kernels/plans/shapes.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <opyard/tensor/memory.h>

#include "kernels/plans/overlap.h"
#include "kernels/plans/refuse.h"
#include "kernels/plans/scalar_cast.h"
#include "kernels/plans/strides.h"

namespace opyard::kernels {
namespace {

template <class T>
bool holds(Scalar value) {
  const double real = value.to_double();
  if constexpr (std::same_as<T, bool>) {
    return true;
  } else if constexpr (std::integral<T>) {
    using Limits = std::numeric_limits<T>;
    if (value.is_float())
      return real >= double{Limits::min()} && real < static_cast<double>(Limits::max()) + 1;
    return value.to_int() >= Limits::min() && value.to_int() <= Limits::max();
  } else {
    double largest = std::numeric_limits<Computed<T>>::max();
    if constexpr (Half<T>) largest = std::same_as<T, Float16> ? 0x1.FFCp15 : 0x1.FEp127;
    return !std::isfinite(real) || std::abs(real) <= largest;
  }
}

[[noreturn]] void refuse_misfit(std::string_view op, std::string_view name, Scalar value, ScalarType dtype) {
  refuse(op, "'{}' is {}, which does not fit {}", name, value.to_double(), to_string(dtype));
}

bool lies_in_order(const Tensor& tensor, IntList innermost_first) {
  if (tensor.numel() == 0 || tensor.stride(1) == 0) return false;
  std::uint64_t reach = 0;
  for (const std::int64_t dim : innermost_first) {
    const auto stride = static_cast<std::uint64_t>(tensor.stride(dim));
    // A batch of single elements is in every order, and counts as row-major.
    if (stride < reach || (dim == 0 && std::cmp_equal(reach, tensor.stride(1)))) return false;
    reach = stride * tensor.size(dim);
  }
  return true;
}

Tensor matrices_like(std::string_view op, const Tensor& self) {
  if (self.dim() < 2) {
    refuse(op, "'self' must have at least 2 dimensions, but has shape {}", to_string(self.sizes()));
  }
  return make_tensor(self.sizes(), self.dtype(), self.device());
}

}  // namespace

std::size_t checked_dim(std::string_view op, std::string_view name, std::int64_t dim, std::int64_t ndim) {
  const std::int64_t count = std::max<std::int64_t>(ndim, 1);
  if (dim < -count || dim >= count) {
    refuse(op, "'{}' names dimension {}, which is out of the range {} to {}", name, dim, -count, count - 1);
  }
  return static_cast<std::size_t>(dim < 0 ? dim + count : dim);
}

std::bitset<max_dims> checked_dims(std::string_view op, std::string_view name, IntList dims,
                                   std::int64_t ndim) {
  std::bitset<max_dims> named;
  for (const std::int64_t dim : dims) {
    const std::size_t index = checked_dim(op, name, dim, ndim);
    if (named[index]) refuse(op, "'{}' is {}, which names dimension {} twice", name, to_string(dims), index);
    named[index] = true;
  }
  return named;
}

void check_rank(std::string_view op, std::size_t ndim) {
  if (ndim > max_dims) refuse(op, "the result would have {} dimensions, and the limit is {}", ndim, max_dims);
}

void check_shape(std::string_view op, std::string_view name, const Tensor& tensor, IntList sizes) {
  if (tensor.sizes() != sizes) {
    refuse(op, "'{}' must have shape {}, not {}", name, to_string(sizes), to_string(tensor.sizes()));
  }
}

void check_same_dtype(std::string_view op, std::string_view name, const Tensor& tensor,
                      std::string_view other_name, const Tensor& other) {
  if (tensor.dtype() != other.dtype()) {
    refuse(op, "'{}' is {} and '{}' is {}, but they must have one dtype", name, to_string(tensor.dtype()),
           other_name, to_string(other.dtype()));
  }
}

bool broadcasts_to(IntList from, IntList to) {
  return from.size() <= to.size() &&
         std::equal(from.rbegin(), from.rend(), to.rbegin(),
                    [](std::int64_t size, std::int64_t wanted) { return size == 1 || size == wanted; });
}

bool broadcast_with(Dims& shape, IntList other) {
  const bool is_longer = other.size() > shape.size();
  const IntList shorter = is_longer ? IntList(shape) : other;
  Dims wide(is_longer ? other : IntList(shape));
  for (std::size_t i = 0; i < shorter.size(); ++i) {
    std::int64_t& size = wide[wide.size() - shorter.size() + i];
    if (size == 1) size = shorter[i];
    if (shorter[i] != 1 && shorter[i] != size) return false;
  }
  shape = wide;
  return true;
}

std::int64_t checked_sum(std::string_view op, std::int64_t a, std::int64_t b, std::int64_t c) {
  std::int64_t sum = 0;
  if (__builtin_mul_overflow(b, c, &sum) || __builtin_add_overflow(a, sum, &sum)) {
    refuse(op, "a size, a stride or the offset of the result overflows 64 bits");
  }
  return sum;
}

std::int64_t count_of(std::string_view op, IntList sizes) {
  std::int64_t count = 1;
  for (const std::int64_t size : sizes) count = checked_sum(op, 0, count, size);
  return count;
}

bool is_in_range(Scalar value, ScalarType dtype) {
  return visit_dtype(dtype, [&]<class T>() { return holds<T>(value); });
}

void check_fits(std::string_view op, std::string_view name, Scalar value, ScalarType dtype) {
  const bool may_wrap = dtype == ScalarType::UInt8 && value.is_int() && value.to_int() < 0;
  if (may_wrap ? value.to_int() < -255 : !is_in_range(value, dtype)) refuse_misfit(op, name, value, dtype);
}

void check_sign(std::string_view op, std::string_view name, Scalar value, ScalarType dtype) {
  if (dtype == ScalarType::UInt8 && value.to_double() < 0) refuse_misfit(op, name, value, dtype);
}

Tensor checked_element(std::string_view op, std::string_view name, Scalar value, ScalarType dtype) {
  check_fits(op, name, value, dtype);
  Tensor element = make_tensor({}, dtype);
  visit_dtype(dtype, [&]<class T>() { *element.data<T>() = scalar_cast<T>(value); });
  return element;
}

Tensor fill_element(std::string_view op, std::string_view name, Scalar value, const Tensor& target) {
  const bool is_lone_half = target.numel() == 1 && target.dtype() != computed_dtype(target.dtype());
  return checked_element(op, name, value, is_lone_half ? ScalarType::Float64 : target.dtype());
}

MemoryFormat apparent_format(const Tensor& tensor) {
  if (tensor.dim() == 4 && lies_in_order(tensor, {1, 3, 2, 0})) return MemoryFormat::ChannelsLast;
  if (tensor.dim() == 5 && lies_in_order(tensor, {1, 4, 3, 2, 0})) return MemoryFormat::ChannelsLast3d;
  return MemoryFormat::Contiguous;
}

Tensor make_like(std::string_view op, const Tensor& self, ScalarType dtype, Device device,
                 MemoryFormat format) {
  if (format != MemoryFormat::Preserve) return make_formatted_tensor(op, self.sizes(), format, dtype, device);
  if (is_dense(self)) return make_strided_tensor(self.sizes(), self.strides(), dtype, device);
  const Dims strides[] = {Dims(self.strides())};
  return make_ordered_tensor(self.sizes(), memory_order(strides), dtype, device);
}

void check_copy(std::string_view op, const Tensor& self, const Tensor& src) {
  if (!broadcasts_to(src.sizes(), self.sizes())) {
    refuse(op, "'src' has shape {}, which does not broadcast to that of 'self', {}", to_string(src.sizes()),
           to_string(self.sizes()));
  }
  check_writable(op, "self", self);
  if (src.device().type() == DeviceType::Meta && self.device() != src.device() && self.numel() > 0) {
    refuse(op, "a tensor on meta has no elements to copy to {}", self.device().to_string());
  }
}

FlippedLayout flipped_layout(const Tensor& self, IntList dims) {
  const auto flipped = checked_dims("aten::flip", "dims", dims, self.dim());
  Dims strides = broadcast_strides(self, self.sizes().size());
  std::int64_t offset = 0;
  for (std::size_t dim = 0; dim < strides.size(); ++dim) {
    if (!flipped[dim]) continue;
    offset += (self.sizes()[dim] - 1) * strides[dim];
    strides[dim] = -strides[dim];
  }
  return {strides, offset};
}

Tensor meta::flip(const Tensor& self, IntList dims) {
  checked_dims("aten::flip", "dims", dims, self.dim());
  return make_like("aten::flip", self, self.dtype(), self.device());
}

Tensor meta::tril(const Tensor& self, std::int64_t /*diagonal*/) { return matrices_like("aten::tril", self); }

Tensor meta::triu(const Tensor& self, std::int64_t /*diagonal*/) { return matrices_like("aten::triu", self); }

}  // namespace opyard::kernels
