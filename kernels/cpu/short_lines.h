#pragma once

// Lines that are short, and have few close neighbours, would fill no vector either way. Transposed, many of
// them lie side by side, as the columns of one matrix.

#include <algorithm>
#include <array>
#include <cstdint>

#include "kernels/cpu/lines.h"
#include "kernels/cpu/shares.h"
#include "kernels/cpu/transposition.h"
#include "kernels/cpu/workspace.h"

namespace opyard::kernels::cpu {

/// For each operand, a dense matrix in its own dtype whose columns are lines.
using SideBySide = std::array<void*, max_operands>;

/// The most columns that those have.
inline constexpr std::int64_t max_side_by_side = 512;

/// Calls `body(matrices, columns)` on threads. The first `results` operands are written and the others read.
/// No line is longer than those of the last. Returns false, having done nothing, unless the lines suit it.
template <class Body>
bool map_short_lines(const Lines& lines, std::size_t results, const Body& body) {
  constexpr std::int64_t block = 16;
  const std::int64_t width = lines.matrix_width();
  if (width == 0 || width >= block) return false;
  const std::int64_t count = lines.operand(0).numel() / (lines.length(0) * width);
  if (count < block) return false;
  const std::size_t operands = lines.operand_count();
  const std::int64_t area = lines.length(operands - 1) * width;
  const std::int64_t most =
      std::max<std::int64_t>(std::min(1024 / area, max_side_by_side / width) / block, 1) * block;
  const Shares shares((count - 1) / most + 1, most * area);
  const std::int64_t room = most * area * std::int64_t{sizeof(double)} + 192;  // In other cache sets.
  const Workspace memory(shares.size() * static_cast<std::int64_t>(operands) * room);
  shares.run([&](std::int64_t share, std::int64_t first, std::int64_t end) {
    SideBySide matrices{};
    for (std::size_t i = 0; i < operands; ++i) matrices[i] = memory.data() + (share * operands + i) * room;
    for (std::int64_t start = first * most; start < std::min(end * most, count); start += most) {
      const std::int64_t size = std::min(most, count - start);
      for (std::size_t i = results; i < operands; ++i) {
        const std::int64_t own = lines.length(i) * width;
        transpose(matrices[i], size, element_at(lines.operand(i), start * own), own, size, own,
                  element_size(lines.operand(i).dtype()));
      }
      body(matrices, size * width);
      for (std::size_t i = 0; i < results; ++i) {
        const std::int64_t own = lines.length(i) * width;
        transpose(element_at(lines.operand(i), start * own), own, matrices[i], size, own, size,
                  element_size(lines.operand(i).dtype()));
      }
    }
  });
  return true;
}

}  // namespace opyard::kernels::cpu
