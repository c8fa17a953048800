// What the compiler may do with a call, which follows from its operator's tags and schema.

#include <algorithm>
#include <utility>

#include <opyard/kernel/overlap.h>
#include <opyard/schema/schema.h>

#include "lazy/node.h"

namespace opyard::lazy {
namespace {

/// The operators that the vector pass has code for, in all their overloads and forms.
constexpr std::pair<std::string_view, Lowering> instructions[] = {
    {"aten::add", Lowering::Add},    {"aten::sub", Lowering::Subtract}, {"aten::mul", Lowering::Multiply},
    {"aten::div", Lowering::Divide}, {"aten::neg", Lowering::Negate},   {"aten::abs", Lowering::Abs},
    {"aten::sqrt", Lowering::Sqrt},  {"aten::relu", Lowering::Relu},
};

/// Whether its tensors are dense float32 with the same strides, but for single elements that are read.
bool suits_instruction(const Node& node) {
  const Tensor& target = node.target();
  const auto suits = [&](const Operand& operand) {
    const Tensor& x = operand.shape;
    return x.dtype() == ScalarType::Float32 &&
           (x.numel() == 1 || (x.sizes() == target.sizes() && x.strides() == target.strides()));
  };
  return node.input("rounding_mode").is_none() && is_dense(target) &&
         std::ranges::all_of(node.operands, suits);
}

bool is_floating(const ValueView& input) {
  return input.tag() == Tag::Tensor ? is_floating_point(input.tensor().dtype()) : input.tag() == Tag::Float;
}

/// A pass holds one block for each plain tensor argument, and one for the result. A memory format speaks of
/// the dimensions of a whole tensor, which a block has in another order.
bool can_run_on_blocks(const Node& node) {
  const auto is_list = [](const Value& arg) {
    return arg.tag() == Tag::TensorList || arg.tag() == Tag::List;
  };
  return node.op.schema().returns.size() <= 1 && std::ranges::none_of(node.args, is_list) &&
         node.input("memory_format").is_none();
}

}  // namespace

Lowering lower(const Node& node) {
  bool is_elementwise = false;
  for (const std::string_view tag : node.op.tags()) {
    if (tag == "uninitialized") return Lowering::Nothing;
    if (tag == "checks_elements") return Lowering::Now;
    if (tag == "checks_divisor" && !is_floating(node.input(0)) && !is_floating(node.input(1)))
      return Lowering::Now;
    // Attention draws numbers only for its dropout.
    if (tag == "nondeterministic_seeded" && node.input("dropout_p") != 0.0) return Lowering::Now;
    is_elementwise |= tag == "pointwise" || tag == "pointwise_copy";
  }
  if (!is_elementwise || !can_run_on_blocks(node)) return Lowering::Kernel;
  const std::string_view family = family_of(node.op.name());
  for (const auto& [name, instruction] : instructions) {
    if (name == family && suits_instruction(node)) return instruction;
  }
  return Lowering::Elementwise;
}

std::string_view family_of(std::string_view name) {
  name = name.substr(0, name.find('.'));
  if (name.ends_with('_')) name.remove_suffix(1);
  return name;
}

}  // namespace opyard::lazy
