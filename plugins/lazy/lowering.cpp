// The rule of each operator. One rule serves all its overloads, in place and with `out=` too.

#include <algorithm>
#include <map>
#include <sstream>

#include <opyard/schema/schema.h>

#include "lazy/node.h"

namespace opyard::lazy {
namespace {

using Rule = Lowering (*)(const Node&);

template <Lowering lowering>
Lowering always(const Node& /*node*/) {
  return lowering;
}

bool is_dense(const Tensor& tensor) {
  std::int64_t span = 1;
  for (std::int64_t dim = 0; dim < tensor.dim(); ++dim) span += (tensor.size(dim) - 1) * tensor.stride(dim);
  return span == tensor.numel() && !may_overlap(tensor);
}

/// `instruction` serves float32 tensors with no gaps that lie alike, but for single elements that are read.
template <Lowering instruction>
Lowering arithmetic(const Node& node) {
  const Tensor& target = node.target();
  const auto suits = [&](const Operand& operand) {
    const Tensor& x = operand.shape;
    return x.dtype() == ScalarType::Float32 &&
           (x.numel() == 1 || (x.sizes() == target.sizes() && x.strides() == target.strides()));
  };
  return is_dense(target) && std::ranges::all_of(node.operands, suits) ? instruction : Lowering::Elementwise;
}

/// A memory format speaks of the dimensions of a whole tensor, which a block has in another order.
Lowering conversion(const Node& node) {
  return node.input("memory_format").is_none() ? Lowering::Elementwise : Lowering::Kernel;
}

bool is_floating(const ValueView& input) {
  return input.tag() == Tag::Tensor ? is_floating_point(input.tensor().dtype()) : input.tag() == Tag::Float;
}

/// Among integers, a divisor of 0 is refused.
Lowering remainder(const Node& node) {
  return is_floating(node.input(0)) || is_floating(node.input(1)) ? Lowering::Elementwise : Lowering::Now;
}

Lowering division(const Node& node) {
  return node.input("rounding_mode").is_none() ? arithmetic<Lowering::Divide>(node) : remainder(node);
}

/// For a built-in operator that has no rule, the schema tells what can be told.
Lowering by_schema(const Node& node) {
  const auto cannot_wait = [](const Argument& argument) {
    return argument.name == "index" || argument.name == "indices" || argument.name == "generator";
  };
  return std::ranges::any_of(node.op.schema().arguments, cannot_wait) ? Lowering::Now : Lowering::Kernel;
}

struct Family {
  Rule rule;
  const char* name_space;
  const char* names;
};

constexpr Family families[] = {
    {arithmetic<Lowering::Add>, "aten::", "add"},
    {arithmetic<Lowering::Subtract>, "aten::", "sub"},
    {arithmetic<Lowering::Multiply>, "aten::", "mul"},
    {arithmetic<Lowering::Negate>, "aten::", "neg"},
    {arithmetic<Lowering::Abs>, "aten::", "abs"},
    {arithmetic<Lowering::Sqrt>, "aten::", "sqrt"},
    {arithmetic<Lowering::Relu>, "aten::", "relu"},
    {always<Lowering::Elementwise>, "aten::",
     "acos acosh asin asinh atan atan2 atanh bitwise_and bitwise_not bitwise_or bitwise_xor ceil clamp "
     "copy cos cosh elu eq erf exp expm1 fill floor ge gelu gt hardsigmoid hardswish hardtanh isinf isnan "
     "le leaky_relu log log10 log1p log2 logical_and logical_not logical_or logical_xor lt masked_fill "
     "maximum minimum ne pow reciprocal round rsqrt sigmoid sigmoid_backward sign silu sin sinh softplus "
     "tan tanh tanh_backward threshold_backward trunc where zero"},
    {always<Lowering::Elementwise>, "lazy::", "adam sgd_momentum"},
    {always<Lowering::Nothing>, "aten::", "empty empty_like empty_strided"},
    {conversion, "aten::", "_to_copy clone full_like ones_like zeros_like"},
    {remainder, "aten::", "fmod remainder"},
    {division, "aten::", "div"},
    {always<Lowering::Now>, "aten::", "masked_scatter nll_loss"},
    {always<Lowering::Now>,
     "aten::", "native_dropout rand rand_like randint randint_like randn randn_like randperm"},
};

using Rules = std::map<std::string, Rule, std::less<>>;

Rules rules_by_name() {
  Rules rules;
  for (const Family& family : families) {
    std::istringstream names(family.names);
    for (std::string name; names >> name;) rules[family.name_space + name] = family.rule;
  }
  return rules;
}

Rule rule_for(std::string_view name) {
  static const Rules rules = rules_by_name();
  const auto found = rules.find(family_of(name));
  return found == rules.end() ? by_schema : found->second;
}

}  // namespace

Lowering lower(const Node& node) { return rule_for(node.op.name())(node); }

std::string_view family_of(std::string_view name) {
  name = name.substr(0, name.find('.'));
  if (name.ends_with('_')) name.remove_suffix(1);
  return name;
}

bool is_elementwise(std::string_view name) {
  const Rule rule = rule_for(name);
  // An update makes its tensors contiguous, by operators.
  return rule != &by_schema && rule != &always<Lowering::Now> && !is_update(name);
}

}  // namespace opyard::lazy
