#include "kernels/cpu/staged_elements.h"

#include <opyard/kernel/tensor_spec.h>

#include "kernels/cpu/tiles.h"

namespace opyard::kernels::cpu {

void StagedElements::make_room(std::optional<MemoryFormat> format) {
  TensorSpec layout = format ? TensorSpec(sizes(), dtype_, {}, *format) : TensorSpec(tensor_);
  strides_ = layout.strides.empty() ? row_major_strides(sizes()) : layout.strides;
  memory_.reserve(tensor_.numel(), static_cast<std::int64_t>(element_size(dtype_)));
  data_ = memory_.data();
}

void StagedElements::copy(bool loads) const {
  const Strided own = Strided::of(tensor_);
  const Strided dense{data_, dtype_, strides_};
  copy_strided(sizes(), loads ? dense : own, loads ? own : dense);
}

}  // namespace opyard::kernels::cpu
