#include "lazy/overrides.h"

#include <algorithm>
#include <mutex>

#include <opyard/dispatcher/layers.h>

#include "lazy/node.h"

namespace opyard::lazy {
namespace {

/// Whether a call on the CPU, or the one on Meta that gives its shapes, may run it.
bool is_reached(const Snapshot::Kernel& kernel) {
  return kernel.key == "CPU" || kernel.key == "Meta" || kernel.key.starts_with("Composite");
}

}  // namespace

void Overrides::start() {
  const Snapshot snapshot = take_snapshot();
  const std::lock_guard lock(mutex_);
  // Each is read again, since another thread may have changed it meanwhile.
  for (const Snapshot::Operator& op : snapshot.operators) note(take_snapshot_of(op.name));
  find_observers();
}

bool Overrides::may_wait(Operator op) const {
  if (changes_ > 0) return false;
  const KeySet layers = included_layers();
  const std::lock_guard lock(mutex_);
  // A layer would see the calls that the kernel makes.
  if (!is_known_ || (layers | observers_) != observers_ || !built_in_.contains(op.name())) return false;
  if (overridden_.empty()) return true;
  return is_leaf(op) && std::ranges::none_of(overridden_, [&](const std::string& name) {
           return family_of(name) == family_of(op.name()) || copies_.contains(name);
         });
}

bool Overrides::is_leaf(Operator op) const {
  if (op.has_tag("pointwise_copy") || op.has_tag("uninitialized")) return true;
  // A composite may call any operator. So does an update, to make its tensors contiguous.
  return op.has_tag("pointwise") && families_on_cpu_.contains(family_of(op.name())) && !is_update(op.name());
}

bool Overrides::is_as_built(Operator op) const {
  const std::lock_guard lock(mutex_);
  return is_known_ && built_in_.contains(op.name()) && !overridden_.contains(op.name());
}

void Overrides::before_change(std::span<const std::string> operators) {
  if (operators.empty()) return;
  ++changes_;
  const auto is_ours = [&](const std::string& name) {
    const std::lock_guard lock(mutex_);
    return built_in_.contains(name);
  };
  if (std::ranges::any_of(operators, is_ours)) run_pending_();
}

void Overrides::after_change(std::span<const std::string> operators) noexcept {
  const std::lock_guard lock(mutex_);
  try {
    for (const std::string& name : Names(overridden_)) note(take_snapshot_of(name));
    for (const std::string& name : operators) note(take_snapshot_of(name));
    find_observers();
  } catch (const std::exception&) {
    is_known_ = false;
  }
  if (!operators.empty()) --changes_;
}

void Overrides::note(const Snapshot::Operator& op) {
  if (!is_built_in(op.owner) && !is_update(op.name)) return;
  built_in_.insert(op.name);
  if (std::ranges::count(op.tags, "pointwise_copy") > 0) copies_.insert(op.name);
  const auto is_own_on_cpu = [&](const Snapshot::Kernel& kernel) {
    return kernel.owner == op.owner && kernel.key == "CPU";
  };
  if (std::ranges::any_of(op.kernels, is_own_on_cpu)) families_on_cpu_.emplace(family_of(op.name));
  const auto is_override = [&](const Snapshot::Kernel& kernel) {
    return kernel.owner != op.owner && is_reached(kernel);
  };
  if (std::ranges::any_of(op.kernels, is_override)) {
    overridden_.insert(op.name);
  } else {
    overridden_.erase(op.name);
  }
}

void Overrides::find_observers() {
  observers_ = key("Tracer") | key("Profiler");
  try {
    observers_ = observers_ | key("Contracts");
  } catch (const LookupError&) {  // NOLINT(bugprone-empty-catch): the checker adds it at its first use.
  }
}

}  // namespace opyard::lazy
