#include <opyard/tensor/host_copies.h>

#include <algorithm>
#include <mutex>
#include <new>
#include <tuple>

#include <opyard/base/mutex.h>
#include <opyard/dispatcher/thread_state.h>

namespace opyard {
namespace {

constinit thread_local HostCopyCounter* innermost_counter = nullptr;
constinit thread_local HostTrip* open_trip = nullptr;

constinit Mutex totals_mutex;

std::vector<HostCopies>& process_totals() {
  static auto* const totals = new std::vector<HostCopies>;  // Tensors may be copied during exit.
  return *totals;
}

auto order_of(const HostCopies& row) {
  return std::tuple(row.device.type(), row.device.index(), row.reason, std::string_view(row.op));
}

void add_row(std::vector<HostCopies>& rows, const HostCopies& row) {
  const auto place = std::ranges::lower_bound(rows, order_of(row), {}, order_of);
  if (place == rows.end() || order_of(*place) != order_of(row)) {
    rows.insert(place, row);
    return;
  }
  place->calls += row.calls;
  place->bytes += row.bytes;
}

}  // namespace

std::string_view to_string(HostCopyReason reason) noexcept {
  switch (reason) {
    case HostCopyReason::Upload: return "upload";
    case HostCopyReason::Download: return "download";
    case HostCopyReason::Strided: return "strided";
    case HostCopyReason::Cast: return "cast";
    case HostCopyReason::Broadcast: return "broadcast";
    case HostCopyReason::Fill: return "fill";
    case HostCopyReason::BetweenBackends: return "between_backends";
    case HostCopyReason::Computed: return "computed";
    case HostCopyReason::Fallback: return "fallback";
  }
  return "unknown";
}

std::vector<HostCopies> host_copies() {
  const std::vector<HostCopies>& totals = process_totals();
  const std::lock_guard lock(totals_mutex);
  return totals;
}

HostCopyCounter::HostCopyCounter() noexcept : outer_(innermost_counter) { innermost_counter = this; }

HostCopyCounter::~HostCopyCounter() { innermost_counter = outer_; }

HostTrip::HostTrip(HostCopyReason reason) noexcept
    : reason_(reason), outermost_(open_trip != nullptr ? open_trip : this) {
  open_trip = outermost_;
}

void HostTrip::add(Device device, std::int64_t bytes) const {
  std::vector<HostCopies>& moved = outermost_->moved_;
  const auto known = std::ranges::find(moved, device, &HostCopies::device);
  if (known != moved.end()) {
    known->bytes += bytes;
  } else {
    moved.push_back({.device = device, .reason = outermost_->reason_, .calls = 1, .bytes = bytes});
  }
}

HostTrip::~HostTrip() {
  if (outermost_ != this) return;
  open_trip = nullptr;
  try {
    for (HostCopies& row : moved_) {
      row.op = detail::running_operator();
      for (HostCopyCounter* counter = innermost_counter; counter != nullptr; counter = counter->outer_)
        add_row(counter->counts_, row);
      std::vector<HostCopies>& totals = process_totals();
      const std::lock_guard lock(totals_mutex);
      add_row(totals, row);
    }
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
    // The copy has been made, and is not undone for want of memory to count it.
  }
}

}  // namespace opyard
