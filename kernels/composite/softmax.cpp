#include "kernels/composite/softmax.h"

#include <opyard/aten/functions.h>

namespace opyard::kernels::composite {

Tensor softmax(const Tensor& self, std::int64_t dim, std::optional<ScalarType> dtype) {
  return dtype ? opyard::_softmax(self.to(*dtype), dim, false) : opyard::_softmax(self, dim, false);
}

Tensor log_softmax(const Tensor& self, std::int64_t dim, std::optional<ScalarType> dtype) {
  return dtype ? opyard::_log_softmax(self.to(*dtype), dim, false) : opyard::_log_softmax(self, dim, false);
}

}  // namespace opyard::kernels::composite
