#include "tools/call_op/invoke.h"

#include <algorithm>

#include <opyard/detail/fail.h>
#include <opyard/detail/type_predicates.h>
#include <opyard/library.h>

#include "tools/call_op/operator_name.h"
#include "tools/call_op/picked_kernel.h"
#include "tools/call_op/tensor_literal.h"

namespace opyard::tools {
namespace {

/// Python's `torch.add` is a function, which need not do as the operator of that name does.
void refuse_torch_function(const std::string& typed, const std::string& name) {
  constexpr std::string_view module = "torch::";
  if (!name.starts_with(module) || !find_overloads(name).empty()) return;
  const std::string meant = "aten::" + name.substr(module.size());
  if (!find_overloads(meant).empty())
    detail::fail<LookupError>("there is no operator {}. Did you mean {}?", typed, meant);
}

/// Every overload counts, since the lack of the argument may be what chooses another.
void refuse_arguments_as_notes(const std::string& name, const std::vector<std::string>& notes) {
  for (const std::string& note : notes) {
    for (const Operator op : find_overloads(name)) {
      if (std::ranges::count(op.schema().arguments, note, &Argument::name) == 0) continue;
      detail::fail<ArgumentError>(R"("{}" is an argument of {}: put it in "kwargs")", note, op.name());
    }
  }
}

bool is_returned(ValueView argument, const std::vector<Value>& results) {
  bool all = true;
  for_each_tensor(argument, [&](const Tensor& given) {
    bool found = false;
    for (const Value& result : results)
      for_each_tensor(result, [&](const Tensor& tensor) { found |= tensor.is_same(given); });
    all &= found;
  });
  return all;
}

/// The whole storage is copied, so the gaps between the elements are the same on the device.
Tensor tensor_on(const Tensor& tensor, Device device) {
  const auto length = static_cast<std::int64_t>(tensor.storage_bytes() / element_size(tensor.dtype()));
  if (tensor.is_contiguous() && tensor.storage_offset() == 0 && length == tensor.numel()) {
    Tensor copy = make_strided_tensor(tensor.sizes(), tensor.strides(), tensor.dtype(), device);
    copy_into(copy, tensor);
    return copy;
  }
  const Tensor storage = copy_to(make_view(tensor, {length}, {1}, 0), device);
  return make_alias(make_view(storage, tensor.sizes(), tensor.strides(), tensor.storage_offset()));
}

std::string result_name(const detail::BoundCall& call, const Argument& declared, const Value& result) {
  if (!declared.name.empty() || result.tag() != Tag::Tensor) return declared.name;
  const std::vector<Argument>& arguments = call.op.schema().arguments;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const ValueView& given = call.args[i];
    if (arguments[i].type.writes() && given.tag() == Tag::Tensor && given.tensor().is_same(result.tensor()))
      return arguments[i].name;
  }
  return {};
}

}  // namespace

Value moved_to(ValueView value, Device device) {
  return map_leaves(value, [&](const ValueView& item) -> Value {
    if (item.tag() == Tag::Device) return device;
    if (item.tag() != Tag::Tensor || item.tensor().device() == device) return item;
    return tensor_on(item.tensor(), device);
  });
}

std::vector<Keyword> keywords_of(const Request& request) {
  std::vector<Keyword> keywords;
  keywords.reserve(request.kwargs.size());
  for (const auto& keyword : request.kwargs) keywords.push_back({keyword.first, keyword.second});
  return keywords;
}

std::optional<Value> convert_literal(ValueView value, const Type& type) {
  if (type.kind == TypeKind::Float || type.kind == TypeKind::Scalar) {
    const std::optional<Scalar> number = quoted_number(value);
    return number ? std::optional<Value>(*number) : std::nullopt;
  }
  // A lone "nan" is left to the overloads that take a number, or they would tie with those that take a
  // tensor.
  const bool is_literal = value.tag() == Tag::List || value.is_in(tag_sets::numbers);
  if (type.kind == TypeKind::Tensor && is_literal) return tensor_from_lists(value);
  if (const auto data = bare_data(value); data && type.kind == TypeKind::Tensor)
    return tensor_from_lists(*data);
  return std::nullopt;
}

detail::BoundCall bind_request(const Request& request, std::optional<Device> device) {
  const std::vector<ValueView> args(request.args.begin(), request.args.end());
  const std::string name = registry_name(request.op);
  refuse_torch_function(request.op, name);
  refuse_arguments_as_notes(name, request.notes);
  detail::BoundCall call = detail::bind_call(name, args, keywords_of(request), convert_literal);

  const std::vector<Argument>& declared = call.op.schema().arguments;
  for (std::size_t i = 0; device && i < call.args.size(); ++i) {
    const bool names_device = i < declared.size() && detail::is_optional_device(declared[i].type);
    call.args[i] =
        call.converted.emplace_back(names_device ? Value(*device) : moved_to(call.args[i], *device));
  }
  return call;
}

Outcome invoke(const Request& request, std::optional<Device> device) {
  const detail::BoundCall call = bind_request(request, device);
  const std::vector<Argument>& declared = call.op.schema().arguments;
  std::optional<PickedKernel> chosen;
  if (request.kernel) chosen.emplace(call.op, call.args, *request.kernel);
  Outcome outcome{
      std::string(call.op.name()), call.op.schema().returns, chosen ? chosen->run(call) : call.run(), {}, {}};
  for (std::size_t i = 0; i < std::min(outcome.returns.size(), outcome.results.size()); ++i)
    outcome.result_names.push_back(result_name(call, outcome.returns[i], outcome.results[i]));
  for (std::size_t i = 0; i < declared.size(); ++i) {
    if (declared[i].type.writes() && !is_returned(call.args[i], outcome.results))
      outcome.written.emplace_back(declared[i].name, call.args[i]);
  }
  return outcome;
}

}  // namespace opyard::tools
