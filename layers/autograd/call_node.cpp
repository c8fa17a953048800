#include "layers/autograd/call_node.h"

#include <algorithm>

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
  bool was_released;                 ///< Then the saved tensors must not be looked at.
  std::uint64_t geometries = 0;      ///< The digest of what the formulas are lent.
  std::vector<bool> asked = {};      ///< With several outputs, whether a formula asked for each gradient.
  std::vector<Value> restored = {};  ///< Owns what `value` has made.
  /// For a holomorphic operator, the gradient is `conj(formula(conj(grad)))`.
  bool conjugates = false;
};

namespace autograd {
namespace {

std::string_view argument_name(Operator op, std::size_t index) {
  const std::vector<Argument>& arguments = op.schema().arguments;
  return index < arguments.size() ? std::string_view(arguments[index].name) : "...";
}

std::uint64_t sum_of_versions(std::span<const Tensor> tensors) {
  std::uint64_t total = 0;
  for (const Tensor& tensor : tensors) total += tensor.defined() ? tensor.version() : 0;
  return total;
}

inline std::uint64_t with_geometry(std::uint64_t digest, const Tensor& tensor) {
  if (!tensor.defined()) return digest;
  const detail::TensorImpl& impl = *detail::TensorAccess::get(tensor);
  const auto mix = [&](auto number) {
    digest = (digest + static_cast<std::uint64_t>(number) + 1) * 0x9E3779B97F4A7C15U;
  };
  mix(reinterpret_cast<std::uintptr_t>(impl.storage));
  mix(impl.dtype);
  mix(impl.offset);
  for (std::size_t i = 0; i < impl.ndim; ++i) {
    mix(impl.dims[2 * i]);
    mix(impl.dims[(2 * i) + 1]);
  }
  return digest;
}

std::string result_name(std::size_t index) { return index == 0 ? "result" : fmt::format("result{}", index); }

}  // namespace

/// A pass's right to read the saved tensors, with no lock. One that does not retain the graph releases them:
/// no later pass has that right, and the last of those that have it frees them.
class CallNode::SavedUse {
 public:
  SavedUse(CallNode& node, bool retains) : node_(node) {
    if (!node.has_saved_) return;
    for (std::uint32_t uses = node.saved_uses_; (uses & released) == 0;) {
      const std::uint32_t with_this = (uses + one_use) | (retains ? 0 : released);
      is_held_ = node.saved_uses_.compare_exchange_weak(uses, with_this);
      if (is_held_) return;
    }
    was_released_ = true;
  }
  SavedUse(const SavedUse&) = delete;
  SavedUse& operator=(const SavedUse&) = delete;
  ~SavedUse() {
    // Nobody else can change the count of a last use, so that needs no read-modify-write.
    constexpr std::uint32_t last = one_use | released;
    if (!is_held_ || (node_.saved_uses_ != last && node_.saved_uses_.fetch_sub(one_use) != last)) return;
    for (const Input& input : node_.inputs) node_.args_[input.argument] = {};
    for (SavedResult& result : node_.results_) result.tensor = {};
  }

  bool was_released() const { return was_released_; }

 private:
  static constexpr std::uint32_t released = 1;
  static constexpr std::uint32_t one_use = 2;

