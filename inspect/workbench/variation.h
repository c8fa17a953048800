#pragma once

// A drawn call, with the elements and the strides that its spec asks for.

#include <string>
#include <vector>

#include "inspect/workbench/source.h"

namespace opyard::workbench {

/// One of the tensors of a call.
struct Operand {
  std::string name;  ///< "'x'", or "tensor 1 of 'tensors'"
  std::string argument;
  bool is_written = false;
  bool is_out = false;
  bool is_constant = false;
  samples::Leeway leeway;
};

struct Case {
  Args args;  ///< On the CPU. Each tensor has a storage of its own, with poison between its elements.
  std::vector<Operand> operands;  ///< One for each of `tensors_in(args)`.
};

/// Whether it is a built-in `out=` overload, whose `out` may be empty, or one of its inputs.
bool has_standard_out(Operator op);

Case make_case(Operator op, const Draft& draft, const Spec& spec);

/// The same call with other elements, or with the same if none may change.
Case with_other_elements(const Case& first, const Spec& spec);

/// Copies of the tensors on a device, with the same strides and offsets. It stands in for each Device too.
Args placed_on(Device device, const Args& args);

/// A copy of a contiguous tensor with such strides, if its shape allows them. Expanding loses elements.
Tensor with_strides(const Tensor& dense, Strides strides, samples::Draw& draw);

/// For a fault's message: "large values". Empty for ordinary ones.
std::string_view describe(Values values);

}  // namespace opyard::workbench
