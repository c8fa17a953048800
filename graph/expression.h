#pragma once

// Formulas over the sizes of a graph's inputs: `2*s0 + 1` for a dimension, or a guard such as
// `L[0].size()[1] % 8 == 0`.

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/arithmetic.h"

namespace opyard::detail::tracer {

struct Expression {
  /// The last four are of an input: `Item` is the number in one of no dimensions.
  enum class Kind : std::uint8_t { Number, Function, Symbol, Size, Stride, Offset, Item };

  Kind kind = Kind::Number;
  std::uint16_t height = 0;  ///< Of the tree under it.
  Scalar number;
  const Arithmetic* function = nullptr;
  std::vector<Expression> operands;
  std::string symbol;
  std::size_t input = 0;
  std::int64_t dim = 0;

  /// Calls `visit` with each symbol, and each property of an input.
  template <class Visit>
  void for_each_leaf(const Visit& visit) const {
    if (kind > Kind::Function) visit(*this);
    for (const Expression& operand : operands) operand.for_each_leaf(visit);
  }
};

/// The position of the input that `L['a'][0].b` names, given {"a", "0", "b"}. It throws Error if there is
/// none.
using InputFinder = std::function<std::size_t(std::span<const std::string_view> path)>;

/// Reads Python's notation, or SymPy's `srepr`. With an InputFinder it may name inputs, and with none
/// symbols. Throws Error.
Expression parse_expression(std::string_view text, const InputFinder& find_input = {});

/// In Python's notation. With no `input_names` it parses to the same, and an input is `L[position]`.
std::string format_expression(const Expression& expression, std::span<const std::string> input_names = {});

/// `value_of` is asked for the leaves. Throws ArgumentError.
Scalar evaluate(const Expression& expression, const std::function<Scalar(const Expression&)>& value_of);

}  // namespace opyard::detail::tracer
