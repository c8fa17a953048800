#include <algorithm>
#include <set>
#include <sstream>

#include <opyard/detail/format.h>
#include <opyard/tensor/int_list.h>

#include "inspect/text_table.h"
#include "inspect/workbench/choice_rule.h"
#include "inspect/workbench/reports.h"

namespace opyard::workbench {
namespace {

using inspect::Style;
using inspect::TextTable;
using Verdict = KernelCheck::Verdict;

constexpr std::size_t max_faults_shown_of_a_family = 6;

void add_indented(TextTable& text, const std::string& lines, Style style = Style::Plain) {
  std::istringstream stream(lines);
  for (std::string line; std::getline(stream, line);) text.add_line("    " + line, style);
}

void add_commands(TextTable& text, const KernelFault& fault) {
  if (!fault.command.empty()) add_indented(text, "To repeat it:\n  " + fault.command);
  if (fault.command.empty() && !fault.arguments.empty())
    add_indented(text, "Its arguments:\n  " + fault.arguments);
  if (!fault.reference_command.empty())
    add_indented(text, "The reference:\n  " + fault.reference_command, Style::Faint);
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void add_kernel(TextTable& text, const KernelCheck& check) {
  constexpr std::string_view marks[] = {"ok", "ok", "FAULT", "UNCHECKED"};
  constexpr Style styles[] = {Style::Green, Style::Green, Style::Red, Style::Yellow};
  const auto verdict = static_cast<std::size_t>(check.verdict);
  text.add_line(fmt::format("{}  {}  {} ({})", marks[verdict], check.op, kernel_text(check.key, check.kernel),
                            check.location.substr(check.location.rfind('/') + 1)),
                styles[verdict]);
  if (check.fault) {
    add_indented(text, check.fault->kind + ": " + check.fault->message);
    if (!check.fault->call.empty()) add_indented(text, "In: " + check.fault->call);
    if (!check.reference.empty() && check.fault->kind != "gradient")
      add_indented(text, "Held against " + check.reference + ".", Style::Faint);
    add_commands(text, *check.fault);
  } else if (check.verdict == Verdict::Consistent && check.is_reference) {
    add_indented(text, fmt::format("It is the reference, and agrees with itself in {}.",
                                   counted(check.calls, "call")));
  } else if (check.verdict != Verdict::Unchecked) {
    const bool is_derivative = check.key.starts_with("Autograd");
    const std::string calls = counted(is_derivative ? check.gradient_calls : check.calls, "call");
    add_indented(text,
                 check.reference.empty()
                     ? fmt::format("No reference, so its values were held only against its own: {} from {}.",
                                   calls, check.inputs)
                     : fmt::format("Agrees with {} in {} from {}.", check.reference, calls, check.inputs));
    std::vector<std::string> dtypes;
    dtypes.reserve(check.dtypes.size());
    for (const ScalarType dtype : check.dtypes) dtypes.emplace_back(to_string(dtype));
    if (!is_derivative && check.key != "Meta") text.add_names("dtypes:", dtypes);
    if (!is_derivative && check.gradient_calls > 0)
      add_indented(text,
                   fmt::format("gradients: they agree with finite differences in {}",
                               counted(check.gradient_calls, "call")),
                   Style::Faint);
  }
  for (const std::string& note : check.notes)
    add_indented(text, "note: " + note, check.verdict == Verdict::Unchecked ? Style::Plain : Style::Faint);
}

void add_suite(TextTable& text, const CheckReport& report) {
  FamilyCheck all;
  std::set<std::string> suspects;
  std::set<std::string> missing;
  std::set<std::string> passed_over;
  for (const FamilyCheck& family : report.families) {
    for (const KernelFault& fault :
         std::span(family.faults).first(std::min(family.faults.size(), max_faults_shown_of_a_family))) {
      text.add_line("FAULT  " + fault.call, Style::Red);
      add_indented(text, fault.message);
      add_commands(text, fault);
    }
    if (family.faults.size() > max_faults_shown_of_a_family)
      text.add_line(fmt::format("{} has {} more faults, which --format json lists.", family.name,
                                family.faults.size() - max_faults_shown_of_a_family));
    all.operators += family.operators;
    all.checks += family.checks;
    all.failed += family.failed;
    suspects.insert(family.suspects.begin(), family.suspects.end());
    missing.insert(family.missing.begin(), family.missing.end());
    passed_over.insert(family.passed_over.begin(), family.passed_over.end());
  }
  const auto add_list = [&](std::string_view title, const std::set<std::string>& names, Style style) {
    if (names.empty()) return;
    text.add_line(title, style);
    text.add_names("", std::vector(names.begin(), names.end()));
  };
  add_list("Start with these, which have kernels from a plugin. The other faults may come from calling them:",
           suspects, Style::Red);
  add_list("FAULT  A backend must have these, which have no kernel:", missing, Style::Red);
  add_list("Calls that need these were passed over, since a backend may lack them:", passed_over,
           Style::Plain);
  text.add_line(fmt::format("The operator suite on {}: {}, {}, {} failed.", report.device,
                            counted(all.operators, "operator"), counted(all.checks, "check"), all.failed),
                all.failed == 0 ? Style::Green : Style::Red);
}

std::string summary_of(const CheckReport& report) {
  if (report.kernels.empty()) return report.families.empty() ? "There is no kernel to check." : "";
  constexpr std::string_view words[] = {"right", "with no reference", "faulty", "unchecked",
                                        "as a reference"};
  std::string text;
  for (std::size_t i = 0; i < std::size(words); ++i) {
    const auto count = std::ranges::count(report.kernels, i, [](const KernelCheck& check) {
      return check.is_reference && check.verdict == Verdict::Consistent
                 ? 4
                 : static_cast<std::size_t>(check.verdict);
    });
    if (count > 0) text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, words[i]);
  }
  return fmt::format("{}: {}.", counted(std::ssize(report.kernels), "kernel"), text);
}

std::string table_text(const SeriesTable& table, bool color) {
  TextTable text(color);
  text.add_line();
  text.add_line(table.title, Style::Bold);
  std::vector<std::string> cells{"shapes"};
  for (const CallTiming::Time* const kernel : table.kernels)
    cells.push_back(kernel->kernel + (kernel->is_reference ? " (reference)" : ""));
  cells.emplace_back("fastest");
  const auto add_row = [&](Style style) {
    std::vector<TextTable::Cell> row;
    row.reserve(cells.size());
    for (const std::string& cell : cells) row.push_back({cell, style});
    text.add_row(row);
  };
  add_row(Style::Faint);
  for (const CallTiming& timing : table.timings) {
    if (timing.is_refinement) continue;
    cells = {shapes_text(timing.choice)};
    for (const CallTiming::Time* const kernel : table.kernels) {
      const auto time = std::ranges::find(timing.times, kernel->kernel, &CallTiming::Time::kernel);
      cells.push_back(time == timing.times.end() ? "-" : time_text(*time));
    }
    cells.push_back(winner_text(timing));
    add_row(Style::Plain);
  }
  return text.str();
}

}  // namespace

std::string_view verdict_name(Verdict verdict) {
  constexpr std::string_view names[] = {"right", "consistent", "faulty", "unchecked"};
  return names[static_cast<std::size_t>(verdict)];
}

std::string kernel_text(const std::string& key, const std::string& id) {
  return key + " kernel " + (id.ends_with(":" + key) ? id.substr(0, id.size() - key.size() - 1) : id);
}

std::string duration_text(double nanoseconds) {
  std::size_t unit = 0;
  for (; nanoseconds >= 999.5 && unit < 3; ++unit) nanoseconds /= 1000;
  constexpr std::string_view units[] = {"ns", "µs", "ms", "s"};
  return fmt::format("{:.{}f} {}", nanoseconds,
                     nanoseconds < 9.995   ? 2
                     : nanoseconds < 99.95 ? 1
                                           : 0,
                     units[unit]);
}

std::string shapes_text(const KernelChoice& call) {
  std::string text;
  for (const KernelChoice::Operand& tensor : call.tensors)
    text += (text.empty() ? "" : " ") + to_string(IntList(tensor.shape));
  return text;
}

std::string time_text(const CallTiming::Time& time) {
  return fmt::format("{} ±{:.0f}%", duration_text(time.median), 50 * (time.high - time.low) / time.median);
}

std::string winner_text(const CallTiming& timing) {
  if (is_disturbed(timing)) return "unknown: the machine was busy";
  const CallTiming::Time& best = *std::ranges::min_element(timing.times, {}, &CallTiming::Time::median);
  const CallTiming::Time* rival = nullptr;
  for (const CallTiming::Time& time : timing.times) {
    if (&time != &best && (rival == nullptr || std::pair(!time.is_reference, time.median) <
                                                   std::pair(!rival->is_reference, rival->median)))
      rival = &time;
  }
  return rival == nullptr ? best.kernel
                          : fmt::format("{}, {:.2f}x", best.kernel, rival->median / best.median);
}

std::vector<SeriesTable> tables_of(const CheckReport& report) {
  std::vector<SeriesTable> tables;
  for (const CallTiming& timing : report.timings) {
    const std::string title = fmt::format("{} on {}, {} ({})", timing.choice.op, timing.choice.key,
                                          timing.series, counted(report.threads, "thread"));
    if (tables.empty() || tables.back().title != title) tables.push_back({title, {&timing, 0}});
    SeriesTable& table = tables.back();
    table.timings = {table.timings.data(), table.timings.size() + 1};
    for (const CallTiming::Time& time : timing.times) {
      if (std::ranges::count(table.kernels, time.kernel, &CallTiming::Time::kernel) == 0)
        table.kernels.push_back(&time);
    }
  }
  return tables;
}

std::string findings_text(const CheckReport& report, bool color) {
  TextTable text(color);
  if (!report.families.empty()) add_suite(text, report);
  for (const KernelCheck& check : report.kernels) add_kernel(text, check);
  if (const std::string summary = summary_of(report); !summary.empty())
    text.add_line(summary, report.passed() ? Style::Green : Style::Red);
  return text.str();
}

std::string text_report(const CheckReport& report, bool color) {
  std::string text = findings_text(report, color);
  for (const SeriesTable& table : tables_of(report)) text += table_text(table, color);
  return text;
}

}  // namespace opyard::workbench
