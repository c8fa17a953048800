#include <opyard/library.h>

using opyard::Tensor;

extern "C" {
/// Lets a case check that its calls went through the layer or the override.
[[gnu::visibility("default")]] bool layer_ran = false;

[[gnu::visibility("default")]] std::int64_t noop_function(const Tensor&, const Tensor&, std::int64_t n) {
  return n;
}

/// A layer with no dispatcher: it does what `layer` does, and keeps its frame while the next kernel runs.
[[gnu::visibility("default")]] std::int64_t layer_function(const Tensor& x, const Tensor& y, std::int64_t n) {
  static auto* volatile next = &noop_function;
  layer_ran = true;
  const volatile std::int64_t result = next(x, y, n);
  return result;
}
}

namespace {

using Noop = std::int64_t(const Tensor&, const Tensor&, std::int64_t);

// A lambda lets opyard inline the kernel into its adapter.
constexpr auto noop = [](const Tensor&, const Tensor&, std::int64_t n) { return n; };

constexpr auto layer = [](opyard::KeySet keys, const Tensor& x, const Tensor& y, std::int64_t n) {
  static const auto op = opyard::find_operator("bench::layered").typed<Noop>();
  layer_ran = true;
  return op.redispatch(keys.below(), x, y, n);
};

constexpr auto fallback = [](opyard::BoxedCall& call) {
  layer_ran = true;
  call.redispatch();
};

constexpr auto is_float = [](std::span<const opyard::ValueView> args) {
  return args[0].tensor().dtype() == opyard::ScalarType::Float32;
};

constexpr auto wrapper = [](opyard::Next<std::int64_t> next, const Tensor& x, const Tensor& y,
                            std::int64_t n) {
  layer_ran = true;
  return next(x, y, n);
};

}  // namespace

OPYARD_LIBRARY(bench, m) {
  m.def("noop(Tensor x, Tensor y, int n) -> int");
  m.def("function(Tensor x, Tensor y, int n) -> int");
  m.def("layered(Tensor x, Tensor y, int n) -> int");
  m.def("wrapped(Tensor x, Tensor y, int n) -> int");
  m.layer("Bench", opyard::above(opyard::key("Tracer")));
}

OPYARD_LIBRARY_IMPL(bench, CPU, m) {
  m.impl("noop", noop);
  m.impl("function", noop_function);
  m.impl("layered", noop);
  m.impl("wrapped", noop);
  m.impl("wrapped", wrapper, {.priority = 1, .when = is_float});
}

OPYARD_LIBRARY_IMPL(bench, Bench, m) {
  m.impl("layered", layer);
  m.fallback(fallback);
}
