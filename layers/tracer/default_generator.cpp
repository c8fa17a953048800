// The default generator is in this library because a trace records `manual_seed`, and a replay repeats it.

#include <mutex>
#include <random>

#include <opyard/base/mutex.h>
#include <opyard/ops/random.h>
#include <opyard/registry/lookup.h>

#include "layers/tracer/hooks.h"

namespace opyard {
namespace {

std::uint64_t fresh_seed() {
  std::random_device device;
  return std::uint64_t{device()} << 32 | device();
}

struct Default {
  Mutex mutex;
  Generator generator{fresh_seed()};
};

Default& the_default() {
  // Never destroyed, since static destructors and other threads may still draw at exit.
  static auto* const instance = new Default;
  return *instance;
}

}  // namespace

Generator default_generator() {
  const std::lock_guard lock(the_default().mutex);
  return the_default().generator;
}

void manual_seed(std::uint64_t seed) {
  if (detail::tracer::is_recording()) {
    call("opyard_trace::manual_seed", {static_cast<std::int64_t>(seed)});  // Its kernel comes back here.
    return;
  }
  const std::lock_guard lock(the_default().mutex);
  the_default().generator = Generator(seed);
}

}  // namespace opyard
