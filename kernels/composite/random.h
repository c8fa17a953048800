#pragma once

// Random tensors and dropout, for every backend that has `uniform_`, `normal_` and `random_.from`.

#include <cstdint>
#include <optional>
#include <tuple>

#include <opyard/tensor/tensor.h>
#include <opyard/value/generator.h>

namespace opyard::kernels::composite {

Tensor rand(IntList size, std::optional<ScalarType> dtype, std::optional<Layout> layout,
            std::optional<Device> device, std::optional<bool> pin_memory);
Tensor rand_like(const Tensor& self, std::optional<ScalarType> dtype, std::optional<Layout> layout,
                 std::optional<Device> device, std::optional<bool> pin_memory,
                 std::optional<MemoryFormat> memory_format);
Tensor randn(IntList size, std::optional<ScalarType> dtype, std::optional<Layout> layout,
             std::optional<Device> device, std::optional<bool> pin_memory);
Tensor randn_like(const Tensor& self, std::optional<ScalarType> dtype, std::optional<Layout> layout,
                  std::optional<Device> device, std::optional<bool> pin_memory,
                  std::optional<MemoryFormat> memory_format);
Tensor randint(std::int64_t high, IntList size, std::optional<ScalarType> dtype, std::optional<Layout> layout,
               std::optional<Device> device, std::optional<bool> pin_memory);
Tensor randint_low(std::int64_t low, std::int64_t high, IntList size, std::optional<ScalarType> dtype,
                   std::optional<Layout> layout, std::optional<Device> device,
                   std::optional<bool> pin_memory);
Tensor randint_like(const Tensor& self, std::int64_t high, std::optional<ScalarType> dtype,
                    std::optional<Layout> layout, std::optional<Device> device,
                    std::optional<bool> pin_memory, std::optional<MemoryFormat> memory_format);
Tensor randint_like_low(const Tensor& self, std::int64_t low, std::int64_t high,
                        std::optional<ScalarType> dtype, std::optional<Layout> layout,
                        std::optional<Device> device, std::optional<bool> pin_memory,
                        std::optional<MemoryFormat> memory_format);
Tensor randperm(std::int64_t n, std::optional<ScalarType> dtype, std::optional<Layout> layout,
                std::optional<Device> device, std::optional<bool> pin_memory);
Tensor randperm_from(std::int64_t n, const std::optional<Generator>& generator,
                     std::optional<ScalarType> dtype, std::optional<Layout> layout,
                     std::optional<Device> device, std::optional<bool> pin_memory);
Tensor dropout(const Tensor& input, double p, bool train);
std::tuple<Tensor, Tensor> native_dropout(const Tensor& input, double p, std::optional<bool> train);
Tensor bernoulli(const Tensor& self, double p, const std::optional<Generator>& generator);
Tensor multinomial(const Tensor& self, std::int64_t num_samples, bool replacement,
                   const std::optional<Generator>& generator);

}  // namespace opyard::kernels::composite
