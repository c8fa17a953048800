// The layer's kernels. A rule works out the names of a call's results before the call runs, so one that is
// refused writes nothing. There is no fallback: an operator with no rule refuses named tensors.

#include <algorithm>
#include <cstdint>
#include <initializer_list>

#include "named/names.h"

namespace opyard::plugins::named {
namespace {

using std::int64_t;

/// It gives None for arguments that do not fit, which the operator then refuses in its own words.
using Rule = std::optional<Names> (*)(const BoxedCall& call);

/// None if the operator has no such argument.
ValueView argument(const BoxedCall& call, std::string_view name) {
  const std::vector<Argument>& declared = call.op().schema().arguments;
  const auto found = std::ranges::find(declared, name, &Argument::name);
  return found == declared.end() ? ValueView() : call.arg(found - declared.begin());
}

Names names_at(const BoxedCall& call, std::size_t index) { return names_of(call.arg(index).tensor()); }

bool is_out(const Argument& argument) { return argument.keyword_only && argument.type.writes(); }

std::optional<std::size_t> position(const Names& names, int64_t dim) {
  if (dim < -std::ssize(names) || dim >= std::ssize(names)) return std::nullopt;
  return dim < 0 ? dim + names.size() : dim;
}

/// Lines two lists up from the right, as broadcasting does.
Names unify(std::string_view op, const Names& a, const Names& b) {
  Names united = a.size() < b.size() ? b : a;
  const Names& shorter = a.size() < b.size() ? a : b;
  for (std::size_t back = 1; back <= shorter.size(); ++back) {
    Name& name = united[united.size() - back];
    const Name& other = shorter[shorter.size() - back];
    if (name && other && name != other) {
      refuse(op, "the names {} and {} disagree at dimension -{}: '{}' is not '{}'. Use align_as or rename.",
             text_of(a), text_of(b), back, *a[a.size() - back], *b[b.size() - back]);
    }
    if (other) name = other;
  }
  return united;
}

std::optional<Names> broadcast(const BoxedCall& call) {
  Names names;
  for (std::size_t i = 0; i < call.args().size(); ++i) {
    const ValueView& arg = call.arg(i);
    if (is_out(call.op().schema().arguments[i])) continue;
    if (arg.tag() == Tag::Tensor) names = unify(call.op().name(), names, names_of(arg.tensor()));
    if (arg.tag() != Tag::TensorList) continue;
    for (const Tensor& tensor : arg.to<TensorList>())
      names = unify(call.op().name(), names, names_of(tensor));
  }
  return names;
}

std::optional<Names> reduce(const BoxedCall& call) {
  // With two tensors, `max` and `min` are element-wise.
  if (!argument(call, "other").is_none()) return broadcast(call);
  Names names = names_at(call, 0);
  if (names.empty() || argument(call, "keepdim") == true) return names;
  const ValueView dim = argument(call, "dim");
  if (dim.is_none()) return Names();
  const auto dims = dim.tag() == Tag::Int ? std::vector{dim.to<int64_t>()} : dim.to<std::vector<int64_t>>();
  // An empty list means every dimension, except to `any` and `all`.
  const std::string_view op = call.op().name();
  if (dims.empty() && !op.starts_with("aten::any") && !op.starts_with("aten::all")) return Names();
  Names kept;
  if (!std::ranges::all_of(dims, [&](int64_t one) { return position(names, one).has_value(); })) return {};
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (std::ranges::none_of(dims, [&](int64_t one) { return position(names, one) == i; }))
      kept.push_back(names[i]);
  }
  return kept;
}

/// As in PyTorch, the names of the two dimensions that are summed over need not agree.
std::optional<Names> product_names(std::string_view op, const Names& a, const Names& b) {
  if (a.empty() || b.empty()) return {};
  const auto batch = [](const Names& names) {
    return Names(names.begin(), names.end() - (names.size() > 1 ? 2 : 1));
  };
  Names names = unify(op, batch(a), batch(b));
  if (a.size() > 1) names.push_back(a[a.size() - 2]);
  if (b.size() > 1) names.push_back(b.back());
  return names;
}

std::optional<Names> product(const BoxedCall& call) {
  return product_names(call.op().name(), names_at(call, 0), names_at(call, 1));
}

std::optional<Names> plus_bias(std::string_view op, const std::optional<Names>& names,
                               const ValueView& bias) {
  return names && !bias.is_none() ? unify(op, *names, names_of(bias.tensor())) : names;
}

std::optional<Names> addmm_rule(const BoxedCall& call) {
  const std::string_view op = call.op().name();
  return plus_bias(op, product_names(op, names_at(call, 1), names_at(call, 2)), call.arg(0));
}

std::optional<Names> linear_rule(const BoxedCall& call) {
  const std::string_view op = call.op().name();
  const Names weight = names_at(call, 1);
  return plus_bias(op, product_names(op, names_at(call, 0), Names(weight.rbegin(), weight.rend())),
                   call.arg(2));
}

std::optional<Names> swap(const BoxedCall& call) {
  Names names = names_at(call, 0);
  const bool is_t = call.args().size() == 1;
  const auto first = position(names, is_t ? 0 : call.arg(1).to<int64_t>());
  const auto second = position(names, is_t ? -1 : call.arg(2).to<int64_t>());
  if (!first || !second) return {};
  std::swap(names[*first], names[*second]);
  return names;
}

std::optional<Names> reorder(const BoxedCall& call) {
  const Names names = names_at(call, 0);
  const auto dims = call.arg(1).to<IntList>();
  Names reordered;
  for (const int64_t dim : dims) {
    if (!position(names, dim) || std::ranges::count(dims, dim) > 1) return {};
    reordered.push_back(names[*position(names, dim)]);
  }
  return reordered;
}

void check_outs(const BoxedCall& call, const Names& names) {
  for (std::size_t i = 0; i < call.args().size(); ++i) {
    const Argument& declared = call.op().schema().arguments[i];
    if (!is_out(declared) || !call.arg(i).tensor().keys().has(named_key()) || names_at(call, i) == names)
      continue;
    refuse(call.op().name(), "the result has the names {}, but '{}' has {}. Give it those names, or none.",
           text_of(names), declared.name, text_of(names_at(call, i)));
  }
}

void propagate(BoxedCall& call, Rule rule) {
  const std::optional<Names> names = rule(call);
  if (names) {
    check_distinct(call.op().name(), *names);
    check_outs(call, *names);
  }
  // The kernels below may call operators that have no rule, on the same tensors.
  const ExcludeKeys unnamed(named_key());
  call.redispatch();
  for (const Value& result : call.results()) {
    if (result.tag() != Tag::Tensor) continue;
    const Tensor& tensor = result.tensor();
    if (!names || std::ssize(*names) != tensor.dim()) {
      refuse(call.op().name(), "no names fit its result, of shape {}. Drop them with rename.",
             to_string(tensor.sizes()));
    }
    // A result may be an argument that other threads are reading, and then it has its names already.
    if (names_of(tensor) != *names) set_names(tensor, *names);
  }
}

/// Gives the rule to every overload of these operators, in-place and `out=` forms included.
void add_rule(Library& library, Rule rule, std::initializer_list<std::string_view> operators,
              SourceLine where = {}) {
  for (const std::string_view name : operators) {
    for (const char* suffix : {"", "_"}) {
      for (const Operator op : find_overloads(fmt::format("aten::{}{}", name, suffix))) {
        if (!takes_names(op))
          library.impl(op.name(), [rule](BoxedCall& call) { propagate(call, rule); }, {}, where);
      }
    }
  }
}

}  // namespace

