// What a switch would do with a call, worked out from the registry's records for `explain`.

#include <algorithm>

#include <opyard/detail/format.h>
#include <opyard/detail/predicates.h>
#include <opyard/detail/steering.h>

#include "core/registry/picks.h"
#include "core/registry/registry.h"
#include "core/registry/saved_choices.h"
#include "core/registry/steering.h"

namespace opyard::detail {
namespace {

std::string operands_text(const MeasuredCall& call) {
  std::string text;
  for (const MeasuredCall::Operand& tensor : call.tensors)
    text += fmt::format("{}{}{}", text.empty() ? "" : ", ", to_string(tensor.dtype),
                        to_string(IntList(tensor.shape)));
  return text.empty() ? "no tensors" : text;
}

/// Returns the kernel, or null with the fault filled in.
const KernelRecord* cite_choice(const OperatorEntry& op, std::size_t key, const ChoiceTable& choices,
                                std::span<const ValueView> args, SteeredCall& steered) {
  steered.file = choices.file();
  const MeasuredCall* const nearest = choices.nearest(args);
  if (nearest == nullptr) {
    steered.fault = "no call was measured with these dtypes";
    return nullptr;
  }
  steered.measured = operands_text(*nearest);
  steered.kernel = nearest->kernel;
  const KernelList named = chosen_kernels(op, Registry::instance().routing(), key, nearest->kernel);
  if (named.size() == 1) return named.front();
  steered.fault = named.empty() ? "no such kernel is loaded" : "that name is ambiguous";
  return nullptr;
}

}  // namespace

std::optional<SteeredCall> steered_call(Operator op, Key key, std::span<const ValueView> args) {
  apply_choices_variable();
  const Registry& registry = Registry::instance();
  auto lock = registry.lock();
  const OperatorEntry& entry = *registry.names().find(op.name());
  const auto id = registry.routing().keys.id(key);
  if (!entry.steering || !id) return std::nullopt;

  SteeredCall steered;
  const KernelRecord* kernel = nullptr;
  const KernelList candidates = serving(entry, registry.routing(), *id, listed_kernels(entry));
  if (const auto* picked = find_picked(entry, std::span(candidates), &KernelRecord::serial)) {
    kernel = *picked;
    steered.kernel = kernel_id(entry, *kernel);
  } else if (const auto choices = entry.steering->choices_at(key)) {
    kernel = cite_choice(entry, *id, *choices, args, steered);
  } else {
    return std::nullopt;
  }
  if (kernel == nullptr) return steered;

  steered.key = kernel->key.name();
  steered.position = std::ranges::count(entry.kernels.begin(), std::ranges::find(entry.kernels, kernel),
                                        kernel->key, &KernelRecord::key);
  const std::uint64_t serial = kernel->serial;
  lock.unlock();
  if (!kernel_accepts(op, {.serial = serial}, args)) steered.fault = "its predicate refuses the call";
  return steered;
}

std::string choice_file_for(std::string_view op, Key key) {
  apply_choices_variable();
  const Registry& registry = Registry::instance();
  const auto lock = registry.lock();
  const OperatorEntry* const entry = registry.names().find(op);
  const auto choices = entry != nullptr && entry->steering ? entry->steering->choices_at(key) : nullptr;
  return choices ? choices->file() : "";
}

std::size_t ordered_kernel_count(std::string_view op, Key key) {
  const Registry& registry = Registry::instance();
  const auto lock = registry.lock();
  const OperatorEntry* const entry = registry.names().find(op);
  if (entry == nullptr) return 0;
  return std::ranges::count_if(entry->kernels, [&](const KernelRecord* kernel) {
    return kernel->key == key && kernel->rank != KernelRecord::unranked;
  });
}

}  // namespace opyard::detail
