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

}  // namespace

Tensors Runner::outputs_for(const Args& placed) {
  Tensors outputs = tensors_in(call_kernel(placed));
  const std::vector<Argument>& arguments = subject_->op.schema().arguments;
  for (std::size_t i = 0; i < arguments.size() && subject_->op.schema().returns.empty(); ++i) {
    if (arguments[i].type.writes())
      std::ranges::move(tensors_in({&placed[i], 1}), std::back_inserter(outputs));
  }
  std::erase_if(outputs, [](const Tensor& output) {
    return !is_floating_point(output.dtype()) || !output.is_strided();
  });
  return outputs;
}

void Runner::check_gradients(const Spec& spec, const Case& made) {
  const Device device = subject_->device;
  const auto no_slope = [](std::string why) { return End{Outcome::Status::Invalid, {"", std::move(why)}}; };
  if (!takes(placed_on(device, made.args))) throw End{Outcome::Status::Declined, {}};
  if (subject_->has_reference()) wanted_for(made.args);
  const Tensors inputs = tensors_in(made.args);
  const Tensors plain = outputs_for(placed_on(device, made.args));
  const Numbers middle = joined_numbers(plain);
  if (middle.empty() || !std::ranges::all_of(middle, [](double number) { return std::abs(number) < 1e6; }))
    throw no_slope("it gives no moderate floating-point numbers");

  samples::Draw draw(spec.seed, false);
  Tensors weights;
  double epsilon = 0;
  for (const Tensor& output : plain) {
    // A kernel for gradients meets these strides too: `sum` gives it expanded ones.
    weights.push_back(with_strides(draw_elements(output, Values::Fine, {}, draw), spec.strides, draw));
    epsilon = std::max(epsilon, precision_of(output.dtype()).epsilon);
  }
  const Numbers all_weights = joined_numbers(weights);
  weights = tensors_in(placed_on(device, {weights.begin(), weights.end()}));

  std::string why_none = "it takes no floating-point tensor";
  bool has_checked = false;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Operand& operand = made.operands[i];
    const Tensor& input = inputs[i];
    const double own_epsilon = std::max(epsilon, precision_of(input.dtype()).epsilon);
    if (!is_floating_point(input.dtype()) || own_epsilon > 1e-6 || operand.is_constant || operand.is_out ||
        input.numel() == 0)
      continue;

    Tensors tracked = tensors_in(placed_on(device, made.args));
    const Tensor leaf = tracked[i];
    Numbers gradient(input.numel());
    try {
      leaf.requires_grad_();
      if (operand.is_written) tracked[i] = call("aten::clone", {leaf}).to<Tensor>();
      const Tensors outputs = outputs_for(with_tensors(placed_on(device, made.args), tracked));
      const Numbers recorded = joined_numbers(outputs);
      if (!std::ranges::equal(recorded, middle, [&](double a, double b) {
            return std::abs(a - b) <= 1e-3 * (1 + std::abs(b));
          }))
        require(Mismatch{"gradient",
                         fmt::format("its result is another when {} requires a gradient", operand.name)});
      Tensors ends;
      Tensors seeds;
      for (std::size_t j = 0; j < outputs.size(); ++j) {
        if (!outputs[j].requires_grad()) continue;
        ends.push_back(outputs[j]);
        seeds.push_back(weights[j]);
      }
      if (ends.empty() && subject_->role != Subject::Role::Gradient)
        throw no_slope("its results require no gradient");
      const UseKernel scope(subject_->op, subject_->kernel);
      enter(Phase::Kernel);
      const Tensor found = ends.empty() ? Tensor() : grad(ends, {leaf}, seeds, {.allow_unused = true})[0];
      if (found.defined()) gradient = numbers_in(dense_copy(found));
    } catch (const End& end) {
      if (end.status == Outcome::Status::Failed) throw;
      why_none = end.mismatch.message;
      continue;
    } catch (const std::exception& error) {
      why_none = error.what();
      if (says_there_is_none(why_none) || dynamic_cast<const ArgumentError*>(&error) != nullptr) continue;
      require(Mismatch{"gradient", fmt::format("the backward pass to {} threw: {}", operand.name, why_none)});
    }
    if (memory_.was_overrun())
      require(Mismatch{"bounds", "the backward pass wrote just outside the memory of a tensor"});

    const Numbers numbers = numbers_in(dense_copy(input));
    // On one side of an element, and none if the kernel refuses the call there.
    const auto slope_at = [&](std::int64_t position, double step) {
      Numbers moved = numbers;
      moved[position] += step * std::max(1.0, std::abs(moved[position]));
      Tensors tensors = inputs;
      tensors[i] = tensor_with(moved, input.sizes(), input.dtype());
      const double taken = numbers_in(tensors[i])[position] - numbers[position];
      try {
        const Args args = placed_on(device, with_tensors(made.args, tensors));
        return takes(args)
                   ? slope_between(middle, joined_numbers(outputs_for(args)), all_weights, taken, own_epsilon)
                   : Slope{NAN};
      } catch (const End&) {
        return Slope{NAN};
      }
    };
    const bool is_double = own_epsilon < 1e-10;
    for (std::int64_t probe = 0; probe < std::min(max_probes, input.numel()); ++probe) {
      const std::int64_t last = input.numel() - 1;
      const std::int64_t position = last < max_probes ? probe : probe == 0 ? last : draw.integer(0, last);
      Slope estimate;
      // The true slope lies between those on either side, also at a kink. A smaller step settles a near one.
      const auto agrees = [&](double step) {
        const Slope left = slope_at(position, -step);
        const Slope right = slope_at(position, step);
        estimate.value = (left.value + right.value) / 2;
        const double slack = (is_double ? 1e-5 : 2e-3) * std::abs(estimate.value) + left.noise + right.noise +
                             (is_double ? 1e-7 : 1e-4) + std::abs(left.value - right.value);
        return !std::isfinite(estimate.value) || std::abs(gradient[position] - estimate.value) <= slack;
      };
      if (agrees(is_double ? 1e-4 : 0x1p-10) || agrees(is_double ? 1e-6 : 0x1p-7)) continue;
      require(Mismatch{"gradient", fmt::format("the gradient of element {} of {}, which is {:.6g}, is "
                                               "{:.6g}, but finite differences give {:.6g}",
                                               index_text(input, position), operand.name, numbers[position],
                                               gradient[position], estimate.value)});
    }
    has_checked = true;
  }
  if (!has_checked) throw no_slope(why_none);
}

}  // namespace opyard::workbench
