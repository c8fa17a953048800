#pragma once

// Tensors to test with, and plain ways to read them that share no code with the kernels.

#include <cstdint>
#include <functional>
#include <vector>

#include <opyard/tensor/memory.h>

using Shape = std::vector<std::int64_t>;
using Numbers = std::vector<double>;

inline constexpr opyard::ScalarType all_dtypes[] = {
    opyard::ScalarType::Bool,    opyard::ScalarType::UInt8,    opyard::ScalarType::Int8,
    opyard::ScalarType::Int16,   opyard::ScalarType::Int32,    opyard::ScalarType::Int64,
    opyard::ScalarType::Float16, opyard::ScalarType::BFloat16, opyard::ScalarType::Float32,
    opyard::ScalarType::Float64,
};

/// How a sample lies in memory.
enum class Arrangement : std::uint8_t { RowMajor, ColumnMajor, WithGaps };
inline constexpr Arrangement all_arrangements[] = {Arrangement::RowMajor, Arrangement::ColumnMajor,
                                                   Arrangement::WithGaps};

/// Seeded whole numbers from -100 to 100, which every dtype holds exactly or, if unsigned, wraps.
opyard::Tensor sample(const Shape& shape, opyard::ScalarType dtype, Arrangement arrangement = {},
                      unsigned seed = 1);

/// Seeded numbers between `low` and `high`, or for an integer dtype the whole ones from `low` to `high`.
opyard::Tensor uniform_tensor(const Shape& shape, opyard::ScalarType dtype, double low, double high,
                              unsigned seed = 1);

/// A tensor on `device` whose elements are not set. It starts one element into its storage, so that nothing
/// can rely on aligned data.
opyard::Tensor arranged(const Shape& shape, opyard::ScalarType dtype, Arrangement arrangement,
                        opyard::Device device = {});

/// These elements in row-major order, repeated until they fill the shape.
opyard::Tensor tensor_of(const Numbers& numbers, const Shape& shape,
                         opyard::ScalarType dtype = opyard::ScalarType::Float32);

/// A copy of a batch of images, in the channels-last format.
opyard::Tensor channels_last(const opyard::Tensor& images);

/// The elements in row-major order, once broadcast to `shape`.
Numbers elements(const opyard::Tensor& tensor, opyard::IntList shape);
/// A complex element is two numbers here, as it is for `tensor_of` and `uniform`.
Numbers elements(const opyard::Tensor& tensor);
/// That of the parts of a complex dtype, and otherwise `dtype` itself.
opyard::ScalarType part_dtype(opyard::ScalarType dtype);

Shape shape_of(const opyard::Tensor& tensor);
Shape strides_of(const opyard::Tensor& tensor);

std::int64_t count_of(const Shape& shape);
/// The place of `index` in row-major order.
std::int64_t position_of(const Shape& index, const Shape& shape);
/// Calls `visit` with each index of `shape`, in row-major order.
void for_each_index(const Shape& shape, const std::function<void(const Shape&)>& visit);

/// What an element of `dtype` holds when `number` is stored in it.
double stored_as(opyard::ScalarType dtype, double number);
