// What only a GPU can run.

#include "cuda/on_cuda.h"
#include "harness/catch.h"

namespace opyard {
namespace {

TEST_CASE("kernels reach elements beyond 32 bits", "[large]") {
  constexpr std::int64_t side = 65537;
  const Tensor bytes = ones({side, side}, {.dtype = ScalarType::UInt8, .device = DeviceType::CUDA});
  select(select(bytes, 0, -1), 0, -2).fill_(9);
  CHECK(sum(add(bytes, 1)).item().to_int() == 2 * side * side + 8);
  CHECK(argmax(t(bytes).contiguous()).item().to_int() == (side - 1) * side - 1);
}

TEST_CASE("the example's kernel runs") {
  const Tensor x = on_cuda(tensor_of({1, 2, 3, 4}, {2, 2}));
  load_plugin("cuda_demo");
  CHECK(fetched(call("cuda_demo::axpy", {x, t(x)}, {{"a", 10.0}}).to<Tensor>()) == Numbers{11, 23, 32, 44});
}

}  // namespace
}  // namespace opyard
