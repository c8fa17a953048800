#include "graph/replayer.h"

#include <algorithm>
#include <mutex>

#include <opyard/detail/built_in_stamp.h>
#include <opyard/detail/fail.h>
#include <opyard/registry/lookup.h>
#include <opyard/tensor/memory.h>

#include "graph/buffers.h"
#include "graph/frame.h"
#include "layers/tracer/hooks.h"

namespace opyard::detail::tracer {
namespace {

bool is_meta(Device device) { return device.type() == DeviceType::Meta; }

/// A tensor turns "the current device" into the one that it is now.
Device resolved(Device device) { return make_tensor({0}, ScalarType::Float32, device).device(); }

/// Replaces each output that shares memory with one of `kept` by a copy.
void copy_shared(std::vector<Tensor>& outputs, TensorList kept) {
  const auto storage_of = [](const Tensor& tensor) { return TensorAccess::checked(tensor).storage; };
  std::vector<std::pair<StorageImpl*, Tensor*>> by_storage;
  by_storage.reserve(outputs.size());
  for (Tensor& output : outputs) by_storage.emplace_back(storage_of(output), &output);
  std::ranges::sort(by_storage);
  for (const Tensor& tensor : kept) {
    for (const auto& [storage, output] : std::ranges::equal_range(by_storage, storage_of(tensor), {},
                                                                  &std::pair<StorageImpl*, Tensor*>::first))
      *output = call("aten::clone", {*output}).to<Tensor>();
  }
}

}  // namespace

Device device_of(TensorList inputs) {
  const auto found = std::ranges::find_if(inputs, [](const Tensor& x) { return !x.device().is_cpu(); });
  return found == inputs.end() ? Device() : found->device();
}

Replayer::Replayer(Program program) : program_(std::move(program)) {
  if (std::ranges::none_of(program_.buffers, &Buffer::is_state)) return;
  for (const Buffer& buffer : program_.buffers) is_state_.push_back(buffer.is_state);
}

const Placement& Replayer::placed_on(Device device) const {
  const std::lock_guard lock(placing_);
  const auto found = std::ranges::find(placements_, device, &Placement::device);
  if (found != placements_.end()) return *found;

  Placement placement{.device = device, .is_own = std::vector<bool>(program_.buffers.size())};
  for (const Buffer& buffer : program_.buffers) {
    const Device target = is_meta(device) ? device : buffer.device.value_or(device);
    if (is_meta(buffer.data.device()) && !is_meta(target)) {
      fail<ArgumentError>(
          "constant '{}' of the graph was traced on meta, so it has no data for a replay on {}", buffer.name,
          device.to_string());
    }
    placement.buffers.push_back(buffer.data.device() == target ? buffer.data : copy_to(buffer.data, target));
  }
  for (const Constant& constant : program_.constants) {
    placement.constants.push_back(
        constant_in(placement.buffers[constant.buffer], program_.variables[constant.variable].geometry));
  }
  const DeferFork whole;
  return placements_.emplace_back(std::move(placement));
}

void Replayer::take_copies(Placement& placement, const std::vector<bool>& wanted) const {
  program_.check_mapping();
  Placement changed = placement;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (!wanted[i] || placement.is_own[i]) continue;
    changed.buffers[i] = copy_to(placement.buffers[i], placement.buffers[i].device());
    changed.is_own[i] = true;
  }
  for (std::size_t i = 0; i < program_.constants.size(); ++i) {
    const Constant& constant = program_.constants[i];
    if (changed.is_own[constant.buffer] == placement.is_own[constant.buffer]) continue;
    // With no base, each can be a leaf of its own.
    changed.constants[i] = make_alias(
        constant_in(changed.buffers[constant.buffer], program_.variables[constant.variable].geometry));
  }
  placement = std::move(changed);
}

Placement Replayer::start_of_state(Device device) const {
  program_.check_mapping();
  Placement placement = placed_on(resolved(device));
  take_copies(placement, is_state_);
  return placement;
}

State& Replayer::own_state(Device device) const {
  const std::lock_guard lock(placing_);
  const auto found = std::ranges::find(own_states_, device, &State::device);
  if (found != own_states_.end()) return *found;
  Placement start = start_of_state(device);
  const DeferFork whole;
  return own_states_.emplace_back(std::move(start));
}

