#include <opyard/detail/bind.h>

#include <algorithm>

#include <opyard/detail/elements.h>
#include <opyard/detail/fail.h>
#include <opyard/detail/suggest.h>

#include "core/tensor/backends.h"
#include "core/value/type_check.h"

namespace opyard::detail {
namespace {

// What it costs to pass a value as a type that is not exactly its own.
constexpr unsigned optional_cost = 1;
constexpr unsigned scalar_cost = 2;
constexpr unsigned conversion_cost = 4;
constexpr unsigned any_cost = 8;
constexpr unsigned extra_cost = 16;

struct Converted {
  Value value;
  unsigned cost = 0;
};

unsigned cost_of_fitting(const Type& type) {
  switch (type.kind) {
    case TypeKind::Scalar:
    case TypeKind::Union: return scalar_cost;
    case TypeKind::Any: return any_cost;
    case TypeKind::Optional: return optional_cost + cost_of_fitting(type.elements[0]);
    case TypeKind::List: return cost_of_fitting(type.elements[0]);
    default: return 0;
  }
}

std::optional<Value> parse_name(std::string_view name, TypeKind kind) {
  switch (kind) {
    case TypeKind::ScalarType: return Value(parse_scalar_type(name));
    case TypeKind::Layout: return Value(parse_layout(name));
    case TypeKind::MemoryFormat: return Value(parse_memory_format(name));
    case TypeKind::Device: return Value(Device(name));
    default: return std::nullopt;
  }
}

std::optional<Converted> convert(ValueView value, const Type& type, Conversion extra);

/// A container of `count` elements, the i-th of them made from `source(i)`.
template <class Source>
std::optional<Converted> convert_elements(opyard_tag tag, std::size_t count, const Source& source,
                                          const Type& type, Conversion extra) {
  ContainerBuilder container(tag, count);
  unsigned cost = 0;
  for (std::size_t i = 0; i < count; ++i) {
    auto element = convert(source(i), type.elements[i % type.elements.size()], extra);
    if (!element) return std::nullopt;
    cost = std::max(cost, element->cost);
    container.add(std::move(element->value));
  }
  return Converted{container.finish(), cost};
}

std::optional<Converted> convert_container(ValueView value, const Type& type, Conversion extra) {
  const auto own_element = [&](std::size_t i) { return element_at(value, i); };
  const std::size_t count = element_count(value);
  const bool is_sequence = is_list(value) || value.tag() == Tag::Tuple;
  if (type.kind == TypeKind::Dict) {
    if (value.tag() != Tag::Dict || count % 2 != 0) return std::nullopt;
    return convert_elements(OPYARD_DICT, count, own_element, type, extra);
  }
  if (type.kind == TypeKind::Tuple) {
    if (!is_sequence || count != type.elements.size()) return std::nullopt;
    return convert_elements(OPYARD_TUPLE, count, own_element, type, extra);
  }
  const opyard_tag tag = list_tag_for(type.elements[0].kind);
  if (is_sequence) return convert_elements(tag, count, own_element, type, extra);
  if (type.fixed_size == 0) return std::nullopt;
  auto repeated = convert_elements(tag, type.fixed_size, [&](std::size_t) { return value; }, type, extra);
  if (repeated) repeated->cost += conversion_cost;
  return repeated;
}

std::optional<Converted> convert(ValueView value, const Type& type, Conversion extra) {
  if (fits(value, type)) return Converted{value, cost_of_fitting(type)};
  std::optional<Converted> result;
  if (type.kind == TypeKind::Optional || type.kind == TypeKind::Union) {
    for (const Type& option : type.elements) {
      auto candidate = convert(value, option, extra);
      if (candidate && (!result || candidate->cost < result->cost)) result = std::move(candidate);
    }
    if (result) result->cost += optional_cost;
    return result;
  }
  if (type.kind == TypeKind::List || type.kind == TypeKind::Tuple || type.kind == TypeKind::Dict) {
    result = convert_container(value, type, extra);
  } else if (type.kind == TypeKind::Float && value.is_in({Tag::Int, Tag::UInt})) {
    result = Converted{value.to<Scalar>().to_double(), conversion_cost};
  } else if (value.tag() == Tag::Str) {
    if (auto named = parse_name(value.to<std::string_view>(), type.kind)) {
      result = Converted{std::move(*named), conversion_cost};
    }
  }
  if (result || extra == nullptr) return result;
  auto made = extra(value, type);
  if (!made || !fits(*made, type)) return std::nullopt;
  return Converted{std::move(*made), extra_cost};
}

/// Schemas may name all of PyTorch's enumerators, of which opyard has only some.
template <class Enum>
Value known_enumerator(const Literal& literal, const Type& type) {
  const auto value = static_cast<Enum>(literal.integer);
  if (static_cast<std::int64_t>(value) == literal.integer && opyard::to_string(value) != "unknown")
    return value;
  fail<ArgumentError>("its default, {}, is no {} that opyard has",
                      literal.text.empty() ? std::to_string(literal.integer) : literal.text, type.name);
}

Value literal_value(const Literal& literal, const Type& type) {
  if (type.kind == TypeKind::Optional && literal.kind != Literal::Kind::None) {
    return literal_value(literal, type.elements[0]);
  }
  switch (literal.kind) {
    case Literal::Kind::None: return {};
    case Literal::Kind::Bool: return literal.integer != 0;
    case Literal::Kind::Float: return literal.real;
    case Literal::Kind::Str:
      return type.kind == TypeKind::Device ? Value(known_device(literal.text)) : Value(literal.text);
    case Literal::Kind::Int:
      if (type.kind == TypeKind::ScalarType) return known_enumerator<ScalarType>(literal, type);
      if (type.kind == TypeKind::Layout) return known_enumerator<Layout>(literal, type);
      if (type.kind == TypeKind::MemoryFormat) return known_enumerator<MemoryFormat>(literal, type);
      return literal.integer;
    case Literal::Kind::List: break;
  }
  const bool typed = type.kind == TypeKind::List || type.kind == TypeKind::Tuple;
  const Type any;
  ContainerBuilder items(type.kind == TypeKind::Tuple ? OPYARD_TUPLE : OPYARD_LIST, literal.items.size());
  for (std::size_t i = 0; i < literal.items.size(); ++i) {
    items.add(literal_value(literal.items[i], typed ? type.elements[i % type.elements.size()] : any));
  }
  Value list = items.finish();
  auto canonical = convert(list, type, nullptr);
  return canonical ? std::move(canonical->value) : list;
}

/// Finds what the caller gave for each argument. Returns the fault, if there is one.
std::string assign(const Schema& schema, std::span<const ValueView> positional,
                   std::span<const Keyword> keywords, std::vector<const ValueView*>& given) {
  const auto& arguments = schema.arguments;
  const std::size_t most = std::ranges::find(arguments, true, &Argument::keyword_only) - arguments.begin();
  if (positional.size() > most && !schema.variadic_arguments) {
    return fmt::format(
        "it takes at most {} positional argument{}, got {}{}", most, most == 1 ? "" : "s", positional.size(),
        most < arguments.size() &&
                (fits(positional[most], arguments[most].type) || arguments[most].type.kind == TypeKind::Float)
            ? fmt::format("; pass '{}' by name", arguments[most].name)
            : "");
  }
  for (std::size_t i = 0; i < std::min(most, positional.size()); ++i) given[i] = &positional[i];
  given.reserve(given.size() + positional.size());
  for (std::size_t i = most; i < positional.size(); ++i) given.push_back(&positional[i]);

  for (const Keyword& keyword : keywords) {
    const std::size_t i = std::ranges::find(arguments, keyword.name, &Argument::name) - arguments.begin();
    if (i == arguments.size()) {
      std::vector<std::string_view> names(arguments.size());
      std::ranges::transform(arguments, names.begin(), &Argument::name);
      return fmt::format("it has no argument '{}'.{}", keyword.name, did_you_mean(keyword.name, names));
    }
    if (given[i] != nullptr) return fmt::format("argument '{}' is given twice", keyword.name);
    given[i] = &keyword.value;
  }
  return {};
}

/// Appends the value for `argument` to the binding. Returns the fault, if there is one.
std::string bind_one(const Argument& argument, const ValueView* given, Conversion extra, Binding& binding) {
  if (given == nullptr) {
    if (!argument.default_value) return fmt::format("argument '{}' is missing", argument.name);
    binding.values.push_back(binding.converted.emplace_back(default_value(argument)));
  } else if (fits(*given, argument.type)) {
    binding.values.push_back(*given);
    binding.cost += cost_of_fitting(argument.type);
  } else if (auto converted = convert(*given, argument.type, extra)) {
    binding.values.push_back(binding.converted.emplace_back(std::move(converted->value)));
    binding.cost += converted->cost;
  } else {
    return fmt::format("argument '{}' expects {}, got {}", argument.name, argument.type.spelling(),
                       describe(*given));
  }
  return {};
}

}  // namespace

Value default_value(const Argument& argument) {
  return argument.default_value ? literal_value(*argument.default_value, argument.type) : Value();
}

Value as_one_value(std::span<Value> results, bool as_tuple) {
  if (!as_tuple && results.size() <= 1) return results.empty() ? Value() : std::move(results[0]);
  ContainerBuilder tuple(OPYARD_TUPLE, results.size());
  for (Value& result : results) tuple.add(std::move(result));
  return tuple.finish();
}

Binding bind(const Schema& schema, std::span<const ValueView> positional, std::span<const Keyword> keywords,
             Conversion extra) {
  Binding binding;
  std::vector<const ValueView*> given(schema.arguments.size());
  binding.fault = assign(schema, positional, keywords, given);
  binding.values.reserve(given.size());
  for (std::size_t i = 0; i < given.size() && binding.fault.empty(); ++i) {
    if (i >= schema.arguments.size()) {
      binding.values.push_back(*given[i]);
      binding.cost += any_cost;
      continue;
    }
    try {
      binding.fault = bind_one(schema.arguments[i], given[i], extra, binding);
    } catch (const Error& error) {
      // Another overload may take what this one could not convert.
      binding.fault = fmt::format("argument '{}': {}", schema.arguments[i].name, error.what());
    }
  }
  return binding;
}

}  // namespace opyard::detail
