#include "graph/optimizer/packed_weight.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <new>
#include <tuple>

#include <opyard/base/error.h>
#include <opyard/kernel/overlap.h>
#include <opyard/tensor/memory.h>

#include "layers/tracer/geometry.h"

namespace opyard::detail::tracer::optimizer {
namespace {

/// Undefined if an element is not finite then, since the product may be.
Tensor scaled_rows(const Tensor& weight, const std::vector<float>& scale) {
  Tensor scaled = make_tensor(weight.sizes());
  copy_into(scaled, weight);
  const auto length = static_cast<std::size_t>(scaled.numel()) / scale.size();
  auto* row = scaled.data<float>();
  int unusual = 0;
  for (const float factor : scale) {
    for (std::size_t i = 0; i < length; ++i) {
      row[i] *= factor;
      unusual |= std::isfinite(row[i]) ? 0 : 1;
    }
    row += length;
  }
  return unusual == 0 ? scaled : Tensor();
}

}  // namespace

bool ProductConstants::operator<(const ProductConstants& other) const {
  const auto identity = [](const ProductConstants& x) {
    Geometry geometry = Geometry::of(x.weight);
    const ConvolutionOptions given = x.options.value_or(ConvolutionOptions());
    return std::tuple(reinterpret_cast<std::uintptr_t>(x.weight.raw_data()), std::move(geometry.sizes),
                      std::move(geometry.strides), given.stride, given.padding, given.dilation, given.groups,
                      std::tie(x.scale, x.shift));
  };
  return identity(*this) < identity(other);
}

const PackedProduct* PackedWeight::product() const {
  // Acquire and release: the product is complete before another thread uses it.
  if (has_tried_.load(std::memory_order_acquire)) return product_.get();
  const std::lock_guard lock(packing_);
  if (has_tried_.load(std::memory_order_relaxed)) return product_.get();
  std::shared_ptr<const PackedProduct> packed = pack();
  const Tensor& weight = constants_.weight;
  if (packed && mapped_) mapped_->release_pages(weight.raw_data(), span_of(weight) * sizeof(float));
  const DeferFork whole;
  product_ = std::move(packed);
  has_tried_.store(true, std::memory_order_release);
  return product_.get();
}

std::shared_ptr<const PackedProduct> PackedWeight::pack() const try {
  const auto& [stored, options, scale, shift] = constants_;
  const Tensor weight = scale.empty() ? stored : scaled_rows(stored, scale);
  if (!weight.defined()) return nullptr;
  std::optional<Tensor> bias;
  if (!shift.empty()) std::ranges::copy(shift, bias.emplace(make_tensor({std::ssize(shift)})).data<float>());
  const ProductPackers& packers = *product_packers();
  return options ? packers.convolution(weight, bias, *options) : packers.linear(weight, bias);
} catch (const std::bad_alloc&) {
  return nullptr;
} catch (const Error&) {  // A tensor found no memory.
  return nullptr;
}

}  // namespace opyard::detail::tracer::optimizer
