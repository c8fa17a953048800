// The rounds of one subject's calls, and the verdict on them.

#include <algorithm>

#include <opyard/detail/format.h>

#include "inspect/workbench/notes.h"
#include "inspect/workbench/planning.h"
#include "inspect/workbench/reports.h"
#include "inspect/workbench/trials.h"

namespace opyard::workbench {
namespace {

using Status = Outcome::Status;
using Verdict = KernelCheck::Verdict;

bool is_broken_reference(const Trial& trial) {
  return trial.outcome.status == Status::Invalid && trial.outcome.kind == "error";
}

class Examiner {
 public:
  Examiner(const Bench& bench, const Subject& subject)
      : bench_(bench), subject_(&subject), planner_(bench, subject) {
    check_ = {.op = std::string(subject.op.name()),
              .key = subject.kernel.key,
              .kernel = subject.kernel.id,
              .location = subject.kernel.location,
              .inputs = subject.sources.origin};
    if (subject.against) {
      check_.reference = subject.against->name();
    } else if (subject.role == Subject::Role::Gradient) {
      check_.reference = "finite differences";
    } else if (!subject.references.empty()) {
      const KernelInfo& kernel = subject.references[0].kernel;
      check_.reference = is_built_in(kernel) ? fmt::format("opyard's {} kernel", kernel.key)
                                             : "the " + kernel_text(kernel.key, kernel.id);
    }
  }

  Examination run() {
    try {
      if (subject_->obstacle.empty()) run_rounds();
      conclude();
    } catch (const Error& error) {
      check_.notes = {error.what()};
      if (subject_->sources.kind == Sources::Kind::Schema) check_.notes.emplace_back(how_to_help);
    }
    return {check_, passed_};
  }

 private:
  /// Returns false once there is a fault.
  bool run_round(const std::vector<Spec>& specs, double seconds) {
    if (check_.fault) return false;
    if (specs.empty() || reference_deaths_ > 0) return true;
    const std::vector<Trial> trials =
        run_trials(bench_, *subject_, specs, {.seconds = seconds * bench_.options->effort});
    for (const Trial& trial : trials) {
      const Outcome& outcome = trial.outcome;
      if (outcome.status == Status::Failed && better_guess(trial)) return true;
      if (outcome.status == Status::Failed) check_.fault = investigate(bench_, *subject_, trials);
      if (outcome.status == Status::Invalid && outcome.kind == "hang") ++reference_deaths_;
      if (outcome.status == Status::Passed && trial.spec.is_gradient) {
        ++check_.gradient_calls;
      } else {
        (outcome.status == Status::Passed ? passed_ : others_).push_back(trial);
      }
    }
    if (!check_.fault) left_out_ += specs.size() - trials.size();
    return !check_.fault;
  }

  void try_sources(const std::function<std::vector<Spec>(std::size_t)>& plan) {
    const Subject& subject = *subject_;
    const std::size_t sources = subject.sources.all.size();
    // With no reference to refuse it, a later guess could be a call that nobody would make.
    const bool one_by_one = subject.sources.kind == Sources::Kind::Schema &&
                            (!subject.has_reference() || subject.role == Subject::Role::Meta);
    std::vector<Spec> specs;
    for (std::size_t source = 0; source < sources; ++source) {
      std::ranges::move(plan(source), std::back_inserter(specs));
      if (!one_by_one && source + 1 < sources) continue;
      if (!run_round(std::exchange(specs, {}), 1) || is_guess_settled_ || fits(source)) break;
    }
  }

  void run_rounds() {
    const Subject& subject = *subject_;
    try_sources([&](std::size_t source) { return planner_.first_calls(source, source == 0); });
    is_guess_settled_ = is_exercised();
    // Every other call of it is compared with the kernel that it is the reference for.
    if (subject.is_a_reference && is_composite(subject.kernel) && is_exercised()) return;
    const bool was_exercised = is_exercised();
    const std::size_t known = passed_.empty() ? 0 : passed_[0].spec.source;
    if (was_exercised) {
      run_round(planner_.rounder_calls(known, passed_), 0.3);
    } else {
      try_sources([&](std::size_t source) { return planner_.rounder_calls(source, {}); });
    }
    if (subject.role == Subject::Role::Backend && !subject.has_reference()) compare_with_new_processes();
    if (subject.role != Subject::Role::Gradient) run_round(planner_.variations(passed_), 1);
    if (subject.role == Subject::Role::Backend) run_round(planner_.large_calls(passed_), 0.7);
    const bool has_gradients = subject.role == Subject::Role::Gradient ||
                               (subject.role == Subject::Role::Backend && !subject.has_own_gradient_check);
    const bool has_slope = !subject.op.has_tag("nondeterministic_seeded") &&
                           !subject.op.has_tag("free_phase") && !subject.op.has_tag("uninitialized");
    if (has_gradients && has_slope && bench_.options->gradients)
      run_round(planner_.gradient_calls(passed_), 0.5);
  }

  /// A kernel that checks no shape may fail only because the shapes were guessed wrongly. That is taken to be
  /// so if it passes the first calls of another guess, which then stand in for all before.
  bool better_guess(const Trial& failed) {
    const Subject& subject = *subject_;
    const bool is_of_memory = failed.outcome.kind == "unwritten" || failed.outcome.kind == "bounds" ||
                              failed.outcome.kind == "crash";
    if (subject.sources.kind != Sources::Kind::Schema || subject.has_reference() || is_guess_settled_ ||
        !is_of_memory)
      return false;
    for (std::size_t source = failed.spec.source + 1; source < subject.sources.all.size(); ++source) {
      std::vector<Trial> trials =
          run_trials(bench_, subject, planner_.first_calls(source, true), {.seconds = 0.3, .is_quiet = true});
      if (trials.empty() || trials.back().outcome.status == Status::Failed) continue;
      std::erase_if(trials, [](const Trial& trial) { return trial.outcome.status != Status::Passed; });
      if (trials.size() < 20) continue;
      passed_ = trials;
      others_.clear();
      check_.notes.emplace_back(
          "it goes wrong for other relations between the shapes, and does not refuse them");
      is_guess_settled_ = true;
      return true;
    }
    return false;
  }