std::vector<Tensor> Replayer::run(TensorList inputs, std::optional<Device> device) const {
  const std::vector<Tensor> accepted = input_check_.accept(inputs);
  program_.check_mapping();
  const Device place = device ? resolved(*device) : device_of(inputs);
  if (is_state_.empty()) return replay(accepted, placed_on(place));
  State& state = own_state(place);
  const std::lock_guard lock(state.mutex);
  return replay(accepted, state.placement);
}

std::vector<Tensor> Replayer::run(TensorList inputs, State& state) const {
  const std::vector<Tensor> accepted = input_check_.accept(inputs);
  program_.check_mapping();
  const std::lock_guard lock(state.mutex);
  return replay(accepted, state.placement);
}

const OptimizedBody* Replayer::optimized_for(TensorList accepted, const Placement& placement) const {
  if (!program_.exported || !placement.device.is_cpu() || this_thread.apply(dense_keys(0)) != dense_keys(0) ||
      !std::ranges::all_of(accepted, is_plain_cpu) || !std::ranges::all_of(placement.constants, is_plain_cpu))
    return nullptr;
  for (std::size_t i = 0; i < placement.is_own.size(); ++i) {
    if (placement.is_own[i] && !program_.buffers[i].is_state) return nullptr;  // The user may change it.
  }
  const std::optional<std::uint64_t> stamp = built_in_stamp();
  if (!stamp) return nullptr;
  // Acquire and release: the body is complete before another thread uses it.
  if (is_optimized_.load(std::memory_order_acquire)) return optimized_.get();

  const std::lock_guard lock(optimizing_);
  if (is_optimized_.load(std::memory_order_relaxed)) return optimized_.get();
  std::unique_ptr<const OptimizedBody> made = optimize(program_, uses_, schedule_, placement.constants);
  if (built_in_stamp() != stamp) return nullptr;  // Another's kernel may have folded a constant.
  const DeferFork whole;
  optimized_ = std::move(made);
  is_optimized_.store(true, std::memory_order_release);
  return optimized_.get();
}

const OptimizedBody* Replayer::optimized_on_cpu() const {
  program_.check_mapping();
  return program_.exported ? optimized_for({}, placed_on(Device())) : nullptr;
}

std::vector<Tensor> Replayer::replay(TensorList accepted, const Placement& placement) const {
  const OptimizedBody* const optimized = optimized_for(accepted, placement);
  Frame frame(program_, optimized != nullptr ? optimized->schedule : schedule_, placement.device);
  for (std::size_t i = 0; i < accepted.size(); ++i) frame.values[program_.body.inputs[i]] = accepted[i];
  set_constants(frame, placement);
  TensorList folded;
  if (optimized != nullptr) {
    for (const auto& [id, value] : optimized->folded) frame.values[id] = value;
    folded = optimized->folded_memory;
  }

  frame.run();

  check_constants(placement, folded);
  std::vector<Tensor> outputs;
  outputs.reserve(program_.body.outputs.size());
  for (const Operand& output : program_.body.outputs)
    outputs.push_back(frame.values[output.variable].tensor());
  // A trace knows which constants it returns, and has them copied for each run.
  if (program_.exported) copy_shared(outputs, placement.buffers);
  if (!folded.empty()) copy_shared(outputs, folded);
  return outputs;
}

void Replayer::set_constants(Frame& frame, const Placement& placement) const {
  std::vector<Tensor> own_buffers(program_.buffers.size());
  for (std::size_t i = 0; i < program_.constants.size(); ++i) {
    const Constant& constant = program_.constants[i];
    const Tensor& shared = placement.buffers[constant.buffer];
    Tensor& own = own_buffers[constant.buffer];
    if (program_.buffers[constant.buffer].per_run && !own.defined()) {
      own = copy_to(shared, shared.device());
      note_new_constant(own);
    }
    frame.values[constant.variable] = own.defined()
                                          ? constant_in(own, program_.variables[constant.variable].geometry)
                                          : placement.constants[i];
  }
}

void Replayer::check_constants(const Placement& placement, TensorList folded) const {
  for (std::size_t i = 0; i < placement.buffers.size(); ++i) {
    if (placement.is_own[i] || placement.buffers[i].version() == 0) continue;
    fail<Error>("constant '{}' of the graph was overwritten, which no call did when it was traced",
                program_.buffers[i].name);
  }
  if (std::ranges::any_of(folded, [](const Tensor& tensor) { return tensor.version() != 0; }))
    fail<Error>("a constant that the graph had folded was overwritten, which no schema of its calls allows");
}

}  // namespace opyard::detail::tracer
