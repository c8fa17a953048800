#pragma once

// Rules of the operators that index by tensors. All throw ArgumentError. None reads an index, so a kernel
// must check their bounds.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <opyard/kernel/dims.h>
#include <opyard/tensor/tensor.h>

namespace opyard::kernels {

/// The C++ type of `Tensor?[]`.
using IndexList = std::vector<std::optional<Tensor>>;

/// What becomes of the values that land in one element.
enum class ScatterMode : std::uint8_t { Replace, Sum, Product, Mean, Max, Min };

/// The argument `reduce` of `scatter_reduce`.
ScatterMode parse_scatter_mode(std::string_view reduce);

/// The size of a dimension, where a 0-dim tensor counts as a vector of one element.
inline std::int64_t extent_of(const Tensor& tensor, std::size_t dim) {
  return tensor.dim() == 0 ? 1 : tensor.sizes()[dim];
}

/// The shape of the result of `embedding`.
Dims embedding_sizes(const Tensor& weight, const Tensor& indices);

void check_embedding_backward(const Tensor& grad_output, const Tensor& indices, std::int64_t num_weights);

/// Returns the index of `dim`.
std::size_t check_index_add(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& source);

/// The argument `indices` of `index` and `index_put`, read as NumPy reads it.
struct Subscripts {
  struct Subscript {
    std::size_t dim;   ///< Of `self`.
    Tensor positions;  ///< Integers, which count from the end if negative.
  };

  /// A mask gives one for each of its dimensions.
  std::vector<Subscript> list;
  Dims shape;  ///< To which they all broadcast.
  Dims sizes;  ///< Of the elements picked: `shape`, among the dimensions of `self` that have no subscript.
  std::size_t place;  ///< Where `shape` starts in `sizes`.
};

/// `nonzero` is the backend's kernel, which turns a mask into positions.
Subscripts read_subscripts(const Tensor& self, const IndexList& indices, Tensor (*nonzero)(const Tensor&));

/// The result of `index`.
Tensor make_indexed(const Tensor& self, const Subscripts& subscripts);

/// The result of `index_put`. `picked` is the shape that `values` must broadcast to, if that is known.
Tensor make_index_put(const Tensor& self, const IndexList& indices, const Tensor& values, bool accumulate,
                      std::optional<IntList> picked);

/// The result of `nonzero`, which is column-major as in PyTorch.
Tensor make_positions(const Tensor& self, std::int64_t count);

[[noreturn]] void refuse_index(std::string_view name, std::int64_t index, std::size_t dim, std::int64_t size);

namespace meta {

Tensor gather(const Tensor& self, std::int64_t dim, const Tensor& index, bool sparse_grad);
Tensor index_select(const Tensor& self, std::int64_t dim, const Tensor& index);
Tensor index(const Tensor& self, const IndexList& indices);
Tensor index_put(const Tensor& self, const IndexList& indices, const Tensor& values, bool accumulate);
Tensor scatter(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& src);
Tensor scatter_add(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& src);
Tensor scatter_reduce(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& src,
                      std::string_view reduce, bool include_self);
Tensor masked_scatter(const Tensor& self, const Tensor& mask, const Tensor& source);
/// Always throws, since the shape depends on the elements.
Tensor nonzero(const Tensor& self);

}  // namespace meta
}  // namespace opyard::kernels
