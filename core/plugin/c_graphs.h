#pragma once

// Loading and running graphs from C.

#include <cstddef>
#include <cstdint>

#include <opyard/c_api.h>

namespace opyard::detail::c_api {

// The functions of these names in opyard_host. They throw where those return a status.

void load_graph(const char* path, std::uint32_t flags, opyard_graph** graph);
void graph_inputs(opyard_graph* graph, opyard_value* inputs);
void run_graph(opyard_graph* graph, const opyard_value* inputs, std::size_t input_count,
               const opyard_device* device, opyard_value* outputs);
void close_graph(opyard_graph* graph);
void new_graph_state(opyard_graph* graph, const opyard_device* device, opyard_graph** state);

}  // namespace opyard::detail::c_api
