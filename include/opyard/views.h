#pragma once

// Which kernel a call runs and why, what a plugin changed, and what a backend lacks. Link opyard::views.

#include <initializer_list>
#include <span>
#include <string_view>

// IWYU pragma: begin_exports
#include <opyard/registry/lookup.h>
#include <opyard/views/answers.h>
// IWYU pragma: end_exports

namespace opyard {

/// What `op.call_boxed(args, ...)` would run on this thread now. It asks predicates, and runs no kernel.
/// Throws ArgumentError where that call would.
OPYARD_API Explanation explain_call(Operator op, std::span<const ValueView> args);

/// Likewise for `call(name, args, keywords)`.
inline Explanation explain_call(std::string_view name, std::initializer_list<CallArgument> args = {},
                                std::initializer_list<Keyword> keywords = {}) {
  const detail::BoundCall bound = detail::bind_call(name, CallArgument(args).items(), std::span(keywords));
  return explain_call(bound.op, bound.args);
}

}  // namespace opyard
