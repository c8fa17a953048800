#include "kernels/cpu/sum_loops.h"

#include "kernels/common/scalar_math.h"
#include "kernels/cpu/patch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/sum_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#include "kernels/cpu/vector_math.inc"

template <class Total, class T>
HWY_INLINE auto load(const T* from) {
  if constexpr (std::same_as<T, Total>) {
    return VectorMath<Total>::load(from);
  } else {
    return VectorMath<Total>::load_widened(from);
  }
}

/// The sum of four vectors that lie `step` apart. Only its last addition has to wait for a running total.
template <class Total, class T>
HWY_INLINE auto load_four(const T* from, std::int64_t step) {
  using M = VectorMath<Total>;
  return M::add(M::add(load<Total>(from), load<Total>(from + step)),
                M::add(load<Total>(from + 2 * step), load<Total>(from + 3 * step)));
}

template <class Total, class T>
Total sum_all(const Patch& patch, std::int64_t rows, std::int64_t columns) {
  using M = VectorMath<Total>;
  const std::int64_t lanes = M::lanes();
  auto total = M::zero();
  Total rest = 0;
  for (std::int64_t row = 0; row < rows; ++row) {
    const T* const data = static_cast<const T*>(patch.data) + row * patch.row_stride;
    std::int64_t i = 0;
    for (; i + 4 * lanes <= columns; i += 4 * lanes) total = M::add(total, load_four<Total>(data + i, lanes));
    for (; i + lanes <= columns; i += lanes) total = M::add(total, load<Total>(data + i));
    for (; i < columns; ++i) rest = ScalarMath<Total>::add(rest, data[i]);
  }
  return ScalarMath<Total>::add(M::total(total), rest);
}

template <class Total, class T>
void sum_columns(Total* totals, const Patch& patch, std::int64_t rows, std::int64_t columns) {
  using M = VectorMath<Total>;
  const std::int64_t lanes = M::lanes();
  const std::int64_t step = patch.row_stride;
  const T* const data = static_cast<const T*>(patch.data);
  std::int64_t i = 0;
  for (; i + lanes <= columns; i += lanes) {
    auto total = M::load(totals + i);
    std::int64_t row = 0;
    for (; row + 4 <= rows; row += 4) total = M::add(total, load_four<Total>(data + row * step + i, step));
    for (; row < rows; ++row) total = M::add(total, load<Total>(data + row * step + i));
    M::store(totals + i, total);
  }
  for (; i < columns; ++i) {
    Total total = totals[i];
    for (std::int64_t row = 0; row < rows; ++row) total = ScalarMath<Total>::add(total, data[row * step + i]);
    totals[i] = total;
  }
}

template <class Total, class T>
constexpr SumLoops<Total> loops{sum_all<Total, T>, sum_columns<Total, T>};

const SumLoops<std::int64_t>* int64_loops() { return &loops<std::int64_t, std::int64_t>; }
const SumLoops<double>* float32_loops() { return &loops<double, float>; }
const SumLoops<double>* float64_loops() { return &loops<double, double>; }

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(int64_loops);
HWY_EXPORT(float32_loops);
HWY_EXPORT(float64_loops);

const SumLoops<std::int64_t>& int64_sum_loops() { return *HWY_DYNAMIC_DISPATCH(int64_loops)(); }
const SumLoops<double>& float32_sum_loops() { return *HWY_DYNAMIC_DISPATCH(float32_loops)(); }
const SumLoops<double>& float64_sum_loops() { return *HWY_DYNAMIC_DISPATCH(float64_loops)(); }

}  // namespace opyard::kernels::cpu
#endif
