#include <opyard/kernel/tensor_spec.h>

#include <algorithm>

#include <opyard/kernel/loop_plan.h>
#include <opyard/kernel/overlap.h>

namespace opyard {

TensorSpec::TensorSpec(IntList shape, ScalarType type, Device where, MemoryFormat format)
    : TensorSpec(shape, type, where) {
  if (format == MemoryFormat::Contiguous) return;
  OPYARD_CHECK(format == MemoryFormat::ChannelsLast || format == MemoryFormat::ChannelsLast3d,
               "'memory_format' cannot be {} here. Use contiguous_format, channels_last or channels_last_3d.",
               format);
  const std::size_t ndim = format == MemoryFormat::ChannelsLast ? 4 : 5;
  OPYARD_CHECK(shape.size() == ndim, "'memory_format' is {}, which needs {} dimensions, but the shape is {}",
               format, ndim, shape);
  if (ndim == 4) {
    set_order({1, 3, 2, 0});
  } else {
    set_order({1, 4, 3, 2, 0});
  }
}

TensorSpec::TensorSpec(const Tensor& model) : TensorSpec(model.sizes(), model.dtype(), model.device()) {
  if (is_dense(model)) {
    strides.assign(model.strides());
  } else {
    const Dims own[] = {Dims(model.strides())};
    set_order(memory_order(own));
  }
}

void TensorSpec::set_order(IntList order) {
  strides.resize(sizes.size());
  // This wraps only for a shape that no tensor can have, and allocating it then fails.
  std::uint64_t stride = 1;
  for (const std::int64_t dim : order) {
    strides[dim] = static_cast<std::int64_t>(stride);
    stride *= std::max<std::int64_t>(sizes[dim], 1);
  }
}

}  // namespace opyard
