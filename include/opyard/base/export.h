#pragma once

/// Marks what opyard's shared libraries export. Everything else is hidden.
#define OPYARD_API __attribute__((visibility("default")))

/// For opyard's own code. Unlike the attribute, it can stand in a one-line `if`.
#define OPYARD_UNLIKELY(condition) __builtin_expect(static_cast<bool>(condition), 0)
