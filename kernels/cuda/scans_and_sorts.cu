// CUB takes lines that lie end to end, so the dimension is first made the innermost.

#include <bit>

#include <opyard/tensor/memory.h>

#include "kernels/cuda/copies.h"
#include "kernels/cuda/cub_calls.h"
#include "kernels/cuda/device/launch.h"
#include "kernels/cuda/plans/walk.h"
#include "kernels/plans/dtype_groups.h"
#include "kernels/plans/scans_and_sorts.h"
#include "kernels/plans/sort_key.h"

namespace opyard::kernels::cuda {
namespace {

/// A view whose last dimension is `dim` of `tensor`. A 0-dim tensor is one line.
Tensor as_lines(const Tensor& tensor, std::size_t dim) {
  if (tensor.dim() == 0) return make_view(tensor, {1}, {1}, tensor.storage_offset());
  Dims sizes(tensor.sizes());
  Dims strides(tensor.strides());
  std::swap(sizes[dim], sizes[sizes.size() - 1]);
  std::swap(strides[dim], strides[strides.size() - 1]);
  return make_view(tensor, sizes, strides, tensor.storage_offset());
}

/// Pairs each element's position with its key, which starts with its line if that fits.
template <class T>
void make_keys(const Pairs& pairs, const Tensor& lines, bool descending, bool with_lines) {
  constexpr int bits = 8 * sizeof(T);
  constexpr std::uint64_t all = ~std::uint64_t{0} >> (64 - bits);
  const T* const elements = device_data<T>(lines);
  auto* const keys = device_data<std::uint64_t>(pairs.keys);
  auto* const positions = device_data<std::int64_t>(pairs.values);
  const Divider length(lines.size(-1));
  launch_each(lines.numel(), [=] __device__(std::int64_t i) {
    const std::uint64_t line = with_lines ? length.quotient(i) : 0;
    const std::uint64_t key = sort_key(load_element(elements + i));
    keys[i] = line << (bits % 64) | ((descending ? ~key : key) & all);
    positions[i] = i;
  });
}

/// The positions in the contiguous `lines` of its elements, once each line is sorted.
Tensor sorted_positions(const Tensor& lines, bool descending) {
  const std::int64_t count = lines.numel();
  const Divider length(lines.size(-1));
  const auto key_bits = static_cast<int>(8 * element_size(lines.dtype()));
  const auto line_bits =
      static_cast<int>(std::bit_width(static_cast<std::uint64_t>(length.quotient(count - 1))));
  const bool fits = key_bits + line_bits <= 64;
  Pairs pairs{make_scratch({count}, ScalarType::Int64), make_scratch({count}, ScalarType::Int64)};
  visit_dtype(lines.dtype(), [&]<class T>() { make_keys<T>(pairs, lines, descending, fits); });
  pairs = sorted_pairs(pairs, fits ? key_bits + line_bits : key_bits);
  if (fits) return pairs.values;

  // The sort is stable, so a second one brings the lines together again, each in order.
  auto* const keys = device_data<std::int64_t>(pairs.keys);
  const auto* const positions = device_data<std::int64_t>(pairs.values);
  launch_each(count, [=] __device__(std::int64_t i) { keys[i] = length.quotient(positions[i]); });
  return sorted_pairs(pairs, line_bits).values;
}

/// The lines of `values` and `indices` may be shorter than those of `lines`.
template <class T>
void deliver(const Tensor& values, const Tensor& indices, const Tensor& lines, const Tensor& sorted) {
  Dims line_starts(lines.strides());
  line_starts[line_starts.size() - 1] = 0;
  Dims ranks(line_starts.size(), 0);
  ranks[ranks.size() - 1] = 1;
  const Walk walk(values.sizes(), {Dims(values.strides()), line_starts, ranks, Dims(indices.strides())});
  T* const to = device_data<T>(values);
  auto* const places = device_data<std::int64_t>(indices);
  const T* const from = device_data<T>(lines);
  const auto* const positions = device_data<std::int64_t>(sorted);
  launch_each(walk.size(), [=] __device__(std::int64_t i) {
    const Place at = walk.at<4>(i);
    const std::int64_t position = positions[at.offsets[1] + at.offsets[2]];
    to[at.offsets[0]] = from[position];
    places[at.offsets[3]] = position - at.offsets[1];
  });
}

}  // namespace

void run(const CumsumPlan& plan, const Tensor& self, const Tensor& out) {
  if (out.numel() == 0) return;
  const ScalarType wide = staging_dtype(out.dtype());
  const Tensor terms = packed(converted(as_lines(self, plan.dim), out.dtype()), wide);
  const Tensor lines = as_lines(out, plan.dim);
  const Tensor sums =
      lines.is_contiguous() && out.dtype() == wide ? lines : make_scratch(lines.sizes(), wide);
  scan_lines(sums, terms, lines.size(-1));
  if (!sums.is_same(lines)) copy_converting(lines, sums);
}

void run(const SortPlan& plan, const Tensor& self, const Tensor& values, const Tensor& indices) {
  if (values.numel() == 0) return;
  const Tensor lines = packed(as_lines(self, plan.dim), self.dtype());
  const Tensor positions = sorted_positions(lines, plan.descending);
  visit_opaque(self.dtype(), [&]<class T>() {
    deliver<T>(as_lines(values, plan.dim), as_lines(indices, plan.dim), lines, positions);
  });
}

}  // namespace opyard::kernels::cuda
