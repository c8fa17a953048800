#include "suite/placed_call.h"

#include <algorithm>

#include <opyard/schema/schema.h>

#include "suite/comparison.h"

namespace opyard::suite {

std::vector<Placement> placements(bool as_given_only) {
  if (as_given_only) return {std::nullopt};
  return {std::nullopt, Arrangement::ColumnMajor, Arrangement::WithGaps};
}

std::string_view describe(Placement placement) {
  return !placement ? "as given" : placement == Arrangement::WithGaps ? "with gaps" : "column-major";
}

std::string describe(const Call& call) {
  std::string text = call.overload;
  for (const Value& argument : call.args) text += ' ' + argument.to_string();
  for (const auto& [name, value] : call.keywords) text += ' ' + name + '=' + value.to_string();
  return text;
}

std::vector<Tensor> tensors_in(const ValueView& value) {
  if (value.tag() == Tag::Tensor) return {value.tensor()};
  if (value.tag() == Tag::TensorList) return value.to<std::vector<Tensor>>();
  std::vector<Tensor> tensors;
  for (const ValueView& item : value.items())
    std::ranges::move(tensors_in(item), std::back_inserter(tensors));
  return tensors;
}

std::vector<Tensor> as_tensors(const std::vector<Value>& results) {
  std::vector<Tensor> tensors;
  const auto add_number = [&]<class T>(T number) {
    *tensors.emplace_back(make_tensor({}, dtype_of<T>)).template data<T>() = number;
  };
  for (const Value& result : results) {
    switch (result.tag()) {
      case Tag::Bool: add_number(result.to<bool>()); break;
      case Tag::Int: add_number(result.to<std::int64_t>()); break;
      case Tag::Float: add_number(result.to<double>()); break;
      default: std::ranges::move(tensors_in(result), std::back_inserter(tensors));
    }
  }
  return tensors;
}

PlacedCall::PlacedCall(const Call& call, Device device, Placement placement)
    : original_(call), op_(find_operator("aten::" + call.overload)), device_(device), placed_(call) {
  for (Value& argument : placed_.args) argument = place(argument, placement);
  for (auto& [name, value] : placed_.keywords) value = place(value, placement);
  if (tensors_.empty() && std::ranges::count(schema().arguments, "device", &Argument::name) > 0) {
    placed_.keywords.emplace_back("device", device);
  }
}

Value PlacedCall::place(const ValueView& value, Placement placement) {
  if (value.tag() == Tag::Tensor) {
    const Tensor& source = value.tensor();
    if (!placement) return tensors_.emplace_back(copy_to(source, device_));
    const Tensor copy = arranged(shape_of(source), source.dtype(), *placement, device_);
    copy_into(copy, source);
    return tensors_.emplace_back(copy);
  }
  if (value.tag() == Tag::TensorList) {
    std::vector<Tensor> list = tensors_in(value);
    for (Tensor& tensor : list) tensor = place(tensor, placement).to<Tensor>();
    return list;
  }
  if (value.tag() != Tag::List) return value;
  std::vector<Value> items;
  for (const ValueView& item : value.items()) items.push_back(place(item, placement));
  return Value::of(Tag::List, std::vector<ValueView>(items.begin(), items.end()));
}

std::vector<Value> PlacedCall::run(std::string_view overload, const Tensor& out) const {
  const std::vector<ValueView> args(placed_.args.begin(), placed_.args.end());
  std::vector<Keyword> keywords;
  keywords.reserve(placed_.keywords.size() + 1);
  for (const auto& [name, value] : placed_.keywords)
    keywords.push_back({name, static_cast<const ValueView&>(value)});
  if (out.defined()) keywords.push_back({"out", out});
  // A name with no dot would choose among all its overloads.
  const bool is_bare = overload.find('.') == std::string_view::npos;
  return detail::bind_call(std::string(overload) + (is_bare ? ".default" : ""), args, keywords).run();
}

void PlacedCall::check_unwritten(bool even_marked) const {
  for (std::size_t i = 0; i < original_.args.size(); ++i) {
    const Argument& argument = schema().arguments[i];
    if (argument.type.writes() && !even_marked) continue;
    std::vector<Expected> before;
    for (const Tensor& tensor : tensors_in(original_.args[i])) before.push_back(same_as(tensor));
    in_context("it wrote to '" + argument.name + "'",
               [&] { compare(tensors_in(placed_.args[i]), before, {}); });
  }
}

}  // namespace opyard::suite
