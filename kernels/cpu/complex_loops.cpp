// The loops of the functors for complex dtypes. They are plain code, for no particular instruction set.

#include <utility>

#include "kernels/cpu/elementwise.h"
#include "kernels/plans/complex_math.h"

namespace opyard::kernels::cpu {
namespace {

// Part by part, which the compiler can turn into vector code.
template <class T>
std::complex<T> load_parts(const T* parts, std::int64_t index) {
  return {parts[2 * index], parts[2 * index + 1]};
}

template <class Answer>
void store_answer(void* out, std::int64_t index, Answer answer) {
  if constexpr (std::is_arithmetic_v<Answer>) {
    static_cast<Answer*>(out)[index] = answer;
  } else {
    store_answer(out, 2 * index, answer.real());
    store_answer(out, 2 * index + 1, answer.imag());
  }
}

template <class Body, class T, std::size_t... Input>
void complex_loop(void* out, const Row* operands, std::int64_t count) {
  const T* const inputs[] = {static_cast<const T*>(operands[Input].data)...};
  const std::int64_t masks[] = {operands[Input].index_mask...};
  if (((masks[Input] != 0) && ...)) {
    // An input that overlaps `out` is the very same elements.
#ifndef __clang__
#pragma GCC ivdep
#endif
    for (std::int64_t i = 0; i < count; ++i)
      store_answer(out, i, Body::apply(load_parts(inputs[Input], i)...));
  } else {
    for (std::int64_t i = 0; i < count; ++i)
      store_answer(out, i, Body::apply(load_parts(inputs[Input], i & masks[Input])...));
  }
}

template <class Body, std::size_t... Input>
RowLoop complex_loop_for(ScalarType dtype, std::index_sequence<Input...> /*inputs*/) {
  return dtype == ScalarType::Complex64 ? complex_loop<Body, float, Input...>
                                        : complex_loop<Body, double, Input...>;
}

}  // namespace

template <class Functor>
RowLoop complex_row_loop(ScalarType dtype) {
  using Body = complex_math::Body<Functor>;
  return complex_loop_for<Body>(dtype, std::make_index_sequence<Body::arity>());
}

// Only the names are wanted, so each body goes to a template that nothing uses.
using complex_math::Real;
#define OPYARD_COMPLEX_FUNCTOR(Name, ...)                              \
  template RowLoop complex_row_loop<functors::Name>(ScalarType dtype); \
  template <class Z>                                                   \
  auto complex_body_of_##Name(__VA_ARGS__)
#include "kernels/plans/complex_functors.inc"

}  // namespace opyard::kernels::cpu
