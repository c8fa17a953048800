// The indices of `repeat_interleave`.

#include "kernels/plans/repeats.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include <aten/kernels/joins.h>

#include "kernels/cpu/shares.h"
#include "kernels/cpu/staging.h"
#include "kernels/plans/factories.h"

namespace opyard::kernels::cpu {
namespace {

/// Fills `out` with the index of each of `counts`, from `first` on, that many times.
template <class T>
void write_indices(std::span<T> out, std::span<const std::int64_t> counts, std::int64_t first) {
  // A loop of a fixed length is not mispredicted. What it writes too much, the next index overwrites.
  constexpr std::int64_t block = 8;
  T* next = out.data();
  const T* const end = next + out.size();
  for (const std::int64_t count : counts) {
    const auto index = static_cast<T>(first++);
    if (count <= block && end - next >= block) {
      std::fill_n(next, block, index);
    } else {
      std::fill_n(next, count, index);
    }
    next += count;
  }
}

}  // namespace

Tensor repeated_indices(const Tensor& repeats, std::optional<std::int64_t> output_size) {
  check_repeats(repeats);
  const Tensor staged = staged_input(repeats, ScalarType::Int64);
  const std::span<const std::int64_t> counts(staged.data<std::int64_t>(), staged.numel());
  // The first count stands for how much work each is.
  const Shares shares(staged.numel(), counts.empty() ? 1 : std::max<std::int64_t>(counts[0], 1));
  std::vector<std::int64_t> starts(shares.size() + 1);
  shares.run([&](std::int64_t share, std::int64_t first, std::int64_t end) {
    starts[share + 1] = sum_of_repeats(counts.subspan(first, end - first));
  });
  const std::int64_t total = sum_of_repeats(starts);
  check_output_size(output_size, total);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  Tensor out = Factory{.dtype = repeats.dtype()}.make({total});
  visit_dtype<ScalarType::Int32 | ScalarType::Int64>(out.dtype(), [&]<class T>() {
    const std::span<T> indices(out.data<T>(), total);
    shares.run([&](std::int64_t share, std::int64_t first, std::int64_t end) {
      write_indices(indices.subspan(starts[share], starts[share + 1] - starts[share]),
                    counts.subspan(first, end - first), first);
    });
  });
  return out;
}

}  // namespace opyard::kernels::cpu
