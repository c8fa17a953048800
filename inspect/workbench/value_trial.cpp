// One call of a kernel against its reference, and then a second with other elements in the same tensors.

#include <algorithm>
#include <cstring>

#include <opyard/detail/format.h>
#include <opyard/registry/lookup.h>
#include <opyard/tensor/memory.h>

#include "inspect/workbench/refusals.h"
#include "inspect/workbench/runner.h"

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

bool keeps_geometry(const Args& before, const Args& after) {
  return std::ranges::equal(tensors_in(before), tensors_in(after), [](const Tensor& a, const Tensor& b) {
    return a.sizes() == b.sizes() && a.strides() == b.strides() && a.storage_offset() == b.storage_offset() &&
           a.storage_bytes() == b.storage_bytes();
  });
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

bool depends_on_strides(Operator op) {
  return is_question(op) || op.has_tag("addresses_storage") || op.has_tag("view") ||
         op.has_tag("inplace_view");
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

Answer Runner::checked_call(const Spec& spec, const Case& made, const Args& placed,
                            std::vector<Value>& results, bool is_second) {
  const Subject& subject = *subject_;
  // Any other call of the kernel might drive out of a cache what this one should find there.
  if (!spec.digests.empty()) return answer_of(subject.op, placed, results = call_kernel(placed));
  const bool is_own = !subject.has_reference();
  const Tensors inputs = tensors_in(made.args);
  // Its own answer is for contiguous tensors, and if it is pointwise for the elements in the opposite order.
  const bool may_rearrange = is_own && !depends_on_strides(subject.op);
  const bool reverses =
      may_rearrange && subject.op.has_tag("pointwise") && !subject.op.has_tag("nondeterministic_seeded");
  const auto answer_for = [&](const Args& args) {
    if (!may_rearrange) return wanted_for(args);
    Answer answer = wanted_for(mapped(args, reverses ? reversed : dense_copy));
    for (Output& output : answer)
      output.tensor = reverses && output.tensor.defined() ? reversed(output.tensor) : output.tensor;
    return answer;
  };
  memory_.use(is_second ? Poison::Unset : Poison::OtherUnset);
  Answer wanted;
  try {
    wanted = answer_for(made.args);
  } catch (const End& end) {
    if (!may_rearrange || end.status == Outcome::Status::Failed) throw;
    wanted = wanted_for(made.args);  // It may take only other strides.
  }
  // With no reference, the kernel may have a generator of its own.
  const bool is_random = drew_numbers_ || (is_own && subject.op.has_tag("nondeterministic_seeded"));
  if (subject.against) {
    // An `out` of another shape or dtype than the result makes no call of the reference.
    for (std::size_t i = 0, next = 0; i < inputs.size() && next < wanted.size(); ++i) {
      if (!made.operands[i].is_written || !wanted[next].tensor.defined()) continue;
      if (type_text(inputs[i]) != type_text(wanted[next++].tensor))
        throw End{Outcome::Status::Invalid,
                  {"", fmt::format("its result does not fit {}", made.operands[i].name)}};
    }
  }

  memory_.use(is_second ? Poison::OtherUnset : Poison::Unset);
  try {
    results = call_kernel(
        placed, uses_contracts_ && !is_second && largest_in(made.args) <= max_elements_under_contracts);
  } catch (End& end) {
    if (end.status != Outcome::Status::Refused) throw;
    const std::string message = end.mismatch.message;
    if (subject.is_override) {
      require(Mismatch{"error",
                       "it refuses a call that worked without it: " + message +
                           "\n  Give it a predicate, `.when`, so that such calls go to the kernel beneath."});
    }
    // Of a guess that is not the first, an inner call may be its way to check the shapes.
    const bool is_meant = subject.sources.kind != Sources::Kind::Schema || spec.source == 0;
    if (!is_own && is_meant && is_from_inner_call(message, subject.op))
      require(Mismatch{
          "error", "a call that it makes failed, though the reference takes these arguments: " + message});
    throw;
  }
  if (memory_.was_overrun()) require(Mismatch{"bounds", "it wrote just outside the memory of a tensor"});
  check_arguments(made, placed);
  for (const Tensor& result : tensors_in(results)) {
    if (result.device().type() != subject.device.type() && !inputs.empty())
      require(Mismatch{"shape", fmt::format("a result is on {}, not on {}", result.device().to_string(),
                                            subject.device.to_string())});
  }
  Answer got = answer_of(subject.op, placed, results);
  if (subject.against && wanted.size() > got.size() && !got.empty()) wanted.resize(got.size());

  const bool is_example = subject.sources.kind == Sources::Kind::Examples;
  const bool has_other_elements = is_second || spec.skips_first_call;
  const Values values =
      has_other_elements && spec.values != Values::Whole && spec.target < 0 ? Values::Fine : spec.values;
  Comparison comparison{.op = subject.against.value_or(subject.op),
                        .args = &made.args,
                        .values = values,
                        .wanted_from = !is_own         ? "the reference"
                                       : reverses      ? "a call with contiguous, reversed inputs"
                                       : may_rearrange ? "a call with contiguous inputs"
                                                       : "the same call",
                        .is_exact = values == Values::Whole ||
                                    (values == Values::AsDrawn && !is_example && !has_other_elements),
                        .is_random = is_random,
                        .is_own = is_own,
                        .may_count_positions = !is_own && !subject.has_built_in_reference(),
                        .leniency = bench_.options->tolerance,
                        .answer_for = [&](const Args& args) -> std::optional<Answer> {
                          try {
                            Answer answer = answer_for(args);
                            answer.resize(std::min(answer.size(), wanted.size()));
                            return answer;
                          } catch (const End&) {
                            return std::nullopt;
                          }
                        }};
  if (subject.against) comparison.op = subject.against->has_tag("pointwise") ? *subject.against : subject.op;
  require(compare(got, wanted, comparison));
  if (is_own && !is_second && !is_random && values == Values::Fine) {
    check_against_wide(made, got, comparison);
    check_outs_are_set(made, placed);
  }
  return got;
}

void Runner::check_arguments(const Case& made, const Args& placed) const {
  const Tensors before = tensors_in(made.args);
  const Tensors after = tensors_in(placed);
  for (std::size_t i = 0; i < before.size(); ++i) {
    const Operand& operand = made.operands[i];
    const bool is_kept = keeps_geometry({before[i]}, {after[i]});
    if (operand.is_written &&
        (!is_kept || subject_->op.has_tag("addresses_storage") || subject_->op.has_tag("inplace_view")))
      continue;
    if (!is_kept)
      require(Mismatch{
          "contract",
          fmt::format("it changed the shape or the strides of {}, which the schema says is only read",
                      operand.name)});
    const Tensor storage = dense_copy(storage_of(after[i]));
    if (have_same_bytes(storage, storage_of(before[i]))) continue;
    if (!operand.is_written && !have_same_bytes(dense_copy(after[i]), dense_copy(before[i])))
      require(Mismatch{"contract",
                       fmt::format("it wrote to {}, which the schema says is only read", operand.name)});
    if (operand.is_written)
      copy_into(make_view(storage, before[i].sizes(), before[i].strides(), before[i].storage_offset()),
                before[i]);
    if (!have_same_bytes(storage, storage_of(before[i])))
      require(Mismatch{
          "bounds", fmt::format("it wrote between the elements of {}. Is a stride ignored?", operand.name)});
  }
}

/// A kernel with no reference should at least give in one dtype about what it gives in another.
void Runner::check_against_wide(const Case& made, const Answer& got, Comparison comparison) {
  if (std::ranges::none_of(tensors_in(made.args), is_inexact, &Tensor::dtype)) return;
  const std::optional<Args> args = widened(made.args);
  std::optional<Answer> wide = args ? comparison.answer_for(*args) : std::nullopt;
  if (!wide || wide->size() != got.size()) return;
  Answer narrow;
  Answer rounded;
  for (std::size_t i = 0; i < got.size(); ++i) {
    const Tensor& own = got[i].tensor;
    const Tensor& other = (*wide)[i].tensor;
    if (!own.defined() || !other.defined() || own.sizes() != other.sizes() ||
        !is_floating_point(own.dtype()) || !is_floating_point(other.dtype()))
      return;
    narrow.push_back(got[i]);
    rounded.push_back({got[i].name, tensor_with(numbers_in(other), own.sizes(), own.dtype())});
  }
  comparison.wanted_from = "the same call in float64";
  require(compare(narrow, rounded, comparison));
}

/// With no reference, an element of `out` that is as it was is the only sign that it was passed over.
void Runner::check_outs_are_set(const Case& first, const Args& placed) const {
  const Tensors before = tensors_in(first.args);
  const Tensors after = tensors_in(placed);
  for (std::size_t i = 0; i < before.size(); ++i) {
    const bool is_fine =
        precision_of(before[i].dtype()).epsilon < 1e-6 && is_floating_point(before[i].dtype());
    if (!first.operands[i].is_out || (i > 0 && before[i].is_same(before[0])) || !is_fine ||
        before[i].numel() > 1000 || before[i].sizes() != after[i].sizes() ||
        std::ranges::any_of(
            before, [](const Tensor& tensor) { return !is_inexact(tensor.dtype()) || tensor.numel() == 0; }))
      continue;
    const Numbers old = numbers_in(dense_copy(before[i]));
    const Numbers now = numbers_in(dense_copy(after[i]));
    const auto same = std::ranges::mismatch(old, now, std::not_equal_to()).in1;
    if (same != old.end())
      require(Mismatch{"unwritten",
                       fmt::format("element {} of {} was never written",
                                   index_text(before[i], same - old.begin()), first.operands[i].name)});
  }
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
