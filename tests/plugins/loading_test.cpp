// The plugins beside one another.

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include <opyard/registry/snapshot.h>

#include "harness/catch.h"
#include "harness/process.h"
#include "plugins/calls.h"
#include "tests/core/plugin/plugin_folder.h"

using namespace opyard;

namespace {

/// In alphabetical order.
const std::vector<std::string> all_plugins = {"lazy", "named", "quantized", "sim", "sparse"};

/// With CUDA too where it is built. It loads without a GPU.
std::vector<std::string> with_cuda() {
  std::vector<std::string> names = all_plugins;
#ifdef WITH_CUDA
  names.emplace_back("cuda");
#endif
  return names;
}

void use_every_plugin() {
  const Tensor x = tensor({{1.0, 0.0}, {0.0, -2.0}});
  const Tensor named = aten("rename", {aten("to_sparse", {x}), {"N", "C"}});
  CHECK(same(aten("rename", {mm(named, x), std::nullopt}), mm(x, x)));
  const Tensor on_sim = x.to(Device("sim"));
  for (const Tensor& placed :
       {on_sim, (on_sim.to(Device("lazy")) * 1).to(Device("sim")), x.to(Device("lazy"))}) {
    const Tensor sums = aten("sum", {relu(aten("rename", {placed, {"N", "C"}})), {"N"}});
    CHECK(same(aten("rename", {sums, std::nullopt}).cpu(), tensor({1.0, 0.0})));
  }

  const Value packed = call("quantized::linear_prepack", {aten("quantize_per_tensor", {x, 1.0, 0, "int8"})});
  const Value y =
      call("quantized::linear", {aten("quantize_per_tensor", {x, 1.0, 9, "uint8"}), packed, 1.0, 0});
  CHECK(same(aten("dequantize", {y}), mm(x, x)));
}

}  // namespace

TEST_CASE("the plugins load in any order, work together, and are unmapped again") {
  std::vector<std::string> order = all_plugins;
  do {
    std::vector<Plugin> plugins;
    plugins.reserve(order.size());
    for (const std::string& name : order) plugins.push_back(load_plugin(name));
    use_every_plugin();
    for (const Plugin& plugin : plugins) {
      CAPTURE(order, plugin.path());
      CHECK(is_mapped(plugin.path()));
      plugin.unload();
      CHECK(plugin.holders().empty());
      CHECK_FALSE(is_mapped(plugin.path()));
    }
  } while (std::ranges::next_permutation(order).found);
}

TEST_CASE("each plugin loads and unloads before and after all the others, CUDA included") {
  std::vector<std::string> order = with_cuda();
  for (std::size_t turn = 0; turn < order.size(); ++turn) {
    std::ranges::rotate(order, order.begin() + 1);
    std::vector<Plugin> plugins;
    plugins.reserve(order.size());
    for (const std::string& name : order) plugins.push_back(load_plugin(name));
    use_every_plugin();
    for (const Plugin& plugin : plugins) plugin.unload();
    CHECK(std::ranges::none_of(take_snapshot().operators, [](const Snapshot::Operator& op) {
      return std::ranges::count(op.kernels, "CUDA", &Snapshot::Kernel::key) > 0 ||
             op.name.starts_with("lazy::");
    }));
  }
}

TEST_CASE("dump_registry finds no fault in the plugins, whichever takes its keys first") {
  std::vector<std::string> order = with_cuda();
  for (std::size_t turn = 0; turn < order.size(); ++turn) {
    std::ranges::rotate(order, order.begin() + 1);
    std::vector<std::string> command = {DUMP_REGISTRY, "check"};
    for (const std::string& name : order) command.insert(command.end(), {"--plugin", name});
    const ProcessResult result = run_process(command);
    CAPTURE(order, result.out, result.err);
    CHECK(result.status == 0);
    CHECK(result.out.find("0 errors") != std::string::npos);
  }
}

TEST_CASE("tensors outlive a reload of their plugin, and hold it after an unload") {
  const Plugin sparse = load_plugin("sparse");
  const Plugin named = load_plugin("named");
  Tensor x = aten("rename", {aten("to_sparse", {tensor({0.0, 3.0})}), {"N"}});
  sparse.reload();
  named.reload();
  CHECK(aten("sum", {x, {"N"}}).item<double>() == 3);

  named.unload();
  sparse.unload();
  CHECK_ERROR(DispatchError, sum(x), "SparseCPU has been removed");
  CHECK_FALSE(sparse.holders().empty());
  x = Tensor();
  CHECK(sparse.holders().empty());
  CHECK(named.holders().empty());
}

TEST_CASE("call_op shows the layout of a result that is not dense, and none of its storage") {
  const ProcessResult text = run_process({CALL_OP, "--plugin", "sparse", "sparse_coo_tensor", "[[0], [1]]",
                                          "[5.0]", "[1000000000, 1000000000]"});
  CHECK(text.out == "float32[1000000000, 1000000000] as SparseCPU\n");
  const ProcessResult json =
      run_process({CALL_OP, "--plugin", "quantized", "--batch", "-"},
                  {.input = R"({"op": "aten::quantize_per_tensor", "args": [[1.0], 0.5, 0, "int8"]})"});
  check_mentions(json.out, {R"({"dtype": "int8", "shape": [1], "key": "QuantizedCPU"})"});
}
