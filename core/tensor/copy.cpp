// Copies of whole tensors between devices. A back end moves only runs of bytes, so whatever has to be
// rearranged is rearranged on the CPU.

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include <opyard/tensor/memory.h>

#include "core/base/fail.h"
#include "core/tensor/backends.h"
#include "core/tensor/shape.h"

namespace opyard {
namespace {

std::size_t span_bytes(const Tensor& tensor) {
  return detail::strided_extent(tensor.sizes(), tensor.strides()).span * element_size(tensor.dtype());
}

/// Whether the elements fill their span, each in a place of its own.
bool is_dense(const Tensor& tensor) {
  std::array<std::size_t, max_dims> order{};
  const std::span dims(order.data(), tensor.sizes().size());
  std::iota(dims.begin(), dims.end(), 0);
  std::ranges::sort(dims, {}, [&](std::size_t dim) { return tensor.strides()[dim]; });
  std::int64_t expected = 1;
  for (const std::size_t dim : dims) {
    if (tensor.sizes()[dim] == 1) continue;
    if (tensor.strides()[dim] != expected) return false;
    expected *= tensor.sizes()[dim];
  }
  return true;
}

/// Between tensors with the same strides, gaps and all.
void copy_span(const Tensor& target, const Tensor& source) {
  detail::copy_bytes(target.raw_data(), target.device(), source.raw_data(), source.device(),
                     span_bytes(source));
}

Tensor span_on_cpu(const Tensor& source) {
  Tensor copy = make_strided_tensor(source.sizes(), source.strides(), source.dtype());
  copy_span(copy, source);
  return copy;
}

void copy_elements(std::byte* to, IntList to_strides, const std::byte* from, IntList from_strides,
                   IntList sizes, std::int64_t item_size) {
  if (sizes.empty()) {
    std::memcpy(to, from, item_size);
    return;
  }
  for (std::int64_t i = 0; i < sizes[0]; ++i) {
    copy_elements(to + (i * to_strides[0] * item_size), to_strides.subspan(1),
                  from + (i * from_strides[0] * item_size), from_strides.subspan(1), sizes.subspan(1),
                  item_size);
  }
}

}  // namespace

void copy_into(const Tensor& target, const Tensor& source) {
  if (target.sizes() != source.sizes() || target.dtype() != source.dtype()) {
    detail::fail<ArgumentError>("cannot copy a {} tensor of shape {} into a {} one of shape {}",
                                to_string(source.dtype()), to_string(source.sizes()),
                                to_string(target.dtype()), to_string(target.sizes()));
  }
  if (target.numel() == 0 || target.device().type() == DeviceType::Meta) return;
  const bool shared = target.shares_storage_with(source);
  if (!shared && target.strides() == source.strides() && is_dense(target)) {
    copy_span(target, source);
    return;
  }
  const Tensor from = source.device().is_cpu() && !shared ? source : span_on_cpu(source);
  const Tensor to = target.device().is_cpu() ? target : span_on_cpu(target);
  copy_elements(static_cast<std::byte*>(to.raw_data()), to.strides(),
                static_cast<std::byte*>(from.raw_data()), from.strides(), to.sizes(),
                static_cast<std::int64_t>(element_size(to.dtype())));
  if (!to.is_same(target)) copy_span(target, to);
}

Tensor copy_to(const Tensor& source, Device device) {
  Tensor copy = is_dense(source)
                    ? make_strided_tensor(source.sizes(), source.strides(), source.dtype(), device)
                    : make_tensor(source.sizes(), source.dtype(), device);
  copy_into(copy, source);
  return copy;
}

}  // namespace opyard
