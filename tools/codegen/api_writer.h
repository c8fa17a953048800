#pragma once

// What callers use: the headers, and the one source that defines the functions and methods and registers the
// operators. Of the built-in operators' sources, only that one depends on a selection or on static dispatch.

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tools/codegen/cpp_function.h"

namespace opyard::codegen {

inline constexpr std::string_view notice =
    "// Written by opyard_codegen from YAML declarations. Edits are lost.\n";

/// The text of each file, by its path below the output folder.
std::map<std::string, std::string> api_files(const Catalog& catalog,
                                             const std::vector<CppFunction>& functions, bool static_dispatch);

/// Of a built-in operator: "opyard/aten/ops/add.h" for every overload of `add` and `add_`.
std::string header_of(const Declaration& op);

/// The kernel that a plain CPU call runs, if a function may go straight to it.
const KernelDeclaration* static_kernel(const Declaration& op);

// The heads of two functions that a topic's source defines, in the namespace `kernels`.

/// It registers the operator and its kernels with `m`.
std::string registration_head(const Declaration& op, std::string_view role = "registration");

/// The kernel that `decomposes` gives it, or null. It has a registration of its own, which a selective build
/// leaves out with all that it calls.
const KernelDeclaration* decomposition_of(const Declaration& op);
/// It calls the `static_kernel` with `arg0_`, `arg1_` and so on.
std::string direct_call_head(const Declaration& op);

}  // namespace opyard::codegen
