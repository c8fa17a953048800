#include <algorithm>
#include <cstring>
#include <vector>

#include <opyard/tensor/memory.h>

#include "support/catch.h"

namespace opyard {
namespace {

TEST_CASE("huge tensors reuse freed memory, and never that of a live one") {
  constexpr std::int64_t bytes = 16 << 20;
  const void* const freed = make_tensor({bytes}, ScalarType::UInt8).raw_data();
  CHECK(make_tensor({bytes}, ScalarType::UInt8).raw_data() == freed);

  // More than are kept, in two sizes.
  std::vector<Tensor> live(10);
  for (int round = 0; round < 3; ++round) {
    for (int i = 0; i < 10; ++i) {
      live[i] = make_tensor({bytes + (round == 2 ? i % 2 : 0)}, ScalarType::UInt8);
      std::memset(live[i].raw_data(), i + 1, live[i].numel());
    }
    for (int i = 0; i < 10; ++i) {
      const std::uint8_t* const data = live[i].data<std::uint8_t>();
      for (const std::int64_t at : {std::int64_t{0}, bytes / 2, live[i].numel() - 1})
        CHECK(data[at] == i + 1);
    }
    std::ranges::fill(live, Tensor());
  }
}

}  // namespace
}  // namespace opyard
