#include "inspect/workbench/subject.h"

#include <algorithm>
#include <cctype>
#include <set>

#include <opyard/detail/fail.h>
#include <opyard/detail/name_pattern.h>
#include <opyard/library.h>
#include <opyard/registry/snapshot.h>

#include "inspect/workbench/argument_map.h"
#include "inspect/workbench/sort_by.h"

namespace opyard::workbench {
namespace {

using detail::fail;

/// Finds the subjects among the kernels of the registry.
class Selection {
 public:
  explicit Selection(const CheckOptions& options) : options_(&options) {
    for (const std::string& path : options.plugins) load_plugin(path);
    // Only now, since a name grows when another plugin has it too.
    for (const std::string& path : options.plugins) plugins_.insert(load_plugin(path).name());
    for (const Plugin& plugin : options.loaded) plugins_.insert(plugin.name());
    snapshot_ = take_snapshot();
  }

  Lineup lineup() const {
    Lineup found;
    const std::vector<std::string> named = operators_matching(options_->ops);
    for (const Snapshot::Operator& entry : snapshot_.operators) {
      const bool is_wanted = options_->ops.empty() || std::ranges::binary_search(named, entry.name);
      const bool is_plugins = std::ranges::any_of(
          entry.kernels, [&](const auto& kernel) { return plugins_.contains(kernel.owner); });
      if (!is_plugins && !(is_wanted && plugins_.empty() && !options_->ops.empty())) continue;
      if (entry.schema) {
        add_kernels(found, entry, is_wanted);
      } else if (options_->ops.empty()) {
        const Snapshot::Kernel& kernel = entry.kernels.front();
        found.fallbacks.push_back({.op = entry.name,
                                   .key = kernel.key,
                                   .kernel = kernel.owner,
                                   .location = kernel.location,
                                   .notes = {"no operator has this name. Define it, or mend its spelling."}});
      }
    }
    for (const Snapshot::Kernel& kernel : snapshot_.fallbacks) {
      if (!plugins_.contains(kernel.owner) || kernel.fallthrough || !options_->ops.empty()) continue;
      found.fallbacks.push_back(
          {.op = "fallback",
           .key = kernel.key,
           .kernel = kernel.owner,
           .location = kernel.location,
           .notes = {device_of(kernel.key)
                         ? "a backend's fallback is checked by the operator suite: give --device"
                         : "the fallback of a layer or a layout has no reference"}});
    }
    return found;
  }

 private:
  /// None for a key that is no backend.
  std::optional<Device> device_of(std::string key) const {
    if (std::ranges::count(snapshot_.key_space.keys, "Autograd" + key, &KeySpace::RuntimeKey::name) == 0)
      return {};
    std::ranges::transform(key, key.begin(), [](unsigned char letter) { return std::tolower(letter); });
    const Device device(key);
    return options_->device && options_->device->type() == device.type() ? *options_->device : device;
  }

