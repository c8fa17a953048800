#pragma once

// Ranges, indices and windows, for every back end. The CPU computes them, and `copy_` delivers them.

#include <optional>

#include <opyard/tensor/tensor.h>
#include <opyard/value/scalar.h>

namespace opyard::kernels::composite {

Tensor arange(Scalar end, std::optional<ScalarType> dtype, std::optional<Layout> layout,
              std::optional<Device> device, std::optional<bool> pin_memory);
Tensor arange_start(Scalar start, Scalar end, std::optional<ScalarType> dtype, std::optional<Layout> layout,
                    std::optional<Device> device, std::optional<bool> pin_memory);
Tensor arange_step(Scalar start, Scalar end, Scalar step, std::optional<ScalarType> dtype,
                   std::optional<Layout> layout, std::optional<Device> device,
                   std::optional<bool> pin_memory);
Tensor linspace(Scalar start, Scalar end, std::int64_t steps, std::optional<ScalarType> dtype,
                std::optional<Layout> layout, std::optional<Device> device, std::optional<bool> pin_memory);
Tensor logspace(Scalar start, Scalar end, std::int64_t steps, double base, std::optional<ScalarType> dtype,
                std::optional<Layout> layout, std::optional<Device> device, std::optional<bool> pin_memory);
Tensor tril_indices(std::int64_t row, std::int64_t col, std::int64_t offset, std::optional<ScalarType> dtype,
                    std::optional<Layout> layout, std::optional<Device> device,
                    std::optional<bool> pin_memory);
Tensor triu_indices(std::int64_t row, std::int64_t col, std::int64_t offset, std::optional<ScalarType> dtype,
                    std::optional<Layout> layout, std::optional<Device> device,
                    std::optional<bool> pin_memory);
Tensor bartlett_window(std::int64_t window_length, std::optional<ScalarType> dtype,
                       std::optional<Layout> layout, std::optional<Device> device,
                       std::optional<bool> pin_memory);
Tensor bartlett_window_periodic(std::int64_t window_length, bool periodic, std::optional<ScalarType> dtype,
                                std::optional<Layout> layout, std::optional<Device> device,
                                std::optional<bool> pin_memory);
Tensor blackman_window(std::int64_t window_length, std::optional<ScalarType> dtype,
                       std::optional<Layout> layout, std::optional<Device> device,
                       std::optional<bool> pin_memory);
Tensor blackman_window_periodic(std::int64_t window_length, bool periodic, std::optional<ScalarType> dtype,
                                std::optional<Layout> layout, std::optional<Device> device,
                                std::optional<bool> pin_memory);
Tensor hamming_window(std::int64_t window_length, std::optional<ScalarType> dtype,
                      std::optional<Layout> layout, std::optional<Device> device,
                      std::optional<bool> pin_memory);
Tensor hamming_window_periodic(std::int64_t window_length, bool periodic, std::optional<ScalarType> dtype,
                               std::optional<Layout> layout, std::optional<Device> device,
                               std::optional<bool> pin_memory);
Tensor hamming_window_alpha(std::int64_t window_length, bool periodic, double alpha,
                            std::optional<ScalarType> dtype, std::optional<Layout> layout,
                            std::optional<Device> device, std::optional<bool> pin_memory);
Tensor hamming_window_alpha_beta(std::int64_t window_length, bool periodic, double alpha, double beta,
                                 std::optional<ScalarType> dtype, std::optional<Layout> layout,
                                 std::optional<Device> device, std::optional<bool> pin_memory);
Tensor hann_window(std::int64_t window_length, std::optional<ScalarType> dtype, std::optional<Layout> layout,
                   std::optional<Device> device, std::optional<bool> pin_memory);
Tensor hann_window_periodic(std::int64_t window_length, bool periodic, std::optional<ScalarType> dtype,
                            std::optional<Layout> layout, std::optional<Device> device,
                            std::optional<bool> pin_memory);

}  // namespace opyard::kernels::composite
