#include "kernels/cpu/image_maps.h"

#include <cstring>
#include <functional>

#include <opyard/kernel/element.h>

#include "kernels/cpu/matrix.h"
#include "kernels/cpu/shares.h"
#include "kernels/cpu/staged_elements.h"

namespace opyard::kernels::cpu {
namespace {

using std::int64_t;

/// Adds whole rows of `from` to those of `to`, in each of the `planes` that lie one below the other in both.
template <class T>
void spread_rows(Matrix<T> to, Matrix<T> from, int64_t planes, std::span<const Tap> taps) {
  const int64_t to_height = to.rows / planes;
  const int64_t from_height = from.rows / planes;
  for (const Tap tap : taps) {
    const auto weight = static_cast<T>(tap.weight);
    for (int64_t plane = 0; plane < planes; ++plane) {
      T* __restrict const target = &to.at(plane * to_height + tap.input, 0);
      const T* __restrict const source = &from.at(plane * from_height + tap.output, 0);
      for (int64_t i = 0; i < to.columns; ++i) target[i] += weight * source[i];
    }
  }
}

/// The taps of the columns. Of a padding, most form one stretch of neighbours, which is added as a whole.
/// It is taken out of the list.
struct ColumnTaps {
  explicit ColumnTaps(std::span<Tap> taps) : others(taps) {
    const auto follows = [](const Tap& a, const Tap& b) {
      return b.output == a.output + 1 && b.input == a.input + 1 && a.weight == 1 && b.weight == 1;
    };
    const auto start = std::ranges::adjacent_find(others, follows);
    const auto last = std::adjacent_find(start, others.end(), std::not_fn(follows));
    if (last - start < 4) return;
    const auto end = last == others.end() ? last : last + 1;
    first = *start;
    count = end - start;
    others = {others.begin(), std::copy(end, others.end(), start)};
  }

  Tap first{};
  int64_t count = 0;
  std::span<Tap> others;
};

/// Several rows share the cost of each tap, and hide the wait for the sum before.
template <int64_t Rows, class T>
void spread_columns_of(Matrix<T> to, Matrix<T> from, int64_t row, const ColumnTaps& taps) {
  for (int64_t i = row; taps.count > 0 && i < row + Rows; ++i) {
    T* __restrict const target = &to.at(i, taps.first.input);
    const T* __restrict const source = &from.at(i, taps.first.output);
    for (int64_t k = 0; k < taps.count; ++k) target[k] += source[k];
  }
  T* const targets = &to.at(row, 0);
  const T* const sources = &from.at(row, 0);
  for (const Tap tap : taps.others) {
    const auto weight = static_cast<T>(tap.weight);
#pragma GCC unroll 4
    for (int64_t i = 0; i < Rows; ++i)
      targets[i * to.columns + tap.input] += weight * sources[i * from.columns + tap.output];
  }
}

template <class T>
void spread_columns(Matrix<T> to, Matrix<T> from, const ColumnTaps& taps) {
  int64_t row = 0;
  for (; row + 4 <= to.rows; row += 4) spread_columns_of<4>(to, from, row, taps);
  for (; row < to.rows; ++row) spread_columns_of<1>(to, from, row, taps);
}

struct TapList {
  TapList(const ImageMap& map, std::size_t axis, int64_t outputs)
      : room(outputs, map.max_taps[axis] * int64_t{sizeof(Tap)}),
        taps(map.list_taps(axis, 0, outputs, room.data<Tap>())) {}

  Workspace room;
  std::span<Tap> taps;
};

/// Contiguous planes.
template <class T>
struct Stack {
  T* data;
  int64_t rows;
  int64_t columns;

