// A plugin that needs opyard::core alone.

#include <cstdint>

#include <opyard/library.h>

OPYARD_LIBRARY(outside, m) {
  m.def("twice(int n) -> int");
  m.impl("twice", [](std::int64_t n) { return 2 * n; });
}
