#include "tools/call_op/picked_kernel.h"

#include <algorithm>
#include <string>
#include <vector>

#include <opyard/detail/fail.h>
#include <opyard/detail/steering.h>
#include <opyard/dispatcher/call_keys.h>
#include <opyard/dispatcher/layers.h>
#include <opyard/layers/profiler.h>
#include <opyard/schema/schema.h>

namespace opyard::tools {
namespace {

bool has_same_kinds(const Type& a, const Type& b) {
  return a.kind == b.kind && std::ranges::equal(a.elements, b.elements, has_same_kinds);
}

/// The operator of which `form` is the in-place or `out=` form. Its arguments are the first of the form's.
std::optional<Operator> functional_operator(Operator form) {
  const auto is_written = [](const Argument& argument) { return argument.type.writes(); };
  const auto is_same = [](const Argument& a, const Argument& b) { return has_same_kinds(a.type, b.type); };
  const std::span<const Argument> all = form.schema().arguments;
  if (std::ranges::none_of(all, is_written)) return std::nullopt;
  std::string name(form.name().substr(0, form.name().find('.')));
  if (name.ends_with('_')) name.pop_back();
  for (const Operator other : find_overloads(name)) {
    const std::vector<Argument>& inputs = other.schema().arguments;
    if (inputs.size() <= all.size() && std::ranges::none_of(inputs, is_written) &&
        std::ranges::equal(inputs, all.first(inputs.size()), is_same) &&
        std::ranges::all_of(all.subspan(inputs.size()), is_written))
      return other;
  }
  return std::nullopt;
}

KeySet keys_of_call(Operator op, std::span<const ValueView> args) {
  std::uint64_t bits = 0;
  for (const ValueView& arg : args) bits |= detail::keys_of(arg);
  if (bits == 0) bits = detail::device_keys(args);
  if (!detail::is_regular(bits)) bits = detail::settle_keys(detail::OperatorAccess::slot(op), args);
  const std::uint64_t layout = std::uint64_t{1} << detail::highest_bit(bits & detail::layout_bits);
  return detail::KeyAccess::set((bits & ~detail::layout_bits) | layout) | included_layers();
}

/// The id of the picked kernel that the call reaches last, or empty for none. Throws if one declines it.
std::string picked_for_call(Operator op, std::span<const ValueView> args, KeySet keys) {
  std::string id;
  const std::string names = keys.to_string() + ", ";
  for (std::size_t at = 0; at < names.size(); at = names.find(',', at) + 2) {
    const auto steered = detail::steered_call(op, key(names.substr(at, names.find(',', at) - at)), args);
    if (!steered || !steered->file.empty()) continue;
    if (!steered->fault.empty())
      detail::fail<DispatchError>("{}: the kernel '{}' cannot run: {}", op.name(), steered->kernel,
                                  steered->fault);
    id = steered->kernel;
  }
  return id;
}

/// Returns why the selector names no kernel, or empty if it does.
std::string try_to_pick(std::optional<UseKernel>& scope, Operator op, std::string_view selector) {
  try {
    scope.emplace(op, selector);
    return {};
  } catch (const LookupError& error) {
    return error.what();
  }
}

}  // namespace

PickedKernel::PickedKernel(Operator op, std::span<const ValueView> args, std::string_view selector) {
  const std::optional<Operator> functional = functional_operator(op);
  std::string unknown = try_to_pick(own_, op, selector);
  if (functional) unknown += '\n' + try_to_pick(functional_, *functional, selector);
  if (!own_ && !functional_) detail::fail<LookupError>("{}", unknown);

  const KeySet keys = keys_of_call(op, args);
  const std::string own = picked_for_call(op, args, keys);
  if (!functional && !own.empty()) return;
  if (!functional || (own.empty() && !functional_)) {
    detail::fail<DispatchError>("{}: the kernel '{}' cannot run: it serves none of the call's keys ({})",
                                op.name(), selector, keys.to_string());
  }

  // A built-in form passes the call to whichever kernel the functional operator would run.
  std::optional<UseKernel> built_in;
  try_to_pick(built_in, op, "builtin");
  const std::string form = built_in ? picked_for_call(op, args, keys) : "";
  if (!own.empty()) {
    if (form == own && !functional_) try_to_pick(functional_, *functional, "builtin");
    return;
  }
  if (form.empty()) {
    detail::fail<DispatchError>("{} has its own kernel for this call, so '{}' of {} would not run", op.name(),
                                selector, functional->name());
  }
  if (picked_for_call(*functional, args.first(functional->schema().arguments.size()), keys).empty()) {
    detail::fail<DispatchError>("{}: the kernel '{}' cannot run: it serves none of the call's keys ({})",
                                functional->name(), selector, keys.to_string());
  }
  own_.emplace(op, "builtin");
  must_call_ = functional;
}

std::vector<Value> PickedKernel::run(const detail::BoundCall& call) const {
  if (!must_call_) return call.run();
  // Some forms, such as `uniform_`, are operators in their own right, and no schema says so.
  Profiler profiler({.max_events = 0, .max_shapes = 0});
  std::vector<Value> results = call.run();
  const Profile profile = profiler.stop();
  if (std::ranges::count(profile.rows(), must_call_->name(), &ProfileRow::op) == 0) {
    detail::fail<DispatchError>("{} does not call {}, so the picked kernel did not run", call.op.name(),
                                must_call_->name());
  }
  return results;
}

}  // namespace opyard::tools