  /// Some of them, one below the other.
  Matrix<T> planes(int64_t first, int64_t count) const {
    return {data + first * rows * columns, count * rows, columns};
  }
  Matrix<T> cleared(int64_t first, int64_t count) const {
    std::fill_n(planes(first, count).data, count * rows * columns, 0);
    return planes(first, count);
  }
};

template <class T>
void spread_planes(const ImageMap& map, Stack<T> to, Stack<T> from, int64_t planes) {
  const int64_t area = to.rows * to.columns + from.rows * from.columns;
  const int64_t height = std::min(stack_height(area), planes);
  const Shares shares(planes, 2 * area);
  const TapList rows(map, 1, from.rows);
  const TapList listed_columns(map, 2, from.columns);
  const ColumnTaps columns(listed_columns.taps);
  // Columns are the slow pass, so it runs on the side that has fewer rows.
  const bool rows_first = to.rows < from.rows;
  Stack<T> halfway{nullptr, (rows_first ? to : from).rows, (rows_first ? from : to).columns};
  const Workspace room(shares.size() * height * halfway.rows * halfway.columns, sizeof(T));
  halfway.data = room.data<T>();
  shares.run([&](int64_t share, int64_t first, int64_t end) {
    for (; first < end; first += height) {
      const int64_t count = std::min(height, end - first);
      const Matrix<T> between = halfway.cleared(share * height, count);
      if (rows_first) {
        spread_rows(between, from.planes(first, count), count, rows.taps);
        spread_columns(to.cleared(first, count), between, columns);
      } else {
        spread_columns(between, from.planes(first, count), columns);
        spread_rows(to.cleared(first, count), between, count, rows.taps);
      }
    }
  });
}

/// A sequence may be very long, so only the taps of a piece of it are listed at a time.
template <class T>
void spread_sequences(const ImageMap& map, Matrix<T> to, Matrix<T> from) {
  constexpr int64_t piece = 1024;
  parallel_for(0, to.rows, grain_size / (to.columns + from.columns), [&](int64_t first, int64_t end) {
    const Workspace room(std::min(piece, from.columns), map.max_taps[2] * int64_t{sizeof(Tap)});
    std::fill_n(&to.at(first, 0), (end - first) * to.columns, 0);
    for (int64_t start = 0; start < from.columns; start += piece) {
      const ColumnTaps taps(map.list_taps(2, start, std::min(start + piece, from.columns), room.data<Tap>()));
      spread_columns(to.some_rows(first, end - first), from.some_rows(first, end - first), taps);
    }
  });
}

/// One axis of `outer` blocks, in which each position is a row of `inner` adjacent elements.
template <class T>
void spread_axis(const ImageMap& map, std::size_t axis, Stack<T> to, Stack<T> from, int64_t outer) {
  const TapList list(map, axis, from.rows);
  // Long rows are cut into bands, which stay in the cache and give every thread some.
  constexpr int64_t band = 1024;
  const int64_t inner = to.columns;
  const int64_t bands = (inner - 1) / band + 1;
  parallel_for_each(outer * bands, (from.rows + to.rows) * std::min(inner, band), [&](int64_t task) {
    const int64_t first = task % bands * band;
    const int64_t length = std::min(band, inner - first);
    T* const targets = to.planes(task / bands, 1).data + first;
    const T* const sources = from.planes(task / bands, 1).data + first;
    if (bands == 1) std::fill_n(targets, to.rows * inner, 0);
    for (int64_t row = 0; bands > 1 && row < to.rows; ++row) std::fill_n(targets + row * inner, length, 0);
    for (const Tap tap : list.taps) {
      const auto weight = static_cast<T>(tap.weight);
      T* __restrict const target = targets + tap.input * inner;
      const T* __restrict const source = sources + tap.output * inner;
      for (int64_t i = 0; i < length; ++i) target[i] += weight * source[i];
    }
  });
}

/// With the channels innermost, every axis is one of rows. Those that shrink go first.
template <class T>
void spread_channels_last(const ImageMap& map, const StagedElements& sums, const StagedElements& gradient) {
  const Extent to = extent_of(sums.sizes(), map.spatial_dims);
  Extent sizes = extent_of(gradient.sizes(), map.spatial_dims);
  Dims order;
  for (const bool shrinks : {true, false}) {
    for (int64_t i = 0; i < map.spatial_dims; ++i) {
      const int64_t axis = shrinks ? 3 - map.spatial_dims + i : 2 - i;
      if ((to[axis] < sizes[axis]) == shrinks) order.push_back(axis);
    }
  }
  Workspace halfway[2];
  T* source = gradient.load<T>();
  for (std::size_t pass = 0; pass < order.size(); ++pass) {
    const int64_t axis = order[pass];
    int64_t outer = sums.sizes()[0];
    int64_t inner = sums.sizes()[1];
    for (int64_t other = 0; other < 3; ++other) {
      if (other != axis) (other < axis ? outer : inner) *= sizes[other];
    }
    T* target = sums.data<T>();
    if (pass + 1 < order.size()) {
      halfway[pass].reserve(outer * to[axis] * inner, sizeof(T));
      target = halfway[pass].data<T>();
    }
    spread_axis<T>(map, axis, {target, to[axis], inner}, {source, sizes[axis], inner}, outer);
    sizes[axis] = to[axis];
    source = target;
  }
}

template <class T>
void spread(const ImageMap& map, const StagedElements& sums, const StagedElements& gradient,
            int64_t channels) {
  const Extent to = extent_of(sums.sizes(), map.spatial_dims);
  const Extent from = extent_of(gradient.sizes(), map.spatial_dims);
  const Stack<T> source{gradient.load<T>(), from[1], from[2]};
  const Stack<T> target{sums.data<T>(), to[1], to[2]};
  if (map.spatial_dims == 1) spread_sequences<T>(map, target.planes(0, channels), source.planes(0, channels));
  if (map.spatial_dims == 2) spread_planes<T>(map, target, source, channels);
  if (map.spatial_dims < 3) return;
  // Slices are spread as long rows, which is the fast pass. So the planes are those of the side with fewer.
  const bool slices_first = to[0] <= from[0];
  const Extent side = slices_first ? from : to;
  const int64_t area = side[1] * side[2];
  const int64_t planes = channels * std::min(to[0], from[0]);
  const Workspace room(planes * area, sizeof(T));
  const Stack<T> halfway{room.data<T>(), side[1], side[2]};
  if (!slices_first) spread_planes<T>(map, halfway, source, planes);
  spread_axis<T>(map, 0, {(slices_first ? halfway : target).data, to[0], area},
                 {(slices_first ? source : halfway).data, from[0], area}, channels);
  if (slices_first) spread_planes<T>(map, target, halfway, planes);
}

}  // namespace

void image_adjoint(const ImageMap& map, const Tensor& grad_output, const Tensor& out) {
  if (out.numel() == 0) return;
  const ScalarType dtype = computed_dtype(out.dtype());
  // The larger of the two keeps its format, unless its pixels are too short for vectors.
  const Tensor& larger = out.numel() >= grad_output.numel() ? out : grad_output;
  const MemoryFormat format =
      larger.size(1) >= 8 ? image_format(larger, map.spatial_dims) : MemoryFormat::Contiguous;
  const StagedElements sums(out, dtype, format);
  const StagedElements gradient(grad_output, dtype, format);
  const bool is_wide = dtype == ScalarType::Float64;
  if (grad_output.numel() == 0) {
    std::memset(sums.data(), 0, out.numel() * element_size(dtype));
  } else if (format != MemoryFormat::Contiguous) {
    (is_wide ? spread_channels_last<double> : spread_channels_last<float>)(map, sums, gradient);
  } else {
    const auto [slices, rows, columns] = extent_of(out.sizes(), map.spatial_dims);
    (is_wide ? spread<double> : spread<float>)(map, sums, gradient, out.numel() / (slices * rows * columns));
  }
  sums.store();
}

}  // namespace opyard::kernels::cpu
