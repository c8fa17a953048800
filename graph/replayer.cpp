#include "graph/replayer.h"

#include <algorithm>
#include <mutex>

#include <opyard/detail/elements.h>
#include <opyard/detail/fail.h>
#include <opyard/tensor/memory.h>

#include "graph/buffers.h"
#include "layers/interrupt.h"
#include "layers/tracer/listener.h"
#include "layers/tracer/operators.h"

namespace opyard::detail::tracer {
namespace {

using Kind = Operand::Kind;

constexpr std::string_view sizes_advice =
    "The traced code may have read the sizes. If it did not, use with_any_sizes "
    "(call_op: --any-sizes, C: OPYARD_ANY_SIZES).";

bool is_large(const Variable& variable) {
  double count = 1;
  for (const std::int64_t size : variable.geometry.sizes) count *= static_cast<double>(size);
  return count > 1024;
}

bool is_meta(Device device) { return device.type() == DeviceType::Meta; }

}  // namespace

Device device_of(TensorList inputs) {
  const auto found = std::ranges::find_if(inputs, [](const Tensor& x) { return !x.device().is_cpu(); });
  return found == inputs.end() ? Device() : found->device();
}

/// The state of one replay.
class Replayer::Frame {
 public:
  Frame(const Replayer& replayer, Device device)
      : values(replayer.program_.variables.size()),
        program_(replayer.program_),
        device_(device),
        cells_(replayer.most_operands_),
        handles_(replayer.most_operands_),
        results_(replayer.most_results_) {}

  void run(const Call& call) {
    call_ = &call;
    cells_used_ = handles_used_ = 0;
    const std::span<const ValueView> args = make_all(call.args);
    const std::span<Value> results(results_.data(), call.results.size());
    if (call.no_grad) {
      static const KeySet autograd = key("Autograd");
      const ExcludeKeys no_grad(autograd);
      call.op.call_boxed(args, results);
    } else {
      call.op.call_boxed(args, results);
    }
    for (std::size_t i = 0; i < results.size(); ++i) take(call.results[i], std::move(results[i]));
  }

  std::vector<Value> values;  ///< By variable.

 private:
  std::span<const ValueView> make_all(const std::vector<Operand>& operands) {
    ValueView* const made = cells_.data() + std::exchange(cells_used_, cells_used_ + operands.size());
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const Operand& operand = operands[i];
      if (operand.kind == Kind::Variable) {
        made[i] = values[operand.variable];
      } else if (operand.kind == Kind::Container) {
        made[i] = make_container(operand);
      } else {
        made[i] = literal(operand);
      }
    }
    return {made, operands.size()};
  }

  ValueView make_container(const Operand& operand) {
    const std::size_t size = operand.items.size();
    if (operand.container != Tag::TensorList)
      return box_array(static_cast<opyard_tag>(operand.container), make_all(operand.items).data(), size);
    const void** const made = handles_.data() + std::exchange(handles_used_, handles_used_ + size);
    for (std::size_t i = 0; i < size; ++i)
      made[i] = detail::raw(values[operand.items[i].variable]).as.pointer;
    return box_array(OPYARD_TENSOR_LIST, made, size);
  }

  ValueView literal(const Operand& operand) const {
    if (operand.kind == Kind::ReplayDevice || (operand.literal.tag() == Tag::Device && is_meta(device_)))
      return device_;
    return operand.literal;
  }

  void take(const Operand& expected, Value&& result) {
    if (expected.kind == Kind::Variable) {
      check(program_.variables[expected.variable], result);
      values[expected.variable] = std::move(result);
    } else if (expected.kind == Kind::Container) {
      const Value container = std::move(result);
      if (container.tag() != expected.container || element_count(container) != expected.items.size()) {
        diverge(fmt::format("a list of {}", element_count(container)),
                fmt::format("one of {}", expected.items.size()), "Trace again for such inputs.");
      }
      for (std::size_t i = 0; i < expected.items.size(); ++i)
        take(expected.items[i], element_at(container, i));
    } else if (!same_literal(result, literal(expected))) {
      diverge(result.to_string(), literal(expected).to_string(),
              reads_property(call_->op)
                  ? "The traced code read that, or a library did for it. Trace again for such inputs."
                  : "The traced code may have chosen its calls by that value. Compute with tensors, or trace "
                    "again.");
    }
  }

