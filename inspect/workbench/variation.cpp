#include "inspect/workbench/variation.h"

#include <algorithm>
#include <numeric>

#include <opyard/detail/format.h>
#include <opyard/schema/schema.h>
#include <opyard/tensor/memory.h>
#include <opyard/value/leaves.h>

#include "inspect/workbench/guarded_memory.h"
#include "inspect/workbench/value_ranges.h"

namespace opyard::workbench {
namespace {

Tensor spread_out(const Tensor& dense, IntList strides, std::int64_t offset) {
  std::int64_t extent = offset + (dense.numel() > 0 ? 1 : 0);
  Shape distinct = shape_of(dense);
  for (std::size_t dim = 0; dim < strides.size() && dense.numel() > 0; ++dim) {
    extent += (distinct[dim] - 1) * strides[dim];
    if (strides[dim] == 0) distinct[dim] = 1;
  }
  const Tensor storage = make_tensor({extent}, dense.dtype());
  fill_with(Poison::Gap, storage.raw_data(), storage.storage_bytes());
  copy_into(make_view(storage, distinct, strides, offset), make_view(dense, distinct, dense.strides(), 0));
  return make_alias(make_view(storage, dense.sizes(), strides, offset));
}

bool allows(samples::Strides leeway, Strides strides, std::int64_t rank) {
  if (strides == Strides::AsDrawn || strides == Strides::Misaligned || strides == Strides::Repeated)
    return true;
  switch (leeway) {
    case samples::Strides::Any: return true;
    case samples::Strides::Rows: return strides == Strides::PaddedRows;
    case samples::Strides::Dense: return strides == Strides::ChannelsLast && rank == 4;
    case samples::Strides::Contiguous: break;
  }
  return false;
}

std::vector<Operand> operands_of(Operator op, const Draft& draft) {
  std::vector<Operand> operands;
  const std::vector<Argument>& arguments = op.schema().arguments;
  for (std::size_t i = 0; i < std::min(arguments.size(), draft.args.size()); ++i) {
    const Argument& argument = arguments[i];
    const bool is_statistic = op.has_tag("updates_running_stats") && argument.name.starts_with("running_");
    std::size_t position = 0;
    for (const Tensor& tensor : tensors_in({&draft.args[i], 1})) {
      const auto is_it = [&](const Tensor& other) { return other.is_same(tensor); };
      const auto leeway = std::ranges::find_if(draft.leeways, is_it, &samples::Leeway::tensor);
      operands.push_back(
          {draft.args[i].tag() == Tag::Tensor ? fmt::format("'{}'", argument.name)
                                              : fmt::format("tensor {} of '{}'", position++, argument.name),
           argument.name, argument.type.writes() || is_statistic, is_out_argument(argument),
           std::ranges::any_of(draft.constants, is_it),
           leeway != draft.leeways.end() ? *leeway : samples::Leeway{tensor, samples::Strides::Contiguous}});
    }
  }
  return operands;
}

void vary_outs(Operator op, Strides strides, Tensors& tensors, std::vector<Operand>& operands) {
  for (std::size_t i = 1; i < tensors.size(); ++i) {
    if (!operands[i].is_out) continue;
    if (strides == Strides::EmptyOut) tensors[i] = make_tensor({0}, tensors[i].dtype());
    // Only for a pointwise operator is that sure to be allowed.
    if (strides == Strides::Repeated && op.has_tag("pointwise") &&
        type_text(tensors[i]) == type_text(tensors[0]) && i + 1 == tensors.size()) {
      tensors[i] = tensors[0];
      operands[0].is_written = true;
    }
  }
}

/// Gives the first tensor also for a later argument that is like it.
void repeat_first(Tensors& tensors, const std::vector<Operand>& operands) {
  const auto is_free = [&](std::size_t i) {
    const samples::Leeway& leeway = operands[i].leeway;
    return !operands[i].is_written && leeway.has_free_elements && !leeway.bounds.low && !leeway.bounds.high;
  };
  for (std::size_t i = 1; i < tensors.size() && is_free(0); ++i) {
    if (is_free(i) && type_text(tensors[i]) == type_text(tensors[0])) tensors[i] = tensors[0];
  }
}

}  // namespace

Tensor with_strides(const Tensor& dense, Strides strides, samples::Draw& draw) {
  const std::int64_t rank = dense.dim();
  Shape order(rank);  // The dimensions, from the outermost in memory.
  std::iota(order.begin(), order.end(), 0);
  if (strides == Strides::Transposed && rank >= 2) std::swap(order[rank - 1], order[rank - 2]);
  if (strides == Strides::ChannelsLast && rank >= 2)
    std::rotate(order.begin() + (rank > 2 ? 1 : 0), order.begin() + (rank > 2 ? 2 : 1), order.end());
  Shape steps(rank);
  std::int64_t extent = strides == Strides::Stepped ? 2 : 1;
  for (std::int64_t i = rank; i-- > 0;) {
    steps[order[i]] = extent;
    extent =
        extent * std::max<std::int64_t>(dense.size(order[i]), 1) + (strides == Strides::PaddedRows ? 3 : 0);
  }
  if (strides == Strides::Expanded && rank > 0) steps[draw.integer(0, rank - 1)] = 0;
  std::int64_t offset = 0;
  if (strides == Strides::Misaligned) {
    // Its end is then that of a page, where it can be, so that a load which runs over it faults.
    const auto line = static_cast<std::int64_t>(64 / element_size(dense.dtype()));
    offset = std::max<std::int64_t>((line - dense.numel() % line) % line, 1);
  }
  return spread_out(dense, steps, offset);
}

bool has_standard_out(Operator op) {
  const std::vector<Argument>& arguments = op.schema().arguments;
  return op.name().starts_with("aten::") && !arguments.empty() && arguments.back().keyword_only &&
         is_out_argument(arguments.back());
}

Case make_case(Operator op, const Draft& draft, const Spec& spec) {
  Case made{.operands = operands_of(op, draft)};
  Tensors tensors = tensors_in(draft.args);
  const std::size_t target = spec.target < 0 ? 0 : spec.target % std::max<std::size_t>(tensors.size(), 1);
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const Operand& operand = made.operands[i];
    const bool is_target = spec.target < 0 || i == target;
    samples::Draw draw(spec.seed * 64 + i, false);
    const bool is_ordinary = spec.values <= Values::Fine;
    const Values values = is_ordinary || (is_target && !operand.is_out) ? spec.values : Values::Fine;
    const Tensor drawn = tensors[i];
    const Tensor dense = operand.leeway.has_free_elements && values != Values::AsDrawn
                             ? draw_elements(drawn, values, operand.leeway.bounds, draw)
                             : dense_copy(drawn);
    // Expanding also makes ties, which finite differences must not meet.
    const bool loses_elements = spec.strides == Strides::Expanded;
    const bool fits =
        allows(operand.leeway.strides, spec.strides, drawn.dim()) &&
        !(loses_elements && (operand.is_written || !operand.leeway.has_free_elements || spec.is_gradient));
    if (spec.strides == Strides::AsDrawn || op.has_tag("addresses_storage")) {
      tensors[i] = spread_out(dense, drawn.strides(), drawn.storage_offset());
    } else {
      tensors[i] = with_strides(dense, is_target && fits ? spec.strides : Strides::Contiguous, draw);
    }
  }
  if (has_standard_out(op)) vary_outs(op, spec.strides, tensors, made.operands);
  if (spec.strides == Strides::Repeated) repeat_first(tensors, made.operands);
  made.args = with_tensors(draft.args, tensors);
  return made;
}

