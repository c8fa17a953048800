#include <opyard/registry/choice.h>

#include <algorithm>

#include <opyard/detail/bind.h>
#include <opyard/detail/fail.h>
#include <opyard/detail/predicates.h>
#include <opyard/detail/terminal_safe.h>
#include <opyard/registry/lookup.h>

#include "core/registry/modules.h"
#include "core/registry/picks.h"
#include "core/registry/registry.h"
#include "core/registry/steering.h"

namespace opyard {
namespace detail {
namespace {

OperatorEntry& entry_of(Operator op) {
  run_linked_blocks();
  return *Registry::instance().names().find(op.name());
}

/// Under the registry's lock.
void check_is_current(const OperatorEntry& entry, Operator op) {
  if (entry.current != &OperatorAccess::slot(op)) fail<LookupError>("{} was removed", op.name());
}

/// Under the registry's lock.
const KernelRecord& record_for(const OperatorEntry& op, const KernelInfo& info) {
  const auto* const known = std::ranges::find(op.kernels, info.serial, &KernelRecord::serial);
  if (known != op.kernels.end()) return **known;
  // It may have been unloaded and loaded again. But its id may be another plugin's by now.
  for (const KernelRecord* kernel : select_kernels(op, info.id)) {
    if (kernel->key.name() == info.key && (info.serial == 0 || *kernel->origin.owner == info.plugin))
      return *kernel;
  }
  fail<LookupError>("{} has no kernel '{}' for {} any more", op.name, terminal_safe(info.id),
                    terminal_safe(info.key));
}

/// Begins a scope, once the operator's table has a way to each of the kernels. `select` gives their serials
/// under the registry's lock.
template <class Select>
Pick* pick_kernels(OperatorEntry& entry, Operator op, const Select& select) {
  Registry& registry = Registry::instance();
  for (;;) {
    absl::InlinedVector<std::uint64_t, 4> serials;
    const auto is_missing = [&](std::uint64_t serial) {
      return !entry.steering || std::ranges::count(entry.steering->picked, serial) == 0;
    };
    {
      const auto lock = registry.lock();
      check_is_current(entry, op);
      select(serials);
      if (std::ranges::none_of(serials, is_missing)) return begin_pick(entry, serials);
    }
    registry.steer([&](NameIndex& /*names*/, Registry::Steerings& changed) {
      auto& steering = changed[&entry] = copy_steering(entry);
      std::ranges::copy_if(serials, std::back_inserter(steering->picked), is_missing);
    });
  }
}

Pick* pick_by_selector(Operator op, std::string_view selector) {
  OperatorEntry& entry = entry_of(op);
  return pick_kernels(entry, op, [&](auto& serials) {
    Steering* const steering = entry.steering.get();
    if (steering != nullptr) {
      if (const auto known = steering->selected.find(selector); known != steering->selected.end()) {
        serials.assign(known->second.begin(), known->second.end());
        return;
      }
    }
    for (const KernelRecord* kernel : select_kernels(entry, selector)) serials.push_back(kernel->serial);
    if (steering != nullptr)
      steering->selected.emplace(selector, std::vector(serials.begin(), serials.end()));
  });
}

Pick* pick_by_info(Operator op, const KernelInfo& kernel) {
  OperatorEntry& entry = entry_of(op);
  return pick_kernels(entry, op, [&](auto& serials) { serials.push_back(record_for(entry, kernel).serial); });
}

}  // namespace
}  // namespace detail

std::vector<KernelInfo> kernels_of(Operator op) {
  const detail::OperatorEntry& entry = detail::entry_of(op);
  const auto lock = detail::Registry::instance().lock();
  detail::check_is_current(entry, op);
  std::vector<KernelInfo> kernels;
  for (const detail::KernelRecord* kernel : detail::listed_kernels(entry)) {
    kernels.push_back({.id = detail::kernel_id(entry, *kernel),
                       .key = std::string(kernel->key.name()),
                       .name = kernel->name,
                       .plugin = *kernel->origin.owner,
                       .location = kernel->origin.location(),
                       .has_predicate = kernel->test != nullptr,
                       .serial = kernel->serial});
  }
  return kernels;
}

bool kernel_takes(Operator op, const KernelInfo& kernel, std::span<const ValueView> args) {
  detail::check_arguments(detail::OperatorAccess::slot(op), args);
  const detail::OperatorEntry& entry = detail::entry_of(op);
  auto lock = detail::Registry::instance().lock();
  detail::check_is_current(entry, op);
  const std::uint64_t serial = detail::record_for(entry, kernel).serial;
  lock.unlock();
  return detail::kernel_accepts(op, {.serial = serial}, args);
}

UseKernel::UseKernel(Operator op, std::string_view kernel) : pick_(detail::pick_by_selector(op, kernel)) {}
UseKernel::UseKernel(Operator op, const KernelInfo& kernel) : pick_(detail::pick_by_info(op, kernel)) {}
UseKernel::~UseKernel() { detail::end_pick(pick_); }

Value call_kernel(std::string_view op, std::string_view kernel, std::span<const ValueView> args,
                  std::span<const Keyword> keywords) {
  const detail::BoundCall bound = detail::bind_call(op, args, keywords);
  const UseKernel use(bound.op, kernel);
  std::vector<Value> results = bound.run();
  return detail::as_one_value(results, false);
}

void order_kernels(Operator op, const std::vector<std::string>& kernels) {
  using detail::Steering;
  detail::OperatorEntry& entry = detail::entry_of(op);
  detail::Registry::instance().steer([&](detail::NameIndex& /*names*/, detail::Registry::Steerings& changed) {
    detail::check_is_current(entry, op);
    std::vector<Steering::Placed>& order = (changed[&entry] = detail::copy_steering(entry))->order;
    order.clear();
    for (const std::string& selector : kernels) {
      const std::size_t placed = order.size();
      for (const detail::KernelRecord* kernel : detail::select_kernels(entry, selector)) {
        if (std::ranges::count(order, kernel->serial, &Steering::Placed::serial) == 0)
          order.push_back({kernel->serial, kernel->key, kernel->origin.owner, kernel->name});
      }
      if (order.size() == placed) {
        detail::fail<LookupError>("{}: '{}' names a kernel that is in the order already", op.name(),
                                  detail::terminal_safe(selector));
      }
    }
  });
}

}  // namespace opyard
