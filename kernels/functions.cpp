// The typed functions of <opyard/opyard.h>. Each looks its operator up once, at its first call.

#include <opyard/opyard.h>

#include "kernels/common/meta.h"
#include "kernels/composite/composite.h"

namespace opyard {

namespace composite = kernels::composite;
namespace meta = kernels::meta;

Tensor empty(IntList size, TensorOptions options) {
  static const auto op = find_operator("aten::empty.memory_format").typed<decltype(composite::empty)>();
  return op(size, options.dtype, std::nullopt, options.device, std::nullopt, std::nullopt);
}

Tensor ones(IntList size, TensorOptions options) {
  static const auto op = find_operator("aten::ones").typed<decltype(composite::ones)>();
  return op(size, options.dtype, std::nullopt, options.device, std::nullopt);
}

Tensor clone(const Tensor& self, std::optional<MemoryFormat> memory_format) {
  static const auto op = find_operator("aten::clone").typed<decltype(meta::clone)>();
  return op(self, memory_format);
}

Tensor view(const Tensor& self, IntList size) {
  static const auto op = find_operator("aten::view").typed<decltype(composite::view)>();
  return op(self, size);
}

Tensor reshape(const Tensor& self, IntList shape) {
  static const auto op = find_operator("aten::reshape").typed<decltype(composite::reshape)>();
  return op(self, shape);
}

Tensor t(const Tensor& self) {
  static const auto op = find_operator("aten::t").typed<decltype(composite::t)>();
  return op(self);
}

Tensor add(const Tensor& self, const Tensor& other, Scalar alpha) {
  static const auto op = find_operator("aten::add.Tensor").typed<decltype(meta::add)>();
  return op(self, other, alpha);
}

Tensor add(const Tensor& self, Scalar other, Scalar alpha) {
  static const auto op = find_operator("aten::add.Scalar").typed<decltype(meta::add_scalar)>();
  return op(self, other, alpha);
}

Tensor mul(const Tensor& self, const Tensor& other) {
  static const auto op = find_operator("aten::mul.Tensor").typed<decltype(meta::mul)>();
  return op(self, other);
}

Tensor mul(const Tensor& self, Scalar other) {
  static const auto op = find_operator("aten::mul.Scalar").typed<decltype(meta::mul_scalar)>();
  return op(self, other);
}

Tensor relu(const Tensor& self) {
  static const auto op = find_operator("aten::relu").typed<decltype(meta::relu)>();
  return op(self);
}

Tensor sum(const Tensor& self, std::optional<ScalarType> dtype) {
  static const auto op = find_operator("aten::sum").typed<decltype(meta::sum)>();
  return op(self, dtype);
}

Tensor sum(const Tensor& self, IntList dim, bool keepdim, std::optional<ScalarType> dtype) {
  static const auto op = find_operator("aten::sum.dim_IntList").typed<decltype(meta::sum_dims)>();
  return op(self, dim, keepdim, dtype);
}

Tensor mm(const Tensor& self, const Tensor& mat2) {
  static const auto op = find_operator("aten::mm").typed<decltype(meta::mm)>();
  return op(self, mat2);
}

Tensor linear(const Tensor& input, const Tensor& weight, OptionalTensor bias) {
  static const auto op = find_operator("aten::linear").typed<decltype(composite::linear)>();
  return op(input, weight, bias);
}

}  // namespace opyard
