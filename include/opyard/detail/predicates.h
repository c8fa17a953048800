#pragma once

// Asking a kernel's predicate about a call, without running the kernel. `explain` does so.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <opyard/dispatcher/operator.h>

namespace opyard::detail {

/// A kernel of an operator, or a fallback, by its place in a snapshot.
struct KernelPlace {
  std::string_view key;
  bool is_fallback = false;
  std::size_t position = 0;  ///< Among those at its key.
  std::uint64_t serial = 0;  ///< A `KernelInfo::serial`, in place of all the above.
};

/// Whether that kernel would take a call with these arguments, which have been checked. False if the kernel
/// has gone. Throws whatever the predicate does.
OPYARD_API bool kernel_accepts(Operator op, KernelPlace place, std::span<const ValueView> args);

}  // namespace opyard::detail
