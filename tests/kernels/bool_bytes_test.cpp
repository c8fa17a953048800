// Memory from elsewhere may hold any byte but 0 for true.

#include <sstream>

#include <opyard/opyard.h>

#include "harness/catch.h"
#include "kernels/samples.h"

namespace opyard {
namespace {

using enum ScalarType;

/// Every third is false, from `first` on. The true ones are 1, or if `odd` any byte.
Tensor bools(std::int64_t count, std::int64_t first, bool odd) {
  Tensor mask = make_tensor({count}, Bool);
  auto* const bytes = static_cast<std::uint8_t*>(mask.raw_data());
  for (std::int64_t i = 0; i < count; ++i) {
    const std::uint8_t truths[] = {255, 2, 128, 1, 64};
    bytes[i] = i % 3 == first ? 0 : odd ? truths[(i + first) % 5] : 1;
  }
  return mask;
}

std::string as_text(const Tensor& x) { return (std::ostringstream() << x).str(); }

std::vector<Tensor> results_of(const Tensor& a, const Tensor& b) {
  const Tensor places = zeros(a.sizes(), {.dtype = Int64});
  const Tensor numbers = arange(a.numel());
  return {a,
          a.to(Float16),
          a.to(UInt8),
          a == b,
          a < b,
          a == a[1],
          a + b,
          a * numbers,
          bitwise_not(a),
          bitwise_and(a, b),
          bitwise_xor(a, b),
          sum(a),
          cumsum(a, 0),
          all(a[Slice{1, 3}]),
          amax(a),
          std::get<1>(max(a, 0)),
          std::get<1>(sort(a)),
          where(a, numbers, -numbers),
          where(b, a, b),
          nonzero(a),
          numbers.index({a}),
          gather(a, 0, numbers),
          scatter_add(a, 0, places, b),
          scatter_reduce(a, 0, numbers, b, "amin", /*include_self=*/false),
          scalar_tensor(item(a[1]))};
}

TEST_CASE("any byte but 0 is a true bool") {
  on_every_target([] {
    for (const Slice part : {Slice{0, 5}, Slice{}, Slice{0, std::nullopt, 2}}) {
      const std::vector<Tensor> expected = results_of(bools(131, 0, false)[part], bools(131, 1, false)[part]);
      const std::vector<Tensor> actual = results_of(bools(131, 0, true)[part], bools(131, 1, true)[part]);
      for (std::size_t i = 0; i < expected.size(); ++i) {
        CAPTURE(i);
        CHECK(as_text(actual[i]) == as_text(expected[i]));
      }
    }
  });
}

}  // namespace
}  // namespace opyard
