#include "abi.h"

namespace {
const Registered count("whole", "count", "count() -> int", "CPU",
                       [](Word* stack, std::uint64_t, std::uint64_t) {
                         count_in_part();
                         stack[0] = ++shared_count();
                       });
}  // namespace
