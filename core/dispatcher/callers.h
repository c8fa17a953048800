#pragma once

// The threads that make calls, as the reclaimer sees them. Their own side is CallScope, in thread_state.h.

#include <absl/functional/function_ref.h>

#include <opyard/dispatcher/thread_state.h>

namespace opyard::detail {

/// Visits the table of each running call, after a barrier: a table that was replaced before and is not
/// visited can be freed. Some may be freed already, so only compare them. Where `visit` returns true, that
/// thread is asked to collect garbage when its outermost call ends.
///
/// Returns whether any was asked for the first time. That one may have ended its call meanwhile, and not seen
/// the request, so look again.
bool visit_held_tables(absl::FunctionRef<bool(const Table*)> visit) noexcept;

}  // namespace opyard::detail
