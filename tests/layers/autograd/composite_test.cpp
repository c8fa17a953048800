// Kernels at CompositeImplicitAutograd, whose gradient comes from the operators that they call.

#include <sstream>

#include <opyard/layers/derivative.h>
#include <opyard/opyard.h>
#include <opyard/views.h>

#include "harness/catch.h"
#include "kernels/samples.h"

using namespace opyard;

namespace {

using Unary = Tensor (*)(const Tensor&);
using Args = std::span<const ValueView>;

Tensor leaf() { return tensor({3.0}).requires_grad_(); }
Tensor f(const Tensor& x) { return call("t::f", {x}).to<Tensor>(); }
Tensor self_product(const Tensor& x) { return x * x; }
Tensor square_by_hand(const Tensor& x) { return tensor({x.data<float>()[0] * x.data<float>()[0]}); }

/// Of `f(w) + w`, at 3.
float slope() {
  const Tensor w = leaf();
  return grad({f(w) + w}, {w})[0].item<float>();
}

Kernel derivative_of_square() {
  return derivative({{"x", "x", [](const RecordedCall& call) { return call.grad() * 2 * call.arg("x"); }}});
}

}  // namespace

TEST_CASE("a composite that takes elements out of a tensor runs, and its gradient is an error") {
  const Unary kernels[] = {
      square_by_hand,
      [](const Tensor& x) { return x * x.item<float>(); },
      [](const Tensor& x) { return x * (x + 0).data<float>()[0]; },
      [](const Tensor& x) { return x * copy_to(x, Device()); },
      [](const Tensor& x) { return x * make_alias(x); },
      [](const Tensor& x) { return x * make_view(x, {1}, {1}, 0); },
      [](const Tensor& x) { return x * call("t::first", {x}).to<double>(); },
      [](const Tensor& x) {
        Tensor result = x * 1;
        result.data<float>()[0] = 9;
        return result;
      },
  };
  Library lib("t");
  lib.def("f(Tensor x) -> Tensor");
  lib.def("first(Tensor x) -> float", [](const Tensor& x) -> double { return x.data<float>()[0]; });
  for (const Unary& kernel : kernels) {
    INFO("kernel " << &kernel - kernels);
    lib.impl("f", kernel);
    CHECK(f(leaf()).item<float>() == 9);
    CHECK_ERROR(GradientError, slope(), "t::f", "without an operator", "opyard::derivative");
  }
}

TEST_CASE("a composite may read what has no gradient, or what it has detached") {
  const std::pair<Unary, float> kernels[] = {
      {self_product, 7},
      {[](const Tensor& x) { return x * x.detach().item<float>(); }, 4},
      {[](const Tensor& x) { return square_by_hand(x.detach()); }, 1},
      {[](const Tensor& x) { return zeros_like(x); }, 1},
      {[](const Tensor& x) { return (x > 0).item<bool>() && is_nonzero(x) ? x * x : -x; }, 7},
      {[](const Tensor& x) { return x.data<float>()[0] > 0 ? x[Slice{0, 1}] : -x; }, 2},
      {[](const Tensor& x) { return (std::ostringstream() << x).str().empty() ? x : x * x; }, 7},
      {[](const Tensor& x) {
         const NoGrad off;
         return square_by_hand(x) + x.item<float>();
       },
       1},
  };
  Library lib("t");
  lib.def("f(Tensor x) -> Tensor");
  for (const auto& entry : kernels) {
    INFO("kernel " << &entry - kernels);
    lib.impl("f", entry.first);
    CHECK(slope() == entry.second);
  }
}

TEST_CASE("only the gradient of what a composite read is lost") {
  Library lib("t");
  lib.def("scale(Tensor x, Tensor by) -> Tensor",
          [](const Tensor& x, const Tensor& by) { return x * by.item<float>(); });
  const Tensor x = leaf();
  const Tensor by = leaf();
  const auto y = call("t::scale", {x, by}).to<Tensor>();
  CHECK(grad({y}, {x}, {}, {.retain_graph = true})[0].item<float>() == 3);
  CHECK_ERROR(GradientError, grad({y}, {by}), "t::scale");
}

