// Kernels of one operator that each win at some sizes, one that would win at all but is wrong, and kernels
// that no call can exercise.

#include <chrono>

#include "tools/check_op/float_kernels.h"

using namespace opyard;

namespace {

Tensor twice_after(const Tensor& x, std::int64_t nanoseconds) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::nanoseconds(nanoseconds);
  auto y = call("aten::add", {x, x}).to<Tensor>();
  while (std::chrono::steady_clock::now() < end) {
  }
  return y;
}

}  // namespace

OPYARD_LIBRARY(rival, m) {
  m.def("twice(Tensor x) -> Tensor", {.tags = {"pointwise"}, .inputs = "dtypes float32"});
  m.impl("twice", key("CPU"),
         [](const Tensor& x) { return twice_after(x, std::min<std::int64_t>(50 * x.numel(), 1000000)); },
         {.name = "small"});
  m.impl("twice", key("CPU"), [](const Tensor& x) { return twice_after(x, 100000); }, {.name = "<large>"});
  m.impl("twice", key("CPU"), [](const Tensor& x) { return dense(x); }, {.name = "wrong"});

  m.def("never(Tensor x) -> Tensor");
  m.impl("never", key("CPU"), dense, {.when = [](std::span<const ValueView>) { return false; }});
  m.def("picky(Tensor x, str mode) -> Tensor");
  m.impl("picky", key("CPU"), [](const Tensor& x, std::string_view mode) {
    OPYARD_CHECK(mode == "copy", "there is no mode '{}'", mode);
    return dense(x);
  });
  m.impl("misspelt", key("CPU"), dense);
}
