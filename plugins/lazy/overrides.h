#pragma once

// Which calls may wait. Only a built-in kernel is known to depend on its arguments alone, to do nothing else,
// and to be there later.

#include <atomic>
#include <functional>
#include <set>
#include <string>

#include <opyard/base/mutex.h>
#include <opyard/dispatcher/operator.h>
#include <opyard/registry/watcher.h>

namespace opyard::lazy {

/// Any thread may use it.
class Overrides final : public RegistryWatcher {
 public:
  /// `run_pending` is called before a built-in operator gains a kernel, when no more calls may wait.
  explicit Overrides(std::function<void()> run_pending) : run_pending_(std::move(run_pending)) {}

  /// Reads the whole registry. Call it once this is being told of changes.
  void start();

  /// Whether this thread's call of the operator would run none but built-in kernels on the CPU.
  bool may_wait(Operator op) const;
  /// Whether the operator's own kernels are the built-in ones, whatever they may call.
  bool is_as_built(Operator op) const;

  void before_change(std::span<const std::string> operators) override;
  void after_change(std::span<const std::string> operators) noexcept override;

 private:
  using Names = std::set<std::string, std::less<>>;

  /// Whether its kernel calls no operator but another form of its own, a copy or a fill.
  bool is_leaf(Operator op) const;
  void note(const Snapshot::Operator& op);
  void find_observers();

  const std::function<void()> run_pending_;
  std::atomic<int> changes_ = 0;  // That are under way.

  mutable Mutex mutex_;
  Names built_in_;
  Names overridden_;       // Among those.
  Names copies_;           // Among those too: the copies and the fills.
  Names families_on_cpu_;  // With a built-in kernel for the CPU.
  bool is_known_ = true;   // False if there was no memory to note a change.
  KeySet observers_;       // The layers that change no result.
};

/// Whether a definition or a kernel with this owner is part of opyard::ops.
inline bool is_built_in(std::string_view owner) { return owner.starts_with("libopyard_ops"); }

}  // namespace opyard::lazy
