#pragma once

// The texts that name kernels: see <opyard/registry/choice.h>. All of this needs the registry's lock.

#include <string>
#include <string_view>
#include <vector>

#include "core/registry/records.h"

namespace opyard::detail {

using KernelList = std::vector<const KernelRecord*>;

/// The kernels that a selector fits, at any key, oldest first. A fallthrough is never among them.
KernelList kernels_fitting(const OperatorEntry& op, std::string_view selector);

/// Likewise, but throws LookupError if there is none, or if two are at one key.
KernelList select_kernels(const OperatorEntry& op, std::string_view selector);

/// The shortest selector that names this kernel, and none that would run in its place.
std::string kernel_id(const OperatorEntry& op, const KernelRecord& kernel);

/// All but the fallthroughs, by key, and within a key in the order in which they are tried.
KernelList listed_kernels(const OperatorEntry& op);

}  // namespace opyard::detail
