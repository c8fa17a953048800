#include <opyard/library.h>

namespace {

std::int64_t noop(const opyard::Tensor&, const opyard::Tensor&, std::int64_t n) { return n; }

}  // namespace

OPYARD_LIBRARY(one, m) { m.def("noop(Tensor x, Tensor y, int n) -> int"); }
OPYARD_LIBRARY_IMPL(one, CPU, m) { m.impl("noop", noop); }