TEST_CASE("what a composite writes from elements that it read has no gradient either") {
  Library lib("t");
  lib.def("store(Tensor(a!) out, Tensor x) -> ()",
          [](const Tensor& out, const Tensor& x) { copy_into(out, x); });
  const Tensor w = leaf();
  const Tensor out = zeros({1});
  call("t::store", {out, w});
  CHECK_ERROR(GradientError, (out + w).backward(), "t::store");
  call("t::store", {w, leaf() * 2});
  CHECK((w.is_leaf() && w.item<float>() == 6));
}

TEST_CASE("a formula that takes elements out gives the first gradient, and the second is an error") {
  Library lib("t");
  lib.def("f(Tensor x) -> Tensor", self_product);
  const auto by_hand = [](const RecordedCall& call) {
    return call.grad() * (2 * call.arg("x").item<float>());
  };
  lib.impl("f", key("Autograd"), derivative({{"x", "x", by_hand}}));
  const Tensor w = leaf();
  const Tensor first = grad({f(w) + w * w}, {w}, {}, {.create_graph = true})[0];
  CHECK(first.item<float>() == 12);
  CHECK_ERROR(GradientError, first.backward(), "t::f", "a formula of its derivative");
}

TEST_CASE("the derivative of a composite runs, whichever is registered first") {
  const bool derivative_is_first = GENERATE(false, true);
  Library lib("t");
  lib.def("f(Tensor x) -> Tensor");
  if (derivative_is_first) lib.impl("f", key("Autograd"), derivative_of_square());
  lib.impl("f", square_by_hand);
  if (!derivative_is_first) lib.impl("f", key("Autograd"), derivative_of_square());
  CHECK(slope() == 7);
  CHECK(explain_call("t::f", {leaf()}).winner->kernel.key == "Autograd");
}

TEST_CASE("a composite gives way to a kernel beneath it in just the calls that that one takes") {
  const std::string rival = GENERATE("CPU", "MineCPU");
  Library lib("t");
  lib.layout("Mine");
  lib.def("which(Tensor x, bool taken) -> str", [](const Tensor&, bool) { return std::string("composite"); });
  lib.impl("which", key(rival), [](const Tensor&, bool) { return std::string("own"); },
           {.when = [](Args args) { return args[1].to<bool>(); }});
  for (const std::string own_key : {"CPU", "MineCPU"}) {
    const Tensor x = leaf();
    x.set_key(key(own_key));
    for (const bool taken : {false, true}) {
      const bool is_own = taken && own_key == rival;
      CHECK(call("t::which", {x, taken}).to<std::string>() == (is_own ? "own" : "composite"));
      CHECK((explain_call("t::which", {x, taken}).winner->kernel.key == "CompositeImplicitAutograd") !=
            is_own);
    }
  }
  Snapshot stored = parse_snapshot(render_list(take_snapshot(), {.format = ViewFormat::Json}));
  std::erase_if(stored.operators, [](const Snapshot::Operator& op) { return op.name != "t::which"; });
  check_mentions(render_table(stored), {"unless taken at " + rival});
  check_mentions(render(check_snapshot(stored)), {"warning[lost-gradient] t::which: its " + rival});
}

TEST_CASE("a kernel for a layout leaves dense tensors the gradient of the composite") {
  Library lib("t");
  lib.layout("Mine");
  lib.def("f(Tensor x) -> Tensor", self_product);
  lib.impl("f", key("MineCPU"), [](const Tensor&) { return tensor({5.0}); });
  CHECK(slope() == 7);
  const Tensor mine = leaf();
  mine.set_key(key("MineCPU"));
  CHECK(f(mine).item<float>() == 5);
  CHECK_ERROR(GradientError, f(mine).backward(), "t::f has no derivative");
}
