#pragma once

/// Marks what opyard's shared libraries export. Everything else is hidden.
#define OPYARD_API __attribute__((visibility("default")))

/// For opyard's own code. Unlike the attribute, it can stand in a one-line `if`.
#define OPYARD_UNLIKELY(condition) __builtin_expect(static_cast<bool>(condition), 0)

/// For a way out of a long fast path. GCC takes an unlikely condition to hold one time in ten, and so would
/// think the end of that path unlikely too.
#ifdef __CUDACC__
#define OPYARD_DETAIL_RARELY(condition) OPYARD_UNLIKELY(condition)
#else
#define OPYARD_DETAIL_RARELY(condition) \
  __builtin_expect_with_probability(static_cast<bool>(condition), 0, 0.995)
#endif
