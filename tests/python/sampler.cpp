// Gives Python the calls that the C++ tests make.

#include "inspect/samples/sampler.h"

#include <opyard/library.h>
#include <opyard/ops/random.h>

#include "inspect/samples/draw.h"

namespace opyard::samples {
namespace {

const Descriptions& descriptions() {
  static const Descriptions all = descriptions_of_registry();
  return all;
}

using Drawn = std::tuple<std::optional<std::string>, std::vector<Value>, std::vector<bool>, bool>;

Drawn draw(std::string_view op, std::int64_t number, std::int64_t seed) {
  const std::optional<Sample> sample =
      Sampler(descriptions(), op).draw(number, {.seed = static_cast<std::uint64_t>(seed)});
  if (!sample) return {};
  return {std::string(sample->op.name()), sample->args, sample->constant,
          (dtypes::standard | dtypes::complex).contains(sample->dtype)};
}

using LargeCall = std::tuple<std::optional<std::string>, std::vector<Value>, std::int64_t,
                             std::vector<Tensor>, std::vector<Tensor>>;

/// The first large sizes are `sizes`, and the rest `size`. It also says how many there are, which tensors may
/// have any strides, and which others may be channels-last.
LargeCall draw_large(std::string_view op, std::int64_t number, ScalarType dtype, std::int64_t size,
                     std::vector<std::int64_t> sizes) {
  const Sampler sampler(descriptions(), op);
  if (!sampler.dtypes().contains(dtype)) return {};
  Steering steering{std::move(sizes)};
  const std::optional<Sample> sample =
      sampler.draw(number, {.size = size, .dtype = dtype, .steering = &steering});
  if (!sample) return {};
  std::vector<Tensor> strided;
  std::vector<Tensor> dense;
  for (const Leeway& leeway : steering.leeways) {
    if (leeway.strides == Strides::Any) strided.push_back(leeway.tensor);
    if (leeway.strides == Strides::Dense) dense.push_back(leeway.tensor);
  }
  return {std::string(sample->op.name()), sample->args, std::ssize(steering.drawn_sizes), strided, dense};
}

Tensor draw_like(const Tensor& model, std::int64_t seed) {
  Draw draw(seed, /*smooth=*/false);
  const Shape shape(model.sizes().begin(), model.sizes().end());
  return draw.tensor(shape, model.dtype(), draw.numbers(shape, model.dtype()));
}

}  // namespace

OPYARD_LIBRARY(samples, m) {
  m.def("draw(str op, int number, int seed) -> (str? op, Any[] args, bool[] constant, bool computed)", draw);
  m.def(
      "draw_large(str op, int number, ScalarType dtype, int size, int[] sizes) -> (str? op, Any[] args, "
      "int sizes, Tensor[] strided, Tensor[] dense)",
      draw_large);
  m.def("draw_like(Tensor model, int seed) -> Tensor", draw_like);
  m.def("random_position() -> int", [] { return static_cast<std::int64_t>(default_generator().advance(0)); });
}

}  // namespace opyard::samples
