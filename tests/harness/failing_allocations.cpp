#include "harness/failing_allocations.h"

#include <cstdlib>

namespace {

thread_local long successes_left = -1;
thread_local bool failed = false;

}  // namespace

FailingAllocations::FailingAllocations(long successes) {
  successes_left = successes;
  failed = false;
}

FailingAllocations::~FailingAllocations() { successes_left = -1; }

bool FailingAllocations::any_failed() { return failed; }

// The replacements must be visible to libopyard.
#pragma GCC visibility push(default)
void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept {
  if (successes_left == 0) {
    failed = true;
    return nullptr;
  }
  if (successes_left > 0) --successes_left;
  return std::malloc(bytes);
}
void* operator new(std::size_t bytes) {
  if (void* block = operator new(bytes, std::nothrow)) return block;
  throw std::bad_alloc();
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t) noexcept { std::free(block); }
#pragma GCC visibility pop
