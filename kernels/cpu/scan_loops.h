#pragma once

#include <cstddef>
#include <cstdint>

#include <opyard/tensor/dtype.h>

namespace opyard::kernels::cpu {

enum class ScanKind : std::uint8_t { Sum, Product, LogOfSum, Max, Min };

/// Where the lines of a ScanBlock lie in one operand. Distances are in elements.
struct ScanLayout {
  void* data;
  std::int64_t step;        ///< Along a line.
  std::int64_t gap;         ///< From one line to the next.
  std::int64_t matrix = 0;  ///< From one matrix to the next.
};

/// Parts of `count` lines in each of some matrices. `out` may be `terms`.
struct ScanBlock {
  static constexpr std::int64_t max_count = 1024;
  static constexpr std::size_t state_bytes = 16;

  ScanLayout out;
  ScanLayout terms;
  ScanLayout indices;  ///< Of a Max or a Min.
  std::int64_t matrices;
  std::int64_t count;
  std::int64_t start;  ///< How many elements of each line came before. Unless that is 0, there is one matrix.
  std::int64_t length;
  void* states;  ///< What those came to, for each line. It is updated.
};

using ScanLoop = void (*)(const ScanBlock& block);

/// For elements of a staging dtype, or for a Product a complex one.
ScanLoop scan_loop(ScanKind kind, ScalarType dtype);

}  // namespace opyard::kernels::cpu
