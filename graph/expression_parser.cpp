// The part of Python's expressions that PyTorch prints for sizes and guards.

#include <algorithm>
#include <charconv>
#include <limits>

#include <opyard/detail/characters.h>
#include <opyard/detail/fail.h>

#include "graph/expression.h"

namespace opyard::detail::tracer {
namespace {

class ExpressionParser {
 public:
  ExpressionParser(std::string_view text, const InputFinder& find_input)
      : text_(text), rest_(text), find_input_(find_input) {}

  Expression whole() {
    Expression expression = conditional();
    if (!next().empty()) refuse("it has more than one expression");
    return expression;
  }

 private:
  using Kind = Expression::Kind;

  static constexpr int max_depth = 200;
  // Among the precedences of the infix operators.
  static constexpr int after_not = 3;
  static constexpr int after_sign = 11;

  [[noreturn]] void refuse(std::string_view fault) const {
    fail<Error>("cannot read the expression \"{}\": {}", text_.substr(0, 200), fault);
  }

  /// The next token, which stays. Empty at the end.
  std::string_view next() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \n"), rest_.size()));
    if (rest_.empty()) return {};
    if (rest_[0] == '\'' || rest_[0] == '"') return rest_.substr(0, rest_.find(rest_[0], 1) + 1);
    if (is_digit(rest_[0])) {
      double ignored = 0;
      return {rest_.begin(), std::from_chars(rest_.begin(), rest_.end(), ignored).ptr};
    }
    if (continues_word(rest_[0])) return {rest_.begin(), std::ranges::find_if_not(rest_, continues_word)};
    const std::string_view pair = rest_.substr(0, 2);
    const auto is_infix = std::ranges::count(all_arithmetic(), pair, &Arithmetic::infix) > 0;
    return is_infix ? pair : rest_.substr(0, 1);
  }

  std::string_view take() {
    const std::string_view token = next();
    if (token.empty()) refuse("it ends too soon");
    rest_.remove_prefix(token.size());
    return token;
  }

  bool accept(std::string_view token) { return next() == token && !take().empty(); }

  void expect(std::string_view token) {
    if (!accept(token)) refuse(fmt::format("'{}' is missing", token));
  }

  static std::string_view unquoted(std::string_view token) {
    return token[0] == '\'' || token[0] == '"' ? token.substr(1, token.size() - 2) : token;
  }

  Scalar number(std::string_view digits) const {
    std::int64_t whole = 0;
    double real = 0;
    const auto read = [&](auto& value) {
      const std::from_chars_result result = std::from_chars(digits.begin(), digits.end(), value);
      return result.ptr == digits.end() && result.ec == std::errc{};
    };
    if (read(whole)) return whole;
    if (!read(real)) refuse(fmt::format("{} is no number", digits));
    return real;
  }

  void add_operand(Expression& call, Expression operand) const {
    call.height = std::max<std::uint16_t>(call.height, operand.height + 1);
    if (call.height > max_depth) refuse("it is nested too deeply");
    call.operands.push_back(std::move(operand));
  }

  template <class... Operands>
  Expression applied(std::string_view name, Operands... operands) const {
    Expression call{.kind = Kind::Function, .function = find_arithmetic(name)};
    if (call.function == nullptr) refuse(fmt::format("opyard has no function {}", name));
    (add_operand(call, std::move(operands)), ...);
    return call;
  }

  Expression conditional() {
    Expression value = infix(0);
    if (!accept("if")) return value;
    Expression condition = infix(0);
    expect("else");
    return applied("ite", std::move(condition), std::move(value), nested(-1));
  }

  /// Every recursion passes through here. It takes operators of `precedence` and above, or if that is
  /// negative anything.
  Expression nested(int precedence) {
    if (++depth_ > max_depth) refuse("it is nested too deeply");
    Expression expression = precedence < 0 ? conditional() : infix(precedence);
    --depth_;
    return expression;
  }

  Expression infix(int precedence) {
    Expression left = prefixed();
    while (!next().empty()) {
      const auto found = std::ranges::find(all_arithmetic(), next(), &Arithmetic::infix);
      if (found == all_arithmetic().end() || found->precedence < precedence) break;
      take();
      Expression right = nested(found->name == "pow" ? after_sign : found->precedence + 1);
      if (left.function != &*found || found->most_operands == 2) left = applied(found->name, std::move(left));
      add_operand(left, std::move(right));
    }
    return left;
  }

  Expression prefixed() {
    if (accept("not")) return applied("not", nested(after_not));
    if (accept("+")) return nested(after_sign);
    if (!accept("-")) return primary();
    Expression negative = applied("neg", nested(after_sign));
    return negative.operands[0].kind == Kind::Number ? Expression{.number = evaluate(negative, {})}
                                                     : negative;
  }

  Expression primary() {
    const std::string_view token = take();
    if (token == "(") {
      Expression inner = nested(-1);
      expect(")");
      return inner;
    }
    // SymPy quotes a float.
    if (is_digit(token[0]) || token[0] == '\'') return {.number = number(unquoted(token))};
    if (!continues_word(token[0])) refuse(fmt::format("'{}' is out of place", token));
    if (token == "L" && find_input_) return of_input();
    std::string_view name = token;
    while (accept(".")) name = take();
    if (accept("(")) return call(name);
    if (name == "True" || name == "true") return {.number = true};
    if (name == "False" || name == "false") return {.number = false};
    if (name == "inf" || name == "nan") return {.number = number(name)};
    return symbol(name);
  }

  Expression symbol(std::string_view name) const {
    if (find_input_ || name.empty() || !starts_word(name[0]) || !std::ranges::all_of(name, continues_word))
      refuse(fmt::format("'{}' is unknown", name));
    return {.kind = Kind::Symbol, .symbol = std::string(name)};
  }

  Expression call(std::string_view name) {
    if (name == "Symbol" || name == "Integer" || name == "Float") {
      Expression leaf = name == "Symbol" ? symbol(unquoted(take())) : nested(-1);
      while (take() != ")") {  // SymPy's assumptions and precision.
      }
      return leaf;
    }
    Expression result = applied(name);
    do {
      add_operand(result, nested(-1));
    } while (accept(","));
    expect(")");
    result.function->check_operands(result.operands.size());
    return result;
  }

  Expression of_input() {
    std::vector<std::string_view> path;
    Expression leaf{.kind = Kind::Item};
    while (leaf.kind == Kind::Item && (next() == "[" || next() == ".")) {
      const bool is_key = take() == "[";
      const std::string_view step = unquoted(take());
      if (is_key) expect("]");
      if (is_key || !accept("(")) {
        path.push_back(step);
        continue;
      }
      expect(")");
      if (step != "size" && step != "stride" && step != "storage_offset")
        refuse(fmt::format("opyard has no method {}", step));
      leaf.kind = step == "size" ? Kind::Size : step == "stride" ? Kind::Stride : Kind::Offset;
    }
    if (leaf.kind == Kind::Size || leaf.kind == Kind::Stride) {
      expect("[");
      leaf.dim = number(take()).to_int();
      expect("]");
    }
    leaf.input = find_input_(path);
    return leaf;
  }

  std::string_view text_;
  std::string_view rest_;
  const InputFinder& find_input_;
  int depth_ = 0;
};

}  // namespace

Expression parse_expression(std::string_view text, const InputFinder& find_input) {
  return ExpressionParser(text, find_input).whole();
}

}  // namespace opyard::detail::tracer
