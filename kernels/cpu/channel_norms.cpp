// Group norm and batch norm. Both take the moments of each channel of each sample, pool them, and then
// rescale each channel. No cut into blocks depends on the number of threads, so no result does.

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include <opyard/kernel/element.h>
#include <opyard/kernel/parallel.h>
#include <opyard/tensor/memory.h>

#include "kernels/cpu/column_blocks.h"
#include "kernels/cpu/extended_moments.h"
#include "kernels/cpu/layer_norm.h"
#include "kernels/cpu/norm_loops.h"
#include "kernels/cpu/patch.h"
#include "kernels/cpu/tiles.h"
#include "kernels/cpu/workspace.h"
#include "kernels/plans/dtype_groups.h"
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

/// Takes the moments of `rows` more numbers into those of each column, which has had `count`.
template <class T>
void merge_columns(double* means, double* squares, double count, const T* later_means, const T* later_squares,
                   double rows, std::int64_t columns) {
  if (count == 0) {
#pragma omp simd
    for (std::int64_t i = 0; i < columns; ++i) {
      means[i] = later_means[i];
      squares[i] = later_squares[i];
    }
    return;
  }
  const double share = rows / (count + rows);
#pragma omp simd
  for (std::int64_t i = 0; i < columns; ++i) {
    const double distance = later_means[i] - means[i];
    squares[i] += later_squares[i] + distance * (distance * (count * share));
    means[i] += distance * share;
  }
}

/// Those of all the numbers of some columns, of `count` each.
Moments pooled_columns(const double* means, const double* squares, double count, std::int64_t columns) {
  if (columns == 1) return {count, *means, *squares};
  double distances = 0;
  double within = 0;
#pragma omp simd reduction(+ : distances, within)
  for (std::int64_t i = 0; i < columns; ++i) {
    distances += means[i] - means[0];
    within += squares[i];
  }
  const double mean = means[0] + distances / static_cast<double>(columns);
  double between = 0;
#pragma omp simd reduction(+ : between)
  for (std::int64_t i = 0; i < columns; ++i) between += (means[i] - mean) * (means[i] - mean);
  return {count * static_cast<double>(columns), mean, within + count * between};
}

/// An input with elements, on its way to a result that is contiguous or channels-last.
class Channels {
 public:
  /// With `as_one_batch`, all samples will be rescaled alike. It borrows `out`.
  Channels(const Tensor& out, const Tensor& input, std::int64_t samples, std::int64_t channels,
           bool as_one_batch)
      : out_(out),
        source_(static_cast<const std::byte*>(in_layout_of(out, input))),
        loops_(norm_loops(out.dtype())),
        wide_(computed_dtype(out.dtype())),
        samples_(samples),
        channels_(channels),
        positions_(out.numel() / (samples * channels)),
        plane_(out.is_contiguous() ? positions_ : 1),
        as_one_batch_(as_one_batch),
        are_columns_(plane_ == 1 || (as_one_batch && has_tiny_planes(samples, plane_))),
        blocks_(out.numel() / (sets() * channels * plane_), channels * plane_) {}

