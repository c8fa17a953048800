#include "graph/frame.h"

#include <cstring>
#include <typeinfo>

#include <absl/container/inlined_vector.h>

#include <opyard/detail/elements.h>
#include <opyard/detail/fail.h>
#include <opyard/layers/autograd.h>
#include <opyard/registry/lookup.h>

#include "graph/input_check.h"
#include "layers/tracer/listener.h"
#include "layers/tracer/operators.h"

namespace opyard::detail::tracer {
namespace {

constexpr std::size_t widest_element = 8;
constexpr std::ptrdiff_t steps_ahead = 4;

bool is_true(const Value& predicate) {
  if (predicate.tag() != Tag::Tensor) return predicate.to<Scalar>().to_bool();
  return call("aten::is_nonzero", {predicate}).to<bool>();
}

/// Throws the same class with more text. Any other may carry more than text, as one from Python does.
template <class... Errors>
void throw_extended(const Error& error, std::string_view more) {
  ((typeid(error) == typeid(Errors) ? fail<Errors>("{}{}", error.what(), more) : void()), ...);
}

}  // namespace

class Frame::Divergence : public Error {
 public:
  using Error::Error;
};

Frame::Frame(const Program& program, const Schedule& schedule, Device device)
    : values(program.variables.size()),
      program_(program),
      schedule_(schedule),
      device_(device),
      // On meta there is no value to read. The shapes are those of any replay that gives the traced one. But
      // a trace of this replay must not lose the check.
      skips_reads_(device.type() == DeviceType::Meta && (this_thread.apply(0) & tracer_mask) == 0),
      cells_(schedule.most_operands),
      elements_(schedule.most_operands * widest_element),
      results_(schedule.most_results) {}

void Frame::run_steps(const ScheduledBlock& scheduled) {
  for (auto next = scheduled.steps.begin(); next != scheduled.steps.end(); ++next) {
    const Step& step = *next;
    // Large weights flush the caches, and the kernels between two steps hide this walk from the processor.
    if (scheduled.steps.end() - next > 2 * steps_ahead) {
      __builtin_prefetch(&next[2 * steps_ahead]);
      __builtin_prefetch(schedule_.sources.data() + next[steps_ahead].first_source);
      __builtin_prefetch(schedule_.last_uses.data() + next[steps_ahead].last_uses_begin);
    }
    if (interruptible_ != nullptr && step.polls) interruptible_->poll();
    const std::span last_uses(schedule_.last_uses.data() + step.last_uses_begin,
                              step.last_uses_end - step.last_uses_begin);
    try {
      if (step.fusion != nullptr) {
        if (!step.fusion->run(values, last_uses)) continue;
        next += step.replaced;
      } else if (step.no_grad) {
        static const KeySet autograd = key("Autograd");
        const ExcludeKeys no_grad(autograd);
        run_call(*scheduled.block, step);
      } else {
        run_call(*scheduled.block, step);
      }
    } catch (const Error&) {
      locate_error(*scheduled.block, step.position);
    }
    for (const VariableId id : last_uses) values[id] = Value();
  }
}

void Frame::run_alone(std::size_t step) { run_call(program_.body, schedule_.blocks[0].steps[step]); }

[[gnu::always_inline]] inline void Frame::run_call(const Block& block, const Step& step) {
  if (skips_reads_ && step.only_reads) return;
  const std::span<const ValueView> args = make_anew(step.first_source, step.argument_count);
  if (!step.op) {
    run_other_call(block.calls[step.position], step, args);
    return;
  }
  const bool reshapes = step.may_reshape && !args[0].tensor().is_contiguous();
  const Operator op = (reshapes ? schedule_.reshape : step.op).value();
  const std::span<Value> results(results_.data(),
                                 step.result ? 1 : block.calls[step.position].results.size());
  op.call_boxed(args, results);
  if (step.result) {
    values[*step.result] = std::move(results[0]);
    return;
  }
  const Call& call = block.calls[step.position];
  for (std::size_t i = 0; i < results.size(); ++i) take(call.results[i], std::move(results[i]), call);
}

void Frame::run_other_call(const Call& call, const Step& step, std::span<const ValueView> args) {
  if (call.kind == Call::Kind::Arithmetic) {
    absl::InlinedVector<Scalar, 4> operands;
    for (const ValueView& argument : args) operands.push_back(argument.to<Scalar>());
    values[call.results[0].variable] = call.function->apply(operands);
    return;
  }
  std::vector<Value> results = run_control(call, step, {args.begin(), args.end()});
  for (std::size_t i = 0; i < results.size(); ++i) values[call.results[i].variable] = std::move(results[i]);
}

std::vector<Value> Frame::run_block(std::size_t index, std::span<const Value> inputs) {
  const ScheduledBlock& scheduled = schedule_.blocks[index];
  const Block& block = *scheduled.block;
  if (interruptible_ != nullptr) interruptible_->poll();
  for (std::size_t i = 0; i < inputs.size(); ++i) values[block.inputs[i]] = inputs[i];
  run_steps(scheduled);
  const std::span<const ValueView> made = make_anew(scheduled.first_output, block.outputs.size());
  std::vector<Value> outputs(made.begin(), made.end());
  for (const VariableId id : block.inputs) values[id] = Value();
  for (const Operand& output : block.outputs) {
    if (output.kind == Operand::Kind::Variable) values[output.variable] = Value();
  }
  return outputs;
}

std::vector<Value> Frame::run_control(const Call& call, const Step& step, std::vector<Value> args) {
  if (call.kind == Call::Kind::Scan) return run_scan(call, step, std::move(args));
  if (call.kind == Call::Kind::Cond) {
    const std::size_t chosen = is_true(args[0]) ? 0 : 1;
    return run_block(step.first_block + chosen, std::span(args).subspan(1));
  }
  bool has_run = false;
  for (; is_true(run_block(step.first_block, args)[0]); has_run = true)
    std::ranges::move(run_block(step.first_block + 1, args), args.begin());
  args.resize(call.carried);
  for (Value& result : args) {
    // Later calls may write to it, and count on its being new.
    if (!has_run && result.tag() == Tag::Tensor) result = opyard::call("aten::clone", {result});
  }
  return args;
}

std::vector<Value> Frame::run_scan(const Call& call, const Step& step, std::vector<Value> args) {
  std::vector<Value> slices;
  for (const Value& sequence : std::span(args).subspan(call.carried, call.sliced)) {
    const std::size_t length =
        element_count(slices.emplace_back(opyard::call("aten::unbind.int", {sequence})));
    if (length == 0 || length != element_count(slices[0]))
      fail<ArgumentError>("the sequences must be of one length, and not empty");
  }
  std::vector<std::vector<Tensor>> stacks(call.results.size() - call.carried);
  for (std::size_t turn = 0; turn < element_count(slices[0]); ++turn) {
    for (std::size_t i = 0; i < slices.size(); ++i) args[call.carried + i] = element_at(slices[i], turn);
    const std::vector<Value> outputs = run_block(step.first_block, args);
    std::copy_n(outputs.begin(), call.carried, args.begin());
    for (std::size_t i = 0; i < stacks.size(); ++i) stacks[i].push_back(outputs[call.carried + i].tensor());
  }
  args.resize(call.carried);
  for (const std::vector<Tensor>& parts : stacks) args.push_back(opyard::call("aten::stack", {parts}));
  return args;
}

[[gnu::always_inline]] inline std::span<const ValueView> Frame::make_anew(std::size_t first_source,
                                                                          std::size_t count) {
  cells_used_ = elements_used_ = 0;
  numbers_.clear();
  const Source* next = schedule_.sources.data() + first_source;
  return make_all(next, count);
}

[[gnu::always_inline]] inline std::span<const ValueView> Frame::make_all(const Source*& next,
                                                                         std::size_t count) {
  ValueView* const made = cells_.data() + std::exchange(cells_used_, cells_used_ + count);
  for (std::size_t i = 0; i < count; ++i) made[i] = make(next);
  return {made, count};
}

[[gnu::always_inline]] inline ValueView Frame::make(const Source*& next) {
  const Source& source = *next++;
  if (source.kind == Source::Kind::Variable) return values[source.number];
  return source.kind == Source::Kind::Literal ? source.literal : make_other(source, next);
}

ValueView Frame::make_other(const Source& source, const Source*& next) {
  if (source.kind == Source::Kind::Container) return make_container(source, next);
  if (source.kind == Source::Kind::NumberAsTensor) {
    const auto number = make(next).to<Scalar>();
    note_new_constant(numbers_.emplace_back(tensor_of_number(number, source.literal.to<ScalarType>())));
    return numbers_.back();
  }
  const bool follows = source.kind == Source::Kind::ReplayDevice || device_.type() == DeviceType::Meta;
  return follows ? ValueView(device_) : source.literal;
}

ValueView Frame::make_container(const Source& source, const Source*& next) {
  const std::size_t size = source.number;
  const auto tag = static_cast<opyard_tag>(source.container);
  const Tag element = element_tag(source.container);
  if (element == Tag::None) return box_array(tag, make_all(next, size).data(), size);
  std::byte* const made =
      elements_.data() + std::exchange(elements_used_, elements_used_ + (size * widest_element));
  for (std::size_t i = 0; i < size; ++i) {
    const ValueView item = make(next);
    if (item.tag() != element)
      fail<ArgumentError>("{} is not of the type of the list that has it", item.to_string());
    if (element == Tag::Bool) {
      made[i] = static_cast<std::byte>(item.to<bool>());
    } else {
      std::memcpy(made + (i * widest_element), &detail::raw(item).as, widest_element);
    }
  }
  return box_array(tag, made, size);
}

[[gnu::always_inline]] inline ValueView Frame::literal(const Operand& operand) const {
  const bool follows = operand.kind == Operand::Kind::ReplayDevice ||
                       (operand.literal.tag() == Tag::Device && device_.type() == DeviceType::Meta);
  return follows ? ValueView(device_) : ValueView(operand.literal);
}

void Frame::take(const Operand& expected, Value&& result, const Call& call) {
  if (expected.kind == Operand::Kind::Variable) {
    const Variable& variable = program_.variables[expected.variable];
    if (!program_.exported) {
      check(variable, result);  // An exported program has its checks among its calls.
    } else if (!variable.geometry.strides.empty()) {
      const MemoryOrder order(variable.geometry);
      const Tensor& tensor = result.tensor();
      if (!order.holds_for(tensor) || tensor.storage_offset() != 0) result = order.copy_of(tensor);
    }
    values[expected.variable] = std::move(result);
  } else if (expected.kind == Operand::Kind::Container) {
    const Value container = std::move(result);
    if (container.tag() != expected.container || element_count(container) != expected.items.size()) {
      diverge(fmt::format("a list of {}", element_count(container)),
              fmt::format("one of {}", expected.items.size()),
              program_.exported ? "Export again for such inputs." : "Trace again for such inputs.");
    }
    for (std::size_t i = 0; i < expected.items.size(); ++i)
      take(expected.items[i], element_at(container, i), call);
  } else if (!same_literal(result, literal(expected))) {
    diverge(result.to_string(), literal(expected).to_string(),
            reads_property(call.op.value())
                ? "The traced code read that, or a library did for it. Trace again for such inputs."
                : "The traced code may have chosen its calls by that value. Compute with tensors, or trace "
                  "again.");
  }
}

[[gnu::always_inline]] inline void Frame::check(const Variable& expected, const Value& result) const {
  if (result.tag() != expected.tag)
    diverge(result.to_string(), expected.type(), "Trace again for such inputs.");
  if (expected.tag != Tag::Tensor) return;
  if (!program_.any_sizes && result.tensor().sizes() != expected.geometry.sizes)
    diverge(result.to_string(), expected.type(), sizes_advice);
  if (expected.same_as && result != values[*expected.same_as]) {
    diverge("a new tensor", "one that it had already",
            "The trace could not tell the uses of the two apart. Pass inputs with the strides that were "
            "traced, or trace again.");
  }
}

void Frame::diverge(std::string_view got, std::string_view recorded, std::string_view advice) const {
  fail<Divergence>("gave {}, but {} when it was {}.\n  {}", got, recorded,
                   program_.exported ? "exported" : "traced", advice);
}

void Frame::locate_error(const Block& block, std::size_t position) const {
  const Call& call = block.calls[position];
  const bool names_result =
      program_.exported && !call.results.empty() && call.results[0].kind == Operand::Kind::Variable;
  const std::string place = fmt::format(
      "call {} of {}, {}{}{}", position + 1, &block == &program_.body ? "the graph" : "a block",
      names_result ? fmt::format("%{} = ", program_.variables[call.results[0].variable].name) : "",
      call.name(), call.module.empty() ? "" : fmt::format(", in the module '{}'", call.module));
  try {
    throw;
  } catch (const Divergence& error) {
    fail<ArgumentError>("{}, {}", place, error.what());
  } catch (const Error& error) {
    throw_extended<Error, ArgumentError, DispatchError, LookupError, GradientError>(error, "\n  In " + place);
    throw;
  }
}

}  // namespace opyard::detail::tracer
