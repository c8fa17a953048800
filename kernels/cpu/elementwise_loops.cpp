#include "kernels/cpu/elementwise_loops.h"

#include <utility>

#include "kernels/common/scalar_math.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/elementwise_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#include "kernels/common/functors.inc"
#include "kernels/cpu/vector_math.inc"

template <template <class...> class Functor, class T, class... Rows>
HWY_INLINE void apply(T* out, const void* constant, std::int64_t count, const Rows*... rows) {
  using Vectors = VectorMath<T>;
  const Functor<Vectors> on_vectors;
  const Functor<ScalarMath<T>> on_scalars;
  const std::int64_t lanes = Vectors::lanes();
  std::int64_t i = 0;
  if constexpr (std::invocable<decltype(on_scalars), Rows...>) {
    for (; i + lanes <= count; i += lanes) Vectors::store(out + i, on_vectors(Vectors::load(rows + i)...));
    for (; i < count; ++i) out[i] = on_scalars(rows[i]...);
  } else {
    const T last = *static_cast<const T*>(constant);
    for (; i + lanes <= count; i += lanes) {
      Vectors::store(out + i, on_vectors(Vectors::load(rows + i)..., Vectors::splat(last)));
    }
    for (; i < count; ++i) out[i] = on_scalars(rows[i]..., last);
  }
}

template <template <class...> class Functor, class T, std::size_t... Input>
void row_loop(void* out, const void* const* inputs, const void* constant, std::int64_t count) {
  apply<Functor>(static_cast<T*>(out), constant, count, static_cast<const T*>(inputs[Input])...);
}

/// The loops that pass these inputs to the functor, and then the constant if it takes more.
template <template <class...> class Functor, std::size_t... Input>
constexpr RowLoops loops_of() {
  using enum ScalarType;
  RowLoops loops{};
  for (const ScalarType dtype :
       {Bool, UInt8, Int8, Int16, Int32, Int64, Float16, BFloat16, Float32, Float64}) {
    loops[static_cast<std::size_t>(dtype)] =
        visit_dtype(dtype, []<class T>() -> RowLoop { return row_loop<Functor, Computed<T>, Input...>; });
  }
  return loops;
}

const ElementwiseLoops* target_loops() {
  static constexpr ElementwiseLoops loops{
      .add = loops_of<Sum, 0, 1>(),
      .add_constant = loops_of<Sum, 0>(),
      .add_scaled = loops_of<ScaledSum, 0, 1>(),
      .mul = loops_of<Product, 0, 1>(),
      .mul_constant = loops_of<Product, 0>(),
      .relu = loops_of<Relu, 0>(),
  };
  return &loops;
}

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(target_loops);

const ElementwiseLoops& elementwise_loops() { return *HWY_DYNAMIC_DISPATCH(target_loops)(); }

}  // namespace opyard::kernels::cpu
#endif
