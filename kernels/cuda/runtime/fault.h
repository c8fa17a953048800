#pragma once

// Only a kernel can see that an index is out of bounds, and the host must not wait for every kernel. So the
// kernel leaves a record in host memory, and whoever next waits for its stream throws.

#include <cstdint>
#include <string_view>

namespace opyard::cuda::detail {

struct Fault {
  void (*raise)(const Fault& fault);  ///< Throws the ArgumentError that describes it.
  std::string_view argument;
  std::int64_t dim = 0;
  std::int64_t limit = 0;
  std::int64_t value = 0;    ///< What the kernel found.
  std::string_view op = {};  ///< Set by `report_of`.
};

/// The first fault on a stream since the host last looked.
struct FaultRecord {
  static constexpr unsigned empty = 0;
  static constexpr unsigned claimed = 1;
  static constexpr unsigned written = 2;

  unsigned state;
  Fault fault;
};

}  // namespace opyard::cuda::detail
