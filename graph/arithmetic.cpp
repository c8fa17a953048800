#include "graph/arithmetic.h"

#include <algorithm>
#include <cmath>
#include <compare>
#include <functional>
#include <string>

#include <opyard/detail/characters.h>
#include <opyard/detail/fail.h>

namespace opyard::detail::tracer {
namespace python {
namespace {

using Numbers = std::span<const Scalar>;
using std::int64_t;

bool any_float(Numbers x) { return std::ranges::any_of(x, &Scalar::is_float); }

void check_fits(bool overflows) {
  if (overflows) fail<ArgumentError>("the result is too large for int64");
}

void check_divisor(Scalar divisor) {
  if (!divisor.to_bool()) fail<ArgumentError>("division by zero");
}

Scalar add(Numbers x) {
  double real = 0;
  int64_t whole = 0;
  if (any_float(x)) {
    for (const Scalar term : x) real += term.to_double();
    return real;
  }
  for (const Scalar term : x) check_fits(__builtin_add_overflow(whole, term.to_int(), &whole));
  return whole;
}

Scalar multiply(Numbers x) {
  double real = 1;
  int64_t whole = 1;
  if (any_float(x)) {
    for (const Scalar factor : x) real *= factor.to_double();
    return real;
  }
  for (const Scalar factor : x) check_fits(__builtin_mul_overflow(whole, factor.to_int(), &whole));
  return whole;
}

Scalar subtract(Numbers x) {
  if (any_float(x)) return x[0].to_double() - x[1].to_double();
  int64_t difference = 0;
  check_fits(__builtin_sub_overflow(x[0].to_int(), x[1].to_int(), &difference));
  return difference;
}

Scalar negate(Numbers x) { return multiply({{x[0], -1}}); }

Scalar divide(Numbers x) {
  check_divisor(x[1]);
  return x[0].to_double() / x[1].to_double();
}

/// It has the sign of the divisor.
Scalar modulo(Numbers x) {
  check_divisor(x[1]);
  const auto floored = [](auto rest, auto divisor) {
    return rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest;
  };
  if (any_float(x)) return floored(std::fmod(x[0].to_double(), x[1].to_double()), x[1].to_double());
  return x[1].to_int() == -1 ? 0 : floored(x[0].to_int() % x[1].to_int(), x[1].to_int());
}

Scalar floor_divide(Numbers x) {
  check_divisor(x[1]);
  if (any_float(x)) return std::round((x[0].to_double() - modulo(x).to_double()) / x[1].to_double());
  const int64_t a = x[0].to_int();
  const int64_t b = x[1].to_int();
  return b == -1 ? negate(x) : Scalar((a / b) - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0));
}

Scalar power(Numbers x) {
  if (x[1].to_double() < 0) check_divisor(x[0]);
  if (any_float(x) || x[1].to_int() < 0) return std::pow(x[0].to_double(), x[1].to_double());
  int64_t result = 1;
  int64_t square = x[0].to_int();
  for (int64_t exponent = x[1].to_int(); exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) check_fits(__builtin_mul_overflow(result, square, &result));
    if (exponent > 1) check_fits(__builtin_mul_overflow(square, square, &square));
  }
  return result;
}

int64_t shift_count(Numbers x) {
  if (x[1].to_int() < 0) fail<ArgumentError>("a shift by a negative count");
  return std::min<int64_t>(x[1].to_int(), 63);
}

Scalar shift_left(Numbers x) {
  const int64_t count = shift_count(x);
  const int64_t shifted = x[0].to_int() << count;
  check_fits(shifted >> count != x[0].to_int());
  return shifted;
}

std::partial_ordering order(Numbers x) {
  return any_float(x) ? x[0].to_double() <=> x[1].to_double() : x[0].to_int() <=> x[1].to_int();
}

/// As `torch.sym_max` has it, a float among the operands makes the result one.
template <bool Greatest>
Scalar extreme(Numbers x) {
  Scalar best = x[0];
  for (const Scalar next : x) {
    if (order({{Greatest ? best : next, Greatest ? next : best}}) < 0) best = next;
  }
  return any_float(x) ? best.to_double() : best;
}

template <class Operation>
Scalar bitwise(Numbers x) {
  const int64_t bits = Operation()(x[0].to_int(), x[1].to_int());
  return x[0].is_bool() && x[1].is_bool() ? Scalar(bits != 0) : Scalar(bits);
}

template <double (*Round)(double)>
Scalar to_whole(Numbers x) {
  return (x[0].is_float() ? Scalar(Round(x[0].to_double())) : x[0]).to_int();
}

/// Halves go to the even neighbour.
Scalar round(Numbers x) {
  if (x.size() == 1) return to_whole<std::nearbyint>(x);
  const long double scale = std::pow(10.0L, x[1].to_int());
  const Scalar rounded = std::nearbyint(x[0].to_double() * scale) / scale;
  return x[0].is_float() ? rounded : rounded.to_int();
}

template <double (*Function)(double)>
Scalar of_real(Numbers x) {
  const double result = Function(x[0].to_double());
  if (!std::isfinite(result) && std::isfinite(x[0].to_double()))
    fail<ArgumentError>("{} is outside the function's domain", x[0].to_double());
  return result;
}

constexpr std::size_t many = SIZE_MAX;

constexpr Arithmetic functions[] = {
    {"or", 2, many, [](Numbers x) -> Scalar { return std::ranges::any_of(x, &Scalar::to_bool); }, "or", 1},
    {"and", 2, many, [](Numbers x) -> Scalar { return std::ranges::all_of(x, &Scalar::to_bool); }, "and", 2},
    {"eq", 2, 2, [](Numbers x) -> Scalar { return order(x) == 0; }, "==", 4},
    {"ne", 2, 2, [](Numbers x) -> Scalar { return order(x) != 0; }, "!=", 4},
    {"le", 2, 2, [](Numbers x) -> Scalar { return order(x) <= 0; }, "<=", 4},
    {"ge", 2, 2, [](Numbers x) -> Scalar { return order(x) >= 0; }, ">=", 4},
    {"lt", 2, 2, [](Numbers x) -> Scalar { return order(x) < 0; }, "<", 4},
    {"gt", 2, 2, [](Numbers x) -> Scalar { return order(x) > 0; }, ">", 4},
    {"bitwise_or", 2, 2, bitwise<std::bit_or<>>, "|", 5},
    {"bitwise_xor", 2, 2, bitwise<std::bit_xor<>>, "^", 6},
    {"bitwise_and", 2, 2, bitwise<std::bit_and<>>, "&", 7},
    {"lshift", 2, 2, shift_left, "<<", 8},
    {"rshift", 2, 2, [](Numbers x) -> Scalar { return x[0].to_int() >> shift_count(x); }, ">>", 8},
    {"add", 1, many, add, "+", 9},
    {"sub", 2, 2, subtract, "-", 9},
    {"mul", 1, many, multiply, "*", 10},
    {"truediv", 2, 2, divide, "/", 10},
    {"floordiv", 2, 2, floor_divide, "//", 10},
    {"mod", 2, 2, modulo, "%", 10},
    {"pow", 2, 2, power, "**", 12},
    {"not", 1, 1, [](Numbers x) -> Scalar { return !x[0].to_bool(); }},
    {"bool", 1, 1, [](Numbers x) -> Scalar { return x[0].to_bool(); }},
    {"ite", 3, 3, [](Numbers x) { return x[0].to_bool() ? x[1] : x[2]; }},
    {"neg", 1, 1, negate},
    {"pos", 1, 1, add},
    {"abs", 1, 1, [](Numbers x) { return std::signbit(x[0].to_double()) ? negate(x) : add(x); }},
    {"min", 1, many, extreme<false>},
    {"max", 1, many, extreme<true>},
    {"float", 1, 1, [](Numbers x) -> Scalar { return x[0].to_double(); }},
    {"int", 1, 1, to_whole<std::trunc>},
    {"floor", 1, 1, to_whole<std::floor>},
    {"ceil", 1, 1, to_whole<std::ceil>},
    {"round", 1, 2, round},
    {"sqrt", 1, 1, of_real<std::sqrt>},
    {"exp", 1, 1, of_real<std::exp>},
    {"log", 1, 1, of_real<std::log>},
    {"log2", 1, 1, of_real<std::log2>},
    {"sin", 1, 1, of_real<std::sin>},
    {"cos", 1, 1, of_real<std::cos>},
    {"tan", 1, 1, of_real<std::tan>},
    {"asin", 1, 1, of_real<std::asin>},
    {"acos", 1, 1, of_real<std::acos>},
    {"atan", 1, 1, of_real<std::atan>},
    {"sinh", 1, 1, of_real<std::sinh>},
    {"cosh", 1, 1, of_real<std::cosh>},
    {"tanh", 1, 1, of_real<std::tanh>},
};

/// Other spellings, in lower case and with no prefix.
constexpr std::pair<std::string_view, std::string_view> synonyms[] = {
    {"and_", "bitwise_and"},
    {"or_", "bitwise_or"},
    {"xor", "bitwise_xor"},
    {"not_", "not"},
    {"sum", "add"},
    {"identity", "pos"},
    {"integer", "int"},
    {"trunc", "int"},
    {"trunctoint", "int"},
    {"tofloat", "float"},
    {"floortoint", "floor"},
    {"ceiltoint", "ceil"},
    {"ceiling", "ceil"},
    {"roundtoint", "round"},
    {"rounddecimal", "round"},
    {"rational", "truediv"},
    {"inttruediv", "truediv"},
    {"floattruediv", "truediv"},
    {"cleandiv", "floordiv"},
    {"pythonmod", "mod"},
    {"powbynatural", "pow"},
    {"floatpow", "pow"},
    {"equality", "eq"},
    {"unequality", "ne"},
    {"lessthan", "le"},
    {"greaterthan", "ge"},
    {"strictlessthan", "lt"},
    {"strictgreaterthan", "gt"},
    {"where", "ite"},
    {"cast_symbool_to_symint_guardless", "int"},
};

}  // namespace
}  // namespace python

void Arithmetic::check_operands(std::size_t count) const {
  if (count < least_operands || count > most_operands) fail<Error>("{} cannot take {} operands", name, count);
}

std::span<const Arithmetic> all_arithmetic() { return python::functions; }

const Arithmetic* find_arithmetic(std::string_view spelling) {
  std::string lower(spelling.substr(spelling.rfind('.') + 1));
  for (char& letter : lower) {
    if (is_upper(letter)) letter += 'a' - 'A';
  }
  std::string_view name = lower;
  for (const std::string_view prefix : {"sym_", "_sym_", "opaqueunaryfn_", "bitwisefn_"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  for (const auto& [other, own] : python::synonyms) {
    if (name == other) name = own;
  }
  const auto* const found = std::ranges::find(python::functions, name, &Arithmetic::name);
  return found == std::end(python::functions) ? nullptr : found;
}

}  // namespace opyard::detail::tracer
