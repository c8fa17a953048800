
#include <vector>

#include <opyard/detail/suggest.h>

#include "harness/catch.h"

using opyard::detail::did_you_mean;

TEST_CASE("the nearest names are suggested, and far ones are not") {
  const std::vector<std::string_view> names{"CPU", "CUDA", "Meta", "aten::mul", "aten::mm", "aten::sum"};
  CHECK(did_you_mean("cpu", names) == " Did you mean CPU?");
  CHECK(did_you_mean("CUP", names) == " Did you mean CPU?");
  CHECK(did_you_mean("aten::mum", names) == " Did you mean aten::mm, aten::mul or aten::sum?");
  CHECK(did_you_mean("Tracer", names).empty());
}
