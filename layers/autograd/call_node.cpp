#include "layers/autograd/call_node.h"

#include <algorithm>
#include <mutex>

#include <opyard/detail/fail.h>
#include <opyard/layers/autograd.h>
#include <opyard/schema/schema.h>
#include <opyard/value/leaves.h>

#include "layers/autograd/history.h"
#include "layers/autograd/operators.h"
#include "layers/autograd/read_watch.h"
#include "layers/autograd/saved_tensor.h"

namespace opyard {

using autograd::CallNode;
using autograd::Input;
using autograd::ResultNumbers;
using detail::fail;

struct detail::RecordedState {
  // These take an output, or a constant of ResultNumbers.
  bool has_grad(std::uint32_t output);
  Tensor grad(std::uint32_t output);
  Tensor result(std::uint32_t output, std::size_t number) const;

  CallNode& node;
  const autograd::Step& step;
  absl::InlinedVector<bool, 8> asked;        ///< For each output, whether a formula asked for its gradient.
  absl::InlinedVector<Value, 3> saved = {};  ///< For each argument, its tensors or None.
  absl::InlinedVector<CallNode::SavedResult, 1> results = {};
  absl::InlinedVector<Value, 2> restored = {};  ///< Owns what `value` has lent.
  bool was_released = false;
  /// For a holomorphic operator, the gradient is `conj(formula(conj(grad)))`.
  bool conjugates = false;
};

namespace autograd {
namespace {

/// Those of one argument, which are adjacent.
inline std::span<const Input> inputs_of(const Node& node, std::uint32_t argument) {
  const std::span all(node.inputs);
  // Most calls start with their tensors, one to an argument.
  const auto is_its = [&](std::size_t i) { return i < all.size() && all[i].argument == argument; };
  const std::size_t place = argument;
  if (is_its(place) && !is_its(place + 1) && (place == 0 || !is_its(place - 1))) return all.subspan(place, 1);
  return std::ranges::equal_range(all, argument, {}, &Input::argument);
}

bool is_wanted(const Node& node, const Step& step, std::uint32_t argument) {
  return std::ranges::any_of(inputs_of(node, argument),
                             [&](const Input& input) { return step.wanted[&input - node.inputs.data()]; });
}

std::string_view argument_name(Operator op, std::size_t index) {
  const std::vector<Argument>& arguments = op.schema().arguments;
  return index < arguments.size() ? std::string_view(arguments[index].name) : "...";
}

std::uint64_t sum_of_versions(std::span<const Tensor> tensors) {
  std::uint64_t total = 0;
  for (const Tensor& tensor : tensors) total += tensor.defined() ? tensor.version() : 0;
  return total;
}

/// Changes when a formula gives one of the tensors that it is lent another shape or other memory, which no
/// version shows.
std::uint64_t geometry_digest(const detail::RecordedState& state) {
  std::uint64_t digest = 0;
  const auto mix = [&](auto number) {
    digest = (digest + static_cast<std::uint64_t>(number) + 1) * 0x9E3779B97F4A7C15U;
  };
  const auto add = [&](const Tensor& tensor) {
    if (!tensor.defined()) return;
    mix(reinterpret_cast<std::uintptr_t>(detail::TensorAccess::get(tensor)->storage));
    mix(tensor.dtype());
    mix(tensor.storage_offset());
    for (const std::int64_t size : tensor.sizes()) mix(size);
    for (const std::int64_t stride : tensor.strides()) mix(stride);
  };
  for (const Tensor& gradient : state.step.of_outputs) add(gradient);
  for (const ValueView& saved : state.saved) for_each_tensor(saved, add);
  for (const auto& result : state.results) add(result.tensor);
  return digest;
}

std::string result_name(std::size_t index) { return index == 0 ? "result" : fmt::format("result{}", index); }

}  // namespace

CallNode::CallNode(Operator op, Ref<const Derivative> derivative)
    : op_(op),
      derivative_(std::move(derivative)),
      bound_(derivative_ ? &derivative_->bound_to(op) : nullptr) {}

bool CallNode::is_constant(std::size_t argument) const {
  return bound_ != nullptr && argument < bound_->formula_of.size() && bound_->is_constant(argument);
}

bool CallNode::may_run(const BoundFormula& formula) const {
  return std::ranges::any_of(inputs, [&](const Input& input) {
    return input.edge.node && std::ranges::count(formula.of, input.argument) != 0;
  });
}

void CallNode::take_arguments(std::span<const ValueView> args, TensorList written) {
  for (std::uint32_t i = 0; i < args.size(); ++i) {
    const std::size_t earlier = inputs.size();
    for_each_tensor(args[i], [&](const Tensor& tensor) {
      inputs.push_back({is_constant(i) ? Edge() : edge_of(tensor), Geometry(tensor), i});
    });
    if (bound_ != nullptr) args_.emplace_back(inputs.size() == earlier ? args[i] : ValueView());
  }
  if (bound_ == nullptr) return;
  for (const BoundFormula& formula : bound_->formulas) {
    if (formula.read_arguments.empty() || !may_run(formula)) continue;
    for (const std::uint32_t index : formula.read_arguments) {
      if (args_[index].is_none()) save_argument(index, args[index], written);
    }
  }
}

void CallNode::save_argument(std::uint32_t index, const ValueView& value, TensorList written) {
  std::size_t next = std::ranges::lower_bound(inputs, index, {}, &Input::argument) - inputs.begin();
  args_[index] = map_leaves(value, [&](const ValueView& item) -> Value {
    if (item.tag() != Tag::Tensor) return item;
    const auto is_sharer = [&](const Tensor& target) { return target.shares_storage_with(item.tensor()); };
    Tensor saved = save(item.tensor(), std::ranges::any_of(written, is_sharer));
    inputs[next++].saved_version = saved.version();
    return saved;
  });
}

void CallNode::take_outputs(BoxedCall& call, TensorList outputs) {
  output_count = outputs.size();
  if (bound_ == nullptr) return;
  is_complex_ =
      std::ranges::any_of(outputs, is_complex, &Tensor::dtype) ||
      std::ranges::any_of(inputs, [](const Input& input) { return is_complex(input.geometry.dtype()); });
  numbers_ = ResultNumbers::of(call, outputs);
  if (outputs.size() > 1) output_shapes_ = std::vector<Geometry>(outputs.begin(), outputs.end());
  for (const BoundFormula& formula : bound_->formulas) {
    if (formula.read_results.empty() || !may_run(formula)) continue;
    for (const std::uint32_t number : formula.read_results) {
      if (!numbers_) {
        save_result(number, outputs);
        continue;
      }
      if (number < numbers_->by_number.size()) save_result(numbers_->by_number[number], outputs);
      if (number >= numbers_->items.size()) continue;
      for (const std::uint32_t item : numbers_->items[number]) save_result(item, outputs);
    }
  }
}

void CallNode::save_result(std::uint32_t output, TensorList outputs) {
  if (output >= outputs.size() || std::ranges::count(results_, output, &SavedResult::index) != 0) return;
  Tensor saved = save(outputs[output]);
  const std::uint64_t version = saved.version();
  results_.push_back({output, std::move(saved), version});
}

std::uint32_t CallNode::output_numbered(std::size_t number) const {
  const std::size_t count = numbers_ ? numbers_->by_number.size() : output_count;
  if (number >= count)
    fail<GradientError>("{}: a formula asks for result {}, but there are only {}", op_.name(), number, count);
  return numbers_ ? numbers_->by_number[number] : number;
}

std::uint32_t CallNode::single_output(std::size_t number) const {
  const std::uint32_t output = output_numbered(number);
  if (output != ResultNumbers::no_tensor) return output;
  fail<GradientError>(
      "{}: a formula takes result {} for a tensor, but it is declared as {}. Results are numbered as in the "
      "schema, and `grads({})` and `results({})` give the items of a list.",
      op_.name(), number, op_.schema().returns[number].type.spelling(), number, number);
}

std::vector<std::uint32_t> CallNode::item_outputs(std::size_t result) const {
  if (numbers_ && result < numbers_->items.size()) return numbers_->items[result];
  return {output_numbered(result)};
}

void CallNode::check_formulas(const Step& step) const {
  if (bound_ == nullptr) {
    fail<GradientError>(
        "{} has no derivative, and a gradient has to pass through it.\n  Register opyard::derivative for it "
        "at "
        "the key Autograd, or detach its arguments.",
        op_.name());
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::uint32_t argument = inputs[i].argument;
    if (!step.wanted[i] ||
        (argument < bound_->formula_of.size() && bound_->formula_of[argument] != BoundDerivative::no_formula))
      continue;
    fail<GradientError>("{} has no derivative for its argument '{}', which requires a gradient. Detach it.",
                        op_.name(), argument_name(op_, argument));
  }
}

bool CallNode::needs_conjugates() const {
  if (!is_complex_ || derivative_->is_view() || op_.has_tag("complex_gradient")) return false;
  if (op_.has_tag("holomorphic")) return true;
  fail<GradientError>(
      "{} has a derivative for real numbers only, and this call has complex ones.\n  If its formulas suit "
      "those, tag it holomorphic or complex_gradient. Otherwise detach its arguments.",
      op_.name());
}

void CallNode::hand_over(detail::RecordedState& state) {
  const bool retains = state.step.retain_graph;
  state.saved.resize(args_.size());
  const std::lock_guard lock(mutex_);
  for (const Input& input : inputs) {
    Value& saved = args_[input.argument];
    if (state.saved[input.argument].is_none())
      state.saved[input.argument] = retains ? Value(saved) : std::move(saved);
  }
  state.results = retains ? results_ : std::exchange(results_, {});
  state.was_released = std::exchange(is_released_, is_released_ || !retains);
}

void CallNode::run(const Step& step) {
  check_formulas(step);
  detail::RecordedState state{*this, step, absl::InlinedVector<bool, 8>(output_count)};
  state.conjugates = needs_conjugates();
  hand_over(state);
  for (const BoundFormula& formula : bound_->formulas) {
    const auto is_wanted_here = [&](std::uint32_t argument) { return is_wanted(*this, step, argument); };
    if (std::ranges::any_of(formula.of, is_wanted_here)) apply(formula, state);
  }
  for (std::size_t i = 0; output_count > 1 && i < output_count; ++i) {
    if (!step.of_outputs[i].defined() || state.asked[i]) continue;
    fail<GradientError>("{} has no derivative for its output {}, but a gradient came for it", op_.name(),
                        numbers_ ? numbers_->number_of(i) : i);
  }
}

Gradients CallNode::compute(const BoundFormula& formula, detail::RecordedState& state) const {
  const auto run = [&] {
    Gradients given = detail::detaching_exceptions([&] { return (*formula.compute)(RecordedCall(state)); });
    for (Tensor& gradient : detail::tensors_of(given)) {
      if (state.conjugates && gradient.defined()) gradient = aten::conj(gradient);
    }
    return given;
  };
  if (!GradMode::is_enabled()) return run();
  ReadWatch watch(op_, ReadWatch::Subject::Formula);
  for (const Tensor& gradient : state.step.of_outputs) {
    if (gradient.defined()) watch.follow(gradient);
  }
  Gradients gradients = run();
  const Ref<Node> lost = watch.finish();
  for (Tensor& gradient : detail::tensors_of(gradients)) {
    if (lost && gradient.defined() && is_differentiable(gradient.dtype()))
      gradient = with_lost_gradient(gradient, lost, /*is_alias=*/false);
  }
  return gradients;
}

void CallNode::apply(const BoundFormula& formula, detail::RecordedState& state) {
  const std::uint64_t versions = sum_of_versions(state.step.of_outputs);
  const std::uint64_t geometries = geometry_digest(state);
  Gradients gradients = compute(formula, state);
  if (geometry_digest(state) != geometries) {
    fail<GradientError>(
        "{}: the formula for '{}' changed the shape, strides or memory of a tensor that it was given, which "
        "others share. Take a view, such as t() for t_().",
        op_.name(), argument_name(op_, formula.of[0]));
  }
  if (sum_of_versions(state.step.of_outputs) != versions) {
    fail<GradientError>(
        "{}: the formula for '{}' wrote to the gradient that it was given, which others share", op_.name(),
        argument_name(op_, formula.of[0]));
  }
  // An optional tensor has its place even when it is absent.
  const auto places_of = [&](std::uint32_t argument) -> std::size_t {
    const Type& type = op_.schema().arguments[argument].type;
    const bool is_optional = type.kind == TypeKind::Optional && type.elements[0].kind == TypeKind::Tensor;
    return is_optional ? 1 : inputs_of(*this, argument).size();
  };
  std::size_t expected = 0;
  for (const std::uint32_t argument : formula.of) expected += places_of(argument);
  std::span<Tensor> given = detail::tensors_of(gradients);
  if (given.size() != expected) {
    fail<GradientError>("{}: the formula for '{}' gave {} gradients, but must give {}", op_.name(),
                        argument_name(op_, formula.of[0]), given.size(), expected);
  }
  for (const std::uint32_t argument : formula.of) {
    const std::span<const Input> own = inputs_of(*this, argument);
    for (std::size_t i = 0; i < own.size(); ++i) {
      const std::size_t index = &own[i] - inputs.data();
      if (!state.step.wanted[index] || !given[i].defined()) continue;
      state.step.of_inputs[index] = own[i].geometry.fitted(given[i]);
      if (state.step.of_inputs[index].defined()) continue;
      fail<GradientError>("{}: the formula for '{}' gave a gradient of shape {}, for a tensor of shape {}",
                          op_.name(), argument_name(op_, argument), to_string(given[i].sizes()),
                          to_string(own[i].geometry.sizes()));
    }
    given = given.subspan(places_of(argument));
  }
}

Tensor CallNode::restored(const Tensor& saved, std::uint64_t version, const Edge& edge,
                          std::string_view name) const {
  if (!is_intact(saved, version)) {
    fail<GradientError>(
        "{}: its gradient needs '{}', of shape {}, which has been written to since the call, directly or "
        "through a view or an array that shares its memory.\n  Write to a clone, or use an operator that is "
        "not in-place.",
        op_.name(), name, to_string(saved.sizes()));
  }
  if (!edge.node || !GradMode::is_enabled() || !is_differentiable(saved.dtype())) return saved;
  Tensor recorded = aten::detach(saved);
  set_history(recorded, History::Kind::Alias, edge);
  if (ReadWatch* const watch = ReadWatch::innermost()) watch->follow(recorded);
  return recorded;
}

void CallNode::refuse_unsaved(std::string_view name, bool was_released) const {
  if (was_released) {
    fail<GradientError>(
        "{}: an earlier backward pass, which may have failed, freed the '{}' that its gradient needs. Give "
        "that pass `retain_graph`.",
        op_.name(), name);
  }
  fail<GradientError>("{}: a formula reads '{}', which was not saved. List it in the formula's `reads`.",
                      op_.name(), name);
}

}  // namespace autograd

bool detail::RecordedState::has_grad(std::uint32_t output) {
  if (output >= node.output_count) return false;
  asked[output] = true;
  return step.of_outputs[output].defined();
}

Tensor detail::RecordedState::grad(std::uint32_t output) {
  if (has_grad(output))
    return conjugates ? autograd::aten::conj(step.of_outputs[output]) : step.of_outputs[output];
  return output < node.output_count ? node.output_shapes_[output].zeros() : Tensor();
}

Tensor detail::RecordedState::result(std::uint32_t output, std::size_t number) const {
  if (output == ResultNumbers::none) return {};
  const auto* const found = std::ranges::find(results, output, &CallNode::SavedResult::index);
  if (found == results.end()) node.refuse_unsaved(autograd::result_name(number), was_released);
  return node.restored(found->tensor, found->version, {Ref<autograd::Node>(&node), output},
                       autograd::result_name(number));
}

bool RecordedCall::has_grad(std::size_t result) const {
  const std::uint32_t output = state_->node.output_numbered(result);
  if (output != ResultNumbers::no_tensor) return state_->has_grad(output);
  // It does not count as asking for them, since the formula cannot tell which of the items have one.
  return std::ranges::any_of(state_->node.item_outputs(result), [&](std::uint32_t item) {
    return item != ResultNumbers::none && state_->step.of_outputs[item].defined();
  });
}

Tensor RecordedCall::grad(std::size_t result) const {
  return state_->grad(state_->node.single_output(result));
}

std::vector<Tensor> RecordedCall::grads() const {
  const CallNode& node = state_->node;
  std::vector<Tensor> all(node.numbers_ ? node.numbers_->by_number.size() : node.output_count);
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = state_->grad(node.output_numbered(i));
  return all;
}

std::vector<Tensor> RecordedCall::grads(std::size_t result) const {
  std::vector<Tensor> all;
  for (const std::uint32_t output : state_->node.item_outputs(result)) all.push_back(state_->grad(output));
  return all;
}

ValueView RecordedCall::value(std::string_view name) const {
  const CallNode& node = state_->node;
  const std::uint32_t index = autograd::argument_named(node.op_, name);
  std::span<const Input> inputs = autograd::inputs_of(node, index);
  if (inputs.empty()) return node.args_[index];
  if (state_->saved[index].is_none()) node.refuse_unsaved(name, state_->was_released);
  return state_->restored.emplace_back(map_leaves(state_->saved[index], [&](const ValueView& item) -> Value {
    if (item.tag() != Tag::Tensor) return item;
    const Input& input = std::exchange(inputs, inputs.subspan(1)).front();
    return node.restored(item.tensor(), input.saved_version, input.edge, name);
  }));
}

Tensor RecordedCall::result(std::size_t index) const {
  return state_->result(state_->node.single_output(index), index);
}

std::vector<Tensor> RecordedCall::results(std::size_t index) const {
  std::vector<Tensor> all;
  for (const std::uint32_t output : state_->node.item_outputs(index))
    all.push_back(state_->result(output, index));
  return all;
}

std::vector<Tensor> RecordedCall::metas(std::string_view name) const {
  std::vector<Tensor> all;
  for (const Input& input :
       autograd::inputs_of(state_->node, autograd::argument_named(state_->node.op_, name)))
    all.push_back(input.geometry.meta());
  return all;
}

Tensor RecordedCall::meta(std::string_view name) const {
  const auto inputs = autograd::inputs_of(state_->node, autograd::argument_named(state_->node.op_, name));
  if (inputs.size() == 1) return inputs[0].geometry.meta();
  fail<GradientError>("{}: a formula asks for the shape of '{}', which holds {} tensors",
                      state_->node.op_.name(), name, inputs.size());
}

bool RecordedCall::needs(std::string_view name) const {
  return autograd::is_wanted(state_->node, state_->step, autograd::argument_named(state_->node.op_, name));
}

}  // namespace opyard
