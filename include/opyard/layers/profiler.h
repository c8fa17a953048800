#pragma once

// Counts and times the calls of all threads. See docs/profiling.md.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <opyard/base/export.h>

namespace opyard {

namespace detail {
class Recording;
struct ProfileData;
}  // namespace detail

/// The calls of one operator that went on to one key. Times are those of the calling threads, added up.
struct ProfileRow {
  std::string op;   ///< "aten::add.Tensor"
  std::string key;  ///< "CPU", "AutogradCUDA"
  /// Of every tensor in the arguments, in order. None in a row that stands for calls of several shapes.
  std::optional<std::vector<std::vector<std::int64_t>>> input_shapes;
  std::int64_t calls = 0;
  std::int64_t own_ns = 0;    ///< Without the calls that these made.
  std::int64_t total_ns = 0;  ///< With them. Time in a call within another of this row counts once.
};

enum class GroupBy : std::uint8_t { Operator, InputShapes };

/// What a profiler recorded. It never changes, copies share it, and it outlives the operators that it names.
class OPYARD_API Profile {
 public:
  // With no moves, which would leave one empty.
  Profile(const Profile&) = default;
  Profile& operator=(const Profile&) = default;

  /// The most own time first.
  const std::vector<ProfileRow>& rows(GroupBy grouping = GroupBy::Operator) const noexcept;
  /// The rows as text, in aligned columns.
  std::string table(GroupBy grouping = GroupBy::Operator) const;

  /// JSON in Chrome's Trace Event Format, with an event for each call.
  std::string chrome_trace() const;
  /// Replaces the file with that in one step, or throws Error and leaves it as it was.
  void save_chrome_trace(const std::string& path) const;
  /// The calls that the rows count but the trace lacks, because of `max_events`.
  std::int64_t dropped_events() const noexcept;

 private:
  friend class Profiler;
  explicit Profile(std::shared_ptr<const detail::ProfileData> data) noexcept : data_(std::move(data)) {}

  std::shared_ptr<const detail::ProfileData> data_;
};

/// These bound a profiler's memory. Counts and times are exact whatever they are.
struct ProfilerOptions {
  std::size_t max_events = 1'000'000;  ///< The trace keeps at most this many calls, at 8 to 24 bytes each.
  /// At most this many rows have input shapes. Calls that would need another go to a row with none.
  std::size_t max_shapes = 10'000;
};

/// Records every call, on any thread, that begins after it is made and ends before it stops. Several may run
/// at once. It may be made and stopped on any thread, even inside a kernel, and never waits for a call.
class OPYARD_API Profiler {
 public:
  [[nodiscard]] explicit Profiler(ProfilerOptions options = {});
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;
  ~Profiler();

  /// Calling it again gives the same profile. Not for two threads at once.
  Profile stop();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace opyard
