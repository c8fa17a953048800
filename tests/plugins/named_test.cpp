#include <optional>
#include <string>
#include <vector>

#include <opyard/layers/autograd.h>
#include <opyard/layers/tracer.h>

#include "harness/catch.h"
#include "plugins/calls.h"

using namespace opyard;

namespace {

constexpr auto none = std::nullopt;

/// One letter for each name, and a dash for None.
std::string names(const Tensor& x) {
  std::string text;
  for (const auto& name : call("aten::names", {x}).to<std::vector<std::optional<std::string>>>())
    text += name.value_or("-");
  return text;
}

Tensor named(const Tensor& x, std::string_view letters) {
  std::vector<std::optional<std::string>> list;
  for (const char letter : letters)
    list.push_back(letter == '-' ? none : std::optional(std::string(1, letter)));
  return aten("rename", {x, list});
}

Tensor unnamed(const Tensor& x) { return aten("rename", {x, none}); }

}  // namespace

TEST_CASE("names are given, refined and dropped on views") {
  load_plugin("named");
  const Tensor x = ones({2, 3, 4});
  const Tensor y = named(x, "N-W");
  CHECK(names(y) == "N-W");
  CHECK(names(x) == "---");
  CHECK(y.shares_storage_with(x));
  CHECK(unnamed(y).keys() == x.keys());
  CHECK(names(aten("refine_names", {y, {"N", "C", "W"}})) == "NCW");
  CHECK(names(aten("refine_names", {y, {"...", "C", "W"}})) == "NCW");
  CHECK(names(aten("refine_names", {x, {"N", "..."}})) == "N--");
  CHECK(aten("rename_", {y, {none, "A", "B"}}).is_same(y));
  CHECK(names(y) == "-AB");

  CHECK_ERROR(ArgumentError, named(x, "NC"), "needs 3 names");
  CHECK_ERROR(ArgumentError, named(x, "NCN"), "'N' twice");
  CHECK_ERROR(ArgumentError, named(x, "N1W"), "\"1\" cannot name");
  CHECK_ERROR(ArgumentError, aten("refine_names", {y, {"N", "A", "C"}}), "would change its 'B'");
  CHECK_ERROR(ArgumentError, aten("refine_names", {y, {"...", "A", "..."}}), "cannot name");
}

TEST_CASE("aligning orders dimensions by name, and adds those that are missing") {
  load_plugin("named");
  const Tensor x = arange(24).view({2, 3, 4});
  const Tensor y = aten("align_to", {named(x, "NCW"), {"W", "H", "N", "C"}});
  CHECK(names(y) == "WHNC");
  CHECK(same(unnamed(y), x.permute({2, 0, 1}).unsqueeze(1)));
  CHECK(names(aten("align_to", {named(x, "N-W"), {"W", "..."}})) == "WN-");
  CHECK(aten("align_as", {named(ones({2}), "N"), y}).sizes() == IntList{1, 1, 2, 1});

  CHECK_ERROR(ArgumentError, aten("align_to", {y, {"N", "C", "W"}}), "no place for its dimension 1");
  CHECK_ERROR(ArgumentError, aten("align_to", {y, {"N", "N", "..."}}), "'N' twice");
  CHECK_ERROR(ArgumentError, aten("align_as", {y, x}), "must name every dimension");
}

TEST_CASE("element-wise operators unite names from the right, and refuse those that disagree") {
  load_plugin("named");
  const Tensor x = named(ones({3, 3}), "N-");
  const Tensor c = named(tensor({1.0, 2.0, 3.0}), "C");
  CHECK(names(exp(x) * 2 + c) == "NC");
  CHECK(same(unnamed(x + c), unnamed(x) + unnamed(c)));
  CHECK(names(where(c > 1, ones({2, 1, 1}), x)) == "-NC");
  CHECK(names(cat({x, named(ones({1, 3}), "-C")}).to(ScalarType::Int32)) == "NC");
  CHECK(names(mul_out(empty({0}), x, c)) == "NC");
  CHECK(names(ones({3, 3}).add_(c)) == "-C");
  CHECK(names(aten("max", {x, c})) == "NC");

  const Tensor target = named(zeros({3, 3}), "CN");
  CHECK_ERROR(ArgumentError, target.add_(c), "[C, N] and [C] disagree", "'N' is not 'C'");
  CHECK_ERROR(ArgumentError, add_out(target, x, c), "[N, C], but 'out' has [C, N]");
  CHECK(same(unnamed(target), zeros({3, 3})));
  CHECK_ERROR(ArgumentError, x + named(c, "N"), "'N' twice");
  CHECK_ERROR(ArgumentError, x + ones({2}), "aten::add", "[2]");
}

