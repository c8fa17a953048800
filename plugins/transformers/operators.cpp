// The operator that Hugging Face's transformers defines in Python, and that its mixtures of experts are
// exported with where PyTorch has no grouped product.

#include <opyard/aten/ops/_grouped_mm.h>
#include <opyard/aten/ops/to.h>
#include <opyard/library.h>

OPYARD_LIBRARY(transformers, m) {
  using opyard::Tensor;
  m.def("grouped_mm_fallback(Tensor input, Tensor weight, Tensor offs) -> Tensor",
        [](const Tensor& input, const Tensor& weight, const Tensor& offs) {
          return opyard::_grouped_mm(input, weight, opyard::to(offs, opyard::ScalarType::Int32));
        });
}
