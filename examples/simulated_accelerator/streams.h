#pragma once

// The simulated accelerator's streams. One that a program makes has a thread, which runs its work in order
// while the host goes on. A default stream runs its work at once.

#include <chrono>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include <opyard/tensor/streams.h>

#include "addresses.h"

namespace sim {

/// What a stream sets when it gets to an event.
class Flag {
 public:
  using Time = std::chrono::steady_clock::time_point;

  void set() {
    const std::lock_guard lock(mutex_);
    time_ = std::chrono::steady_clock::now();
    changed_.notify_all();
  }

  bool is_set() {
    const std::lock_guard lock(mutex_);
    return time_ != Time();
  }

  /// Returns when it was set.
  Time wait() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return time_ != Time(); });
    return time_;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  Time time_;
};

struct Event final : opyard::BackendEvent {
  bool is_done() override { return flag->is_set(); }
  void synchronize() override { flag->wait(); }
  double milliseconds_since(BackendEvent& start) override {
    const auto time = flag->wait() - static_cast<Event&>(start).flag->wait();
    return std::chrono::duration<double, std::milli>(time).count();
  }

  std::shared_ptr<Flag> flag = std::make_shared<Flag>();
};

/// A thread that runs jobs in order. It finishes them all before it goes.
class Queue {
 public:
  Queue() : thread_([this] { run(); }) {}
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue() {
    add(nullptr);
    thread_.join();
  }

  void add(std::function<void()> job) {
    const std::lock_guard lock(mutex_);
    jobs_.push_back(std::move(job));
    changed_.notify_one();
  }

 private:
  std::function<void()> next() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !jobs_.empty(); });
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    return job;
  }

  void run() {
    while (const std::function<void()> job = next()) job();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;
  std::thread thread_;
};

class Stream final : public opyard::BackendStream {
 public:
  explicit Stream(std::shared_ptr<Queue> queue = nullptr) : queue_(std::move(queue)) {}

  void launch(std::function<void()> job) { queue_ ? queue_->add(std::move(job)) : job(); }

  opyard::Ref<opyard::BackendEvent> record() override {
    auto event = opyard::make_ref<Event>();
    launch([flag = event->flag] { flag->set(); });
    return event;
  }

  void wait(opyard::BackendEvent& event) override {
    launch([flag = static_cast<Event&>(event).flag] { flag->wait(); });
  }

  void copy(void* to, opyard::Device to_device, const void* from, opyard::Device from_device,
            std::size_t bytes) override {
    launch([target = cells_at(to, to_device), source = cells_at(from, from_device), bytes] {
      std::memcpy(target, source, bytes);
    });
  }

 private:
  std::shared_ptr<Queue> queue_;
};

/// Where a kernel puts its work.
inline void launch(opyard::Device device, std::function<void()> job) {
  static_cast<Stream*>(opyard::Stream::current(device).get())->launch(std::move(job));
}

class Streams final : public opyard::Streams {
 public:
  opyard::Ref<opyard::BackendStream> default_stream(opyard::Device /*device*/) override { return default_; }

  opyard::Ref<opyard::BackendStream> new_stream(opyard::Device device) override {
    const std::lock_guard lock(mutex_);
    for (const auto& [owner, queue] : queues_) {
      if (owner == device && queue.use_count() == 1) return opyard::make_ref<Stream>(queue);
    }
    return opyard::make_ref<Stream>(queues_.emplace_back(device, std::make_shared<Queue>()).second);
  }

  void synchronize(opyard::Device device) override {
    std::vector<std::shared_ptr<Flag>> ends;
    {
      const std::lock_guard lock(mutex_);
      for (const auto& [owner, queue] : queues_) {
        if (owner == device) queue->add([end = ends.emplace_back(std::make_shared<Flag>())] { end->set(); });
      }
    }
    for (const std::shared_ptr<Flag>& end : ends) end->wait();
  }

 private:
  opyard::Ref<Stream> default_ = opyard::make_ref<Stream>();
  std::mutex mutex_;
  /// A queue outlives its stream, so that dropping one does not wait, and then serves the next new one.
  std::vector<std::pair<opyard::Device, std::shared_ptr<Queue>>> queues_;
};

}  // namespace sim
