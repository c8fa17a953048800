#pragma once

// Graphs from files of either format. Each error is one line, which names the file.

#include <set>
#include <string>
#include <string_view>

#include "graph/program.h"

namespace opyard::detail::tracer {

Program load(const std::string& path);
Program from_bytes(std::string_view bytes);

/// The names of those that it calls, which need not exist.
std::set<std::string> operators_in(const std::string& path);

}  // namespace opyard::detail::tracer