  void check(const Variable& expected, const Value& result) const {
    if (result.tag() != (expected.object_class ? Tag::Object : Tag::Tensor))
      diverge(result.to_string(), expected.type(), "Trace again for such inputs.");
    if (expected.object_class) return;
    if (!program_.any_sizes && result.tensor().sizes() != expected.geometry.sizes)
      diverge(result.to_string(), expected.type(), sizes_advice);
    if (expected.same_as && result != values[*expected.same_as]) {
      diverge("a new tensor", "one that it had already",
              "The trace could not tell the uses of the two apart. Pass inputs with the strides that were "
              "traced, or trace again.");
    }
  }

  [[noreturn, gnu::cold]] void diverge(std::string_view got, std::string_view traced,
                                       std::string_view advice) const {
    fail<ArgumentError>("call {} of the graph, {}, gave {}, but {} when it was traced.\n  {}",
                        call_ - program_.calls.data() + 1, call_->op.name(), got, traced, advice);
  }

  const Program& program_;
  Device device_;
  const Call* call_ = nullptr;
  // The arguments of one call, and the elements of its lists. All of them borrow.
  std::vector<ValueView> cells_;
  std::vector<const void*> handles_;
  std::size_t cells_used_ = 0;
  std::size_t handles_used_ = 0;
  std::vector<Value> results_;
};

Replayer::Replayer(Program program) : program_(std::move(program)), steps_(program_.calls.size()) {
  std::vector<bool> needed_later(program_.variables.size());
  for (const VariableId id : program_.outputs) needed_later[id] = true;
  for (std::size_t i = steps_.size(); i-- > 0;) {
    const Call& call = program_.calls[i];
    Step& step = steps_[i];
    // Reading the clock would show in the time of calls that are known to be small.
    step.polls = i % 16 == 0 || program_.any_sizes || !is_built_in(call.op);
    std::size_t operands = 0;
    const auto use = [&](VariableId id) {
      if (!needed_later[id]) step.last_uses.push_back(id);
      needed_later[id] = true;
    };
    const auto visit = [&](const Operand& operand) {
      ++operands;
      if (operand.kind != Kind::Variable) return;
      step.polls |= is_large(program_.variables[operand.variable]);
      use(operand.variable);
      if (const auto& same_as = program_.variables[operand.variable].same_as) use(*same_as);
    };
    const auto writes = [](const Argument& argument) { return argument.type.writes(); };
    step.only_reads = !call.results.empty() && !reads_property(call.op) &&
                      std::ranges::none_of(call.op.schema().arguments, writes);
    for (const Operand& result : call.results) {
      result.walk([&](const Operand& part) { step.only_reads &= part.kind != Kind::Variable; });
      result.walk(visit);
    }
    for (const Operand& argument : call.args) argument.walk(visit);
    most_operands_ = std::max(most_operands_, operands);
    most_results_ = std::max(most_results_, call.results.size());
    addresses_storage_ |= addresses_storage(call.op);
  }
}

