#pragma once

#include <opyard/base/export.h>
#include <opyard/dispatcher/thread_state.h>

namespace opyard {

/// Holds the kernels that this thread calls in a scope to their schemas. A call throws DispatchError, once
/// its kernel has returned, for a write or an alias that the schema does not declare, a declared alias that
/// is none, or a shape or dtype that differs from the Meta kernel's. It is for tests: every call copies its
/// tensors twice. The first one adds the layer Contracts, for good. See docs/plugins.md.
class OPYARD_API CheckContracts {
 public:
  [[nodiscard]] CheckContracts();

 private:
  IncludeKeys layer_;
};

}  // namespace opyard
