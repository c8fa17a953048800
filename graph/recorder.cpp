#include "graph/recorder.h"

#include <algorithm>
#include <iterator>

#include <opyard/detail/elements.h>
#include <opyard/detail/fail.h>
#include <opyard/detail/type_predicates.h>
#include <opyard/layers/autograd.h>
#include <opyard/registry/lookup.h>

#include "graph/buffers.h"
#include "graph/replayer.h"
#include "layers/autograd/grad_mode.h"
#include "layers/tracer/operators.h"

namespace opyard::detail::tracer {
namespace {

bool fills_storage(const Tensor& tensor) {
  return tensor.numel() * element_size(tensor.dtype()) == tensor.storage_bytes();
}

}  // namespace

Recorder::Recorder(const std::vector<NamedTensor>& inputs, const std::vector<NamedTensor>& constants)
    : began_with_grad_(GradMode::is_enabled()), outer_grad_modes_(autograd::grad_mode_depth()) {
  for (const auto& [name, tensor] : inputs) {
    const std::size_t index = inputs_.size();
    if (!tensor.defined()) fail<ArgumentError>("trace: input {} is undefined", index);
    if (const Memory* memory = memories_.find(tensor); memory != nullptr && memory->variable_of(tensor)) {
      fail<ArgumentError>(
          "trace: inputs {} and {} are one tensor, so their uses cannot be told apart. Pass a clone.",
          *memory->variable_of(tensor), index);
    }
    reserve_name(name);
    Memory& memory = memories_.add(tensor, Origin::Input);
    if (memory.is_exported()) {
      fail<ArgumentError>(
          "trace: input {} is shared through NumPy or DLPack, where the trace could not see it being read. "
          "Pass a clone, or release the array first.",
          index);
    }
    memory.dependence = Dependence::Varying;
    memory.take_fingerprint();
    program_.body.inputs.push_back(define(tensor, name));
    for (Memory* other : memories_.overlapping(tensor))
      other->overlaps_another = memory.overlaps_another = true;
    inputs_.push_back(tensor);
  }
  home_ = device_of(inputs_);
  for (const NamedTensor& constant : constants) {
    if (!constant.tensor.defined()) fail<ArgumentError>("trace: constant '{}' is undefined", constant.name);
    reserve_name(constant.name);
    constant_names_.try_emplace(TensorAccess::get(constant.tensor), constant);
    if (memories_.find(constant.tensor) == nullptr)
      memories_.add(constant.tensor, Origin::Constant).take_fingerprint();
  }
}

void Recorder::reserve_name(const std::string& name) {
  if (name.empty()) return;
  check_name(name);
  if (!names_.insert(name).second) fail<ArgumentError>("trace: the name '{}' is given twice", name);
}

bool Recorder::follows(Device device) const { return device == home_ || device == Device(home_.type()); }

VariableId Recorder::define(const Tensor& tensor, std::string name) {
  const auto id = static_cast<VariableId>(program_.variables.size());
  program_.variables.push_back(
      {.name = std::move(name), .dtype = tensor.dtype(), .geometry = Geometry::of(tensor)});
  memories_.find(tensor)->bind(tensor, id);
  return id;
}

VariableId Recorder::use(const Tensor& tensor, bool reads_part) {
  Memory* const memory = memories_.find(tensor);
  if (memory == nullptr) return capture(tensor);
  const bool is_unused_and_new = memory->origin == Origin::NewConstant && !memory->buffer;
  if (!is_unused_and_new && memory->was_changed(tensor, reads_part)) {
    fail<ArgumentError>(
        "{} was written by something other than a traced call, which a replay could not repeat. Write it "
        "with an operator, such as copy_.",
        text_of(tensor));
  }
  check_presumed(*memory);
  const std::optional<VariableId> known = memory->variable_of(tensor);
  return known ? *known : capture(tensor);
}

void Recorder::refuse_stray_access() {
  const std::optional<StrayAccess> stray = memories_.log().stray();
  if (!stray) return;
  const std::string what = stray->source.empty()
                               ? "an input, or of a tensor that was written from one,"
                               : fmt::format("a tensor that {} made and that varies", stray->source);
  fail<ArgumentError>(
      "the elements of {} were read or written by something other than a traced call, so every replay "
      "would use this run's values.\n  {}",
      what,
      stray->on_other_thread
          ? "Another thread did so. Make those calls on the thread that traces, or give the other a clone."
          : "A trace cannot follow a data pointer, copy_to, tolist, NumPy or DLPack. Use operators, or put "
            "that code in a kernel that takes the tensor as an argument.");
}

Dependence Recorder::dependence_of(const Tensor& tensor) {
  const Memory* const memory = memories_.find(tensor);
  return memory == nullptr ? Dependence::Fixed : memory->dependence.load();
}

void Recorder::note_new_generator(const Generator& generator) {
  Operand result = operand_of(Value(generator), true);
  program_.body.calls.push_back({.op = find_operator("opyard_trace::generator"),
                                 .args = {{.literal = static_cast<std::int64_t>(generator.seed())}},
                                 .results = {std::move(result)}});
}

void Recorder::note_read(const Tensor& tensor, Property property, std::int64_t dim) {
  if (dependence_of(tensor) == Dependence::Fixed) return;
  const std::optional<VariableId> variable = memories_.find(tensor)->variable_of(tensor);
  if (!variable || !reads_.emplace(*variable, property, dim).second) return;
  Call check{.op = reader_of(property), .args = {Operand::of(*variable)}};
  Value& expected = check.results.emplace_back().literal;
  switch (property) {
    case Property::Size:
      check.args.push_back({.literal = dim});
      expected = tensor.size(dim);
      break;
    case Property::Strides: expected = tensor.strides(); break;
    case Property::StorageOffset: expected = tensor.storage_offset(); break;
    case Property::IsContiguous: expected = tensor.is_contiguous(); break;
  }
  program_.body.calls.push_back(std::move(check));
}

/// The argument or the earlier result that this result is, unless the schema says that it must be.
std::optional<VariableId> Recorder::twin_of(const Tensor& result) {
  const Memory* const memory = memories_.find(result);
  const std::optional<VariableId> known = memory == nullptr ? std::nullopt : memory->variable_of(result);
  if (!known || *known >= first_result_) return known;
  const auto given = std::ranges::find(uses_, *known, &Use::variable);
  return given != uses_.end() && !given->declared_written ? known : std::nullopt;
}

VariableId Recorder::define_result(const Tensor& tensor) {
  const std::optional<VariableId> twin = twin_of(tensor);
  const Call& call = program_.body.calls.back();
  const Memory* const known = memories_.find(tensor);
  if (known == nullptr || (known->is_constant() && !known->buffer)) {
    Memory& memory = memories_.add(tensor, Origin::Result, call.name());
    memory.origin = Origin::Result;
    memory.dependence = dependence_;
    // To any other there is no way but to ask for its data, which is refused.
    if (dependence_ != Dependence::Varying || known != nullptr || memory.is_blob() || memory.is_exported())
      memory.take_fingerprint();
  }
  const VariableId id = define(tensor);
  if (is_placed_) placed_.insert(id);
  if (!twin) return id;
  // From here on the trace cannot tell the two apart. Where a replay has two tensors, a
  // built-in operator such as `contiguous` gives them equal values, so that matters only after a write.
  if (is_built_in(call.op.value()) && !call.no_grad) {
    memories_.find(tensor)->returned_unchanged.emplace_back(id, *twin);
  } else {
    program_.variables[id].same_as = twin;
  }
  return id;
}

Operand Recorder::operand_of(ValueView value, bool is_result, bool written) {
  using Kind = Operand::Kind;
  if (value.tag() == Tag::Tensor) {
    if (is_result) return Operand::of(define_result(value.tensor()));
    const VariableId variable = use(value.tensor(), touches_part(program_.body.calls.back().op.value()));
    uses_.push_back({value.tensor(), variable, written, memories_.find(value.tensor())});
    return Operand::of(uses_.back().variable);
  }
  if (value.tag() == Tag::Object) {
    const Object& object = object_in(value);
    if (!is_result) {
      dependence_ = Dependence::Varying;  // It may have state.
      memories_.log().has_opaque_argument = true;
    }
    if (is_result) {
      objects_[&object] = {static_cast<VariableId>(program_.variables.size()), value};
      program_.variables.push_back({.tag = Tag::Object, .object_class = std::string(class_name(object))});
    }
    if (const auto made = objects_.find(&object); made != objects_.end())
      return Operand::of(made->second.first);
  }
  if (value.tag() == Tag::Device && follows(value.to<Device>()) && !FixedDevices::are_on())
    return {.kind = Kind::ReplayDevice};
  if (!value.is_in(tag_sets::nested)) return {.literal = value};
  Operand operand{.kind = Kind::Container, .container = value.tag()};
  for (std::size_t i = 0; i < element_count(value); ++i)
    operand.items.push_back(operand_of(element_at(value, i), is_result, written));
  return operand;
}

void Recorder::begin_call(const BoxedCall& call) {
  in_call_ = true;
  dependence_ = Dependence::Fixed;
  runs_plugins_ = false;
  if (accesses_files(call.op())) {
    fail<ArgumentError>(
        "{} cannot be traced, since a graph may not open files. Call it first, and use its result as a "
        "constant or an input.",
        call.op().name());
  }
  refuse_stray_access();
  memories_.sweep();
  const std::size_t first_buffer = program_.buffers.size();
  const std::vector<Argument>& declared = call.op().schema().arguments;
  // A guard around the whole trace is not the traced code's own.
  const bool no_grad =
      !GradMode::is_enabled() && (began_with_grad_ || autograd::grad_mode_depth() > outer_grad_modes_);
  Call& recorded = program_.body.calls.emplace_back(Call{.op = call.op(), .no_grad = no_grad});
  for (std::size_t i = 0; i < call.args().size(); ++i) {
    const bool is_declared = i < declared.size();
    const std::size_t first_use = uses_.size();
    try {
      recorded.args.push_back(operand_of(call.arg(i), false, is_declared && declared[i].type.writes()));
    } catch (const ArgumentError& error) {
      fail<ArgumentError>("{} cannot be traced: argument '{}': {}", call.op().name(),
                          is_declared ? declared[i].name : "...", error.what());
    }
    for (Use& used : std::span(uses_).subspan(first_use))
      used.is_overwritten = is_declared && overwrites(call.op(), declared[i]);
  }
  // With no tensor and no device a call runs on the CPU, which a replay elsewhere must know.
  for (std::size_t i = 0; uses_.empty() && i < declared.size(); ++i) {
    if (is_optional_device(declared[i].type) && call.arg(i).is_none())
      recorded.args[i] = operand_of(Device(), false);
  }
  place_constants(first_buffer);
  program_.body.calls.insert(std::prev(program_.body.calls.end()), checks_.begin(), checks_.end());
  checks_.clear();

  for (const Use& used : uses_) {
    Memory& memory = *memories_.find(used.tensor);
    memory.is_argument = true;
    if (!used.tensor.is_strided()) memories_.log().has_opaque_argument = true;
    if (!used.is_overwritten) dependence_ = std::max(dependence_, memory.dependence.load());
    const bool is_replaced = used.is_overwritten && fills_storage(used.tensor);
    memory.holds_state |= !memory.written && !is_replaced;
  }
}

void Recorder::note_call(const BoxedCall& call) {
  const bool is_own = is_built_in(call.op());
  runs_plugins_ |= !is_own || (KeyAccess::bits(call.keys()) & ~built_in_bits) != 0;
  if (!is_own) dependence_ = std::max(dependence_, Dependence::Presumed);
  if (draws_numbers(call.op())) dependence_ = Dependence::Varying;
}

/// Schemas do not declare every write: `batch_norm` makes its own through another operator.
void Recorder::note_effects(const Use& used) {
  Memory* const memory = memories_.find(used.tensor);
  const Operator op = program_.body.calls.back().op.value();
  if (memory != used.memory)
    fail<ArgumentError>("{} cannot be traced: it replaced a tensor's storage", op.name());
  const bool reshaped = !memory->variable_of(used.tensor);
  if (reshaped) memory->bind(used.tensor, used.variable);
  if (memory->buffer && (reshaped || addresses_storage(op))) whole_buffers_.insert(*memory->buffer);
  const bool is_known_write = used.declared_written || reshaped || memory->version_changed();
  if (!is_known_write && (is_built_in(op) || !memory->was_changed(used.tensor, touches_part(op)))) return;
  if (dependence_ != Dependence::Fixed && (memory->pointer_taken || memory->is_exported())) {
    fail<ArgumentError>(
        "{} cannot be traced: it wrote values that vary to {}, which the code can read unseen through a "
        "pointer or an array that it has. Write to a clone.",
        op.name(), text_of(used.tensor));
  }
  memory->dependence = std::max(dependence_, memory->dependence.load());
  memory->accept_write(used.tensor, touches_part(op));
  memory->written = true;

  if (memory->overlaps_another) {
    fail<ArgumentError>(
        "{} cannot be traced: it wrote {}, whose memory another storage of the trace has too. Make both "
        "tensors views of one.",
        op.name(), text_of(used.tensor));
  }
  if (memory->buffer) program_.buffers[*memory->buffer].per_run = true;
  const auto require_same = [&](Memory& changed) {
    for (const auto& [result, argument] : std::exchange(changed.returned_unchanged, {}))
      program_.variables[result].same_as = argument;
  };
  require_same(*memory);
  // In a replay any two inputs may share memory.
  if (std::ranges::any_of(inputs_,
                          [&](const Tensor& input) { return input.shares_storage_with(used.tensor); })) {
    for (const Tensor& input : inputs_) require_same(*memories_.find(input));
  }
}

void Recorder::end_call(BoxedCall& call) {
  for (const Use& used : uses_) note_effects(used);
  first_result_ = static_cast<VariableId>(program_.variables.size());
  for (const Value& result : call.results())
    program_.body.calls.back().results.push_back(operand_of(result, true));
  leave_call();
}

void Recorder::leave_call() {
  for (const Use& used : uses_) {
    if (Memory* const memory = memories_.find(used.tensor)) memory->is_argument = false;
  }
  memories_.log().end_call(runs_plugins_);
  uses_.clear();
  in_call_ = false;
}

void Recorder::fail_call(Operator op) {
  if (!failed_) failed_ = op;
  leave_call();
}

void Recorder::generate_names() {
  std::size_t number = 0;
  const auto name = [&](VariableId id, std::string_view prefix) {
    for (std::string& own = program_.variables[id].name; own.empty(); ++number) {
      std::string candidate = fmt::format("{}{}", prefix, number);
      if (!names_.contains(candidate)) own = std::move(candidate);
    }
  };
  for (const VariableId id : program_.body.inputs) name(id, "input");
  number = 0;
  for (const Constant& constant : program_.constants) name(constant.variable, "constant");
  number = 0;
  for (VariableId id = 0; id < program_.variables.size(); ++id) name(id, "");
}

Program Recorder::finish(TensorList outputs) {
  refuse_stray_access();
  if (failed_) {
    fail<Error>("the trace went on after {} failed, and a replay could not tell whether it would fail again",
                failed_->name());
  }
  for (const Tensor& output : outputs) {
    try {
      program_.body.outputs.push_back(Operand::of(use(output, false)));
    } catch (const ArgumentError& error) {
      fail<ArgumentError>("trace: output {}: {}", program_.body.outputs.size(), error.what());
    }
    if (const auto buffer = memories_.find(output)->buffer) program_.buffers[*buffer].per_run = true;
  }
  std::vector<Memory*> all;
  for (auto& [storage, memory] : memories_) all.push_back(&memory);
  for (Memory* memory : all) check_presumed(*memory);
  program_.body.calls.insert(program_.body.calls.end(), checks_.begin(), checks_.end());
  generate_names();
  check_outside_memory(outputs);
  trim_buffers(program_, whole_buffers_);
  for (const std::size_t buffer : frozen_buffers_) note_frozen_copy(program_.buffers[buffer].data);
  return std::move(program_);
}

}  // namespace opyard::detail::tracer
