#pragma once

// Each element-wise overload with a plain reference. A row here is all the test that a new one needs.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <opyard/library.h>

/// The dtypes that an operator takes. Its result has the same, unless said here.
enum class Takes : std::uint8_t {
  Any,
  Numbers,
  Floats,
  Bits,       ///< Bools and integers.
  AsFloats,   ///< Any, but bools and integers give float32.
  Predicate,  ///< Any, and gives bool.
};

/// One element of each argument, and the dtype to which they were promoted.
struct Elements {
  double a;
  double b;
  double c;
  opyard::ScalarType dtype;
};

struct TableRow {
  std::string overload;
  /// A letter for each positional argument. T: a tensor. D: one with no integer 0. E: one whose integers are
  /// small and not negative. M: a bool tensor. S: an integer Scalar.
  std::string_view arguments;
  Takes takes;
  double (*reference)(Elements);
  std::vector<opyard::Keyword> keywords = {};
  /// Whether a result near 0 is a difference, and so has only an absolute bound on its error.
  bool cancels = false;
};

const std::vector<TableRow>& elementwise_table();
