// The Recorder's part that turns tensors from outside the trace into constants, and holds them to that.

#include <algorithm>

#include <opyard/detail/fail.h>
#include <opyard/detail/layout.h>
#include <opyard/detail/watch.h>
#include <opyard/registry/lookup.h>
#include <opyard/tensor/memory.h>

#include "graph/buffers.h"
#include "graph/recorder.h"

namespace opyard::detail::tracer {
namespace {

/// Whether the code that was traced can come back to this memory in its next run.
bool outlives(const Memory& memory, TensorList outputs) {
  const auto is_last_handle = [&](const Tensor& output) {
    const TensorImpl& impl = TensorAccess::checked(output);
    return output.shares_storage_with(memory.pin()) && impl.owners.total() == 1 &&
           (impl.base == nullptr || impl.base->owners.total() == TensorImpl::view_weight);
  };
  return memory.other_owners() > (std::ranges::any_of(outputs, is_last_handle) ? 1U : 0U);
}

void restore(const Memory& memory, const Tensor& earlier) {
  const AccessScope ignored(Access::Ignored);
  ++storage_of(memory.pin()).version;
  copy_into(make_view_as(memory.pin(), earlier.dtype(), earlier.sizes(), {1}, 0), earlier);
}

}  // namespace

void Recorder::note_new_constant(const Tensor& tensor) { memories_.add(tensor, Origin::NewConstant); }

void Recorder::note_frozen(const Tensor& tensor) {
  memories_.add(tensor, Origin::Result, "another trace").dependence = Dependence::Varying;
}

VariableId Recorder::capture(const Tensor& tensor) {
  const Memory* const memory = memories_.find(tensor);
  const bool is_first = memory == nullptr || (memory->is_constant() && !memory->buffer);
  const std::vector<Memory*> others = is_first ? memories_.overlapping(tensor) : std::vector<Memory*>();
  const auto may_differ = [&](const Memory* other) {
    return !other->buffer || (other != memory && other->written) ||
           other->pin().storage_bytes() > program_.buffers[*other->buffer].data.storage_bytes();
  };
  if ((!is_first && may_differ(memory)) || std::ranges::any_of(others, may_differ)) {
    fail<ArgumentError>(
        "{} shares memory with a tensor that the trace takes or computes, but no traced call made it. Make "
        "it inside the trace with a view operator, or pass it as an input.",
        text_of(tensor));
  }
  if (!is_first && program_.buffers[*memory->buffer].data.dtype() != tensor.dtype()) {
    fail<ArgumentError>(
        "{} shares memory with a constant of another dtype. Make the view inside the trace, or pass it as an "
        "input.",
        text_of(tensor));
  }
  if (!tensor.is_strided())
    fail<ArgumentError>("{} is not dense, so it cannot be a constant. Pass it as an input.", text_of(tensor));
  if (const KeySet layers = foreign_layers(tensor); layers != KeySet()) {
    fail<ArgumentError>("{} carries {}, so it cannot be a constant. Pass it as an input.", text_of(tensor),
                        layers.to_string());
  }

  Memory& own = memories_.add(tensor, Origin::Constant);
  if (is_first) {
    // A constant with a name has had its fingerprint since the trace began.
    if (memory == nullptr || own.origin == Origin::NewConstant) own.take_fingerprint();
    own.buffer = add_buffer(tensor, others);
  }
  const auto named = constant_names_.find(TensorAccess::get(tensor));
  const VariableId id = define(tensor, named == constant_names_.end() ? "" : named->second.name);
  for (Memory* other : others) other->overlaps_another = own.overlaps_another = true;
  program_.constants.push_back({id, *own.buffer});
  return id;
}

std::size_t Recorder::add_buffer(const Tensor& tensor, const std::vector<Memory*>& overlapping) {
  const Tensor whole = whole_storage(tensor);
  // Tied weights that came through DLPack one by one have a storage each.
  for (Memory* other : overlapping) {
    const Tensor twin = whole_storage(other->pin());
    if (address_of(twin) == address_of(whole) && twin.sizes() == whole.sizes() &&
        twin.dtype() == whole.dtype() && !other->was_changed())
      return *other->buffer;
  }
  if (may_vary_in_any_trace(tensor)) frozen_buffers_.push_back(program_.buffers.size());
  const Device device = tensor.device();
  const AccessScope ignored(Access::Ignored);
  program_.buffers.push_back(
      {.data = copy_to(whole, device), .device = follows(device) ? std::nullopt : std::optional(device)});
  return program_.buffers.size() - 1;
}

/// After `x.cpu()` a replay computes on the CPU, and the constants that the call has brought must stay there.
void Recorder::place_constants(std::size_t first_buffer) {
  const std::vector<Operand>& args = program_.body.calls.back().args;
  const bool meets_placed =
      std::ranges::any_of(uses_, [&](const Use& used) { return placed_.contains(used.variable); });
  const auto names_device = [](const Operand& operand) { return operand.literal.tag() == Tag::Device; };
  is_placed_ = (meets_placed || std::ranges::any_of(args, names_device)) &&
               std::ranges::count(args, Operand::Kind::ReplayDevice, &Operand::kind) == 0;
  if (!meets_placed) return;
  for (Buffer& buffer : std::span(program_.buffers).subspan(first_buffer))
    buffer.device = buffer.data.device();
}

/// The code has read elements that are probably the same in every run, so each replay makes sure of that.
void Recorder::check_presumed(Memory& memory) {
  if (memory.dependence != Dependence::Presumed || !memory.was_accessed.exchange(false)) return;
  for (const auto& [tensor, binding] : memory.bindings()) {
    const auto& [variable, geometry] = binding;
    const Tensor seen = [&] {
      const AccessScope ignored(Access::Ignored);
      return copy_to(make_view_as(memory.pin(), program_.variables[variable].dtype, geometry.sizes,
                                  geometry.strides, geometry.offset),
                     memory.pin().device());
    }();
    checks_.push_back({.op = find_operator("aten::equal"),
                       .args = {Operand::of(variable), Operand::of(capture(seen))},
                       .results = {{.literal = true}}});
  }
}

std::string Recorder::name_of(const Memory& memory) const {
  auto first = static_cast<VariableId>(program_.variables.size());
  for (const auto& [tensor, binding] : memory.bindings()) first = std::min(first, binding.first);
  const auto over_buffer = std::ranges::find(program_.constants, memory.buffer, &Constant::buffer);
  const Variable& variable =
      program_.variables[over_buffer == program_.constants.end() ? first : over_buffer->variable];
  return fmt::format("'{}' ({})", variable.name, variable.type());
}

/// Inputs and constants are the caller's, so what the code did to them must be what a replay does.
void Recorder::check_outside_memory(TensorList outputs) {
  const Memory* changed = nullptr;
  std::vector<const Memory*> state;
  for (auto& [storage, memory] : memories_) {
    const bool is_outside_constant = memory.origin == Origin::Constant && memory.buffer;
    if (!is_outside_constant && memory.origin != Origin::Input) continue;
    const bool lasts = outlives(memory, outputs);
    if (lasts && memory.was_changed()) changed = &memory;
    if (is_outside_constant && memory.written && memory.holds_state && (lasts || memory.is_blob()))
      state.push_back(&memory);
  }
  if (changed != nullptr) {
    fail<ArgumentError>(
        "trace: {} was written by something other than a traced call, which a replay could not repeat. Write "
        "it with an operator, such as copy_.",
        name_of(*changed));
  }
  if (state.empty()) return;
  for (const Memory* memory : state) {
    // A blob that no tensor is over may have been freed.
    if (memory->other_owners() > 0) restore(*memory, program_.buffers[*memory->buffer].data);
  }
  fail<ArgumentError>(
      "trace: the code updates the constant {}, and a graph keeps no state between its runs. Pass that "
      "tensor as an input, which each replay then updates, or write to a clone of it.",
      name_of(**std::ranges::min_element(state, {}, &Memory::buffer)));
}

}  // namespace opyard::detail::tracer
