#include "layers/profiler/recording.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <new>
#include <utility>

namespace opyard::detail {

std::optional<std::uint32_t> Recording::number_of(const RowId& id) {
  const std::lock_guard lock(mutex_);
  if (const auto known = numbers_.find(id); known != numbers_.end()) return known->second;
  if (id.has_shapes() && shapes_left_ == 0) return std::nullopt;
  const auto number = static_cast<std::uint32_t>(sums_.size());
  sums_.emplace_back();
  numbers_.emplace(id, number);
  if (id.has_shapes()) --shapes_left_;
  return number;
}

std::size_t Recording::reserve_events(std::size_t wanted) noexcept {
  // Relaxed: it is only a count. Once it is zero, calls only read it.
  std::size_t left = events_left_.load(std::memory_order_relaxed);
  while (left > 0 && !events_left_.compare_exchange_weak(left, left - std::min(left, wanted),
                                                         std::memory_order_relaxed)) {
  }
  return std::min(left, wanted);
}

void Recording::add(std::uint32_t row, const Sums& sums) noexcept {
  const std::lock_guard lock(mutex_);
  sums_[row].calls += sums.calls;
  sums_[row].own += sums.own;
  sums_[row].total += sums.total;
}

void Recording::add(Events events, std::size_t unused) noexcept {
  events_left_ += unused;
  const std::lock_guard lock(mutex_);
  try {
    if (unused > 0) events.back().shrink_to_fit();
    for (EventBlock& block : events) events_.push_back(std::move(block));
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the rest are reported as dropped.
  }
}

std::shared_ptr<const ProfileData> Recording::finish() {
  const std::lock_guard lock(mutex_);
  const auto data = std::make_shared<ProfileData>();
  data->start = clock_.start();
  data->nanoseconds_per_tick = clock_.nanoseconds_per_tick();
  data->process = ::getpid();
  const auto nanoseconds = [&](Ticks ticks) {
    return std::llround(static_cast<double>(ticks) * data->nanoseconds_per_tick);
  };

  std::vector<const RowMap<std::uint32_t>::value_type*> order;
  for (const auto& entry : numbers_) {
    if (sums_[entry.second].calls > 0) order.push_back(&entry);
  }
  std::ranges::sort(order, {},
                    [&](const auto* entry) { return std::pair(-sums_[entry->second].own, entry->second); });

  data->places.resize(sums_.size());
  for (const auto* entry : order) {
    const auto& [id, number] = *entry;
    const Sums& sums = sums_[number];
    ProfileRow row{.op = std::string(id.op().name()),
                   .key = id.key().to_string(),
                   .calls = sums.calls,
                   .own_ns = nanoseconds(sums.own),
                   .total_ns = nanoseconds(sums.total)};
    if (id.has_shapes()) row.input_shapes = id.shapes();
    if (id.is_for_all_shapes()) {
      data->dropped_events += row.calls;
      data->by_operator.push_back(std::move(row));
    } else {
      data->places[number] = data->by_shapes.size();
      data->by_shapes.push_back(std::move(row));
    }
  }
  data->events = std::move(events_);
  for (const EventBlock& block : data->events) data->dropped_events -= std::ssize(block);
  return data;
}

void Recording::discard() noexcept {
  const std::lock_guard lock(mutex_);
  numbers_ = RowMap<std::uint32_t>();
  sums_ = std::vector<Sums>();
  events_ = Events();
}

}  // namespace opyard::detail
