#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/registry/choice_table.h"
#include "core/registry/records.h"

namespace opyard::detail {

/// The state of a table's entry that sends each call to the kernel that its thread has picked, or else that
/// the saved choices name, or else to the usual stack. Only a key with such a kernel gets one. It lives as
/// long as its table.
struct KernelSwitch {
  /// Another entry of the table.
  struct Target {
    std::size_t index = 0;
    const KernelEntry* entry = nullptr;  ///< Known once the table is laid out.
  };

  /// The function that a call jumps to, once its kernel is known.
  struct Shortcut {
    BoxedFunction boxed = nullptr;
    void* state = nullptr;
  };

  struct Option {
    const KernelRecord* kernel;
    std::uint64_t serial;  ///< The kernel's.
    /// It does not ask the kernel's predicate again. Index 0 leaves the call to the usual stack.
    Target target;
    /// It may pass the call on, and to another entry than the switch's own `next`.
    bool needs_own_call;
    const KernelSwitch* owner = nullptr;
    Shortcut shortcut = {};
  };

  /// Finds the targets among the entries of the table, once that is laid out, and makes the shortcuts.
  void link(std::span<const KernelEntry* const> entries);

  static void run(void* state, BoxedCall& call);

  const OperatorEntry* op = nullptr;
  std::vector<Option> options;  ///< The key's own kernels before an alias's.
  Target usual;                 ///< The switch has the same `next`, so this can run with the switch's call.
  std::shared_ptr<const ChoiceTable> choices;
  std::vector<const KernelRecord*>
      winners;               ///< For each of the choices' kernels. Null for one that is absent.
  std::uint64_t layout = 0;  ///< The bit of the layout that the choices were measured for. 0 with no choices.
  std::vector<Shortcut> shortcuts;  ///< For each answer of the choices.
  bool is_traced = false;
};

using KernelSwitches = std::vector<std::shared_ptr<KernelSwitch>>;

}  // namespace opyard::detail
