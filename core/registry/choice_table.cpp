#include "core/registry/choice_table.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include <absl/container/inlined_vector.h>

#include <opyard/value/leaves.h>

namespace opyard::detail {
namespace {

using Coordinates = absl::InlinedVector<double, 16>;

/// Added to the squared distance for a tensor of another rank, so that one of the call's own rank wins a tie.
constexpr double other_rank_penalty = 0.25;

/// An empty dimension counts as half an element.
double log_of_size(std::int64_t size) { return size <= 0 ? -1 : std::log2(static_cast<double>(size)); }

/// The most by which the logarithm of another size in the same cell can differ.
double cell_width(std::int64_t size) {
  constexpr std::int64_t cells_per_doubling = 1 << cell_bits;
  return size < 2 * cells_per_doubling ? 0 : std::log2(1 + (1.0 / cells_per_doubling));
}

template <bool by_cell>
std::uint64_t hash_of_call(std::span<const ValueView> args) {
  ShapeHash<by_cell> hash;
  const auto add = [&](const Tensor& tensor) {
    if (tensor.defined()) hash.add(*TensorAccess::get(tensor));
  };
  for (const ValueView& arg : args) {
    // The usual cases are spelt out, since the recursive function is not inlined.
    if (arg.tag() == Tag::Tensor) {
      add(arg.tensor());
    } else if (arg.tag() == Tag::TensorList) {
      std::ranges::for_each(unbox_array<Tensor>(arg), add);
    } else if (arg.is_in(tag_sets::nested)) {
      for_each_tensor(arg, add);
    }
  }
  return hash.value();
}

/// Where a measured call lies among the coordinates of the one that is being made.
struct Projection {
  Coordinates at;
  double squared_distance = 0;
  bool has_same_ranks = true;
};

/// For a shape in which some sizes are -1, for any. Its first dimension stands for all the call's leading
/// ones.
void project_partly(std::span<const std::int64_t> shape, std::span<const double> theirs,
                    std::span<const double> own, Projection& projection) {
  const std::size_t leading = own.size() >= shape.size() ? own.size() - shape.size() + 1 : 0;
  const double gap =
      theirs[0] - std::accumulate(own.begin(), own.begin() + static_cast<std::ptrdiff_t>(leading), 0.0);
  for (std::size_t i = 0; i < own.size(); ++i) {
    const std::size_t dim = i < leading ? 0 : shape.size() + i - own.size();
    projection.at.push_back(shape[dim] < 0 ? own[i]
                            : i < leading  ? own[i] + (gap / static_cast<double>(leading))
                                           : theirs[dim]);
  }
  projection.has_same_ranks = false;
}

/// A tensor of another rank is compared by its number of elements alone.
Projection project(const MeasuredCall& measured, std::span<const double> measured_logs,
                   std::span<const TensorImpl* const> tensors, std::span<const double> logs) {
  Projection projection;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const auto own = logs.subspan(projection.at.size(), tensors[i]->ndim);
    const auto theirs = measured_logs.first(measured.tensors[i].shape.size());
    measured_logs = measured_logs.subspan(theirs.size());
    if (std::ranges::count(measured.tensors[i].shape, -1) > 0) {
      project_partly(measured.tensors[i].shape, theirs, own, projection);
      continue;
    }
    if (own.size() == theirs.size()) {
      projection.at.insert(projection.at.end(), theirs.begin(), theirs.end());
      continue;
    }
    const double gap =
        std::accumulate(theirs.begin(), theirs.end(), 0.0) - std::accumulate(own.begin(), own.end(), 0.0);
    for (const double log : own) projection.at.push_back(log + (gap / static_cast<double>(own.size())));
    projection.squared_distance += other_rank_penalty + (own.empty() ? gap * gap : 0);
    projection.has_same_ranks = false;
  }
  for (std::size_t i = 0; i < logs.size(); ++i)
    projection.squared_distance += (logs[i] - projection.at[i]) * (logs[i] - projection.at[i]);
  return projection;
}

/// Whether `near` is the nearer of the two from anywhere in the call's cell. With equal ranks the difference
/// of the squared distances is linear, so its slope tells.
bool is_nearer_throughout(const Projection& near, const Projection& far, std::span<const double> widths) {
  double slack = far.squared_distance - near.squared_distance;
  for (std::size_t i = 0; i < widths.size(); ++i) {
    slack -= 2 * std::abs(far.at[i] - near.at[i]) * widths[i];
    if (!near.has_same_ranks || !far.has_same_ranks) slack -= widths[i] * widths[i];
  }
  return slack > 0;
}

}  // namespace

