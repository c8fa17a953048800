// When a replay may leave out calls. tests/python/test_torch_optimizer.py has which ones it does.

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <limits>
#include <thread>

#include <opyard/layers/autograd.h>
#include <opyard/layers/contracts.h>
#include <opyard/layers/profiler.h>
#include <opyard/plugin/plugin.h>
#include <opyard/registry/choice.h>

#include "sample.h"

using namespace opyard;

namespace {

Graph fusable() { return Graph::load(sample_path("fusable.pt2")); }

Tensor picture(std::int64_t side = 6) { return counting({1, 3, side, side}).sin(); }

/// With every call made, since a layer is on.
std::vector<Tensor> plain_replay(const Graph& graph, const Tensor& x) {
  const CheckContracts layer;
  return graph.run({x});
}

bool are_close(const std::vector<Tensor>& got, const std::vector<Tensor>& wanted) {
  return std::ranges::equal(got, wanted, [](const Tensor& a, const Tensor& b) {
    return a.strides() == b.strides() && allclose(a, b, 1e-4, 1e-5, /*equal_nan=*/true);
  });
}

bool have_same_bits(const std::vector<Tensor>& got, const std::vector<Tensor>& wanted) {
  return std::ranges::equal(got, wanted, [](const Tensor& a, const Tensor& b) { return equal(a, b); });
}

/// It counts the blocks that it is asked for, and refuses one of them.
struct RefusingAllocator final : Allocator {
  void* allocate(std::size_t bytes, Device /*device*/) override {
    if (asked++ == refused) throw std::bad_alloc();
    return std::aligned_alloc(64, (bytes + 63) / 64 * 64);
  }
  void deallocate(void* data, std::size_t /*bytes*/, Device /*device*/) noexcept override { std::free(data); }

  std::atomic<int> asked = 0;
  int refused = -1;
};

}  // namespace

TEST_CASE("a fused replay gives the plain one's values and strides, and the same bits each time") {
  const Graph graph = fusable();
  const Tensor small = picture(3);  // Too few rows to pack.
  const std::vector<Tensor> first_small = graph.run({small});
  const std::vector<Tensor> first = graph.run({picture()});
  CHECK(are_close(first, plain_replay(graph, picture())));
  CHECK(are_close(first_small, plain_replay(graph, small)));
  for (int turn = 0; turn < 2; ++turn) {
    CHECK(have_same_bits(graph.run({picture()}), first));
    CHECK(have_same_bits(graph.run({small}), first_small));
  }
  CHECK(have_same_bits(Graph::from_bytes(graph.to_bytes()).run({picture()}), first));
  check_mentions(graph.optimizations(), {"fold %sin = sin\n", "fuse %relu_ = conv2d, batch_norm, relu_\n",
                                         "= conv2d, add.Tensor, dropout\n", "= linear, tanh\n"});

  const Tensor odd = picture();
  odd.data<float>()[7] = std::numeric_limits<float>::quiet_NaN();
  CHECK(are_close(graph.run({odd}), plain_replay(graph, odd)));
}

TEST_CASE("a fused replay makes fewer tensors") {
  const Graph graph = fusable();
  const Tensor x = picture(8);
  graph.run({x});
  const auto blocks_of_a_run = [&] {
    const auto allocator = make_ref<RefusingAllocator>();
    set_allocator(DeviceType::CPU, allocator);
    graph.run({x});
    set_allocator(DeviceType::CPU, nullptr);
    return allocator->asked.load();
  };
  const int fused = blocks_of_a_run();
  Library library("aten");
  library.impl("cos", key("CPU"), [](const Tensor& self) { return self; });
  CHECK(fused < blocks_of_a_run());
}

TEST_CASE("a new kernel takes any call in the next run: fused, folded, dropped or inside a composite") {
  const Graph graph = fusable();
  const std::vector<Tensor> before = graph.run({picture()});
  const std::string name = GENERATE("conv2d", "convolution", "batch_norm", "relu", "add.Tensor", "dropout",
                                    "addmm", "t", "arange", "sin");
  CAPTURE(name);
  const Tensor x = picture();
  {
    int calls = 0;
    Library library("aten");
    library.impl(name, key("CPU"), [&](BoxedCall& call) {
      ++calls;
      call.call_next();
    });
    CHECK(graph.optimizations().empty());
    const std::vector<Tensor> outputs = graph.run({x});
    CHECK(calls > 0);
    CHECK(are_close(outputs, before));
  }
  CHECK(have_same_bits(graph.run({x}), before));
}

TEST_CASE("what a kernel gave in the first run is not kept once that kernel is gone") {
  const Graph graph = fusable();
  const Tensor x = picture();
  const std::vector<Tensor> wanted = fusable().run({x});
  {
    Library library("aten");
    library.impl("sin", key("CPU"), [](const Tensor& self) { return self * 100; });
    CHECK(!are_close(graph.run({x}), wanted));
  }
  CHECK(have_same_bits(graph.run({x}), wanted));
}

