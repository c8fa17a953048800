// Compiles a loop for each functor of the file OPYARD_FUNCTORS, for each type that it computes in and each
// instruction set, and defines `row_loop` for it. It is the whole of a source file.

#include <algorithm>
#include <utility>

#include "kernels/cpu/elementwise.h"
#include "kernels/cpu/patch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/functor_loops.inc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

#include "kernels/cpu/vector_math.inc"
// Second, since it builds on VectorMath.
#include "kernels/cpu/vector_functions.inc"

namespace {

template <class M, bool gives_bool, class T, class V>
HWY_INLINE void store(T* to, V result) {
  if constexpr (gives_bool) {
    M::store_conditions(to, result);
  } else {
    M::store(to, result);
  }
}

// Every element goes through the vector code, so that a result does not depend on its position.
template <class Functor, class T, std::size_t... Input>
HWY_FLATTEN void loop(void* out, const Row* operands, std::int64_t count) {
  using M = VectorFunctions<T>;
  constexpr bool gives_bool = Functor::traits.has(traits::gives_bool);
  auto* const results = static_cast<std::conditional_t<gives_bool, bool, T>*>(out);
  // Field by field: loading a whole Row that was just stored in parts would stall.
  const T* inputs[] = {static_cast<const T*>(operands[Input].data)...};
  const std::int64_t masks[] = {operands[Input].index_mask...};
  const std::int64_t lanes = M::lanes();
  if (count < lanes) {
    for (std::int64_t i = 0; i < count; ++i) {
      const auto result =
          Functor::template apply<M>(M::splat(load_element(inputs[Input] + (i & masks[Input])))...);
      if constexpr (gives_bool) {
        results[i] = M::any(result);
      } else {
        results[i] = M::first(result);
      }
    }
    return;
  }
  // The last vector may overlap the one before it, so it is read before anything is written.
  const std::int64_t last = count - lanes;
  const auto tail = Functor::template apply<M>(M::load(inputs[Input] + (last & masks[Input]))...);
  const std::int64_t steps[] = {(lanes & masks[Input])...};
  const auto advance = [&](std::int64_t i) HWY_ATTR {
    store<M, gives_bool>(results + i, Functor::template apply<M>(M::load(inputs[Input])...));
    ((inputs[Input] += steps[Input]), ...);
  };
  std::int64_t i = 0;
  // In float32 arithmetic the loop costs as much as the work. Unrolling the rest would only slow the build.
  if constexpr (std::same_as<T, float> && Functor::arity == 2 && !gives_bool) {
    for (; i + 3 * lanes < last; i += 4 * lanes) {
#pragma GCC unroll 4
      for (int j = 0; j < 4; ++j) advance(i + j * lanes);
    }
  }
  for (; i < last; i += lanes) advance(i);
  store<M, gives_bool>(results + last, tail);
}

template <class Functor, class T, std::size_t... Input>
constexpr RowLoop loop_if_taken(std::index_sequence<Input...> /*inputs*/) {
  if constexpr (Functor::traits.has(trait_of(dtype_of<T>))) {
    return loop<Functor, T, Input...>;
  } else {
    return nullptr;
  }
}

template <class Functor>
struct LoopOfType {
  template <class T>
  RowLoop operator()() const {
    return loop_if_taken<Functor, Computed<T>>(std::make_index_sequence<Functor::arity>());
  }
};

template <class Functor>
RowLoop loop_for(ScalarType dtype) {
  return visit_dtype(dtype, LoopOfType<Functor>());
}

}  // namespace

#undef OPYARD_FUNCTOR
#undef OPYARD_LIBRARY_FUNCTOR
#define OPYARD_LIBRARY_FUNCTOR(Name, function, ulp, ...) \
  OPYARD_SLEEF(function, ulp, OPYARD_RAW)           \
  OPYARD_FUNCTOR(Name, traits::as_floats, V x) { return sleef_##function<typename M::Lane>(x); }
#define OPYARD_FUNCTOR(Name, ...)                                                    \
  struct Name;                                                                       \
  static RowLoop loop_for_##Name(ScalarType dtype) { return loop_for<Name>(dtype); } \
  OPYARD_DECLARE_FUNCTOR(Name, __VA_ARGS__)
#include OPYARD_FUNCTORS

}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

/// Chooses among the instruction sets of a functor's loops.
template <class Functor>
struct Targets;

template <class Functor>
RowLoop row_loop(ScalarType dtype) {
  return Targets<Functor>::loop_for(dtype);
}

// This time only the names are wanted, so each body goes to a template that nothing uses.
#undef OPYARD_FUNCTOR
#undef OPYARD_LIBRARY_FUNCTOR
#define OPYARD_LIBRARY_FUNCTOR(Name, function, ulp, ...) \
  OPYARD_FUNCTOR(Name, traits::as_floats, V x) { return x; }
#define OPYARD_FUNCTOR(Name, its_traits, ...)                                                          \
  HWY_EXPORT(loop_for_##Name);                                                                         \
  template <>                                                                                          \
  struct Targets<functors::Name> {                                                                     \
    static RowLoop loop_for(ScalarType dtype) { return HWY_DYNAMIC_DISPATCH(loop_for_##Name)(dtype); } \
  };                                                                                                   \
  template RowLoop row_loop<functors::Name>(ScalarType dtype);                                         \
  template <class M, class V>                                                                          \
  auto body_of_##Name(__VA_ARGS__)
#include OPYARD_FUNCTORS

}  // namespace opyard::kernels::cpu
#endif
