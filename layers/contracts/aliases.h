#pragma once

#include "layers/contracts/operands.h"

namespace opyard::detail {

/// Throws for a result that shares memory with an argument or another result, unless their marks allow it.
void check_undeclared_aliases(const BoxedCall& call, const Operands& arguments, const Operands& results);

/// Throws for a result that shares no memory with the argument whose mark it has. With `views_may_copy`, only
/// for one that is written.
void check_declared_aliases(const BoxedCall& call, const Operands& arguments, const Operands& results,
                            bool views_may_copy);

}  // namespace opyard::detail
