#pragma once

// A program that links allocation_count.cpp can count allocations, in opyard's libraries too.

#include <cstddef>
#include <functional>

/// The calls of `operator new` on any thread, and the CPU tensors made, during a second run of `action`. The
/// first lets it enrol its thread and fill its caches.
std::size_t allocations_in(const std::function<void()>& action);
