// Faults that the suite must find from the descriptions of inputs alone.

#include <algorithm>

#include <opyard/library.h>

using namespace opyard;

namespace {

Tensor copy_of(const Tensor& source) {
  Tensor copy = make_tensor(source.sizes(), source.dtype(), source.device());
  if (source.device().is_cpu()) copy_into(copy, source);
  return copy;
}

}  // namespace

OPYARD_LIBRARY(aten, m) { m.def("undescribed(Tensor self) -> Tensor", copy_of); }

OPYARD_LIBRARY_IMPL(aten, CPU, m) {
  m.impl("flip", [](const Tensor& self, IntList /*dims*/) { return self; });
  m.impl("triu_", [](const Tensor& self, std::int64_t /*diagonal*/) { return self; });
  m.impl("tril", [](const Tensor& self, std::int64_t /*diagonal*/) {
    Tensor result = copy_of(self);
    if (!self.is_contiguous()) std::fill_n(static_cast<char*>(result.raw_data()), result.storage_bytes(), 0);
    return result;
  });
}
