#include "inspect/samples/evaluation.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <utility>

#include <opyard/detail/format.h>
#include <opyard/registry/lookup.h>
#include <opyard/tensor/memory.h>
#include <opyard/value/leaves.h>

namespace opyard::samples {
namespace {

using Kind = Expression::Kind;

const Argument* leading_tensor(const Schema& schema) {
  const Argument* first = nullptr;
  for (const Argument& argument : schema.arguments) {
    if (argument.type.kind != TypeKind::Tensor) continue;
    if (first == nullptr || argument.name == "self") first = &argument;
  }
  return first;
}

Value attribute(const Tensor& tensor, const std::string& name) {
  if (name == "shape") return list_of(Shape(tensor.sizes().begin(), tensor.sizes().end()));
  if (name == "ndim") return tensor.dim();
  if (name == "dtype") return tensor.dtype();
  throw Error(fmt::format("a tensor has shape, ndim and dtype, but no '{}'", name));
}

template <class T>
Value arithmetic(const std::string& word, T a, T b) {
  if (word == "<") return a < b;
  if (word == ">") return a > b;
  if (word == "+") return a + b;
  if (word == "-") return a - b;
  if (word == "*") return a * b;
  if (b == 0) throw NoCall();
  const auto quotient = static_cast<T>(std::floor(static_cast<double>(a) / static_cast<double>(b)));
  return word == "//" ? quotient : a - quotient * b;
}

}  // namespace

Value list_of(const std::vector<Value>& items) {
  return Value::of(Tag::List, std::vector<ValueView>(items.begin(), items.end()));
}

Value list_of(const Shape& numbers) { return list_of(std::vector<Value>(numbers.begin(), numbers.end())); }

std::vector<Value> items_of(const Value& list) {
  if (list.tag() != Tag::List) throw Error(fmt::format("expected a list, not {}", list.to_string()));
  return {list.items().begin(), list.items().end()};
}

Shape shape_in(const Value& list) {
  Shape shape;
  for (const Value& item : items_of(list)) shape.push_back(item.to<std::int64_t>());
  return shape;
}

std::size_t wrapped(std::int64_t index, std::size_t size) {
  const auto position = static_cast<std::size_t>(index) + (index < 0 ? size : 0);
  if (position >= size) throw NoCall();
  return position;
}

Evaluation::Evaluation(std::span<const DescribedOperator> chain, Draw draw, ScalarType dtype, bool may_expand)
    : chain_(chain),
      draw_(draw),
      dtype_(dtype),
      may_expand_(may_expand),
      leading_(leading_tensor(chain.back().op.schema())) {}

std::vector<Value> Evaluation::arguments_of(Operator op) {
  std::vector<Value> values;
  for (const Argument& argument : op.schema().arguments) values.push_back(lookup(argument.name));
  std::vector<Keyword> keywords;
  keywords.reserve(values.size());
  for (const Argument& argument : op.schema().arguments) {
    keywords.push_back({argument.name, static_cast<const ValueView&>(values[keywords.size()])});
  }
  // A name with no dot would choose among all its overloads.
  const std::string name(op.name());
  const detail::BoundCall bound =
      detail::bind_call(name.find('.') == std::string::npos ? name + ".default" : name, {}, keywords);
  return {bound.args.begin(), bound.args.end()};
}

bool Evaluation::is_constant(const ValueView& value) const {
  return std::ranges::any_of(constants_, [&](const Value& constant) { return constant == value; });
}

bool Evaluation::is_hermitian(const ValueView& value) const {
  return std::ranges::any_of(hermitians_, [&](const Value& matrices) { return matrices == value; });
}

Value Evaluation::lookup(const std::string& name) {
  if (const auto variable = loop_variables_.find(name); variable != loop_variables_.end()) {
    return variable->second;
  }
  const auto [entry, is_new] = values_.try_emplace(name);
  if (!is_new && !entry->second) throw Error(fmt::format("'{}' depends on itself", name));
  if (!is_new) return *entry->second;

  auto outer = std::exchange(loop_variables_, {});
  Value value = first_value(name);
  loop_variables_ = std::move(outer);
  entry->second = value;
  return value;
}

Value Evaluation::first_value(const std::string& name) {
  const Argument* argument = nullptr;
  for (const DescribedOperator& link : chain_) {
    const std::vector<Argument>& arguments = link.op.schema().arguments;
    const auto found = std::ranges::find(arguments, name, &Argument::name);
    if (argument == nullptr && found != arguments.end()) argument = &*found;
  }
  for (const DescribedOperator& link : chain_) {
    const auto binding = std::ranges::find(link.recipe.bindings, name, &Recipe::Binding::name);
    if (binding == link.recipe.bindings.end()) continue;
    const Value value = evaluate(binding->value);
    return argument != nullptr ? with_tensors(value, *argument, argument->type) : value;
  }
  if (argument != nullptr) return by_type(*argument);
  if (name == "smooth") return draw_.is_smooth();
  if (name == "large") return draw_.is_large();
  if (name == "inf") return HUGE_VAL;
  if (name == "result") return result(0);
  if (name.size() == 7 && name.starts_with("result")) return result(name.back() - '0');
  if (std::isupper(static_cast<unsigned char>(name[0])) != 0) return draw_.size();
  throw Error(fmt::format("'{}' is neither an argument nor given a value", name));
}

Value Evaluation::result(std::size_t index) {
  if (chain_.size() < 2) throw Error("'result' needs a statement `like OPERATOR`");
  const Operator op = chain_[1].op;
  if (!results_) {
    // It gets copies, since it may write.
    std::vector<Value> args = arguments_of(op);
    for (Value& argument : args) {
      if (argument.tag() == Tag::Tensor) argument = copy_to(argument.tensor(), Device());
    }
    try {
      results_ = detail::BoundCall{op, {args.begin(), args.end()}}.run();
    } catch (const ArgumentError&) {
      throw NoCall();
    }
  }
  if (index >= results_->size()) throw Error(fmt::format("{} has {} results", op.name(), results_->size()));
  return (*results_)[index];
}

Value Evaluation::evaluate(const Expression& expression) {
  const std::vector<Expression>& parts = expression.parts;
  switch (expression.kind) {
    case Kind::Constant: return expression.constant;
    case Kind::Name: return lookup(expression.word);
    case Kind::List:
    case Kind::Comprehension: return evaluate_list(expression);
    case Kind::Call: return call(expression);
    case Kind::Attribute: return attribute(evaluate(parts[0]).to<Tensor>(), expression.word);
    case Kind::Subscript: return evaluate_subscript(expression);
    case Kind::Choice: return evaluate(parts[draw_.integer(0, std::ssize(parts) - 1)]);
    case Kind::Conditional: return evaluate(parts[evaluate(parts[1]).to<bool>() ? 0 : 2]);
    case Kind::Binary: return evaluate_binary(expression);
    case Kind::Spread:
    case Kind::Keyword: break;
  }
  throw Error("'*' is only for the items of a plain list");
}

Value Evaluation::evaluate_list(const Expression& list) {
  std::vector<Value> items;
  if (list.kind == Kind::Comprehension) {
    const auto outer = loop_variables_;
    for (const Value& item : items_of(evaluate(list.parts[1]))) {
      loop_variables_[list.word] = item;
      items.push_back(evaluate(list.parts[0]));
    }
    loop_variables_ = outer;
    return list_of(items);
  }
  for (const Expression& part : list.parts) {
    if (part.kind == Kind::Spread) {
      for (const Value& item : items_of(evaluate(part.parts[0]))) items.push_back(item);
    } else {
      items.push_back(evaluate(part));
    }
  }
  return list_of(items);
}

Value Evaluation::evaluate_binary(const Expression& binary) {
  const std::string& word = binary.word;
  if (word == "*" && binary.parts[0].kind == Kind::List) {
    // Each repetition is drawn afresh.
    Expression repeated{Kind::List};
    for (auto count = evaluate(binary.parts[1]).to<std::int64_t>(); count > 0; --count) {
      repeated.parts.push_back({Kind::Spread, "", {binary.parts[0]}});
    }
    return evaluate_list(repeated);
  }
  Value left = evaluate(binary.parts[0]);
  if (word == "and" || word == "or")
    return left.to<bool>() == (word == "or") ? left : evaluate(binary.parts[1]);
  const Value right = evaluate(binary.parts[1]);
  if (word == "==" || word == "!=") return (left == right) == (word == "==");

  const auto a = left.to<Scalar>();
  const auto b = right.to<Scalar>();
  const bool is_real = a.is_float() || b.is_float();
  if (word != "..") {
    return is_real ? arithmetic(word, a.to_double(), b.to_double())
                   : arithmetic(word, a.to_int(), b.to_int());
  }
  if (!is_real) return draw_.integer(a.to_int(), b.to_int());
  return draw_.numbers({}, ScalarType::Float64, {a.to_double(), b.to_double()})[0];
}

Value Evaluation::evaluate_subscript(const Expression& subscript) {
  const std::vector<Value> items = items_of(evaluate(subscript.parts[0]));
  if (subscript.parts.size() == 2) {
    return items[wrapped(evaluate(subscript.parts[1]).to<std::int64_t>(), items.size())];
  }
  const std::int64_t size = std::ssize(items);
  const auto bound = [&](const Expression& part, std::int64_t otherwise) {
    const Value given = evaluate(part);
    const auto index = given.is_none() ? otherwise : given.to<std::int64_t>();
    return std::clamp<std::int64_t>(index < 0 ? index + size : index, 0, size);
  };
  const std::int64_t start = bound(subscript.parts[1], 0);
  const std::int64_t end = std::max(start, bound(subscript.parts[2], size));
  return list_of(std::vector<Value>(items.begin() + start, items.begin() + end));
}

}  // namespace opyard::samples
