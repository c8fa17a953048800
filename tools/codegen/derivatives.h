#pragma once

#include <set>
#include <string>
#include <string_view>

#include "tools/codegen/declaration.h"

namespace opyard::codegen {

/// The names, without their namespaces, of the functions that a C++ expression calls.
std::set<std::string> functions_called(std::string_view expression);

/// Fails at a formula for something that is no tensor argument, or for one that has a formula already.
void check_formulas(const Declaration& op);

/// A C++ expression for the kernel that records calls of `op` with its formulas. What a formula saves follows
/// from the names in it.
std::string derivative_kernel(const Declaration& op, bool built_in);

}  // namespace opyard::codegen
