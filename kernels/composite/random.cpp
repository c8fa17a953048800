// Random tensors and dropout, for every backend that has `uniform_`, `normal_` and `random_.from`.

#include <algorithm>
#include <limits>

#include <aten/kernels/random.h>
#include <opyard/aten/ops/_to_copy.h>
#include <opyard/aten/ops/all.h>
#include <opyard/aten/ops/amax.h>
#include <opyard/aten/ops/amin.h>
#include <opyard/aten/ops/clone.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/cumsum.h>
#include <opyard/aten/ops/detach.h>
#include <opyard/aten/ops/div.h>
#include <opyard/aten/ops/ge.h>
#include <opyard/aten/ops/gt.h>
#include <opyard/aten/ops/item.h>
#include <opyard/aten/ops/log.h>
#include <opyard/aten/ops/logical_and.h>
#include <opyard/aten/ops/lt.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/native_dropout.h>
#include <opyard/aten/ops/neg.h>
#include <opyard/aten/ops/normal.h>
#include <opyard/aten/ops/ones_like.h>
#include <opyard/aten/ops/rand_like.h>
#include <opyard/aten/ops/random.h>
#include <opyard/aten/ops/round.h>
#include <opyard/aten/ops/searchsorted.h>
#include <opyard/aten/ops/slice.h>
#include <opyard/aten/ops/sort.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/topk.h>
#include <opyard/aten/ops/uniform.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/dims.h>
#include <opyard/tensor/memory.h>

#include "kernels/cpu/philox_loops.h"
#include "kernels/plans/factories.h"
#include "kernels/plans/random.h"

