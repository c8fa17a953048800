#include "kernels/composite/softmax.h"

#include <opyard/aten/ops/_log_softmax.h>
#include <opyard/aten/ops/_softmax.h>
#include <opyard/aten/ops/to.h>

namespace opyard::kernels::composite {

Tensor softmax(const Tensor& self, std::int64_t dim, std::optional<ScalarType> dtype) {
  return dtype ? opyard::_softmax(opyard::to(self, *dtype), dim, false) : opyard::_softmax(self, dim, false);
}

Tensor log_softmax(const Tensor& self, std::int64_t dim, std::optional<ScalarType> dtype) {
  return dtype ? opyard::_log_softmax(opyard::to(self, *dtype), dim, false)
               : opyard::_log_softmax(self, dim, false);
}

}  // namespace opyard::kernels::composite
