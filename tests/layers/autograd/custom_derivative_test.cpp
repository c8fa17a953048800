// Operators from outside, with a derivative and without.

#include <opyard/layers/derivative.h>
#include <opyard/opyard.h>
#include <opyard/views.h>

#include "harness/catch.h"
#include "kernels/samples.h"

using namespace opyard;

namespace {

Tensor scalar_leaf() { return tensor(3.0).requires_grad_(); }
Tensor squared(const Tensor& x) { return x * x; }
Tensor run(std::string_view name, std::initializer_list<CallArgument> args) {
  return call(name, args).to<Tensor>();
}

}  // namespace

TEST_CASE("an operator with only a CPU kernel is an error at backward, until it has a derivative") {
  Library lib("t");
  lib.def("sq(Tensor x) -> Tensor");
  lib.impl("sq", key("CPU"), squared);
  const Tensor w = scalar_leaf();
  const Tensor y = run("t::sq", {w}) + w;
  CHECK(y.item<float>() == 12);
  CHECK_ERROR(GradientError, y.backward(), "t::sq has no derivative", "opyard::derivative");
  CHECK_FALSE(w.grad().defined());

  lib.impl(
      "sq", key("Autograd"),
      derivative({{"x", "x", [](const RecordedCall& call) { return call.grad() * 2 * call.arg("x"); }}}));
  const Tensor slope = grad({run("t::sq", {w}) + w}, {w}, {}, {.create_graph = true})[0];
  CHECK(slope.item<float>() == 7);
  CHECK(grad({slope}, {w})[0].item<float>() == 2);
}

TEST_CASE("a CPU kernel for a composite operator makes its gradient an error, and check warns") {
  Library lib("t");
  lib.def("sq(Tensor x) -> Tensor", squared);
  const Tensor w = scalar_leaf();
  CHECK(grad({run("t::sq", {w}) + w}, {w})[0].item<float>() == 7);
  CHECK(check_snapshot(take_snapshot()).empty());

  lib.impl("sq", key("CPU"), squared);
  CHECK_ERROR(GradientError, (run("t::sq", {w}) + w).backward(), "t::sq has no derivative");
  check_mentions(render(check_snapshot(take_snapshot())), {"warning[lost-gradient] t::sq"});
}

TEST_CASE("what an operator with no derivative writes has no gradient either") {
  Library lib("t");
  lib.def("add_to(Tensor(a!)[] sums, Tensor x) -> ()");
  lib.impl("add_to", key("CPU"), [](TensorList sums, const Tensor& x) { sums[0].add_(x); });
  const Tensor sum = zeros({});
  call("t::add_to", {{sum}, scalar_leaf()});
  CHECK_ERROR(GradientError, sum.backward(), "t::add_to has no derivative");
  CHECK_ERROR(GradientError, call("t::add_to", {{scalar_leaf()}, sum}), "'sums'", "It is a leaf");
}

TEST_CASE("a composite operator may write in place, with no derivative") {
  Library lib("t");
  lib.def("double_(Tensor(a!) x) -> Tensor(a!)", [](const Tensor& x) { return x.mul_(2); });
  const Tensor w = scalar_leaf();
  CHECK(grad({run("t::double_", {w * 1})}, {w})[0].item<float>() == 2);
  const std::uint64_t version = w.version();
  CHECK_ERROR(GradientError, run("t::double_", {w}), "It is a leaf");
  CHECK(w.version() == version);

  lib.def("both(Tensor(a!) x, Tensor(b!) y) -> ()");
  const Tensor row = w * ones({3});
  CHECK_ERROR(GradientError, call("t::both", {row[Slice{0, 2}], row[Slice{1, 3}]}), "'y' may overlap");
}

TEST_CASE("a kernel may return its argument, which keeps its own history") {
  Library lib("t");
  lib.def("reverse(Tensor x) -> Tensor");
  lib.impl("reverse", key("CPU"), [](const Tensor& x) { return x; });
  lib.impl("reverse", key("Autograd"),
           derivative({{"x", "", [](const RecordedCall& call) { return -call.grad(); }}}));
  const Tensor w = scalar_leaf();
  const Tensor y = run("t::reverse", {w});
  CHECK((w.is_leaf() && y.shares_storage_with(w)));
  CHECK(grad({y * 2 + w}, {w})[0].item<float>() == -1);
  CHECK_ERROR(GradientError, y.mul_(2), "sharing memory with an argument");
}