namespace opyard::kernels::composite {
namespace {

/// As in PyTorch, an empty result may have any standard dtype.
Tensor with_normals(const Tensor& result, const std::optional<Generator>& generator = {}) {
  const bool has_no_floats =
      result.numel() == 0 && (dtypes::integral | ScalarType::Bool).contains(result.dtype());
  return has_no_floats ? result : opyard::normal_(result, 0, 1, generator);
}

Tensor permutation(Factory factory, std::int64_t n, const std::optional<Generator>& generator) {
  factory.dtype = factory.dtype.value_or(ScalarType::Int64);
  check_permutation(n, *factory.dtype);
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
  const RandomStream stream = reserve(generator, (n + 1) / 2);
  // Fisher and Yates's shuffle: each new number takes a random place, whose owner moves to the end.
  constexpr std::int64_t batch = 768;
  for (std::int64_t first = 0; first < n; first += batch) {
    const std::int64_t count = std::min(batch, n - first);
    RandomBlock blocks[batch / 2];
    cpu::fill_blocks(blocks, stream, first / 2, (count + 1) / 2);
    for (std::int64_t i = first; i < first + count; ++i) {
      const std::uint64_t bits = blocks[(i - first) / 2].half(static_cast<int>(i % 2));
      numbers[i] = i;
      std::swap(numbers[i], numbers[FewIntegers{0, static_cast<std::uint64_t>(i + 1)}.from_bits(bits)]);
    }
  }
  if (!is_direct) opyard::copy_(result, shuffled);
  return result;
}

}  // namespace

Tensor rand(IntList size, std::optional<ScalarType> dtype, std::optional<Layout> layout,
            std::optional<Device> device, std::optional<bool> pin_memory) {
  return opyard::uniform_(Factory{dtype, layout, device, pin_memory}.make(size));
}

Tensor rand_like(const Tensor& self, std::optional<ScalarType> dtype, std::optional<Layout> layout,
                 std::optional<Device> device, std::optional<bool> pin_memory,
                 std::optional<MemoryFormat> memory_format) {
  return opyard::uniform_(Factory{dtype, layout, device, pin_memory}.like(self, memory_format));
}

Tensor randn(IntList size, std::optional<ScalarType> dtype, std::optional<Layout> layout,
             std::optional<Device> device, std::optional<bool> pin_memory) {
  return with_normals(Factory{dtype, layout, device, pin_memory}.make(size));
}

Tensor randn_like(const Tensor& self, std::optional<ScalarType> dtype, std::optional<Layout> layout,
                  std::optional<Device> device, std::optional<bool> pin_memory,
                  std::optional<MemoryFormat> memory_format) {
  return with_normals(Factory{dtype, layout, device, pin_memory}.like(self, memory_format));
}

Tensor randint(std::int64_t high, IntList size, std::optional<ScalarType> dtype, std::optional<Layout> layout,
               std::optional<Device> device, std::optional<bool> pin_memory) {
  const Factory factory{dtype.value_or(ScalarType::Int64), layout, device, pin_memory};
  return opyard::random_(factory.make(size), 0, high);
}

Tensor randint_low(std::int64_t low, std::int64_t high, IntList size, std::optional<ScalarType> dtype,
                   std::optional<Layout> layout, std::optional<Device> device,
                   std::optional<bool> pin_memory) {
  const Factory factory{dtype.value_or(ScalarType::Int64), layout, device, pin_memory};
  return opyard::random_(factory.make(size), low, high);
}

Tensor randint_like(const Tensor& self, std::int64_t high, std::optional<ScalarType> dtype,
                    std::optional<Layout> layout, std::optional<Device> device,
                    std::optional<bool> pin_memory, std::optional<MemoryFormat> memory_format) {
  const Factory factory{dtype, layout, device, pin_memory};
  return opyard::random_(factory.like(self, memory_format), 0, high);
}

Tensor randint_like_low(const Tensor& self, std::int64_t low, std::int64_t high,
                        std::optional<ScalarType> dtype, std::optional<Layout> layout,
                        std::optional<Device> device, std::optional<bool> pin_memory,
                        std::optional<MemoryFormat> memory_format) {
  const Factory factory{dtype, layout, device, pin_memory};
  return opyard::random_(factory.like(self, memory_format), low, high);
}

Tensor rand_from(IntList size, const std::optional<Generator>& generator, std::optional<ScalarType> dtype,
                 std::optional<Layout> layout, std::optional<Device> device, std::optional<bool> pin_memory) {
  return opyard::uniform_(Factory{dtype, layout, device, pin_memory}.make(size), 0, 1, generator);
}

Tensor rand_like_from(const Tensor& self, const std::optional<Generator>& generator,
                      std::optional<ScalarType> dtype, std::optional<Layout> layout,
                      std::optional<Device> device, std::optional<bool> pin_memory,
                      std::optional<MemoryFormat> memory_format) {
  return opyard::uniform_(Factory{dtype, layout, device, pin_memory}.like(self, memory_format), 0, 1,
                          generator);
}

Tensor randn_from(IntList size, const std::optional<Generator>& generator, std::optional<ScalarType> dtype,
                  std::optional<Layout> layout, std::optional<Device> device,
                  std::optional<bool> pin_memory) {
  return with_normals(Factory{dtype, layout, device, pin_memory}.make(size), generator);
}

Tensor randn_like_from(const Tensor& self, const std::optional<Generator>& generator,
                       std::optional<ScalarType> dtype, std::optional<Layout> layout,
                       std::optional<Device> device, std::optional<bool> pin_memory,
                       std::optional<MemoryFormat> memory_format) {
  return with_normals(Factory{dtype, layout, device, pin_memory}.like(self, memory_format), generator);
}

Tensor randint_from(std::int64_t high, IntList size, const std::optional<Generator>& generator,
                    std::optional<ScalarType> dtype, std::optional<Layout> layout,
                    std::optional<Device> device, std::optional<bool> pin_memory) {
  return randint_low_from(0, high, size, generator, dtype, layout, device, pin_memory);
}

Tensor randint_low_from(std::int64_t low, std::int64_t high, IntList size,
                        const std::optional<Generator>& generator, std::optional<ScalarType> dtype,
                        std::optional<Layout> layout, std::optional<Device> device,
                        std::optional<bool> pin_memory) {
  const Factory factory{dtype.value_or(ScalarType::Int64), layout, device, pin_memory};
  return opyard::random_(factory.make(size), low, high, generator);
}

Tensor randint_like_from(const Tensor& self, std::int64_t high, const std::optional<Generator>& generator,
                         std::optional<ScalarType> dtype, std::optional<Layout> layout,
                         std::optional<Device> device, std::optional<bool> pin_memory,
                         std::optional<MemoryFormat> memory_format) {
  return randint_like_low_from(self, 0, high, generator, dtype, layout, device, pin_memory, memory_format);
}

Tensor randint_like_low_from(const Tensor& self, std::int64_t low, std::int64_t high,
                             const std::optional<Generator>& generator, std::optional<ScalarType> dtype,
                             std::optional<Layout> layout, std::optional<Device> device,
                             std::optional<bool> pin_memory, std::optional<MemoryFormat> memory_format) {
  return opyard::random_(Factory{dtype, layout, device, pin_memory}.like(self, memory_format), low, high,
                         generator);
}

const Tensor& random_below(const Tensor& self, std::int64_t to, const std::optional<Generator>& generator) {
  return opyard::random_(self, 0, to, generator);
}

const Tensor& random_any(const Tensor& self, const std::optional<Generator>& generator) {
  return opyard::random_(self, 0, std::nullopt, generator);
}

Tensor randperm(std::int64_t n, std::optional<ScalarType> dtype, std::optional<Layout> layout,
                std::optional<Device> device, std::optional<bool> pin_memory) {
  return permutation({dtype, layout, device, pin_memory}, n, std::nullopt);
}

Tensor randperm_from(std::int64_t n, const std::optional<Generator>& generator,
                     std::optional<ScalarType> dtype, std::optional<Layout> layout,
                     std::optional<Device> device, std::optional<bool> pin_memory) {
  return permutation({dtype, layout, device, pin_memory}, n, generator);
}

Tensor dropout(const Tensor& input, double p, bool train) {
  check_probability(p);
  if (!train || p == 0 || input.numel() == 0) return input;
  // False keeps every dtype, where 0 would promote bool.
  return p == 1 ? opyard::mul(input, false) : std::get<0>(opyard::native_dropout(input, p, true));
}

std::tuple<Tensor, Tensor> native_dropout(const Tensor& input, double p, std::optional<bool> train) {
  // As in PyTorch, an empty mask has the dtype of the input.
  if (input.numel() == 0) return {opyard::clone(input), opyard::clone(input)};
  if (!train.value_or(true)) {
    return {opyard::clone(input), opyard::ones_like(input, {.dtype = ScalarType::Bool})};
  }
  check_probability(p);
  check_dtype("input", input.dtype(), dtypes::floating);
  // A half dtype has too few fractions to honour a small probability.
  Tensor kept = opyard::ge(opyard::rand_like(input, {.dtype = ScalarType::Float32}), p);
  return {opyard::mul(opyard::mul(input, kept), p == 1 ? 0 : 1 / (1 - p)), kept};
}

const Tensor& bernoulli(const Tensor& self, double p, const std::optional<Generator>& generator) {
  plan_bernoulli(self, p, generator);
  const Tensor fractions = Factory{ScalarType::Float32}.like(self, {});
  return opyard::copy_(self, opyard::lt(opyard::uniform_(fractions, 0, 1, generator), p));
}

Tensor multinomial(const Tensor& self, std::int64_t num_samples, bool replacement,
                   const std::optional<Generator>& generator) {
  OPYARD_CHECK(
      dtypes::floating.contains(self.dtype()) && self.dim() >= 1 && self.dim() <= 2 && self.size(-1) > 0,
      "'self' must be floating point, of shape [classes] or [batch, classes] with a class at least, but "
      "is {} of shape {}",
      self.dtype(), self.sizes());
  OPYARD_CHECK(num_samples > 0 && (replacement || num_samples <= self.size(-1)),
               "'num_samples' is {}, but must be positive and, without 'replacement', at most {}",
               num_samples, self.size(-1));
  Dims sizes(self.sizes());
  sizes[sizes.size() - 1] = num_samples;
  Tensor result = Factory{ScalarType::Int64, {}, self.device()}.make(sizes);
  if (self.numel() == 0 || self.device().type() == DeviceType::Meta) return result;
  const Tensor top = opyard::amax(self, {-1});
  const Tensor is_scaled =
      opyard::logical_and(opyard::gt(top, 0), opyard::lt(top, std::numeric_limits<double>::infinity()));
  const Tensor is_valid = opyard::logical_and(is_scaled, opyard::ge(opyard::amin(self, {-1}), 0));
  OPYARD_CHECK(opyard::item(opyard::all(is_valid)).to_bool(),
               "each row of 'self' must hold finite numbers of 0 or more, and one above 0");

  const auto fractions = [&](IntList shape) {
    return opyard::uniform_(make_tensor(shape, ScalarType::Float64, self.device()), 0, 1, generator);
  };
  const Tensor weights = opyard::detach(self);
  if (!replacement) {
    // The classes race, each with an exponential time at the rate of its weight. The first to arrive are
    // drawn.
    const Tensor speeds = opyard::div(weights, opyard::neg_(opyard::log_(fractions(self.sizes()))));
    return opyard::copy_(result, std::get<1>(opyard::topk(speeds, num_samples)));
  }
  // The weights of a row become whole numbers with a sum near 2^52. So their running sums are exact in any
  // order, and none grows at a weight of 0.
  const Tensor shares =
      opyard::_to_copy(weights, {.dtype = ScalarType::Float64}, false, MemoryFormat::Contiguous);
  if (self.dtype() == ScalarType::Float64) opyard::div_(shares, opyard::unsqueeze(opyard::detach(top), -1));
  opyard::div_(shares, opyard::mul_(opyard::sum(shares, {-1}, /*keepdim=*/true), 0x1p-52));
  const Tensor ends = opyard::cumsum(opyard::round_(shares), -1);
  const Tensor places = opyard::mul_(fractions(sizes), opyard::slice(ends, -1, -1));
  return opyard::searchsorted(ends, places, /*out_int32=*/false, /*right=*/true);
}

}  // namespace opyard::kernels::composite
