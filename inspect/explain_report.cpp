#include <algorithm>
#include <utility>

#include <opyard/detail/format.h>

#include "inspect/contest.h"
#include "inspect/page.h"
#include "inspect/snapshot_writer.h"
#include "inspect/text_table.h"

namespace opyard::inspect {
namespace {

using Candidate = Explanation::Candidate;
using Outcome = Explanation::Outcome;

// These keep the text to one screen. JSON has everything.
constexpr std::size_t max_sources = 6;
constexpr std::size_t max_losers = 3;
constexpr std::size_t max_keys_elsewhere = 4;

bool settles_its_key(const Candidate& candidate) {
  return candidate.outcome == Outcome::Runs || candidate.outcome == Outcome::FallsThrough;
}

using Steps = std::span<const Explanation::Step>;

std::string_view doubt_in(Steps steps) {
  const bool in_doubt = std::ranges::any_of(steps, [](const Explanation::Step& step) {
    return std::ranges::count(step.candidates, Outcome::MayRun, &Candidate::outcome) > 0;
  });
  return in_doubt ? ", unless a conditional kernel takes it" : "";
}

/// Where the call ends if every layer passes it on. The winner is often only such a layer.
void add_destination(TextTable& table, const Candidate& winner, Steps below) {
  using enum Explanation::Ending;
  if (below.empty()) return;
  const auto* const end = std::find_if(below.data(), &below.back(), [](const Explanation::Step& step) {
    return step.ending == Missing || step.ending == Ambiguous;
  });
  const std::string_view doubt = doubt_in({below.data(), end + 1});
  const auto last = std::ranges::find(end->candidates, Outcome::Runs, &Candidate::outcome);
  if (last == end->candidates.end()) {
    table.add_line(fmt::format("If passed on, it fails at {}{}.", end->key, doubt), Style::Red);
  } else if (last->kernel.key != winner.kernel.key) {  // A composite may serve both keys.
    table.add_line(fmt::format("If passed on, it ends in the {} for {}{}:", last->label, end->key, doubt));
    table.add_row({{describe_with_owner(last->kernel)}});
  }
}

std::string choice_text(const Explanation::Choice& choice) {
  const std::string fault = choice.fault.empty() ? "" : ", but " + choice.fault;
  if (choice.file.empty())
    return fmt::format("This thread has picked '{}' for {}{}.", choice.kernel, choice.key, fault);
  if (choice.measured.empty()) return fmt::format("{} has choices for {}{}.", choice.file, choice.key, fault);
  return fmt::format("{} chooses '{}' for {}, as measured at {}{}.", choice.file, choice.kernel, choice.key,
                     choice.measured, fault);
}

std::string verdict(const Explanation& explanation, bool color) {
  const Steps steps = explanation.steps;
  const auto stop = std::ranges::find(steps, explanation.key, &Explanation::Step::key);
  const auto below = stop == steps.end() ? stop : stop + 1;
  const std::string_view doubt = doubt_in({steps.begin(), below});
  TextTable table(color);
  table.add_line(heading_of({.name = explanation.name, .schema = explanation.schema}), Style::Bold);
  if (const auto& winner = explanation.winner) {
    table.add_line(fmt::format("The call runs the {} for {}{}:", winner->label, explanation.key, doubt),
                   Style::Green);
    table.add_row({{describe_with_owner(winner->kernel), Style::Green}});
    add_destination(table, *winner, {below, steps.end()});
  } else {
    table.add_line(fmt::format("The call fails{}: {}.", doubt, explanation.fault), Style::Red);
  }
  for (const Explanation::Choice& choice : explanation.choices)
    table.add_line(choice_text(choice), choice.fault.empty() ? Style::Plain : Style::Yellow);
  return table.str();
}

std::string sources_text(std::span<const Explanation::Source> sources, bool color) {
  TextTable table(color);
  table.add_line("Keys", Style::Bold);
  for (const auto& source : sources.first(std::min(sources.size(), max_sources)))
    table.add_row({{source.origin}, {joined(source.keys), Style::Cyan}, {source.value, Style::Faint}});
  if (sources.size() > max_sources)
    table.add_line(fmt::format("  and {} more", sources.size() - max_sources), Style::Faint);
  return table.str();
}

/// `reached` says whether the call gets this far by itself.
void add_step(TextTable& table, const Explanation::Step& step, bool reached) {
  std::string_view key = step.key;
  std::size_t losers = 0;
  for (const Candidate& candidate : step.candidates) {
    if (!settles_its_key(candidate) && ++losers > max_losers) continue;
    const bool runs = candidate.outcome == Outcome::Runs;
    const Style style = runs ? Style::Plain : Style::Faint;
    const Style accent = runs && reached                        ? Style::Green
                         : candidate.outcome == Outcome::MayRun ? Style::Yellow
                                                                : style;
    Snapshot::Kernel kernel = without_folders(candidate.kernel);
    kernel.conditional = false;  // The reason says so.
    table.add_row({{std::exchange(key, {}), Style::Cyan},
                   {runs && !reached ? "if passed on" : name_of(candidate.outcome), accent},
                   {candidate.label, style},
                   {describe_with_owner(kernel), style}});
    if (!candidate.reason.empty()) table.add_row({{}, {}, {}, {"  " + candidate.reason, Style::Faint}});
  }
  if (losers > max_losers)
    table.add_row({{}, {fmt::format("and {} more", losers - max_losers), Style::Faint}});
  if (std::ranges::any_of(step.candidates, settles_its_key)) return;
  if (step.ending == Explanation::Ending::Fallthrough) {
    table.add_row({{key, Style::Cyan}, {"falls through", Style::Faint}, {"removed key", Style::Faint}});
  } else {
    table.add_row({{key, Style::Cyan}, {name_of(step.ending), Style::Red}});
  }
}

std::string text_of(const Explanation& explanation, bool color) {
  TextTable table(color);
  table.add_line("Layers, highest first", Style::Bold);
  bool reached = true;
  for (const Explanation::Step& step : explanation.steps) {
    add_step(table, step, reached);
    if (step.key == explanation.key) reached = false;
  }
  std::vector<std::string> keys;
  for (const Candidate& candidate : explanation.elsewhere) {
    if (keys.empty() || keys.back() != candidate.kernel.key) keys.push_back(candidate.kernel.key);
  }
  if (!keys.empty()) {
    table.add_line();
    table.add_line("Kernels that it does not reach: " + joined(keys, max_keys_elsewhere), Style::Faint);
  }
  return verdict(explanation, color) + '\n' + sources_text(explanation.sources, color) + '\n' + table.str();
}

std::string source_json(const Explanation::Source& source) {
  JsonObject object;
  object.text("origin", source.origin).text_if_any("value", source.value);
  return object.json("keys", json_array(source.keys, json_string)).str();
}

std::string candidate_json(const Candidate& candidate) {
  JsonObject object;
  object.text("outcome", name_of(candidate.outcome)).text_if_any("reason", candidate.reason);
  object.text("label", candidate.label).text("key", candidate.kernel.key);
  add_kernel_details(object, candidate.kernel);
  return object.str();
}

std::string step_json(const Explanation::Step& step) {
  JsonObject object;
  object.text("key", step.key).text("ending", name_of(step.ending));
  return object.json("candidates", json_lines("    ", step.candidates, candidate_json)).str();
}

std::string citation_json(const Explanation::Choice& choice) {
  JsonObject object;
  object.text("key", choice.key).text_if_any("file", choice.file).text_if_any("measured", choice.measured);
  return object.text_if_any("kernel", choice.kernel).text_if_any("fault", choice.fault).str();
}

std::string json_of(const Explanation& explanation) {
  JsonObject object;
  object.text("name", explanation.name).json("schema", text_or_null(explanation.schema));
  object.text_if_any("key", explanation.key).text_if_any("fault", explanation.fault);
  object.json("winner", explanation.winner ? candidate_json(*explanation.winner) : "null");
  if (!explanation.choices.empty())
    object.json("choices", json_lines("  ", explanation.choices, citation_json));
  object.json("sources", json_lines("  ", explanation.sources, source_json));
  object.json("steps", json_lines("  ", explanation.steps, step_json));
  return object.json("elsewhere", json_lines("  ", explanation.elsewhere, candidate_json)).str();
}

}  // namespace
}  // namespace opyard::inspect

std::string opyard::render(const Explanation& explanation, ViewOptions options) {
  return inspect::in_format("explain", explanation, options, inspect::text_of, inspect::json_of);
}
