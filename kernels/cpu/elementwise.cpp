#include "kernels/cpu/elementwise.h"

#include <cstring>

#include "kernels/cpu/cpu.h"
#include "kernels/plans/meta.h"

namespace opyard::kernels::cpu {

void check_divisor(std::string_view op, const Result& out, const Operand& divisor) {
  if (is_floating_point(out.promoted) || out.tensor.numel() == 0) return;
  const Result zeros = broadcast_result(functors::LogicalNot::rule, {&divisor, 1}, out.promoted);
  map(row_loop<functors::LogicalNot>(out.promoted), zeros, {divisor}, /*exact_scalars=*/false);
  if (std::memchr(zeros.tensor.raw_data(), 1, zeros.tensor.numel()) != nullptr) {
    refuse_zero_divisor(op, divisor.name, out.promoted);
  }
}

Tensor clone(const Tensor& self, std::optional<MemoryFormat> memory_format) {
  Tensor out = meta::clone(self, memory_format);
  copy_converting(out, self);
  return out;
}

}  // namespace opyard::kernels::cpu
