#pragma once

#include <opyard/aten/ops/all.h>
#include <opyard/aten/ops/item.h>

namespace opyard::kernels::composite {

/// For an operator tagged `checks_elements`: waits for `condition`, and says whether all of it holds. On
/// Meta, which has no elements to refuse, it does.
inline bool passes_everywhere(const Tensor& condition) {
  return condition.device().type() == DeviceType::Meta || opyard::item(opyard::all(condition)).to_bool();
}

}  // namespace opyard::kernels::composite
