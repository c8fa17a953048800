#pragma once

// The generator that random operators draw from when they are given none. Both functions are thread-safe.

#include <cstdint>

#include <opyard/base/export.h>
#include <opyard/value/generator.h>

namespace opyard {

/// One for the process and for all devices. Until `manual_seed`, its seed differs from run to run.
OPYARD_API Generator default_generator();

/// Makes a new generator of this seed the default, so that the same calls then give the same numbers.
OPYARD_API void manual_seed(std::uint64_t seed);

}  // namespace opyard
