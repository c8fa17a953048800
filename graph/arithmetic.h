#pragma once

// Python's arithmetic on the sizes, and other plain numbers, of an exported graph.

#include <cstddef>
#include <span>
#include <string_view>

#include <opyard/value/scalar.h>

namespace opyard::detail::tracer {

struct Arithmetic {
  std::string_view name;
  std::size_t least_operands;
  std::size_t most_operands;
  /// Throws ArgumentError where Python would raise, and for an integer past int64.
  Scalar (*apply)(std::span<const Scalar> operands);
  std::string_view infix;  ///< Empty for one that is written as a call.
  int precedence = 0;      ///< Of the infix. The higher binds tighter.

  /// Throws Error unless it takes so many.
  void check_operands(std::size_t count) const;
};

std::span<const Arithmetic> all_arithmetic();

/// By its name, Python's or SymPy's, such as "floordiv", "_operator.floordiv" or "FloorDiv". Null if there
/// is none such.
const Arithmetic* find_arithmetic(std::string_view spelling);

}  // namespace opyard::detail::tracer
