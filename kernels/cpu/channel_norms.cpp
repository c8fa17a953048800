// Group norm and batch norm. Both take the moments of each channel of each sample, pool them, and then
// rescale each channel. No cut into blocks depends on the number of threads, so no result does.

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include <opyard/kernel/element.h>
#include <opyard/kernel/parallel.h>
#include <opyard/tensor/memory.h>

#include "kernels/cpu/extended_moments.h"
#include "kernels/cpu/map_rows.h"
#include "kernels/cpu/norm_loops.h"
#include "kernels/cpu/tiles.h"
#include "kernels/plans/norms.h"

namespace opyard::kernels::cpu {
namespace {

using Numbers = std::vector<double>;

Tensor borrowing(Numbers& numbers, IntList sizes) {
  return from_blob(numbers.data(), sizes, {.dtype = ScalarType::Float64});
}

/// The `count` elements of a tensor, or with none that many of `otherwise`.
Numbers numbers_of(OptionalTensor tensor, std::int64_t count, double otherwise = 0) {
  Numbers numbers(count, otherwise);
  if (tensor) copy_converting(borrowing(numbers, tensor->sizes()), *tensor);
  return numbers;
}

void write(const Tensor& target, Numbers& numbers) {
  copy_converting(target, borrowing(numbers, target.sizes()));
}

/// What each of several sets of channels is normalised by.
struct Statistics {
  Numbers means;
  Numbers inverse_deviations;
  Numbers variances = {};  ///< With no `eps`. Only those of the input itself are listed.
  /// The mean and the inverse deviation of each set that takes the slow path.
  std::map<std::int64_t, std::pair<Extended, Extended>> extended = {};
};

/// An input with elements, on its way to a result that is contiguous or channels-last.
class Channels {
 public:
  /// With `as_one_batch`, all samples will be rescaled alike.
  Channels(const Tensor& out, const Tensor& input, std::int64_t samples, std::int64_t channels,
           bool as_one_batch)
      : staging_(out, input),
        loops_(norm_loops(staging_.dtype())),
        channels_(channels),
        as_one_batch_(as_one_batch),
        are_columns_(!out.is_contiguous() || out.numel() == samples * channels),
        matrices_(are_columns_ && as_one_batch ? 1 : samples),
        columns_(are_columns_ ? channels : out.numel() / (samples * channels)),
        rows_(out.numel() / (matrices_ * columns_)),
        block_rows_(are_columns_ ? NormLoops::max_rows : (TileBuffer::capacity - 1) / columns_ + 1),
        blocks_((rows_ - 1) / block_rows_ + 1) {}

  /// Those of each group of `width` channels, for each sample or for the whole batch.
  Statistics statistics(std::int64_t width, double eps) const {
    const std::vector<Moments> all = moments(width);
    Statistics found{Numbers(all.size()), Numbers(all.size()), Numbers(all.size())};
    const auto is_fast = staging_.dtype() == ScalarType::Float64 ? is_sound<double> : is_sound<float>;
    for (std::int64_t set = 0; set < std::ssize(all); ++set) {
      found.means[set] = all[set].mean;
      found.variances[set] = all[set].variance();
      found.inverse_deviations[set] = 1 / std::sqrt(found.variances[set] + eps);
      if (is_fast(found.variances[set] + eps)) continue;
      const std::optional<ExtendedMoments> exact = extended_moments([&](const auto& visit) {
        return all_in_set(set, width,
                          [&]<class T>(const T& x, T& /*out*/, std::int64_t) { return visit(x); });
      });
      if (!exact) continue;
      // As in PyTorch's batch norm, a constant channel becomes its bias even with no `eps`.
      const Extended scale =
          as_one_batch_ && eps == 0 && exact->squares == 0 ? 0 : exact->inverse_deviation(eps);
      found.means[set] = static_cast<double>(exact->mean);
      found.variances[set] = static_cast<double>(exact->squares / exact->count);
      found.inverse_deviations[set] = static_cast<double>(scale);
      found.extended[set] = {exact->mean, scale};
    }
    return found;
  }

