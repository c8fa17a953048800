#include "kernels/cpu/unfolding.h"

#include <algorithm>
#include <utility>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/copy_run.h"
#include "kernels/plans/scalar_math.h"

namespace opyard::kernels::cpu {
namespace {

/// The most places of padding that two runs are joined across.
constexpr std::int64_t max_gap = 3;

/// Each element of the kernel has a run for each line of results that `count` columns can touch.
std::int64_t max_runs(const Convolution& sizes, std::int64_t count) {
  return sizes.volume(&ConvolutionAxis::kernel) * (count / sizes.axes[2].output + 2);
}

/// The runs of `count` columns from `first`, in order. They serve every channel, and leave out the padding.
std::span<UnfoldedRun> runs_of(const Convolution& sizes, std::int64_t first, std::int64_t count,
                               std::int64_t pitch, UnfoldedRun* room) {
  const auto& [depth, height, width] = sizes.axes;
  // How many positions it takes to move the kernel by `distance`.
  const auto positions_before = [](const ConvolutionAxis& axis, std::int64_t distance) {
    return distance <= 0 ? 0 : (distance - 1) / axis.stride + 1;
  };
  UnfoldedRun* next = room;
  for (std::int64_t element = 0; element < depth.kernel * height.kernel * width.kernel; ++element) {
    const std::int64_t left = width.place(0, element % width.kernel);
    const std::int64_t begin = positions_before(width, -left);
    const std::int64_t end = std::min(positions_before(width, width.input - left), width.output);
    for (std::int64_t line = first / width.output; line * width.output < first + count; ++line) {
      const std::int64_t z = depth.place(line / height.output, element / width.kernel / height.kernel);
      const std::int64_t y = height.place(line % height.output, element / width.kernel % height.kernel);
      const std::int64_t shift = line * width.output - first;
      const std::int64_t from = std::max(begin, -shift);
      const std::int64_t to = std::min(end, count - shift);
      if (from >= to || z < 0 || z >= depth.input || y < 0 || y >= height.input) continue;
      *next++ = {element * pitch + shift + from,
                 (z * height.input + y) * width.input + (left + from * width.stride), to - from};
    }
  }
  return {room, next};
}

/// Where the lines of the image are as long as those of the matrix, runs follow each other but for a little
/// padding. This makes them one, and returns the places of the padding that they now cover.
std::span<std::int64_t> join_runs(std::span<UnfoldedRun>& runs, std::int64_t pitch, std::int64_t* room) {
  std::int64_t* gaps_end = room;
  std::size_t joined = 0;
  for (const UnfoldedRun run : runs) {
    const UnfoldedRun last = joined == 0 ? UnfoldedRun{-pitch, 0, 0} : runs[joined - 1];
    const std::int64_t distance = run.target - last.target;
    if (distance != run.source - last.source || distance > last.count + max_gap ||
        run.target % pitch < distance) {
      runs[joined++] = run;
      continue;
    }
    for (std::int64_t gap = last.target + last.count; gap < run.target; ++gap) *gaps_end++ = gap;
    runs[joined - 1].count = distance + run.count;
  }
  runs = runs.first(joined);
  return {room, gaps_end};
}

}  // namespace

template <class T>
Unfolding<T>::Unfolding(const Convolution& sizes, std::int64_t first, std::int64_t count,
                        std::int64_t max_samples)
    : rows_(sizes.inputs * sizes.volume(&ConvolutionAxis::kernel)),
      count_(count),
      // An odd number of cache lines, so that rows do not compete for the same sets.
      pitch_(((max_samples * count + 15) / 16 | 1) * 16),
      step_(sizes.axes[2].stride),
      run_room_(max_runs(sizes, count), sizeof(UnfoldedRun)),
      runs_(runs_of(sizes, first, count, pitch_, run_room_.data<UnfoldedRun>())),
      gap_room_(step_ == 1 ? max_gap * std::ssize(runs_) : 0, sizeof(std::int64_t)),
      buffer_(rows_ * pitch_, sizeof(T)) {
  if (step_ == 1) gaps_ = join_runs(runs_, pitch_, gap_room_.data<std::int64_t>());
}

template <class T>
template <class Visit>
void Unfolding<T>::for_each_run(const Samples<T>& images, bool folds, const Visit& visit) const {
  const std::int64_t area = rows_ * pitch_ / images.first.rows;
  T* const start = buffer_.data<T>();
  parallel_for_each(images.first.rows, area, [&](std::int64_t channel) {
    for (std::int64_t sample = 0; sample < images.count; ++sample) {
      T* const rows = start + channel * area + sample * count_;
      T* const image = &images[sample].at(channel, 0);
      const auto clear_gaps = [&] {
        for (const std::int64_t gap : gaps_) rows[gap] = 0;
      };
      if (folds) clear_gaps();
      for (const UnfoldedRun run : runs_) visit(rows + run.target, image + run.source, run.count);
      if (!folds) clear_gaps();
    }
  });
}

template <class T>
Matrix<T> Unfolding<T>::unfold(const Samples<T>& images) {
  if (!std::exchange(has_padding_set_, true)) std::fill_n(buffer_.data<T>(), rows_ * pitch_, 0);
  if (step_ == 1) {
    for_each_run(images, /*folds=*/false,
                 [](T* to, const T* from, std::int64_t count) { copy_run(to, from, count); });
  } else if (step_ == 2) {
    // The commonest stride, as a constant, so that the loop is vectorised.
    for_each_run(images, /*folds=*/false, [](T* __restrict to, const T* __restrict from, std::int64_t count) {
      for (std::int64_t i = 0; i < count; ++i) to[i] = from[2 * i];
    });
  } else {
    for_each_run(images, /*folds=*/false, [step = step_](T* to, const T* from, std::int64_t count) {
      for (std::int64_t i = 0; i < count; ++i) to[i] = from[i * step];
    });
  }
  return matrix(images.count);
}

template <class T>
void Unfolding<T>::fold(const Samples<T>& images) const {
  for_each_run(images, /*folds=*/true, [step = step_](const T* from, T* to, std::int64_t count) {
    for (std::int64_t i = 0; i < count; ++i) to[i * step] = ScalarMath<T>::add(to[i * step], from[i]);
  });
}

template class Unfolding<float>;
template class Unfolding<double>;
template class Unfolding<std::int64_t>;

}  // namespace opyard::kernels::cpu
