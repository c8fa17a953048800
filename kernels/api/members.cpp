// The parts of the tensor API that are made of several operators.

#include <opyard/kernel/check.h>
#include <opyard/opyard.h>

#include "layers/tracer/hooks.h"

namespace opyard {

Tensor Tensor::to(Device device) const {
  const Device here = this->device();
  const bool is_there = device == here || (device.type() == here.type() && device.index() == -1);
  if (!is_there) return opyard::_to_copy(*this, {.device = device});
  // A replay may have this tensor elsewhere.
  if (!detail::tracer::varies(*this)) return *this;
  return call("aten::to.dtype_layout", {*this}, {{"device", device}}).to<Tensor>();
}

Tensor Tensor::cpu() const {
  if (!detail::tracer::varies(*this)) return to(DeviceType::CPU);
  // The trace knows a tensor by its identity, so only the alias moves in a replay.
  const detail::tracer::FixedDevices whatever_the_inputs_are_on;
  return opyard::alias(*this).to(DeviceType::CPU);
}

// NOLINTNEXTLINE(readability-const-return-type)
const Tensor Tensor::operator[](std::initializer_list<Index> indices) const {
  if (std::cmp_greater(indices.size(), dim())) {
    OPYARD_FAIL("Tensor::operator[]: too many indices ({}) for the shape {}", indices.size(),
                to_string(sizes()));
  }
  Tensor result = *this;
  std::int64_t next = 0;
  for (const Index& index : indices) {
    const Slice& range = index.slice_;
    result = index.position_ ? opyard::select(result, next, *index.position_)
                             : opyard::slice(result, next++, range.start, range.end, range.step);
  }
  return result;
}

}  // namespace opyard
