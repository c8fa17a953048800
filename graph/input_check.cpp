#include "graph/input_check.h"

#include <algorithm>
#include <set>

#include <absl/container/inlined_vector.h>

#include <opyard/detail/fail.h>
#include <opyard/kernel/overlap.h>
#include <opyard/registry/lookup.h>

namespace opyard::detail::tracer {
namespace {

/// The symbol, if the expression is a whole multiple of one plus an integer.
const Expression* linear_symbol(const Expression& expression) {
  if (expression.kind == Expression::Kind::Symbol) return &expression;
  if (expression.kind != Expression::Kind::Function) return nullptr;
  if (expression.function->name != "add" && expression.function->name != "mul") return nullptr;
  const Expression* found = nullptr;
  for (const Expression& operand : expression.operands) {
    if (operand.kind == Expression::Kind::Number && operand.number.is_int()) continue;
    if (found != nullptr) return nullptr;
    found = linear_symbol(operand);
    if (found == nullptr) return nullptr;
  }
  return found;
}

std::string all_of(const std::set<std::string>& phrases) {
  std::string text;
  for (const std::string& phrase : phrases) text.append(text.empty() ? "" : " and ").append(phrase);
  return text;
}

}  // namespace

InputCheck::InputCheck(const Program& program, const std::vector<MemoryUse>& uses) : program_(program) {
  const auto addresses = [](const Call& call) { return call.op && addresses_storage(*call.op); };
  const bool trace_addresses = !program.exported && std::ranges::any_of(program.body.calls, addresses);
  for (const VariableId id : program.body.inputs) {
    const Geometry& example = program.variables[id].geometry;
    const MemoryOrder order(example);
    const MemoryUse use = program.exported ? uses[id] : MemoryUse();
    const bool is_exact = trace_addresses || (use.is_addressed && !order.is_plain());
    expected_.push_back({order, use, is_exact, std::vector<bool>(example.sizes.size())});
  }
  if (program.exported) define_symbols(*program.exported);
}

void InputCheck::define_symbols(const Signature& signature) {
  std::vector<const SymbolicSize*> rest;
  // Those that are just a symbol go first, since they make for the plainest errors.
  for (const bool wants_symbols : {true, false}) {
    for (const SymbolicSize& size : signature.sizes) {
      expected_[size.input].varies[size.dim] = true;
      if ((size.size.kind == Expression::Kind::Symbol) == wants_symbols) rest.push_back(&size);
    }
  }
  std::erase_if(rest, [&](const SymbolicSize* item) {
    const Expression* const symbol = linear_symbol(item->size);
    if (symbol == nullptr || symbols_.contains(symbol->symbol)) return false;
    const auto at = [&](int value) {
      return evaluate(item->size, [&](const Expression&) { return value; }).to_int();
    };
    Definition definition{.size = item, .shift = at(0)};
    if (__builtin_sub_overflow(at(1), definition.shift, &definition.scale) || definition.scale <= 0)
      return false;
    if (const auto range = signature.ranges.find(symbol->symbol); range != signature.ranges.end())
      definition.range = {range->second.least_allowed(), range->second.most};
    symbols_.emplace(symbol->symbol, definitions_.size());
    definitions_.push_back(definition);
    return true;
  });
  for (const SymbolicSize* item : rest) {
    bool is_known = true;
    item->size.for_each_leaf([&](const Expression& leaf) { is_known &= symbols_.contains(leaf.symbol); });
    if (is_known) derived_.push_back(item);
  }
}

void InputCheck::refuse(std::size_t position, const Tensor& input, std::string_view advice) const {
  const Variable& made_for = program_.input(position);
  fail<ArgumentError>("input '{}' of the graph was {} as {}, got {}.{}{}", made_for.name,
                      program_.exported ? "exported" : "traced", made_for.type(),
                      ValueView(input).to_string(), advice.empty() ? "" : "\n  ", advice);
}

void InputCheck::refuse_size(std::size_t input, std::size_t dim, TensorList inputs,
                             std::string_view wanted) const {
  fail<ArgumentError>("dimension {} of input '{}' is {}, but the graph was exported for {}", dim,
                      program_.input(input).name, inputs[input].sizes()[dim], wanted);
}

void InputCheck::check_symbols(TensorList inputs) const {
  absl::InlinedVector<std::int64_t, 8> values;
  for (const auto& [item, scale, shift, range] : definitions_) {
    const auto wrong = [&](std::string_view wanted) { refuse_size(item->input, item->dim, inputs, wanted); };
    const auto size_at = [&](std::int64_t value) {
      return evaluate(item->size, [&](const Expression&) { return value; }).to_int();
    };
    std::int64_t scaled = 0;
    if (__builtin_sub_overflow(inputs[item->input].sizes()[item->dim], shift, &scaled) ||
        scaled % scale != 0) {
      wrong(shift == 0 ? fmt::format("a multiple of {}", scale)
                       : fmt::format("a multiple of {}, plus {}", scale, shift));
    }
    const std::int64_t value = values.emplace_back(scaled / scale);
    if (range.least && value < *range.least) wrong(fmt::format("at least {}", size_at(*range.least)));
    if (range.most && value > *range.most) wrong(fmt::format("at most {}", size_at(*range.most)));
  }
  for (const SymbolicSize* item : derived_) {
    const auto value_of = [&](const Expression& leaf) { return values[symbols_.at(leaf.symbol)]; };
    const std::int64_t wanted = evaluate(item->size, value_of).to_int();
    if (inputs[item->input].sizes()[item->dim] == wanted) continue;
    std::set<std::string> sources;
    item->size.for_each_leaf([&](const Expression& leaf) {
      const SymbolicSize& source = *definitions_[symbols_.at(leaf.symbol)].size;
      sources.insert(fmt::format("dimension {} of '{}'", source.dim, program_.input(source.input).name));
    });
    refuse_size(item->input, item->dim, inputs, fmt::format("{}, given {}", wanted, all_of(sources)));
  }
}

void InputCheck::check_guard(const Expression& guard, TensorList inputs) const {
  using enum Expression::Kind;
  const auto value_of = [&](const Expression& leaf) -> Scalar {
    const Tensor& input = inputs[leaf.input];
    if (leaf.kind == Item) return call("aten::item", {input}).to<Scalar>();
    if (leaf.kind == Offset) return input.storage_offset();
    return leaf.kind == Size ? input.size(leaf.dim) : input.stride(leaf.dim);
  };
  std::string reason;
  try {
    if (evaluate(guard, value_of).to_bool()) return;
  } catch (const ArgumentError& error) {
    reason = fmt::format(" ({})", error.what());
  }
  std::vector<std::string> names;
  names.reserve(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) names.push_back(program_.input(i).name);
  std::set<std::string> facts;
  guard.for_each_leaf([&](const Expression& leaf) {
    const std::string what = leaf.kind == Size
                                 ? fmt::format("dimension {} of input '{}'", leaf.dim, names[leaf.input])
                             : leaf.kind == Item ? fmt::format("input '{}'", names[leaf.input])
                                                 : format_expression(leaf, names);
    facts.insert(fmt::format("{} is {}", what, Value(value_of(leaf)).to_string()));
  });
  fail<ArgumentError>("{}, but the graph was exported for {}{}", all_of(facts),
                      format_expression(guard, names), reason);
}

Tensor InputCheck::in_exported_order(std::size_t position, TensorList inputs) const {
  const Tensor& input = inputs[position];
  const Expectation& expected = expected_[position];
  const Geometry& example = program_.input(position).geometry;
  if (expected.is_exact || !input.is_strided() || example.fits(input)) return input;
  if (expected.order.holds_for(input) && (!expected.use.is_addressed || input.storage_offset() == 0))
    return input;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!expected_[i].use.is_written || (i != position && !may_overlap(inputs[i], input))) continue;
    refuse(position, input,
           fmt::format(
               "The graph writes to it, so it must lie in memory as the example did, whose strides were {}.",
               opyard::to_string(example.strides)));
  }
  return expected.order.copy_of(input);
}

