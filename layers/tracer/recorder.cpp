#include "layers/tracer/recorder.h"

#include <algorithm>

#include <opyard/layers/autograd.h>
#include <opyard/tensor/memory.h>

#include "core/base/fail.h"
#include "core/schema/type_predicates.h"
#include "core/tensor/layout.h"
#include "core/value/elements.h"
#include "layers/autograd/grad_mode.h"
#include "layers/tracer/buffers.h"
#include "layers/tracer/replayer.h"

namespace opyard::detail::tracer {
namespace {

std::string text_of(const Tensor& tensor) { return ValueView(tensor).to_string(); }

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
    program_.inputs.push_back(define(tensor, name));
    for (Memory* other : memories_.overlapping(tensor))
      other->overlaps_another = memories_.find(tensor)->overlaps_another = true;
    inputs_.push_back(tensor);
  }
  home_ = device_of(inputs_);
  for (const NamedTensor& constant : constants) {
    if (!constant.tensor.defined()) fail<ArgumentError>("trace: constant '{}' is undefined", constant.name);
    reserve_name(constant.name);
    constant_names_.try_emplace(TensorAccess::get(constant.tensor), constant);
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
  memories_.add(tensor).bind(tensor, id);
  return id;
}

VariableId Recorder::use(const Tensor& tensor) {
  Memory* const memory = memories_.find(tensor);
  if (memory == nullptr) return capture(tensor);
  if (memory->has_changed()) {
    fail<ArgumentError>(
        "{} was written by something other than a traced call, which a replay could not repeat. Write it "
        "with "
        "an operator, such as copy_.",
        text_of(tensor));
  }
  const std::optional<VariableId> known = memory->variable_of(tensor);
  return known ? *known : capture(tensor);
}

VariableId Recorder::capture(const Tensor& tensor) {
  Memory* const memory = memories_.find(tensor);
  const std::vector<Memory*> others =
      memory == nullptr ? memories_.overlapping(tensor) : std::vector<Memory*>();
  const auto varies = [&](const Memory* other) {
    return !other->buffer || (other != memory && other->written) ||
           other->pin().storage_bytes() > program_.buffers[*other->buffer].data.storage_bytes();
  };
  if ((memory != nullptr && varies(memory)) || std::ranges::any_of(others, varies)) {
    fail<ArgumentError>(
        "{} shares memory with a tensor that the trace takes or computes, but no traced call made it. Make "
        "it "
        "inside the trace with a view operator, or pass it as an input.",
        text_of(tensor));
  }
  if (!tensor.is_strided())
    fail<ArgumentError>("{} is not dense, so it cannot be a constant. Pass it as an input.", text_of(tensor));
  if (const KeySet layers = foreign_layers(tensor); layers != KeySet()) {
    fail<ArgumentError>("{} carries {}, so it cannot be a constant. Pass it as an input.", text_of(tensor),
                        layers.to_string());
  }

  const std::size_t buffer = memory != nullptr ? *memory->buffer : add_buffer(tensor, others);
  const auto named = constant_names_.find(TensorAccess::get(tensor));
  const VariableId id = define(tensor, named == constant_names_.end() ? "" : named->second.name);
  Memory& own = *memories_.find(tensor);
  own.buffer = buffer;
  for (Memory* other : others) other->overlaps_another = own.overlaps_another = true;
  program_.constants.push_back({id, buffer});
  return id;
}

std::size_t Recorder::add_buffer(const Tensor& tensor, const std::vector<Memory*>& overlapping) {
  const Tensor whole = whole_storage(tensor);
  // Tied weights that came through DLPack one by one have a storage each.
  for (const Memory* other : overlapping) {
    const Tensor twin = whole_storage(other->pin());
    if (twin.raw_data() == whole.raw_data() && twin.sizes() == whole.sizes() &&
        twin.dtype() == whole.dtype() && !other->has_changed())
      return *other->buffer;
  }
  const Device device = tensor.device();
  program_.buffers.push_back(
      {.data = copy_to(whole, device), .device = follows(device) ? std::nullopt : std::optional(device)});
  return program_.buffers.size() - 1;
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
  const VariableId id = define(tensor);
  if (!twin) return id;
  // From here on the trace cannot tell the two apart. Where a replay has two tensors, a
  // built-in operator such as `contiguous` gives them equal values, so that matters only after a write.
  const Call& call = program_.calls.back();
  if (call.op.name().starts_with("aten::") && !call.no_grad) {
    memories_.find(tensor)->returned_unchanged.emplace_back(id, *twin);
  } else {
    program_.variables[id].same_as = twin;
  }
  return id;
}

Operand Recorder::operand_of(ValueView value, bool is_result, bool written) {
  using Kind = Operand::Kind;
  if (value.tag() == Tag::Tensor) {
    if (is_result) return {.kind = Kind::Variable, .variable = define_result(value.tensor())};
    uses_.push_back({value.tensor(), use(value.tensor()), written});
    return {.kind = Kind::Variable, .variable = uses_.back().variable};
  }
  if (value.tag() == Tag::Object) {
    const Object& object = object_in(value);
    if (is_result) {
      objects_[&object] = {static_cast<VariableId>(program_.variables.size()), value};
      program_.variables.push_back({.object_class = std::string(class_name(object))});
    }
    if (const auto made = objects_.find(&object); made != objects_.end())
      return {.kind = Kind::Variable, .variable = made->second.first};
  }
  if (value.tag() == Tag::Device && follows(value.to<Device>())) return {.kind = Kind::ReplayDevice};
  if (value.tag() < Tag::TensorList) return {.literal = value};
  Operand operand{.kind = Kind::Container, .container = value.tag()};
  for (std::size_t i = 0; i < element_count(value); ++i)
    operand.items.push_back(operand_of(element_at(value, i), is_result, written));
  return operand;
}

void Recorder::begin_call(const BoxedCall& call) {
  in_call_ = true;
  memories_.sweep();
  const std::vector<Argument>& declared = call.op().schema().arguments;
  // A guard around the whole trace is not the traced code's own.
  const bool no_grad =
      !GradMode::is_enabled() && (began_with_grad_ || autograd::grad_mode_depth() > outer_grad_modes_);
  Call& recorded = program_.calls.emplace_back(Call{.op = call.op(), .no_grad = no_grad});
  for (std::size_t i = 0; i < call.args().size(); ++i) {
    const bool is_declared = i < declared.size();
    try {
      recorded.args.push_back(operand_of(call.arg(i), false, is_declared && declared[i].type.writes()));
    } catch (const ArgumentError& error) {
      fail<ArgumentError>("{} cannot be traced: argument '{}': {}", call.op().name(),
                          is_declared ? declared[i].name : "...", error.what());
    }
  }
  // With no tensor and no device a call runs on the CPU, which a replay elsewhere must know.
  for (std::size_t i = 0; uses_.empty() && i < declared.size(); ++i) {
    if (is_optional_device(declared[i].type) && call.arg(i).is_none())
      recorded.args[i] = operand_of(Device(), false);
  }
}

/// Schemas do not declare every write: `batch_norm` makes its own through another operator.
void Recorder::note_effects(const Use& used) {
  Memory* const memory = memories_.find(used.tensor);
  const Operator op = program_.calls.back().op;
  if (memory == nullptr)
    fail<ArgumentError>("{} cannot be traced: it replaced a tensor's storage", op.name());
  const bool reshaped = !memory->variable_of(used.tensor);
  if (reshaped) memory->bind(used.tensor, used.variable);
  if (memory->buffer && (reshaped || addresses_storage(op))) whole_buffers_.insert(*memory->buffer);
  if (!used.declared_written && !reshaped && !memory->has_changed()) return;
  memory->accept_change();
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
    program_.calls.back().results.push_back(operand_of(result, true));
  uses_.clear();
  in_call_ = false;
}

void Recorder::fail_call(Operator op) {
  if (!failed_) failed_ = op;
  uses_.clear();
  in_call_ = false;
}

void Recorder::generate_names() {
  std::size_t number = 0;
  const auto name = [&](VariableId id, std::string_view prefix) {
    for (std::string& own = program_.variables[id].name; own.empty(); ++number) {
      std::string candidate = fmt::format("{}{}", prefix, number);
      if (!names_.contains(candidate)) own = std::move(candidate);
    }
  };
  for (const VariableId id : program_.inputs) name(id, "input");
  number = 0;
  for (const Constant& constant : program_.constants) name(constant.variable, "constant");
  number = 0;
  for (VariableId id = 0; id < program_.variables.size(); ++id) name(id, "");
}

Program Recorder::finish(TensorList outputs) {
  if (failed_) {
    fail<Error>("the trace went on after {} failed, and a replay could not tell whether it would fail again",
                failed_->name());
  }
  for (const Tensor& output : outputs) {
    try {
      program_.outputs.push_back(use(output));
    } catch (const ArgumentError& error) {
      fail<ArgumentError>("trace: output {}: {}", program_.outputs.size(), error.what());
    }
    if (const auto buffer = memories_.find(output)->buffer) program_.buffers[*buffer].per_run = true;
  }
  generate_names();
  trim_buffers(program_, whole_buffers_);
  return std::move(program_);
}

}  // namespace opyard::detail::tracer
