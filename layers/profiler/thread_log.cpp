#include "layers/profiler/thread_log.h"

#include <unistd.h>

#include <new>
#include <thread>

#include <opyard/detail/fork.h>

namespace opyard::detail {
namespace {

// Blocks start small, so that threads that make few calls leave the limit to the others.
constexpr std::size_t first_block = 16;
constexpr std::size_t largest_block = 4096;

}  // namespace

ThreadLog::ThreadLog(std::shared_ptr<Recording> recording)
    : recording_(std::move(recording)),
      clock_(recording_->clock()),
      thread_(::gettid()),
      thread_number_(thread_number()) {}

void ThreadLog::SpinLock::wait() noexcept {
  // Acquire, here and in `lock`, pairs with the release in `unlock`.
  while (held_.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
}

RowMap<ThreadLog::Tally>::value_type* ThreadLog::find_or_add(const RowId& id) {
  if (const auto known = tallies_.find(id); known != tallies_.end()) return &*known;
  const DeferFork while_adding;
  const std::lock_guard lock(lock_);
  return is_closed() ? nullptr : add(id);
}

RowMap<ThreadLog::Tally>::value_type* ThreadLog::add(const RowId& id) {
  if (const auto known = tallies_.find(id); known != tallies_.end()) return &*known;
  const std::optional<std::uint32_t> row = recording_->number_of(id);
  if (!row) return add(id.with(RowId::other_shapes));
  Tally* const all_shapes = id.is_for_all_shapes() ? nullptr : &add(id.with(RowId::all_shapes))->second;
  return &*tallies_.emplace(id, Tally{{}, all_shapes, *row}).first;
}

bool ThreadLog::make_room() noexcept {
  const std::size_t wanted = events_.empty() ? first_block : 2 * events_.back().size();
  const std::size_t granted = recording_->reserve_events(std::min(wanted, largest_block));
  if (granted == 0) return false;
  try {
    const DeferFork while_adding;
    events_.emplace_back(thread_, granted);
  } catch (const std::bad_alloc&) {
    return false;
  }
  room_ = granted;
  return true;
}

void ThreadLog::close() noexcept {
  const DeferFork while_closing;
  // So only the log's own thread can have held the lock at a fork.
  if (was_left_behind(thread_number_)) lock_.unlock();
  const std::lock_guard lock(lock_);
  if (closed_.exchange(true)) return;
  for (const auto& [id, tally] : tallies_) recording_->add(tally.row, tally.sums);
  recording_->add(std::move(events_), room_);
}

}  // namespace opyard::detail
