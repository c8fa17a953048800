// The tensors of arguments, and the values of those that a description leaves open.

#include <algorithm>

#include <opyard/base/error.h>
#include <opyard/detail/format.h>
#include <opyard/value/containers.h>

#include "inspect/samples/evaluation.h"

namespace opyard::samples {
namespace {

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

std::optional<Value> plain_value(const Argument& argument, TypeKind kind) {
  if (argument.default_value) return value_of_default(argument);
  if (!names_dimensions(argument.name) || (kind != TypeKind::Int && kind != TypeKind::List))
    return std::nullopt;
  return kind == TypeKind::Int ? Value(-1) : list_of(Shape{-1});
}

Value some_dimensions(Draw& draw, std::int64_t rank) {
  Shape dims = draw.permutation(rank);
  dims.resize(draw.integer(0, rank));
  for (std::int64_t& dim : dims) dim -= draw.chance(0.25) ? rank : 0;
  return list_of(dims);
}

}  // namespace

Value value_of_default(const Argument& argument) {
  const Type& type = argument.type.kind == TypeKind::Optional ? argument.type.elements[0] : argument.type;
  return value_of(*argument.default_value, type.kind);
}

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
      if (domain.name == name &&
          (draw_.is_smooth() || draw_.is_large() || draw_.is_steered() || draw_.chance(0.5))) {
        return {domain.interval.low, domain.interval.high};
      }
    }
    if (link.recipe.within) return {link.recipe.within->low, link.recipe.within->high};
  }
  return {};
}

Bounds Evaluation::hard_bounds_of(const std::string& name) const {
  for (const DescribedOperator& link : chain_) {
    if (link.is_built_in) break;
    for (const Recipe::Domain& domain : link.recipe.domains) {
      if (domain.name == name) return {domain.interval.low, domain.interval.high};
    }
    if (link.recipe.within) return {link.recipe.within->low, link.recipe.within->high};
  }
  return {};
}

Tensor Evaluation::tensor_for(const Argument& argument, const Shape& shape, ScalarType dtype) {
  const Bounds bounds = bounds_of(argument.name);
  const bool is_leading = leading_ != nullptr && argument.name == leading_->name;
  if (is_leading && may_expand_ && draw_.chance(0.08)) return draw_.expanded(shape, dtype, bounds);
  Tensor tensor = draw_.tensor(shape, dtype, draw_.numbers(shape, dtype, bounds));
  draw_.free_elements(hard_bounds_of(argument.name));
  return tensor;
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
  const Type& type = is_optional ? argument.type.elements[0] : argument.type;
  const TypeKind kind = type.kind;
  if (leading_ != nullptr && argument.name == leading_->name)
    return tensor_for(argument, free_shape(), dtype_);
  if (std::optional<Value> value = draw_.is_plain() ? plain_value(argument, kind) : std::nullopt)
    return *value;
  if (kind == TypeKind::Int && names_dimensions(argument.name) && !(is_optional && draw_.chance(0.25))) {
    const std::int64_t rank = std::max<std::int64_t>(std::ssize(leading_shape()), 1);
    return draw_.integer(-rank, rank - 1);
  }
  const bool has_fallback = argument.default_value || is_optional;
  if (!has_fallback || !draw_.chance(argument.default_value ? 0.5 : 0.25)) {
    if (std::optional<Value> value = any_of_kind(argument, kind)) return *value;
    if (std::optional<Value> value = guess(argument, type)) return *value;
  }
  if (!has_fallback)
    throw Error(fmt::format("'{}' has no default, so give it a value", detail::to_string(argument)));
  return argument.default_value ? value_of_default(argument) : Value();
}

std::optional<Value> Evaluation::any_of_kind(const Argument& argument, TypeKind kind) {
  switch (kind) {
    case TypeKind::Tensor: {
      const Shape shape = draw_.broadcast(leading_shape());
      return tensor_for(argument, shape, draw_.is_uniform() || draw_.chance(0.75) ? dtype_ : draw_.dtype());
    }
    case TypeKind::List:
      if (!names_dimensions(argument.name)) return std::nullopt;
      return some_dimensions(draw_, std::ssize(leading_shape()));
    case TypeKind::Scalar: return draw_.one_of<Scalar>({-2, 0, 1, 2, 3, -1.5, 0.5, 2.25});
    case TypeKind::Bool: return argument.name != "pin_memory" && draw_.chance(0.5);
    case TypeKind::ScalarType:
      return leading_ == nullptr || draw_.is_smooth() || draw_.is_uniform() ? dtype_ : draw_.dtype();
    case TypeKind::Device: return Device();
    case TypeKind::MemoryFormat:
      return draw_.one_of({MemoryFormat::Contiguous, MemoryFormat::Preserve, MemoryFormat::ChannelsLast});
    default: return std::nullopt;
  }
}

}  // namespace opyard::samples
