// The layer's kernels. A rule works out the names of a call's results before the call runs, so one that is
// refused writes nothing. Most operators get their rule from a tag, and one with no rule refuses named
// tensors.

#include <algorithm>
#include <cstdint>
#include <initializer_list>

#include <opyard/value/leaves.h>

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

bool is_out(const BoxedCall& call, std::size_t index) {
  const std::vector<Argument>& declared = call.op().schema().arguments;
  return index < declared.size() && declared[index].keyword_only && declared[index].type.writes();
}

std::optional<std::size_t> position(const Names& names, int64_t dim) {
  if (dim < -std::ssize(names) || dim >= std::ssize(names)) return std::nullopt;
  return dim < 0 ? dim + names.size() : dim;
}

/// Lines two lists up from the right, as broadcasting does.
Names unify(const Names& a, const Names& b) {
  Names united = a.size() < b.size() ? b : a;
  const Names& shorter = a.size() < b.size() ? a : b;
  for (std::size_t back = 1; back <= shorter.size(); ++back) {
    Name& name = united[united.size() - back];
    const Name& other = shorter[shorter.size() - back];
    OPYARD_CHECK(!name || !other || name == other,
                 "the names {} and {} disagree at dimension -{}: '{}' is not '{}'. Use align_as or rename.",
                 text_of(a), text_of(b), back, *a[a.size() - back], *b[b.size() - back]);
    if (other) name = other;
  }
  return united;
}

std::optional<Names> broadcast(const BoxedCall& call) {
  Names names;
  for (std::size_t i = 0; i < call.args().size(); ++i) {
    if (is_out(call, i)) continue;
    for_each_tensor(call.arg(i), [&](const Tensor& tensor) { names = unify(names, names_of(tensor)); });
  }
  return names;
}

std::optional<Names> reduce(const BoxedCall& call) {
  Names names = names_at(call, 0);
  if (names.empty() || argument(call, "keepdim") == true) return names;
  const ValueView dim = argument(call, "dim");
  if (dim.is_none()) return Names();
  const auto dims = dim.tag() == Tag::Int ? std::vector{dim.to<int64_t>()} : dim.to<std::vector<int64_t>>();
  if (dims.empty()) return Names();
  Names kept;
  if (!std::ranges::all_of(dims, [&](int64_t one) { return position(names, one).has_value(); })) return {};
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (std::ranges::none_of(dims, [&](int64_t one) { return position(names, one) == i; }))
      kept.push_back(names[i]);
  }
  return kept;
}

/// For a reduction to which an empty list means no dimension, not every one.
std::optional<Names> reduce_listed(const BoxedCall& call) {
  const ValueView dim = argument(call, "dim");
  return dim.tag() == Tag::IntList && dim.to<IntList>().empty() ? names_at(call, 0) : reduce(call);
}

/// As in PyTorch, the names of the two dimensions that are summed over need not agree.
std::optional<Names> product_names(const Names& a, const Names& b) {
  if (a.empty() || b.empty()) return {};
  const auto batch = [](const Names& names) {
    return Names(names.begin(), names.end() - (names.size() > 1 ? 2 : 1));
  };
  Names names = unify(batch(a), batch(b));
  if (a.size() > 1) names.push_back(a[a.size() - 2]);
  if (b.size() > 1) names.push_back(b.back());
  return names;
}

std::optional<Names> product(const BoxedCall& call) {
  return product_names(names_at(call, 0), names_at(call, 1));
}

std::optional<Names> plus_bias(const std::optional<Names>& names, const ValueView& bias) {
  return names && !bias.is_none() ? unify(*names, names_of(bias.tensor())) : names;
}

std::optional<Names> addmm_rule(const BoxedCall& call) {
  return plus_bias(product_names(names_at(call, 1), names_at(call, 2)), call.arg(0));
}

std::optional<Names> linear_rule(const BoxedCall& call) {
  const Names weight = names_at(call, 1);
  return plus_bias(product_names(names_at(call, 0), Names(weight.rbegin(), weight.rend())), call.arg(2));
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
    if (!is_out(call, i)) continue;
    for_each_tensor(call.arg(i), [&](const Tensor& out) {
      OPYARD_CHECK(!out.keys().has(named_key()) || names_of(out) == names,
                   "the result has the names {}, but '{}' has {}. Give it those names, or none.",
                   text_of(names), call.op().schema().arguments[i].name, text_of(names_of(out)));
    });
  }
}

void propagate(BoxedCall& call, Rule rule) {
  const std::optional<Names> names = rule(call);
  if (names) {
    check_distinct(*names);
    check_outs(call, *names);
  }
  // The kernels below may call operators that have no rule, on the same tensors.
  const ExcludeKeys unnamed(named_key());
  call.redispatch();
  for (const Value& result : call.results()) {
    for_each_tensor(result, [&](const Tensor& tensor) {
      OPYARD_CHECK(names && std::ssize(*names) == tensor.dim(),
                   "no names fit its result, of shape {}. Drop them with rename.", tensor.sizes());
      // A result may be an argument that other threads are reading, and then it has its names already.
      if (names_of(tensor) != *names) set_names(tensor, *names);
    });
  }
}

/// Null if none of its tags says what becomes of its dimensions.
Rule rule_by_tag(Operator op) {
  for (const std::string_view tag : op.tags()) {
    if (tag == "reduction") return reduce;
    if (tag == "pointwise" || tag == "pointwise_copy" || tag == "keeps_dims") return broadcast;
    // It returns numbers, which have no names. Those of its arguments must still agree.
    if (tag == "data_dependent_output") return broadcast;
  }
  return nullptr;
}

/// Gives the rule to every overload of these operators, in-place and `out=` forms included.
void add_rule(Library& library, Rule rule, std::initializer_list<std::string_view> operators,
              SourceLine where = {}) {
  for (const std::string_view name : operators) {
    for (const char* suffix : {"", "_"}) {
      for (const Operator op : find_overloads(std::string("aten::").append(name).append(suffix))) {
        if (!takes_names(op))
          library.impl(op.name(), [rule](BoxedCall& call) { propagate(call, rule); }, {}, where);
      }
    }
  }
}

}  // namespace

OPYARD_LIBRARY_IMPL(aten, Named, m) {
  const auto has_rule = [](Operator op, std::span<const ValueView> /*args*/) {
    return rule_by_tag(op) != nullptr;
  };
  m.fallback(
      [](BoxedCall& call) {
        // Its tags may have changed since the predicate ran.
        const Rule rule = rule_by_tag(call.op());
        rule != nullptr ? propagate(call, rule) : call.call_next();
      },
      {.name = "names by tag", .when = has_rule});

  add_rule(m, reduce, {"select"});
  add_rule(m, reduce_listed, {"any", "all"});
  add_rule(m, product, {"mm", "bmm", "matmul"});
  add_rule(m, addmm_rule, {"addmm"});
  add_rule(m, linear_rule, {"linear"});
  add_rule(m, swap, {"t", "transpose"});
  add_rule(m, reorder, {"permute"});
}

}  // namespace opyard::plugins::named