Case with_other_elements(const Case& first, const Spec& spec) {
  Tensors tensors = tensors_in(first.args);
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const samples::Leeway& leeway = first.operands[i].leeway;
    // With a target, the others stay as they were, which shows a result that is kept for some of the
    // arguments.
    const bool is_target = spec.target < 0 || i == spec.target % tensors.size();
    if (!leeway.has_free_elements || !is_target) continue;
    samples::Draw draw(~(spec.seed * 64 + i), false);
    const Values values = spec.values == Values::Whole ? spec.values : Values::Fine;
    tensors[i] = spread_out(draw_elements(tensors[i], values, leeway.bounds, draw), tensors[i].strides(),
                            tensors[i].storage_offset());
  }
  const Tensors before = tensors_in(first.args);
  for (std::size_t i = 1; i < tensors.size(); ++i)
    tensors[i] = before[i].is_same(before[0]) ? tensors[0] : tensors[i];
  return {with_tensors(first.args, tensors), first.operands};
}

Args placed_on(Device device, const Args& args) {
  const Tensors given = tensors_in(args);
  Tensors copies;
  for (const Tensor& tensor : given) {
    const auto first =
        std::ranges::find_if(given, [&](const Tensor& other) { return other.is_same(tensor); });
    if (&*first != &tensor) {
      copies.push_back(copies[first - given.begin()]);
      continue;
    }
    copies.push_back(make_alias(make_view(copy_to(storage_of(tensor), device), tensor.sizes(),
                                          tensor.strides(), tensor.storage_offset())));
  }
  Args placed = with_tensors(args, copies);
  for (Value& argument : placed) {
    if (argument.tag() == Tag::Device) argument = device;
  }
  return placed;
}

std::string_view describe(Values values) {
  switch (values) {
    case Values::Constant: return "elements that are all equal";
    case Values::Tiny: return "tiny values";
    case Values::Offset: return "values that are close together and far from 0";
    case Values::Medium:
    case Values::Large: return "large values";
    case Values::Huge: return "values whose squares overflow";
    case Values::Extreme: return "values near the largest of the dtype";
    case Values::NaN: return "NaN";
    case Values::Infinite: return "infinities";
    default: return {};
  }
}

}  // namespace opyard::workbench
