// Each pass sees its tensor as [outer, axis, inner], so that one loop serves every axis in both formats.

#include "kernels/cpu/filters.h"

#include <span>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/filter_loops.h"
#include "kernels/cpu/staged_elements.h"
#include "kernels/plans/filters.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::cpu {
namespace {

using std::int64_t;

/// The weights of the positions `first` to `end` of an axis, which are numbered from 0 here. Those of bytes
/// are in fixed point.
template <class T>
class AxisFilter {
  using Weight = std::conditional_t<std::integral<T>, std::int16_t, T>;

 public:
  AxisFilter(const ResizedAxis& axis, int64_t first, int64_t end)
      : count(end - first),
        width((filter_width(axis) + 1) / 2 * 2),
        reaches_(count, sizeof(FilterReach)),
        weights_(count, width * int64_t{sizeof(Weight)}) {
    const Workspace room(count, width * int64_t{sizeof(Tap)});
    const std::span<const Tap> taps = list_filter_taps(axis, dtype_of<T>, first, end, room.data<Tap>());
    if constexpr (std::integral<T>) {
      const FixedPoint fixed(taps);
      bits_ = fixed.bits();
      std::fill_n(weights_.data<Weight>(), count * width, 0);
      tabulate(taps, first, fixed);
    } else {
      tabulate(taps, first, [](double weight) { return static_cast<T>(weight); });
    }
  }

  ByteFilter for_bytes() const {
    return {reaches_.data<FilterReach>(), weights_.data<std::int16_t>(), width, bits_};
  }

  /// Computes one position of several lines at once. In the input their elements are `step` apart, and the
  /// lines `from_gap`.
  template <int64_t Lines>
  [[gnu::always_inline]] void blend(int64_t position, T* __restrict to, int64_t to_gap, const T* from,
                                    int64_t from_gap, int64_t step) const {
    const FilterReach reach = reaches_.data<FilterReach>()[position];
    T sums[Lines] = {};
    from += reach.first * step;
    for (const T weight : std::span(weights_.data<T>() + position * width, reach.count)) {
#pragma GCC unroll 16
      for (int64_t line = 0; line < Lines; ++line) sums[line] += weight * from[line * from_gap];
      from += step;
    }
#pragma GCC unroll 16
    for (int64_t line = 0; line < Lines; ++line) to[line * to_gap] = sums[line];
  }

  int64_t count;
  int64_t width;

 private:
  template <class Convert>
  void tabulate(std::span<const Tap> taps, int64_t first, const Convert& convert) {
    auto tap = taps.begin();
    for (int64_t i = 0; i < count; ++i) {
      const auto start = tap;
      Weight* weight = weights_.data<Weight>() + i * width;
      for (; tap != taps.end() && tap->output == first + i; ++tap) *weight++ = convert(tap->weight);
      reaches_.data<FilterReach>()[i] = {tap == start ? 0 : start->input, tap - start};
    }
  }

