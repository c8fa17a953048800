#pragma once

// OPYARD_CHOICES, which is read at the first look-up of an operator: no call can come before that.

#include <atomic>

#include <opyard/base/export.h>

namespace opyard::detail {

extern constinit std::atomic<bool> choices_variable_waits;
void read_choices_variable();

/// While the file is bad this throws every time, so that no `catch` on the way can hide it.
inline void apply_choices_variable() {
  // Acquire: a thread that finds nothing to read must see the tables that the file led to.
  if (OPYARD_UNLIKELY(choices_variable_waits.load(std::memory_order_acquire))) read_choices_variable();
}

}  // namespace opyard::detail
