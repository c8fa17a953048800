// Graphs from C, in a program that links only the core.

#include <atomic>
#include <thread>

#include <opyard/c_api.h>

#include "harness/catch.h"
#include "harness/scratch_file.h"
#include "harness/tensors.h"

using namespace opyard;
using Floats = std::vector<float>;

namespace {

const opyard_host& api() { return *opyard_get_host(OPYARD_C_ABI_VERSION); }

opyard_value lent(const Tensor& tensor) { return detail::raw(ValueView(tensor)); }

/// It gives -x, then x.
opyard_graph* load(std::uint32_t flags = 0) {
  const ScratchFile file(R"json({"format": "opyard-graph", "version": 1,
    "schemas": ["aten::neg(Tensor self) -> Tensor"], "buffers": [], "constants": [],
    "inputs": [{"name": "x", "dtype": "float32", "shape": [3], "strides": [1], "offset": 0}],
    "calls": [{"op": "aten::neg", "args": {"self": {"ref": "x"}},
               "results": [{"name": "y", "dtype": "float32", "shape": [3]}]}],
    "outputs": ["y", "x"]})json");
  opyard_graph* graph = nullptr;
  const opyard_status status = api().load_graph(file.path().c_str(), flags, &graph);
  INFO(api().last_error());
  REQUIRE(status == OPYARD_OK);
  return graph;
}

void check_refused(opyard_status status, std::string_view message) {
  CHECK(status == OPYARD_ARGUMENT_ERROR);
  check_mentions(api().last_error(), {message});
}

}  // namespace

TEST_CASE("C asks a graph for its inputs, and runs it") {
  opyard_graph* graph = load();
  opyard_value value{};
  REQUIRE(api().graph_inputs(graph, &value) == OPYARD_OK);
  const Value inputs = detail::adopt_value(value);
  CHECK(inputs.tag() == Tag::Dict);
  REQUIRE(inputs.items().size() == 2);
  CHECK(inputs.items()[0].to<std::string_view>() == "x");
  CHECK(inputs.items()[1].to_string() == "Tensor(float32[3], meta)");

  const Tensor x = counting({3});
  const opyard_value input = lent(x);
  REQUIRE(api().run_graph(graph, &input, 1, nullptr, &value) == OPYARD_OK);
  CHECK(api().close_graph(graph) == OPYARD_OK);
  const Value outputs = detail::adopt_value(value);
  CHECK(outputs.tag() == Tag::Tuple);
  REQUIRE(outputs.items().size() == 2);
  CHECK(floats(outputs.items()[0].tensor()) == Floats{0, -1, -2});
  CHECK(floats(outputs.items()[1].tensor()) == Floats{0, 1, 2});
}

TEST_CASE("a graph from C takes other sizes only with OPYARD_ANY_SIZES") {
  const Tensor x = counting({2});
  const opyard_value input = lent(x);
  opyard_value outputs{};
  opyard_graph* strict = load();
  opyard_graph* lenient = load(OPYARD_ANY_SIZES);
  check_refused(api().run_graph(strict, &input, 1, nullptr, &outputs), "[3]");
  CHECK(outputs.tag == OPYARD_NONE);
  REQUIRE(api().run_graph(lenient, &input, 1, nullptr, &outputs) == OPYARD_OK);
  CHECK(floats(detail::adopt_value(outputs).items()[0].to<Tensor>()) == Floats{0, -1});
  api().close_graph(strict);
  api().close_graph(lenient);
}

TEST_CASE("a graph's factories go to the device that C gives") {
  const ScratchFile file(R"json({"format": "opyard-graph", "version": 1,
    "schemas": ["aten::ones(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor"],
    "buffers": [], "constants": [], "inputs": [],
    "calls": [{"op": "aten::ones",
               "args": {"size": [2], "dtype": null, "layout": null, "device": {"device": null}, "pin_memory": null},
               "results": [{"name": "y", "dtype": "float32", "shape": [2]}]}],
    "outputs": ["y"]})json");
  opyard_graph* graph = nullptr;
  REQUIRE(api().load_graph(file.path().c_str(), 0, &graph) == OPYARD_OK);
  const opyard_device meta{OPYARD_DEVICE_META, -1};
  opyard_value outputs{};
  REQUIRE(api().run_graph(graph, nullptr, 0, &meta, &outputs) == OPYARD_OK);
  CHECK(detail::adopt_value(outputs).items()[0].to_string() == "Tensor(float32[2], meta)");
  api().close_graph(graph);
}

TEST_CASE("bad files, inputs and handles of graphs are refused") {
  opyard_graph* graph = nullptr;
  const ScratchFile damaged("{");
  CHECK(api().load_graph(damaged.path().c_str(), 0, &graph) == OPYARD_ERROR);
  check_mentions(api().last_error(), {damaged.path()});
  check_refused(api().load_graph(damaged.path().c_str(), 2, &graph), "unknown bits 0x2");
  check_refused(api().load_graph(nullptr, 0, &graph), "'path' is null");
  check_refused(api().load_graph("", 0, nullptr), "'graph' is null");
  CHECK(graph == nullptr);

  graph = load();
  const Tensor x = counting({3});
  const opyard_value input = lent(x);
  const opyard_value number = opyard_box_float(1);
  const opyard_device unknown{99, 0};
  opyard_value out{};
  check_refused(api().run_graph(graph, nullptr, 0, nullptr, &out), "input");
  check_refused(api().run_graph(graph, nullptr, 1, nullptr, &out), "'inputs' is null");
  check_refused(api().run_graph(graph, &number, 1, nullptr, &out), "'inputs[0]' must be a tensor");
  check_refused(api().run_graph(graph, &input, 1, &unknown, &out), "device type 99");
  check_refused(api().run_graph(graph, &input, 1, nullptr, nullptr), "'outputs' is null");
  check_refused(api().graph_inputs(graph, nullptr), "'inputs' is null");
  check_refused(api().graph_inputs(nullptr, &out), "'graph' is null");

  CHECK(api().close_graph(graph) == OPYARD_OK);
  opyard_graph* other = load();
  check_refused(api().run_graph(graph, &input, 1, nullptr, &out), "has been closed");
  check_refused(api().graph_inputs(graph, &out), "has been closed");
  check_refused(api().close_graph(graph), "has been closed");
  CHECK(api().close_library(reinterpret_cast<opyard_library*>(other)) == OPYARD_REGISTRATION_ERROR);
  CHECK(api().close_graph(nullptr) == OPYARD_OK);
  CHECK(api().close_graph(other) == OPYARD_OK);
  CHECK(out.tag == OPYARD_NONE);
}

TEST_CASE("a graph may be closed while other threads run it", "[threads]") {
  opyard_graph* graph = load();
  std::atomic<int> runs = 0;
  std::atomic<int> wrong = 0;
  const auto run_until_closed = [&] {
    const Tensor x = counting({3});
    const opyard_value input = lent(x);
    for (opyard_value outputs{}; api().run_graph(graph, &input, 1, nullptr, &outputs) == OPYARD_OK; ++runs) {
      if (floats(detail::adopt_value(outputs).items()[0].to<Tensor>()) != Floats{0, -1, -2}) ++wrong;
    }
    if (std::string_view(api().last_error()).find("has been closed") == std::string_view::npos) ++wrong;
  };
  std::thread first(run_until_closed);
  std::thread second(run_until_closed);
  while (runs < 200 && wrong == 0) std::this_thread::yield();
  CHECK(api().close_graph(graph) == OPYARD_OK);
  first.join();
  second.join();
  CHECK(wrong == 0);
}
