#pragma once

// The device: its buffers, and the calls that are pending on them. Any thread may use it.

#include <sys/types.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <opyard/base/mutex.h>
#include <opyard/value/containers.h>

#include "lazy/node.h"
#include "lazy/overrides.h"
#include "lazy/plan.h"

namespace opyard::lazy {

class Graph {
 public:
  static std::shared_ptr<Graph> make();

  const Overrides& overrides() const { return *overrides_; }

  /// The address of a new buffer. No memory is behind it: it only leads back to the buffer.
  void* allocate(std::size_t bytes);
  void deallocate(void* address) noexcept;
  /// An operand with no shape yet. Throws ArgumentError for bytes that are not within one buffer.
  Operand operand_at(const void* address, std::size_t bytes, Role role);

  /// Adds a call, or runs it if it cannot wait. False, with nothing done, if it has just been overridden.
  [[nodiscard]] bool add(Node node);
  /// Runs the graph if it is in the way of the operand's role, and returns where that is on the CPU. Throws
  /// Error if a call that it depends on has failed.
  std::byte* settled(const Operand& operand);
  /// Runs all that is pending. Throws Error if any of that fails.
  void mark_step();

  Dict<std::string, std::int64_t> counters();
  std::string last_plan();

 private:
  /// A program that never reads must not grow without bound. Past these, the graph runs by itself.
  static constexpr std::size_t max_nodes = 1024;
  static constexpr std::size_t max_orphaned_bytes = std::size_t{256} << 20U;

  /// Only built-in kernels run under the lock, and they wait for nothing, so a fork can wait for them.
  class Lock {
   public:
    explicit Lock(Graph& graph);

   private:
    std::lock_guard<RecursiveMutex> held_;
    DeferFork while_held_;
  };

  Graph();
  void run();
  void abandon_run(const char* reason);

  Ref<Overrides> overrides_;
  std::optional<WatchRegistry> watch_;

  // Tensors come and go under a lock of their own, which no kernel ever runs under.
  Mutex buffers_mutex_;
  std::map<std::uintptr_t, std::shared_ptr<Buffer>> buffers_;
  std::uintptr_t next_address_;
  std::atomic<std::size_t> orphaned_bytes_ = 0;  // Of the memory that only pending calls keep.

  RecursiveMutex mutex_;
  std::vector<Node> running_;  // Those that are done have no operands.
  pid_t running_process_ = 0;
  std::string first_failure_;  // Since the last `mark_step`.
  std::vector<Node> pending_;
  PlanCache plans_;
  const Plan* last_plan_ = nullptr;
  std::int64_t runs_ = 0;
  std::int64_t dropped_ = 0;
  std::int64_t passes_ = 0;
  std::int64_t kernels_ = 0;
};

/// The fallback, in record.cpp.
void record(Graph& graph, BoxedCall& call);

/// Serves a copy to or from another device, on the memory itself.
void transfer(Graph& graph, BoxedCall& call);

/// Whether a tensor among the arguments, or a device, is not Lazy's.
bool crosses_devices(std::span<const ValueView> args);

}  // namespace opyard::lazy
