#pragma once

// The calls of `--example` and `--examples`, which are written as for call_op.

#include <string>
#include <vector>

#include <opyard/check_op.h>

namespace opyard::tools {

/// From `[OP] ARG... NAME=ARG...` in one word. Without OP it is a call of the one operator that `options`
/// checks, whose plugins are loaded. Throws UsageError.
ExampleCall example_from_text(const std::string& text, const CheckOptions& options);

/// From a batch of call_op's. Throws UsageError, with the line.
std::vector<ExampleCall> examples_in_file(const std::string& path);

}  // namespace opyard::tools
