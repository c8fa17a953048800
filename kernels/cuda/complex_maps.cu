// The kernels of the functors for complex dtypes.

#include <cstring>
#include <utility>

#include "kernels/cuda/device/launch.h"
#include "kernels/cuda/elementwise.h"
#include "kernels/plans/complex_math.h"

namespace opyard::kernels::cuda {

/// Each thread computes one pack, an element at a time.
template <class Body, class T>
struct ComplexMap {
  using Z = complex_math::complex<T>;
  static constexpr std::size_t operands = std::min(Body::arity + 1, max_operands);

  MapArguments call;

  __device__ void operator()() const {
    const std::int64_t index = thread_in_grid();
    if (index >= call.walk.size()) return;
    const Place at = call.walk.at<operands>(index);
#pragma unroll 1
    for (int i = 0; i < at.count; ++i) compute(at, i, std::make_index_sequence<Body::arity>());
  }

 private:
  template <std::size_t... Indices>
  __device__ void compute(const Place& at, int i, std::index_sequence<Indices...> /*indices*/) const {
    auto answer = Body::apply(load<Indices>(at, i)...);
    static_cast<decltype(answer)*>(call.out)[at.offsets[0] + i * call.walk.step(0)] = answer;
  }

  template <std::size_t Index>
  __device__ Z load(const Place& at, int i) const {
    const MapInput& input = call.inputs[Index];
    if constexpr (Index + 1 < operands) {
      if (input.kind == MapInput::Kind::Elements)
        return static_cast<const Z*>(input.data)[at.offsets[Index + 1] + i * call.walk.step(Index + 1)];
    }
    T parts[2];
    memcpy(parts, input.constant, sizeof(parts));
    return {parts[0], parts[1]};
  }
};

template <class Body, class T>
void launch_complex_map(const MapArguments& arguments) {
  launch(parts_for(arguments.walk.size(), block_threads), ComplexMap<Body, T>{arguments});
}

template <class Functor>
MapLauncher complex_map_launcher(ScalarType dtype) {
  using Body = complex_math::Body<Functor>;
  return dtype == ScalarType::Complex64 ? launch_complex_map<Body, float> : launch_complex_map<Body, double>;
}

// Only the names are wanted, so each body goes to a template that nothing uses.
using complex_math::Real;
#define OPYARD_COMPLEX_FUNCTOR(Name, ...)                                      \
  template MapLauncher complex_map_launcher<functors::Name>(ScalarType dtype); \
  template <class Z>                                                           \
  auto complex_body_of_##Name(__VA_ARGS__)
#include "kernels/plans/complex_functors.inc"

}  // namespace opyard::kernels::cuda
