// The functions of the notation, and the values of the arguments that a description leaves open.

#include <algorithm>
#include <initializer_list>

#include <fmt/core.h>

#include <opyard/base/error.h>
#include <opyard/value/containers.h>

#include "inspect/samples/evaluation.h"

namespace opyard::samples {
namespace {

/// The expression for each parameter, or null. The first `required` must be given.
std::vector<const Expression*> match(const Expression& call,
                                     std::initializer_list<std::string_view> parameters,
                                     std::size_t required) {
  std::vector<const Expression*> given(parameters.size());
  std::size_t next = 0;
  bool fits = true;
  for (const Expression& part : call.parts) {
    const bool is_named = part.kind == Expression::Kind::Keyword;
    const std::size_t i = is_named ? std::ranges::find(parameters, part.word) - parameters.begin() : next++;
    fits = fits && i < given.size() && given[i] == nullptr;
    if (fits) given[i] = is_named ? part.parts.data() : &part;
  }
  if (fits && std::count(given.begin(), given.begin() + required, nullptr) == 0) return given;
  std::string names;
  for (const std::string_view name : parameters)
    names += fmt::format("{}{}", names.empty() ? "" : ", ", name);
  throw Error(fmt::format("expected {}({}), with at least {} of them", call.word, names, required));
}

Strides strides_named(std::string_view name) {
  if (name == "rows") return Strides::Rows;
  if (name == "dense") return Strides::Dense;
  if (name == "contiguous") return Strides::Contiguous;
  throw Error(fmt::format(R"('strides' must be "rows", "dense" or "contiguous", not "{}")", name));
}

Value value_of(const Literal& literal, TypeKind kind) {
  switch (literal.kind) {
    case Literal::Kind::None: return {};
    case Literal::Kind::Bool: return literal.integer != 0;
    case Literal::Kind::Float: return literal.real;
    case Literal::Kind::Str: return literal.text;
    case Literal::Kind::Int:
      if (kind == TypeKind::ScalarType) return static_cast<ScalarType>(literal.integer);
      if (kind == TypeKind::Layout) return static_cast<Layout>(literal.integer);
      if (kind == TypeKind::MemoryFormat) return static_cast<MemoryFormat>(literal.integer);
      return literal.integer;
    case Literal::Kind::List: break;
  }
  std::vector<Value> items;
  items.reserve(literal.items.size());
  for (const Literal& item : literal.items) items.push_back(value_of(item, kind));
  return list_of(items);
}

bool names_dimensions(std::string_view name) {
  return name.ends_with("_dim") ? name == "start_dim" || name == "end_dim"
                                : name.starts_with("dim") && name.size() <= 4;
}

}  // namespace

const Shape& Evaluation::free_shape() {
  if (!free_shape_) free_shape_ = draw_.sizes(draw_.one_of({0, 1, 2, 3, 4, 4}));
  return *free_shape_;
}

Shape Evaluation::leading_shape() {
  if (leading_ == nullptr) return free_shape();
  const auto tensor = lookup(leading_->name).to<Tensor>();
  return {tensor.sizes().begin(), tensor.sizes().end()};
}

Bounds Evaluation::bounds_of(const std::string& name) {
  for (const DescribedOperator& link : chain_) {
    for (const Recipe::Domain& domain : link.recipe.domains) {
      // What an operator gives outside its domain is worth comparing too.
      if (domain.name == name && (draw_.is_smooth() || draw_.chance(0.5))) {
        return {domain.interval.low, domain.interval.high};
      }
    }
    if (link.recipe.within) return {link.recipe.within->low, link.recipe.within->high};
  }
  return {};
}

Tensor Evaluation::tensor_for(const Argument& argument, const Shape& shape, ScalarType dtype) {
  const Bounds bounds = bounds_of(argument.name);
  const bool is_leading = leading_ != nullptr && argument.name == leading_->name;
  if (is_leading && may_expand_ && draw_.chance(0.08)) return draw_.expanded(shape, dtype, bounds);
  return draw_.tensor(shape, dtype, draw_.numbers(shape, dtype, bounds));
}

Value Evaluation::with_tensors(const Value& value, const Argument& argument, const Type& type) {
  if (value.tag() != Tag::List) return value;
  if (type.kind == TypeKind::Tensor) return tensor_for(argument, shape_in(value), dtype_);
  if (type.kind == TypeKind::Optional) return with_tensors(value, argument, type.elements[0]);
  if (type.kind != TypeKind::List) return value;
  std::vector<Value> items = items_of(value);
  for (Value& item : items) item = with_tensors(item, argument, type.elements[0]);
  return list_of(items);
}

Value Evaluation::by_type(const Argument& argument) {
  const bool is_optional = argument.type.kind == TypeKind::Optional;
  const TypeKind kind = (is_optional ? argument.type.elements[0] : argument.type).kind;
  if (leading_ != nullptr && argument.name == leading_->name)
    return tensor_for(argument, free_shape(), dtype_);
  if (kind == TypeKind::Int && names_dimensions(argument.name) && !(is_optional && draw_.chance(0.25))) {
    const std::int64_t rank = std::max<std::int64_t>(std::ssize(leading_shape()), 1);
    return draw_.integer(-rank, rank - 1);
  }
  const Value otherwise = argument.default_value ? value_of(*argument.default_value, kind) : Value();
  const bool has_fallback = argument.default_value || is_optional;
  if (has_fallback && draw_.chance(argument.default_value ? 0.5 : 0.25)) return otherwise;

  if (kind == TypeKind::Tensor) {
    const Shape shape = draw_.broadcast(leading_shape());
    return tensor_for(argument, shape, draw_.chance(0.75) ? dtype_ : draw_.dtype());
  }
  if (kind == TypeKind::List && names_dimensions(argument.name)) {
    Shape dims = draw_.permutation(std::ssize(leading_shape()));
    const std::int64_t rank = std::ssize(dims);
    dims.resize(draw_.integer(0, rank));
    for (std::int64_t& dim : dims) dim -= draw_.chance(0.25) ? rank : 0;
    return list_of(dims);
  }
  if (kind == TypeKind::Scalar) return draw_.one_of<Scalar>({-2, 0, 1, 2, 3, -1.5, 0.5, 2.25});
  if (kind == TypeKind::Bool) return argument.name != "pin_memory" && draw_.chance(0.5);
  if (kind == TypeKind::ScalarType) return leading_ == nullptr || draw_.is_smooth() ? dtype_ : draw_.dtype();
  if (kind == TypeKind::Device) return Device();
  if (kind == TypeKind::MemoryFormat) {
    return draw_.one_of({MemoryFormat::Contiguous, MemoryFormat::Preserve, MemoryFormat::ChannelsLast});
  }
  if (has_fallback) return otherwise;
  throw Error(fmt::format("'{}' has no default, so give it a value", detail::to_string(argument)));
}

Value Evaluation::call(const Expression& call) {
  const std::string& name = call.word;
  const auto arguments = [&](std::initializer_list<std::string_view> parameters) {
    std::vector<Value> values;
    for (const Expression* given : match(call, parameters, parameters.size()))
      values.push_back(evaluate(*given));
    return values;
  };
  if (name == "sizes") return list_of(draw_.sizes(arguments({"count"})[0].to<std::int64_t>()));
  if (name == "permutation") return list_of(draw_.permutation(arguments({"count"})[0].to<std::int64_t>()));
  if (name == "broadcast") return list_of(draw_.broadcast(shape_in(arguments({"shape"})[0])));
  if (name == "len") return std::ssize(items_of(arguments({"list"})[0]));
  if (name == "prod") return count_of(shape_in(arguments({"shape"})[0]));
  if (name == "min" || name == "max") {
    const Shape both = shape_in(list_of(arguments({"a", "b"})));
    return name == "min" ? std::min(both[0], both[1]) : std::max(both[0], both[1]);
  }
  if (name == "size") {
    const std::vector<Value> args = arguments({"tensor", "dim"});
    const IntList sizes = args[0].tensor().sizes();
    return sizes.empty() ? 1 : sizes[wrapped(args[1].to<std::int64_t>(), sizes.size())];
  }
  if (name == "resized") {
    const std::vector<Value> args = arguments({"shape", "dim", "size"});
    Shape shape = shape_in(args[0]);
    if (!shape.empty()) shape[wrapped(args[1].to<std::int64_t>(), shape.size())] = args[2].to<std::int64_t>();
    return list_of(shape);
  }
  return call_for_tensor(call);
}

Value Evaluation::call_for_tensor(const Expression& call) {
  std::vector<Value> args;
  const auto bind = [&](std::initializer_list<std::string_view> parameters, std::size_t required) {
    for (const Expression* given : match(call, parameters, required)) {
      args.push_back(given != nullptr ? evaluate(*given) : Value());
    }
    return args[0].is_none() ? free_shape() : shape_in(args[0]);
  };
  const auto is_set = [&](std::size_t i) { return !args[i].is_none() && args[i].to<bool>(); };
  const auto number = [&](std::size_t i, std::optional<double> otherwise) {
    return args[i].is_none() ? otherwise : args[i].to<Scalar>().to_double();
  };

  if (call.word == "tensor") {
    const Shape shape = bind({"shape", "low", "high", "dtype", "strides", "mixed", "constant"}, 0);
    const Bounds usual = bounds_of("");
    ScalarType dtype = args[3].is_none() ? dtype_ : parse_scalar_type(args[3].to<std::string_view>());
    if (is_set(5) && draw_.chance(0.25)) dtype = draw_.dtype();
    Value tensor =
        draw_.tensor(shape, dtype, draw_.numbers(shape, dtype, {number(1, usual.low), number(2, usual.high)}),
                     args[4].is_none() ? Strides::Any : strides_named(args[4].to<std::string_view>()));
    if (is_set(6)) constants_.push_back(tensor);
    return tensor;
  }
  if (call.word == "mask") {
    const Shape shape = bind({"shape", "first"}, 0);
    std::vector<double> numbers = draw_.numbers(shape, ScalarType::Bool);
    const std::size_t row = shape.empty() ? 1 : shape.back();
    for (std::size_t i = 0; i < numbers.size() && !args[1].is_none(); i += row)
      numbers[i] = is_set(1) ? 1 : 0;
    return draw_.tensor(shape, ScalarType::Bool, numbers);
  }
  if (call.word == "index") {
    const Shape shape = bind({"shape", "size", "negative"}, 2);
    const auto size = static_cast<double>(args[1].to<std::int64_t>());
    if (size == 0) throw NoCall();
    const Bounds bounds{is_set(2) ? -size : 0, size - 1};
    return draw_.tensor(shape, ScalarType::Int64, draw_.numbers(shape, ScalarType::Int64, bounds));
  }
  if (call.word == "distinct") {
    const Shape shape = bind({"shape", "dim", "size"}, 2);
    const std::size_t dim = shape.empty() ? 0 : wrapped(args[1].to<std::int64_t>(), shape.size());
    const bool is_index = !args[2].is_none();
    if (!is_index && dtype_ == ScalarType::Bool) throw NoCall();
    const std::vector<double> numbers =
        draw_.distinct(shape, is_index ? args[2].to<std::int64_t>() : 99, dim);
    return draw_.tensor(shape, is_index ? ScalarType::Int64 : dtype_, numbers);
  }
  throw Error(fmt::format("there is no function '{}'", call.word));
}

}  // namespace opyard::samples
