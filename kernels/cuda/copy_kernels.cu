#include <algorithm>
#include <cstring>

#include <opyard/kernel/broadcast.h>

#include "kernels/cuda/copies.h"
#include "kernels/cuda/device/launch.h"
#include "kernels/cuda/device/packs.h"
#include "kernels/cuda/plans/walk.h"
#include "kernels/plans/dtype_groups.h"
#include "kernels/plans/scalar_cast.h"

namespace opyard::kernels::cuda {
namespace {

using Loop = LoopPlan::Loop;

Dims strides_of(const Tensor& tensor) { return broadcast_strides(tensor, tensor.sizes().size()); }

template <class T>
void move_packs(T* to, const T* from, const LoopPlan& plan) {
  const Walk walk(plan.loops(), full_width<T>);
  launch_each(walk.size(), [=] __device__(std::int64_t i) {
    const Place at = walk.at<2>(i);
    Pack<T>::load(from + at.offsets[1], walk.step(1), at.count)
        .store(to + at.offsets[0], walk.step(0), at.count);
  });
}

/// The dtypes that are converted through `Via`, which holds all their values.
template <class Via>
constexpr DtypeSet staged_in = dtype_of<Via>;
template <>
constexpr DtypeSet staged_in<std::int64_t> =
    dtypes::integral | ScalarType::Bool | ScalarType::UInt16 | ScalarType::UInt32;
template <>
constexpr DtypeSet staged_in<float> = ScalarType::Float32 | ScalarType::Float16 | ScalarType::BFloat16 |
                                      ScalarType::Float8E4M3FN | ScalarType::Float8E5M2;
template <>
constexpr DtypeSet staged_in<Complex<double>> = dtypes::complex;

template <class Via>
void convert_packs(const Tensor& out, const Tensor& source, std::int64_t offset, const LoopPlan& plan) {
  constexpr int width = 4;
  const Elements to = Elements::of(out, dtypes::all);
  const Elements from = Elements::of(source, staged_in<Via>);
  const Walk walk(plan.loops(), width);
  launch_each(walk.size(), [=] __device__(std::int64_t i) {
    const Place at = walk.at<2>(i);
    to.store<dtypes::all>(
        from.load<staged_in<Via>, Via, width>(offset + at.offsets[1], walk.step(1), at.count), at.offsets[0],
        walk.step(0), at.count);
  });
}

/// Turns square tiles in shared memory, so that a warp both reads and writes neighbours.
template <class T>
struct Transposition {
  static constexpr int side = warp_threads;
  // The operands of `tiles` after the target and the source.
  static constexpr std::size_t first_column = 2;
  static constexpr std::size_t first_row = 3;

  T* to;
  const T* from;
  Loop columns;  ///< Adjacent in the target.
  Loop rows;     ///< Adjacent in the source.
  Walk tiles;

  __device__ void operator()() const {
    __shared__ T tile[side][side + 1];  // With the spare one, a column lies in different banks.
    const Place at = tiles.at<4>(block_in_grid());
    const std::int64_t width = columns.size - at.offsets[first_column];
    const std::int64_t height = rows.size - at.offsets[first_row];
    const int lane = thread_in_block() % side;
    const int warp = thread_in_block() / side;
#pragma unroll
    for (int pass = 0; pass < side; pass += block_threads / side) {
      const int column = pass + warp;
      if (column < width && lane < height)
        tile[column][lane] = from[at.offsets[1] + column * columns.strides[1] + lane];
    }
    __syncthreads();
#pragma unroll
    for (int pass = 0; pass < side; pass += block_threads / side) {
      const int row = pass + warp;
      if (row < height && lane < width) to[at.offsets[0] + row * rows.strides[0] + lane] = tile[lane][row];
    }
  }
};

template <class T>
void move(T* to, const T* from, const LoopPlan& plan) {
  constexpr std::int64_t side = Transposition<T>::side;
  const Loop& columns = plan.columns();
  const auto loops = plan.loops();
  const auto rows =
      std::find_if(loops.begin() + 1, loops.end(), [](const Loop& loop) { return loop.strides[1] == 1; });
  if (columns.strides[0] != 1 || columns.strides[1] <= 1 || rows == loops.end() ||
      std::min(columns.size, rows->size) < side / 2) {
    move_packs(to, from, plan);
    return;
  }
  Loop tiled[max_dims];
  std::copy_n(loops.begin(), loops.size(), tiled);
  tiled[0] = {parts_for(columns.size, side), {side, side * columns.strides[1], side, 0}};
  tiled[rows - loops.begin()] = {parts_for(rows->size, side), {side * rows->strides[0], side, 0, side}};
  const Walk tiles(std::span(tiled, loops.size()));
  launch(tiles.size(), Transposition<T>{to, from, columns, *rows, tiles});
}

template <class T>
void fill_packs(const Tensor& out, const void* element) {
  Pack<T> pack;
  for (T& copy : pack.elements) std::memcpy(&copy, element, sizeof(T));
  T* const to = device_data<T>(out);
  const Walk walk(out.sizes(), {strides_of(out)}, full_width<T>);
  launch_each(walk.size(), [=] __device__(std::int64_t i) {
    const Place at = walk.at<1>(i);
    pack.store(to + at.offsets[0], walk.step(0), at.count);
  });
}

}  // namespace

void copy_strided(const Tensor& out, const Tensor& source, const Dims& source_strides, std::int64_t offset) {
  const Dims strides[] = {strides_of(out), source_strides};
  const LoopPlan plan(out.sizes(), strides);
  if (out.dtype() == source.dtype()) {
    visit_opaque(out.dtype(),
                 [&]<class T>() { move(device_data<T>(out), device_data<T>(source) + offset, plan); });
  } else if (staged_in<float>.contains(source.dtype())) {
    convert_packs<float>(out, source, offset, plan);
  } else if (source.dtype() == ScalarType::Float64) {
    convert_packs<double>(out, source, offset, plan);
  } else if (source.dtype() == ScalarType::UInt64) {
    convert_packs<std::uint64_t>(out, source, offset, plan);
  } else if (is_complex(source.dtype())) {
    convert_packs<Complex<double>>(out, source, offset, plan);
  } else {
    convert_packs<std::int64_t>(out, source, offset, plan);
  }
}

void fill_with(const Tensor& out, Scalar value) {
  if (out.numel() == 0) return;
  visit_dtype<dtypes::all>(out.dtype(), [&]<class T>() {
    // It may be the one element of a copy's source, which is converted like any other.
    const T element = value.is_complex()      ? element_cast<T>(value.to_complex())
                      : value.exceeds_int64() ? element_cast<T>(value.to_uint())
                                              : scalar_cast<T>(value);
    fill_packs<OpaqueElement<sizeof(T)>>(out, &element);
  });
}

}  // namespace opyard::kernels::cuda
