#pragma once

// For kernels that pass several times over each line of a contiguous tensor, with a team for a line. The
// later passes find it in the cache.

#include <cmath>

#include "kernels/cuda/device/merge.h"
#include "kernels/cuda/device/packs.h"

namespace opyard::kernels::cuda {

template <class T>
struct Lines {
  using Numbers = Pack<Computed<T>, full_width<T>>;
  static constexpr int width = full_width<T>;

  const T* input;
  T* output;
  std::int64_t length;
  Divider step;  ///< Between the elements of a line.
  std::int64_t count;
  Teams teams;

  Lines(const Tensor& out, const Tensor& in, std::int64_t line_length, std::int64_t line_step)
      : input(device_data<T>(in)),
        output(device_data<T>(out)),
        length(line_length),
        step(line_step),
        count(out.numel() / length),
        teams(line_step == 1 ? Teams::along(parts_for(length, width))
                             : Teams::across(line_step, parts_for(length, width))) {}

  std::int64_t blocks() const { return teams.blocks_for(count); }

  /// The calling thread's, which may be past the last.
  __device__ std::int64_t line() const { return teams.task(block_in_grid(), thread_in_block()); }
  __device__ bool leads() const { return teams.member(thread_in_block()) == 0 && line() < count; }

  /// Calls `visit(number)` with each element that is this thread's.
  template <class Visit>
  __device__ void read(const Visit& visit) const {
    for_each_pack([&](const Numbers& numbers, std::int64_t /*offset*/, std::int64_t /*position*/, int size) {
#pragma unroll
      for (int i = 0; i < width; ++i) {
        if (i < size) visit(numbers[i]);
      }
    });
  }

  /// The sum over the line of `term(number)`. Every thread of the block must call it.
  template <class Term>
  __device__ Computed<T> sum(const Term& term) const {
    // A thread may have thousands of terms, so the error of each addition is carried, by Kahan's method.
    Computed<T> total = 0;
    Computed<T> excess = 0;
    for_each_pack([&](const Numbers& numbers, std::int64_t /*offset*/, std::int64_t /*position*/, int size) {
      Computed<T> part = -excess;
#pragma unroll
      for (int i = 0; i < width; ++i) part += i < size ? term(numbers[i]) : 0;
      const Computed<T> next = total + part;
      excess = std::isfinite(next) ? next - total - part : 0;
      total = next;
    });
    return merge_in_team(teams, total, [](Computed<T> a, Computed<T> b) { return a + b; });
  }

  /// Writes what `change(numbers, position, size)` leaves of each pack that is this thread's.
  template <class Change>
  __device__ void write(const Change& change) const {
    for_each_pack([&](Numbers numbers, std::int64_t offset, std::int64_t position, int size) {
      change(numbers, position, size);
      numbers.template as<T>().store(output + offset, step.divisor(), size);
    });
  }

 private:
  template <class Visit>
  __device__ void for_each_pack(const Visit& visit) const {
    std::int64_t slab = line();
    if (slab >= count) return;
    const std::int64_t column = step.take_digit(slab);
    for (std::int64_t i = std::int64_t{teams.member(thread_in_block())} * width; i < length;
         i += std::int64_t{teams.size} * width) {
      const std::int64_t offset = (slab * length + i) * step.divisor() + column;
      const int size = length - i < width ? static_cast<int>(length - i) : width;
      visit(Pack<T>::load(input + offset, step.divisor(), size).template as<Computed<T>>(), offset, i, size);
    }
  }
};

}  // namespace opyard::kernels::cuda
