// The operators on backends other than the CPU: Meta, and one that has memory but no kernels.

#include <cstring>
#include <fstream>

#include <opyard/dispatcher/cpu_fallback.h>
#include <opyard/opyard.h>
#include <opyard/registry/snapshot.h>

#include "harness/catch.h"
#include "kernels/samples.h"

namespace opyard {
namespace {

using enum ScalarType;

class PlainMemory final : public Backend {
 public:
  void* allocate(std::size_t bytes, Device /*device*/) override { return operator new(bytes); }
  void deallocate(void* data, std::size_t /*bytes*/, Device /*device*/) noexcept override {
    operator delete(data);
  }
  void copy(void* to, Device /*to_device*/, const void* from, Device /*from_device*/,
            std::size_t bytes) override {
    std::memcpy(to, from, bytes);
  }
};

TEST_CASE("Meta tensors take no memory") {
  const Tensor huge = ones({1LL << 25, 1LL << 25}, {.device = DeviceType::Meta});
  const Tensor result = relu(linear(huge, huge));
  CHECK(result.numel() == 1LL << 50);
  CHECK(result.raw_data() == nullptr);
}

TEST_CASE("a backend with no kernels has the factories, views and copies") {
  Library library("plain");
  library.backend("Plain", make_ref<PlainMemory>());
  const Device plain("plain");
  const auto on_cpu = [&](const Tensor& tensor) {
    CHECK(tensor.device().type() == plain.type());
    return copy_to(tensor, DeviceType::CPU);
  };

  check_elements(on_cpu(ones({2, 3}, {.dtype = BFloat16, .device = plain})), Numbers(6, 1));
  CHECK(shape_of(on_cpu(empty({4, 5}, {.device = plain}))) == Shape{4, 5});
  const Tensor x = copy_to(tensor_of({0, 1, 2, 3, 4, 5}, {6}), plain);
  check_elements(on_cpu(reshape(t(view(x, {2, 3})), {6})), {0, 3, 1, 4, 2, 5});
  CHECK_ERROR(DispatchError, relu(x), "aten::lt.Tensor has no kernel for Plain",
              "It was called by aten::relu.");
  const Tensor matrix = view(x, {2, 3});
  CHECK_ERROR(DispatchError, linear(matrix, matrix), "aten::bmm", "by aten::mm, within aten::linear.");
}

TEST_CASE("a backend's own kernel takes over from a decomposition") {
  Library library("plain");
  library.backend("Plain", make_ref<PlainMemory>());
  Library kernels("aten");
  std::vector<std::string> calls;
  const auto record = [&](BoxedCall& call) {
    calls.emplace_back(call.op().name());
    run_on_cpu(call);
  };
  const Tensor x = copy_to(tensor_of({1, 2, 3, 4}, {2, 2}), Device("plain"));
  for (const std::string name : {"bmm", "mm", "addmm"}) {
    kernels.impl(name, key("Plain"), record);
    calls.clear();
    check_elements(addmm(x, x, x, 0).cpu(), {7, 10, 15, 22});
    CHECK(calls == std::vector{"aten::" + name});
  }
}

TEST_CASE("there are 40 primitives, and their page lists them") {
  std::ostringstream page;
  page << std::ifstream(PRIMITIVES_PAGE).rdbuf();
  int count = 0;
  for (const Snapshot::Operator& op : take_snapshot().operators) {
    if (std::ranges::count(op.tags, "primitive") == 0) continue;
    ++count;
    CHECK(page.str().find("`" + op.name.substr(6) + "`") < page.str().find("## Decompositions"));
  }
  CHECK(count == 40);
}

TEST_CASE("linear reaches its parts through the dispatcher") {
  Library library("aten");
  library.impl("mm", key("CPU"),
               [](const Tensor& a, const Tensor& b) { return tensor_of({7}, {a.size(0), b.size(1)}); });
  library.impl("addmm", key("CPU"), [](const Tensor&, const Tensor& a, const Tensor& b, Scalar, Scalar) {
    return tensor_of({8}, {a.size(0), b.size(1)});
  });
  check_elements(linear(ones({2, 1, 3}), ones({1, 3})), {7, 7});
  check_elements(linear(ones({2, 1, 3}), ones({1, 3}), ones({1})), {8, 8});
}

}  // namespace
}  // namespace opyard