  void add_kernels(Lineup& found, const Snapshot::Operator& entry, bool is_wanted) const {
    const Operator op = find_operator(entry.name);
    const std::vector<KernelInfo> kernels = kernels_of(op);
    // With no plugin named, those of the user's, or if there is none opyard's own.
    const bool all_are_built_in = std::ranges::all_of(kernels, is_built_in);
    const auto is_checked = [&](const KernelInfo& kernel) {
      return plugins_.empty()
                 ? !is_built_in(kernel) || (all_are_built_in && (kernel.key == "CPU" || is_composite(kernel)))
                 : plugins_.contains(kernel.plugin);
    };
    std::vector<KernelInfo> others = kernels;
    std::erase_if(others, is_checked);
    const std::vector<Placed> before = serving(op, others, Device());
    if (!before.empty() && !before[0].kernel.has_predicate) found.usual.push_back(before[0]);
    if (!is_wanted) return;

    std::vector<Subject> subjects;
    for (const KernelInfo& kernel : kernels) {
      const std::string names[] = {"",
                                   kernel.id,
                                   kernel.name,
                                   kernel.key,
                                   kernel.plugin,
                                   kernel.plugin + ":" + kernel.name,
                                   kernel.plugin + ":" + kernel.key};
      const bool is_named = std::ranges::count(names, options_->kernel) > 0;
      // A decomposition is for other backends, and here only the reference.
      const bool is_decomposition = is_built_in(kernel) && is_composite(kernel) &&
                                    std::ranges::any_of(kernels, [](const KernelInfo& other) {
                                      return is_built_in(other) && other.key == "CPU";
                                    });
      if (!is_checked(kernel) || !is_named || is_decomposition) continue;
      Subject subject = subject_for(op, kernel, kernels);
      subject.references = references_for(subject, kernels, others);
      subject.is_override = subject.role == Subject::Role::Backend && subject.device.is_cpu() &&
                            !subject.against && !before.empty() && entry.owner != kernel.plugin &&
                            !plugins_.contains(entry.owner);
      subjects.push_back(std::move(subject));
    }
    sort_by(subjects, &Subject::role);
    for (Subject subject : subjects) {
      for (const Subject& other : subjects) {
        subject.has_own_gradient_check |= other.role == Subject::Role::Gradient;
        subject.has_own_meta_check |= other.role == Subject::Role::Meta;
        subject.is_a_reference |= other.role == Subject::Role::Backend && !other.references.empty() &&
                                  other.references[0].kernel.serial == subject.kernel.serial;
      }
      found.subjects.push_back(std::move(subject));
    }
  }

  Subject subject_for(Operator op, const KernelInfo& kernel, const std::vector<KernelInfo>& kernels) const {
    constexpr std::string_view autograd = "Autograd";
    Subject subject{{op, kernel, Device()}};
    std::optional<Device> device = is_composite(kernel) ? Device() : device_of(kernel.key);
    if (kernel.key.starts_with(autograd)) {
      subject.role = Subject::Role::Gradient;
      device = kernel.key == autograd ? Device() : device_of(kernel.key.substr(autograd.size()));
      // Where the operator has a kernel.
      for (const KernelInfo& other : kernels) {
        if (kernel.key != autograd || !serving(op, kernels, device.value_or(Device())).empty()) break;
        if (other.key != "Meta" && device_of(other.key)) device = device_of(other.key);
      }
    } else if (kernel.key == "Meta") {
      subject.role = Subject::Role::Meta;
    } else if (!options_->against.empty()) {
      subject.against = operator_to_be_against(op);
    }
    subject.device = device.value_or(Device());
    if (subject.role == Subject::Role::Backend && !is_composite(kernel)) subject.key = kernel.key;
    if (!device)
      subject.obstacle = "only the kernels of backends, composites, Meta and Autograd can be checked";
    return subject;
  }

  /// Those of `kernels` that can serve the device, in the order in which they are tried.
  std::vector<Placed> serving(Operator op, const std::vector<KernelInfo>& kernels, Device device) const {
    std::vector<Placed> found;
    for (const KernelInfo& kernel : kernels) {
      const std::optional<Device> own = device_of(kernel.key);
      if (own && own->type() == device.type()) found.push_back({op, kernel, device});
    }
    for (const std::string_view key : {"CompositeExplicitAutograd", "CompositeImplicitAutograd"}) {
      for (const KernelInfo& kernel : kernels) {
        if (kernel.key.starts_with(key)) found.push_back({op, kernel, device});
      }
    }
    return found;
  }

