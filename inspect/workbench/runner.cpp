#include "inspect/workbench/runner.h"

#include <algorithm>

#include <opyard/detail/format.h>
#include <opyard/layers/contracts.h>
#include <opyard/ops/random.h>
#include <opyard/tensor/streams.h>

#include "inspect/workbench/argument_map.h"
#include "inspect/workbench/refusals.h"

namespace opyard::workbench {
namespace {

/// For one tensor, beside what is in proportion to the inputs. A result may grow with the square of a size.
constexpr std::size_t usual_limit = std::size_t{24} << 20;

std::vector<ValueView> views_of(const Args& args) { return {args.begin(), args.end()}; }

}  // namespace

UsualKernels::UsualKernels(const Lineup& lineup) {
  for (const Placed& usual : lineup.usual) scopes_.emplace_back(usual.op, usual.kernel);
}

Runner::Runner(const Bench& bench, const Subject& subject, const Child& child, double timeout)
    : bench_(bench), subject_(&subject), child_(&child), timeout_(timeout), usual_(*bench.lineup) {}

std::optional<Case> Runner::draw(const Spec& spec, Outcome& outcome) const {
  child_->enter(Phase::Drawing, std::max(timeout_, 10.0));
  const std::optional<Draft> draft = subject_->sources.all[spec.source]->draw(spec);
  if (!draft) return std::nullopt;
  Case made = make_case(subject_->op, *draft, spec);
  if (spec.skips_first_call) made = with_other_elements(made, spec);
  outcome.sizes = draft->sizes;
  for (const Tensor& tensor : tensors_in(made.args)) {
    outcome.elements = std::max(outcome.elements, tensor.numel());
    outcome.rank = std::max(outcome.rank, tensor.dim());
    outcome.is_strided |= !tensor.is_contiguous();
    outcome.is_empty |= tensor.numel() == 0;
  }
  return made;
}

Outcome Runner::run(const Spec& spec) {
  Outcome outcome;
  slowest_ = 0;
  try {
    memory_.limit(subject_->sources.kind == Sources::Kind::Examples ? SIZE_MAX : 4 * usual_limit);
    const std::optional<Case> made = draw(spec, outcome);
    if (!made) return outcome;
    limit_ = usual_limit + 64 * outcome.elements;
    if (subject_->role == Subject::Role::Meta) {
      check_meta(*made);
    } else if (spec.is_gradient) {
      check_gradients(spec, *made);
    } else {
      check_values(spec, *made, outcome);
    }
    outcome.status = Outcome::Status::Passed;
  } catch (const std::bad_alloc&) {
    outcome.status = Outcome::Status::NoCall;
  } catch (End& end) {
    // That is for the check of the Meta kernel to report.
    if (subject_->has_own_meta_check && end.mismatch.kind == "contract" &&
        end.mismatch.message.find("the Meta kernel gives") != std::string::npos &&
        std::exchange(uses_contracts_, false))
      return run(spec);
    outcome.status = end.status;
    outcome.kind = std::move(end.mismatch.kind);
    outcome.message = std::move(end.mismatch.message);
    outcome.argument = std::move(end.argument);
  }
  outcome.seconds = slowest_;
  return outcome;
}

void Runner::enter(Phase phase) const {
  child_->enter(phase, timeout_ + std::min(200 * slowest_, 5 * timeout_));
}

void Runner::leave(Phase phase, double start) {
  slowest_ = std::max(slowest_, seconds_now() - start);
  // The time of the comparison is not the call's, but a crash in it is of that call's making.
  child_->enter(phase, 600);
}

void Runner::require(const std::optional<Mismatch>& mismatch) {
  if (mismatch) throw End{Outcome::Status::Failed, *mismatch};
}

bool Runner::takes(const Args& placed) const {
  enter(Phase::Kernel);
  try {
    return kernel_takes(subject_->op, subject_->kernel, views_of(placed));
  } catch (const std::exception& error) {
    throw End{Outcome::Status::Failed, {"error", fmt::format("its predicate threw: {}", error.what())}};
  }
}

std::vector<Value> Runner::call_kernel(const Args& placed, bool with_contracts) {
  const UseKernel scope(subject_->op, subject_->kernel);
  std::optional<CheckContracts> contracts;
  if (with_contracts) contracts.emplace();
  manual_seed(1);
  // It may want a workspace, where its reference has shown that the result is not too large.
  memory_.limit(subject_->has_reference() ? 64 * limit_ : limit_);
  enter(Phase::Kernel);
  const double start = seconds_now();
  try {
    std::vector<Value> results = workbench::run(subject_->op, placed);
    synchronize(subject_->device);
    leave(Phase::Kernel, start);
    return results;
  } catch (const std::exception& error) {
    const std::string text = error.what();
    if (text.find("\n  Its schema: ") != std::string::npos)
      throw End{Outcome::Status::Failed, {"contract", text}};
    // With no reference to show that the result is small, it may be as large as it asks for.
    if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr && !subject_->has_reference()) throw;
    if (is_mistake(error)) throw End{Outcome::Status::Failed, {"error", "it threw: " + text}};
    throw End{Outcome::Status::Refused, {"error", text}};
  }
}

const Placed* Runner::reference_for(const Args& args) const {
  const auto found = std::ranges::find_if(subject_->references, [&](const Placed& reference) {
    return !reference.kernel.has_predicate ||
           kernel_takes(reference.op, reference.kernel, views_of(placed_on(reference.device, args)));
  });
  return found == subject_->references.end() ? nullptr : &*found;
}

Answer Runner::own_answer_for(const Args& args) {
  const Args placed = placed_on(subject_->device, args);
  if (!takes(placed)) throw End{Outcome::Status::Declined, {}};
  Answer answer = answer_of(subject_->op, placed, call_kernel(placed));
  drew_numbers_ = default_generator().advance(0) != 0;
  return answer;
}

Answer Runner::wanted_for(const Args& args) {
  if (!subject_->has_reference()) return own_answer_for(args);
  enter(Phase::Reference);
  const double start = seconds_now();
  manual_seed(2);
  memory_.limit(limit_);
  Answer answer;
  try {
    if (subject_->against) {
      const Args mapped = ArgumentMap(subject_->op, *subject_->against).apply(placed_on(Device(), args));
      answer = answer_of(*subject_->against, mapped, workbench::run(*subject_->against, mapped));
    } else if (const Placed* const reference = reference_for(args)) {
      const UseKernel scope(reference->op, reference->kernel);
      const Args placed = placed_on(reference->device, args);
      answer = answer_of(reference->op, placed, workbench::run(reference->op, placed));
    } else {
      throw ArgumentError("its predicate declines the call");
    }
  } catch (const std::exception& error) {
    memory_.was_overrun();
    const bool is_broken = is_mistake(error) && dynamic_cast<const std::bad_alloc*>(&error) == nullptr &&
                           dynamic_cast<const DispatchError*>(&error) == nullptr;
    throw End{Outcome::Status::Invalid, {is_broken ? "error" : "", error.what()}};
  }
  leave(Phase::Reference, start);
  drew_numbers_ = default_generator().advance(0) != 0;
  if (memory_.was_overrun()) throw End{Outcome::Status::Invalid, {"", "it wrote outside a tensor"}};
  return answer;
}

}  // namespace opyard::workbench
