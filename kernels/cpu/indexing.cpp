#include "kernels/cpu/indexing.h"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <span>

#include "kernels/cpu/shares.h"
#include "kernels/cpu/staging.h"

namespace opyard::kernels::cpu {
namespace {

using std::int64_t;

/// The offsets of the true elements of a contiguous bool tensor, as a vector of int64.
Tensor offsets_of_true(const Tensor& mask) {
  const auto* const flags = static_cast<const std::uint8_t*>(mask.raw_data());
  const Shares shares(mask.numel(), 1);
  std::vector<int64_t> starts(shares.size() + 1);
  shares.run([&](int64_t share, int64_t first, int64_t end) {
    starts[share + 1] = end - first - std::count(flags + first, flags + end, 0);
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Tensor offsets = make_tensor({starts.back()}, ScalarType::Int64);
  shares.run([&](int64_t share, int64_t first, int64_t end) {
    int64_t* next = offsets.data<int64_t>() + starts[share];
    const int64_t* const last = offsets.data<int64_t>() + starts[share + 1];
    // Every offset is stored and only a true one kept, since a branch on a mask is hard to predict.
    for (int64_t i = first; i < end && next != last; ++i) {
      *next = i;
      next += flags[i] != 0 ? 1 : 0;
    }
  });
  return offsets;
}

}  // namespace

Tensor IndexingSteps::checked_index(const Bounds& bounds, const Tensor& index) {
  Tensor own = staged_input(index, ScalarType::Int64);
  const std::span<const int64_t> all(own.data<int64_t>(), own.numel());
  const auto lowest = static_cast<std::uint64_t>(bounds.wraps ? -bounds.size : 0);
  const auto highest = static_cast<std::uint64_t>(bounds.size - 1);
  // Negative for an index out of bounds. Unlike a comparison, it is vectorised on every x86 CPU.
  const auto margin = [=](int64_t i) { return static_cast<int64_t>((i - lowest) | (highest - i)); };
  std::atomic<int64_t> margins = 0;
  Shares(own.numel(), 1).run([&](int64_t /*share*/, int64_t first, int64_t end) {
    int64_t bits = 0;
    for (int64_t i = first; i < end; ++i) bits |= margin(all[i]);
    if (bits < 0) margins = bits;
  });
  if (margins < 0) {
    const int64_t stray = *std::ranges::find_if(all, [&](int64_t i) { return margin(i) < 0; });
    refuse_index(bounds.name, stray, bounds.dim, bounds.size);
  }
  return own;
}

void IndexingSteps::add_offsets(const Tensor& offsets, const Tensor& positions, int64_t size, int64_t stride,
                                bool is_first) {
  const std::span<int64_t> sums(offsets.data<int64_t>(), offsets.numel());
  if (is_first) std::ranges::fill(sums, 0);
  const int64_t* const at = positions.data<int64_t>();
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += (at[i] < 0 ? at[i] + size : at[i]) * stride;
}

void IndexingSteps::divide(const Tensor& sums, const Tensor& counts) {
  const std::span<const int64_t> terms(counts.data<int64_t>(), counts.numel());
  visit_dtype(sums.dtype(), [&]<class T>() {
    T* const data = sums.data<T>();
    for (std::size_t i = 0; i < terms.size(); ++i) data[i] = mean_of(data[i], terms[i]);
  });
}

Tensor masked_scatter(const Tensor& self, const Tensor& mask, const Tensor& source) {
  Tensor out = meta::masked_scatter(self, mask, source);
  const Tensor flags = make_tensor(out.sizes(), ScalarType::Bool);
  copy_converting(flags, mask);
  const Tensor offsets = offsets_of_true(flags);
  if (offsets.numel() > source.numel()) refuse_short_source(offsets.numel(), source.numel());
  copy_converting(out, self);
  if (offsets.numel() == 0) return out;
  const Dims adjacent(1, 1);
  put(out, {Dims(offsets.sizes()), Dims(1, 0), offsets, adjacent, 1}, staged_input(source, source.dtype()),
      adjacent, ScatterMode::Replace);
  return out;
}

Tensor nonzero(const Tensor& self) {
  const Tensor offsets = offsets_of_true(staged_input(self, ScalarType::Bool));
  const int64_t count = offsets.numel();
  Tensor out = make_positions(self, count);
  if (out.numel() == 0) return out;
  Shares(count, self.dim()).run([&](int64_t /*share*/, int64_t first, int64_t end) {
    auto* const rest = offsets.data<int64_t>();
    for (int64_t dim = self.dim() - 1; dim >= 0; --dim) {
      int64_t* const column = out.data<int64_t>() + dim * count;
      const int64_t size = self.size(dim);
      // The offsets ascend, so most share their quotient with the one before, and need no division.
      int64_t quotient = 0;
      for (int64_t i = first; i < end; ++i) {
        if (rest[i] - quotient * size >= size) quotient = rest[i] / size;
        column[i] = rest[i] - quotient * size;
        rest[i] = quotient;
      }
    }
  });
  return out;
}

}  // namespace opyard::kernels::cpu
