#pragma once

// What a call returned, for a program or for a person. Tensors may be on any device.

#include <string>

#include "tools/call_op/invoke.h"

namespace opyard::tools {

/// `{"returns": [...], "written": {...}}`, on one line with no ending. "written" is left out if it would be
/// empty. A Meta tensor has no "data".
std::string results_as_json(const Outcome& outcome);

/// Lines that give each result in turn, after its name or number if there are several, and then each written
/// argument that is not one. A tensor is its dtype and shape, and then its elements in aligned rows, with the
/// middle of a large one left out.
std::string results_as_text(const Outcome& outcome);

}  // namespace opyard::tools
