#pragma once

// The elements of tensors as plain numbers, and the tensors of a call as a plain list.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <opyard/tensor/tensor.h>
#include <opyard/value/value.h>

namespace opyard::workbench {

using Shape = std::vector<std::int64_t>;
using Numbers = std::vector<double>;
using Tensors = std::vector<Tensor>;
using Args = std::vector<Value>;

/// Of a floating dtype, or of the parts of a complex one. All are 0 for any other.
struct Precision {
  double epsilon = 0;
  double smallest = 0;  ///< The least normal number.
  double largest = 0;
};
Precision precision_of(ScalarType dtype);
inline bool is_inexact(ScalarType dtype) { return is_floating_point(dtype) || is_complex(dtype); }

Shape shape_of(const Tensor& tensor);
/// "float32[2, 3]"
std::string type_text(const Tensor& tensor);
/// "[1, 2]", for the element at that position in row-major order.
std::string index_text(const Tensor& tensor, std::int64_t position);
/// With all the digits of its dtype.
std::string element_text(const Tensor& dense, std::int64_t position);

/// A new contiguous CPU tensor with the same elements.
Tensor dense_copy(const Tensor& tensor);
/// Those of a contiguous CPU tensor. A complex element is two.
Numbers numbers_in(const Tensor& dense);
/// The reverse, which rounds. Integers must be in range.
Tensor tensor_with(const Numbers& numbers, IntList shape, ScalarType dtype);
/// Of two contiguous CPU tensors.
bool have_same_bytes(const Tensor& a, const Tensor& b);
/// All of a tensor's storage, as a vector.
Tensor storage_of(const Tensor& tensor);

/// At any depth, in order.
Tensors tensors_in(std::span<const Value> values);
/// `args` with these in place of its tensors.
Args with_tensors(const Args& args, const Tensors& tensors);

}  // namespace opyard::workbench
