#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>

#include <opyard/detail/format.h>

#include "inspect/page.h"
#include "inspect/snapshot_writer.h"
#include "inspect/text_table.h"

namespace opyard::inspect {
namespace {

using enum Diff::Change;

constexpr std::size_t max_listed = 4;

std::string_view change_name(Diff::Change change) {
  constexpr auto names = std::to_array<std::string_view>({"added", "removed", "changed", "affected"});
  return names.at(static_cast<std::size_t>(change));
}

void add_kernels(TextTable& table, std::span<const Diff::KernelChange> changes) {
  for (const auto& [added, kernel, overrides] : changes) {
    const Style style = added ? Style::Green : Style::Red;
    std::string text = describe_with_owner(without_folders(kernel));
    if (kernel.fallthrough) text += " (fallthrough)";
    if (overrides) text += ", overrides " + describe_with_owner(without_folders(*overrides));
    table.add_row({{added ? "+" : "-", style}, {kernel.key, style}, {text}});
  }
}

std::string entry_text(const Diff::Entry& entry) {
  return entry.kernel ? entry.label + ' ' + describe(without_folders(*entry.kernel)) : entry.label;
}

/// Whether it is told with its operator. The others are counted, as one key or fallback changes every table.
bool is_own(const Diff::Operator& op, const Diff::EntryChange& change) {
  const auto has_own_kernel = [](const Diff::Entry& entry) {
    return entry.label != "missing" && entry.label != "backend fallback";
  };
  return op.change != Affected && (has_own_kernel(change.before) || has_own_kernel(change.after));
}

std::string keys_and_fallbacks(const Diff& diff, bool color) {
  TextTable table(color);
  if (!diff.added_keys.empty() || !diff.removed_keys.empty()) table.add_line("Keys", Style::Bold);
  for (const std::string& key : diff.removed_keys) table.add_row({{"-", Style::Red}, {key, Style::Red}});
  for (const std::string& key : diff.added_keys) table.add_row({{"+", Style::Green}, {key, Style::Green}});
  if (!diff.fallbacks.empty()) table.add_line("Fallbacks", Style::Bold);
  add_kernels(table, diff.fallbacks);
  return table.str();
}

std::string operator_text(const Diff::Operator& op, bool color) {
  TextTable table(color);
  const std::string before = heading_of({.name = op.name, .schema = op.old_schema});
  const std::string after = heading_of({.name = op.name, .schema = op.new_schema});
  if (op.change == Changed && before == after) {
    table.add_line("~ " + after, Style::Bold);
  } else {
    if (op.change != Added) table.add_line("- " + before, Style::Red);
    if (op.change != Removed) table.add_line("+ " + after, Style::Green);
  }
  if (!op.breaks.empty()) table.add_line("  !  breaks callers: " + op.breaks, Style::Yellow);
  add_kernels(table, op.kernels);
  for (const Diff::EntryChange& change : op.entries) {
    if (!is_own(op, change)) continue;
    table.add_line(fmt::format("  =  {}: {} -> {}", joined(change.keys, max_listed),
                               entry_text(change.before), entry_text(change.after)),
                   Style::Faint);
  }
  return table.str();
}

std::string other_entries_text(const Diff& diff, bool color) {
  std::map<std::string, std::vector<std::string>> by_change;
  for (const Diff::Operator& op : diff.operators) {
    for (const Diff::EntryChange& change : op.entries) {
      if (is_own(op, change)) continue;
      by_change[fmt::format("{}: {} -> {}", joined(change.keys, max_listed), change.before.label,
                            change.after.label)]
          .push_back(op.name);
    }
  }
  TextTable table(color);
  if (!by_change.empty()) table.add_line("Other table entries", Style::Bold);
  for (const auto& [change, names] : by_change) {
    table.add_line(fmt::format("  =  {}, in {}", change, counted(names.size(), "operator")));
    table.add_line("       " + joined(names, max_listed), Style::Faint);
  }
  return table.str();
}

std::string text_of(const Diff& diff, bool color) {
  std::string out;
  const auto add_paragraph = [&](const std::string& text) {
    out.append(text).append(text.empty() ? "" : "\n");
  };
  add_paragraph(keys_and_fallbacks(diff, color));
  for (const Diff::Operator& op : diff.operators) {
    if (op.change != Affected) add_paragraph(operator_text(op, color));
  }
  add_paragraph(other_entries_text(diff, color));
  if (out.empty()) return "No differences.\n";

  std::vector<std::string> counts;
  for (const Diff::Change change : {Added, Removed, Changed, Affected}) {
    counts.push_back(fmt::format("{} {}", std::ranges::count(diff.operators, change, &Diff::Operator::change),
                                 change_name(change)));
  }
  const auto breaking =
      std::ranges::count_if(diff.operators, [](const auto& op) { return !op.breaks.empty(); });
  return std::move(out) + fmt::format("Operators: {}; {} breaking callers\n", joined(counts), breaking);
}

JsonObject with_kernel(JsonObject object, const Snapshot::Kernel& kernel) {
  object.text("key", kernel.key);
  add_kernel_details(object, kernel);
  return object;
}

std::string kernel_change_json(const Diff::KernelChange& change) {
  JsonObject object =
      with_kernel(JsonObject().text("change", change.added ? "added" : "removed"), change.kernel);
  if (change.overrides) object.json("overrides", with_kernel({}, *change.overrides).str());
  return object.str();
}

/// Writes each entry once, since a fallback's stands in every operator's table.
class EntryWriter {
 public:
  std::string json(const Diff::EntryChange& change) {
    return fmt::format(R"({{"keys": {}, "before": {}, "after": {}}})", json_array(change.keys, json_string),
                       json(change.before), json(change.after));
  }

 private:
  const std::string& json(const Diff::Entry& entry) {
    std::string& text = known_[entry.kernel.get()][entry.label];
    if (text.empty()) {
      const JsonObject object = JsonObject().text("label", entry.label);
      text = entry.kernel ? with_kernel(object, *entry.kernel).str() : object.str();
    }
    return text;
  }

  std::unordered_map<const Snapshot::Kernel*, std::map<std::string_view, std::string>> known_;
};

std::string changes_json(const Diff::Operator& op, EntryWriter& entries) {
  JsonObject object;
  object.text("name", op.name).text("change", change_name(op.change));
  if (op.old_schema != op.new_schema)
    object.json("old_schema", text_or_null(op.old_schema)).json("new_schema", text_or_null(op.new_schema));
  object.text_if_any("breaks", op.breaks).json("kernels", json_lines("    ", op.kernels, kernel_change_json));
  return object
      .json("entries",
            json_lines("    ", op.entries, [&](const auto& change) { return entries.json(change); }))
      .str();
}

std::string json_of(const Diff& diff) {
  // In place: it may run to tens of megabytes.
  std::string out =
      fmt::format(R"({{"added_keys": {}, "removed_keys": {}, "fallbacks": {}, "operators": )",
                  json_array(diff.added_keys, json_string), json_array(diff.removed_keys, json_string),
                  json_lines("  ", diff.fallbacks, kernel_change_json));
  EntryWriter entries;
  write_json_lines([&](std::string_view piece) { out += piece; }, "  ", diff.operators,
                   [&](const Diff::Operator& op) { return changes_json(op, entries); });
  out += '}';
  return out;
}

}  // namespace
}  // namespace opyard::inspect

std::string opyard::render(const Diff& diff, ViewOptions options) {
  return inspect::in_format("diff", diff, options, inspect::text_of, inspect::json_of);
}
