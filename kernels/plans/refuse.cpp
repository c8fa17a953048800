#include "kernels/plans/refuse.h"

#include <opyard/base/error.h>

namespace opyard::kernels {

void throw_refusal(std::string_view op, fmt::string_view format, fmt::format_args args) {
  throw ArgumentError(fmt::format("{}: {}", op, fmt::vformat(format, args)));
}

}  // namespace opyard::kernels
