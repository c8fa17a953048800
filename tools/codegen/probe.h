#pragma once

// How a selective build finds what the listed operators call. The probe is a source that stands in for the
// operators' functions, each of which then only refers to its operator's registration. When it is linked with
// the kernels and --gc-sections, the marks that survive are those of the operators that can be reached.

#include <string>
#include <vector>

#include "tools/codegen/declaration.h"

namespace opyard::codegen {

/// Its roots are the selected operators. An operator with a derivative also reaches those whose names are in
/// the library of the autograd engine, which calls them by name.
std::string probe_source(const Catalog& catalog, const std::string& engine_path);

/// Leaves selected the operators whose marks are in the linked probe.
void select_reached(Catalog& catalog, const std::string& probe_path);

}  // namespace opyard::codegen
