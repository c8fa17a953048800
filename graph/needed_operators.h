#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include <opyard/dispatcher/operator.h>

namespace opyard::detail::tracer {

/// The overload with exactly this name, if there is one.
std::optional<Operator> existing_operator(std::string_view name);

/// Throws a LookupError that lists all those that are missing, and an Error for one that no graph may call.
void require_operators(const std::set<std::string>& names);

}  // namespace opyard::detail::tracer
