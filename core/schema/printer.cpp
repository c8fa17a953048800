#include <algorithm>
#include <cmath>

#include <opyard/detail/format.h>
#include <opyard/schema/schema.h>

#include "core/schema/default_parser.h"
#include "core/schema/string_literal.h"

namespace opyard {
namespace {

enum class Marks : bool { Hidden, Shown };

void print_mark(std::string& out, const Type& type) {
  const std::string_view alias = type.alias;
  const std::string_view before = alias.substr(0, alias.find(' '));  // The `!` goes before " -> ".
  if (!alias.empty()) out.append("(").append(before);
  if (type.marked_written) out += '!';
  if (!alias.empty()) out.append(alias.substr(before.size())).append(")");
}

void print_type(std::string& out, const Type& type, Marks marks) {
  if (type.kind == TypeKind::Optional) {
    print_type(out, type.elements.at(0), marks);
    out += '?';
  } else if (type.kind == TypeKind::List) {
    print_type(out, type.elements.at(0), marks);
    out += type.fixed_size == 0 ? "[]" : fmt::format("[{}]", type.fixed_size);
  } else if (type.kind == TypeKind::Tuple || !type.elements.empty()) {
    out.append(type.name).append("(");
    for (const Type& element : type.elements) {
      if (&element != type.elements.data()) out += ", ";
      print_type(out, element, marks);
    }
    out += ')';
  } else {
    out += type.name;
  }
  if (marks == Marks::Shown) print_mark(out, type);
}

void print_real(std::string& out, double real) {
  const std::string shortest = std::isnan(real) ? "nan" : fmt::format("{}", real);
  out += shortest;
  // Without a point, a Scalar would read it back as an integer.
  if (shortest.find_first_not_of("-0123456789") == std::string::npos) out += ".0";
}

const Type& without_optional(const Type& type) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the schema outlives its printing.
  return type.kind == TypeKind::Optional ? type.elements.at(0) : type;
}

void print_value(std::string& out, const Literal& value, const Type& type);

void print_items(std::string& out, const Literal& value, const Type& type) {
  const bool tuple = type.kind == TypeKind::Tuple;
  out += tuple ? '(' : '[';
  for (std::size_t i = 0; i < value.items.size(); ++i) {
    if (i > 0) out += ", ";
    print_value(out, value.items[i], type.elements.at(tuple ? i : 0));
  }
  out += tuple ? ')' : ']';
}

void print_value(std::string& out, const Literal& value, const Type& type) {
  switch (value.kind) {
    case Literal::Kind::None: out += "None"; break;
    case Literal::Kind::Bool: out += value.integer != 0 ? "True" : "False"; break;
    case Literal::Kind::Int: out += value.text.empty() ? std::to_string(value.integer) : value.text; break;
    case Literal::Kind::Float: print_real(out, value.real); break;
    case Literal::Kind::Str: detail::print_string(out, value.text); break;
    case Literal::Kind::List: print_items(out, value, without_optional(type)); break;
  }
}

void print_default(std::string& out, const Literal& value, const Type& type) {
  const auto like_the_first = [&](const Literal& item) {
    return item == value.items.front() && item.text == value.items.front().text;
  };
  if (detail::repeats_default(type) && value.items.size() == type.fixed_size &&
      std::ranges::all_of(value.items, like_the_first)) {
    print_value(out, value.items.front(), type.elements.front());
  } else {
    print_value(out, value, type);
  }
}

void print_argument(std::string& out, const Argument& argument) {
  print_type(out, argument.type, Marks::Shown);
  if (!argument.name.empty()) out.append(" ").append(argument.name);
  if (argument.default_value) {
    out += '=';
    print_default(out, *argument.default_value, without_optional(argument.type));
  }
}

std::string print_list(const std::vector<Argument>& list, bool variadic) {
  std::string out;
  bool keyword_only = false;
  for (const Argument& argument : list) {
    if (!out.empty()) out += ", ";
    if (argument.keyword_only && !keyword_only) out += "*, ";
    keyword_only = argument.keyword_only;
    print_argument(out, argument);
  }
  if (variadic) out += out.empty() ? "..." : ", ...";
  return out;
}

}  // namespace

std::string Type::spelling() const {
  std::string out;
  print_type(out, *this, Marks::Hidden);
  return out;
}

std::string Schema::to_string() const {
  const std::string results = print_list(returns, variadic_returns);
  // A lone tuple keeps the outer parentheses, or it would be read as several results.
  const bool bare = returns.size() + (variadic_returns ? 1 : 0) == 1 && !results.starts_with('(');
  return fmt::format("{}({}) -> {}{}{}", name, print_list(arguments, variadic_arguments), bare ? "" : "(",
                     results, bare ? "" : ")");
}

std::string detail::to_string(const Argument& argument) {
  std::string out;
  print_argument(out, argument);
  return out;
}

}  // namespace opyard