  /// With no reference, this is what shows an answer that was kept from an earlier call.
  void compare_with_new_processes() {
    if (check_.fault || !bench_.options->isolate || !subject_->device.is_cpu() ||
        subject_->op.has_tag("nondeterministic_seeded") || subject_->op.has_tag("uninitialized"))
      return;
    std::vector<Spec> specs = planner_.repeated_calls(passed_);
    for (Spec& spec : specs) {
      std::vector<Digest> digests;
      for (const bool is_second : {false, true}) {
        Spec alone = spec;
        alone.skips_first_call = is_second;
        const std::vector<Trial> trials = run_trials(bench_, *subject_, {alone}, {.is_quiet = true});
        if (trials.empty() || trials[0].outcome.digests.empty()) break;
        digests.push_back(trials[0].outcome.digests[0]);
      }
      spec.digests = digests;
    }
    run_round(specs, 0.5);
  }

  /// Whether it took most calls of that source, in the dtypes that it takes at all.
  bool fits(std::size_t source) const {
    const auto is_counted = [&](const Trial& trial) {
      return trial.spec.source == source && trial.outcome.status != Status::Declined &&
             std::ranges::any_of(passed_,
                                 [&](const Trial& other) { return other.spec.dtype == trial.spec.dtype; });
    };
    return std::ranges::count_if(passed_, is_counted) > std::ranges::count_if(others_, is_counted);
  }

  bool is_exercised() const {
    return std::ranges::any_of(passed_, [](const Trial& trial) { return !trial.outcome.is_empty; });
  }

  /// With no reference, this is all that shows a kernel which never looks at its inputs.
  void check_answers_vary() {
    std::vector<Trial> repeated = passed_;
    std::erase_if(repeated,
                  [](const Trial& trial) { return !trial.outcome.was_repeated || trial.spec.target >= 0; });
    const bool is_built_in_kernel = is_built_in(subject_->kernel);
    if (subject_->has_reference() || is_built_in_kernel || repeated.size() < 20 ||
        subject_->op.has_tag("nondeterministic_seeded") || subject_->op.has_tag("uninitialized") ||
        std::ranges::any_of(passed_, [](const Trial& trial) { return trial.outcome.answers_differ; }))
      return;
    Trial trial = *std::ranges::min_element(
        repeated, {}, [](const Trial& one) { return std::abs(one.outcome.elements - 3); });
    trial.outcome.kind = "constant";
    trial.outcome.message = fmt::format(
        "in {} calls its answer never depended on the elements of its inputs. If that is meant, give it a "
        "reference.",
        repeated.size());
    check_.fault = investigate(bench_, *subject_, {trial});
    check_.fault->kind = "values";
  }

  void conclude() {
    const Subject::Role role = subject_->role;
    check_.calls = std::ssize(passed_);
    for (const DtypeInfo& row : dtype_table) {
      if (std::ranges::any_of(passed_, [&](const Trial& trial) { return trial.spec.dtype == row.dtype; }))
        check_.dtypes.push_back(row.dtype);
    }
    if (!check_.fault && role == Subject::Role::Backend) check_answers_vary();
    if (check_.fault) {
      check_.verdict = Verdict::Faulty;
      const std::vector<Placed>& references = subject_->references;
      if (role == Subject::Role::Backend && check_.fault->kind == "values" && !subject_->is_override &&
          !references.empty() && references[0].kernel.key == subject_->kernel.key)
        check_.notes.emplace_back("the reference is only an older kernel, so the mistake may be in either");
    } else if (const auto broken = std::ranges::find_if(others_, is_broken_reference);
               broken != others_.end()) {
      check_.notes.push_back("its reference went wrong: " + broken->outcome.message);
    } else if (!is_exercised()) {
      check_.notes = subject_->obstacle.empty() ? why_unchecked(others_) : std::vector{subject_->obstacle};
    } else if (role == Subject::Role::Gradient && check_.gradient_calls == 0) {
      const std::string reason = usual_reason(others_, Status::Invalid, true);
      check_.notes.push_back(
          !reason.empty() ? "no gradient could be checked: " + reason
                          : "finite differences need float32 or float64, and an operator that is not random");
    } else {
      check_.verdict = check_.reference.empty() ? Verdict::Consistent : Verdict::Right;
      check_.is_reference = subject_->is_a_reference;
      if (role == Subject::Role::Backend && !(subject_->is_a_reference && is_composite(subject_->kernel)))
        std::ranges::move(gaps_in(*subject_, passed_, others_, left_out_), std::back_inserter(check_.notes));
    }
  }

  Bench bench_;
  const Subject* subject_;
  Planner planner_;
  KernelCheck check_;
  std::vector<Trial> passed_;
  std::vector<Trial> others_;
  std::size_t left_out_ = 0;
  int reference_deaths_ = 0;
  bool is_guess_settled_ = false;
};

}  // namespace

Examination examine(const Bench& bench, const Subject& subject) { return Examiner(bench, subject).run(); }

}  // namespace opyard::workbench
