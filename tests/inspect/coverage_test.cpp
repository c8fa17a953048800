#include <algorithm>
#include <csignal>

#include <opyard/dispatcher/cpu_fallback.h>
#include <opyard/tensor/host_copies.h>
#include <opyard/views.h>

#include "harness/catch.h"
#include "harness/tensors.h"

using namespace opyard;
using Names = std::vector<std::string>;
using State = Coverage::State;

namespace {

/// A backend with no kernels and no fallback.
struct BareBackend {
  BareBackend() { library.backend("Bare", make_ref<InvertingBackend>()); }

  static Coverage covered(const Names& ops) { return coverage(take_snapshot(), "Bare", ops); }
  static Tensor on_bare(IntList sizes) { return copy_to(counting(sizes), Device("bare")); }
  Registration add_kernel(const std::string& op) { return library.impl(op, key("Bare"), run_on_cpu); }

  Library library{"_"};
};

bool has(const Names& names, std::string_view name) { return std::ranges::count(names, name) > 0; }

const Coverage::Need& need_for(const Coverage::Composite& composite, std::string_view op) {
  const auto need = std::ranges::find(composite.needs, op, &Coverage::Need::op);
  REQUIRE(need != composite.needs.end());
  return *need;
}

}  // namespace

TEST_CASE_METHOD(BareBackend, "with exactly the kernels that coverage names, a call works") {
  using Make = Tensor (*)(IntList);
  using Call = Value (*)(Make);
  const auto [op, run] = GENERATE(table<std::string, Call>({
      {"linear", +[](Make x) { return call("aten::linear", {x({4, 2, 3}), x({5, 3}), x({5})}); }},
      {"addmm.out",
       +[](Make x) { return call("aten::addmm", {x({2}), x({2, 3}), x({3, 2})}, {{"out", x({0})}}); }},
      {"silu_", +[](Make x) { return call("aten::silu_", {x({2, 3})}); }},
      {"softmax.int", +[](Make x) { return call("aten::softmax", {x({2, 3}), 1}); }},
      {"layer_norm",
       +[](Make x) { return call("aten::layer_norm", {x({2, 3}), IntList{3}, x({3}), x({3})}); }},
      {"max_pool2d", +[](Make x) { return call("aten::max_pool2d", {x({1, 1, 4, 4}), 2}); }},
      {"scaled_dot_product_attention",
       +[](Make x) {
         return call("aten::scaled_dot_product_attention", {x({1, 2, 2}), x({1, 3, 2}), x({1, 3, 2})});
       }},
  }));
  INFO(op);
  const Coverage before = covered({op});
  CHECK(before.followed.at(0).state == State::Missing);
  CHECK_ERROR(DispatchError, run(on_bare), "has no kernel for Bare");

  for (const std::string& missing : before.missing) add_kernel(missing);
  const std::vector<float> expected = floats(run(counting).to<Tensor>());
  const std::vector<float> found = floats(copy_to(run(on_bare).to<Tensor>(), Device()));
  REQUIRE(found.size() == expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) CHECK(found[i] == Approx(expected[i]).margin(1e-5));
  const Coverage after = covered({op});
  CHECK(after.missing.empty());
  CHECK(after.followed.at(0).state <= State::Host);
}

TEST_CASE_METHOD(BareBackend, "coverage says through which composites, and stops at the backend's kernels") {
  const std::string registry = render_list(take_snapshot(), {ViewFormat::Json});
  const Coverage bare = covered({"linear"});
  CHECK(render_list(take_snapshot(), {ViewFormat::Json}) == registry);
  CHECK(host_copies().empty());
  CHECK(bare.composite == Names{"aten::linear"});
  CHECK(has(bare.missing, "aten::bmm"));
  CHECK(need_for(bare.followed[0], "aten::sum.dim_IntList").only_complex);
  CHECK_FALSE(need_for(bare.followed[0], "aten::add.Tensor").only_complex);
  CHECK(has(bare.reached, "aten::bmm"));
  CHECK(has(bare.followed[0].composites, "aten::addmm"));
  CHECK(need_for(bare.followed[0], "aten::bmm").through == Names{"aten::linear", "aten::mm"});
  check_mentions(render(bare), {"1 composite, blocked\n", "through aten::linear > aten::mm\n",
                                "Bare, 1 operator: 0 native, 1 composite (1 blocked), 0 fallback"});
  check_mentions(
      render(bare, {ViewFormat::Json}),
      {R"({"operator": "aten::bmm", "state": "missing", "through": ["aten::linear", "aten::mm"]})"});

  CHECK(covered({"exp_", "exp.out"}).missing == Names{"aten::exp"});
  library.impl("aten::exp", key("Bare"), run_on_cpu,
               {.when = [](std::span<const ValueView>) { return false; }});
  CHECK(covered({"exp_"}).conditional == Names{"aten::exp"});

  add_kernel("aten::mm");
  CHECK_FALSE(has(covered({"addmm"}).missing, "aten::bmm"));
  library.fallback(key("Bare"), CpuFallback());
  const Coverage served = covered({"addmm"});
  CHECK(served.missing.empty());
  CHECK(has(served.fallback, "aten::add.Tensor"));
  CHECK(served.followed[0].state == State::Fallback);
}

