#pragma once

// What a call gave and wrote, copied to the CPU.

#include <string>
#include <vector>

#include <opyard/dispatcher/operator.h>

#include "inspect/workbench/elements.h"
#include "inspect/workbench/spec.h"

namespace opyard::workbench {

struct Output {
  std::string name;  ///< "the result", "result 1", "'out'"
  Tensor tensor;     ///< Contiguous. A number, or a list of them, is a tensor too.
  std::string text;  ///< Of anything else.
};

/// The results, then the written arguments that are not among them.
using Answer = std::vector<Output>;

/// A Meta tensor stays as it is.
Answer answer_of(Operator op, const Args& args, const std::vector<Value>& results);

bool are_identical(const Answer& a, const Answer& b);

Digest digest_of(const Answer& answer);
/// Whether they differ by no more than a sum in another order would.
bool are_alike(const Digest& a, const Digest& b);

}  // namespace opyard::workbench