TEST_CASE("a pick takes a fused call, and other libraries' kernels leave the fusion on") {
  const Graph graph = fusable();
  Library own("unrelated");
  own.def("f(Tensor x) -> Tensor", [](const Tensor& x) { return x; });
  own.impl("f", key("CPU"), [](const Tensor& x) { return x; });
  CHECK(!graph.optimizations().empty());

  Library library("aten");
  library.impl("tanh", key("CPU"), [](const Tensor& x) { return x * 0; }, {.name = "zero", .priority = -1});
  const Tensor usual = graph.run({picture()})[1];
  const UseKernel pick(find_operator("aten::tanh"), "zero");
  CHECK(equal(graph.run({picture()})[1], arange(5.0).sin().expand(usual.sizes())));
  CHECK(!equal(graph.run({picture()})[1], usual));
}

TEST_CASE("each layer sees every call in the next run") {
  const Graph graph = fusable();
  const Tensor x = picture();
  graph.run({x});
  const auto check_names = [](const std::string& text) {
    check_mentions(text, {"aten::batch_norm", "aten::relu_", "aten::sin", "aten::tanh"});
  };
  SECTION("the profiler") {
    Profiler profiler;
    graph.run({x});
    check_names(profiler.stop().table());
  }
  SECTION("the tracer") {
    const GraphState state = graph.new_state();
    Trace trace({{"x", x}, state.buffers().at(0)});
    const Tensor y = state.run({x})[0];
    check_mentions(trace.finish({y}).to_string(), {"conv", "batch_norm", "aten::relu_"});
  }
  SECTION("a user's, by the thread or by an input") {
    std::string names;
    Library library("_");
    library.layer("Names", above(key("Autograd")));
    library.fallback(key("Names"), [&](BoxedCall& call) {
      names.append(call.op().name());
      call.redispatch();
    });
    {
      const IncludeKeys on(key("Names"));
      graph.run({x});
    }
    check_names(names);
    names.clear();
    x.set_key(key("Names"));
    graph.run({x});
    check_mentions(names, {"aten::conv2d"});
  }
  SECTION("autograd") {
    x.requires_grad_();
    graph.run({x})[1].sum().backward();
    CHECK(x.grad().abs().sum().item<float>() > 0);
  }
}

TEST_CASE("parameters and buffers that the user changes count in the next run") {
  const Graph graph = fusable();
  const GraphState state = graph.new_state();
  const std::vector<Tensor> before = state.run({picture()});
  state.buffers().at(0).tensor.zero_();
  CHECK(equal(state.run({picture()})[1], arange(5.0).sin().expand(before[1].sizes())));

  for (const auto& [name, parameter] : state.parameters()) {
    parameter.requires_grad_(false);
    parameter.zero_();
  }
  CHECK(equal(state.run({picture()})[0], zeros_like(before[0])));
  CHECK(equal(state.to_graph().run({picture()})[0], zeros_like(before[0])));
  CHECK(have_same_bits(graph.run({picture()}), before));
}

TEST_CASE("a graph that was fused for the CPU runs on other devices") {
  load_plugin(SIM);
  const Graph graph = fusable();
  const Tensor wanted = graph.run({picture()})[1];
  CHECK(allclose(graph.run({picture().to(Device("sim:0"))})[1].to(Device()), wanted, 1e-4, 1e-5));
  CHECK(graph.run({on_meta({1, 3, 6, 6})})[1].sizes() == wanted.sizes());
}

TEST_CASE("threads share the first run, while a kernel comes and goes", "[threads]") {
  const Tensor x = picture();
  const std::vector<Tensor> wanted = fusable().run({x});
  const Graph graph = fusable();
  const bool changes_kernels = GENERATE(false, true);
  std::atomic<int> wrong = 0;
  {
    std::vector<std::jthread> threads(3);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        const GraphState state = graph.new_state();
        for (int turn = 0; turn < 10; ++turn) {
          const std::vector<Tensor> got = state.run({x});
          if (!(changes_kernels ? are_close(got, wanted) : have_same_bits(got, wanted))) ++wrong;
        }
      });
    }
    for (int turn = 0; changes_kernels && turn < 10; ++turn)
      Library("aten").impl("sin", key("CPU"), [](BoxedCall& call) { call.call_next(); });
  }
  CHECK(wrong == 0);
  CHECK(have_same_bits(graph.run({x}), wanted));
}

TEST_CASE("a lack of memory for folding or packing leaves the calls to be made") {
  const Tensor x = picture();
  const std::vector<Tensor> wanted = fusable().run({x});
  int failures = 0;
  int survived = 0;
  for (int refused = 0; failures + survived == refused; ++refused) {
    CAPTURE(refused);
    const Graph graph = fusable();
    const auto allocator = make_ref<RefusingAllocator>();
    allocator->refused = refused;
    set_allocator(DeviceType::CPU, allocator);
    std::vector<Tensor> got;
    try {
      got = graph.run({x});
    } catch (const std::bad_alloc&) {
      ++failures;  // A plain call found none.
    }
    set_allocator(DeviceType::CPU, nullptr);
    if (!got.empty() && allocator->asked > refused) ++survived;
    CHECK((got.empty() || are_close(got, wanted)));
    CHECK(are_close(graph.run({x}), wanted));
  }
  // Two constants, a scaled weight, three biases and three results at least.
  CHECK(survived >= 9);
}
