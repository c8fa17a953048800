// The type leads: each function reads a value of the type that it is given, so a value is converted as it is
// read, and cannot be nested deeper than its type.

#include "core/schema/default_parser.h"

#include <algorithm>
#include <limits>

#include <opyard/detail/characters.h>

#include "core/schema/digits.h"
#include "core/schema/string_literal.h"
#include "core/schema/vocabulary.h"

namespace opyard::detail {
namespace {

using Kind = Literal::Kind;

constexpr std::size_t max_hex_digits = 16;

Literal parse_value(Tokenizer& tokens, const Type& type);

/// Fails at `found`, which is no value of `type`.
[[noreturn]] void fail_mismatch(const Tokenizer& tokens, const Token& found, const Type& type) {
  const std::string name = abridged(type.spelling());
  if (found.text == "None") {
    tokens.fail(found.text, "None is not a value of type {0}. Declare the type as '{0}?'.", name);
  }
  if (found.kind == Token::Kind::End) tokens.fail_expected("a value of type " + name);
  const bool is_word = found.kind == Token::Kind::Word;
  tokens.fail(found.text, "'{}' is not a value of type {}.{}", abridged(found.text), name,
              is_word ? constant_advice(found.text, type.kind) : "");
}

/// Converts all of `digits`, which lie within `token`.
template <class Number, class... Base>
Number convert(const Tokenizer& tokens, std::string_view token, std::string_view digits, Base... base) {
  Number number{};
  const std::errc error = read_digits(digits, number, base...);
  if (error == std::errc::invalid_argument) {
    if (token.ends_with('j')) tokens.fail(token, "complex defaults are not supported");
    tokens.fail(token, "'{}' is not a number", abridged(token));
  }
  if (error != std::errc{}) tokens.fail(token, "{} does not fit in 64 bits", abridged(token));
  return number;
}

Literal real_literal(double magnitude, bool negative) {
  return {.kind = Kind::Float, .real = negative ? -magnitude : magnitude};
}

Literal hexadecimal_literal(const Tokenizer& tokens, std::string_view token, bool negative,
                            const Type& type) {
  const std::string_view digits = token.substr(2);
  const auto value = convert<std::uint64_t>(tokens, token, digits, 16);
  if (digits.size() > max_hex_digits) tokens.fail(token, "{} has more than 16 digits", abridged(token));
  if (type.kind == TypeKind::Float) return real_literal(static_cast<double>(value), negative);
  // PyTorch reads an integer in decimal, stops at the `x` and gets 0, and published schemas have such
  // defaults. They mean the same here. The spelling is kept, so that printing loses nothing and the registry
  // can refuse a default that is not what it seems.
  return {.kind = Kind::Int, .integer = 0, .text = std::string(negative ? "-" : "").append(token)};
}

/// An Int or a Float, as it is written. Anything is a Float if `type` is one.
Literal parse_number(Tokenizer& tokens, const Type& type) {
  const bool negative = tokens.accept("-");
  if (tokens.accept("inf")) return real_literal(std::numeric_limits<double>::infinity(), negative);
  if (tokens.accept("nan")) return real_literal(std::numeric_limits<double>::quiet_NaN(), false);
  if (tokens.peek().kind != Token::Kind::Number) fail_mismatch(tokens, tokens.peek(), type);

  const std::string_view token = tokens.take().text;
  if (token.starts_with("0x") || token.starts_with("0X")) {
    return hexadecimal_literal(tokens, token, negative, type);
  }
  if (type.kind == TypeKind::Float || !std::ranges::all_of(token, is_digit)) {
    return real_literal(convert<double>(tokens, token, token), negative);
  }
  const auto magnitude = convert<std::uint64_t>(tokens, token, token);
  const auto largest = std::uint64_t{std::numeric_limits<std::int64_t>::max()} + (negative ? 1 : 0);
  if (magnitude > largest) tokens.fail(token, "{} does not fit in 64 bits", abridged(token));
  return {.kind = Kind::Int, .integer = static_cast<std::int64_t>(negative ? 0 - magnitude : magnitude)};
}

/// Of an int or an enum.
Literal parse_integer(Tokenizer& tokens, const Type& type) {
  if (tokens.peek().kind == Token::Kind::Word) {
    const auto code = find_constant(tokens.peek().text, type.kind);
    if (!code) fail_mismatch(tokens, tokens.peek(), type);
    return {.kind = Kind::Int, .integer = *code, .text = std::string(tokens.take().text)};
  }
  Tokenizer start = tokens;
  Literal value = parse_number(tokens, type);
  if (value.kind == Kind::Int) return value;
  start.accept("-");
  fail_mismatch(tokens, start.peek(), type);
}

Literal parse_bool(Tokenizer& tokens, const Type& type) {
  if (tokens.accept("True") || tokens.accept("1")) return {.kind = Kind::Bool, .integer = 1};
  if (tokens.accept("False") || tokens.accept("0")) return {.kind = Kind::Bool, .integer = 0};
  fail_mismatch(tokens, tokens.peek(), type);
}

Literal parse_scalar(Tokenizer& tokens, const Type& type) {
  return tokens.at("True") || tokens.at("False") ? parse_bool(tokens, type) : parse_number(tokens, type);
}

Literal parse_text(Tokenizer& tokens, const Type& type) {
  if (tokens.peek().kind != Token::Kind::String) fail_mismatch(tokens, tokens.peek(), type);
  return {.kind = Kind::Str, .text = parse_string(tokens)};
}

// Only the form is checked, because a plugin may yet add the backend.
Literal parse_device(Tokenizer& tokens, const Type& type) {
  const std::string_view token = tokens.peek().text;
  Literal value = parse_text(tokens, type);
  const std::string_view text = value.text;
  const std::size_t colon = text.find(':');
  const std::string_view name = text.substr(0, colon);
  const std::string_view index = colon == std::string_view::npos ? "0" : text.substr(colon + 1);
  if (name.empty() || index.empty() || !std::ranges::all_of(name, continues_word) ||
      !std::ranges::all_of(index, is_digit)) {
    tokens.fail(token, R"({} is not a device, such as "cpu" or "cuda:1")", abridged(token));
  }
  return value;
}

/// A value whose spelling alone gives its kind.
Literal parse_untyped(Tokenizer& tokens, const Type& type) {
  if (tokens.accept("None")) return {};
  return tokens.peek().kind == Token::Kind::String ? parse_text(tokens, type) : parse_scalar(tokens, type);
}

bool holds(const Type& member, Kind kind) {
  switch (member.kind) {
    case TypeKind::None: return kind == Kind::None;
    case TypeKind::Bool: return kind == Kind::Bool;
    case TypeKind::Int: return kind == Kind::Int;
    case TypeKind::Float: return kind == Kind::Float;
    case TypeKind::Str: return kind == Kind::Str;
    case TypeKind::Scalar: return kind == Kind::Bool || kind == Kind::Int || kind == Kind::Float;
    case TypeKind::Optional: return kind == Kind::None || holds(member.elements.front(), kind);
    default: return member.kind == TypeKind::Any;
  }
}

Literal parse_union(Tokenizer& tokens, const Type& type) {
  const Token first = tokens.peek();
  Literal value = parse_untyped(tokens, type);
  if (std::ranges::none_of(type.elements, [&](const Type& member) { return holds(member, value.kind); })) {
    fail_mismatch(tokens, first, type);
  }
  return value;
}

Literal parse_list(Tokenizer& tokens, const Type& type) {
  if (!tokens.accept("[")) fail_mismatch(tokens, tokens.peek(), type);
  Literal list{.kind = Kind::List};
  for (bool more = !tokens.at("]"); more; more = tokens.accept(",")) {
    list.items.push_back(parse_value(tokens, type.elements.front()));
  }
  tokens.expect("]", "',' or ']'");
  list.items.shrink_to_fit();
  return list;
}

Literal parse_tuple(Tokenizer& tokens, const Type& type) {
  if (!tokens.accept("(")) fail_mismatch(tokens, tokens.peek(), type);
  Literal tuple{.kind = Kind::List};
  tuple.items.reserve(type.elements.size());
  for (const Type& element : type.elements) {
    if (!tuple.items.empty()) tokens.expect(",", "',' and the rest of the tuple");
    tuple.items.push_back(parse_value(tokens, element));
  }
  tokens.expect(")", "')' to end the tuple");
  return tuple;
}

Literal parse_value(Tokenizer& tokens, const Type& type) {
  switch (type.kind) {
    case TypeKind::Bool: return parse_bool(tokens, type);
    case TypeKind::Int:
    case TypeKind::ScalarType:
    case TypeKind::Layout:
    case TypeKind::MemoryFormat: return parse_integer(tokens, type);
    case TypeKind::Float: return parse_number(tokens, type);
    case TypeKind::Scalar: return parse_scalar(tokens, type);
    case TypeKind::Str: return parse_text(tokens, type);
    case TypeKind::Device: return parse_device(tokens, type);
    case TypeKind::Any: return parse_untyped(tokens, type);
    case TypeKind::List: return parse_list(tokens, type);
    case TypeKind::Tuple: return parse_tuple(tokens, type);
    case TypeKind::Optional:
      return tokens.accept("None") ? Literal{} : parse_value(tokens, type.elements.front());
    case TypeKind::None:
      if (tokens.accept("None")) return {};
      break;
    case TypeKind::Union:
      tokens.fail(tokens.peek().text, "a Union inside a list or a tuple takes no default");
    case TypeKind::Tensor:
    case TypeKind::Object:
    case TypeKind::Dict: break;
  }
  fail_mismatch(tokens, tokens.peek(), type);
}

}  // namespace

// Unions and repeated values are read only here, at the top. Inside a list, the cost of each would be
// multiplied by the list's length.
Literal parse_default(Tokenizer& tokens, const Type& type) {
  if (type.kind == TypeKind::Optional && !tokens.at("None"))
    return parse_default(tokens, type.elements.front());
  if (type.kind == TypeKind::Union) return parse_union(tokens, type);
  if (repeats_default(type) && !tokens.at("[") && !tokens.at("None")) {
    return {.kind = Kind::List,
            .items = std::vector(type.fixed_size, parse_value(tokens, type.elements.front()))};
  }
  return parse_value(tokens, type);
}

}  // namespace opyard::detail
