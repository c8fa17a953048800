// type    = (name [types] mark | types) suffix*      name = word ('.' word)*
// types   = '(' [type (',' type)*] ')'
// suffix  = '?' | '[' [size] ']' mark
// mark    = ['!' | '(' sets ['!'] ['->' sets] ')']   sets = (word | '*') ('|' (word | '*'))*

#include "core/schema/type_parser.h"

#include <algorithm>
#include <utility>

#include "core/schema/digits.h"
#include "core/schema/limits.h"
#include "core/schema/vocabulary.h"

namespace opyard::detail {
namespace {

int parse_nested(Tokenizer& tokens, Type& type, int enclosing);

void check_depth(const Tokenizer& tokens, int depth) {
  if (depth > max_type_depth) {
    tokens.fail(tokens.peek().text, "types are nested deeper than the limit of {}", max_type_depth);
  }
}

void parse_alias_sets(Tokenizer& tokens, std::string& alias) {
  while (true) {
    alias += tokens.accept("*") ? "*" : tokens.expect_word("an alias set, such as 'a' or '*'");
    if (!tokens.accept("|")) return;
    alias += '|';
  }
}

void parse_mark(Tokenizer& tokens, Type& type) {
  type.marked_written = tokens.accept("!");
  if (type.marked_written || !tokens.accept("(")) return;
  parse_alias_sets(tokens, type.alias);
  type.marked_written = tokens.accept("!");
  if (tokens.accept("->")) {
    type.alias += " -> ";
    parse_alias_sets(tokens, type.alias);
  }
  tokens.expect(")", "')' to close the alias mark");
}

/// Reads the types in parentheses, and returns how deep `type` then is.
int parse_elements(Tokenizer& tokens, Type& type, int enclosing) {
  check_depth(tokens, enclosing + 1);
  tokens.expect("(", "'(' and the types that it holds");
  int deepest = 0;
  for (bool more = !tokens.at(")"); more; more = tokens.accept(",")) {
    deepest = std::max(deepest, parse_nested(tokens, type.elements.emplace_back(), enclosing + 1));
  }
  tokens.expect(")", "',' or ')'");
  type.elements.shrink_to_fit();
  return deepest + 1;
}

void check_parameters(const Tokenizer& tokens, std::string_view word, const Type& type, std::size_t wanted) {
  const std::size_t count = type.elements.size();
  if (type.kind == TypeKind::Union) {
    if (count < wanted) tokens.fail(word, "Union takes at least {} types, not {}", wanted, count);
  } else if (count != wanted) {
    tokens.fail(word, "{} takes {} type{}, not {}", word, wanted, wanted == 1 ? "" : "s", count);
  }
  if (type.kind == TypeKind::Dict && !type.elements.front().elements.empty()) {
    tokens.fail(word, "the key of a Dict cannot be {}, which holds other types",
                abridged(type.elements.front().spelling()));
  }
}

int parse_named(Tokenizer& tokens, Type& type, int enclosing) {
  const std::string_view word = tokens.expect_word("a type");
  type.name = word;
  if (tokens.at(".")) {
    type.kind = TypeKind::Object;
    while (tokens.accept(".")) type.name.append(".").append(tokens.expect_word("a name after '.'"));
    type.name.shrink_to_fit();
    return 0;
  }

  const std::optional<TypeName> known = find_type(word);
  if (!known) tokens.fail(word, "unknown type '{}'.{}", abridged(word), type_advice(word));
  type.kind = known->kind;
  if (known->parameters == 0) return 0;
  const int depth = parse_elements(tokens, type, enclosing);
  check_parameters(tokens, word, type, known->parameters);
  return depth;
}

std::uint16_t parse_fixed_size(Tokenizer& tokens) {
  const std::string_view digits = tokens.peek().text;
  std::uint16_t size = 0;
  const std::errc error = read_digits(digits, size);
  if (error == std::errc::invalid_argument) tokens.fail_expected("']' or a list size");
  if (error != std::errc{} || size > max_fixed_size) {
    tokens.fail(digits, "the list size {} is over the limit of {}", abridged(digits), max_fixed_size);
  }
  tokens.take();
  return size;
}

void wrap(Type& type, TypeKind container) {
  Type outer{.kind = container};
  outer.elements.push_back(std::move(type));
  type = std::move(outer);
}

/// `enclosing` types are open around this one. Returns how deep this one is.
int parse_nested(Tokenizer& tokens, Type& type, int enclosing) {
  int depth = 0;
  if (tokens.at("(")) {
    type.kind = TypeKind::Tuple;
    depth = parse_elements(tokens, type, enclosing);
  } else {
    depth = parse_named(tokens, type, enclosing);
    parse_mark(tokens, type);
  }

  while (tokens.at("?") || tokens.at("[")) {
    if (type.kind == TypeKind::Optional && tokens.accept("?")) continue;  // `T??` is `T?`.
    check_depth(tokens, enclosing + ++depth);
    const bool optional = tokens.take().text == "?";
    wrap(type, optional ? TypeKind::Optional : TypeKind::List);
    if (optional) continue;
    if (!tokens.at("]")) type.fixed_size = parse_fixed_size(tokens);
    tokens.expect("]", "']'");
    parse_mark(tokens, type);
  }
  return depth;
}

}  // namespace

void parse_type(Tokenizer& tokens, Type& type) { parse_nested(tokens, type, 0); }

}  // namespace opyard::detail
