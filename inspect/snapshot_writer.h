#pragma once

#include <string>
#include <string_view>

#include <opyard/registry/snapshot.h>

#include "inspect/report.h"
#include "support/json_writer.h"

namespace opyard::inspect {

inline constexpr std::string_view snapshot_format = "opyard-registry";
inline constexpr int snapshot_version = 1;

/// Writes the JSON that `parse_snapshot` reads, with a key, an alias or a kernel a line, for `diff` and
/// `grep`.
void write_snapshot(const Snapshot& snapshot, const Sink& sink);

std::string text_or_null(const std::optional<std::string>& text);

/// A part of a snapshot as it is stored, for a report to add its own members to.
JsonObject to_json(const KeySpace::RuntimeKey& key);
JsonObject to_json(const KeySpace::Alias& alias);

/// Adds all that is stored of a kernel but its key and its signature.
void add_kernel_details(JsonObject& object, const Snapshot::Kernel& kernel);

/// Writes an array of `item_json(item)`, with each item on a new line after `indent`.
template <class Items, class ItemJson>
void write_json_lines(const Sink& sink, std::string_view indent, const Items& items, ItemJson item_json) {
  sink("[");
  std::string_view separator = "\n";
  for (const auto& item : items) {
    sink(std::string(separator).append(indent).append(item_json(item)));
    separator = ",\n";
  }
  sink("]");
}

/// The same, as a string.
template <class Items, class ItemJson>
std::string json_lines(std::string_view indent, const Items& items, ItemJson item_json) {
  std::string out;
  write_json_lines([&](std::string_view piece) { out += piece; }, indent, items, item_json);
  return out;
}

}  // namespace opyard::inspect
