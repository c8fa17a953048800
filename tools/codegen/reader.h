#pragma once

#include <string>

#include "tools/codegen/declaration.h"

namespace opyard::codegen {

/// The operators of one YAML file, each followed by its derived forms. Throws an Error with the file, the
/// line and the cause of the first fault.
Topic read_topic(const std::string& path, const std::string& name_space);

}  // namespace opyard::codegen
