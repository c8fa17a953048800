#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include <opyard/kernel/parallel.h>

namespace opyard::plugins {

/// A `parallel_for` from 0 to `count` in which each thread takes the next `turn` indices as soon as it is
/// free. Unlike equal shares, turns wait neither for the slowest core nor for the costliest part.
template <class Body>
void parallel_turns(std::int64_t count, std::int64_t turn, const Body& body) {
  std::atomic<std::int64_t> next = 0;
  parallel_for(0, (count + turn - 1) / turn, 1, [&](std::int64_t /*from*/, std::int64_t /*to*/) {
    for (std::int64_t from = 0; (from = next.fetch_add(turn)) < count;)
      body(from, std::min(from + turn, count));
  });
}

}  // namespace opyard::plugins
