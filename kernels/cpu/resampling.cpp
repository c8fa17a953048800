#include "kernels/cpu/resampling.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

#include "kernels/cpu/planes.h"
#include "kernels/cpu/shares.h"
#include "kernels/plans/resampling.h"

namespace opyard::kernels::cpu {
namespace {

using std::int64_t;

/// `source(i)` for each `i` below `count`.
template <class Source>
auto tabulate(int64_t count, const Source& source) {
  std::vector<decltype(source(0))> table(count);
  for (int64_t i = 0; i < count; ++i) table[i] = source(i);
  return table;
}

/// The position in the input of each row, or each column, of a result.
using Sources = std::span<const int64_t>;

/// The longest part whose sources are adjacent, which one block can copy.
Sources longest_block(Sources sources) {
  Sources longest = sources.first(0);
  std::size_t start = 0;
  for (std::size_t end = 1; end <= sources.size(); ++end) {
    if (end < sources.size() && sources[end] == sources[end - 1] + 1) continue;
    if (end - start > longest.size()) longest = sources.subspan(start, end - start);
    start = end;
  }
  return longest;
}

/// Returns the end of what it wrote.
template <class T>
T* pick_pixels(T* to, const T* row, Sources columns, int64_t depth) {
  if (depth == 1) {
    for (const int64_t column : columns) *to++ = row[column];
  } else {
    for (const int64_t column : columns) to = std::copy_n(row + column * depth, depth, to);
  }
  return to;
}

/// Fills `out` with the pixels of `self` in these rows and columns.
void remap(const Tensor& out, const Tensor& self, Sources rows, Sources columns) {
  const Planes planes(self, self.dtype());
  const int64_t depth = planes.depth;
  const int64_t height = out.size(-2);
  const int64_t length = out.size(-1) * depth;
  const Sources block = longest_block(columns);
  visit_opaque(out.dtype(), [&]<class T>() {
    Shares(planes.count * height, length).run([&](int64_t /*share*/, int64_t first, int64_t end) {
      const int64_t input_row = planes.width * depth;
      const T* plane =
          static_cast<const T*>(planes.tensor.raw_data()) + first / height * planes.height * input_row;
      const T* previous = nullptr;
      for (int64_t row = first, y = first % height; row < end; ++row, ++y) {
        if (y == height) {
          y = 0;
          plane += planes.height * input_row;
        }
        const T* const from = plane + rows[y] * input_row;
        T* to = static_cast<T*>(out.raw_data()) + row * length;
        if (std::exchange(previous, from) == from) {
          std::copy_n(to - length, length, to);
          continue;
        }
        to = pick_pixels(to, from, {columns.begin(), block.begin()}, depth);
        to = std::copy_n(from + block.front() * depth, block.size() * depth, to);
        pick_pixels(to, from, {block.end(), columns.end()}, depth);
      }
    });
  });
}

Tensor pad_edges(Tensor out, const Tensor& self, IntList padding, EdgeMode mode) {
  if (out.numel() == 0) return out;
  const auto sources = [&](int64_t dim, int64_t before) {
    const int64_t size = self.size(dim);
    return tabulate(out.size(dim), [&](int64_t i) { return padded_source(mode, i - before, size); });
  };
  remap(out, self, sources(-2, padding[2]), sources(-1, padding[0]));
  return out;
}

template <class T>
std::vector<Blend<T>> blends_along(const ResizedAxis& axis) {
  return tabulate(axis.output, [&](int64_t i) { return axis.linear<T>(i); });
}

std::vector<Blend<float>> byte_blends_along(const ResizedAxis& axis) {
  const double unit = axis.fixed_point_unit();
  return tabulate(axis.output, [&](int64_t i) { return axis.fixed_point(i, unit); });
}

template <class T>
void mix(T* __restrict to, const T* first, const T* second, const Blend<T> blend, int64_t count) {
  for (int64_t i = 0; i < count; ++i) to[i] = first[i] * blend.first_weight + second[i] * blend.second_weight;
}

template <class T>
void resize_row(T* to, const T* row, std::span<const Blend<T>> columns, int64_t depth) {
  if (depth == 1) {
    for (const Blend<T>& blend : columns) mix(to++, row + blend.first, row + blend.second, blend, 1);
    return;
  }
  for (const Blend<T>& blend : columns) {
    mix(to, row + blend.first * depth, row + blend.second * depth, blend, depth);
    to += depth;
  }
}

template <class T>
void round_to_bytes(T* values, int64_t count) {
  for (int64_t i = 0; i < count; ++i) values[i] = rounded_to_byte(values[i]);
}

/// Resizes each row of `self` that is needed once, and then blends pairs of those.
template <class T>
void interpolate(const Tensor& out, const Tensor& self, const std::vector<Blend<T>>& rows,
                 const std::vector<Blend<T>>& columns) {
  const Planes planes(self, dtype_of<T>);
  const Tensor result = staged_result(out, dtype_of<T>);
  const bool rounds = out.dtype() == ScalarType::UInt8;
  const int64_t height = out.size(-2);
  const int64_t length = out.size(-1) * planes.depth;
  const Shares shares(planes.count * height, length);
  std::vector<T> buffers(shares.size() * 2 * length);
  shares.run([&](int64_t share, int64_t first, int64_t end) {
    // Two neighbours differ in parity, so neither takes the buffer of the other.
    int64_t held[2] = {-1, -1};
    const auto resized = [&](int64_t row) {
      T* const buffer = buffers.data() + (2 * share + row % 2) * length;
      if (std::exchange(held[row % 2], row) == row) return buffer;
      resize_row<T>(buffer, planes.tensor.data<T>() + row * planes.width * planes.depth, columns,
                    planes.depth);
      if (rounds) round_to_bytes(buffer, length);
      return buffer;
    };
    for (int64_t row = first; row < end; ++row) {
      const Blend<T>& blend = rows[row % height];
      const int64_t top = row / height * planes.height;
      T* const to = result.data<T>() + row * length;
      mix(to, resized(top + blend.first), resized(top + blend.second), blend, length);
      if (rounds) round_to_bytes(to, length);
    }
  });
  unstage(out, result);
}

}  // namespace

Tensor reflection_pad2d(const Tensor& self, IntList padding) {
  return pad_edges(meta::reflection_pad2d(self, padding), self, padding, EdgeMode::Reflect);
}

Tensor replication_pad2d(const Tensor& self, IntList padding) {
  return pad_edges(meta::replication_pad2d(self, padding), self, padding, EdgeMode::Replicate);
}

Tensor upsample_nearest2d(const Tensor& self, IntList output_size, std::optional<double> scales_h,
                          std::optional<double> scales_w) {
  Tensor out = meta::upsample_nearest2d(self, output_size, scales_h, scales_w);
  if (out.numel() == 0) return out;
  const auto sources = [](const ResizedAxis& axis) {
    return tabulate(axis.output, [&](int64_t i) { return axis.nearest(i); });
  };
  remap(out, self, sources({self.size(2), out.size(2), scales_h}),
        sources({self.size(3), out.size(3), scales_w}));
  return out;
}

Tensor upsample_bilinear2d(const Tensor& self, IntList output_size, bool align_corners,
                           std::optional<double> scales_h, std::optional<double> scales_w) {
  Tensor out = meta::upsample_bilinear2d(self, output_size, align_corners, scales_h, scales_w);
  if (out.numel() == 0) return out;
  const ResizedAxis rows{self.size(2), out.size(2), scales_h, align_corners};
  const ResizedAxis columns{self.size(3), out.size(3), scales_w, align_corners};
  if (self.dtype() == ScalarType::UInt8) {
    interpolate(out, self, byte_blends_along(rows), byte_blends_along(columns));
  } else if (self.dtype() == ScalarType::Float64) {
    interpolate(out, self, blends_along<double>(rows), blends_along<double>(columns));
  } else {
    interpolate(out, self, blends_along<float>(rows), blends_along<float>(columns));
  }
  return out;
}

}  // namespace opyard::kernels::cpu
