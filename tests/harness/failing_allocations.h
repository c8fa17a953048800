#pragma once

// A program that links failing_allocations.cpp can make `operator new` fail, in opyard's libraries too.

#include <new>

/// In its scope, this thread's first `successes` allocations succeed, and all later ones fail.
class FailingAllocations {
 public:
  explicit FailingAllocations(long successes);
  FailingAllocations(const FailingAllocations&) = delete;
  FailingAllocations& operator=(const FailingAllocations&) = delete;
  ~FailingAllocations();

  /// Whether one has failed since the last scope began.
  static bool any_failed();
};

/// Whether `action` throws std::bad_alloc when only so many of its allocations succeed.
template <class Action>
bool runs_out_of_memory(long successes, const Action& action) {
  try {
    const FailingAllocations failing(successes);
    action();
    return false;
  } catch (const std::bad_alloc&) {
    return true;
  }
}
