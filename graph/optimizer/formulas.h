#pragma once

// Functions of one tensor that a graph may have as one call or as several.

#include <cstdint>
#include <optional>

#include <opyard/detail/packed_products.h>

#include "graph/optimizer/chain.h"

namespace opyard::detail::tracer::optimizer {

/// Extends the chain by an activation of its end, if one follows.
FusedActivation take_activation(Chain& chain);

/// Over the last dimension. Where all of a row is minus infinity, `Safe` gives zeros and `Plain` NaN.
enum class Softmax : std::uint8_t { Plain, Safe };

/// Likewise.
std::optional<Softmax> take_softmax(Chain& chain);

}  // namespace opyard::detail::tracer::optimizer
