#include "graph/buffers.h"

#include <algorithm>

#include <opyard/kernel/overlap.h>
#include <opyard/tensor/memory.h>

namespace opyard::detail::tracer {
namespace {

void trim(Tensor& data, const std::vector<Variable*>& constants) {
  std::int64_t start = data.numel();
  std::int64_t end = 0;
  for (const Variable* constant : constants) {
    const Tensor view = constant_in(data, constant->geometry);
    if (view.numel() == 0) continue;
    start = std::min(start, view.storage_offset());
    end = std::max(end, view.storage_offset() + span_of(view));
  }
  start = std::min(start, end);
  if (end - start == data.numel()) return;
  data = copy_to(make_view(data, {end - start}, {1}, start), data.device());
  for (Variable* constant : constants)
    constant->geometry.offset = std::max<std::int64_t>(constant->geometry.offset - start, 0);
}

}  // namespace

Tensor whole_storage(const Tensor& tensor) {
  const auto count = static_cast<std::int64_t>(tensor.storage_bytes() / element_size(tensor.dtype()));
  return make_view(tensor, {count}, {1}, 0);
}

Tensor constant_in(const Tensor& data, const Geometry& geometry) {
  return geometry.fits(data) ? data : make_view(data, geometry.sizes, geometry.strides, geometry.offset);
}

void trim_buffers(Program& program, const std::unordered_set<std::size_t>& whole) {
  std::vector<std::vector<Variable*>> constants(program.buffers.size());
  for (const Constant& constant : program.constants)
    constants[constant.buffer].push_back(&program.variables[constant.variable]);
  for (std::size_t i = 0; i < constants.size(); ++i) {
    Buffer& buffer = program.buffers[i];
    if (!whole.contains(i)) trim(buffer.data, constants[i]);
    buffer.name = constants[i].front()->name;
    for (const Variable* constant : constants[i]) {
      const Tensor view = constant_in(buffer.data, constant->geometry);
      if (!view.is_contiguous() || view.numel() != buffer.data.numel()) continue;
      resize_tensor(buffer.data, view.sizes());
      buffer.name = constant->name;
      break;
    }
  }
}

}  // namespace opyard::detail::tracer
