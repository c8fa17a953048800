#pragma once

// OPYARD_TRACE. No call asks whether it is traced: the table of a traced operator has entries that print.

#include <string_view>

#include "core/registry/records.h"

namespace opyard::detail {

/// Whether OPYARD_TRACE, as it was when first asked, selects this operator.
bool is_traced(std::string_view name);

/// Writes a line to standard error, with `note` after the kernel.
void trace_kernel(const KernelRecord& kernel, const BoxedCall& call, std::string_view note);

/// Indents this thread's trace while a kernel runs.
class TraceIndent {
 public:
  TraceIndent() noexcept;
  TraceIndent(const TraceIndent&) = delete;
  TraceIndent& operator=(const TraceIndent&) = delete;
  ~TraceIndent();
};

}  // namespace opyard::detail
