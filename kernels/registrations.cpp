// The built-in operators, and which kernel each has at which key.

#include <opyard/library.h>

#include "kernels/common/meta.h"
#include "kernels/composite/composite.h"
#include "kernels/cpu/cpu.h"

namespace opyard::kernels {

OPYARD_LIBRARY(aten, m) {
  m.def(
      "empty.memory_format(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? "
      "device=None, "
      "bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor");
  m.def(
      "ones(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, "
      "bool? pin_memory=None) -> Tensor");
  m.def("clone(Tensor self, *, MemoryFormat? memory_format=None) -> Tensor");
  m.def("view(Tensor(a) self, SymInt[] size) -> Tensor(a)");
  m.def("reshape(Tensor(a) self, SymInt[] shape) -> Tensor(a)");
  m.def("t(Tensor(a) self) -> Tensor(a)");
  m.def("add.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor");
  m.def("add.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor");
  m.def("mul.Tensor(Tensor self, Tensor other) -> Tensor");
  m.def("mul.Scalar(Tensor self, Scalar other) -> Tensor");
  m.def("relu(Tensor self) -> Tensor");
  m.def("sum(Tensor self, *, ScalarType? dtype=None) -> Tensor");
  m.def("sum.dim_IntList(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor");
  m.def("mm(Tensor self, Tensor mat2) -> Tensor");
  m.def("linear(Tensor input, Tensor weight, Tensor? bias=None) -> Tensor");
}

OPYARD_LIBRARY_IMPL(aten, CompositeExplicitAutograd, m) {
  m.impl("empty.memory_format", composite::empty);
  m.impl("ones", composite::ones);
  m.impl("clone", composite::clone);
  m.impl("view", composite::view);
  m.impl("t", composite::t);
}

OPYARD_LIBRARY_IMPL(aten, CompositeImplicitAutograd, m) {
  m.impl("reshape", composite::reshape);
  m.impl("linear", composite::linear);
}

OPYARD_LIBRARY_IMPL(aten, Meta, m) {
  m.impl("add.Tensor", meta::add);
  m.impl("add.Scalar", meta::add_scalar);
  m.impl("mul.Tensor", meta::mul);
  m.impl("mul.Scalar", meta::mul_scalar);
  m.impl("relu", meta::relu);
  m.impl("sum", meta::sum);
  m.impl("sum.dim_IntList", meta::sum_dims);
  m.impl("mm", meta::mm);
}

OPYARD_LIBRARY_IMPL(aten, CPU, m) {
  m.impl("clone", cpu::clone);
  m.impl("add.Tensor", cpu::add);
  m.impl("add.Scalar", cpu::add_scalar);
  m.impl("mul.Tensor", cpu::mul);
  m.impl("mul.Scalar", cpu::mul_scalar);
  m.impl("relu", cpu::relu);
  m.impl("sum", cpu::sum);
  m.impl("sum.dim_IntList", cpu::sum_dims);
  m.impl("mm", cpu::mm);
}

}  // namespace opyard::kernels
