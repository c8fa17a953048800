// The operators that offered_calls.py gives PyTorch. Each does about the work of its built-in peer there.

#include <string_view>
#include <tuple>

#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/neg.h>
#include <opyard/library.h>

using opyard::Tensor;

OPYARD_LIBRARY(offered, m) {
  m.def("neg(Tensor x) -> Tensor", [](const Tensor& x) { return opyard::neg(x); });
  m.def("copy(Tensor! out, Tensor x) -> ()",
        [](const Tensor& out, const Tensor& x) { opyard::copy_(out, x); });
  m.def("pair(Tensor x) -> (Tensor, Tensor)",
        [](const Tensor& x) { return std::tuple(opyard::neg(x), opyard::neg(x)); });
  m.def("lists(Tensor[] xs, int[] picks, Tensor? other=None) -> Tensor",
        [](opyard::TensorList xs, opyard::IntList picks, opyard::OptionalTensor other) {
          return opyard::add(xs[picks[0]], other ? *other : xs[picks[1]]);
        });
  m.def("options(Tensor x, float factor, str mode) -> Tensor",
        [](const Tensor& x, double factor, std::string_view mode) {
          return opyard::mul(x, mode == "negated" ? -factor : factor);
        });
  m.def("scalar(Tensor x, Scalar factor) -> Tensor",
        [](const Tensor& x, opyard::Scalar factor) { return opyard::mul(x, factor); });
}
