// A library that another links, and that needs the host itself.

#include "abi.h"

Word count_in_part() { return ++shared_count(); }

namespace {
const Registered count("part", "count", "count() -> int", "CPU",
                       [](Word* stack, std::uint64_t, std::uint64_t) { stack[0] = count_in_part(); });
}  // namespace
