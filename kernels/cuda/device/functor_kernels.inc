// Compiles a kernel for each functor of the file OPYARD_FUNCTORS and each dtype, and defines `map_launcher` for
// it. It is the whole of a source file.

#include <cstring>
#include <utility>

#include "kernels/cuda/device/launch.h"
#include "kernels/cuda/device/packs.h"
#include "kernels/cuda/elementwise.h"

namespace opyard::kernels::cuda {

/// Each thread computes one pack.
template <class Functor, class T>
struct Map {
  using Number = Computed<T>;
  using Answer = std::conditional_t<Functor::traits.has(traits::gives_bool), bool, T>;
  static constexpr int width = full_width<T>;
  static constexpr std::size_t operands = std::min(Functor::arity + 1, max_operands);
  static constexpr bool may_fault = Functor::traits.has(traits::divides) && std::integral<T>;

  MapArguments call;

  __device__ void operator()() const {
    if (const std::int64_t index = thread_in_grid(); index < call.walk.size()) {
      compute(call.walk.at<operands>(index), std::make_index_sequence<Functor::arity>());
    }
  }

 private:
  template <std::size_t... Indices>
  __device__ void compute(const Place& at, std::index_sequence<Indices...> /*indices*/) const {
    const Pack<Number, width> inputs[] = {load<Indices>(at)...};
    Pack<Answer, width> answers;
    [[maybe_unused]] bool has_zero_divisor = false;
#pragma unroll
    for (int i = 0; i < width; ++i) {
      answers[i] =
          convert<Answer>(Functor::template apply<ScalarMath<Number>, Number>(inputs[Indices][i]...));
      if constexpr (may_fault) has_zero_divisor |= inputs[1][i] == 0;
    }
    answers.store(static_cast<Answer*>(call.out) + at.offsets[0], call.walk.step(0), at.count);
    if constexpr (may_fault) {
      if (has_zero_divisor) report(call.zero_divisor, 0);
    }
  }

  template <std::size_t Index>
  __device__ Pack<Number, width> load(const Place& at) const {
    const MapInput& input = call.inputs[Index];
    if constexpr (Index + 1 < operands) {
      using Stored = std::conditional_t<Functor::traits.has(traits::has_condition) && Index == 0, std::uint8_t, T>;
      if (input.kind == MapInput::Kind::Elements) {
        const Stored* const first = static_cast<const Stored*>(input.data) + at.offsets[Index + 1];
        return Pack<Stored, width>::load(first, call.walk.step(Index + 1), at.count).template as<Number>();
      }
    }
    Number number;
    memcpy(&number, input.constant, sizeof(Number));
    if (Half<T> && input.kind == MapInput::Kind::Single) number = *static_cast<const Number*>(input.data);
    return Pack<Number, width>::all(number);
  }
};

template <class Functor, class T>
void launch_map(const MapArguments& arguments) {
  launch(parts_for(arguments.walk.size(), block_threads), Map<Functor, T>{arguments});
}

template <class Functor>
MapLauncher map_launcher(ScalarType dtype) {
  return visit_dtype(dtype, [&]<class T>() -> MapLauncher {
    if constexpr (Functor::traits.has(trait_of(dtype_of<T>))) {
      return launch_map<Functor, T>;
    } else {
      return nullptr;
    }
  });
}

// Only the names are wanted, so each body goes to a template that nothing uses.
#undef OPYARD_FUNCTOR
#define OPYARD_FUNCTOR(Name, its_traits, ...)                          \
  template MapLauncher map_launcher<functors::Name>(ScalarType dtype); \
  template <class M, class V>                                          \
  auto body_of_##Name(__VA_ARGS__)
#include OPYARD_FUNCTORS

}  // namespace opyard::kernels::cuda
