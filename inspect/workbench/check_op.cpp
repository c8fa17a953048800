#include <opyard/check_op.h>

#include <algorithm>
#include <numeric>

#include <opyard/detail/fail.h>
#include <opyard/kernel/parallel.h>
#include <opyard/layers/contracts.h>

#include "inspect/workbench/choice_rule.h"
#include "inspect/workbench/reports.h"
#include "inspect/workbench/sort_by.h"
#include "inspect/workbench/suite_run.h"
#include "inspect/workbench/timing.h"

namespace opyard {
namespace workbench {
namespace {

using detail::fail;

bool runs_suite(const CheckOptions& options) {
  return options.device && !options.time && options.against.empty() && options.inputs.empty() &&
         options.examples.empty() && options.graph.empty() && options.kernel.empty() &&
         options.dtypes.empty();
}

void check_options(const CheckOptions& options) {
  if (options.plugins.empty() && options.loaded.empty() && options.ops.empty() && !runs_suite(options))
    fail<ArgumentError>("name a plugin, an operator or a device to check");
  if (!options.families.empty() && !runs_suite(options))
    fail<ArgumentError>(
        "a family is a part of the operator suite, which needs a device and no option about single kernels");
  if (options.effort < 1 || options.effort > 1000)
    fail<ArgumentError>("the effort must be from 1 to 1000, not {}", options.effort);
  if (!(options.tolerance > 0))
    fail<ArgumentError>("the tolerance must be positive, not {}", options.tolerance);
  if (options.timeout && !(*options.timeout > 0))
    fail<ArgumentError>("the timeout must be positive, not {}", *options.timeout);
  if (!options.inputs.empty() && (!options.examples.empty() || !options.graph.empty()))
    fail<ArgumentError>("give a description of the inputs, or examples, but not both");
  if (options.device && options.device->type() == DeviceType::Meta)
    fail<ArgumentError>("meta computes nothing, so it has no suite");
}

/// With a device, only the kernels that serve it. Beside the suite, only those that it does not cover, or
/// that are asked for by name.
void narrow_to_device(Lineup& lineup, const CheckOptions& options) {
  lineup.fallbacks.clear();
  const bool with_suite = runs_suite(options);
  std::erase_if(lineup.subjects, [&](const Subject& subject) {
    if (subject.device.type() != options.device->type()) return true;
    if (!with_suite) return false;
    return !options.families.empty() || is_built_in(subject.kernel) || is_composite(subject.kernel) ||
           (options.ops.empty() && subject.op.name().starts_with("aten::"));
  });
}

void check_selection(const Lineup& lineup, const CheckOptions& options) {
  const auto is_subject = [&](const std::string& name) {
    return std::ranges::any_of(lineup.subjects,
                               [&](const Subject& subject) { return subject.op.name() == name; });
  };
  for (const std::string& pattern : options.ops) {
    if (std::ranges::any_of(operators_matching({pattern}), is_subject)) continue;
    fail<LookupError>("{} has no kernel{}{}{}", pattern,
                      options.kernel.empty() ? "" : " named " + options.kernel,
                      options.device ? " for " + options.device->to_string() : "",
                      options.plugins.empty() && options.loaded.empty() ? "" : " in these plugins");
  }
  if (!options.kernel.empty() && lineup.subjects.empty())
    fail<LookupError>("these plugins have no kernel named {}", options.kernel);
  for (const ExampleCall& example : options.examples) {
    if (!is_subject(std::string(find_operator(example.op).name())))
      fail<ArgumentError>("there is an example of {}, but no kernel of it is checked", example.op);
  }
}

/// No kernel is held against one that has proved faulty.
void heed_fault(Lineup& lineup, const Subject& faulty) {
  for (Subject& subject : lineup.subjects) {
    if (subject.op != faulty.op || faulty.role != Subject::Role::Backend) continue;
    std::erase_if(subject.references,
                  [&](const Placed& reference) { return reference.kernel.serial == faulty.kernel.serial; });
    if (subject.role != Subject::Role::Backend && subject.references.empty() && !faulty.is_override)
      subject.obstacle = fmt::format("mend the {} kernel first", faulty.kernel.key);
  }
}

/// A reference goes before the kernels that cover it, and Meta and Autograd go last.
std::vector<Examination> examine_all(Lineup& lineup, const CheckOptions& options) {
  const std::vector<Subject>& subjects = lineup.subjects;
  std::vector<std::size_t> order(subjects.size());
  std::iota(order.begin(), order.end(), 0);
  sort_by(order, [&](std::size_t i) {
    return std::tuple(subjects[i].op.name(), subjects[i].role, subjects[i].references.size());
  });
  std::vector<Examination> examinations(subjects.size());
  for (std::size_t done = 0; const std::size_t i : order) {
    examinations[i] = examine({&options, &lineup}, subjects[i]);
    const KernelCheck& check = examinations[i].check;
    if (check.fault) heed_fault(lineup, subjects[i]);
    if (options.progress)
      options.progress(fmt::format("[{}/{}] {} {}: {}", ++done, order.size(), check.op, check.key,
                                   verdict_name(check.verdict)));
  }
  return examinations;
}

}  // namespace
}  // namespace workbench

CheckReport check_op(const CheckOptions& options) {
  using namespace workbench;  // NOLINT(google-build-using-namespace)
  check_options(options);
  Lineup lineup = line_up(options);
  if (options.device) narrow_to_device(lineup, options);
  if (!runs_suite(options)) check_selection(lineup, options);
  find_sources(lineup, options);
  // Its first use adds a layer, which every child would otherwise do anew.
  static_cast<void>(CheckContracts());

  CheckReport report;
  if (runs_suite(options)) {
    report.device = options.device->to_string();
    report.families = run_suite(options, *options.device);
  }
  std::vector<Examination> examinations = examine_all(lineup, options);
  if (options.time) report.timings = time_kernels({&options, &lineup}, examinations);
  report.threads = get_num_threads();
  for (Examination& examination : examinations) report.kernels.push_back(std::move(examination.check));
  report.kernels.insert(report.kernels.end(), lineup.fallbacks.begin(), lineup.fallbacks.end());
  return report;
}

bool CheckReport::passed() const {
  return (!kernels.empty() || !families.empty()) &&
         std::ranges::all_of(
             kernels,
             [](const KernelCheck& check) { return check.verdict <= KernelCheck::Verdict::Consistent; }) &&
         std::ranges::all_of(families, [](const FamilyCheck& family) { return family.failed == 0; });
}

std::vector<KernelChoice> CheckReport::choices() const { return workbench::choices_from(timings); }

void CheckReport::save(const std::string& path) const {
  if (timings.empty()) detail::fail<Error>("no right kernel was timed, so {} was not written", path);
  const std::vector<KernelChoice> all = choices();
  if (all.empty())
    detail::fail<Error>("the machine was too busy for any timing to count, so {} was not written", path);
  save_choices(path, all);
}

std::string render(const CheckReport& report, ViewOptions options) {
  if (options.format == ViewFormat::Json) return workbench::json_report(report);
  return options.format == ViewFormat::Html ? workbench::html_report(report)
                                            : workbench::text_report(report, options.color);
}

}  // namespace opyard
