#include "inspect/samples/recipe.h"

#include <cctype>
#include <charconv>
#include <initializer_list>
#include <span>

#include <opyard/base/error.h>
#include <opyard/detail/format.h>
#include <opyard/value/boxing.h>

namespace opyard::samples {
namespace {

using enum Expression::Kind;

bool is_digit(char c) { return std::isdigit(static_cast<unsigned char>(c)) != 0; }
bool is_in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

Expression constant(Value value) { return {.constant = std::move(value)}; }

/// The binary operators, from those that bind most loosely. Choices come before them all.
constexpr std::string_view levels[][4] = {{"or"}, {"and"},    {"==", "!=", "<", ">"},
                                          {".."}, {"+", "-"}, {"*", "//", "%"}};

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) { skip(0); }

  Recipe recipe() {
    Recipe recipe;
    do {
      statement(recipe);
    } while (take(";") && !rest_.empty());
    if (!rest_.empty()) fail("';'");
    return recipe;
  }

 private:
  [[noreturn]] void fail(std::string_view expected) const {
    throw Error(rest_.empty() ? fmt::format("expected {} at the end", expected)
                              : fmt::format("expected {} at: {}", expected, rest_.substr(0, 40)));
  }

  std::string_view skip(std::size_t count) {
    const std::string_view skipped = rest_.substr(0, count);
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n", count), rest_.size()));
    return skipped;
  }

  char at(std::size_t i) const { return i < rest_.size() ? rest_[i] : '\0'; }

  bool take(std::string_view token) {
    if (token.empty() || !rest_.starts_with(token)) return false;
    const char next = at(token.size());
    if (is_in_word(token.back()) && is_in_word(next)) return false;
    if ((token == "." || token == "=") && next == token[0]) return false;
    skip(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) fail(fmt::format("'{}'", token));
  }

  std::string word() {
    std::size_t length = 0;
    while (is_in_word(at(length))) ++length;
    if (length == 0) fail("a name");
    return std::string(skip(length));
  }

  Value number() {
    std::size_t length = 0;
    while (is_digit(at(length))) ++length;
    const bool is_real = at(length) == 'e' || (at(length) == '.' && is_digit(at(length + 1)));
    const auto read = [&](auto value) {
      const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
      if (error != std::errc()) fail("a number");
      skip(end - rest_.begin());
      return Value(value);
    };
    return is_real ? read(0.0) : read(std::int64_t{0});
  }

  Interval interval() {
    const auto bound = [&] {
      const double sign = take("-") ? -1 : 1;
      return sign * number().to<Scalar>().to_double();
    };
    const double low = bound();
    expect("..");
    return {low, bound()};
  }

  void statement(Recipe& recipe) {
    if (take("any")) return;
    if (take("within")) {
      recipe.within = interval();
    } else if (take("dtypes")) {
      recipe.dtypes = dtypes_named(word());
      while (take(",") || is_in_word(at(0))) recipe.dtypes = *recipe.dtypes | dtypes_named(word());
    } else if (take("like")) {
      recipe.like = skip(std::min(rest_.find_first_of("; \t\r\n"), rest_.size()));
    } else {
      std::vector<std::string> names{word()};
      while (take(",")) names.push_back(word());
      if (take("in")) {
        const Interval domain = interval();
        for (const std::string& name : names) recipe.domains.push_back({name, domain});
        return;
      }
      expect("=");
      const Expression value = expression();
      for (const std::string& name : names) recipe.bindings.push_back({name, value});
    }
  }

  Expression expression() {
    if (++depth_ > 32) fail("less nesting");
    Expression value = choice();
    if (take("if")) {
      value = {Conditional, "", {std::move(value), choice()}};
      expect("else");
      value.parts.push_back(expression());
    }
    --depth_;
    return value;
  }

  Expression choice() {
    Expression all{Choice, "", {binary(0)}};
    while (take("|")) all.parts.push_back(binary(0));
    return all.parts.size() == 1 ? all.parts[0] : all;
  }

  Expression binary(std::size_t level) {
    if (level == std::size(levels)) {
      return take("-") ? Expression{Binary, "-", {constant(0), postfix()}} : postfix();
    }
    Expression left = binary(level + 1);
    for (std::size_t i = 0; i < std::size(levels[level]);) {
      const std::string_view token = levels[level][i++];
      if (!take(token)) continue;
      left = {Binary, std::string(token), {std::move(left), binary(level + 1)}};
      i = 0;
    }
    return left;
  }

  Expression postfix() {
    Expression value = primary();
    while (true) {
      if (take(".")) {
        value = {Attribute, word(), {std::move(value)}};
      } else if (take("[")) {
        value = {Subscript, "", {std::move(value), at(0) == ':' ? Expression() : expression()}};
        if (take(":")) value.parts.push_back(at(0) == ']' ? Expression() : expression());
        expect("]");
      } else {
        return value;
      }
    }
  }

  Expression primary() {
    if (is_digit(at(0))) return constant(number());
    if (take("None")) return {};
    if (take("True")) return constant(true);
    if (take("False")) return constant(false);
    if (take("[")) return list();
    if (take("(")) {
      Expression inner = expression();
      expect(")");
      return inner;
    }
    if (at(0) == '"') {
      const std::size_t end = rest_.find('"', 1);
      if (end == std::string_view::npos) fail("a string with an end");
      return constant(skip(end + 1).substr(1, end - 1));
    }
    if (!is_in_word(at(0))) fail("a value");
    const std::string name = word();
    return take("(") ? call(name) : Expression{Name, name};
  }

  Expression list() {
    Expression items{List};
    if (take("]")) return items;
    do {
      items.parts.push_back(take("*") ? Expression{Spread, "", {expression()}} : expression());
    } while (take(","));
    if (items.parts.size() == 1 && take("for")) {
      items.kind = Comprehension;
      items.word = word();
      expect("in");
      items.parts.push_back(expression());
    }
    expect("]");
    return items;
  }

  Expression call(const std::string& name) {
    Expression call{Call, name};
    if (take(")")) return call;
    do {
      Expression argument = expression();
      if (argument.kind == Name && take("=")) argument = {Keyword, argument.word, {expression()}};
      call.parts.push_back(std::move(argument));
    } while (take(","));
    expect(")");
    return call;
  }

  std::string_view rest_;
  int depth_ = 0;
};

}  // namespace

DtypeSet dtypes_named(std::string_view name) {
  if (name == "floating") return dtypes::floating;
  if (name == "integral") return dtypes::integral;
  if (name == "numeric") return dtypes::numeric;
  if (name == "standard") return dtypes::standard;
  if (name == "complex") return dtypes::complex;
  return name == "all" ? dtypes::all : parse_scalar_type(name);
}

Recipe parse_recipe(std::string_view text) { return Parser(text).recipe(); }

}  // namespace opyard::samples
