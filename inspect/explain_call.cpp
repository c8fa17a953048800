// From the arguments of a call to its keys, as the dispatcher goes.

#include <algorithm>

#include <opyard/detail/fail.h>
#include <opyard/detail/name_pattern.h>
#include <opyard/detail/predicates.h>
#include <opyard/schema/schema.h>
#include <opyard/views.h>

#include "inspect/explain.h"
#include "inspect/explain_steering.h"

namespace opyard {
namespace {

std::vector<std::string> names_of(std::uint64_t keys) {
  return detail::split_at_commas(detail::KeyAccess::set(keys).to_string());
}

/// Throws as a call would.
std::uint64_t keys_of_arguments(const detail::OperatorSlot& slot, std::span<const ValueView> args) {
  detail::check_arguments(slot, args);
  std::uint64_t keys = 0;
  for (const ValueView& arg : args) keys |= detail::keys_of(arg);
  if (keys == 0) keys = detail::device_keys(args);
  return detail::is_regular(keys) ? keys : detail::settle_keys(slot, args);
}

}  // namespace

std::vector<Explanation::Source> inspect::key_sources(const Schema& schema, std::span<const ValueView> args) {
  std::vector<Explanation::Source> sources;
  const auto add = [&](std::size_t i, std::uint64_t keys) {
    const std::string_view name =
        i < schema.arguments.size() ? schema.arguments[i].name : std::string_view("...");
    sources.push_back({fmt::format("argument '{}'", name), args[i].to_string(), names_of(keys)});
  };
  for (std::size_t i = 0; i < args.size(); ++i) {
    if (const std::uint64_t keys = detail::keys_of(args[i])) add(i, keys);
  }
  if (!sources.empty()) return sources;
  const auto device = std::ranges::find(args, Tag::Device, &ValueView::tag);
  if (device == args.end()) return {{"no tensor or device", "", {"CPU"}}};
  add(device - args.begin(), detail::device_keys(args));
  return sources;
}

Explanation explain_call(Operator op, std::span<const ValueView> args) {
  const std::uint64_t own = keys_of_arguments(detail::OperatorAccess::slot(op), args);
  const detail::ThreadState& thread = detail::this_thread;
  std::uint64_t keys = thread.apply(own);

  std::vector<Explanation::Source> sources = inspect::key_sources(op.schema(), args);
  const auto add_thread = [&](const char* origin, std::uint64_t bits) {
    if (bits != 0) sources.push_back({origin, "", names_of(bits | (keys & detail::backend_bits))});
  };
  add_thread("this thread includes", thread.include);
  add_thread("this thread excludes", (own | thread.include) & ~thread.keep);

  const Snapshot snapshot = take_snapshot();
  const auto found = std::ranges::find(snapshot.operators, op.name(), &Snapshot::Operator::name);
  if (found == snapshot.operators.end() || found->schema != op.schema().to_string())
    detail::fail<LookupError>("{} was removed", op.name());

  // Only the highest layout counts.
  const std::uint64_t layout = std::uint64_t{1} << detail::highest_bit(keys & detail::layout_bits);
  keys = (keys & ~detail::layout_bits) | layout;
  const inspect::KeyIndex index(snapshot);
  const auto accepts = [&](detail::Resolution source, std::size_t position) {
    const bool is_fallback = source.rule == detail::Resolution::Rule::Fallback;
    return detail::kernel_accepts(op, {index.name(source.source), is_fallback, position}, args);
  };
  const std::vector<std::string> names = names_of(keys);
  inspect::SteeringAccount steering(index, *found, op, args, names.back());
  Explanation explanation = inspect::explain_in_order(
      index, *found, std::move(sources), names, accepts,
      [&](std::size_t key, inspect::Ruling& ruling) { steering.amend(key, ruling); });
  explanation.choices = steering.citations();
  return explanation;
}

}  // namespace opyard
