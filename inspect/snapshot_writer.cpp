#include "inspect/snapshot_writer.h"

#include <opyard/detail/format.h>

namespace opyard::inspect {
namespace {

std::string fallback_json(const Snapshot::Kernel& fallback) {
  JsonObject object;
  object.text("key", fallback.key);
  add_kernel_details(object, fallback);
  return object.str();
}

std::string kernel_json(const Snapshot::Kernel& kernel) {
  JsonObject object;
  object.text("key", kernel.key);
  add_kernel_details(object, kernel);
  return object.json("signature", text_or_null(kernel.signature)).str();
}

std::string operator_json(const Snapshot::Operator& op) {
  JsonObject object;
  object.text("name", op.name)
      .json("schema", text_or_null(op.schema))
      .text_if_any("debug", op.debug)
      .text_if_any("alias_analysis", op.alias_analysis)
      .text_if_any("owner", op.owner)
      .text_if_any("location", op.location);
  if (!op.tags.empty()) object.json("tags", json_array(op.tags, json_string));
  return object.json("kernels", json_lines("    ", op.kernels, kernel_json)).str();
}

}  // namespace

std::string text_or_null(const std::optional<std::string>& text) {
  return text ? json_string(*text) : "null";
}

JsonObject to_json(const KeySpace::RuntimeKey& key) {
  JsonObject object;
  object.text("name", key.name);
  if (!key.over.empty()) object.json("over", json_array(key.over, json_string));
  if (key.shared) object.flag("shared", true);
  if (!key.per_call.empty()) object.json("per_call", json_array(key.per_call, json_string));
  return object;
}

JsonObject to_json(const KeySpace::Alias& alias) {
  JsonObject object;
  object.text("name", alias.name)
      .text("label", alias.label)
      .json("covers", json_array(alias.covers, json_string));
  if (!alias.yields_to.empty()) object.json("yields_to", json_array(alias.yields_to, json_string));
  return object;
}

void add_kernel_details(JsonObject& object, const Snapshot::Kernel& kernel) {
  object.text("debug", kernel.debug).json("forms", json_array(forms_of(kernel), json_string));
  object.text_if_any("owner", kernel.owner).text_if_any("location", kernel.location);
  if (kernel.priority != 0) object.json("priority", std::to_string(kernel.priority));
  if (kernel.conditional) object.flag("conditional", true);
}

void write_snapshot(const Snapshot& snapshot, const Sink& sink) {
  const auto stored = [](const auto& part) { return to_json(part).str(); };
  sink(fmt::format(R"({{"format": "{}", "version": {}, "source": {})", snapshot_format, snapshot_version,
                   json_string(snapshot.source)));
  sink(",\n \"keys\": ");
  write_json_lines(sink, "  ", snapshot.key_space.keys, stored);
  sink(",\n \"aliases\": ");
  write_json_lines(sink, "  ", snapshot.key_space.aliases, stored);
  sink(",\n \"fallbacks\": ");
  write_json_lines(sink, "  ", snapshot.fallbacks, fallback_json);
  sink(",\n \"operators\": ");
  write_json_lines(sink, "  ", snapshot.operators, operator_json);
  sink("}\n");
}

}  // namespace opyard::inspect
