#include "inspect/list_report.h"

#include <opyard/detail/format.h>

#include "inspect/page.h"
#include "inspect/snapshot_writer.h"
#include "inspect/text_table.h"

namespace opyard::inspect {
namespace {

using KeyKind = KeyIndex::Kind;

/// The quickest way in which it can be called.
std::string_view main_form(const Snapshot::Kernel& kernel) {
  if (kernel.fallthrough) return "fallthrough";
  return kernel.unboxed ? "unboxed" : "boxed";
}

Style key_style(KeyKind kind) {
  if (kind == KeyKind::Unknown) return Style::Red;
  return kind == KeyKind::Alias ? Style::Cyan : Style::Green;
}

void add_kernels(TextTable& table, const KeyIndex& index, std::span<const Snapshot::Kernel> kernels) {
  const std::vector<bool> inactive = find_inactive(kernels);
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    const Snapshot::Kernel& kernel = kernels[i];
    const KeyKind kind = index.kind_of(kernel.key);
    std::string description = describe(kernel);
    if (inactive[i]) description += " (inactive)";
    if (kind == KeyKind::Unknown) description += " (waits for its key)";
    const Style style = inactive[i] ? Style::Faint : Style::Plain;
    table.add_row({{kernel.key, inactive[i] ? Style::Faint : key_style(kind)},
                   {main_form(kernel), style},
                   {kernel.owner, style},
                   {description, style}});
  }
}

std::string text_list(const Snapshot& snapshot, const KeyIndex& index, bool color) {
  TextTable table(color);
  std::size_t kernel_count = 0;
  for (const Snapshot::Operator& op : snapshot.operators) {
    table.add_line(heading_of(op), Style::Bold);
    if (!op.tags.empty()) table.add_line("  tags: " + joined(op.tags), Style::Faint);
    add_kernels(table, index, op.kernels);
    if (op.kernels.empty()) table.add_row({{"no kernel", Style::Red}});
    table.add_line();
    kernel_count += op.kernels.size();
  }

  std::string total = counted(snapshot.operators.size(), "operator") + ", " + counted(kernel_count, "kernel");
  if (!snapshot.fallbacks.empty()) {
    table.add_line("Fallbacks, for every operator", Style::Bold);
    add_kernels(table, index, snapshot.fallbacks);
    table.add_line();
    total += ", " + counted(snapshot.fallbacks.size(), "fallback");
  }
  if (!snapshot.source.empty()) total += " (" + snapshot.source + ")";
  table.add_line(total);
  return table.str();
}

}  // namespace

std::string torch_list(const KeyIndex& index, const Snapshot::Operator& op) {
  std::string out = fmt::format("name: {}\nschema: {}\n", op.name, op.schema.value_or("(none)"));
  if (op.schema) {
    out += fmt::format("debug: {}\nalias analysis kind: {}\n", op.debug,
                       op.alias_analysis.empty() ? "FROM_SCHEMA" : op.alias_analysis);
  }
  const std::vector<bool> inactive = find_inactive(op.kernels);
  for (std::size_t i = 0; i < op.kernels.size(); ++i) {
    const Snapshot::Kernel& kernel = op.kernels[i];
    out += fmt::format("{}{}{}: {} :: {} [ ", kernel.key,
                       index.kind_of(kernel.key) == KeyKind::Alias ? "[alias]" : "",
                       inactive[i] ? " (inactive)" : "", kernel.debug, kernel.signature.value_or("(none)"));
    for (const std::string_view form : forms_of(kernel)) out.append(form).append(" ");
    out += "]\n";
  }
  return out;
}

void write_list(const Snapshot& snapshot, const ViewOptions& options, const Sink& sink) {
  const KeyIndex index(snapshot);
  switch (options.format) {
    case ViewFormat::Text: sink(text_list(snapshot, index, options.color)); break;
    case ViewFormat::Html: sink(matrix_page(snapshot, {})); break;
    case ViewFormat::Json: write_snapshot(snapshot, sink); break;
    case ViewFormat::Torch:
      for (const Snapshot::Operator& op : snapshot.operators) sink(torch_list(index, op) + '\n');
      break;
  }
}

}  // namespace opyard::inspect

std::string opyard::render_list(const Snapshot& snapshot, ViewOptions options) {
  std::string out;
  inspect::write_list(snapshot, options, [&](std::string_view piece) { out += piece; });
  return out;
}
