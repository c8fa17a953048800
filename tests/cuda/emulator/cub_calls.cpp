// CUB is device code, so the standard library stands in for it.

#include "kernels/cuda/cub_calls.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "kernels/cuda/call.h"
#include "kernels/plans/dtype_groups.h"
#include "tests/cuda/emulator/machine.h"

namespace opyard::kernels::cuda {

void scan_lines(const Tensor& sums, const Tensor& terms, std::int64_t length) {
  visit_staging_dtype(sums.dtype(), [&]<class T>() {
    T* const to = device_data<T>(sums);
    const T* const from = device_data<T>(terms);
    const emulator::Working working;
    std::conditional_t<std::is_integral_v<T>, std::uint64_t, double> total = 0;
    for (std::int64_t i = 0; i < sums.numel(); ++i) {
      total = (i % length == 0 ? 0 : total) + from[i];
      to[i] = static_cast<T>(total);
    }
  });
}

Pairs sorted_pairs(const Pairs& pairs, int bits) {
  Pairs sorted{make_scratch({pairs.keys.numel()}, ScalarType::Int64),
               make_scratch({pairs.keys.numel()}, ScalarType::Int64)};
  if (bits < 1 || bits > 64) emulator::crash("CUB is asked to sort by no bits, or by too many");
  const emulator::Working working;
  std::vector<std::pair<std::uint64_t, std::int64_t>> order(pairs.keys.numel());
  const auto* const keys = device_data<std::uint64_t>(pairs.keys);
  for (std::int64_t i = 0; i < std::ssize(order); ++i) order[i] = {keys[i] << (64 - bits), i};
  std::ranges::sort(order);
  for (std::size_t i = 0; i < order.size(); ++i) {
    device_data<std::uint64_t>(sorted.keys)[i] = keys[order[i].second];
    device_data<std::int64_t>(sorted.values)[i] = device_data<std::int64_t>(pairs.values)[order[i].second];
  }
  return sorted;
}

}  // namespace opyard::kernels::cuda