OPYARD_LIBRARY_IMPL(aten, Named, m) {
  // clang-format off
  add_rule(m, broadcast, {
      "add", "sub", "mul", "div", "fmod", "remainder", "pow", "atan2", "maximum", "minimum", "clamp", "where",
      "eq", "ne", "lt", "le", "gt", "ge", "equal", "isnan", "isinf", "masked_fill",
      "logical_not", "logical_and", "logical_or", "logical_xor",
      "bitwise_not", "bitwise_and", "bitwise_or", "bitwise_xor",
      "neg", "abs", "sign", "ceil", "floor", "round", "trunc", "reciprocal", "sqrt", "rsqrt", "erf",
      "exp", "expm1", "log", "log2", "log10", "log1p",
      "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh",
      "relu", "sigmoid", "silu", "gelu", "leaky_relu", "elu", "softplus", "hardtanh", "hardsigmoid", "hardswish",
      "rsub", "__and__", "__or__", "dropout"});
  // These leave each dimension where it is.
  add_rule(m, broadcast, {
      "alias", "detach", "clone", "contiguous", "to", "_to_copy", "copy", "fill", "zero", "uniform", "normal",
      "empty_like", "zeros_like", "ones_like", "full_like", "rand_like", "randn_like", "item", "_local_scalar_dense",
      "bernoulli", "is_nonzero", "softmax", "_softmax", "log_softmax", "_log_softmax", "cumsum", "sort", "slice", "cat"});
  // clang-format on
  add_rule(m, reduce,
           {"sum", "mean", "prod", "var", "max", "min", "amax", "amin", "argmax", "argmin", "any", "all",
            "select"});
  add_rule(m, product, {"mm", "bmm", "matmul"});
  add_rule(m, addmm_rule, {"addmm"});
  add_rule(m, linear_rule, {"linear"});
  add_rule(m, swap, {"t", "transpose"});
  add_rule(m, reorder, {"permute"});
}

}  // namespace opyard::plugins::named
