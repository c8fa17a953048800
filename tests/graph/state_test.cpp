#include <thread>

#include <opyard/c_api.h>
#include <opyard/layers/autograd.h>

#include "harness/scratch_folder.h"
#include "sample.h"

using namespace opyard;

TEST_CASE("one graph serves many threads, each with a state of its own", "[threads]") {
  const Graph graph = Graph::load(sample_path(GENERATE("torch_2.16.pt2", "torch_2.16_decomposed.pt2")));
  std::vector<Floats> totals(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(totals.size());
    for (std::size_t i = 0; i < totals.size(); ++i) {
      threads.emplace_back([&, i] {
        const GraphState state = graph.new_state();
        for (int turn = 0; turn < 10; ++turn) {
          totals[i] = values_of(state.run(sample_inputs(1, static_cast<double>(i)))[Total]);
          graph.run(sample_inputs(1));
        }
      });
    }
  }
  CHECK(totals == std::vector<Floats>{{0, 10}, {10, 20}, {20, 30}, {30, 40}});
  CHECK(values_of(graph.run(sample_inputs(1))[Total]) == Floats{0, 41});
}

TEST_CASE("a state's buffers can be read, written and saved") {
  const Graph graph = Graph::load(sample_path());
  const GraphState state = graph.new_state();
  const std::vector<NamedTensor> buffers = state.buffers();
  REQUIRE(buffers.size() == 1);
  CHECK(buffers[0].name == "total");
  buffers[0].tensor.fill_(5);
  state.run(sample_inputs(1));
  CHECK(values_of(buffers[0].tensor) == Floats{5, 6});

  const Graph later = Graph::from_bytes(state.to_graph().to_bytes());
  buffers[0].tensor.zero_();
  CHECK(values_of(later.new_state().buffers()[0].tensor) == Floats{5, 6});
  CHECK(values_of(graph.new_state().buffers()[0].tensor) == Floats{0, 0});
}

TEST_CASE("C++ fine-tunes a .pt2, and leaves the graph and its file as they were") {
  const Graph graph = Graph::load(sample_path());
  const GraphState state = graph.new_state();
  const std::vector<NamedTensor> parameters = state.parameters();
  REQUIRE(parameters.size() == 2);
  const std::vector<Tensor> in = sample_inputs(2);
  in[0].requires_grad_();
  state.run(in)[Y].sum().backward();
  // Of the two uses of the layer, the one under no_grad does not count.
  CHECK(values_of(in[0].grad()) == Floats{8, 12, 8, 12});
  CHECK(values_of(parameters[0].tensor.grad()) == Floats{4, 8, 4, 8});

  for (const auto& [name, parameter] : parameters) {
    const NoGrad no_grad;
    parameter.sub_(parameter.grad() * 0.25);
  }
  const ScratchFolder folder;
  state.to_graph().save(folder.path() / "tuned.json");
  CHECK(values_of(state.run(sample_inputs(1))[Y]) == Floats{-1.5, 1.5});
  CHECK(values_of(Graph::load(folder.path() / "tuned.json").run(sample_inputs(1))[Y]) == Floats{-1.5, 1.5});
  CHECK(values_of(graph.run(sample_inputs(1))[Y]) == Floats{7.5, 10.5});

  parameters[1].tensor.requires_grad_(false);
  CHECK(!state.parameters()[1].tensor.requires_grad());
}

TEST_CASE("C runs a .pt2, with states of its own") {
  const opyard_host& host = *opyard_get_host(OPYARD_C_ABI_VERSION);
  opyard_graph* graph = nullptr;
  opyard_graph* state = nullptr;
  REQUIRE(host.load_graph(sample_path().c_str(), 0, &graph) == OPYARD_OK);
  REQUIRE(host.new_graph_state(graph, nullptr, &state) == OPYARD_OK);
  const std::vector<Tensor> in = sample_inputs(1);
  const opyard_value inputs[] = {detail::raw(in[0]), detail::raw(in[1])};
  const auto total_after_run = [&](opyard_graph* handle) {
    opyard_value outputs{};
    REQUIRE(host.run_graph(handle, inputs, 2, nullptr, &outputs) == OPYARD_OK);
    return values_of(detail::adopt_value(outputs).items()[Total].tensor());
  };
  CHECK(total_after_run(graph) == Floats{0, 1});
  CHECK(total_after_run(graph) == Floats{0, 2});
  CHECK(host.close_graph(graph) == OPYARD_OK);
  CHECK(total_after_run(state) == Floats{0, 1});
  CHECK(total_after_run(state) == Floats{0, 2});
  CHECK(host.close_graph(state) == OPYARD_OK);
}
