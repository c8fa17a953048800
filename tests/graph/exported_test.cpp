#include <opyard/layers/profiler.h>
#include <opyard/plugin/plugin.h>

#include "sample.h"

using namespace opyard;

TEST_CASE("each release's .pt2, and version 2 of opyard's format, run at other sizes") {
  const std::string name = GENERATE("torch_2.11.pt2", "torch_2.11_decomposed.pt2", "torch_2.16.pt2",
                                    "torch_2.16_decomposed.pt2", "version_2.json");
  CAPTURE(name);
  const Graph loaded = Graph::load(sample_path(name));
  for (const Graph& graph : {loaded, Graph::from_bytes(loaded.to_bytes())}) {
    CHECK(graph.to_string() == loaded.to_string());
    std::vector<Tensor> out = graph.run(sample_inputs(2));
    REQUIRE(out.size() == 8);
    CHECK(values_of(out[Y]) == Floats{7.5, 10.5, 25.5, 52.5});
    CHECK(values_of(out[Total]) == Floats{2, 4});
    CHECK(values_of(out[Sums]) == Floats{1, 5});
    CHECK(values_of(out[Branch]) == Floats{1, 2, 3, 4});
    CHECK(values_of(out[Loop]) == Floats{16, 32, 48, 64});
    CHECK(values_of(out[Positive]) == Floats{1, 2, 3});
    CHECK(out[Narrow].dtype() == ScalarType::BFloat16);
    CHECK(values_of(out[Narrow].to(ScalarType::Float32)) == Floats{2.5, 3.5, 8.5, 17.5});
    CHECK(out[Count].item<std::int64_t>() == 6);

    out = graph.run(sample_inputs(1, -200));
    CHECK(values_of(out[Total]) == Floats{-198, -195});
    CHECK(values_of(out[Branch]) == Floats{-201, -200});
    CHECK(values_of(out[Loop]) == Floats{201, 200});
    CHECK(out[Positive].numel() == 0);
  }
}

TEST_CASE("an exported graph names its inputs and outputs, and prints its conditions") {
  const Graph graph = Graph::load(sample_path());
  const std::vector<Tensor> in = sample_inputs(2);
  CHECK(graph.by_name({{"extra['rows']", in[1]}, {"x", in[0]}}).at(0).is_same(in[0]));
  CHECK_ERROR(ArgumentError, graph.by_name({{"x", in[0]}}), "'extra['rows']' of the graph is missing");
  CHECK_ERROR(ArgumentError, graph.by_name({{"x", in[0]}, {"x", in[0]}}), "twice");
  CHECK_ERROR(ArgumentError, graph.by_name({{"extra['row']", in[1]}}), "Did you mean extra['rows']");
  CHECK(graph.output_names().at(Sums) == "output['sums']");
  REQUIRE(graph.fixed_inputs().size() == 1);
  CHECK(graph.fixed_inputs()[0].name == "scale");
  CHECK(graph.fixed_inputs()[0].value == Value(2));
  check_mentions(graph.to_string(),
                 {"graph(%x: float32[s77, 2], %extra['rows']: float32[2*s77]):\n",
                  "  require 0 <= s77 <= 8\n", "  %total: float32[2] = state\n", "    block("});
}

TEST_CASE("an input outside what was exported is refused by name and dimension, and changes no state") {
  const Graph graph = Graph::load(sample_path());
  CHECK_ERROR(ArgumentError, graph.run(sample_inputs(9)), "dimension 0 of input 'x' is 9", "at most 8");
  CHECK_ERROR(ArgumentError, graph.run({ones({2, 3}), ones({4})}), "dimension 1 of input 'x' is 3", "for 2");
  CHECK_ERROR(ArgumentError, graph.run({ones({2, 2}), ones({6})}),
              "dimension 0 of input 'extra['rows']' is 6", "for 4, given dimension 0 of 'x'");
  CHECK_ERROR(ArgumentError, graph.run({ones({4}), ones({4})}), "input 'x'", "float32[s77, 2]");
  CHECK_ERROR(ArgumentError, graph.with_example_sizes().run(sample_inputs(2)), "is 2", "for 3");
  CHECK(values_of(graph.run(sample_inputs(1))[Total]) == Floats{0, 1});
}

TEST_CASE("the calls of a .pt2 are dispatched, and an error names the call and its module") {
  const Graph graph = Graph::load(sample_path());
  {
    Library library("aten");
    library.impl("linear", key("CPU"), [](const Tensor& x, const Tensor&, OptionalTensor) { return x * 1; });
    CHECK(values_of(graph.run(sample_inputs(1))[Y]) == Floats{0, 3});
    library.impl("linear", key("CPU"), [](const Tensor&, const Tensor&, OptionalTensor) -> Tensor {
      throw ArgumentError("no such luck");
    });
    CHECK_ERROR(ArgumentError, graph.run(sample_inputs(1)),
                "no such luck\n  In call 4 of the graph, %linear = aten::linear, in the module 'layer'");
  }
  Profiler profiler;
  CHECK(values_of(graph.run(sample_inputs(1))[Y]) == Floats{7.5, 10.5});
  check_mentions(profiler.stop().table(), {"aten::linear", "aten::sym_size.int"});
}

TEST_CASE("a .pt2 from the CPU runs on another backend") {
  load_plugin(SIM);
  const Device sim("sim:0");
  const std::vector<Tensor> in = sample_inputs(2);
  const std::vector<Tensor> out = Graph::load(sample_path()).run({in[0].to(sim), in[1].to(sim)});
  CHECK(out[Y].device() == sim);
  CHECK(values_of(out[Y]) == Floats{7.5, 10.5, 25.5, 52.5});
  CHECK(values_of(out[Total]) == Floats{2, 4});
  CHECK(values_of(out[Loop]) == Floats{16, 32, 48, 64});
}
