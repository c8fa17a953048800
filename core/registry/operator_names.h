#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace opyard::detail {

/// The full names of the operators that are defined, sorted. `scope` is a namespace, a name with or without
/// its overload, or empty for all. Thread-safe.
std::vector<std::string> operator_names(std::string_view scope);

}  // namespace opyard::detail