  /// What ran before the plugins came, then their composites, then the oldest of their other kernels.
  std::vector<Placed> references_for(const Subject& subject, const std::vector<KernelInfo>& kernels,
                                     const std::vector<KernelInfo>& others) const {
    if (subject.against || subject.role == Subject::Role::Gradient) return {};
    std::vector<Placed> found = serving(subject.op, others, Device());
    std::vector<Placed> own = serving(subject.op, kernels, Device());
    const auto drop_from_subject_up = [&](std::vector<Placed>& stack) {
      const auto self = std::ranges::find_if(
          stack, [&](const Placed& other) { return other.kernel.serial == subject.kernel.serial; });
      if (self != stack.end()) stack.erase(stack.begin(), self + 1);
    };
    drop_from_subject_up(own);
    found.insert(found.end(), own.rbegin(), own.rend());
    if (subject.device.is_cpu()) return found;
    if (subject.role == Subject::Role::Backend) {
      own = serving(subject.op, kernels, subject.device);
      drop_from_subject_up(own);
      found.insert(found.end(), own.rbegin(), own.rend());
    }
    for (const KernelInfo& kernel : kernels) {
      const std::optional<Device> device = device_of(kernel.key);
      if (subject.role == Subject::Role::Meta && device && kernel.key != "Meta" && !device->is_cpu())
        found.push_back({subject.op, kernel, *device});
    }
    return found;
  }

  /// Of the overloads that the name means, the one that suits the arguments of `op` best.
  Operator operator_to_be_against(Operator op) const {
    std::optional<Operator> best;
    std::size_t least = SIZE_MAX;
    std::string mismatch;
    for (const std::string& name : operators_matching({options_->against})) {
      const Operator other = find_operator(name);
      const ArgumentMap map(op, other);
      if (!map.mismatch().empty() || map.needs_outs() || other == op) {
        if (mismatch.empty()) mismatch = other == op ? "it is the same operator" : map.mismatch();
        continue;
      }
      const std::size_t cost = (name.starts_with("aten::") ? 0 : 1) + (map.is_whole() ? 0 : 1000) +
                               2 * other.schema().arguments.size();
      if (cost < least) best = other;
      least = std::min(least, cost);
    }
    if (!best) {
      fail<ArgumentError>(
          "{} cannot be the reference of {}: {}.\n  Give the operator a composite kernel that calls it "
          "instead.",
          options_->against, op.name(), mismatch.empty() ? "it writes to other arguments" : mismatch);
    }
    return *best;
  }

  const CheckOptions* options_;
  std::set<std::string> plugins_;
  Snapshot snapshot_;
};

}  // namespace

bool Subject::has_built_in_reference() const {
  return against ? against->name().starts_with("aten::")
                 : !references.empty() && is_built_in(references[0].kernel);
}

Lineup line_up(const CheckOptions& options) { return Selection(options).lineup(); }

std::vector<std::string> operators_matching(const std::vector<std::string>& patterns) {
  std::set<std::string> names;
  const Snapshot snapshot = patterns.empty() ? Snapshot() : take_snapshot();
  for (const std::string& pattern : patterns) {
    bool matches = false;
    for (const Snapshot::Operator& op : snapshot.operators) {
      if (!op.schema || !detail::matches_pattern(pattern, op.name)) continue;
      names.insert(op.name);
      matches = true;
    }
    if (matches) continue;
    // For its error, which has the nearest names.
    const bool is_bare = pattern.find("::") == std::string::npos && !pattern.starts_with("torch.");
    names.emplace(find_operator(is_bare ? "aten::" + pattern : pattern).name());
  }
  return {names.begin(), names.end()};
}

bool is_composite(const KernelInfo& kernel) { return kernel.key.starts_with("Composite"); }

bool is_built_in(const KernelInfo& kernel) {
  return std::ranges::any_of(std::initializer_list<const char*>{"ops", "layers", "cuda"},
                             [&](const char* library) {
                               return kernel.plugin.starts_with(fmt::format("libopyard_{}.so", library));
                             });
}

std::string selector_of(const KernelInfo& kernel) {
  const bool is_plugin_alone = kernel.name.empty() && kernel.id.find(':') == std::string::npos;
  return is_composite(kernel) && is_plugin_alone ? kernel.id + ":" + kernel.key : kernel.id;
}

}  // namespace opyard::workbench
