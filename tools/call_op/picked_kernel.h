#pragma once

// `--kernel`. Where a UseKernel lets a call that its kernel cannot take run as usual, this refuses the call.

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <opyard/registry/choice.h>
#include <opyard/registry/lookup.h>

namespace opyard::tools {

/// A scope in which one call runs the kernel that a selector names. For an in-place or `out=` form, that may
/// be a kernel of its functional operator.
class PickedKernel {
 public:
  /// Throws LookupError if there is no such kernel, and DispatchError if the call would not run it.
  [[nodiscard]] PickedKernel(Operator op, std::span<const ValueView> args, std::string_view selector);

  /// Makes the call. Throws DispatchError if a form turns out to do without its functional operator.
  std::vector<Value> run(const detail::BoundCall& call) const;

 private:
  std::optional<Operator> must_call_;  // The functional operator, if the kernel is only its.
  std::optional<UseKernel> own_;
  std::optional<UseKernel> functional_;
};

}  // namespace opyard::tools
