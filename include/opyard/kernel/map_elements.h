#pragma once

// An element-wise kernel for the CPU in one call.

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include <opyard/kernel/element.h>
#include <opyard/kernel/loop_plan.h>

namespace opyard {
namespace detail {

/// Elements at even steps in each operand, of which the result is the first.
struct ElementRun {
  void* data[max_operands];
  PerOperand strides;
  std::int64_t count;
};

OPYARD_API void for_each_run(const Tensor& out, TensorList inputs, std::span<const ScalarType> dtypes,
                             const void* function, void (*loop)(const void* function, const ElementRun& run));

template <class Function, class Out, class... In, std::size_t... I>
void map_run(const Function& function, const ElementRun run, std::index_sequence<I...> /*inputs*/) {
  const auto result = [&](std::int64_t i, const PerOperand& strides) {
    return element_cast<Out>(function(element_cast<Computed<In>>(
        load_element(static_cast<const In*>(run.data[I + 1]) + i * strides[I + 1]))...));
  };
  Out* const out = static_cast<Out*>(run.data[0]);
  std::int64_t i = 0;
  if (run.strides[0] == 1 && ((run.strides[I + 1] == 1) && ...)) {
    // Compilers vectorise a loop of a fixed length into a local array even at -O2.
    for (constexpr std::int64_t block = 16; i + block <= run.count; i += block) {
      Out results[block];
      for (std::int64_t j = 0; j < block; ++j) results[j] = result(i + j, {1, 1, 1, 1});
      for (std::int64_t j = 0; j < block; ++j) out[i + j] = results[j];
    }
  }
  for (; i < run.count; ++i) out[i * run.strides[0]] = result(i, run.strides);
}

}  // namespace detail

/// Sets each element of `out` to `function` of the elements of one to three inputs, on threads:
/// `map_elements<T, T, T>(out, {x, y}, [](auto a, auto b) { return a + b; })`. The types are those of `out`
/// and of each input, and `function` is given their Computed types. The tensors may have any strides, and the
/// inputs broadcast to `out`. Throws ArgumentError, before it writes, if a dtype or a shape does not fit, or
/// if `out` overlaps an input without being the same elements.
template <class Out, class... In, class Function>
  requires(sizeof...(In) < max_operands)
void map_elements(const Tensor& out, const Tensor (&inputs)[sizeof...(In)], const Function& function) {
  static constexpr ScalarType types[] = {dtype_of<Out>, dtype_of<In>...};
  detail::for_each_run(out, std::span(inputs), types, &function,
                       [](const void* erased, const detail::ElementRun& run) {
                         detail::map_run<Function, Out, In...>(*static_cast<const Function*>(erased), run,
                                                               std::index_sequence_for<In...>());
                       });
}

}  // namespace opyard
