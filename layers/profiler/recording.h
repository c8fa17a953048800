#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include <opyard/base/mutex.h>
#include <opyard/layers/profiler.h>

#include "layers/profiler/clock.h"
#include "layers/profiler/event_block.h"
#include "layers/profiler/row_id.h"

namespace opyard::detail {

struct Sums {
  std::int64_t calls = 0;
  Ticks own = 0;
  Ticks total = 0;
};

/// In blocks, so that a long run never stops to move them.
using Events = std::vector<EventBlock>;

/// What a Profile holds.
struct ProfileData {
  std::vector<ProfileRow> by_operator;
  std::vector<ProfileRow> by_shapes;
  Events events;
  std::vector<std::size_t> places;  ///< For an event's row, its place in `by_shapes`.
  Ticks start = 0;
  double nanoseconds_per_tick = 1;
  std::int64_t dropped_events = 0;
  int process = 0;
};

/// What the threads of one profiler share: the numbers of its rows, its limits, and what they have handed in.
/// A call that has been seen before needs none of it. Thread-safe.
class Recording {
 public:
  explicit Recording(ProfilerOptions options)
      : events_left_(options.max_events), shapes_left_(options.max_shapes) {}

  const Clock& clock() const noexcept { return clock_; }

  /// None for shapes that are new and past the limit.
  std::optional<std::uint32_t> number_of(const RowId& id);
  /// Takes room for up to this many events from the limit, and says for how many.
  std::size_t reserve_events(std::size_t wanted) noexcept;

  void add(std::uint32_t row, const Sums& sums) noexcept;
  /// The room that they leave `unused` goes back to other threads.
  void add(Events events, std::size_t unused) noexcept;

  // These are for when every log is closed.

  /// The result, which takes the events with it.
  std::shared_ptr<const ProfileData> finish();
  /// Frees its contents now. A thread that has gone idle may hold the rest for long.
  void discard() noexcept;

 private:
  const Clock clock_;
  std::atomic<std::size_t> events_left_;
  Mutex mutex_;
  std::size_t shapes_left_;
  RowMap<std::uint32_t> numbers_;
  std::vector<Sums> sums_;
  Events events_;
};

}  // namespace opyard::detail
