#include <opyard/opyard.h>

#include "harness/catch.h"
#include "kernels/samples.h"

namespace opyard {
namespace {

TEST_CASE("ones fills every dtype") {
  CHECK(ones({}).dtype() == ScalarType::Float32);
  for (const ScalarType dtype : all_dtypes) {
    const Tensor x = ones({3, 67}, {.dtype = dtype});
    CHECK(x.dtype() == dtype);
    CHECK(strides_of(x) == Shape{67, 1});
    check_elements(x, Numbers(201, 1));
    CHECK(ones({2, 0}, {.dtype = dtype}).numel() == 0);
  }
}

TEST_CASE("empty takes a memory format") {
  const auto strides_for = [](IntList size, const char* format) {
    return strides_of(call("aten::empty", {size}, {{"memory_format", format}}).to<Tensor>());
  };
  CHECK(strides_for({2, 3, 4, 5}, "channels_last") == Shape{60, 1, 15, 3});
  CHECK(strides_for({2, 3, 4, 5, 6}, "channels_last_3d") == Shape{360, 1, 90, 18, 3});
  CHECK_ERROR(ArgumentError, strides_for({2}, "channels_last"), "aten::empty", "needs 4 dimensions");
  CHECK_ERROR(ArgumentError, strides_for({2}, "preserve_format"),
              "'memory_format' cannot be preserve_format");
}

TEST_CASE("factory errors name the operator and the argument") {
  CHECK_ERROR(ArgumentError, ones({2, -1}), "aten::ones", "'size' is [2, -1]", "negative");
  CHECK_ERROR(ArgumentError, empty({1LL << 61}), "aten::empty.memory_format", "'size'", "overflows");
  CHECK_ERROR(ArgumentError, opyard::empty(Shape(65, 1)), "'size' has 65 dimensions", "64");
  CHECK_ERROR(ArgumentError, call("aten::ones", {{2, 2}}, {{"layout", Layout::SparseCoo}}), "'layout'");
  CHECK_ERROR(ArgumentError, call("aten::ones", {{2, 2}}, {{"pin_memory", true}}), "'pin_memory'");
}

}  // namespace
}  // namespace opyard
