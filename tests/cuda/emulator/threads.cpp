// The threads of a block take turns, each on a stack of its own, and give way only at a barrier.

#include <ucontext.h>

#include <csetjmp>
#include <deque>
#include <memory>
#include <vector>

#include "tests/cuda/emulator/device_words.h"
#include "tests/cuda/emulator/machine.h"

EmulatedIndex threadIdx;  // NOLINT(readability-identifier-naming)
EmulatedIndex blockIdx;   // NOLINT(readability-identifier-naming)

// swapcontext makes a system call, so only a fiber's start uses it.
// NOLINTBEGIN(modernize-avoid-setjmp-longjmp)
namespace emulator {
namespace {

constexpr unsigned warp_size = 32;
constexpr unsigned max_threads = 1024;
constexpr std::size_t stack_bytes = 64 << 10;

struct Fiber {
  std::unique_ptr<char[]> stack = std::make_unique_for_overwrite<char[]>(stack_bytes);
  std::jmp_buf place;
  unsigned thread = 0;
};

struct Block {
  void (*kernel)(const void*) = nullptr;
  const void* body = nullptr;
  unsigned threads = 0;
  unsigned started = 0;
  unsigned finished = 0;

  std::jmp_buf scheduler;
  Fiber* running = nullptr;
  std::deque<Fiber> fibers;
  std::vector<Fiber*> idle;
  std::deque<Fiber*> ready;
  std::vector<Fiber*> at_barrier;
  std::vector<Fiber*> at_shuffle[max_threads / warp_size];
  /// A thread may be one shuffle ahead of the rest of its warp, so each has two.
  unsigned offered[2][max_threads];
  unsigned shuffles[max_threads];
};

Block& block = *new Block;

void give_way() {
  if (_setjmp(block.running->place) == 0) _longjmp(block.scheduler, 1);
}

/// A thread that meets no barrier needs no fiber of its own, so this one goes on to the next.
void serve() {
  for (;;) {
    while (block.started < block.threads) {
      threadIdx.x = block.running->thread = block.started++;
      block.shuffles[threadIdx.x] = 0;
      block.kernel(block.body);
      ++block.finished;
    }
    block.idle.push_back(block.running);
    give_way();
  }
}

[[noreturn]] void start_fiber() {
  block.running = &block.fibers.emplace_back();
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = {.ss_sp = block.running->stack.get(), .ss_flags = 0, .ss_size = stack_bytes};
  makecontext(&context, serve, 0);
  setcontext(&context);
  crash("a fiber did not start");
}

void run_block() {
  block.started = block.finished = 0;
  _setjmp(block.scheduler);
  if (block.finished == block.threads) return;
  if (!block.ready.empty()) {
    block.running = block.ready.front();
    block.ready.pop_front();
    threadIdx.x = block.running->thread;
  } else if (block.started == block.threads) {
    crash("threads wait at a barrier or shuffle that others never reach");
  } else if (block.idle.empty()) {
    start_fiber();
  } else {
    block.running = block.idle.back();
    block.idle.pop_back();
  }
  _longjmp(block.running->place, 1);
}

void wait_in(std::vector<Fiber*>& group, std::size_t size) {
  group.push_back(block.running);
  if (group.size() == size) {
    block.ready.insert(block.ready.end(), group.begin(), group.end());
    group.clear();
  }
  give_way();
}

}  // namespace

void run_grid(const void* kernel, const void* body, unsigned blocks, unsigned threads) {
  block.kernel = reinterpret_cast<void (*)(const void*)>(const_cast<void*>(kernel));
  block.body = body;
  block.threads = threads;
  // Last first, since no order is promised and the usual one hides most.
  for (blockIdx.x = blocks; blockIdx.x-- > 0;) run_block();
}

}  // namespace emulator
// NOLINTEND(modernize-avoid-setjmp-longjmp)

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
void __syncthreads() { emulator::wait_in(emulator::block.at_barrier, emulator::block.threads); }

unsigned __shfl_xor_sync(unsigned lanes, unsigned value, int bit) {
  using namespace emulator;
  if (lanes != ~0U || bit < 0 || bit >= int{warp_size}) crash("a shuffle must stay within a whole warp");
  const unsigned thread = threadIdx.x;
  unsigned* const offered = block.offered[block.shuffles[thread]++ % 2];
  offered[thread] = value;
  wait_in(block.at_shuffle[thread / warp_size], warp_size);
  return offered[thread ^ bit];
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
