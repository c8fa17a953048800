#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "kernels/cuda/call.h"
#include "kernels/cuda/cub_calls.h"
#include "kernels/cuda/plans/divider.h"

namespace opyard::kernels::cuda {
namespace {

/// CUB is called twice: with no memory it only says how much it needs.
template <class Call>
void with_workspace(const Call& call) {
  std::size_t bytes = 0;
  check(call(nullptr, bytes));
  const Tensor workspace = make_scratch({static_cast<std::int64_t>(bytes) + 1}, ScalarType::UInt8);
  check(call(workspace.raw_data(), bytes));
}

struct LineOf {
  Divider length;

  __host__ __device__ std::int64_t operator()(std::int64_t index) const { return length.quotient(index); }
};

template <class Total>
struct Widen {
  __host__ __device__ Total operator()(Total term) const { return term; }
};

template <class Total, class T>
void scan(const Tensor& sums, const Tensor& terms, std::int64_t length) {
  const auto lines =
      thrust::make_transform_iterator(thrust::counting_iterator<std::int64_t>(0), LineOf{Divider(length)});
  const auto wide = thrust::make_transform_iterator(device_data<const T>(terms), Widen<Total>());
  with_workspace([&](void* workspace, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSumByKey(workspace, bytes, lines, wide, device_data<T>(sums),
                                              sums.numel(), ::cuda::std::equal_to<>(),
                                              current_scope().stream());
  });
}

}  // namespace

void scan_lines(const Tensor& sums, const Tensor& terms, std::int64_t length) {
  switch (sums.dtype()) {
    case ScalarType::Float32: scan<double, float>(sums, terms, length); break;
    case ScalarType::Float64: scan<double, double>(sums, terms, length); break;
    default: scan<std::uint64_t, std::uint64_t>(sums, terms, length);
  }
}

Pairs sorted_pairs(const Pairs& pairs, int bits) {
  const std::int64_t count = pairs.keys.numel();
  const Pairs spare{make_scratch({count}, ScalarType::Int64), make_scratch({count}, ScalarType::Int64)};
  cub::DoubleBuffer keys(device_data<std::uint64_t>(pairs.keys), device_data<std::uint64_t>(spare.keys));
  cub::DoubleBuffer values(device_data<std::int64_t>(pairs.values), device_data<std::int64_t>(spare.values));
  with_workspace([&](void* workspace, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(workspace, bytes, keys, values, count, 0, bits,
                                           current_scope().stream());
  });
  return {keys.selector == 0 ? pairs.keys : spare.keys, values.selector == 0 ? pairs.values : spare.values};
}

}  // namespace opyard::kernels::cuda
