// The CUDA kernels of a library on PyTorch's stable ABI, on the emulator.

#include <opyard/cuda.h>

#include "cuda/on_cuda.h"
#include "harness/catch.h"
#include "tests/cuda/emulator/emulator.h"

namespace opyard {
namespace {

using Place = std::tuple<std::int64_t, std::int64_t>;

std::int64_t number_of(const void* stream) { return reinterpret_cast<std::int64_t>(stream); }

TEST_CASE("a hosted kernel gets the current stream of its tensor's device") {
  load_plugin(HOSTED);
  const Tensor x = ones({2}, {.device = Device("cuda:1")});
  CHECK(call("hosted::place", {x}).to<Place>() == Place(0, 1));
  CHECK(cuda::Stream::current().device().index() == 0);

  const cuda::Stream stream(x.device());
  const cuda::StreamGuard guard(stream);
  CHECK(call("hosted::place", {x}).to<Place>() == Place(number_of(stream.handle()), 1));
  CHECK(call("hosted::place", {x.to(Device("cuda:0"))}).to<Place>() == Place(0, 0));
}

TEST_CASE("a stream that a hosted kernel sets serves its calls back, until it returns") {
  load_plugin(HOSTED);
  const Tensor x = ones({2}, {.device = DeviceType::CUDA});
  emulator::take_calls();
  const auto [negated, stream] = call("hosted::negate_aside", {x}).to<std::tuple<Tensor, std::int64_t>>();
  CHECK(stream != 0);
  CHECK(number_of(emulator::take_calls().back().stream) == stream);
  CHECK(cuda::Stream::current().handle() == nullptr);
  CHECK(negated.sum().item().to_double() == -2);
}

}  // namespace
}  // namespace opyard