TEST_CASE("reductions take names for dimensions, and leave the others theirs") {
  load_plugin("named");
  const Tensor plain = arange(24.0).view({2, 3, 4});
  const Tensor x = named(plain, "NCW");
  CHECK(names(aten("sum", {x, {"W", "N"}})) == "C");
  CHECK(same(unnamed(aten("sum", {x, {"W", "N"}})), sum(plain, {0, 2})));
  CHECK(names(aten("sum", {x, "C"})) == "NW");
  CHECK(names(aten("mean", {x, {"C"}, true})) == "NCW");
  CHECK(same(unnamed(aten("var", {x, {"C"}})), aten("var.dim", {plain, {1}})));
  for (const char* op : {"prod", "any", "all", "cumsum", "softmax", "log_softmax"})
    CHECK(same(unnamed(aten(op, {x, "C"})), aten(op, {plain, 1})));
  for (const char* op : {"aten::max", "aten::min"}) {
    const auto [values, indices] = call(op, {x, "W"}).to<std::tuple<Tensor, Tensor>>();
    CHECK(names(values) + names(indices) == "NCNC");
  }
  CHECK(names(sum(x, {-1})) == "NC");
  CHECK(names(amax(x)).empty());
  CHECK(names(aten("any.dims", {x, {}})) == "NCW");
  CHECK(names(aten("select", {x, "C", 1})) == "NW");
  CHECK(names(aten("transpose", {x, "W", "N"})) == "WCN");
  CHECK(names(x.permute({1, -1, 0})[0].t()) == "NW");

  CHECK_ERROR(ArgumentError, aten("sum", {x, {"H"}}), "no dimension \"H\"", "[N, C, W]");
  CHECK_ERROR(ArgumentError, sum(x, {3}), "out of the range -3 to 2");
}

TEST_CASE("products keep the names of their outer dimensions") {
  load_plugin("named");
  const Tensor x = named(ones({2, 3}), "NI");
  const Tensor w = named(ones({4, 3}), "OI");
  CHECK(names(mm(x, w.t())) == "NO");
  CHECK(names(linear(x, unnamed(w), named(ones({4}), "O"))) == "NO");
  CHECK(names(matmul(named(ones({5, 2, 3}), "B--"), w.t())) == "B-O");
  CHECK(names(matmul(x, ones({3}))) == "N");
  CHECK_ERROR(ArgumentError, mm(x, x.t()), "'N' twice");
  CHECK_ERROR(ArgumentError, addmm(named(ones({4}), "P"), x, w.t()), "disagree");
}

TEST_CASE("an operator gets its rule from its tags, whoever defines it and whenever") {
  load_plugin("named");
  const Tensor x = named(ones({2, 3}, {.dtype = ScalarType::Int32}), "NC");
  const std::vector<std::string> built_in = unary_pointwise_operators();
  CHECK(built_in.size() > 30);
  for (const std::string& op : built_in) {
    const ScalarType dtype = op == "aten::bitwise_not" ? ScalarType::Int32 : ScalarType::Float32;
    CHECK(names(call(op, {x.to(dtype)}).to<Tensor>()) == "NC");
  }

  Library library("t");
  const char* const twice = "twice(Tensor x) -> Tensor";
  library.def(twice, [](const Tensor& y) { return y + y; });
  CHECK_ERROR(DispatchError, call("t::twice", {x}), "t::twice has no kernel for Named");
  library.def(twice, {.tags = {"pointwise"}});
  CHECK(names(call("t::twice", {x}).to<Tensor>()) == "NC");

  library.def("total(Tensor x, int dim) -> Tensor", {.tags = {"reduction"}});
  library.impl("total", [](const Tensor& y, std::int64_t dim) { return sum(y, {dim}); });
  CHECK(names(call("t::total", {x, 0}).to<Tensor>()) == "C");
}

TEST_CASE("an operator with no rule refuses names") {
  load_plugin("named");
  const Tensor x = named(ones({2, 3}), "NC");
  CHECK_ERROR(DispatchError, x.view({3, 2}), "aten::view has no kernel for Named", "take it off the inputs");
  CHECK_ERROR(DispatchError, x.flatten(), "has no kernel for Named");
  CHECK_ERROR(DispatchError, stack({x, x}), "has no kernel for Named");
}

TEST_CASE("gradients pass through names") {
  load_plugin("named");
  const Tensor w = tensor({{1.0, 2.0, 3.0}, {4.0, 5.0, 6.0}}).requires_grad_();
  const Tensor x = aten("align_to", {named(w, "NC"), {"C", "N"}});
  const Tensor loss = aten("sum", {x * x, {"N"}}) * named(tensor({1.0, 0.0, -1.0}), "C");
  sum(loss).backward();
  CHECK(same(w.grad(), tensor({{2.0, 0.0, -6.0}, {8.0, 0.0, -12.0}})));

  const Tensor y = named(w, "NC") * 2;
  CHECK_FALSE(grad({y}, {w}, {ones_like(y)})[0].keys().has(key("Named")));

  const Tensor factor = ones({3});
  const Tensor product = sum(w * factor);
  aten("rename_", {factor, {"C"}});
  CHECK_NOTHROW(product.backward());
}

TEST_CASE("a trace refuses a constant with names, which a replay would lose") {
  load_plugin("named");
  const Tensor constant = named(ones({2}), "C");
  CHECK_ERROR(ArgumentError, trace({ones({2})}, [&](TensorList in) { return in[0] * constant; }),
              "carries Named");
}
