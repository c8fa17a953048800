#include "inspect/composite_inputs.h"

#include <algorithm>

#include <opyard/detail/format.h>
#include <opyard/schema/schema.h>
#include <opyard/tensor/memory.h>
#include <opyard/value/leaves.h>

namespace opyard::inspect {
namespace {

Type without_optional(const Type& type) { return type.kind == TypeKind::Optional ? type.elements[0] : type; }

/// In the notation of descriptions. Empty where the sampler chooses.
std::string guessed_value(const Argument& argument, const std::string& shape) {
  const Type type = without_optional(argument.type);
  const bool is_list = type.kind == TypeKind::List;
  const TypeKind kind = is_list ? without_optional(type.elements[0]).kind : type.kind;
  const bool is_number = kind == TypeKind::Int || kind == TypeKind::Float;
  const bool is_open = is_number && !argument.default_value && !argument.name.starts_with("dim");
  if (kind != TypeKind::Tensor && !is_open) return {};
  std::string value = kind == TypeKind::Tensor ? shape : kind == TypeKind::Int ? "0..3" : "0.25..2";
  if (is_list) value = fmt::format("[{}] * {}", value, type.fixed_size > 0 ? type.fixed_size : 2);
  return fmt::format("{} = {}{}; ", argument.name, value,
                     argument.type.kind == TypeKind::Optional ? " | None" : "");
}

/// Tensors of one shape, with equal sizes, suit products as well as element-wise operators. In the last two,
/// only the first tensor is a matrix or a batch of them, as beside a bias or a norm's weight.
samples::Descriptions guessed_descriptions(Operator op) {
  constexpr std::pair<const char*, const char*> shapes[] = {
      {"[N, N]", "[N, N]"},
      {"[N]", "[N]"},
      {"[N, N, N]", "[N, N, N]"},
      {"[N, N, N, N]", "[N, N, N, N]"},
      {"[N] * (1..4)", "[N, N] | [N]"},
      {"[N] * (2..4)", "[N]"},
  };
  samples::Descriptions guesses;
  for (const auto& [first, others] : shapes) {
    std::string text;
    for (const Argument& argument : op.schema().arguments)
      text += guessed_value(argument, text.empty() ? first : others);
    guesses.push_back({.op = std::string(op.name()), .place = "its schema", .text = text + "any"});
  }
  return guesses;
}

/// With the same strides, gaps and all.
Tensor moved_whole(const Tensor& tensor, Device device) {
  if (device.is_cpu()) return tensor;
  const auto count = static_cast<std::int64_t>(tensor.storage_bytes() / element_size(tensor.dtype()));
  const Tensor whole = copy_to(make_view(tensor, {count}, {1}, 0), device);
  return make_alias(make_view(whole, tensor.sizes(), tensor.strides(), tensor.storage_offset()));
}

/// The sample's arguments by their names. The functional operator's results stand for the `out` arguments.
std::optional<std::vector<Value>> arguments_of_form(Operator form, const samples::Sample& sample) {
  const std::vector<Argument>& given = sample.op.schema().arguments;
  std::vector<Value> results;
  std::size_t next_result = 0;
  std::vector<Value> args;
  for (const Argument& argument : form.schema().arguments) {
    const auto same = std::ranges::find(given, argument.name, &Argument::name);
    if (same != given.end()) {
      args.push_back(sample.args[same - given.begin()]);
      continue;
    }
    if (!argument.keyword_only && args.size() < sample.args.size()) {
      args.push_back(sample.args[args.size()]);
      continue;
    }
    if (results.empty()) {
      results.resize(sample.op.schema().returns.size());
      try {
        sample.op.call_boxed(std::vector<ValueView>(sample.args.begin(), sample.args.end()), results);
      } catch (const Error&) {
        return std::nullopt;
      }
    }
    if (next_result == results.size()) return std::nullopt;
    args.push_back(map_leaves(results[next_result++], [](const ValueView& leaf) -> Value {
      return leaf.tag() == Tag::Tensor ? Value(make_tensor(leaf.tensor().sizes(), leaf.tensor().dtype()))
                                       : Value(leaf);
    }));
  }
  return args;
}

}  // namespace

CompositeInputs::CompositeInputs(const samples::Descriptions& descriptions, Operator op) : op_(op) {
  const auto describes = [&](const samples::Description& description) {
    return !description.text.empty() &&
           (description.op == op.name() || std::ranges::count(description.forms, op.name()) > 0);
  };
  if (std::ranges::any_of(descriptions, describes)) {
    samplers_.emplace_back(descriptions, op.name());
    return;
  }
  for (const samples::Description& guess : guessed_descriptions(op))
    samplers_.emplace_back(samples::Descriptions{guess}, op.name());
}

std::optional<std::vector<Value>> CompositeInputs::draw(std::uint64_t number, Device device,
                                                        bool moves_all) const {
  std::optional<samples::Sample> sample =
      samplers_[number % samplers_.size()].draw(number / samplers_.size());
  if (!sample) return std::nullopt;
  std::optional<std::vector<Value>> args =
      sample->op == op_ ? std::move(sample->args) : arguments_of_form(op_, *sample);
  if (!args) return std::nullopt;
  for (std::size_t i = 0; i < args->size(); ++i) {
    Value& value = (*args)[i];
    if (without_optional(op_.schema().arguments[i].type).kind == TypeKind::Device) {
      value = device;
    } else if (moves_all || i == 0) {
      value = map_leaves(value, [&](const ValueView& leaf) -> Value {
        return leaf.tag() == Tag::Tensor ? Value(moved_whole(leaf.tensor(), device)) : Value(leaf);
      });
    }
  }
  return args;
}

}  // namespace opyard::inspect
