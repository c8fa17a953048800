// The gradients of a weighted sum of a call's results, against finite differences.

#include <algorithm>
#include <cmath>

#include <opyard/detail/format.h>
#include <opyard/layers/autograd.h>
#include <opyard/registry/lookup.h>
#include <opyard/tensor/memory.h>

#include "inspect/workbench/runner.h"
#include "inspect/workbench/value_ranges.h"

namespace opyard::workbench {
namespace {

constexpr std::int64_t max_probes = 12;  // For each argument.

Numbers joined_numbers(const Tensors& tensors) {
  Numbers all;
  for (const Tensor& tensor : tensors)
    std::ranges::copy(numbers_in(dense_copy(tensor)), std::back_inserter(all));
  return all;
}

/// An error that says that there is no gradient, which is a right answer.
bool says_there_is_none(std::string_view text) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"has no derivative", "for real numbers only",
                                              "requires a gradient", "must not require one"},
      [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

/// The slope of the weighted sum between two points, and how much of it may be rounding.
struct Slope {
  double value = 0;
  double noise = 0;
};

Slope slope_between(const Numbers& from, const Numbers& to, const Numbers& weights, double step,
                    double epsilon) {
  if (from.size() != to.size()) return {NAN, 0};
  Slope slope;
  double largest = 0;
  for (std::size_t i = 0; i < from.size(); ++i) {
    const double size = std::abs(weights[i]) * (std::abs(from[i]) + 1);
    largest = std::max(largest, size);
    slope.value += weights[i] * (to[i] - from[i]) / step;
    slope.noise += from[i] != to[i] ? size : 0;
  }
  slope.noise = 8 * epsilon * (slope.noise + largest) / std::abs(step);
  return slope;
}

/// The slope by finite differences, if it is surely not `gradient`. `slope_at` takes a step of either sign.
std::optional<double> other_slope(double gradient, double epsilon,
                                  const std::function<Slope(double)>& slope_at) {
  const bool is_double = epsilon < 1e-10;
  double estimate = 0;
  // The true slope lies between those on either side, also at a kink.
  const auto agrees = [&](double step) {
    const Slope left = slope_at(-step);
    const Slope right = slope_at(step);
    estimate = (left.value + right.value) / 2;
    const double slack = (is_double ? 1e-5 : 2e-3) * (std::abs(estimate) + 0.05) + left.noise + right.noise +
                         std::abs(left.value - right.value);
    return !std::isfinite(estimate) || std::abs(gradient - estimate) <= slack;
  };
  if (agrees(is_double ? 1e-4 : 0x1p-10)) return std::nullopt;
  const double first = estimate;
  // Close to a pole, the differences do not even agree with each other.
  if (agrees(is_double ? 1e-6 : 0x1p-7) || std::abs(estimate - first) > 0.25 * (std::abs(first) + 1))
    return std::nullopt;
  // Between the close jumps of a function such as floor(1 / x), only a tiny step shows the slope.
  const double gap = std::abs(gradient - estimate);
  const auto is_nearer = [&](double step) {
    return std::abs(slope_at(step * epsilon).value - gradient) <= 0.02 * gap;
  };
  if (gap > 0.5 * std::max(std::abs(gradient), std::abs(estimate)) && (is_nearer(64) || is_nearer(-64)))
    return std::nullopt;
  return estimate;
}

Tensors weights_for(const Tensors& outputs, const Spec& spec) {
  samples::Draw draw(spec.seed, false);
  Tensors weights;
  // A kernel for gradients meets these strides too: `sum` gives it expanded ones.
  for (const Tensor& output : outputs)
    weights.push_back(with_strides(draw_elements(output, Values::Fine, {}, draw), spec.strides, draw));
  return weights;
}

}  // namespace

/// A call, with the sum whose gradients are checked.
struct Runner::WeightedSum {
  const Case* made;
  Numbers results;
  Tensors weights;  ///< On the subject's device.
  Numbers all_weights;
  double epsilon = 0;  ///< Of the coarsest result.
};

Tensors Runner::outputs_for(const Args& placed) {
  Tensors outputs = tensors_in(call_kernel(placed));
  const std::vector<Argument>& arguments = subject_->op.schema().arguments;
  for (std::size_t i = 0; i < arguments.size() && subject_->op.schema().returns.empty(); ++i) {
    if (arguments[i].type.writes())
      std::ranges::move(tensors_in({&placed[i], 1}), std::back_inserter(outputs));
  }
  std::erase_if(outputs,
                [](const Tensor& output) { return !is_inexact(output.dtype()) || !output.is_strided(); });
  return outputs;
}

Tensors Runner::gradient_weights(const Spec& spec, const Case& made) {
  try {
    return weights_for(outputs_for(placed_on(subject_->device, made.args)), spec);
  } catch (const End&) {
    return {};
  }
}

void Runner::check_gradients(const Spec& spec, const Case& made) {
  const Device device = subject_->device;
  if (!takes(placed_on(device, made.args))) throw End{Outcome::Status::Declined, {}};
  if (subject_->has_reference()) wanted_for(made.args);
  const Tensors outputs = outputs_for(placed_on(device, made.args));
  const Tensors weights = weights_for(outputs, spec);
  WeightedSum sum{&made, joined_numbers(outputs),
                  tensors_in(placed_on(device, {weights.begin(), weights.end()})), joined_numbers(weights)};
  if (sum.results.empty() ||
      !std::ranges::all_of(sum.results, [](double number) { return std::abs(number) < 1e6; }))
    throw End{Outcome::Status::Invalid, {"", "it gives no moderate floating-point numbers"}};
  for (const Tensor& output : outputs)
    sum.epsilon = std::max(sum.epsilon, precision_of(output.dtype()).epsilon);

  End without_slope{Outcome::Status::Invalid, {"", "it takes no tensor of float32 or float64"}};
  bool has_checked = false;
  const Tensors inputs = tensors_in(made.args);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Operand& operand = made.operands[i];
    const bool is_coarse = std::max(sum.epsilon, precision_of(inputs[i].dtype()).epsilon) > 1e-6;
    if (!is_floating_point(inputs[i].dtype()) || is_coarse || operand.is_constant || operand.is_out ||
        inputs[i].numel() == 0)
      continue;
    try {
      check_slopes(sum, i, gradient_of(sum, i), spec);
      has_checked = true;
    } catch (End& end) {
      end.argument = operand.argument;
      if (end.status == Outcome::Status::Failed) throw;
      without_slope.mismatch.message = end.mismatch.message;
    }
  }
  if (!has_checked) throw End(without_slope);
}

