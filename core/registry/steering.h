#pragma once

// What has been asked of one operator's kernels, beyond their priorities: picks, an order, and saved choices.

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/registry/choice_table.h"
#include "core/registry/kernel_switch.h"
#include "core/registry/records.h"
#include "core/registry/selectors.h"

namespace opyard::detail {

struct Routing;

/// Kernels are known here by their serials, which outlast a reload. `Registry::steer` replaces it as a whole.
struct Steering {
  /// A kernel that `order_kernels` has placed. The rest finds it again after it was unloaded.
  struct Placed {
    std::uint64_t serial;
    Key key;
    const std::string* owner;
    std::string name;
  };

  /// Those that any UseKernel has picked so far. They stay, so that the next scope needs no new table.
  std::vector<std::uint64_t> picked;
  std::vector<Placed> order;
  std::vector<std::shared_ptr<const ChoiceTable>> choices;
  /// What the selectors of those scopes named. Any change to the operator empties it.
  std::map<std::string, std::vector<std::uint64_t>, std::less<>> selected;
  KernelSwitches switches;  ///< Those of the table in service.

  std::shared_ptr<const ChoiceTable> choices_at(Key key) const;
};

// These need the registry's lock.

/// A copy to change, without the picked kernels that have gone.
std::unique_ptr<Steering> copy_steering(const OperatorEntry& op);

/// Ranks the kernels as the operator's order says, and sorts them.
void arrange_kernels(OperatorEntry& op) noexcept;

/// Those of `kernels` that can serve a call at the runtime key with this id, the key's own before an alias's.
/// A composite kernel serves no autograd key here, and Meta only if that has no kernel.
KernelList serving(const OperatorEntry& op, const Routing& routing, std::size_t key, KernelList kernels);

/// The kernels that a saved choice's selector names at that key. It applies only if there is just one.
KernelList chosen_kernels(const OperatorEntry& op, const Routing& routing, std::size_t key,
                          std::string_view selector);

}  // namespace opyard::detail
