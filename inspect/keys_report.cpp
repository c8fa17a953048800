#include "inspect/keys_report.h"

#include <unordered_map>

#include <opyard/detail/format.h>

#include "inspect/key_index.h"
#include "inspect/page.h"
#include "inspect/snapshot_writer.h"
#include "inspect/text_table.h"

namespace opyard::inspect {
namespace {

class KernelCounts {
 public:
  explicit KernelCounts(const Snapshot& snapshot) {
    for (const auto& op : snapshot.operators) {
      for (const auto& kernel : op.kernels) ++counts_[kernel.key];
    }
  }

  std::size_t at(std::string_view key) const {
    const auto found = counts_.find(key);
    return found == counts_.end() ? 0 : found->second;
  }

  /// Padded, so that the digits line up.
  std::string text(std::string_view key) const {
    return fmt::format("{:>5} kernel{}", at(key), at(key) == 1 ? "" : "s");
  }

 private:
  std::unordered_map<std::string_view, std::size_t> counts_;
};

std::string text_keys(const Snapshot& snapshot, bool color) {
  const KeyIndex index(snapshot);
  const KernelCounts counts(snapshot);
  TextTable table(color);
  table.add_line("Runtime keys, lowest priority first", Style::Bold);
  for (std::size_t i = 0; i < snapshot.key_space.keys.size(); ++i) {
    const KeySpace::RuntimeKey& key = snapshot.key_space.keys[i];
    std::string fallback;
    if (const Snapshot::Kernel* kernel = index.fallback(i)) {
      fallback = (kernel->fallthrough ? "fallthrough: " : "fallback: ") + describe(*kernel);
    }
    table.add_row({{key.name, Style::Green}, {counts.text(key.name)}, {fallback}});
    table.add_names(key.shared ? "shared by" : "over", key.over);
    table.add_names("per call", key.per_call);
  }
  if (!snapshot.key_space.aliases.empty()) {
    table.add_line();
    table.add_line("Aliases, in order of precedence", Style::Bold);
  }
  for (const KeySpace::Alias& alias : snapshot.key_space.aliases) {
    table.add_row({{alias.name, Style::Cyan}, {counts.text(alias.name)}, {alias.label}});
    table.add_names("covers", alias.covers);
    table.add_names("yields to", alias.yields_to);
  }
  return table.str();
}

void write_json_keys(const Snapshot& snapshot, const Sink& sink) {
  const KernelCounts counts(snapshot);
  const auto with_count = [&](const auto& key) {
    return to_json(key).json("kernels", std::to_string(counts.at(key.name))).str();
  };
  sink("{\"keys\": ");
  write_json_lines(sink, "  ", snapshot.key_space.keys, with_count);
  sink(",\n \"aliases\": ");
  write_json_lines(sink, "  ", snapshot.key_space.aliases, with_count);
  sink("}\n");
}

}  // namespace

void write_keys(const Snapshot& snapshot, const ViewOptions& options, const Sink& sink) {
  switch (options.format) {
    case ViewFormat::Text: sink(text_keys(snapshot, options.color)); break;
    case ViewFormat::Html: sink(text_page("keys", text_keys(snapshot, false))); break;
    case ViewFormat::Json: write_json_keys(snapshot, sink); break;
    case ViewFormat::Torch:
      for (const auto& key : snapshot.key_space.keys) sink(key.name + '\n');
      for (const auto& alias : snapshot.key_space.aliases) sink(alias.name + "[alias]\n");
      break;
  }
}

}  // namespace opyard::inspect