void Replayer::check_inputs(TensorList inputs) const {
  if (const std::size_t count = program_.inputs.size(); inputs.size() != count)
    fail<ArgumentError>("the graph takes {} input{}, got {}", count, count == 1 ? "" : "s", inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Variable& traced = program_.variables[program_.inputs[i]];
    const Geometry& geometry = traced.geometry;
    const Tensor& input = inputs[i];
    const auto refuse = [&](std::string_view advice) {
      fail<ArgumentError>("input '{}' of the graph was traced as {}, got {}.{}{}", traced.name, traced.type(),
                          ValueView(input).to_string(), advice.empty() ? "" : "\n  ", advice);
    };
    if (!input.defined() || input.dtype() != traced.dtype || input.sizes().size() != geometry.sizes.size())
      refuse("");
    if (!program_.any_sizes && input.sizes() != geometry.sizes) refuse(sizes_advice);
    if (addresses_storage_ &&
        (input.strides() != geometry.strides || input.storage_offset() != geometry.offset)) {
      refuse(fmt::format(
          "The graph calls as_strided or the like, so it needs the strides {} and the storage offset {}.",
          opyard::to_string(geometry.strides), geometry.offset));
    }
  }
}

const Replayer::Placement& Replayer::placed_on(Device device) const {
  const std::lock_guard lock(placing_);
  const auto found = std::ranges::find(placements_, device, &Placement::device);
  if (found != placements_.end()) return *found;

  Placement placement{device};
  for (const Buffer& buffer : program_.buffers) {
    const Device target = is_meta(device) ? device : buffer.device.value_or(device);
    if (is_meta(buffer.data.device()) && !is_meta(target)) {
      fail<ArgumentError>(
          "constant '{}' of the graph was traced on meta, so it has no data for a replay on {}", buffer.name,
          device.to_string());
    }
    placement.buffers.push_back(buffer.data.device() == target ? buffer.data : copy_to(buffer.data, target));
  }
  for (const auto& [variable, buffer] : program_.constants)
    placement.constants.push_back(
        constant_in(placement.buffers[buffer], program_.variables[variable].geometry));
  const DeferFork whole;
  return placements_.emplace_back(std::move(placement));
}

std::vector<Tensor> Replayer::run(TensorList inputs, std::optional<Device> device) const {
  check_inputs(inputs);
  // A tensor turns "the current device" into the one that it is now.
  const Placement& placement =
      placed_on(device ? make_tensor({0}, ScalarType::Float32, *device).device() : device_of(inputs));
  Frame frame(*this, placement.device);
  for (std::size_t i = 0; i < inputs.size(); ++i) frame.values[program_.inputs[i]] = inputs[i];
  std::vector<Tensor> own_buffers(program_.buffers.size());
  for (std::size_t i = 0; i < program_.constants.size(); ++i) {
    const auto& [variable, buffer] = program_.constants[i];
    const Tensor& shared = placement.buffers[buffer];
    Tensor& own = own_buffers[buffer];
    if (program_.buffers[buffer].per_run && !own.defined()) {
      own = copy_to(shared, shared.device());
      note_new_constant(own);
    }
    frame.values[variable] =
        own.defined() ? constant_in(own, program_.variables[variable].geometry) : placement.constants[i];
  }
  own_buffers.clear();

  // On meta there is no value to read. The shapes are those of any replay that gives the traced one. But a
  // trace of this replay must not lose the check.
  const bool skips_reads = is_meta(placement.device) && (this_thread.apply(0) & tracer_mask) == 0;
  Interruptible* const interruptible = Interruptible::current();
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    if (interruptible != nullptr && steps_[i].polls) interruptible->poll();
    if (!skips_reads || !steps_[i].only_reads) frame.run(program_.calls[i]);
    for (const VariableId id : steps_[i].last_uses) frame.values[id] = Value();
  }

  for (std::size_t i = 0; i < placement.buffers.size(); ++i) {
    if (placement.buffers[i].version() == 0) continue;
    fail<Error>("constant '{}' of the graph was overwritten, which no call did when it was traced",
                program_.buffers[i].name);
  }
  std::vector<Tensor> outputs;
  outputs.reserve(program_.outputs.size());
  for (const VariableId id : program_.outputs) outputs.push_back(frame.values[id].tensor());
  return outputs;
}

}  // namespace opyard::detail::tracer
