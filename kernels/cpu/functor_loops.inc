// Compiles a loop for each functor of the file OPYARD_FUNCTORS, for each type that it computes in and each
// instruction set, and defines `row_loop` for it. It is the whole of a source file, which may list some of the
// functors as OPYARD_LIGHT_FUNCTORS and OPYARD_EXACT_FUNCTORS. See `Work`.

#ifndef OPYARD_LIGHT_FUNCTORS
#define OPYARD_LIGHT_FUNCTORS
#endif
#ifndef OPYARD_EXACT_FUNCTORS
#define OPYARD_EXACT_FUNCTORS
#endif

#include <algorithm>
#include <tuple>
#include <utility>

#include "kernels/cpu/elementwise.h"
#include "kernels/cpu/patch.h"

namespace opyard::kernels::functors {
using LightFunctors = std::tuple<OPYARD_LIGHT_FUNCTORS>;
using ExactFunctors = std::tuple<OPYARD_EXACT_FUNCTORS>;
}  // namespace opyard::kernels::functors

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
#include "kernels/cpu/widened_loads.inc"

namespace {

#include "kernels/cpu/row_loops.inc"

template <class Functor, class... Listed>
constexpr bool is_among(const std::tuple<Listed...>* /*list*/) {
  return (std::same_as<Functor, Listed> || ...);
}

template <class Functor>
constexpr Work work_of = is_among<Functor>(static_cast<functors::ExactFunctors*>(nullptr))   ? Work::Exact
                         : is_among<Functor>(static_cast<functors::LightFunctors*>(nullptr)) ? Work::Light
                                                                                             : Work::Heavy;

template <class Functor, Work work, class T, std::size_t... Input>
constexpr RowLoop loop_if_taken(std::index_sequence<Input...> /*inputs*/) {
  if constexpr (Functor::traits.has(trait_of(dtype_of<T>))) {
    return {RowLoopOf<Functor, work, T, Input...>::run, dtype_of<T>};
  } else {
    return {};
  }
}

template <class Functor, Work work>
struct LoopOfType {
  template <class T>
  RowLoop operator()() const {
    using Read = std::conditional_t<is_wide_target && work != Work::Heavy, T, Computed<T>>;
    return loop_if_taken<Functor, work, Read>(std::make_index_sequence<Functor::arity>());
  }
};

template <class Functor, Work work>
RowLoop loop_for(ScalarType dtype) {
  return visit_dtype(dtype, LoopOfType<Functor, work>());
}

}  // namespace

#undef OPYARD_FUNCTOR
#undef OPYARD_LIBRARY_FUNCTOR
#define OPYARD_LIBRARY_FUNCTOR(Name, function, ulp, ...)                                       \
  OPYARD_SLEEF(function, ulp, OPYARD_RAW)                                                      \
  OPYARD_FUNCTOR(Name, traits::as_floats, V x) {                                               \
    OPYARD_RETURN_OWN_OR(sleef_##function<typename M::Lane>(x), typename M::Lane, function(x)) \
  }
#define OPYARD_FUNCTOR(Name, ...)                              \
  struct Name;                                                 \
  static RowLoop loop_for_##Name(ScalarType dtype) {           \
    return loop_for<Name, work_of<functors::Name>>(dtype);     \
  }                                                            \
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
