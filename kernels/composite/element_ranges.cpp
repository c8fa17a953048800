#include "kernels/composite/element_ranges.h"

#include <opyard/aten/ops/amax.h>
#include <opyard/aten/ops/amin.h>
#include <opyard/aten/ops/item.h>

#include "kernels/plans/random.h"

namespace opyard::kernels::composite {

void check_elements_within(std::string_view name, const Tensor& tensor, double low, double high) {
  if (tensor.numel() == 0 || tensor.device().type() == DeviceType::Meta) return;
  for (const Tensor& extreme : {opyard::amin(tensor), opyard::amax(tensor)})
    check_element_within(name, opyard::item(extreme).to_double(), low, high);
}

}  // namespace opyard::kernels::composite