  /// Writes the result, given statistics in that order.
  void normalize(const Statistics& statistics, OptionalTensor weight, OptionalTensor bias) const {
    const Numbers weights = numbers_of(weight, channels_, 1);
    const Numbers biases = numbers_of(bias, channels_);
    const std::int64_t count = sets() * channels_;
    const std::int64_t width = count / std::ssize(statistics.means);
    Numbers numbers(3 * count);
    for (std::int64_t i = 0; i < count; ++i) {
      numbers[i] = statistics.means[i / width];
      numbers[count + i] = statistics.inverse_deviations[i / width] * weights[i % channels_];
      numbers[2 * count + i] = biases[i % channels_];
    }
    // The loops only copy a set that takes the slow path, since they may write over the input.
    for (const auto& [set, unused] : statistics.extended) {
      std::fill_n(&numbers[set * width], width, 0);
      std::fill_n(&numbers[count + set * width], width, 1);
      std::fill_n(&numbers[2 * count + set * width], width, 0);
    }
    const Tensor table = make_tensor({3 * count}, staging_.dtype());
    write(table, numbers);

    for_each_block([&](std::int64_t matrix, std::int64_t row, std::int64_t rows, std::int64_t offset) {
      const std::int64_t i = (as_one_batch_ ? 0 : matrix * channels_) + (are_columns_ ? 0 : row);
      (are_columns_ ? loops_.rescale_columns : loops_.rescale_rows)(
          staging_.target(offset), staging_.source(offset), rows, columns_,
          {element_at(table, i), element_at(table, count + i), element_at(table, 2 * count + i)});
    });
    for (const auto& entry : statistics.extended) {
      const Extended mean = entry.second.first;
      const Extended scale = entry.second.second;
      all_in_set(entry.first, width, [&]<class T>(const T& /*x*/, T& out, std::int64_t channel) {
        out = static_cast<T>((out - mean) * scale * weights[channel] + biases[channel]);
        return true;
      });
    }
    staging_.finish();
  }

 private:
  std::int64_t sets() const { return as_one_batch_ ? 1 : matrices_; }

  std::vector<Moments> moments(std::int64_t width) const {
    const std::int64_t per_matrix = are_columns_ ? blocks_ : 1;
    std::vector<Moments> parts(matrices_ * per_matrix * channels_);
    for_each_block([&](std::int64_t matrix, std::int64_t row, std::int64_t rows, std::int64_t offset) {
      const std::int64_t first = are_columns_ ? row / block_rows_ * channels_ : row;
      (are_columns_ ? loops_.column_moments : loops_.row_moments)(
          &parts[matrix * per_matrix * channels_ + first], staging_.source(offset), rows, columns_);
    });

    const std::int64_t groups = channels_ / width;
    std::vector<Moments> pooled(sets() * groups);
    const Moments* part = parts.data();
    for (std::int64_t i = 0; i < matrices_ * per_matrix; ++i) {
      Moments* const set = &pooled[as_one_batch_ ? 0 : i / per_matrix * groups];
      for (std::int64_t group = 0; group < groups; ++group) {
        for (std::int64_t channel = 0; channel < width; ++channel) set[group].merge(*part++);
      }
    }
    return pooled;
  }

  /// Calls `visit(input, result, channel)` with each element of a set, while that gives true.
  template <class Visit>
  bool all_in_set(std::int64_t set, std::int64_t width, const Visit& visit) const {
    const std::int64_t groups = channels_ / width;
    const std::int64_t first = as_one_batch_ ? 0 : set / groups;
    const std::int64_t end = as_one_batch_ ? matrices_ : first + 1;
    const std::int64_t length = are_columns_ ? rows_ : columns_;
    const std::int64_t step = are_columns_ ? columns_ : 1;
    const auto walk = [&]<class T>(const T* source, T* target) {
      for (std::int64_t line = 0; line < (end - first) * width; ++line) {
        const std::int64_t channel = set % groups * width + line % width;
        const std::int64_t start =
            (first + line / width) * rows_ * columns_ + channel * (are_columns_ ? 1 : columns_);
        for (std::int64_t i = start; i < start + length * step; i += step) {
          if (!visit(source[i], target[i], channel)) return false;
        }
      }
      return true;
    };
    const void* const source = staging_.source(0);
    return staging_.dtype() == ScalarType::Float64
               ? walk(static_cast<const double*>(source), static_cast<double*>(staging_.target(0)))
               : walk(static_cast<const float*>(source), static_cast<float*>(staging_.target(0)));
  }

