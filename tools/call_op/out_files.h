#pragma once

#include <span>
#include <string>

#include "tools/call_op/invoke.h"

namespace opyard::tools {

/// `--out`. A .safetensors or .npz file takes the whole outcome, by name. The other paths are .npy files, one
/// for each tensor in order. Throws Error, and then has replaced no file.
void save_outcome(const Outcome& outcome, std::span<const std::string> paths);

}  // namespace opyard::tools
