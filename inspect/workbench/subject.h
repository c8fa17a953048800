#pragma once

// The kernels to check, each with its reference and the source of its calls.

#include <optional>
#include <string>
#include <vector>

#include <opyard/registry/choice.h>

#include "inspect/workbench/source.h"

namespace opyard::workbench {

/// A kernel, and where to run it.
struct Placed {
  Operator op;
  KernelInfo kernel;
  Device device;
};

struct Subject : Placed {
  enum class Role : std::uint8_t { Backend, Meta, Gradient };

  Role role = Role::Backend;
  std::string key = "CPU";  ///< That of its device.
  /// The first that takes a call is its reference. With none, and none to be `against`, it is its own.
  std::vector<Placed> references = {};
  std::optional<Operator> against = {};
  /// Programs call its operator already, so it may refuse nothing that its reference takes.
  bool is_override = false;
  // Whether other subjects are the operator's kernels for Autograd and for Meta, or have this as their
  // reference.
  bool has_own_gradient_check = false;
  bool has_own_meta_check = false;
  bool is_a_reference = false;
  Sources sources = {};
  std::string obstacle = {};  ///< Why it cannot be checked, if that is known beforehand.

  bool has_reference() const { return against || !references.empty(); }
  bool has_built_in_reference() const;
  bool is_pointwise() const { return op.has_tag("pointwise") || (against && against->has_tag("pointwise")); }
};

struct Lineup {
  std::vector<Subject> subjects;
  /// For the operators that the plugins override, the kernels that ran before. Every call but that of the
  /// subject goes to these, so that no kernel is blamed for another's fault.
  std::vector<Placed> usual;
  std::vector<KernelCheck> fallbacks;  ///< Those of the plugins, which no call of one operator exercises.
};

/// Loads the plugins. Throws as `check_op` does.
Lineup line_up(const CheckOptions& options);

/// Gives each subject its sources.
void find_sources(Lineup& lineup, const CheckOptions& options);

/// The calls of the subjects' operators that a model makes on made-up inputs, one for each shape. Throws
/// Error.
std::vector<ExampleCall> calls_in_graph(const std::string& path, const Lineup& lineup);

/// The defined operators that any of these names or globs match. Throws LookupError for one that matches
/// none.
std::vector<std::string> operators_matching(const std::vector<std::string>& patterns);

bool is_composite(const KernelInfo& kernel);
bool is_built_in(const KernelInfo& kernel);
/// What picks this kernel, and not another of its plugin's that serves the same backend.
std::string selector_of(const KernelInfo& kernel);

}  // namespace opyard::workbench
