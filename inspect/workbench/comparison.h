#pragma once

// Whether two answers differ by more than rounding can explain. docs/check_op.md gives the method.

#include <functional>
#include <optional>
#include <string>

#include "inspect/workbench/answer.h"
#include "inspect/workbench/spec.h"

namespace opyard::workbench {

struct Mismatch {
  std::string kind;
  std::string message;
};

struct Comparison {
  Operator op;
  const Args* args;  ///< Those of the call, on the CPU.
  Values values;
  std::string wanted_from;  ///< "the reference"
  /// The inputs are short fractions, so a tie is meant as one, and excuses no difference.
  bool is_exact = false;
  bool is_random = false;
  /// The wanted answer is the kernel's own, so what it left unset is no excuse.
  bool is_own = false;
  /// The reference is a user's, and may turn an element's position into a float32, as a rotary embedding
  /// does.
  bool may_count_positions = false;
  double leniency = 1;  ///< Multiplies what is always allowed.
  /// The wanted answer for other arguments, or none if it is refused. It is asked only about a difference.
  std::function<std::optional<Answer>(const Args&)> answer_for = {};
};

/// Compares only the number, dtypes and shapes of the tensors.
std::optional<Mismatch> compare_types(const Answer& got, const Answer& wanted, std::string_view wanted_from);

std::optional<Mismatch> compare(const Answer& got, const Answer& wanted, const Comparison& comparison);

/// The arguments with float64 for every narrower float, or none if they have no such.
std::optional<Args> widened(const Args& args);

}  // namespace opyard::workbench
