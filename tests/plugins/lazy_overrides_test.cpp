// Lazy beside kernels that are not built in, layers, threads and forks. Most cases run on the CPU too, which
// shows that what they expect is eager mode's result.

#include <atomic>
#include <thread>

#include <opyard/opyard.h>

#include "harness/catch.h"
#include "harness/in_child.h"
#include "plugins/calls.h"

using namespace opyard;

namespace {

constexpr std::int64_t fused_size = 20000;

Device device_named(const char* name) {
  load_plugin("lazy");
  return Device(name);
}

std::int64_t pending() {
  return *call("lazy::counters").to<Dict<std::string, std::int64_t>>().find("pending");
}

bool is_all(const Tensor& tensor, double value) { return equal(tensor.cpu(), full(tensor.sizes(), value)); }

/// A kernel whose result is all sevens.
void sevens(BoxedCall& call) { call.add_result(full(call.arg(0).tensor().sizes(), 7.0)); }

}  // namespace

TEST_CASE("an override serves the calls that are made while it is there, and no others") {
  const Tensor x = ones({fused_size}, {.device = device_named(GENERATE("cpu", "lazy"))});
  Library library("aten");
  const Tensor before = relu(x * 2);
  const Tensor before_in_place = (x * 2).relu_();
  const Registration added = library.impl("relu", key("CPU"), sevens);
  const Tensor during = relu(x * 2) + 1;
  const Tensor during_in_place = (x * 2).relu_();
  added.remove();
  const Tensor after = relu(x * 2);
  CHECK(is_all(before, 2));
  CHECK(is_all(before_in_place, 2));
  CHECK(is_all(during, 8));
  CHECK(is_all(during_in_place, 7));
  CHECK(is_all(after, 2));
}

TEST_CASE("a predicate sees whole tensors, and a kernel's own calls reach overrides") {
  const Tensor x = ones({fused_size}, {.device = device_named(GENERATE("cpu", "lazy"))});
  Library library("aten", key("CPU"));
  const auto is_large = [](std::span<const ValueView> args) {
    return args[0].tensor().numel() == fused_size;
  };
  library.impl("exp", sevens, {.when = is_large});
  CHECK(is_all(exp(tanh(x)) * 2, 14));
  CHECK(is_all(exp(x[0] - 1), 1));

  const Registration added =
      library.impl("sum.dim_IntList", [](BoxedCall& call) { call.add_result(tensor(7.0)); });
  const Tensor total = sum(x);
  added.remove();
  CHECK(is_all(total, 7));
}

TEST_CASE("element-wise calls go on waiting beside an override of another operator") {
  const Tensor x = ones({fused_size}).to(device_named("lazy"));
  Library library("aten", key("CPU"));
  const Registration added = library.impl("exp", sevens);
  const Tensor y = relu(x.view({2, -1}) + 1);
  CHECK(pending() == 2);
  added.remove();
  const Tensor total = sum(exp(y));
  CHECK(pending() == 4);
}

TEST_CASE("a pointwise composite does not wait beside an override, which it may call") {
  const Tensor x = zeros({fused_size}).to(device_named("lazy"));
  Library library("aten", key("CPU"));
  const Registration added = library.impl("sign", sevens);
  const Tensor expected = aten("sgn", {zeros({1})});
  const Tensor y = aten("sgn", {x});
  added.remove();
  CHECK(is_all(y, expected.item<float>()));
}

TEST_CASE("overrides of composite and view operators are served") {
  const Device device = device_named(GENERATE("cpu", "lazy"));
  const Tensor x = ones({2, 2}, {.device = device});
  {
    Library library("aten", key("CPU"));
    library.impl("linear", sevens);
    library.impl("t", [](const Tensor& self) { return make_view(self, {1}, {1}, 3); });
    CHECK(is_all(linear(x, x), 7));
    (x + 0).t().fill_(9);
    x.t().fill_(5);
  }
  CHECK(equal(x.cpu(), tensor({{1.0, 1.0}, {1.0, 5.0}})));
  const Tensor weight = ones({2, 2}, {.device = device}).requires_grad_();
  sum(linear(ones_like(x), weight)).backward();
  CHECK(is_all(weight.grad(), 2));
}

