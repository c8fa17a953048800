// A profile as a table and as a trace.

#include <algorithm>
#include <array>

#include <opyard/detail/fail.h>
#include <opyard/detail/format.h>
#include <opyard/layers/profiler.h>
#include <opyard/tensor/int_list.h>

#include "layers/profiler/recording.h"
#include "support/atomic_file.h"
#include "support/destination.h"
#include "support/json_writer.h"

namespace opyard {
namespace {

/// "[2, 3], [3]"
std::string listed(const std::vector<std::vector<std::int64_t>>& shapes) {
  std::string text;
  for (const auto& shape : shapes) text.append(text.empty() ? "" : ", ").append(to_string(IntList(shape)));
  return text;
}

/// To three digits: "12.3 us".
std::string with_unit(double nanoseconds) {
  double time = nanoseconds;
  const char* unit = "ns";
  for (const char* larger : {"us", "ms", "s"}) {
    if (time < 999.5) break;
    time /= 1000;
    unit = larger;
  }
  const int decimals = nanoseconds < 999.5 || time >= 99.95 ? 0 : time >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}", time, decimals, unit);
}

/// All of an event that its row decides.
std::string event_start(const ProfileRow& row, int process) {
  const std::string args =
      row.input_shapes ? fmt::format(R"("input_shapes": [{}])", listed(*row.input_shapes)) : "";
  return fmt::format(R"({{"name": {}, "cat": {}, "ph": "X", "args": {{{}}}, "pid": {})", json_string(row.op),
                     json_string(row.key), args, process);
}

}  // namespace

const std::vector<ProfileRow>& Profile::rows(GroupBy grouping) const noexcept {
  return grouping == GroupBy::Operator ? data_->by_operator : data_->by_shapes;
}

std::int64_t Profile::dropped_events() const noexcept { return data_->dropped_events; }

std::string Profile::table(GroupBy grouping) const {
  using Line = std::array<std::string, 8>;
  const bool with_shapes = grouping == GroupBy::InputShapes;
  double all_own = 0;
  for (const ProfileRow& row : rows(grouping)) all_own += static_cast<double>(row.own_ns);

  std::vector<Line> lines{
      {"operator", "key", "calls", "own", "own %", "total", "total/call", with_shapes ? "input shapes" : ""}};
  for (const ProfileRow& row : rows(grouping)) {
    const auto own = static_cast<double>(row.own_ns);
    const auto total = static_cast<double>(row.total_ns);
    lines.push_back({row.op, row.key, std::to_string(row.calls), with_unit(own),
                     fmt::format("{:.1f}", 100 * own / std::max(all_own, 1.0)), with_unit(total),
                     with_unit(total / static_cast<double>(row.calls)),
                     row.input_shapes ? listed(*row.input_shapes)
                     : with_shapes    ? "others, past max_shapes"
                                      : ""});
  }

  std::array<std::size_t, 7> widths{};
  for (const Line& line : lines) {
    for (std::size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], line[i].size());
  }
  std::string text;
  for (const Line& line : lines) {
    text += fmt::format("{:{}}  {:{}}", line[0], widths[0], line[1], widths[1]);
    for (std::size_t i = 2; i < widths.size(); ++i) text += fmt::format("  {:>{}}", line[i], widths[i]);
    text.append(line.back().empty() ? "" : "  ").append(line.back()) += '\n';
  }
  if (dropped_events() > 0)
    text += fmt::format("The trace lacks {} of these calls, past max_events.\n", dropped_events());
  return text;
}

std::string Profile::chrome_trace() const {
  std::vector<std::string> starts;
  starts.reserve(data_->by_shapes.size());
  for (const ProfileRow& row : data_->by_shapes) starts.push_back(event_start(row, data_->process));
  // Both ends of an event are rounded alike, so that no call seems to outlast its caller.
  const auto nanoseconds = [&](detail::Ticks ticks) {
    const auto since_start = static_cast<double>(std::max<detail::Ticks>(ticks - data_->start, 0));
    return static_cast<std::int64_t>(since_start * data_->nanoseconds_per_tick);
  };

  std::string text =
      fmt::format(R"({{"displayTimeUnit": "ns", "otherData": {{"dropped_events": {}}}, "traceEvents": [)",
                  dropped_events());
  const char* separator = "\n";
  for (const detail::EventBlock& block : data_->events) {
    block.for_each([&](const detail::Event& event) {
      const std::int64_t start = nanoseconds(event.end - event.duration);
      const std::int64_t duration = nanoseconds(event.end) - start;
      text.append(std::exchange(separator, ",\n")).append(starts[data_->places[event.row]]);
      text += fmt::format(R"(, "tid": {}, "ts": {}.{:03}, "dur": {}.{:03}}})", block.thread(), start / 1000,
                          start % 1000, duration / 1000, duration % 1000);
    });
  }
  text += "\n]}\n";
  return text;
}

void Profile::save_chrome_trace(const std::string& path) const {
  try {
    check_extension(path, ".json");
  } catch (const Error& error) {
    detail::fail<Error>("cannot write {}: {}", path, error.what());
  }
  write_atomically(path, chrome_trace());
}

}  // namespace opyard
