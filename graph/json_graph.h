#pragma once

// Reads opyard's own format, which docs/graph_format.md describes. What it returns is safe to replay,
// whatever the files held. All of it throws Error.

#include <set>
#include <string>

#include "graph/program.h"
#include "support/json_node.h"
#include "support/safetensors.h"

namespace opyard::detail::tracer {

/// The constants are in the file that the JSON at `path` names.
Program read_json_graph(const JsonNode& root, const std::string& path);
Program read_json_graph(const JsonNode& root, SafetensorsFile::InMemory constants);

std::set<std::string> operators_in_json(const JsonNode& root);

}  // namespace opyard::detail::tracer