std::vector<Tensor> InputCheck::accept(TensorList inputs) const {
  if (const std::size_t count = expected_.size(); inputs.size() != count)
    fail<ArgumentError>("the graph takes {} input{}, got {}", count, count == 1 ? "" : "s", inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Variable& made_for = program_.input(i);
    const Geometry& example = made_for.geometry;
    const Tensor& input = inputs[i];
    if (!input.defined() || input.dtype() != made_for.dtype || input.sizes().size() != example.sizes.size())
      refuse(i, input, "");
    if (!program_.exported && !program_.any_sizes && input.sizes() != example.sizes)
      refuse(i, input, sizes_advice);
    for (std::size_t dim = 0; program_.exported && dim < example.sizes.size(); ++dim) {
      if (input.sizes()[dim] == example.sizes[dim] || (program_.any_sizes && expected_[i].varies[dim]))
        continue;
      refuse_size(i, dim, inputs,
                  fmt::format("{} alone. Export it with dynamic_shapes for others.", example.sizes[dim]));
    }
    if (expected_[i].is_exact &&
        (input.strides() != example.strides || input.storage_offset() != example.offset)) {
      refuse(
          i, input,
          fmt::format(
              "The graph calls as_strided or the like, so it needs the strides {} and the storage offset {}.",
              opyard::to_string(example.strides), example.offset));
    }
  }
  std::vector<Tensor> accepted(inputs.begin(), inputs.end());
  if (!program_.exported) return accepted;
  check_symbols(inputs);
  for (std::size_t i = 0; i < inputs.size(); ++i) accepted[i] = in_exported_order(i, inputs);
  for (const Expression& guard : program_.exported->guards) check_guard(guard, accepted);
  return accepted;
}

}  // namespace opyard::detail::tracer
