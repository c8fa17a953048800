#pragma once

// The CUDA kernels that index by tensors.

#include "kernels/cuda/copies.h"
#include "kernels/cuda/faults.h"
#include "kernels/plans/indexing_kernels.h"

namespace opyard::kernels {
namespace cuda {

Tensor masked_scatter(const Tensor& self, const Tensor& mask, const Tensor& source);
/// It waits for the stream, since the elements decide the shape.
Tensor nonzero(const Tensor& self);

/// As on the CPU, except that an index out of bounds is reported as a fault, and then counts as 0.
struct IndexingSteps {
  static Tensor checked_index(const Bounds& bounds, const Tensor& index);
  static void add_offsets(const Tensor& offsets, const Tensor& positions, std::int64_t size,
                          std::int64_t stride, bool is_first);
  static void divide(const Tensor& sums, const Tensor& counts);
  static void take(const Tensor& out, const Tensor& table, const Selection& selection);
  static void put(const Tensor& table, const Selection& selection, const Tensor& values,
                  const Dims& value_strides, ScatterMode mode);

  static constexpr auto copy = copy_converting;
  static constexpr auto nonzero = cuda::nonzero;
};

}  // namespace cuda

/// The kernels that have an in-place form run in a Rollback.
struct CudaIndexing : Indexing<cuda::IndexingSteps> {
  static Tensor index_put(const Tensor& self, const IndexList& indices, const Tensor& values,
                          bool accumulate) {
    const cuda::Rollback rollback;
    return rollback.finish(Indexing::index_put(self, indices, values, accumulate), self);
  }

  static Tensor scatter(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& src) {
    const cuda::Rollback rollback;
    return rollback.finish(Indexing::scatter(self, dim, index, src), self);
  }

  static Tensor scatter_add(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& src) {
    const cuda::Rollback rollback;
    return rollback.finish(Indexing::scatter_add(self, dim, index, src), self);
  }

  static Tensor scatter_reduce(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& src,
                               std::string_view reduce, bool include_self) {
    const cuda::Rollback rollback;
    return rollback.finish(Indexing::scatter_reduce(self, dim, index, src, reduce, include_self), self);
  }
};

}  // namespace opyard::kernels
