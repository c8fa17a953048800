#pragma once

#include <string>

#include <opyard/base/error.h>
#include <opyard/schema/schema.h>

namespace opyard::inspect {

/// One line of JSON, with no line ending: the name, the printed text, and each argument and result.
std::string schema_json(const Schema& schema);

/// The line of JSON that stands for a schema that was refused.
std::string schema_json(const SchemaError& error);

}  // namespace opyard::inspect
