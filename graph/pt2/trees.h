#pragma once

// Names for the inputs and outputs of a .pt2, from the nesting of the model's arguments and result.

#include <string>
#include <vector>

#include "support/json_view.h"

namespace opyard::detail::tracer::pt2 {

struct Leaf {
  std::string name;               ///< As Python would reach it: `batch['mask'][0]`.
  std::vector<std::string> path;  ///< {"batch", "mask", "0"}
};

/// In the order of the graph's own inputs and outputs.
std::vector<Leaf> input_leaves(JsonView graph_module);
std::vector<Leaf> output_leaves(JsonView graph_module);

}  // namespace opyard::detail::tracer::pt2
