// The loops of the functors that go one element at a time. Vectors would not help them, so each is compiled
// once, and not for every instruction set.

#include "kernels/plans/special.h"

#include <utility>

#include "kernels/cpu/elementwise.h"

namespace opyard::kernels::cpu {
namespace {

template <class Functor, class T, std::size_t... Input>
void element_loop(void* out, const Row* operands, std::int64_t count, std::int64_t rows,
                  std::int64_t out_step) {
  const std::int64_t masks[] = {operands[Input].index_mask...};
  for (std::int64_t row = 0; row < rows; ++row) {
    const T* const inputs[] = {static_cast<const T*>(operands[Input].at_row(row))...};
    T* const results = reinterpret_cast<T*>(static_cast<std::byte*>(out) + row * out_step);
    for (std::int64_t i = 0; i < count; ++i)
      results[i] =
          static_cast<T>(Functor::template apply<ScalarMath<T>, T>(inputs[Input][i & masks[Input]]...));
  }
}

template <class Functor, std::size_t... Input>
RowLoop element_loop_for(ScalarType dtype, std::index_sequence<Input...> /*inputs*/) {
  return visit_dtype(dtype, []<class T>() -> RowLoop {
    if constexpr (Functor::traits.has(trait_of(dtype_of<T>))) {
      return {element_loop<Functor, Computed<T>, Input...>, dtype_of<Computed<T>>};
    } else {
      return {};
    }
  });
}

}  // namespace

// Only the names are wanted, so each body goes to a template that nothing uses.
#undef OPYARD_FUNCTOR
#define OPYARD_FUNCTOR(Name, its_traits, ...)                                                          \
  template <>                                                                                          \
  RowLoop row_loop<functors::Name>(ScalarType dtype) {                                                 \
    return element_loop_for<functors::Name>(dtype, std::make_index_sequence<functors::Name::arity>()); \
  }                                                                                                    \
  template <class M, class V>                                                                          \
  auto body_of_##Name(__VA_ARGS__)
#include "kernels/plans/special_functors.inc"

}  // namespace opyard::kernels::cpu
