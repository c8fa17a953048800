#include "core/registry/diagnostics.h"

#include <algorithm>

#include <opyard/detail/fail.h>
#include <opyard/detail/suggest.h>

#include "core/dispatcher/running_operator.h"
#include "core/registry/registry.h"

namespace opyard::detail {
namespace {

constexpr std::size_t max_listed = 5;

std::string_view namespace_of(std::string_view name) {
  const std::size_t colons = name.find("::");
  return colons == std::string_view::npos ? std::string_view() : name.substr(0, colons);
}

std::string_view without_overload(std::string_view name) { return name.substr(0, name.find('.')); }

/// What brought the call to its highest key: "argument 'x'".
std::string chooser(const BoxedCall& call) {
  const std::uint64_t keys = KeyAccess::bits(call.keys());
  const unsigned functionality = highest_bit(keys);
  const std::uint64_t bit =
      bit_at(functionality == dense_bit ? highest_bit((keys & backend_bits) | 1) : functionality);
  const Slot& slot = slot_of(OperatorAccess::slot(call.op()));
  bool has_tensor = false;
  for (std::size_t i = 0; i < call.args().size(); ++i) {
    has_tensor |= keys_of(call.args()[i]) != 0;
    if ((keys_of(call.args()[i]) & bit) != 0)
      return fmt::format("chosen by argument '{}'", slot.argument(i).name);
  }
  if ((this_thread.apply(0) & bit) != 0) return "which this thread includes";
  if (has_tensor || (device_keys(call.args()) & bit) == 0) return "chosen by a redispatch";
  const auto device = std::ranges::find(call.args(), Tag::Device, &ValueView::tag);
  if (device == call.args().end()) return "the default when there is no tensor";
  return fmt::format("chosen by argument '{}'", slot.argument(device - call.args().begin()).name);
}

std::string list_kernels(const OperatorEntry& op, const LiveKeys& keys) {
  if (op.kernels.empty()) return "\n  It has no kernels at all.";
  std::vector<const KernelRecord*> kernels(op.kernels.begin(), op.kernels.end());
  std::ranges::sort(kernels, {},
                    [](const KernelRecord* kernel) { return std::pair(kernel->key.name(), kernel->age); });
  std::string text;
  for (std::size_t i = 0; i < std::min(kernels.size(), max_listed); ++i) {
    const KernelRecord& kernel = *kernels[i];
    text += fmt::format("\n  {} {} ({}){}{}", i == 0 ? "It has:" : "       ", kernel.key.name(),
                        kernel.origin.brief(), kernel.is_fallthrough() ? ", a fallthrough" : "",
                        kernel.test != nullptr ? ", with a predicate" : "");
    if (!keys.id(kernel.key)) text += ", waiting for a key of that name";
  }
  if (kernels.size() > max_listed) text += fmt::format(", and {} more", kernels.size() - max_listed);
  return text;
}

/// A composite's user has not called the operator that lacks a kernel, and may not know it.
std::string list_callers(std::string_view name) {
  std::vector<std::string_view> callers = running_operators();
  std::erase(callers, name);
  std::string text;
  for (std::size_t i = 0; i < std::min(callers.size(), max_listed); ++i)
    text += fmt::format("{} {}", i == 0 ? "\n  It was called by" : ", within", callers[i]);
  return text.empty() ? text : text + '.';
}

/// The newest failure that may be why something in this namespace is missing.
std::string cite_failed_load(const Registry& registry, std::string_view name_space) {
  std::string citation;
  for (const FailedLoad& failure : registry.failed_loads()) {
    if (!failure.namespaces.empty() && std::ranges::count(failure.namespaces, name_space) == 0) continue;
    citation = fmt::format("\n  {} failed to load: {}", failure.path,
                           failure.cause.substr(0, failure.cause.find('\n')));
  }
  return citation;
}

std::string nearest_operators(const Registry& registry, std::string_view name) {
  std::vector<std::string_view> full_names;
  std::vector<std::string_view> bases;
  std::vector<std::string_view> same_but_for_namespace;
  std::vector<std::string_view> overloads;
  const auto unqualified = [](std::string_view text) {
    return without_overload(text.substr(text.rfind(':') + 1));
  };
  for (const OperatorEntry& op : registry.names().entries()) {
    if (op.current == nullptr) continue;
    full_names.push_back(op.name);
    bases.push_back(without_overload(op.name));
    if (bases.back() == without_overload(name)) overloads.push_back(op.name);
    if (unqualified(op.name) == unqualified(name)) same_but_for_namespace.push_back(op.name);
  }
  auto& related = overloads.empty() ? same_but_for_namespace : overloads;
  if (related.empty()) return did_you_mean(name, name == without_overload(name) ? bases : full_names);
  std::ranges::sort(related);
  std::string text = " Did you mean ";
  for (std::size_t i = 0; i < std::min(related.size(), max_listed); ++i) {
    text.append(i == 0 ? "" : i + 1 == related.size() ? " or " : ", ").append(related[i]);
  }
  return text + (related.size() > max_listed ? ", ...?" : "?");
}

}  // namespace

void throw_no_kernel(void* /*state*/, BoxedCall& call) {
  const std::string_view name = call.op().name();
  const auto key = highest_key(KeyAccess::bits(call.keys()));
  if (!key)
    fail<DispatchError>("{} was redispatched with no key left: there is nothing below a backend's kernel",
                        name);

  const Registry& registry = Registry::instance();
  const auto lock = registry.lock();
  const OperatorEntry& op = *registry.names().find(name);
  const unsigned functionality = highest_bit(KeyAccess::bits(call.keys()));
  std::string advice =
      fmt::format("Register one with OPYARD_LIBRARY_IMPL({}, {}, m)", namespace_of(name), key->name());
  if (!registry.routing().keys.id(*key)) {
    advice = fmt::format("The key {} has been removed. Load the plugin that adds it", key->name());
  } else if (functionality >= first_layer_bit) {
    advice += ", or a fallback for that key";
    if ((this_thread.apply(0) & bit_at(functionality)) == 0) advice += ", or take it off the inputs";
  } else if (functionality != dense_bit) {
    advice += ", or make the inputs dense";
  } else if (*key != opyard::key("CPU") &&
             std::ranges::count(op.kernels, opyard::key("CPU"), &KernelRecord::key) > 0) {
    advice += ", or move the inputs to CPU";
  }
  const bool passed_on = std::ranges::count(op.kernels, *key, &KernelRecord::key) > 0;
  fail<DispatchError>("{} has no kernel for {} ({}){}.{}{}{}\n  {}.", name, key->name(), chooser(call),
                      passed_on ? " that takes this call" : "", list_callers(name),
                      list_kernels(op, registry.routing().keys),
                      cite_failed_load(registry, namespace_of(name)), advice);
}

void throw_operator_removed(void* /*state*/, BoxedCall& call) {
  const std::string_view name = call.op().name();
  const Slot* now = Registry::instance().names().find(name)->current;
  if (now == nullptr || now == &OperatorAccess::slot(call.op())) fail<LookupError>("{} was removed", name);
  fail<LookupError>(
      "{} was removed, and is now defined with another schema. Look it up again.\n  Was: {}\n  Now: {}", name,
      call.op().schema().to_string(), now->schema.to_string());
}

void throw_no_such_operator(std::string_view name) {
  const Registry& registry = Registry::instance();
  const auto lock = registry.lock();
  const OperatorEntry* op = registry.names().find(name);
  const std::string failure = cite_failed_load(registry, namespace_of(name));
  if (op != nullptr && !op->kernels.empty()) {
    fail<LookupError>("{} has kernels but no schema: nothing defines it.{}{}", name,
                      list_kernels(*op, registry.routing().keys), failure);
  }
  fail<LookupError>("there is no operator {}.{}{}", name, nearest_operators(registry, name), failure);
}

}  // namespace opyard::detail
