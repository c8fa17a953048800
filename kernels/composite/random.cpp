#include "kernels/composite/random.h"

#include <limits>

#include <opyard/aten/functions.h>
#include <opyard/tensor/memory.h>

#include "kernels/common/random_rules.h"
#include "kernels/common/refuse.h"
#include "kernels/composite/factories.h"

namespace opyard::kernels::composite {
namespace {

Tensor with_integers(std::string_view op, const Tensor& result, std::int64_t low, std::int64_t high) {
  integers_between(op, low, high, result.dtype());  // So that an error names `op`.
  return opyard::random_(result, low, high);
}

Tensor permutation(Factory factory, std::int64_t n, const std::optional<Generator>& generator) {
  factory.dtype = factory.dtype.value_or(ScalarType::Int64);
  check_permutation(factory.op, n, *factory.dtype);
  Tensor result = factory.make({n});
  if (result.device().type() == DeviceType::Meta) return result;
  if (!result.device().is_cpu()) {
    // A shuffle goes one step at a time, so other devices sort random keys. Two are equal once in 2^64 / n^2.
    const Tensor keys = make_tensor({n}, ScalarType::Int64, result.device());
    opyard::random_(keys, std::numeric_limits<std::int64_t>::min(), std::nullopt, generator);
    return opyard::copy_(result, std::get<1>(opyard::sort(keys)));
  }
  const bool is_direct = result.dtype() == ScalarType::Int64;
  const Tensor shuffled = is_direct ? result : make_tensor({n}, ScalarType::Int64);
  auto* const numbers = shuffled.data<std::int64_t>();
  const RandomStream stream = reserve(generator, n);
  // Fisher and Yates's shuffle: each new number takes a random place, whose owner moves to the end.
  for (std::int64_t i = 0; i < n; ++i) {
    std::int64_t place = 0;
    Integers{0, i}.draw(&place, stream[i]);
    numbers[i] = i;
    std::swap(numbers[i], numbers[place]);
  }
  if (!is_direct) opyard::copy_(result, shuffled);
  return result;
}

void check_probability(std::string_view op, double p) {
  if (!(p >= 0 && p <= 1)) refuse(op, "'p' must be from 0 to 1, not {}", p);
}

}  // namespace

Tensor rand(IntList size, std::optional<ScalarType> dtype, std::optional<Layout> layout,
            std::optional<Device> device, std::optional<bool> pin_memory) {
  return opyard::uniform_(Factory{"aten::rand", dtype, layout, device, pin_memory}.make(size));
}

Tensor rand_like(const Tensor& self, std::optional<ScalarType> dtype, std::optional<Layout> layout,
                 std::optional<Device> device, std::optional<bool> pin_memory,
                 std::optional<MemoryFormat> memory_format) {
  return opyard::uniform_(
      Factory{"aten::rand_like", dtype, layout, device, pin_memory}.like(self, memory_format));
}

Tensor randn(IntList size, std::optional<ScalarType> dtype, std::optional<Layout> layout,
             std::optional<Device> device, std::optional<bool> pin_memory) {
  return opyard::normal_(Factory{"aten::randn", dtype, layout, device, pin_memory}.make(size));
}

Tensor randn_like(const Tensor& self, std::optional<ScalarType> dtype, std::optional<Layout> layout,
                  std::optional<Device> device, std::optional<bool> pin_memory,
                  std::optional<MemoryFormat> memory_format) {
  return opyard::normal_(
      Factory{"aten::randn_like", dtype, layout, device, pin_memory}.like(self, memory_format));
}

Tensor randint(std::int64_t high, IntList size, std::optional<ScalarType> dtype, std::optional<Layout> layout,
               std::optional<Device> device, std::optional<bool> pin_memory) {
  const Factory factory{"aten::randint", dtype.value_or(ScalarType::Int64), layout, device, pin_memory};
  return with_integers(factory.op, factory.make(size), 0, high);
}

Tensor randint_low(std::int64_t low, std::int64_t high, IntList size, std::optional<ScalarType> dtype,
                   std::optional<Layout> layout, std::optional<Device> device,
                   std::optional<bool> pin_memory) {
  const Factory factory{"aten::randint.low", dtype.value_or(ScalarType::Int64), layout, device, pin_memory};
  return with_integers(factory.op, factory.make(size), low, high);
}

Tensor randint_like(const Tensor& self, std::int64_t high, std::optional<ScalarType> dtype,
                    std::optional<Layout> layout, std::optional<Device> device,
                    std::optional<bool> pin_memory, std::optional<MemoryFormat> memory_format) {
  const Factory factory{"aten::randint_like", dtype, layout, device, pin_memory};
  return with_integers(factory.op, factory.like(self, memory_format), 0, high);
}

Tensor randint_like_low(const Tensor& self, std::int64_t low, std::int64_t high,
                        std::optional<ScalarType> dtype, std::optional<Layout> layout,
                        std::optional<Device> device, std::optional<bool> pin_memory,
                        std::optional<MemoryFormat> memory_format) {
  const Factory factory{"aten::randint_like.low_dtype", dtype, layout, device, pin_memory};
  return with_integers(factory.op, factory.like(self, memory_format), low, high);
}

Tensor randperm(std::int64_t n, std::optional<ScalarType> dtype, std::optional<Layout> layout,
                std::optional<Device> device, std::optional<bool> pin_memory) {
  return permutation({"aten::randperm", dtype, layout, device, pin_memory}, n, std::nullopt);
}

Tensor randperm_from(std::int64_t n, const std::optional<Generator>& generator,
                     std::optional<ScalarType> dtype, std::optional<Layout> layout,
                     std::optional<Device> device, std::optional<bool> pin_memory) {
  return permutation({"aten::randperm.generator", dtype, layout, device, pin_memory}, n, generator);
}

Tensor dropout(const Tensor& input, double p, bool train) {
  check_probability("aten::dropout", p);
  if (!train || p == 0 || input.numel() == 0) return input;
  // False keeps every dtype, where 0 would promote bool.
  return p == 1 ? opyard::mul(input, false) : std::get<0>(opyard::native_dropout(input, p, true));
}

std::tuple<Tensor, Tensor> native_dropout(const Tensor& input, double p, std::optional<bool> train) {
  constexpr std::string_view op = "aten::native_dropout";
  // As in PyTorch, an empty mask has the dtype of the input.
  if (input.numel() == 0) return {opyard::clone(input), opyard::clone(input)};
  if (!train.value_or(true)) {
    return {opyard::clone(input), opyard::ones_like(input, {.dtype = ScalarType::Bool})};
  }
  check_probability(op, p);
  if (!is_floating_point(input.dtype())) {
    refuse(op, "'input' must be floating point, not {}", to_string(input.dtype()));
  }
  // A half dtype has too few fractions to honour a small probability.
  Tensor kept = opyard::ge(opyard::rand_like(input, {.dtype = ScalarType::Float32}), p);
  return {opyard::mul(opyard::mul(input, kept), p == 1 ? 0 : 1 / (1 - p)), kept};
}

}  // namespace opyard::kernels::composite
