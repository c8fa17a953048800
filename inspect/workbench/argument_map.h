#pragma once

// Passing the arguments of one operator to another that does the same.

#include <optional>
#include <string>
#include <vector>

#include <opyard/dispatcher/operator.h>

#include "inspect/workbench/elements.h"

namespace opyard::workbench {

/// Arguments go by name, and the rest in order. Those that only one operator has for its results are left
/// out.
class ArgumentMap {
 public:
  ArgumentMap(Operator from, Operator to);

  /// Why a call of the one is no call of the other. Empty if it is.
  const std::string& mismatch() const { return mismatch_; }
  /// Whether the other operator has an argument for each of the one's.
  bool is_whole() const { return is_whole_; }
  /// Whether the other operator writes to arguments what the one returns.
  bool needs_outs() const { return !outs_.empty(); }

  /// Throws ArgumentError if the values do not fit.
  Args apply(const Args& args, const Tensors& outs = {}) const;

 private:
  Operator to_;
  std::vector<std::optional<std::size_t>> origins_;  ///< For each argument of `to_`.
  std::vector<std::size_t> outs_;
  std::string mismatch_;
  bool is_whole_ = true;
};

/// The name by which `call` finds this overload and no other.
std::string exact_name(Operator op);

/// Takes arguments as `call_boxed` does, and returns one value for each result.
std::vector<Value> run(Operator op, const Args& args);

}  // namespace opyard::workbench
