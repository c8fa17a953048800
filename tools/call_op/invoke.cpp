#include "tools/call_op/invoke.h"

#include <opyard/library.h>

#include "core/value/elements.h"
#include "tools/call_op/tensor_literal.h"

namespace opyard::tools {
namespace {

/// What JSON has no way to write.
std::optional<Value> convert_literal(ValueView value, const Type& type) {
  if (type.kind == TypeKind::Float || type.kind == TypeKind::Scalar) return non_finite(value);
  // A lone "nan" is left to the overloads that take a number, or they would tie with those that take a
  // tensor.
  const Tag tag = value.tag();
  const bool is_literal = tag == Tag::List || tag == Tag::Bool || tag == Tag::Int || tag == Tag::Float;
  if (type.kind == TypeKind::Tensor && is_literal) return tensor_from_lists(value);
  return std::nullopt;
}

Value moved_to(ValueView value, Device device) {
  if (value.tag() == Tag::Device) return device;
  if (value.tag() == Tag::Tensor && value.tensor().device() != device) {
    const Tensor& tensor = value.tensor();
    Tensor copy = make_strided_tensor(tensor.sizes(), tensor.strides(), tensor.dtype(), device);
    copy_into(copy, tensor);
    return copy;
  }
  if (value.tag() < Tag::TensorList) return value;
  const std::size_t count = detail::element_count(value);
  detail::ContainerBuilder container(static_cast<opyard_tag>(value.tag()), count);
  for (std::size_t i = 0; i < count; ++i) container.add(moved_to(detail::element_at(value, i), device));
  return container.finish();
}

bool is_optional_device(const Type& type) {
  return type.kind == TypeKind::Optional && type.elements[0].kind == TypeKind::Device;
}

}  // namespace

Outcome invoke(const Request& request, std::optional<Device> device) {
  const std::vector<ValueView> args(request.args.begin(), request.args.end());
  std::vector<Keyword> keywords;
  keywords.reserve(request.kwargs.size());
  for (const auto& keyword : request.kwargs) keywords.push_back({keyword.first, keyword.second});
  const std::string name = request.op.find("::") == std::string::npos ? "aten::" + request.op : request.op;
  detail::BoundCall call = detail::bind_call(name, args, keywords, convert_literal);

  const std::vector<Argument>& declared = call.op.schema().arguments;
  for (std::size_t i = 0; device && i < call.args.size(); ++i) {
    const bool names_device = i < declared.size() && is_optional_device(declared[i].type);
    call.args[i] =
        call.converted.emplace_back(names_device ? Value(*device) : moved_to(call.args[i], *device));
  }
  return {call.op, call.run()};
}

}  // namespace opyard::tools
