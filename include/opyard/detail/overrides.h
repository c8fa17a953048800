#pragma once

#include <cstdint>

#include <opyard/base/export.h>

namespace opyard::detail {

/// The union of every operator's `TableFacts::overridden_keys`. Thread-safe.
OPYARD_API std::uint64_t keys_overridden_anywhere() noexcept;

}  // namespace opyard::detail
