#include "core/registry/choice_table.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include <absl/container/inlined_vector.h>
#include <absl/numeric/int128.h>

#include <opyard/value/leaves.h>

namespace opyard::detail {
namespace {

using Coordinates = absl::InlinedVector<double, 16>;

constexpr unsigned cell_bits = 4;
constexpr std::uint64_t answer_mask = 0xff;
/// Added to the squared distance for a tensor of another rank, so that one of the call's own rank wins a tie.
constexpr double other_rank_penalty = 0.25;

/// An empty dimension counts as half an element.
double log_of_size(std::int64_t size) { return size == 0 ? -1 : std::log2(static_cast<double>(size)); }

/// The exponent, and the first bits of the mantissa.
std::uint64_t cell_of(std::int64_t size) noexcept {
  return std::bit_cast<std::uint64_t>(static_cast<double>(size)) >> (52 - cell_bits);
}

/// The most by which the logarithm of another size in the same cell can differ.
double cell_width(std::int64_t size) { return size < (2 << cell_bits) ? 0 : 1.45 / (1U << cell_bits); }

std::uint64_t mix_in(std::uint64_t hash, std::uint64_t word) noexcept {
  const absl::uint128 product = absl::uint128(hash ^ word) * 0x9e3779b97f4a7c15;
  return absl::Uint128High64(product) ^ absl::Uint128Low64(product);
}

template <bool by_cell>
[[gnu::always_inline]] inline std::uint64_t mix_in_tensor(std::uint64_t hash,
                                                          const TensorImpl& tensor) noexcept {
  const auto word = [&](std::size_t dim) {
    return by_cell ? cell_of(tensor.dims[dim]) : static_cast<std::uint64_t>(tensor.dims[dim]);
  };
  // The first size shares a step with the dtype and the rank, since no tensor fills those bits of it.
  const std::uint64_t kind = (static_cast<std::uint64_t>(tensor.dtype) << 8U) | tensor.ndim;
  hash = mix_in(hash, (kind << 48U) ^ (tensor.ndim > 0 ? word(0) : 0));
  for (std::size_t dim = 1; dim < tensor.ndim; ++dim) hash = mix_in(hash, word(dim));
  return hash;
}

template <bool by_cell>
[[gnu::noinline]] std::uint64_t mix_in_nested(std::uint64_t hash, const ValueView& container) {
  for_each_tensor(container, [&](const Tensor& tensor) {
    if (tensor.defined()) hash = mix_in_tensor<by_cell>(hash, *TensorAccess::get(tensor));
  });
  return hash;
}

/// Where a measured call lies among the coordinates of the one that is being made.
struct Projection {
  Coordinates at;
  double squared_distance = 0;
  bool has_same_ranks = true;
};

/// A tensor of another rank is compared by its number of elements alone.
Projection project(const MeasuredCall& measured, std::span<const double> measured_logs,
                   std::span<const TensorImpl* const> tensors, std::span<const double> logs) {
  Projection projection;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const auto own = logs.subspan(projection.at.size(), tensors[i]->ndim);
    const auto theirs = measured_logs.first(measured.tensors[i].shape.size());
    measured_logs = measured_logs.subspan(theirs.size());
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

ChoiceTable::Search ChoiceTable::search(std::span<const ValueView> args) const {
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

// Relaxed throughout: an entry is whole in itself, and a lost one is only found again.

template <bool by_cell>
[[gnu::always_inline]] inline std::size_t ChoiceTable::cached_answer(std::span<const ValueView> args) const {
  std::uint64_t hash = by_cell ? 0x243f6a8885a308d3 : 0x13198a2e03707344;
  for (const ValueView& arg : args) {
    if (arg.tag() == Tag::Tensor) {
      hash = mix_in_tensor<by_cell>(hash, *static_cast<const TensorImpl*>(raw(arg).as.pointer));
    } else if (OPYARD_UNLIKELY(arg.is_in(tag_sets::nested))) {
      hash = mix_in_nested<by_cell>(hash, arg);
    }
  }
  // Only the entry for this hash leaves a small number, and the least is found with no branch to mispredict.
  std::uint64_t least = std::numeric_limits<std::uint64_t>::max();
#pragma GCC unroll 4
  for (const auto& entry : cache_[hash % cache_sets].entries)
    least = std::min(least, entry.load(std::memory_order_relaxed) ^ (hash & ~answer_mask));
  return OPYARD_UNLIKELY(least > answer_mask) ? find_and_cache(args, hash, by_cell) : least;
}

[[gnu::noinline]] std::size_t ChoiceTable::find_and_cache(std::span<const ValueView> args, std::uint64_t hash,
                                                          bool by_cell) const {
  const Search found = search(args);
  std::size_t answer = found.nearest != nullptr ? found.nearest->kernel : no_winner;
  if (by_cell && !found.holds_for_cell) answer = crossover;
  auto& entries = cache_[hash % cache_sets].entries;
  auto* place = std::ranges::find_if(
      entries, [](const auto& entry) { return entry.load(std::memory_order_relaxed) == 0; });
  // The entry to drop depends on what is there, so that two shapes do not evict each other for ever.
  if (place == std::end(entries))
    place = &entries[mix_in(hash, entries[hash >> 62U].load(std::memory_order_relaxed)) % std::size(entries)];
  place->store((hash & ~answer_mask) | answer, std::memory_order_relaxed);
  return answer;
}

std::size_t ChoiceTable::winner(std::span<const ValueView> args) const {
  const std::size_t answer = cached_answer<true>(args);
  return OPYARD_UNLIKELY(answer == crossover) ? cached_answer<false>(args) : answer;
}

const MeasuredCall* ChoiceTable::nearest(std::span<const ValueView> args) const {
  const Point* const point = search(args).nearest;
  return point != nullptr ? &point->call : nullptr;
}

}  // namespace opyard::detail
