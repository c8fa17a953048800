#pragma once

// An operator's name as a user types it: "aten::add.Tensor", "add.Tensor", "add", "aten.add.Tensor",
// "aten.relu.default" or "torch.ops.demo.axpy". With no namespace it is in aten.

#include <string>
#include <string_view>
#include <vector>

#include <opyard/dispatcher/operator.h>

namespace opyard::tools {

/// The same name as the registry spells it, such as "aten::add". There may be no such operator.
std::string registry_name(std::string_view typed);

/// The overload that is named, or else all of them. Throws LookupError, with the nearest names, for none.
std::vector<Operator> overloads_named(std::string_view typed);

}  // namespace opyard::tools
