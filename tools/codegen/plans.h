#pragma once

// The kernels that follow from an operator's plan and its backends' fills.

#include <functional>
#include <string>
#include <string_view>

#include "tools/codegen/declaration.h"

namespace opyard::codegen {

/// Fails unless each name is that of a dtype, or of a set in `opyard::dtypes`.
void check_dtype_names(const std::vector<std::string>& names, const Place& place);

/// The call of `plan: text`. A bare name is given every argument.
std::string plan_call(const Declaration& op, const std::string& text);

/// The call of the plan that applies `functor` to the arguments.
std::string pointwise_call(const Declaration& op, const std::string& functor);

/// Adds to `op`, which has a plan, a kernel for each backend, and one for Meta unless another serves it.
void add_planned_kernels(Declaration& op);

/// The declarations of the hand-written kernels of `op` that its file asks for.
std::string kernel_declarations(const Catalog& catalog, const Declaration& op);

/// What one source file needs to register the kernels of `op` and its forms at the keys that `is_wanted`
/// accepts: the declarations of fills, and the definitions of the rest.
std::string kernel_definitions(const Catalog& catalog, const Topic& topic, const Declaration& op,
                               const std::function<bool(std::string_view key)>& is_wanted);

/// The statements that check `dtypes`, which are those of the first tensor. The other arguments may also have
/// the standard ones.
std::string dtype_checks(const Declaration& op);

/// Whether the CUDA plugin calls the operator's `complex` function. It does so through a pointer that the
/// registration sets, since an exported function would stay in every selective build.
bool exports_complex(const Catalog& catalog, const Declaration& op);

}  // namespace opyard::codegen