TEST_CASE_METHOD(BareBackend, "copies go through the host until the backend has a copy_") {
  const Names ops{"_to_copy", "copy_", "fill_.Scalar", "view"};
  const Coverage before = covered(ops);
  CHECK(before.host == Names{"aten::copy_"});
  for (const Coverage::Composite& composite : before.followed)
    CHECK(composite.state == (composite.name == "aten::view" ? State::Served : State::Host));
  CHECK(has(need_for(before.followed[0], "aten::copy_").reasons, "cast"));
  CHECK(has(need_for(before.followed[1], "aten::copy_").reasons, "strided"));
  CHECK(has(need_for(before.followed[2], "aten::copy_").reasons, "fill"));
  check_mentions(render(before), {"3 composite, through the host\n"});

  add_kernel("aten::copy_");
  CHECK(covered(ops).host.empty());
  CHECK(covered({"arange.start_step", "item"}).host.size() == 2);
  const Coverage of_sigmoid = covered({"sigmoid"});
  CHECK(of_sigmoid.host.empty());
  CHECK(of_sigmoid.followed[0].host_if_complex);
}

TEST_CASE_METHOD(BareBackend, "a plugin's composites are followed, or said to be unknown") {
  int runs = 0;
  library.def("t::guessed(Tensor x, Tensor w, int n) -> Tensor",
              [&](const Tensor& x, const Tensor& w, std::int64_t) {
                ++runs;
                return call("aten::cos", {call("aten::mm", {x, w})}).to<Tensor>();
              });
  library.def("t::described(Tensor x) -> Tensor", {.inputs = "x = [7, 11]"});
  const auto of_77 = [](const Tensor& x) {
    return call("aten::sin", {call("aten::view", {x, IntList{77}})}).to<Tensor>();
  };
  library.impl("t::described", [=](const Tensor& x) {
    return of_77(call("aten::clone", {x}, {{"memory_format", MemoryFormat::Contiguous}}).to<Tensor>());
  });
  library.def("t::refusing(Tensor x) -> Tensor", of_77);
  library.def("t::crashing(Tensor x) -> ()", [](const Tensor&) { std::raise(SIGABRT); });
  library.def("t::dangling(Tensor x) -> ()", [](const Tensor& x) { call("t::absent", {x}); });
  library.def("t::leaf(Tensor x) -> Tensor");
  library.def("t::cut_short(Tensor x) -> ()",
              [](const Tensor& x) { call("aten::exp", {call("t::leaf", {x})}); });
  library.def("t::worded(str word) -> ()", [](std::string_view) {});

  const Coverage found =
      covered({"crashing", "cut_short", "dangling", "described", "guessed", "refusing", "worded"});
  const auto unknown = [&](std::size_t i) { return found.followed.at(i).unknown; };
  CHECK(found.missing == Names{"aten::bmm", "aten::cos", "aten::sin", "t::leaf"});
  CHECK(runs == 0);
  check_mentions(unknown(0), {"crashed"});
  check_mentions(unknown(1), {"past t::leaf"});
  check_mentions(unknown(2), {"t::absent"});
  CHECK(unknown(3).empty());
  CHECK(unknown(4).empty());
  check_mentions(unknown(5), {"every drawn call was refused"});
  check_mentions(unknown(6), {"word"});
  CHECK(found.followed[0].state == State::Unknown);
}

TEST_CASE_METHOD(BareBackend, "some of the live registry is followed, and another registry is not") {
  Snapshot some = take_snapshot();
  std::erase_if(some.operators, [](const Snapshot::Operator& op) { return op.name != "aten::mm"; });
  CHECK(has(coverage(some, "Bare").missing, "aten::bmm"));
  CHECK(coverage(some, "AutogradBare").composite.empty());
  add_kernel("aten::mm");
  CHECK(coverage(some, "Bare").followed.at(0).state == State::Unknown);

  CHECK(coverage(take_snapshot(), "CPU", {"linear"}).followed.at(0).state == State::Served);
  CHECK(coverage(take_snapshot(), "AutogradBare", {"matmul"}).followed.at(0).state == State::Unknown);
}
