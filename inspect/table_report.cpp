#include "inspect/table_report.h"

#include <algorithm>

#include "inspect/page.h"
#include "inspect/selection.h"
#include "inspect/snapshot_writer.h"
#include "inspect/text_table.h"

namespace opyard::inspect {
namespace {

using enum TableEntry::Rule;

// Neighbouring keys with one outcome share a row from this many on. It halves a table of PyTorch's 137 keys,
// and leaves a small key space a row for each key.
constexpr std::size_t shortest_shared_row = 4;

Style rule_style(const TableEntry& entry) {
  switch (entry.rule) {
    case Kernel: return Style::Green;
    case Alias: return Style::Cyan;
    case Ambiguous: return Style::Red;
    case Fallback: return Style::Yellow;
    case Missing: break;
  }
  return Style::Faint;
}

std::string_view rule_name(const TableEntry& entry) {
  switch (entry.rule) {
    case Kernel: return "kernel";
    case Alias: return "alias";
    case Ambiguous: return "ambiguous";
    case Fallback: return "fallback";
    case Missing: break;
  }
  return "missing";
}

void add_entry(TextTable& table, const TableEntry& entry) {
  const Style style = rule_style(entry);
  if (entry.kernel == nullptr) {
    table.add_row({{entry.key, style}, {entry.label, style}});
    return;
  }
  std::string description = describe(*entry.kernel);
  if (entry.rule == Alias) description.append(" (").append(entry.kernel->key).append(")");
  if (entry.kernel->fallthrough) description += " (fallthrough)";
  const Style detail_style = entry.kernel->fallthrough ? Style::Faint : Style::Plain;
  table.add_row({{entry.key, style},
                 {entry.label, style},
                 {entry.kernel->owner, detail_style},
                 {description, detail_style}});
}

std::string text_table(const Snapshot::Operator& op, std::span<const TableEntry> entries, bool color) {
  TextTable table(color);
  table.add_line(heading_of(op), Style::Bold);
  while (!entries.empty()) {
    const TableEntry& first = entries.front();
    std::vector<std::string> alike;
    for (const TableEntry& entry : entries.subspan(1)) {
      if (entry.rule != first.rule || entry.kernel != first.kernel || entry.unless != first.unless) break;
      alike.emplace_back(entry.key);
    }
    if (1 + alike.size() < shortest_shared_row) alike.clear();
    add_entry(table, first);
    table.add_names("also", alike);
    table.add_names("unless taken at", first.unless);
    entries = entries.subspan(1 + alike.size());
  }
  return table.str();
}

std::string entry_json(const TableEntry& entry) {
  JsonObject object;
  object.text("key", entry.key).text("rule", rule_name(entry)).text("label", entry.label);
  if (entry.rule == Alias) object.text("alias", entry.kernel->key);
  if (!entry.unless.empty()) object.json("unless", json_array(entry.unless, json_string));
  if (entry.kernel != nullptr) add_kernel_details(object, *entry.kernel);
  return object.str();
}

std::string table_json(const Snapshot::Operator& op, std::vector<TableEntry> entries) {
  std::erase_if(entries, [](const TableEntry& entry) { return entry.rule == Missing; });
  return JsonObject().text("name", op.name).json("table", json_lines("    ", entries, entry_json)).str();
}

}  // namespace

std::string torch_table(std::span<const TableEntry> entries) {
  std::string out;
  for (const TableEntry& entry : entries) {
    if (entry.rule == Missing) continue;
    out.append(entry.key).append(": ");
    if (entry.kernel == nullptr) {
      out += "ambiguous_autogradother";
    } else {
      out.append(entry.kernel->fallthrough ? "fallthrough " : "").append(entry.kernel->debug);
    }
    out.append(" [").append(entry.label).append("]\n");
  }
  return out;
}

void write_table(const Snapshot& snapshot, std::span<const std::string> keys, const ViewOptions& options,
                 const Sink& sink) {
  const KeyIndex index(snapshot);
  const std::vector<bool> selected = select_runtime_keys(snapshot.key_space, keys);
  const auto entries_of = [&](const Snapshot::Operator& op) {
    std::vector<TableEntry> entries = index.table(op);
    std::size_t kept = 0;
    for (std::size_t key = 0; key < entries.size(); ++key) {
      if (selected[key]) entries[kept++] = entries[key];
    }
    entries.resize(kept);
    return entries;
  };

  switch (options.format) {
    case ViewFormat::Text:
      for (const Snapshot::Operator& op : snapshot.operators) {
        if (&op != snapshot.operators.data()) sink("\n");
        sink(text_table(op, entries_of(op), options.color));
      }
      break;
    case ViewFormat::Torch:
      for (const Snapshot::Operator& op : snapshot.operators) {
        sink("name: " + op.name + '\n' + torch_table(entries_of(op)) + '\n');
      }
      break;
    case ViewFormat::Html: sink(matrix_page(snapshot, keys)); break;
    case ViewFormat::Json:
      sink(R"({"source": )" + json_string(snapshot.source) + R"(, "operators": )");
      write_json_lines(sink, "  ", snapshot.operators,
                       [&](const Snapshot::Operator& op) { return table_json(op, entries_of(op)); });
      sink("}\n");
      break;
  }
}

}  // namespace opyard::inspect

std::string opyard::render_table(const Snapshot& snapshot, ViewOptions options) {
  std::string out;
  inspect::write_table(snapshot, {}, options, [&](std::string_view piece) { out += piece; });
  return out;
}

opyard::Snapshot opyard::what_if(const Snapshot& snapshot, const std::vector<std::string>& keys) {
  inspect::check_declared(snapshot.key_space, keys);
  Snapshot::Operator op{.name = "what_if::op", .schema = "what_if::op(Tensor self) -> Tensor"};
  for (const std::string& key : keys) {
    if (std::ranges::count(op.kernels, key, &Snapshot::Kernel::key) == 0)
      op.kernels.push_back({.key = key, .debug = "fn_" + key, .boxed = true});
  }
  return {snapshot.source, snapshot.key_space, snapshot.fallbacks, {std::move(op)}};
}
