// The loops of the functors for complex dtypes. They are plain code, which the compiler turns into vectors
// where it can.

#include <algorithm>
#include <utility>

#include "kernels/cpu/complex_exponentials.h"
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

/// Where an operand starts in that row. A constant is written `count` times to `room`.
template <class T>
[[gnu::noinline]] const T* start_of(const Row& operand, std::int64_t row, T* room, std::int64_t count) {
  const T* const first = static_cast<const T*>(operand.at_row(row));
  if (operand.index_mask != 0) return first;
  const std::complex<T> constant = load_parts(first, 0);
  for (std::int64_t i = 0; i < count; ++i) store_answer(room, i, constant);
  return room;
}

template <class Body, class T, std::size_t... Input>
[[gnu::always_inline]] inline void complex_loop(void* out, const Row* operands, std::int64_t count,
                                                std::int64_t rows, std::int64_t out_step) {
  // A constant is repeated for a piece of the row, so that one loop with no masks serves every call.
  constexpr std::int64_t piece = 64;
  T constants[sizeof...(Input)][2 * piece];
  for (std::int64_t row = 0; row < rows; ++row) {
    const T* inputs[] = {start_of(operands[Input], row, constants[Input], std::min(count, piece))...};
    const std::int64_t steps[] = {(2 * piece & operands[Input].index_mask)...};
    void* const results = static_cast<std::byte*>(out) + row * out_step;
    const std::int64_t most = ((steps[Input] != 0) && ...) ? count : piece;
    for (std::int64_t first = 0; first < count; first += most) {
      const std::int64_t length = std::min(most, count - first);
      // An input that overlaps `out` is the very same elements.
#ifndef __clang__
#pragma GCC ivdep
#endif
      for (std::int64_t i = 0; i < length; ++i)
        store_answer(results, first + i, Body::apply(load_parts(inputs[Input], i)...));
      ((inputs[Input] += steps[Input]), ...);
    }
  }
}

template <class Body, class T, std::size_t... Input>
void narrow_loop(void* out, const Row* operands, std::int64_t count, std::int64_t rows,
                 std::int64_t out_step) {
  complex_loop<Body, T, Input...>(out, operands, count, rows, out_step);
}

#ifdef __x86_64__
/// It has no fused multiply-add, which GCC would put into a complex product whatever it is told.
template <class Body, class T, std::size_t... Input>
[[gnu::target("avx2"), gnu::flatten]] void wide_loop(void* out, const Row* operands, std::int64_t count,
                                                     std::int64_t rows, std::int64_t out_step) {
  complex_loop<Body, T, Input...>(out, operands, count, rows, out_step);
}
#endif

template <class Functor, class T>
void separable_loop(void* out, const Row* operands, std::int64_t count, std::int64_t rows,
                    std::int64_t out_step) {
  constexpr std::int64_t piece = 256;
  T constant[2 * piece];
  for (std::int64_t row = 0; row < rows; ++row) {
    const auto* const inputs =
        reinterpret_cast<const std::complex<T>*>(start_of(*operands, row, constant, std::min(count, piece)));
    auto* const results = reinterpret_cast<std::complex<T>*>(static_cast<std::byte*>(out) + row * out_step);
    for (std::int64_t first = 0; first < count; first += piece) {
      apply_separable<Functor, piece>(results + first, inputs + (first & operands->index_mask),
                                      std::min(piece, count - first));
    }
  }
}

template <class Functor, class... Listed>
constexpr bool is_one_of = (std::same_as<Functor, Listed> || ...);

template <class Functor, class T, std::size_t... Input>
RowLoop::Function complex_loop_for(std::index_sequence<Input...> /*inputs*/) {
  using Body = complex_math::Body<Functor>;
  if constexpr (requires { typename Separable<Functor>::Even; }) {
    return separable_loop<Functor, T>;
  } else {
#ifdef __x86_64__
    // Those that call no function.
    if constexpr (is_one_of<Functor, functors::Add, functors::Sub, functors::AddScaled, functors::Mul,
                            functors::Div, functors::Cube, functors::Reciprocal, functors::InverseSquare,
                            functors::Abs, functors::Addcmul, functors::Addcdiv, functors::Lerp,
                            functors::SigmoidBackward, functors::TanhBackward>) {
      if (__builtin_cpu_supports("avx2")) return wide_loop<Body, T, Input...>;
    }
#endif
    return narrow_loop<Body, T, Input...>;
  }
}

}  // namespace

template <class Functor>
RowLoop complex_row_loop(ScalarType dtype) {
  constexpr auto inputs = std::make_index_sequence<complex_math::Body<Functor>::arity>();
  return {dtype == ScalarType::Complex64 ? complex_loop_for<Functor, float>(inputs)
                                         : complex_loop_for<Functor, double>(inputs),
          dtype};
}

// Only the names are wanted, so each body goes to a template that nothing uses.
using complex_math::Real;
#define OPYARD_COMPLEX_FUNCTOR(Name, ...)                              \
  template RowLoop complex_row_loop<functors::Name>(ScalarType dtype); \
  template <class Z>                                                   \
  auto complex_body_of_##Name(__VA_ARGS__)
#include "kernels/plans/complex_functors.inc"

}  // namespace opyard::kernels::cpu
