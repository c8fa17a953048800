// The gradients of the max poolings, which add each term to the element of its plane that its index names.

#include <algorithm>
#include <atomic>
#include <cstring>

#include "kernels/cpu/image_maps.h"
#include "kernels/cpu/planes.h"
#include "kernels/plans/dtype_groups.h"
#include "kernels/plans/pooling.h"

namespace opyard::kernels::cpu {
namespace {

/// Dense planes of `area` pixels, and of `windows` terms, that each have `depth` elements. The methods return
/// an index that is out of bounds, or null.
struct Unpooling {
  const std::int64_t* indices;
  std::int64_t planes;
  std::int64_t area;
  std::int64_t windows;
  std::int64_t depth;

  /// Calls `visit(term, element)` for the terms of some channels of some planes.
  template <class Visit>
  const std::int64_t* for_each_term(std::int64_t plane, std::int64_t end, std::int64_t first_channel,
                                    std::int64_t channels, const Visit& visit) const {
    const Unpooling own = *this;
    // A plane of depth 1 is one run of terms, and a pixel of another is one.
    const std::int64_t length = depth == 1 ? windows : channels;
    const std::int64_t runs = depth == 1 ? 1 : windows;
    const std::int64_t step = depth == 1 ? 0 : 1;
    for (; plane < end; ++plane) {
      for (std::int64_t run = 0; run < runs; ++run) {
        const std::int64_t term = (plane * own.windows + run) * own.depth + first_channel;
        std::int64_t element = plane * own.area * own.depth + first_channel;
#pragma GCC unroll 2
        for (std::int64_t i = term; i < term + length; ++i, element += step) {
          if (static_cast<std::uint64_t>(own.indices[i]) >= static_cast<std::uint64_t>(own.area))
            return own.indices + i;
          visit(i, element + own.indices[i] * own.depth);
        }
      }
    }
    return nullptr;
  }

  template <class T>
  const std::int64_t* add(T* sums, const T* terms) const {
    const std::int64_t size = area * depth;
    const std::int64_t height = stack_height(size);
    const std::int64_t stacks = (planes + height - 1) / height;
    // Channels are independent, so cutting them changes no result.
    const std::int64_t cuts = std::clamp<std::int64_t>(get_num_threads() / stacks, 1, (depth + 63) / 64);
    std::atomic<const std::int64_t*> stray = nullptr;
    parallel_for_each(stacks * cuts, height * (area + windows) * depth / cuts, [&](std::int64_t task) {
      const std::int64_t first = task / cuts * height;
      const std::int64_t end = std::min(first + height, planes);
      const std::int64_t channel = task % cuts * depth / cuts;
      const std::int64_t channels = (task % cuts + 1) * depth / cuts - channel;
      if (cuts == 1) std::fill(sums + first * size, sums + end * size, 0);
      for (std::int64_t pixel = first * area; cuts > 1 && pixel < end * area; ++pixel)
        std::fill_n(sums + pixel * depth + channel, channels, 0);
      const auto add_term = [=](std::int64_t term, std::int64_t element) { sums[element] += terms[term]; };
      if (const std::int64_t* const index = for_each_term(first, end, channel, channels, add_term))
        stray = index;
    });
    return stray;
  }

  /// With few terms, only the sums that they reach are worked out in float.
  template <class H>
  const std::int64_t* add_few(H* out, float* sums, const float* terms) const {
    const auto for_all = [&](const auto& visit) { return for_each_term(0, planes, 0, depth, visit); };
    if (const std::int64_t* const stray = for_all([=](std::int64_t, std::int64_t i) { sums[i] = 0; }))
      return stray;
    std::memset(static_cast<void*>(out), 0, planes * area * depth * sizeof(H));
    for_all([=](std::int64_t term, std::int64_t i) { sums[i] += terms[term]; });
    return for_all([=](std::int64_t, std::int64_t i) { out[i] = H(sums[i]); });
  }
};

}  // namespace

// It meets a bad index only as it writes, so its operators can have no out= form.
void run(const UnpoolPlan& plan, const Tensor& grad_output, const Tensor& /*self*/, const Tensor& indices,
         const Tensor& out) {
  if (out.numel() == 0) return;
  const auto [slices, rows, columns] = extent_of(out.sizes(), plan.spatial_dims);
  const std::int64_t area = slices * rows * columns;
  const PlaneFormat layout(out, plan.spatial_dims);
  const ScalarType dtype = staging_dtype(out.dtype());
  const StagedElements sums(out, dtype, layout.format);
  const StagedElements terms(grad_output, dtype, layout.format);
  const StagedElements positions(indices, ScalarType::Int64, layout.format);
  const std::int64_t lines = out.numel() / area;
  const Unpooling unpooling{positions.load<std::int64_t>(), lines / layout.depth, area,
                            indices.numel() / lines, layout.depth};
  const bool has_few_terms =
      dtype != out.dtype() && 64 * unpooling.windows <= area && is_packed(out, layout.format);
  const std::int64_t* stray = nullptr;
  if (has_few_terms) {
    stray = visit_dtype < ScalarType::Float16 |
            ScalarType::BFloat16 > (out.dtype(), [&]<class H>() {
              return unpooling.add_few(out.data<H>(), sums.data<float>(), terms.load<float>());
            });
  } else {
    stray = visit_dtype<wide_floats>(
        dtype, [&]<class T>() { return unpooling.add(sums.data<T>(), terms.load<T>()); });
  }
  OPYARD_CHECK(stray == nullptr, "each element of 'indices' must be from 0 to {}. One is {}.", area - 1,
               *stray);
  if (!has_few_terms) sums.store();
}

}  // namespace opyard::kernels::cpu
