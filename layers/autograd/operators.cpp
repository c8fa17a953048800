#include "layers/autograd/operators.h"

#include <optional>
#include <vector>

#include <opyard/detail/key_bits.h>
#include <opyard/library.h>

namespace opyard::autograd::aten {
namespace {

using std::nullopt;
using std::optional;
using Indices = std::vector<optional<Tensor>>;

/// The signature of an operator that takes `First`, the tensor options, and then `Rest`.
template <class First, class... Rest>
using Factory = Tensor(First, optional<ScalarType>, optional<Layout>, optional<Device>, optional<bool>,
                       Rest...);

}  // namespace

Tensor zeros(IntList sizes, ScalarType dtype, Device device) {
  static const auto op = find_operator("aten::zeros").typed<Factory<IntList>>();
  return op(sizes, dtype, nullopt, device, nullopt);
}

Tensor ones(IntList sizes, ScalarType dtype, Device device) {
  static const auto op = find_operator("aten::ones").typed<Factory<IntList>>();
  return op(sizes, dtype, nullopt, device, nullopt);
}

Tensor arange(std::int64_t end, Device device) {
  static const auto op = find_operator("aten::arange").typed<Factory<Scalar>>();
  return op(end, nullopt, nullopt, device, nullopt);
}

Tensor alias(const Tensor& self) {
  static const auto op = find_operator("aten::alias").typed<Tensor(const Tensor&)>();
  return op(self);
}

Tensor as_strided(const Tensor& self, IntList sizes, IntList strides, std::int64_t offset) {
  static const auto op = find_operator("aten::as_strided")
                             .typed<Tensor(const Tensor&, IntList, IntList, optional<std::int64_t>)>();
  return op(self, sizes, strides, offset);
}

Tensor reshape(const Tensor& self, IntList sizes) {
  static const auto op = find_operator("aten::reshape").typed<Tensor(const Tensor&, IntList)>();
  return op(self, sizes);
}

Tensor view_as_real(const Tensor& self) {
  static const auto op = find_operator("aten::view_as_real").typed<Tensor(const Tensor&)>();
  return op(self);
}

Tensor view_as_complex(const Tensor& self) {
  static const auto op = find_operator("aten::view_as_complex").typed<Tensor(const Tensor&)>();
  return op(self);
}

Tensor detach(const Tensor& self) {
  static const auto op = find_operator("aten::detach").typed<Tensor(const Tensor&)>();
  using detail::KeyAccess;
  return op.redispatch(KeyAccess::set(KeyAccess::bits(self.keys()) & ~detail::layer_bits), self);
}

Tensor clone(const Tensor& self) {
  static const auto op = find_operator("aten::clone").typed<Tensor(const Tensor&, optional<MemoryFormat>)>();
  return op(self, nullopt);
}

Tensor to_copy(const Tensor& self, ScalarType dtype, Device device) {
  static const auto op =
      find_operator("aten::_to_copy").typed<Factory<const Tensor&, bool, optional<MemoryFormat>>>();
  return op(self, dtype, nullopt, device, nullopt, false, nullopt);
}

void copy_into(const Tensor& self, const Tensor& source) {
  static const auto op =
      find_operator("aten::copy_").typed<const Tensor&(const Tensor&, const Tensor&, bool)>();
  op(self, source, false);
}

void set_to_zero(const Tensor& self) {
  static const auto op = find_operator("aten::zero_").typed<const Tensor&(const Tensor&)>();
  op(self);
}

Tensor index_put(const Tensor& self, const Tensor& index, const Tensor& values, bool accumulate) {
  static const auto op =
      find_operator("aten::index_put").typed<Tensor(const Tensor&, const Indices&, const Tensor&, bool)>();
  return op(self, {index}, values, accumulate);
}

Tensor add(const Tensor& self, const Tensor& other) {
  static const auto op =
      find_operator("aten::add.Tensor").typed<Tensor(const Tensor&, const Tensor&, Scalar)>();
  return op(self, other, 1);
}

Tensor div(const Tensor& self, const Tensor& other) {
  static const auto op = find_operator("aten::div.Tensor").typed<Tensor(const Tensor&, const Tensor&)>();
  return op(self, other);
}

Tensor sum(const Tensor& self, IntList dims) {
  static const auto op = find_operator("aten::sum.dim_IntList")
                             .typed<Tensor(const Tensor&, optional<IntList>, bool, optional<ScalarType>)>();
  return op(self, dims, false, nullopt);
}

Tensor conj(const Tensor& self) {
  static const auto op = find_operator("aten::conj").typed<Tensor(const Tensor&)>();
  return op(self);
}

Tensor all(const Tensor& self) {
  static const auto op = find_operator("aten::all").typed<Tensor(const Tensor&)>();
  return op(self);
}

}  // namespace opyard::autograd::aten