Numbers Runner::gradient_of(const WeightedSum& sum, std::size_t input) {
  const Operand& operand = sum.made->operands[input];
  const Args placed = placed_on(subject_->device, sum.made->args);
  Tensors tracked = tensors_in(placed);
  const Tensor leaf = tracked[input].requires_grad_();
  if (operand.is_written) tracked[input] = call("aten::clone", {leaf}).to<Tensor>();
  const Tensors outputs = outputs_for(with_tensors(placed, tracked));
  if (!std::ranges::equal(joined_numbers(outputs), sum.results,
                          [](double a, double b) { return std::abs(a - b) <= 1e-3 * (1 + std::abs(b)); }))
    require(Mismatch{"gradient",
                     fmt::format("it gives another result when {} requires a gradient", operand.name)});
  Tensors ends;
  Tensors seeds;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i].requires_grad()) continue;
    ends.push_back(outputs[i]);
    seeds.push_back(sum.weights[i]);
  }
  if (ends.empty() && subject_->role != Subject::Role::Gradient)
    throw End{Outcome::Status::Invalid, {"", "its results require no gradient"}};

  const UseKernel scope(subject_->op, subject_->kernel);
  enter(Phase::Kernel);
  Tensor found;
  try {
    if (!ends.empty()) found = grad(ends, {leaf}, seeds, {.allow_unused = true})[0];
  } catch (const std::exception& error) {
    if (says_there_is_none(error.what())) throw End{Outcome::Status::Invalid, {"", error.what()}};
    require(
        Mismatch{"gradient", fmt::format("the backward pass to {} threw: {}", operand.name, error.what())});
  }
  if (memory_.was_overrun())
    require(Mismatch{"bounds", "the backward pass wrote just outside the memory of a tensor"});
  return found.defined() ? numbers_in(dense_copy(found)) : Numbers(leaf.numel());
}

void Runner::check_slopes(const WeightedSum& sum, std::size_t input, const Numbers& gradient,
                          const Spec& spec) {
  const Tensors inputs = tensors_in(sum.made->args);
  const Tensor& tensor = inputs[input];
  const Numbers numbers = numbers_in(dense_copy(tensor));
  const double epsilon = std::max(sum.epsilon, precision_of(tensor.dtype()).epsilon);
  // On one side of an element, and NaN if the kernel does not take the call there.
  const auto slope_at = [&](std::int64_t position, double step) {
    Numbers moved = numbers;
    moved[position] += step * std::max(1.0, std::abs(moved[position]));
    Tensors tensors = inputs;
    tensors[input] = tensor_with(moved, tensor.sizes(), tensor.dtype());
    const double taken = numbers_in(tensors[input])[position] - numbers[position];
    try {
      const Args args = placed_on(subject_->device, with_tensors(sum.made->args, tensors));
      return takes(args) ? slope_between(sum.results, joined_numbers(outputs_for(args)), sum.all_weights,
                                         taken, epsilon)
                         : Slope{NAN};
    } catch (const End&) {
      return Slope{NAN};
    }
  };

  const std::int64_t last = tensor.numel() - 1;
  samples::Draw draw(spec.seed + input, false);
  for (std::int64_t probe = 0; probe < std::min(max_probes, tensor.numel()); ++probe) {
    const std::int64_t position = last < max_probes ? probe : probe == 0 ? last : draw.integer(0, last);
    const std::optional<double> estimate =
        other_slope(gradient[position], epsilon, [&](double step) { return slope_at(position, step); });
    if (!estimate) continue;
    require(
        Mismatch{"gradient",
                 fmt::format("the gradient of element {} of {} is {:.6g}, but finite differences give {:.6g}",
                             index_text(tensor, position), sum.made->operands[input].name, gradient[position],
                             *estimate)});
  }
}

}  // namespace opyard::workbench
