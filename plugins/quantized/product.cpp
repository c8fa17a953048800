// oneDNN's product of uint8 by int8. Without VNNI it adds pairs of terms in 16 bits, where two of 255 * 127
// do not fit, so there a weight with integers past 64 takes a product of int16 instead.

#include "quantized/product.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <string>

#include <dnnl.h>

#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/item.h>
#include <opyard/aten/ops/max.h>
#include <opyard/aten/ops/min.h>
#include <opyard/aten/ops/zeros.h>

#include "common/turns.h"
#include "common/vector_clones.h"

namespace opyard::plugins::quantized {
namespace {

using std::int16_t;
using std::int32_t;

/// oneDNN does not check every allocation while it generates its code, so that needs this much to spare.
constexpr std::size_t room_for_code = 64 << 20;

/// Whether this thread can generate that code, which in oneDNN 3.13 takes over 200 KiB of stack.
bool has_stack_for_code() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return false;
  void* lowest = nullptr;
  std::size_t bytes = 0;
  pthread_attr_getstack(&attributes, &lowest, &bytes);
  pthread_attr_destroy(&attributes);
  const std::uintptr_t left =
      reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - reinterpret_cast<std::uintptr_t>(lowest);
  return left < bytes && left > (512 << 10);  // A fiber is outside its thread's stack.
}

Tensor narrow_product(const Tensor& x, const Tensor& w) {
  Tensor sums = make_tensor({x.size(0), w.size(0)}, ScalarType::Int32);
  const int64_t rows = x.size(0);
  const int64_t columns = w.size(0);
  const int64_t depth = x.size(1);
  if (rows == 0) return sums;
  // The threads share the longer side, in whole tiles. An OpenMP team would wait for one that is not running.
  const bool cuts_rows = rows > columns;
  const int64_t length = cuts_rows ? rows : columns;
  constexpr int64_t unit = 48;
  const int64_t unit_cost = unit * depth * (std::min(rows, columns) + 8) / 32 + 1;
  parallel_for(0, (length + unit - 1) / unit, grain_size / unit_cost, [&](int64_t from, int64_t to) {
    const int64_t size = std::min(to * unit, length) - from * unit;
    const int64_t i = cuts_rows ? from * unit : 0;
    const int64_t j = cuts_rows ? 0 : from * unit;
    const int32_t no_offset = 0;
    const OpenMpScope alone(/*wants_threads=*/false);
    const auto multiply = [&] {
      return dnnl_gemm_u8s8s32('N', 'T', 'F', cuts_rows ? size : rows, cuts_rows ? columns : size, depth, 1,
                               x.data<std::uint8_t>() + i * depth, depth, 0,
                               w.data<std::int8_t>() + j * depth, depth, 0, 0,
                               sums.data<int32_t>() + i * columns + j, columns, &no_offset);
    };
    dnnl_status_t status = multiply();
    if (status == dnnl_out_of_memory && has_room_for(room_for_code)) status = multiply();
    if (status == dnnl_out_of_memory) throw Error("quantized::linear: out of memory");
    if (status != dnnl_success)
      throw Error("quantized::linear: oneDNN failed with status " + std::to_string(status));
  });
  return sums;
}

bool suits_onednn(const Tensor& weight) {
  if (weight.numel() == 0 || !has_room_for(room_for_code)) return false;
  static constinit std::atomic<bool> has_code{false};
  if (!has_code && !has_stack_for_code()) return false;
  // The first product generates the code of all, under a lock. A fork waits for a static's initialiser.
  static const bool saturates = [] {
    constexpr int64_t side = 32;
    Tensor x = make_tensor({side, side}, ScalarType::UInt8);
    Tensor w = make_tensor({side, side}, ScalarType::Int8);
    std::fill_n(x.data<std::uint8_t>(), x.numel(), 255);
    std::fill_n(w.data<std::int8_t>(), w.numel(), 127);
    const Tensor sums = narrow_product(x, w);
    return std::count(sums.data<int32_t>(), sums.data<int32_t>() + sums.numel(), side * 255 * 127) !=
           sums.numel();
  }();
  has_code = true;
  return !saturates || (item(min(weight)).to_int() >= -64 && item(max(weight)).to_int() <= 64);
}

// The sums of a tile fill twelve of AVX2's sixteen registers. A block of the weight stays in the cache.
constexpr int64_t tile_rows = 4;
constexpr int64_t tile_columns = 3;
constexpr int64_t block_columns = 8 * tile_columns;
constexpr int64_t depth_step = 32;

int64_t rounded_up(int64_t size, int64_t step) { return (size + step - 1) / step * step; }

/// As int16, with zeros to fill `rows` and whole steps of depth.
Tensor widened(const Tensor& matrix, int64_t rows) {
  Tensor wide = zeros({rows, rounded_up(matrix.size(1), depth_step)}, {.dtype = ScalarType::Int16});
  copy_(make_view(wide, matrix.sizes(), wide.strides(), 0), matrix);
  return wide;
}

/// Compilers make the inner loops one multiply-add of pairs for each sum.
template <int64_t rows>
[[gnu::always_inline]] inline void multiply_tile(const int16_t* x, const int16_t* w, int64_t depth,
                                                 int32_t* sums, int64_t columns) {
  int32_t tile[rows][tile_columns] = {};
  for (int64_t k = 0; k < (depth & -depth_step); ++k) {  // The mask tells them that there is no remainder.
#pragma GCC unroll 4
    for (int64_t i = 0; i < rows; ++i) {
#pragma GCC unroll 4
      for (int64_t j = 0; j < tile_columns; ++j) tile[i][j] += x[i * depth + k] * w[j * depth + k];
    }
  }
#pragma GCC unroll 4
  for (int64_t i = 0; i < rows; ++i) {
#pragma GCC unroll 4
    for (int64_t j = 0; j < tile_columns; ++j) sums[i * columns + j] = tile[i][j];
  }
}

OPYARD_VECTOR_CLONES void multiply_block(const int16_t* x, int64_t rows, const int16_t* w, int64_t depth,
                                         int32_t* sums, int64_t columns) {
  int64_t i = 0;
  for (; i + tile_rows <= rows; i += tile_rows) {
    for (int64_t j = 0; j < block_columns; j += tile_columns)
      multiply_tile<tile_rows>(x + i * depth, w + j * depth, depth, sums + i * columns + j, columns);
  }
  for (; i < rows; ++i) {
    for (int64_t j = 0; j < block_columns; j += tile_columns)
      multiply_tile<1>(x + i * depth, w + j * depth, depth, sums + i * columns + j, columns);
  }
}

Tensor wide_product(const Tensor& x, const Tensor& w) {
  const int64_t rows = x.size(0);
  const int64_t columns = w.size(0);
  const int64_t depth = w.size(1);
  Tensor sums = make_tensor({rows, columns}, ScalarType::Int32);
  const auto* const x_data = x.data<int16_t>();
  const auto* const w_data = w.data<int16_t>();
  auto* const sums_data = sums.data<int32_t>();
  constexpr int64_t block_rows = 64;
  const int64_t blocks_across = columns / block_columns;
  const int64_t blocks = rounded_up(rows, block_rows) / block_rows * blocks_across;
  const bool is_large = rows * w.numel() >= 32 * grain_size;
  parallel_turns(blocks, is_large ? 1 : std::max<int64_t>(blocks, 1), [&](int64_t first, int64_t end) {
    for (int64_t block = first; block < end; ++block) {
      const int64_t i = block / blocks_across * block_rows;
      const int64_t j = block % blocks_across * block_columns;
      multiply_block(x_data + i * depth, std::min(block_rows, rows - i), w_data + j * depth, depth,
                     sums_data + i * columns + j, columns);
    }
  });
  return sums;
}

}  // namespace

IntegerProduct::IntegerProduct(const Tensor& weight)
    : outputs_(weight.size(0)),
      inputs_(weight.size(1)),
      weight_(suits_onednn(weight) ? weight : widened(weight, rounded_up(outputs_, block_columns))) {}

Tensor IntegerProduct::operator()(const Tensor& x) const {
  if (inputs_ == 0) return zeros({x.size(0), outputs_}, {.dtype = ScalarType::Int32});
  if (weight_.dtype() == ScalarType::Int8) return narrow_product(x, weight_);
  return wide_product(widened(x, x.size(0)), weight_);
}

}  // namespace opyard::plugins::quantized
