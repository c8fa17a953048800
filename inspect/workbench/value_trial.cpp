// One call of a kernel against its reference, and then a second with other elements in the same tensors.

#include <algorithm>
#include <cstring>

#include <opyard/detail/format.h>
#include <opyard/registry/lookup.h>
#include <opyard/tensor/memory.h>

#include "inspect/workbench/refusals.h"
#include "inspect/workbench/runner.h"
#include "inspect/workbench/side_checks.h"

namespace opyard::workbench {
namespace {

/// The contract checker copies the tensors of every inner call.
constexpr std::int64_t max_elements_under_contracts = 4096;

std::int64_t largest_in(const Args& args) {
  std::int64_t largest = 0;
  for (const Tensor& tensor : tensors_in(args)) largest = std::max(largest, tensor.numel());
  return largest;
}

Tensor reversed(const Tensor& tensor) {
  Tensor copy = dense_copy(tensor);
  auto* const bytes = static_cast<char*>(copy.raw_data());
  const std::size_t size = element_size(copy.dtype());
  for (std::int64_t i = 0, j = copy.numel() - 1; i < j; ++i, --j)
    std::swap_ranges(bytes + i * size, bytes + (i + 1) * size, bytes + j * size);
  return copy;
}

Args mapped(const Args& args, Tensor (*change)(const Tensor&)) {
  Tensors tensors = tensors_in(args);
  std::ranges::transform(tensors, tensors.begin(), change);
  return with_tensors(args, tensors);
}

Tensor bytes_of(const Tensor& tensor) {
  return make_view_as(tensor, ScalarType::UInt8, {static_cast<std::int64_t>(tensor.storage_bytes())}, {1}, 0);
}

/// The results that have memory of their own.
Tensors new_tensors_in(const std::vector<Value>& results, const Args& args) {
  Tensors tensors = tensors_in(results);
  std::erase_if(tensors, [&](const Tensor& result) {
    return !result.is_strided() || std::ranges::any_of(tensors_in(args), [&](const Tensor& own) {
      return own.shares_storage_with(result);
    });
  });
  return tensors;
}

/// Such as `is_contiguous` or `_version`, which may be about a tensor and not its elements.
bool is_question(Operator op) {
  const std::vector<Argument>& returns = op.schema().returns;
  return returns.size() == 1 &&
         (returns[0].type.kind == TypeKind::Bool || returns[0].type.kind == TypeKind::Int ||
          returns[0].type.spelling().ends_with("nt[]"));
}

/// What is done to the inputs of a kernel that is its own reference.
enum class Rearrangement : std::uint8_t { None, Contiguous, Reversed };

Rearrangement rearrangement_for(const Subject& subject) {
  const Operator op = subject.op;
  const bool depends_on_strides =
      is_question(op) || op.has_tag("addresses_storage") || op.has_tag("view") || op.has_tag("inplace_view");
  if (subject.has_reference() || depends_on_strides) return Rearrangement::None;
  return op.has_tag("pointwise") && !op.has_tag("nondeterministic_seeded") ? Rearrangement::Reversed
                                                                           : Rearrangement::Contiguous;
}

/// A written argument of another shape or dtype than what another operator returns in its place.
const Operand* unfit_target(const Case& made, const Answer& wanted) {
  const Tensors tensors = tensors_in(made.args);
  for (std::size_t i = 0, next = 0; i < tensors.size() && next < wanted.size(); ++i) {
    if (!made.operands[i].is_written || !wanted[next].tensor.defined()) continue;
    if (type_text(tensors[i]) != type_text(wanted[next++].tensor)) return &made.operands[i];
  }
  return nullptr;
}

std::optional<Mismatch> check_devices(const std::vector<Value>& results, Device device) {
  for (const Tensor& result : tensors_in(results)) {
    if (result.device().type() != device.type())
      return Mismatch{"shape", fmt::format("a result is on {}, not on {}", result.device().to_string(),
                                           device.to_string())};
  }
  return std::nullopt;
}

bool has_elements(const Answer& answer) {
  return std::ranges::any_of(
      answer, [](const Output& output) { return !output.tensor.defined() || output.tensor.numel() > 0; });
}

}  // namespace

void Runner::check_values(const Spec& spec, const Case& first, Outcome& outcome) {
  const Args placed = placed_on(subject_->device, first.args);
  if (!takes(placed)) throw End{Outcome::Status::Declined, {}};
  const Case second = with_other_elements(first, spec);
  std::vector<Value> results;
  const Answer answer = checked_call(spec, first, placed, results, false);
  const auto note_digest = [&](const Answer& given) {
    const std::size_t call = outcome.digests.size();
    if (!subject_->has_reference()) outcome.digests.push_back(digest_of(given));
    if (call < spec.digests.size() && !are_alike(spec.digests[call], outcome.digests[call]))
      require(Mismatch{
          "state",
          fmt::format("{} gives another answer than it does in a new process",
                      call == 0 ? "this call" : "a second call, with other elements in the same tensors,")});
  };
  note_digest(answer);
  if (!keeps_geometry(first.args, placed) || outcome.elements > 50 * max_elements_under_contracts) return;

  if (!subject_->has_reference() && is_question(subject_->op)) return;

  // As an operator writes them, so that a kernel which keeps an answer has the means to know that it is
  // stale.
  const Tensors next = tensors_in(second.args);
  const Tensors targets = tensors_in(placed);
  bool is_changed = false;
  for (std::size_t i = 0; i < next.size(); ++i) {
    is_changed |= !have_same_bytes(storage_of(next[i]), storage_of(tensors_in(first.args)[i])) &&
                  !first.operands[i].is_out;
    call("aten::copy_", {bytes_of(targets[i]), bytes_of(next[i])});
  }
  const Tensors kept = new_tensors_in(results, placed);
  Tensors copies = kept;
  std::ranges::transform(copies, copies.begin(), dense_copy);

  outcome.is_second_call = true;
  Answer other;
  try {
    std::vector<Value> later;
    other = checked_call(spec, second, placed, later, true);
  } catch (End& end) {
    if (end.status != Outcome::Status::Failed) return;
    if (end.mismatch.kind == "values")
      end.mismatch = {"state",
                      "in a second call, with other elements in the same tensors, " + end.mismatch.message};
    throw;
  }
  for (std::size_t i = 0; i < kept.size(); ++i) {
    if (!have_same_bytes(dense_copy(kept[i]), copies[i]))
      require(
          Mismatch{"state", "a second call changed the result of the first. Give each call a new tensor."});
  }
  note_digest(other);
  outcome.was_repeated = is_changed && has_elements(answer) && !outcome.is_empty;
  outcome.answers_differ = !are_identical(answer, other);
}

Answer Runner::expected_for(const Args& args) {
  const Rearrangement rearrangement = rearrangement_for(*subject_);
  if (rearrangement == Rearrangement::None) return wanted_for(args);
  const bool reverses = rearrangement == Rearrangement::Reversed;
  try {
    Answer answer = wanted_for(mapped(args, reverses ? reversed : dense_copy));
    for (Output& output : answer)
      output.tensor = reverses && output.tensor.defined() ? reversed(output.tensor) : output.tensor;
    return answer;
  } catch (const End& end) {
    if (end.status == Outcome::Status::Failed) throw;
    return wanted_for(args);  // It may take only other strides.
  }
}

std::vector<Value> Runner::call_valid(const Spec& spec, const Args& placed, bool with_contracts) {
  const Subject& subject = *subject_;
  try {
    return call_kernel(placed, with_contracts);
  } catch (const End& end) {
    if (end.status != Outcome::Status::Refused) throw;
    const std::string& message = end.mismatch.message;
    if (subject.is_override) {
      require(Mismatch{"error",
                       "it refuses a call that worked without it: " + message +
                           "\n  Give it a predicate, `.when`, so that such calls go to the kernel beneath."});
    }
    // Of a guess that is not the first, an inner call may be its way to check the shapes.
    const bool is_meant = subject.sources.kind != Sources::Kind::Schema || spec.source == 0;
    if (subject.has_reference() && is_meant && is_from_inner_call(message, subject.op))
      require(Mismatch{
          "error", "a call that it makes failed, though the reference takes these arguments: " + message});
    throw;
  }
}

Comparison Runner::comparison_for(const Spec& spec, const Case& made, bool is_second) {
  const Subject& subject = *subject_;
  constexpr const char* own_answers[] = {"the same call", "a call with contiguous inputs",
                                         "a call with contiguous, reversed inputs"};
  const bool is_own = !subject.has_reference();
  const bool has_other_elements = is_second || spec.skips_first_call;
  const Values values =
      has_other_elements && spec.values != Values::Whole && spec.target < 0 ? Values::Fine : spec.values;
  const bool has_eighths =
      values == Values::AsDrawn && subject.sources.kind != Sources::Kind::Examples && !has_other_elements;
  return {.op = subject.against && subject.against->has_tag("pointwise") ? *subject.against : subject.op,
          .args = &made.args,
          .values = values,
          .wanted_from =
              is_own ? own_answers[static_cast<std::size_t>(rearrangement_for(subject))] : "the reference",
          .is_exact = values == Values::Whole || has_eighths,
          // With no reference, the kernel may have a generator of its own.
          .is_random = drew_numbers_ || (is_own && subject.op.has_tag("nondeterministic_seeded")),
          .is_own = is_own,
          .may_count_positions = !is_own && !subject.has_built_in_reference(),
          .leniency = bench_.options->tolerance};
}

Answer Runner::checked_call(const Spec& spec, const Case& made, const Args& placed,
                            std::vector<Value>& results, bool is_second) {
  const Subject& subject = *subject_;
  // Any other call of the kernel might drive out of a cache what this one should find there.
  if (!spec.digests.empty()) return answer_of(subject.op, placed, results = call_kernel(placed));

  memory_.use(is_second ? Poison::Unset : Poison::OtherUnset);
  Answer wanted = expected_for(made.args);
  Comparison comparison = comparison_for(spec, made, is_second);
  if (const Operand* const unfit = subject.against ? unfit_target(made, wanted) : nullptr)
    throw End{Outcome::Status::Invalid, {"", "its result does not fit " + unfit->name}};

  memory_.use(is_second ? Poison::OtherUnset : Poison::Unset);
  results = call_valid(
      spec, placed, uses_contracts_ && !is_second && largest_in(made.args) <= max_elements_under_contracts);
  if (memory_.was_overrun()) require(Mismatch{"bounds", "it wrote just outside the memory of a tensor"});
  require(check_arguments(subject.op, made, placed));
  if (!made.operands.empty()) require(check_devices(results, subject.device));
  Answer got = answer_of(subject.op, placed, results);
  if (subject.against && wanted.size() > got.size() && !got.empty()) wanted.resize(got.size());

  comparison.answer_for = [&](const Args& args) -> std::optional<Answer> {
    try {
      Answer answer = expected_for(args);
      answer.resize(std::min(answer.size(), wanted.size()));
      return answer;
    } catch (const End&) {
      return std::nullopt;
    }
  };
  require(compare(got, wanted, comparison));
  if (comparison.is_own && !is_second && !comparison.is_random && comparison.values == Values::Fine) {
    require(check_against_wide(got, comparison));
    require(check_outs_are_set(made, placed));
  }
  return got;
}

void Runner::check_meta(const Case& made) {
  const Answer wanted = wanted_for(made.args);
  Tensors tensors = tensors_in(made.args);
  for (Tensor& tensor : tensors) {
    const Tensor storage = make_tensor(storage_of(tensor).sizes(), tensor.dtype(), DeviceType::Meta);
    tensor = make_view(storage, tensor.sizes(), tensor.strides(), tensor.storage_offset());
  }
  Args args = with_tensors(made.args, tensors);
  for (std::size_t i = 0; i < args.size(); ++i) {
    const Type& type = subject_->op.schema().arguments[i].type;
    if ((type.kind == TypeKind::Optional ? type.elements[0] : type).kind == TypeKind::Device)
      args[i] = Device(DeviceType::Meta);
  }
  if (!takes(args)) throw End{Outcome::Status::Declined, {}};
  require(compare_types(answer_of(subject_->op, args, call_kernel(args)), wanted, "the reference"));
}

}  // namespace opyard::workbench
