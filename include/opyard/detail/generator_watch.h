#pragma once

#include <opyard/value/generator.h>

namespace opyard::detail {

/// Sets the one function that hears of each new Generator, on the thread that makes it.
OPYARD_API void set_generator_watcher(void (*watcher)(const Generator&)) noexcept;

}  // namespace opyard::detail
