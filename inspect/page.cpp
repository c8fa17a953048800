#include "inspect/page.h"

#include <unordered_map>

#include <opyard/detail/format.h>
#include <opyard/detail/terminal_safe.h>

#include "inspect/contest.h"
#include "inspect/html_text.h"
#include "inspect/selection.h"
#include "inspect/snapshot_writer.h"
#include "page_parts.h"

namespace opyard::inspect {
namespace {

using Rule = TableEntry::Rule;

/// Only a `<` can end a script element, and in JSON it stands only within strings.
std::string inside_script(std::string_view json) {
  std::string out;
  for (std::size_t at = json.find('<'); at != std::string_view::npos; at = json.find('<')) {
    out.append(json.substr(0, at)).append("\\u003c");
    json.remove_prefix(at + 1);
  }
  return out.append(json);
}

std::string page(std::string_view title, std::string_view body) {
  return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>dump_registry: {}</title>
<style>
{}</style>
{}</html>
)",
                     html_text(detail::terminal_safe(title)), page_css, body);
}

/// JSON values, each kept once and known by its position.
class Pool {
 public:
  std::string add(std::string json) {
    const auto [found, is_new] = positions_.try_emplace(std::move(json), positions_.size());
    if (is_new) items_.append(items_.empty() ? "" : ",\n").append(found->first);
    return std::to_string(found->second);
  }
  std::string json() const { return '[' + items_ + ']'; }

 private:
  std::unordered_map<std::string, std::size_t> positions_;
  std::string items_;
};

/// What the page's script reads. The rules are applied here, once for each shape: operators with like kernels
/// at the same keys have the same rulings, which refer to kernels by position.
class MatrixData {
 public:
  MatrixData(const Snapshot& snapshot, std::span<const std::string> keys)
      : snapshot_(&snapshot), index_(snapshot) {
    const std::vector<bool> selected = select_runtime_keys(snapshot.key_space, keys);
    for (std::size_t key = 0; key < selected.size(); ++key) {
      if (selected[key]) columns_.push_back(key);
    }
  }

  std::string json() {
    JsonObject data;
    data.text("source", snapshot_->source);
    data.json("keys", json_array(columns_, [&](std::size_t key) { return json_string(index_.name(key)); }));
    data.json("fallbacks", kernels_json(snapshot_->fallbacks));
    data.json("operators",
              json_lines("", snapshot_->operators, [&](const auto& op) { return operator_json(op); }));
    return data.json("kernels", kernels_.json())
        .json("owners", owners_.json())
        .json("rulings", rulings_.json())
        .json("shapes", shapes_.json())
        .str();
  }

 private:
  std::string kernels_json(std::span<const Snapshot::Kernel> kernels) {
    return json_array(kernels, [&](const Snapshot::Kernel& kernel) {
      return kernels_.add(fmt::format("[{},{},{}]", json_string(kernel.key),
                                      json_string(describe_with_owner(kernel)),
                                      owners_.add(json_string(kernel.owner))));
    });
  }

  std::string operator_json(const Snapshot::Operator& op) {
    return fmt::format("[{},{},{},{},{}]", json_string(op.name), json_string(heading_of(op)), shape_of(op),
                       kernels_json(op.kernels), owners_.add(json_string(op.owner)));
  }

  const std::string& shape_of(const Snapshot::Operator& op) {
    std::string likeness;
    for (const Snapshot::Kernel& kernel : op.kernels) {
      likeness +=
          fmt::format("{} {} {} {},", index_.resolver().id(kernel.key).value_or(index_.resolver().size()),
                      kernel.priority, kernel.conditional, kernel.fallthrough);
    }
    std::string& shape = known_shapes_[likeness];
    if (shape.empty()) {
      const Contest contest(index_, op);
      shape = shapes_.add(
          json_array(columns_, [&](auto key) { return rulings_.add(ruling_json(op, contest.at(key))); }));
    }
    return shape;
  }

  /// The colour of a cell goes by the first kernel to be tried, as a table's entry does.
  std::string_view kind_of(const Ruling& ruling) const {
    if (ruling.attempts.empty() || ruling.attempts.front().outcome == Explanation::Outcome::Lost)
      return name_of(ruling.ending);
    const Attempt& first = ruling.attempts.front();
    if (first.outcome == Explanation::Outcome::FallsThrough) return "fallthrough";
    if (first.source.rule != Rule::Alias) return first.source.rule == Rule::Kernel ? "kernel" : "fallback";
    const KeySpace::Alias& alias = index_.alias(first.source.source);
    if (alias.name == autograd_alias) return "autograd";
    return alias.yields_to.empty() ? "composite" : "math";
  }

  /// A kernel is its position among the operator's, and a fallback the complement of its position.
  std::string ruling_json(const Snapshot::Operator& op, const Ruling& ruling) const {
    const auto attempt_json = [&](const Attempt& attempt) {
      const std::ptrdiff_t position = attempt.source.rule == Rule::Fallback
                                          ? -1 - (attempt.kernel - snapshot_->fallbacks.data())
                                          : attempt.kernel - op.kernels.data();
      return fmt::format(R"([{},"{}",{},{}])", position, name_of(attempt.outcome),
                         json_string(index_.label(attempt.source)), json_string(attempt.reason));
    };
    return fmt::format(R"(["{}","{}",{}])", kind_of(ruling), name_of(ruling.ending),
                       json_array(ruling.attempts, attempt_json));
  }

  const Snapshot* snapshot_;
  KeyIndex index_;
  std::vector<std::size_t> columns_;
  Pool owners_;
  Pool kernels_;
  Pool rulings_;
  Pool shapes_;
  std::unordered_map<std::string, std::string> known_shapes_;
};

}  // namespace

std::string matrix_page(const Snapshot& snapshot, std::span<const std::string> keys) {
  return page(
      snapshot.source,
      fmt::format("{}<script id=\"data\" type=\"application/json\">{}</script>\n<script>\n{}</script>\n",
                  page_html, inside_script(MatrixData(snapshot, keys).json()), page_js));
}

std::string text_page(std::string_view title, std::string_view text) {
  return page(title, "<pre>\n" + html_text(text) + "</pre>\n");
}

}  // namespace opyard::inspect
