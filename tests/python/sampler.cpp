// Gives Python the calls that the C++ tests make.

#include "inspect/samples/sampler.h"

#include <opyard/library.h>
#include <opyard/ops/random.h>

#include "inspect/samples/draw.h"

namespace opyard::samples {
namespace {

using Drawn = std::tuple<std::optional<std::string>, std::vector<Value>, std::vector<bool>, bool>;

Drawn draw(std::string_view op, std::int64_t number, std::int64_t seed, std::int64_t size) {
  static const Descriptions descriptions = descriptions_of_registry();
  const std::optional<Sample> sample =
      Sampler(descriptions, op).draw(number, {.seed = static_cast<std::uint64_t>(seed), .size = size});
  if (!sample) return {};
  return {std::string(sample->op.name()), sample->args, sample->constant,
          (dtypes::standard | dtypes::complex).contains(sample->dtype)};
}

Tensor draw_like(const Tensor& model, std::int64_t seed) {
  Draw draw(seed, /*smooth=*/false);
  const Shape shape(model.sizes().begin(), model.sizes().end());
  return draw.tensor(shape, model.dtype(), draw.numbers(shape, model.dtype()));
}

}  // namespace

OPYARD_LIBRARY(samples, m) {
  m.def(
      "draw(str op, int number, int seed, int size=0) -> (str? op, Any[] args, bool[] constant, bool "
      "computed)",
      draw);
  m.def("draw_like(Tensor model, int seed) -> Tensor", draw_like);
  m.def("random_position() -> int", [] { return static_cast<std::int64_t>(default_generator().advance(0)); });
}

}  // namespace opyard::samples
