#include "tools/dump_registry/example_call.h"

#include <algorithm>

#include <opyard/detail/bind.h>
#include <opyard/detail/fail.h>
#include <opyard/detail/steering.h>
#include <opyard/views.h>

#include "inspect/explain.h"
#include "inspect/selection.h"
#include "tools/call_op/invoke.h"

namespace opyard::tools {
namespace {

constexpr std::size_t max_listed = 6;

struct Overload {
  const Snapshot::Operator* op;
  Schema schema;
  detail::Binding binding;
};

/// The one that needs the least conversion, and of equals the first by name.
Overload best_overload(const Snapshot& snapshot, const Request& request) {
  const inspect::NameFinder finder(snapshot);
  const auto ops = finder.overloads(request.op);
  if (ops.empty()) finder.find_one(request.op);  // It throws, with the nearest names.
  const std::vector<ValueView> args(request.args.begin(), request.args.end());
  std::vector<Keyword> keywords;
  keywords.reserve(request.kwargs.size());
  for (const auto& keyword : request.kwargs) keywords.push_back({keyword.first, keyword.second});

  std::optional<Overload> best;
  std::string faults;
  std::size_t fault_count = 0;
  for (const Snapshot::Operator* op : ops) {
    Overload overload{op};
    try {
      if (!op->schema) throw Error("it has no schema");
      overload.schema = parse_schema(*op->schema);
      overload.binding = detail::bind(overload.schema, args, keywords, convert_literal);
    } catch (const Error& error) {
      overload.binding.fault = error.what();
    }
    if (!overload.binding.fault.empty()) {
      if (++fault_count <= max_listed) faults += fmt::format("\n  {}: {}", op->name, overload.binding.fault);
    } else if (!best || overload.binding.cost < best->binding.cost) {
      best = std::move(overload);
    }
  }
  if (!best) detail::fail<ArgumentError>("no overload of {} takes these arguments.{}", request.op, faults);
  return std::move(*best);
}

bool is_pytorch(const KeySpace& space) {
  return std::ranges::count(space.keys, "BackendSelect", &KeySpace::RuntimeKey::name) > 0 &&
         std::ranges::count(space.keys, "ADInplaceOrView", &KeySpace::RuntimeKey::name) > 0;
}

}  // namespace

Explanation explain_example(std::span<const std::string> words, const std::vector<std::string>& keys,
                            const std::optional<std::string>& device) {
  const Request request = request_from_words(words);
  const detail::BoundCall call =
      bind_request(request, device ? std::optional(Device(*device)) : std::nullopt);
  KeySet included;
  for (const std::string& name : keys) included = included | key(name);
  const IncludeKeys guard(included);
  return explain_call(call.op, call.args);
}

Explanation with_choice_files(Explanation explanation) {
  for (const Explanation::Step& step : explanation.steps) {
    if (std::string file = detail::choice_file_for(explanation.name, key(step.key)); !file.empty())
      explanation.choices.push_back(
          {.key = step.key, .file = std::move(file), .fault = "which one applies depends on the arguments"});
  }
  return explanation;
}

Explanation explain_example(const Snapshot& snapshot, std::span<const std::string> words,
                            const std::vector<std::string>& keys) {
  const Request request = request_from_words(words);
  const Overload overload = best_overload(snapshot, request);
  std::vector<Explanation::Source> sources = inspect::key_sources(overload.schema, overload.binding.values);
  if (is_pytorch(snapshot.key_space)) {
    const auto has_tensor = [](const ValueView& value) { return detail::keys_of(value) != 0; };
    if (std::ranges::any_of(overload.binding.values, has_tensor))
      sources.push_back({"every PyTorch tensor", "", {"Autograd"}});
    sources.push_back({"every PyTorch thread", "", {"ADInplaceOrView", "BackendSelect"}});
  }
  if (!keys.empty()) sources.push_back({"given", "", keys});
  return inspect::explain_sources(snapshot, *overload.op, std::move(sources));
}

}  // namespace opyard::tools
