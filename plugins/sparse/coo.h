#pragma once

// A sparse tensor is a shell with its shape, its dtype and the key SparseCPU. The rest is in an attachment.

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <opyard/kernel.h>

namespace opyard::plugins::sparse {

using std::int64_t;
using Integers = std::vector<int64_t>;

/// The entries of a tensor. Each covers all of the dimensions after the first `sparse_dim`.
struct Coo {
  Integers sizes;
  int64_t sparse_dim = 0;
  /// For each entry, its indices as one row-major number. They are checked once and never handed out, so
  /// kernels trust them.
  Tensor places;
  Tensor values;           ///< Dense, with a first dimension that counts the entries.
  bool coalesced = false;  ///< The places ascend, and none comes twice.

  int64_t count() const { return places.numel(); }
  std::span<const int64_t> place_list() const {
    return {places.data<int64_t>(), static_cast<std::size_t>(count())};
  }
  /// The shape of the values of so many entries.
  Integers values_shape(int64_t entries) const;
};

bool is_sparse(const Tensor& tensor);
Tensor make_sparse(Coo coo);
/// Throws ArgumentError if this plugin did not make the tensor.
const Coo& coo_of(const Tensor& tensor);

/// With the entries in order, and those at one place added up.
Coo coalesced(const Coo& coo);
/// As a matrix with a row for each sparse dimension.
Tensor indices_of(const Coo& coo);
/// The places of these indices among the first dimensions of `sizes`. They must be in range.
Tensor places_of(const Tensor& indices, IntList sizes);
Tensor to_dense(const Coo& coo);
Tensor tensor_of(const Integers& numbers);

}  // namespace opyard::plugins::sparse