TEST_CASE("a plugin's kernel runs at the call, with its state, its draws and its writes") {
  const Device device = device_named(GENERATE("cpu", "lazy"));
  manual_seed(5);
  const Tensor first = rand({3});
  const Tensor second = rand({3});
  const Tensor x = zeros({3}, {.device = device});
  int calls = 0;
  Tensor noise;
  {
    Library library("test");
    library.def("noise(Tensor x) -> Tensor");
    library.impl("noise", key("Meta"), [](const Tensor& in) { return empty_like(in); });
    library.impl("noise", key("CPU"), [&](const Tensor& in) {
      in.fill_(++calls);
      return rand_like(in);
    });
    call("test::noise", {x});
    manual_seed(5);
    noise = call("test::noise", {x}).to<Tensor>();
  }
  const Tensor later = rand_like(x);
  manual_seed(6);
  CHECK(calls == 2);
  CHECK(equal(noise.cpu(), first));
  CHECK(equal(later.cpu(), second));
  CHECK(is_all(x, 2));
}

TEST_CASE("a layer sees the inner calls of its own time, and no others") {
  const Tensor x = ones({4}, {.device = device_named(GENERATE("cpu", "lazy"))});
  Library library("aten");
  library.layer("Sevens", above(key("Autograd")));
  library.fallback(key("Sevens"), Kernel::fallthrough());
  library.impl("relu", key("Sevens"), sevens);
  const Tensor outside = (x * 2).relu_();
  Tensor inside;
  {
    const IncludeKeys included(key("Sevens"));
    CHECK(is_all(outside, 2));
    inside = (x * 2).relu_();
  }
  CHECK(is_all(inside, 7));
}

TEST_CASE("pending calls keep their kernels while the plugin is unloaded") {
  const Plugin plugin = load_plugin("lazy");
  const Tensor param = ones({4}, {.device = Device("lazy")});
  call("lazy::sgd_momentum_", {param, relu(param), zeros_like(param), 0.5});
  Library library("aten", key("CPU"));
  plugin.unload();
  library.impl("relu", sevens);
  library.impl("linear", sevens);
  plugin.reload();
  CHECK(is_all(param, 0.5));
  CHECK(is_all(linear(param, param.view({1, 4})), 7));
}

TEST_CASE("threads record and read while overrides come and go", "[threads]") {
  const Tensor x = ones({fused_size}, {.device = device_named("lazy")});
  std::atomic<int> wrong = 0;
  const auto work = [&] {
    for (int i = 0; i < 20; ++i) wrong += is_all(abs(x * -i).add_(1), i + 1) ? 0 : 1;
  };
  {
    const std::jthread threads[] = {std::jthread(work), std::jthread(work)};
    for (int i = 0; i < 20; ++i) {
      Library library("aten", key("CPU"));
      library.impl("abs", [](BoxedCall& call) { call.call_next(); });
      library.impl("linear", sevens);
    }
  }
  CHECK(wrong == 0);
}

TEST_CASE("a child that is forked while another thread runs the graph has every value") {
  const Device device = device_named("lazy");
  std::atomic<bool> is_busy = false;
  const std::jthread busy([&](const std::stop_token& stop) {
    const Tensor x = ones({fused_size}, {.device = device});
    for (; !stop.stop_requested(); is_busy = true) tanh(x + 1).cpu();
  });
  while (!is_busy) std::this_thread::yield();
  for (int i = 0; i < 10; ++i) {
    const Tensor y = ones({8}, {.device = device}) * i;
    CHECK(status_in_child([&] { return is_all(y + 1, i + 1); }) == 0);
  }
}