ChoiceTable::ChoiceTable(std::string file, std::vector<MeasuredCall> calls)
    : file_(std::move(file)), key_(opyard::key(calls.front().key)) {
  for (MeasuredCall& call : calls) {
    const std::size_t kernel = std::ranges::find(kernels_, call.kernel) - kernels_.begin();
    if (kernel == kernels_.size()) kernels_.push_back(call.kernel);
    std::vector<double> logs;
    for (const MeasuredCall::Operand& tensor : call.tensors)
      std::ranges::transform(tensor.shape, std::back_inserter(logs), log_of_size);
    points_.push_back({std::move(call), kernel, std::move(logs)});
  }
}

[[gnu::noinline]] ChoiceTable::Search ChoiceTable::search(std::span<const ValueView> args) const {
  absl::InlinedVector<const TensorImpl*, 8> tensors;
  Coordinates logs;
  Coordinates widths;
  for (const ValueView& arg : args) {
    for_each_tensor(arg, [&](const Tensor& tensor) {
      if (!tensor.defined()) return;
      tensors.push_back(TensorAccess::get(tensor));
      for (const std::int64_t size : tensor.sizes()) {
        logs.push_back(log_of_size(size));
        widths.push_back(cell_width(size));
      }
    });
  }
  const auto has_the_dtypes = [&](const Point& point) {
    return std::ranges::equal(point.call.tensors, tensors, {}, &MeasuredCall::Operand::dtype,
                              &TensorImpl::dtype);
  };

  Search found;
  Projection best{.squared_distance = std::numeric_limits<double>::infinity()};
  for (const Point& point : points_) {
    if (!has_the_dtypes(point)) continue;
    Projection projection = project(point.call, point.logs, tensors, logs);
    if (projection.squared_distance >= best.squared_distance) continue;
    best = std::move(projection);
    found.nearest = &point;
  }
  found.holds_for_cell = std::ranges::all_of(points_, [&](const Point& point) {
    return !has_the_dtypes(point) || point.kernel == found.nearest->kernel ||
           is_nearer_throughout(best, project(point.call, point.logs, tensors, logs), widths);
  });
  return found;
}

std::size_t ChoiceTable::winner(std::span<const ValueView> args) const {
  const std::uint64_t shape = hash_of_call<false>(args);
  if (const std::size_t known = by_shape_.find(shape); known <= max_kernels) return known;

  const std::uint64_t cell = hash_of_call<true>(args);
  std::size_t answer = by_cell_.find(cell);
  const bool needs_search = answer > max_kernels;
  if (needs_search) {
    const Search found = search(args);
    const bool is_new_cell = answer != crossover;
    answer = found.nearest != nullptr ? found.nearest->kernel : kernels_.size();
    if (is_new_cell) by_cell_.add(cell, found.holds_for_cell ? answer : crossover);
  }
  // Only a search is worth an eviction: threads would keep writing to lines that they share.
  const bool has_room = by_shape_.has_room_for(shape);
  if (has_room) shapes_seen_.fetch_add(1, std::memory_order_relaxed);
  if (has_room || needs_search) by_shape_.add(shape, answer);
  return answer;
}

const MeasuredCall* ChoiceTable::nearest(std::span<const ValueView> args) const {
  const Point* const point = search(args).nearest;
  return point != nullptr ? &point->call : nullptr;
}

}  // namespace opyard::detail
