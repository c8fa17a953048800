// Coverage as text and as JSON.

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include <fmt/ranges.h>

#include <opyard/detail/format.h>

#include "inspect/page.h"
#include "inspect/snapshot_writer.h"
#include "inspect/text_table.h"

namespace opyard::inspect {
namespace {

struct StateWords {
  std::string_view of_need;       ///< Also in JSON, for both.
  std::string_view of_composite;  ///< In the text.
  Style style;
};

/// In the order of `Coverage::State`.
constexpr auto state_words = std::to_array<StateWords>({
    {"served", "served", Style::Cyan},
    {"conditional", "served on a condition", Style::Cyan},
    {"host", "through the host", Style::Yellow},
    {"fallback", "through the fallback", Style::Yellow},
    {"unknown", "unknown", Style::Yellow},
    {"missing", "blocked", Style::Red},
});

const StateWords& words_for(Coverage::State state) { return state_words.at(static_cast<std::size_t>(state)); }

void add_group(TextTable& table, std::string_view name, const std::vector<std::string>& names, Style style) {
  if (names.empty()) return;
  table.add_line(fmt::format("{} {}", names.size(), name), style);
  table.add_names("", names, Style::Plain);
}

/// Returns how many have each state but the first, for the last line.
std::vector<std::string> add_composites(TextTable& table, const Coverage& coverage) {
  std::array<std::vector<std::string>, state_words.size()> by_state;
  std::map<std::string_view, std::vector<std::string>> by_doubt;
  for (const Coverage::Composite& composite : coverage.followed) {
    by_state.at(static_cast<std::size_t>(composite.state)).push_back(composite.name);
    if (!composite.unknown.empty()) by_doubt[composite.unknown].push_back(composite.name);
  }
  std::vector<std::string> counts;
  for (std::size_t i = 0; i < by_state.size(); ++i) {
    const StateWords& words = state_words[i];
    add_group(table, fmt::format("composite, {}", words.of_composite), by_state[i], words.style);
    if (i > 0 && !by_state[i].empty())
      counts.push_back(fmt::format("{} {}", by_state[i].size(), words.of_composite));
  }
  if (const auto count = std::ranges::count(coverage.followed, true, &Coverage::Composite::host_if_complex))
    table.add_line(fmt::format("Complex numbers take further trips through the host in {}.",
                               counted(count, "composite")));
  if (!by_doubt.empty()) table.add_line("Not all that these call is known", Style::Bold);
  for (const auto& [why, names] : by_doubt) table.add_line(fmt::format("  {}: {}", joined(names, 3), why));
  return counts;
}

auto distance_of(const Coverage::Need& need) { return std::pair(need.only_complex, need.through.size()); }

/// A row for each operator that composites need and that is not simply served, with its shortest chain.
void add_chains(TextTable& table, const Coverage& coverage) {
  struct Row {
    const Coverage::Need* nearest = nullptr;
    std::size_t composites = 0;
    std::set<std::string> reasons;
  };
  std::map<std::pair<Coverage::State, std::string_view>, Row> rows;
  std::set<std::string> on_the_way;
  for (const Coverage::Composite& composite : coverage.followed) {
    if (composite.state != Coverage::State::Served)
      on_the_way.insert(composite.composites.begin(), composite.composites.end());
    for (const Coverage::Need& need : composite.needs) {
      if (need.state == Coverage::State::Served) continue;
      Row& row = rows[{need.state, need.op}];
      if (row.nearest == nullptr || distance_of(need) < distance_of(*row.nearest)) row.nearest = &need;
      ++row.composites;
      row.reasons.insert(need.reasons.begin(), need.reasons.end());
    }
  }
  if (rows.empty()) return;
  for (const std::string& name : coverage.composite) on_the_way.erase(name);
  if (!on_the_way.empty()) {
    table.add_line("Composites on the way. A kernel for one takes the place of all that it calls.",
                   Style::Bold);
    table.add_names("", std::vector(on_the_way.begin(), on_the_way.end()));
  }
  table.add_line("What the composites need", Style::Bold);
  for (const auto& [place, row] : rows) {
    std::vector<std::string> parts;
    if (!row.reasons.empty()) parts.push_back(fmt::format("for {}", fmt::join(row.reasons, ", ")));
    if (row.nearest->only_complex) parts.emplace_back("only for complex numbers");
    if (!row.nearest->through.empty())
      parts.push_back(fmt::format("through {}", fmt::join(row.nearest->through, " > ")));
    if (row.composites > 1) parts.push_back(fmt::format("{} composites need it", row.composites));
    const StateWords& words = words_for(place.first);
    table.add_row(
        {{words.of_need, words.style}, {place.second}, {fmt::format("{}", fmt::join(parts, "; "))}});
  }
}

std::string coverage_text(const Coverage& coverage, bool color) {
  // The worst come last, where a long answer leaves them on the screen.
  TextTable table(color);
  add_group(table, "native", coverage.native, Style::Green);
  std::vector<std::string> with_predicate;
  std::ranges::copy_if(
      coverage.conditional, std::back_inserter(with_predicate),
      [&](const std::string& name) { return !std::ranges::binary_search(coverage.reached, name); });
  add_group(table, "of those only for the calls that a predicate takes", with_predicate, Style::Cyan);
  const std::vector<std::string> states = add_composites(table, coverage);
  add_chains(table, coverage);
  add_group(table, "fallback", coverage.fallback, Style::Yellow);
  add_group(table, "missing", coverage.missing, Style::Red);
  add_group(table, "undefined", coverage.undefined, Style::Red);

  std::size_t asked = coverage.native.size() + coverage.composite.size() + coverage.undefined.size();
  const auto count_of = [&](std::string_view group, const std::vector<std::string>& names) {
    const auto reached = static_cast<std::size_t>(std::ranges::count_if(
        names, [&](const std::string& name) { return std::ranges::binary_search(coverage.reached, name); }));
    asked += names.size() - reached;
    return fmt::format("{} {}{}", names.size(), group,
                       reached == 0 ? "" : fmt::format(" ({} through composites)", reached));
  };
  std::vector<std::string> counts{fmt::format("{} native", coverage.native.size()),
                                  fmt::format("{} composite{}", coverage.composite.size(),
                                              states.empty() ? "" : " (" + joined(states) + ")"),
                                  count_of("fallback", coverage.fallback),
                                  count_of("missing", coverage.missing)};
  if (!coverage.undefined.empty()) counts.push_back(fmt::format("{} undefined", coverage.undefined.size()));
  table.add_line(fmt::format("{}, {}: {}", coverage.key, counted(asked, "operator"), joined(counts)),
                 Style::Bold);
  return table.str();
}

std::string need_json(const Coverage::Need& need) {
  JsonObject object;
  object.text("operator", need.op).text("state", words_for(need.state).of_need);
  object.json("through", json_array(need.through, json_string));
  if (!need.reasons.empty()) object.json("reasons", json_array(need.reasons, json_string));
  if (need.only_complex) object.flag("only_complex", true);
  return object.str();
}

std::string coverage_json(const Coverage& coverage) {
  std::vector<std::string> blocked;
  std::vector<std::string> unknown;
  std::string followed;
  for (const Coverage::Composite& composite : coverage.followed) {
    if (composite.state == Coverage::State::Missing) blocked.push_back(composite.name);
    if (!composite.unknown.empty()) unknown.push_back(composite.name);
    JsonObject entry;
    entry.text("state", words_for(composite.state).of_need).text_if_any("unknown", composite.unknown);
    if (composite.host_if_complex) entry.flag("host_if_complex", true);
    entry.json("composites", json_array(composite.composites, json_string));
    entry.json("needs", json_lines("    ", composite.needs, need_json));
    followed +=
        fmt::format("{}\n  {}: {}", followed.empty() ? "" : ",", json_string(composite.name), entry.str());
  }
  JsonObject object;
  const auto add = [&](std::string_view member, const std::vector<std::string>& names) {
    object.json(member, json_lines("  ", names, json_string));
  };
  object.text("key", coverage.key);
  add("native", coverage.native);
  add("composite", coverage.composite);
  add("fallback", coverage.fallback);
  add("missing", coverage.missing);
  add("undefined", coverage.undefined);
  add("conditional", coverage.conditional);
  add("host", coverage.host);
  add("reached", coverage.reached);
  add("blocked", blocked);
  add("unknown", unknown);
  return object.json("followed", '{' + followed + '}').str();
}

}  // namespace
}  // namespace opyard::inspect

namespace opyard {

std::string render(const Coverage& coverage, ViewOptions options) {
  return inspect::in_format("coverage", coverage, options, inspect::coverage_text, inspect::coverage_json);
}

}  // namespace opyard
