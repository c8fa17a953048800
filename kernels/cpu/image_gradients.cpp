#include <algorithm>
#include <atomic>
#include <cstring>
#include <functional>

#include <opyard/kernel/check.h>
#include <opyard/tensor/memory.h>

#include "kernels/cpu/copy_run.h"
#include "kernels/cpu/gradients.h"
#include "kernels/cpu/matrix.h"
#include "kernels/cpu/shares.h"
#include "kernels/cpu/staging.h"
#include "kernels/plans/pooling.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::cpu {
namespace {

using std::int64_t;

/// Adds whole rows of `from` to those of `to`, in each of the `planes` that lie one below the other in both.
template <class T>
void spread_rows(Matrix<T> to, Matrix<T> from, int64_t planes, const std::vector<Tap>& taps) {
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

/// The taps of the columns. Of a padding, most form one stretch of neighbours, which is just copied.
struct ColumnTaps {
  explicit ColumnTaps(const std::vector<Tap>& taps) : others(taps) {
    const auto follows = [](const Tap& a, const Tap& b) {
      return b.output == a.output + 1 && b.input == a.input + 1 && a.weight == 1 && b.weight == 1;
    };
    const auto start = std::ranges::adjacent_find(others, follows);
    const auto last = std::adjacent_find(start, others.end(), std::not_fn(follows));
    if (last - start < 4) return;
    const auto end = last == others.end() ? last : last + 1;
    first = *start;
    count = end - start;
    others.erase(start, end);
  }

  Tap first{};
  int64_t count = 0;
  std::vector<Tap> others;
};

/// Several rows share the cost of each tap, and hide the wait for the sum before.
template <int64_t Rows, class T>
void spread_columns_of(Matrix<T> to, Matrix<T> from, int64_t row, const ColumnTaps& taps) {
  for (int64_t i = row; taps.count > 0 && i < row + Rows; ++i) {
    copy_run(&to.at(i, taps.first.input), &from.at(i, taps.first.output), taps.count);
  }
  for (const Tap tap : taps.others) {
    const auto weight = static_cast<T>(tap.weight);
#pragma GCC unroll 4
    for (int64_t i = row; i < row + Rows; ++i) to.at(i, tap.input) += weight * from.at(i, tap.output);
  }
}

/// `to` holds zeros.
template <class T>
void spread_columns(Matrix<T> to, Matrix<T> from, const ColumnTaps& taps) {
  int64_t row = 0;
  for (; row + 4 <= to.rows; row += 4) spread_columns_of<4>(to, from, row, taps);
  for (; row < to.rows; ++row) spread_columns_of<1>(to, from, row, taps);
}

int64_t area_of(const Tensor& images) { return images.size(-2) * images.size(-1); }

/// Some planes of contiguous images, one below the other.
template <class T>
Matrix<T> planes_of(const Tensor& images, int64_t first, int64_t count) {
  return {images.data<T>() + first * area_of(images), count * images.size(-2), images.size(-1)};
}

template <class T>
Matrix<T> cleared(Matrix<T> planes) {
  std::fill_n(planes.data, planes.rows * planes.columns, 0);
  return planes;
}

/// How many planes of this area to take at a time: they share the cost of the loops, and stay in the cache.
int64_t stack_height(int64_t area) { return std::max<int64_t>(2048 / area, 1); }

template <class T>
void spread(const Tensor& out, const Tensor& gradient, const ImageMap& map) {
  const int64_t area = area_of(out) + area_of(gradient);
  const int64_t height = stack_height(area);
  const Shares shares(out.numel() / area_of(out), 2 * area);
  // Columns are the slow pass, so it runs on the side that has fewer rows.
  const bool rows_first = out.size(-2) < gradient.size(-2);
  const ColumnTaps columns(map.columns);
  const Tensor halfway = make_tensor(
      {shares.size(), height, (rows_first ? out : gradient).size(-2), (rows_first ? gradient : out).size(-1)},
      dtype_of<T>);
  shares.run([&](int64_t share, int64_t first, int64_t end) {
    for (; first < end; first += height) {
      const int64_t count = std::min(height, end - first);
      const Matrix<T> from = planes_of<T>(gradient, first, count);
      const Matrix<T> between = cleared(planes_of<T>(halfway, share * height, count));
      const Matrix<T> to = cleared(planes_of<T>(out, first, count));
      if (rows_first) {
        spread_rows(between, from, count, map.rows);
        spread_columns(to, between, columns);
      } else {
        spread_columns(between, from, columns);
        spread_rows(to, between, count, map.rows);
      }
    }
  });
}

/// Returns an index that is out of bounds, or null.
template <class T>
const int64_t* scatter_planes(const Tensor& out, const Tensor& gradient, const Tensor& indices) {
  const int64_t area = area_of(out);
  const int64_t windows = area_of(gradient);
  const int64_t planes = out.numel() / area;
  const int64_t height = stack_height(area);
  std::atomic<const int64_t*> stray = nullptr;
  parallel_for_each((planes + height - 1) / height, height * (area + windows), [&](int64_t stack) {
    const int64_t first = stack * height;
    const int64_t count = std::min(height, planes - first);
    T* sums = cleared(planes_of<T>(out, first, count)).data;
    const T* terms = gradient.data<T>() + first * windows;
    const int64_t* at = indices.data<int64_t>() + first * windows;
    for (int64_t plane = 0; plane < count; ++plane, sums += area, terms += windows, at += windows) {
#pragma GCC unroll 4
      for (int64_t i = 0; i < windows; ++i) {
        if (static_cast<std::uint64_t>(at[i]) >= static_cast<std::uint64_t>(area)) {
          stray = at + i;
          return;
        }
        sums[at[i]] += terms[i];
      }
    }
  });
  return stray;
}

}  // namespace

Tensor image_adjoint(const Tensor& grad_output, const ImageMap& map) {
  const ScalarType dtype = staging_dtype(grad_output.dtype());
  const Tensor sums = make_tensor(map.input_sizes, dtype);
  if (sums.numel() == 0) return make_tensor(map.input_sizes, grad_output.dtype());
  const Tensor gradient = staged_input(grad_output, dtype);
  if (gradient.numel() == 0) {
    std::memset(sums.raw_data(), 0, sums.storage_bytes());
  } else {
    (dtype == ScalarType::Float64 ? spread<double> : spread<float>)(sums, gradient, map);
  }
  return staged_input(sums, grad_output.dtype(), map.format);
}

Tensor max_pool2d_backward(const Tensor& grad_output, const Tensor& self, IntList kernel_size, IntList stride,
                           IntList padding, IntList dilation, bool ceil_mode, const Tensor& indices) {
  max_pooling_backward(grad_output, self, {kernel_size, stride, padding, dilation, ceil_mode}, indices);
  const ScalarType dtype = staging_dtype(self.dtype());
  const Tensor sums = make_tensor(self.sizes(), dtype);
  const Tensor positions = staged_input(indices, ScalarType::Int64);
  const auto scatter = dtype == ScalarType::Float64 ? scatter_planes<double> : scatter_planes<float>;
  if (const int64_t* const stray = scatter(sums, staged_input(grad_output, dtype), positions)) {
    OPYARD_FAIL("each element of 'indices' must be from 0 to {}. One is {}.",
                self.size(-2) * self.size(-1) - 1, *stray);
  }
  return staged_input(sums, self.dtype(), apparent_format(self));
}

}  // namespace opyard::kernels::cpu