  int bits_ = 0;
  Workspace reaches_;
  Workspace weights_;
};

/// One pass, from and to dense memory.
template <class T>
struct FilterPass {
  T* to;
  const T* from;
  int64_t outer;
  int64_t inner;
  int64_t to_block;  ///< The elements of each of the `outer` blocks.
  int64_t from_block;
};

/// Along an axis whose neighbours are close in memory, several blocks share each weight.
template <int64_t Blocks, class T>
void filter_blocks(const AxisFilter<T>& filter, const FilterPass<T> pass, int64_t first) {
  for (int64_t i = 0; i < pass.inner; ++i) {
    T* const to = pass.to + first * pass.to_block + i;
    const T* const from = pass.from + first * pass.from_block + i;
    for (int64_t position = 0; position < filter.count; ++position)
      filter.template blend<Blocks>(position, to + position * pass.inner, pass.to_block, from,
                                    pass.from_block, pass.inner);
  }
}

template <class T>
void filter_piece(const AxisFilter<T>& filter, const FilterPass<T>& pass) {
  constexpr int64_t lanes = 16;
  const int64_t inner = pass.inner;
  if (inner < lanes) {
    parallel_for(0, pass.outer, grain_size / (filter.count * filter.width * inner),
                 [&](int64_t first, int64_t end) {
                   for (; first + 4 <= end; first += 4) filter_blocks<4>(filter, pass, first);
                   for (; first < end; ++first) filter_blocks<1>(filter, pass, first);
                 });
    return;
  }
  parallel_for_each(pass.outer * filter.count, inner * filter.width, [&](int64_t row) {
    const int64_t position = row % filter.count;
    T* const to = pass.to + row / filter.count * pass.to_block + position * inner;
    const T* const from = pass.from + row / filter.count * pass.from_block;
    for (int64_t next = 0; next < inner; next += lanes) {
      // The last vector overlaps the one before, in place of a tail.
      const int64_t i = std::min(next, inner - lanes);
      filter.template blend<lanes>(position, to + i, 1, from + i, 1, inner);
    }
  });
}

/// A sequence may be very long, so only the weights of a piece of it are held at a time.
template <class T>
void filter_axis(const ResizedAxis& axis, FilterPass<T> pass) {
  constexpr int64_t piece = 2048;
  for (int64_t first = 0; first < axis.output; first += piece) {
    if (first > 0) pass.to += piece * pass.inner;
    filter_piece(AxisFilter<T>(axis, first, std::min(first + piece, axis.output)), pass);
  }
}

void filter_axis(const ResizedAxis& axis, const FilterPass<std::uint8_t>& pass) {
  const AxisFilter<std::uint8_t> tables(axis, 0, axis.output);
  const ByteFilter filter = tables.for_bytes();
  if (pass.inner >= byte_lanes) {
    parallel_for_each(pass.outer * axis.output, pass.inner, [&](int64_t row) {
      const int64_t block = row / axis.output;
      blend_byte_rows(filter, pass.to + block * pass.to_block, pass.from + block * pass.from_block,
                      pass.inner, row % axis.output, row % axis.output + 1);
    });
    return;
  }
  // Once some blocks are transposed, each has a lane.
  const int64_t group_bytes = (pass.from_block + pass.to_block) * byte_lanes;
  parallel_for(0, (pass.outer - 1) / byte_lanes + 1, grain_size / group_bytes,
               [&](int64_t group, int64_t end) {
                 const Workspace room(group_bytes);
                 auto* const from = room.data<std::uint8_t>();
                 auto* const to = from + pass.from_block * byte_lanes;
                 for (; group < end; ++group) {
                   const int64_t first = group * byte_lanes;
                   const int64_t blocks = std::min(byte_lanes, pass.outer - first);
                   if (blocks < byte_lanes) std::fill(from, to, 0);
                   transpose_bytes(from, byte_lanes, pass.from + first * pass.from_block, pass.from_block,
                                   blocks, pass.from_block);
                   blend_byte_rows(filter, to, from, pass.inner * byte_lanes, 0, axis.output);
                   transpose_bytes(pass.to + first * pass.to_block, pass.to_block, to, byte_lanes,
                                   pass.to_block, blocks);
                 }
               });
}

/// The axes that change, in the order of their passes. That of the columns is the slow one, so the others
/// shrink before it and grow after it. Bytes are rounded after each pass, and so keep to PyTorch's order.
Dims filter_order(const std::array<ResizedAxis, 3>& axes, bool of_bytes) {
  Dims order;
  const auto is_early = [&](std::size_t i) { return !of_bytes && axes[i].output < axes[i].input; };
  for (const std::size_t i : {0, 1}) {
    if (is_early(i)) order.push_back(static_cast<int64_t>(i));
  }
  // If none changes, this one copies.
  if (!is_identity(axes[2]) || std::ranges::all_of(axes, is_identity)) order.push_back(2);
  for (const std::size_t i : {1, 0}) {
    if (!is_early(i) && !is_identity(axes[i])) order.push_back(static_cast<int64_t>(i));
  }
  return order;
}

template <class T>
void filter_images(const ResizePlan& plan, const Tensor& self, const Tensor& out) {
  const MemoryFormat format = image_format(self, plan.spatial_dims);
  // No format names sequences whose channels are innermost, but they too are filtered as they lie.
  const bool is_turned =
      self.dim() == 3 && plan.spatial_dims == 1 && self.stride(1) == 1 && self.size(1) >= 16;
  const auto turned = [&](const Tensor& x) {
    if (!is_turned) return x;
    return make_view(x, {x.size(0), x.size(2), x.size(1)}, {x.stride(0), x.stride(2), x.stride(1)},
                     x.storage_offset());
  };
  const Tensor sides[] = {turned(self), turned(out)};
  const StagedElements input(sides[0], dtype_of<T>, format);
  const StagedElements result(sides[1], dtype_of<T>, format);
  const int64_t depth = format == MemoryFormat::Contiguous && !is_turned ? 1 : self.size(1);
  std::array<int64_t, 5> sizes = {self.size(0) * self.size(1) / depth, plan.axes[0].input, plan.axes[1].input,
                                  plan.axes[2].input, depth};
  const Dims order = filter_order(plan.axes, std::integral<T>);
  Workspace halfway[2];
  const T* from = input.load<T>();
  for (std::size_t pass = 0; pass < order.size(); ++pass) {
    const int64_t axis = order[pass];
    sizes[axis + 1] = plan.axes[axis].output;
    const IntList all(sizes.data(), sizes.size());
    T* to = result.data<T>();
    if (pass + 1 < order.size()) {
      halfway[pass].reserve(count_of(all), sizeof(T));
      to = halfway[pass].data<T>();
    }
    const ResizedAxis& along = plan.axes[axis];
    const int64_t inner = count_of(all.subspan(axis + 2));
    filter_axis(along, FilterPass<T>{to, from, count_of(all.first(axis + 1)), inner, along.output * inner,
                                     along.input * inner});
    from = to;
  }
  result.store();
}

}  // namespace

void resize_by_filters(const ResizePlan& plan, const Tensor& self, const Tensor& out) {
  const ScalarType dtype = self.dtype();
  (dtype == ScalarType::UInt8     ? filter_images<std::uint8_t>
   : dtype == ScalarType::Float64 ? filter_images<double>
                                  : filter_images<float>)(plan, self, out);
}

}  // namespace opyard::kernels::cpu
