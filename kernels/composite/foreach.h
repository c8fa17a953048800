#pragma once

#include <opyard/dispatcher/kernel.h>

namespace opyard::kernels::composite {

/// Makes the call for one item. It is given the operator's arguments, with that item in place of each list.
using ForeachItem = Tensor (*)(const ValueView* args);

/// The kernel of a `_foreach_` operator. One that returns nothing writes to its first list.
Kernel foreach_kernel(ForeachItem item, bool mixes_devices);

}  // namespace opyard::kernels::composite
