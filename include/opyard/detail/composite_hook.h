#pragma once

// How autograd gets to watch the kernels that it takes on trust: those at CompositeImplicitAutograd.

#include <opyard/base/export.h>
#include <opyard/dispatcher/table.h>

namespace opyard::detail {

/// It must call `kernel(state, call)`.
using CompositeHook = void (*)(BoxedFunction kernel, void* state, BoxedCall& call);

/// Has such kernels run by `hook` at autograd keys, except for those of the hook's own library. It applies to
/// the tables that are built afterwards, as all are when a fallback is registered.
OPYARD_API void set_composite_hook(CompositeHook hook);

/// Also exempts the kernels of the library that holds `code`, which is that of the built-in operators.
OPYARD_API void trust_composites_of(const void* code);

}  // namespace opyard::detail