TEST_CASE("a faulty derivative is an error that names its fault") {
  Library lib("t");
  lib.def("f(Tensor input, Tensor other) -> (Tensor, Tensor)");
  lib.impl("f", key("CPU"), [](const Tensor& x, const Tensor& y) { return std::tuple(x + y, x - y); });
  const auto fault_of = [&](std::initializer_list<Formula> formulas, std::size_t result = 0) {
    lib.impl("f", key("Autograd"), derivative(formulas));
    return message_of<GradientError>(
        [&] { call("t::f", {scalar_leaf(), scalar_leaf()}).items()[result].tensor().backward(); });
  };
  const auto pass = [](const RecordedCall& call) { return call.grad(); };
  const auto reads_input = [](const RecordedCall& call) { return call.arg("input"); };
  check_mentions(fault_of({{"inptu", "", pass}}), {"t::f", "'inptu'", "Did you mean input?"});
  check_mentions(fault_of({{"input", "", pass}, {"other, input"}}), {"two formulas for 'input'"});
  check_mentions(fault_of({{"input", "", pass}}), {"no derivative for its argument 'other'"});
  check_mentions(fault_of({{"input, other", "", pass}}), {"gave 1 gradients, but must give 2"});
  check_mentions(fault_of({{"input", "", pass}, {"other"}}, 1), {"no derivative for its output 1"});
  check_mentions(fault_of({{"input", "", reads_input}, {"other"}}),
                 {"'input', which was not saved", "`reads`"});
  check_mentions(fault_of({{"input", "", [](const RecordedCall& call) { return call.grad(2); }}, {"other"}}),
                 {"result 2, but there are only 2"});

  const auto writes = [](const RecordedCall& call) { return call.grad().mul_(2); };
  check_mentions(fault_of({{"input", "", writes}, {"other"}}), {"wrote to the gradient"});
  const auto reshapes = [](const RecordedCall& call) { return call.grad().unsqueeze_(0); };
  check_mentions(fault_of({{"input", "", reshapes}, {"other"}}), {"changed the shape"});
  const auto recurses = [](const RecordedCall& /*call*/) {
    const GradMode on(true);
    call("t::f", {scalar_leaf(), scalar_leaf()}).items()[0].tensor().backward();
    return Tensor();
  };
  check_mentions(fault_of({{"input", "", recurses}, {"other"}}), {"nested 64 deep"});

  lib.def("g(Tensor x) -> Tensor");
  lib.impl("g", key("CPU"), squared);
  lib.impl("g", key("Autograd"), derivative({{"x", "", [](const RecordedCall&) { return ones({3}); }}}));
  CHECK_ERROR(GradientError, run("t::g", {ones({2}).requires_grad_()}).sum().backward(), "t::g", "shape [3]");
}

TEST_CASE("results are numbered as in the schema, whatever the others hold") {
  const bool has_first = GENERATE(false, true);
  Library lib("t");
  lib.def("f(Tensor x) -> (Tensor?, int, Tensor[], Tensor, Tensor?[])");
  lib.impl("f", key("CPU"), [=](const Tensor& x) {
    return std::tuple(has_first ? std::optional(x * 1) : std::nullopt, std::int64_t{0},
                      std::vector{x * 2, x * 3}, x * 4,
                      std::vector<std::optional<Tensor>>{std::nullopt, x * 5});
  });
  const auto formula = [=](const RecordedCall& call) {
    CHECK(call.result(0).defined() == has_first);
    CHECK(
        (call.grad(0).defined() == has_first && !call.has_grad(0) && !call.has_grad(1) && call.has_grad(2)));
    CHECK_ERROR(GradientError, call.grad(2), "declared as Tensor[]", "grads(2)");
    CHECK((call.result(3).item<float>() == 12 && call.results(2).at(1).item<float>() == 9));
    CHECK((!call.result(4).defined() && call.result(5).item<float>() == 15));
    return call.grads(2).at(1) * 3 + call.grads(2).at(0) * 2 + call.grads().at(3) * 4 + call.grad(5) * 5;
  };
  lib.impl("f", key("Autograd"), derivative({{"x", "result, result2, result3, result5", formula}}));
  const Tensor w = scalar_leaf();
  const Value results = call("t::f", {w});
  const Tensor in_list = results.items()[2].to<std::vector<Tensor>>().at(1);
  const Tensor total =
      in_list + results.items()[3].tensor() * 10 + results.items()[4].items()[1].tensor() * 100;
  CHECK(grad({total}, {w})[0].item<float>() == 543);
}

TEST_CASE("a graph keeps the plugin of its derivative mapped") {
  const Plugin plugin = load_plugin(SQUAREPLUS_PLUGIN);
  const Tensor w = tensor({0.0}).requires_grad_();
  Tensor y = run("net::squareplus", {w});
  plugin.unload();
  CHECK_FALSE(plugin.holders().empty());
  y.backward();
  CHECK(w.grad().item<float>() == 0.5);
  y = Tensor();
  CHECK(plugin.holders().empty());
}

TEST_CASE("a backward pass refuses to be traced") {
  const Tensor y = squared(scalar_leaf());
  const IncludeKeys tracer(key("Tracer"));
  CHECK_ERROR(GradientError, y.backward(), "cannot be traced");
}
