#pragma once

// Element-wise overloads, each with a plain reference. A row is all the test that a new one needs.

#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/suite/suite.h"

namespace opyard::suite {

/// The dtypes that an operator takes. Its result has the same, unless said here.
enum class Takes : std::uint8_t {
  Any,
  Numbers,
  Floats,
  Integers,
  Bits,       ///< Bools and integers.
  AsFloats,   ///< Any, but bools and integers give float32.
  Predicate,  ///< Any, and gives bool.
};

/// One element of each argument, and the dtype to which they were promoted.
struct Elements {
  double a;
  double b;
  double c;
  ScalarType dtype;
};

struct Row {
  std::string overload;
  /// A letter for each positional argument. T: a tensor. D: one with no integer 0. E: one whose integers are
  /// small and not negative. M: a bool tensor. S: an integer Scalar.
  std::string_view arguments;
  Takes takes;
  double (*reference)(Elements);
  Keywords keywords = {};
  /// Whether a result near 0 is a difference, and so has only an absolute bound on its error.
  bool cancels = false;
};

inline double truth(bool condition) { return condition ? 1 : 0; }
/// NaN if either is.
inline double larger(double a, double b) { return std::isnan(a) || std::isnan(b) ? NAN : std::fmax(a, b); }
inline double smaller(double a, double b) { return -larger(-a, -b); }

/// Runs each row in every dtype and on every instruction set, with NaN, infinities and huge values, short,
/// broadcast, and at a size that threads share.
void check_rows(Suite& suite, const std::vector<Row>& rows);

}  // namespace opyard::suite
