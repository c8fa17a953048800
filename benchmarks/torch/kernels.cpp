#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/library.h>

/// Lets a case check that its calls went through the layer.
extern "C" {
[[gnu::visibility("default")]] bool layer_ran = false;
}

namespace {

using Noop = std::int64_t(const at::Tensor&, const at::Tensor&, std::int64_t);

constexpr c10::DispatchKeySet below_layer(c10::DispatchKeySet::FULL_AFTER,
                                          c10::DispatchKey::TESTING_ONLY_GenericMode);

std::int64_t noop(const at::Tensor&, const at::Tensor&, std::int64_t n) { return n; }

std::int64_t layer(c10::DispatchKeySet keys, const at::Tensor& x, const at::Tensor& y, std::int64_t n) {
  static const auto op = c10::Dispatcher::singleton().findSchemaOrThrow("bench::layered", "").typed<Noop>();
  layer_ran = true;
  return op.redispatch(keys & below_layer, x, y, n);
}

void fallback(const c10::OperatorHandle& op, c10::DispatchKeySet keys, torch::jit::Stack* stack) {
  layer_ran = true;
  op.redispatchBoxed(keys & below_layer, stack);
}

}  // namespace

TORCH_LIBRARY(bench, m) {
  m.def("noop(Tensor x, Tensor y, int n) -> int");
  m.def("function(Tensor x, Tensor y, int n) -> int");
  m.def("layered(Tensor x, Tensor y, int n) -> int");
}

// TORCH_FN lets PyTorch inline the kernel into its wrapper.
TORCH_LIBRARY_IMPL(bench, CPU, m) {
  m.impl("noop", TORCH_FN(noop));
  m.impl("function", noop);
  m.impl("layered", TORCH_FN(noop));
}

TORCH_LIBRARY_IMPL(bench, TESTING_ONLY_GenericMode, m) { m.impl("layered", TORCH_FN(layer)); }

TORCH_LIBRARY_IMPL(_, TESTING_ONLY_GenericMode, m) {
  m.fallback(torch::CppFunction::makeFromBoxedFunction<&fallback>());
}
