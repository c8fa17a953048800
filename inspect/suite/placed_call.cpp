#include "inspect/suite/placed_call.h"

#include <algorithm>

#include <opyard/schema/schema.h>

#include "inspect/suite/comparison.h"

namespace opyard::suite {

namespace {

/// The overload of `op`, with `suffix` after its name, that has its arguments and then `extra` written ones.
std::optional<Operator> form_of(Operator op, const char* suffix, std::size_t extra) {
  const auto alike = [](const Argument& a, const Argument& b) {
    return a.name == b.name && a.type.spelling() == b.type.spelling();
  };
  const std::vector<Argument>& own = op.schema().arguments;
  for (const Operator& form :
       find_overloads(std::string(op.name().substr(0, op.name().find('.'))) + suffix)) {
    const std::span arguments(form.schema().arguments);
    if (arguments.size() == own.size() + extra && (extra == 0 || arguments[own.size()].type.writes()) &&
        std::ranges::equal(arguments.first(own.size()), own, alike)) {
      return form;
    }
  }
  return std::nullopt;
}

std::string layouts_of(const std::vector<Value>& results) {
  std::string text;
  for (const Tensor& tensor : as_tensors(results)) {
    text += std::string(to_string(tensor.dtype())) + to_string(tensor.sizes());
    // The stride of a dimension with one element leads nowhere.
    Shape strides = strides_of(tensor);
    for (std::int64_t dim = 0; dim < tensor.dim(); ++dim)
      strides[dim] = tensor.size(dim) > 1 ? strides[dim] : 0;
    text += tensor.numel() == 0 ? " " : to_string(IntList(strides)) + " ";
  }
  return text;
}

}  // namespace

std::optional<Operator> out_form(Operator op) {
  return op.schema().returns.empty() ? std::nullopt : form_of(op, "", op.schema().returns.size());
}

std::optional<Operator> in_place_form(Operator op) { return form_of(op, "_", 0); }

std::string_view describe(Placement placement) {
  constexpr std::string_view names[] = {"as given", "as given", "contiguous", "column-major", "sliced"};
  return names[static_cast<std::size_t>(placement)];
}

std::string describe(const Call& call) {
  std::string text = "aten::" + call.overload;
  for (const Value& argument : call.args) text += ' ' + argument.to_string();
  for (const auto& [name, value] : call.keywords) text += ' ' + name + '=' + value.to_string();
  return text;
}

std::vector<Tensor> tensors_in(const ValueView& value) {
  std::vector<Tensor> tensors;
  for_each_tensor(value, [&](const Tensor& tensor) { tensors.push_back(tensor); });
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
    : original_(call),
      op_(find_operator("aten::" + call.overload)),
      device_(device),
      placement_(placement),
      placed_(call) {
  const auto placed = [&](const ValueView& leaf) -> Value {
    if (leaf.tag() == Tag::Tensor) return tensors_.emplace_back(place(leaf.tensor()));
    return leaf.tag() == Tag::Device ? Value(device) : Value(leaf);
  };
  for (Value& argument : placed_.args) argument = map_leaves(argument, placed);
  for (auto& [name, value] : placed_.keywords) value = map_leaves(value, placed);
  if (tensors_.empty() && std::ranges::count(schema().arguments, "device", &Argument::name) > 0) {
    std::erase_if(placed_.keywords, [](const auto& keyword) { return keyword.first == "device"; });
    placed_.keywords.emplace_back("device", device);
  }
}

Tensor PlacedCall::place(const Tensor& source) const {
  if (placement_ == Placement::Dense) return copy_to(source, device_);
  if (placement_ == Placement::Exact) {
    const auto count = static_cast<std::int64_t>(source.storage_bytes() / element_size(source.dtype()));
    const Tensor storage = copy_to(make_view(source, {count}, {1}, 0), device_);
    return make_view(storage, source.sizes(), source.strides(), source.storage_offset());
  }
  const Arrangement arrangement =
      placement_ == Placement::Sliced ? Arrangement::WithGaps : Arrangement::ColumnMajor;
  Tensor copy = placement_ == Placement::Contiguous
                    ? make_tensor(source.sizes(), source.dtype(), device_)
                    : arranged(shape_of(source), source.dtype(), arrangement, device_);
  copy_into(copy, source);
  return copy;
}

std::vector<Value> PlacedCall::run(Operator form, const std::vector<Tensor>& outs) const {
  if (WatchAttempts::current != nullptr)
    WatchAttempts::current->tell_({original_, device_, placement_, form, outs});
  return bound(form, outs).run();
}

std::vector<Value> Attempt::arguments() const {
  const PlacedCall placed(call, Device(), placement);
  std::vector<Tensor> zeros;
  for (const Tensor& out : outs) {
    const Tensor& zero = zeros.emplace_back(make_strided_tensor(out.sizes(), out.strides(), out.dtype()));
    std::fill_n(static_cast<char*>(zero.raw_data()), zero.storage_bytes(), 0);
  }
  const detail::BoundCall bound = placed.bound(form, zeros);
  return {bound.args.begin(), bound.args.end()};
}

detail::BoundCall PlacedCall::bound(Operator form, const std::vector<Tensor>& outs) const {
  const std::vector<ValueView> args(placed_.args.begin(), placed_.args.end());
  std::vector<Keyword> keywords;
  keywords.reserve(placed_.keywords.size() + outs.size());
  for (const auto& [name, value] : placed_.keywords)
    keywords.push_back({name, static_cast<const ValueView&>(value)});
  std::size_t next = schema().arguments.size();
  for (const Tensor& out : outs) keywords.push_back({form.schema().arguments[next++].name, out});
  // A name with no dot would choose among all its overloads.
  const bool is_bare = form.name().find('.') == std::string_view::npos;
  return detail::bind_call(std::string(form.name()) + (is_bare ? ".default" : ""), args, keywords);
}

std::optional<std::string> PlacedCall::refusal() const {
  try {
    run();
  } catch (const ArgumentError& error) {
    return error.what();
  }
  return std::nullopt;
}

void PlacedCall::check_meta(const std::vector<Value>& results) const {
  const std::string wanted = layouts_of(results);
  const std::string got = layouts_of(PlacedCall(original_, DeviceType::Meta, placement_).run());
  require(got == wanted, "Meta gives " + got + "for " + wanted);
}

bool PlacedCall::is_alias(const Tensor& result) const {
  return std::ranges::any_of(tensors_, [&](const Tensor& own) { return result.shares_storage_with(own); });
}

bool PlacedCall::may_write(const Tensor& tensor) const {
  for (std::size_t i = 0; i < placed_.args.size(); ++i) {
    for (const Tensor& argument : tensors_in(placed_.args[i])) {
      if (schema().arguments[i].type.writes() && argument.is_same(tensor)) return true;
    }
  }
  return false;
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