  /// Those of each group of `width` channels, for each sample or for the whole batch.
  Statistics statistics(std::int64_t width, double eps) const {
    const std::vector<Moments> all =
        are_columns_ ? visit_dtype<wide_floats>(wide_, [&]<class T>() { return column_moments<T>(width); })
                     : row_moments(width);
    Statistics found{Numbers(all.size()), Numbers(all.size()), Numbers(all.size())};
    const auto is_fast = wide_ == ScalarType::Float64 ? is_sound<double> : is_sound<float>;
    for (std::int64_t set = 0; set < std::ssize(all); ++set) {
      found.means[set] = all[set].mean;
      found.variances[set] = all[set].variance();
      found.inverse_deviations[set] = 1 / std::sqrt(found.variances[set] + eps);
      if (is_fast(found.variances[set] + eps)) continue;
      const std::optional<ExtendedMoments> exact = extended_moments([&](const auto& visit) {
        return all_in_set(
            set, width, [&]<class S>(const S& x, S& /*out*/, std::int64_t) { return visit(Computed<S>(x)); });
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
    const std::int64_t width = sets() * channels_ / std::ssize(statistics.means);
    visit_dtype<wide_floats>(
        wide_, [&]<class T>() { rescale<T>(statistics, weights.data(), biases.data(), width); });
    for (const auto& entry : statistics.extended) {
      const Extended mean = entry.second.first;
      const Extended scale = entry.second.second;
      all_in_set(entry.first, width, [&]<class S>(const S& /*x*/, S& out, std::int64_t channel) {
        out = S(
            static_cast<Computed<S>>((Computed<S>(out) - mean) * scale * weights[channel] + biases[channel]));
        return true;
      });
    }
  }

 private:
  std::int64_t sets() const { return as_one_batch_ ? 1 : samples_; }
  const void* source(std::int64_t offset) const { return source_ + offset * element_size(out_.dtype()); }

  std::vector<Moments> row_moments(std::int64_t width) const {
    std::vector<Moments> parts(samples_ * channels_);
    parallel_for(0, std::ssize(parts), grain_size / plane_, [&](std::int64_t first, std::int64_t end) {
      loops_.row_moments(&parts[first], source(first * plane_), end - first, plane_);
    });
    const std::int64_t groups = channels_ / width;
    std::vector<Moments> pooled(sets() * groups);
    const Moments* part = parts.data();
    for (std::int64_t sample = 0; sample < samples_; ++sample) {
      Moments* const set = &pooled[as_one_batch_ ? 0 : sample * groups];
      for (std::int64_t group = 0; group < groups; ++group) {
        for (std::int64_t channel = 0; channel < width; ++channel) set[group].merge(*part++);
      }
    }
    return pooled;
  }

  template <class T>
  std::vector<Moments> column_moments(std::int64_t width) const {
    const std::int64_t groups = channels_ / width;
    const std::int64_t columns = channels_ * plane_;
    const std::int64_t area = out_.numel() / sets();
    std::vector<Moments> pooled(sets() * groups);
    parallel_tasks(sets(), area, [&](std::int64_t set) {
      const std::int64_t count = blocks_.bands() * blocks_.width();
      const Workspace memory(2 * (columns * std::int64_t{sizeof(double)} + count * std::int64_t{sizeof(T)}));
      auto* const means = memory.data<double>();
      T* const parts = reinterpret_cast<T*>(means + 2 * columns);
      parallel_for_each(blocks_.size(), blocks_.block_area(), [&](std::int64_t index) {
        const ColumnBlocks::Block block = blocks_[index];
        T* const own = parts + block.band * blocks_.width() + block.first_column;
        loops_.column_moments(own, own + count, source(set * area + block.offset), block.rows, block.columns,
                              blocks_.width());
      });
      double terms = 0;
      blocks_.for_each_run([&](std::int64_t band, std::int64_t column, std::int64_t rows) {
        const T* const own = parts + band * blocks_.width() + column;
        merge_columns(means, means + columns, terms, own, own + count, static_cast<double>(rows), columns);
        terms += static_cast<double>(rows);
      });
      for (std::int64_t group = 0, run = width * plane_; group < groups; ++group)
        pooled[set * groups + group] =
            pooled_columns(means + group * run, means + columns + group * run, terms, run);
    });
    return pooled;
  }

  /// Sets the centre, the scale and the shift of each channel of a sample or a batch, `length` apart.
  template <class T>
  void fill_table(T* table, std::int64_t length, const Statistics& statistics, const double* weights,
                  const double* biases, std::int64_t width, std::int64_t set) const {
    const std::int64_t groups = channels_ / width;
    const double* const means = &statistics.means[set * groups];
    const double* const scales = &statistics.inverse_deviations[set * groups];
    const auto fill = [&](std::int64_t channel, std::int64_t group) {
      table[channel] = static_cast<T>(means[group]);
      table[length + channel] = static_cast<T>(scales[group] * weights[channel]);
      table[2 * length + channel] = static_cast<T>(biases[channel]);
    };
    if (width == 1) {
#pragma omp simd
      for (std::int64_t i = 0; i < groups; ++i) fill(i, i);
    }
    for (std::int64_t group = 0; width > 1 && group < groups; ++group) {
#pragma omp simd
      for (std::int64_t i = group * width; i < (group + 1) * width; ++i) fill(i, group);
    }
    // The loops only copy a set that takes the slow path, since they may write over the input.
    const auto end = statistics.extended.lower_bound((set + 1) * groups);
    for (auto entry = statistics.extended.lower_bound(set * groups); entry != end; ++entry) {
      for (const int i : {0, 1, 2})
        std::fill_n(table + i * length + entry->first % groups * width, width, i % 2);
    }
  }

  template <class T>
  void rescale(const Statistics& statistics, const double* weights, const double* biases,
               std::int64_t width) const {
    const std::int64_t length = are_columns_ ? blocks_.width() : channels_;
    const std::int64_t area = out_.numel() / sets();
    parallel_tasks(sets(), area, [&](std::int64_t set) {
      const Workspace memory(3 * length, sizeof(T));
      T* const table = memory.data<T>();
      const auto from = [&](std::int64_t i) {
        return Rescaling{table + i, table + length + i, table + 2 * length + i};
      };
      fill_table(table, length, statistics, weights, biases, width, set);
      if (are_columns_) {
        for (const int i : {0, 1, 2}) blocks_.spread(table + i * length, plane_);
        parallel_for_each(blocks_.size(), blocks_.block_area(), [&](std::int64_t index) {
          const ColumnBlocks::Block block = blocks_[index];
          const std::int64_t offset = set * area + block.offset;
          loops_.rescale_columns(element_at(out_, offset), source(offset), block.rows, block.columns, length,
                                 from(block.first_column));
        });
        return;
      }
      parallel_for(0, area / plane_, grain_size / plane_, [&](std::int64_t row, std::int64_t end) {
        for (std::int64_t rows = 0; row < end; row += rows) {
          const std::int64_t channel = row % channels_;
          const std::int64_t offset = set * area + row * plane_;
          rows = std::min(channels_ - channel, end - row);
          loops_.rescale_rows(element_at(out_, offset), source(offset), rows, plane_, plane_, from(channel));
        }
      });
    });
  }

  /// Calls `visit(input, result, channel)` with each element of a set, while that gives true.
  template <class Visit>
  bool all_in_set(std::int64_t set, std::int64_t width, const Visit& visit) const {
    const std::int64_t groups = channels_ / width;
    const std::int64_t first = as_one_batch_ ? 0 : set / groups;
    const std::int64_t end = as_one_batch_ ? samples_ : first + 1;
    const std::int64_t step = plane_ == 1 ? channels_ : 1;
    return visit_dtype<dtypes::floating>(out_.dtype(), [&]<class S>() {
      const S* const from = static_cast<const S*>(source(0));
      S* const to = static_cast<S*>(out_.raw_data());
      for (std::int64_t line = 0; line < (end - first) * width; ++line) {
        const std::int64_t channel = set % groups * width + line % width;
        const std::int64_t start = (first + line / width) * channels_ * positions_ + channel * plane_;
        for (std::int64_t i = start; i < start + positions_ * step; i += step) {
          if (!visit(from[i], to[i], channel)) return false;
        }
      }
      return true;
    });
  }

  const Tensor& out_;
  const std::byte* source_;
  const NormLoops& loops_;
  ScalarType wide_;
  std::int64_t samples_;
  std::int64_t channels_;
  std::int64_t positions_;
  std::int64_t plane_;  ///< How many adjacent elements belong to one channel.
  bool as_one_batch_;
  bool are_columns_;     ///< Whether channels are read as columns, and not as rows.
  ColumnBlocks blocks_;  ///< Of a sample or the batch, in that case.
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
  const std::int64_t plane = out.numel() / (plan.samples * plan.channels);
  // Groups that stay in the cache, and are enough to share out, are each finished at once.
  if (out.is_contiguous() && out.numel() / means.numel() <= grain_size) {
    normalize_layers(input, weight, bias, out, means, inverse_deviations, plan.eps, plan.groups, plane);
    return;
  }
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