  CallNode& node_;
  bool is_held_ = false;
  bool was_released_ = false;
};

CallNode::CallNode(Operator op, Ref<const DerivativeShare> share)
    : op_(op), share_(std::move(share)), bound_(share_ ? &share_->derivative->bound_to(op) : nullptr) {}

inline std::span<const Input> CallNode::inputs_of(std::uint32_t argument) const {
  const std::span all(inputs);
  if (OPYARD_UNLIKELY(!has_leading_inputs_))
    return std::ranges::equal_range(all, argument, {}, &Input::argument);
  return argument < all.size() ? all.subspan(argument, 1) : all.last(0);
}

template <class Test>
inline bool CallNode::serves_any(const BoundFormula& formula, const Test& test) const {
  for (const std::uint32_t argument : formula.of) {
    for (const Input& input : inputs_of(argument)) {
      if (test(&input - inputs.data())) return true;
    }
  }
  return false;
}

bool CallNode::may_run(const BoundFormula& formula) const {
  return serves_any(formula, [&](std::size_t index) { return static_cast<bool>(inputs[index].edge.node); });
}

void CallNode::take_arguments(std::span<const ValueView> args, TensorList written) {
  if (bound_ != nullptr) args_.resize(args.size());
  for (std::uint32_t i = 0; i < args.size(); ++i) {
    bool has_tensors = false;
    for_each_tensor(args[i], [&](const Tensor& tensor) {
      has_tensors = true;
      has_leading_inputs_ &= inputs.size() == i;
      is_complex_ |= is_complex(tensor.dtype());
      const Input& input = inputs.emplace_back(is_constant(i) ? Edge() : edge_of(tensor), tensor, i);
      if (input.edge.node) height = std::max(height, input.edge.node->height + 1);
    });
    if (bound_ != nullptr && !has_tensors) args_[i] = args[i];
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
  std::size_t next = inputs_of(index).data() - inputs.data();
  const auto saved = [&](const Tensor& tensor) {
    const auto is_sharer = [&](const Tensor& target) { return target.shares_storage_with(tensor); };
    Tensor kept = save(tensor, std::ranges::any_of(written, is_sharer));
    inputs[next++].saved_version = kept.version();
    has_saved_ = true;
    return kept;
  };
  if (value.tag() == Tag::Tensor) {
    args_[index] = saved(value.tensor());
  } else {
    args_[index] = map_leaves(value, [&](const ValueView& item) {
      return item.tag() == Tag::Tensor ? Value(saved(item.tensor())) : Value(item);
    });
  }
}

void CallNode::take_outputs(BoxedCall& call, TensorList outputs) {
  output_count = outputs.size();
  if (bound_ == nullptr) return;
  for (const Tensor& output : outputs) is_complex_ |= is_complex(output.dtype());
  const std::span<const Value> results = call.results();
  if (outputs.size() != 1 || results.size() != 1 || results[0].tag() != Tag::Tensor)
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
  has_saved_ = true;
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
  if (!is_complex_ || is_view() || op_.has_tag("complex_gradient")) return false;
  if (op_.has_tag("holomorphic")) return true;
  fail<GradientError>(
      "{} has a derivative for real numbers only, and this call has complex ones.\n  If its formulas suit "
      "those, tag it holomorphic or complex_gradient. Otherwise detach its arguments.",
      op_.name());
}

std::uint64_t CallNode::geometry_digest(const detail::RecordedState& state) const {
  std::uint64_t digest = 0;
  for (const Tensor& gradient : state.step.of_outputs) digest = with_geometry(digest, gradient);
  if (!has_saved_ || state.was_released) return digest;
  for (const ValueView& arg : args_)
    for_each_tensor(arg, [&](const Tensor& saved) { digest = with_geometry(digest, saved); });
  for (const SavedResult& result : results_) digest = with_geometry(digest, result.tensor);
  return digest;
}

void CallNode::run(const Step& step) {
  check_formulas(step);
  const bool conjugates = needs_conjugates();
  const SavedUse use(*this, step.retain_graph);
  detail::RecordedState state{
      .node = *this, .step = step, .was_released = use.was_released(), .conjugates = conjugates};
  if (output_count > 1) state.asked.resize(output_count);
  state.geometries = geometry_digest(state);
  for (const BoundFormula& formula : bound_->formulas) {
    if (serves_any(formula, [&](std::size_t index) { return step.wanted[index]; })) apply(formula, state);
  }
  for (std::size_t i = 0; output_count > 1 && i < output_count; ++i) {
    if (!step.of_outputs[i].defined() || state.asked[i]) continue;
    fail<GradientError>("{} has no derivative for its output {}, but a gradient came for it", op_.name(),
                        numbers_ ? numbers_->number_of(i) : i);
  }
}

inline Gradients CallNode::compute(const BoundFormula& formula, detail::RecordedState& state) {
  Gradients given = detail::detaching_exceptions([&] { return (*formula.compute)(RecordedCall(state)); });
  if (OPYARD_UNLIKELY(state.conjugates)) {
    for (Tensor& gradient : detail::tensors_of(given)) {
      if (gradient.defined()) gradient = aten::conj(gradient);
    }
  }
  return given;
}

Gradients CallNode::compute_recorded(const BoundFormula& formula, detail::RecordedState& state) const {
  ReadWatch watch(op_, ReadWatch::Subject::Formula);
  for (const Tensor& gradient : state.step.of_outputs) {
    if (gradient.defined()) watch.follow(gradient);
  }
  Gradients gradients = compute(formula, state);
  const Ref<Node> lost = watch.finish();
  for (Tensor& gradient : detail::tensors_of(gradients)) {
    if (lost && gradient.defined() && is_differentiable(gradient.dtype()))
      gradient = with_lost_gradient(gradient, lost, /*is_alias=*/false);
  }
  return gradients;
}

void CallNode::apply(const BoundFormula& formula, detail::RecordedState& state) {
  const std::uint64_t versions = sum_of_versions(state.step.of_outputs);
  Gradients gradients = GradMode::is_enabled() ? compute_recorded(formula, state) : compute(formula, state);
  if (geometry_digest(state) != state.geometries) {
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
  const auto places_of = [&](std::uint32_t argument) -> std::size_t {
    return bound_->is_optional_tensor[argument] != 0 ? 1 : inputs_of(argument).size();
  };
  std::size_t expected = 0;
  for (const std::uint32_t argument : formula.of) expected += places_of(argument);
  std::span<Tensor> given = detail::tensors_of(gradients);
  if (given.size() != expected) {
    fail<GradientError>("{}: the formula for '{}' gave {} gradients, but must give {}", op_.name(),
                        argument_name(op_, formula.of[0]), given.size(), expected);
  }
  for (const std::uint32_t argument : formula.of) {
    const std::span<const Input> own = inputs_of(argument);
    for (std::size_t i = 0; i < own.size(); ++i) {
      const std::size_t index = &own[i] - inputs.data();
      if (!state.step.wanted[index] || !given[i].defined()) continue;
      const Geometry& geometry = own[i].geometry;
      Tensor& fitted = state.step.of_inputs[index];
      fitted = geometry.is_fitted_by(given[i]) ? std::move(given[i]) : geometry.fitted(given[i]);
      if (fitted.defined()) continue;
      fail<GradientError>("{}: the formula for '{}' gave a gradient of shape {}, for a tensor of shape {}",
                          op_.name(), argument_name(op_, argument), to_string(given[i].sizes()),
                          to_string(geometry.sizes()));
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
  if (node.output_count > 1) asked[output] = true;
  return step.of_outputs[output].defined();
}

Tensor detail::RecordedState::grad(std::uint32_t output) {
  if (has_grad(output))
    return conjugates ? autograd::aten::conj(step.of_outputs[output]) : step.of_outputs[output];
  return output < node.output_count ? node.output_shapes_[output].zeros() : Tensor();
}

Tensor detail::RecordedState::result(std::uint32_t output, std::size_t number) const {
  if (output == ResultNumbers::none) return {};
  const auto* const found = std::ranges::find(node.results_, output, &CallNode::SavedResult::index);
  if (was_released || found == node.results_.end())
    node.refuse_unsaved(autograd::result_name(number), was_released);
  if (!GradMode::is_enabled() && autograd::is_intact(found->tensor, found->version)) return found->tensor;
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
  const CallNode& node = state_->node;
  if (result == 0 && node.output_count == 1 && !node.numbers_ && !state_->conjugates)
    return state_->step.of_outputs[0];
  return state_->grad(node.single_output(result));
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
  std::span<const Input> inputs = node.inputs_of(index);
  if (inputs.empty()) return node.args_[index];
  const Value& saved = node.args_[index];
  if (state_->was_released || saved.is_none()) node.refuse_unsaved(name, state_->was_released);
  if (saved.tag() == Tag::Tensor && !GradMode::is_enabled() &&
      autograd::is_intact(saved.tensor(), inputs[0].saved_version))
    return saved;
  return state_->restored.emplace_back(map_leaves(saved, [&](const ValueView& item) -> Value {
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
  for (const Input& input : state_->node.inputs_of(autograd::argument_named(state_->node.op_, name)))
    all.push_back(input.geometry.meta());
  return all;
}

Tensor RecordedCall::meta(std::string_view name) const {
  const auto inputs = state_->node.inputs_of(autograd::argument_named(state_->node.op_, name));
  if (inputs.size() == 1) return inputs[0].geometry.meta();
  fail<GradientError>("{}: a formula asks for the shape of '{}', which holds {} tensors",
                      state_->node.op_.name(), name, inputs.size());
}

bool RecordedCall::needs(std::string_view name) const {
  const CallNode& node = state_->node;
  return std::ranges::any_of(
      node.inputs_of(autograd::argument_named(node.op_, name)),
      [&](const Input& input) { return state_->step.wanted[&input - node.inputs.data()]; });
}

}  // namespace opyard