  template <class Body>
  void for_each_block(const Body& body) const {
    parallel_for_each(matrices_ * blocks_, std::min(block_rows_, rows_) * columns_, [&](std::int64_t index) {
      const std::int64_t matrix = index / blocks_;
      const std::int64_t row = index % blocks_ * block_rows_;
      body(matrix, row, std::min(block_rows_, rows_ - row), (matrix * rows_ + row) * columns_);
    });
  }

  StagedPair staging_;
  const NormLoops& loops_;
  std::int64_t channels_;
  bool as_one_batch_;
  // Memory holds matrices, whose rows or whose columns are the channels. Each is cut into blocks of rows.
  bool are_columns_;
  std::int64_t matrices_;
  std::int64_t columns_;
  std::int64_t rows_;
  std::int64_t block_rows_;
  std::int64_t blocks_;
};

/// Fills the results of a norm by the input's own statistics, for each group of `width` channels.
Statistics normalize(const Channels& channels, std::int64_t width, OptionalTensor weight, OptionalTensor bias,
                     double eps, const Tensor& means, const Tensor& inverse_deviations) {
  Statistics statistics = channels.statistics(width, eps);
  channels.normalize(statistics, weight, bias);
  write(means, statistics.means);
  write(inverse_deviations, statistics.inverse_deviations);
  return statistics;
}

Channels batch_of(const Tensor& out, const Tensor& input) {
  return {out, input, input.size(0), input.size(1), /*as_one_batch=*/true};
}

}  // namespace

void run(const GroupNormPlan& plan, const Tensor& input, OptionalTensor weight, OptionalTensor bias,
         const Tensor& out, const Tensor& means, const Tensor& inverse_deviations) {
  if (out.numel() == 0) return;
  const Channels channels(out, input, plan.samples, plan.channels, /*as_one_batch=*/false);
  normalize(channels, plan.channels / plan.groups, weight, bias, plan.eps, means, inverse_deviations);
}

void run(const BatchNormPlan& plan, const Tensor& input, OptionalTensor weight, OptionalTensor bias,
         const Tensor& out, const Tensor& means, const Tensor& inverse_deviations) {
  normalize(batch_of(out, input), 1, weight, bias, plan.eps, means, inverse_deviations);
}

void run(const BatchNormPlan& plan, const Tensor& input, OptionalTensor weight, OptionalTensor bias,
         const Tensor& running_mean, const Tensor& running_var, const Tensor& out, const Tensor& means,
         const Tensor& inverse_deviations) {
  if (out.numel() == 0) return;
  const Channels channels = batch_of(out, input);
  Numbers centres = numbers_of(running_mean, input.size(1));
  Numbers variances = numbers_of(running_var, input.size(1));
  if (!plan.training) {
    for (double& number : variances) number = 1 / std::sqrt(number + plan.eps);
    channels.normalize({std::move(centres), std::move(variances)}, weight, bias);
    return;
  }
  const Statistics batch = normalize(channels, 1, weight, bias, plan.eps, means, inverse_deviations);
  const std::int64_t terms = input.numel() / input.size(1);
  // The running variance is the unbiased one.
  const double share = plan.momentum * static_cast<double>(terms) / static_cast<double>(terms - 1);
  for (std::size_t i = 0; i < centres.size(); ++i) {
    centres[i] = (1 - plan.momentum) * centres[i] + plan.momentum * batch.means[i];
    variances[i] = (1 - plan.momentum) * variances[i] + share * batch.variances[i];
  }
  write(running_mean, centres);
  write(running_var, variances);
}

}  // namespace opyard::kernels::cpu
