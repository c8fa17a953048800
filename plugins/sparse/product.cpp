// The product of a sparse matrix and a dense one. Each row of the result is a weighted sum of dense rows.

#include <algorithm>
#include <numeric>

#include <opyard/ops/resources.h>

#include "common/vector_clones.h"
#include "sparse/coo.h"

namespace opyard::plugins::sparse {
namespace {

/// The entries of a matrix, grouped by row. Duplicates stay, since the product adds them anyway.
template <class T>
struct Rows {
  Rows(const Coo& coo, const T* values)
      : starts(coo.sizes[0] + 2), columns(coo.count()), weights(coo.count()) {
    const std::span places = coo.place_list();
    const int64_t width = coo.sizes[1];
    // Counted two places on, so that filling moves each start to its own place.
    for (const int64_t place : places) ++starts[place / width + 2];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (std::size_t entry = 0; entry < places.size(); ++entry) {
      const int64_t to = starts[places[entry] / width + 1]++;
      columns[to] = places[entry] % width;
      weights[to] = values[entry];
    }
  }

  Integers starts;
  Integers columns;
  std::vector<T> weights;
};

/// Fills `out`, which is one row of the result.
template <class T>
[[gnu::always_inline]] inline void sum_rows(const Rows<T>& rows, int64_t row, const T* dense, int64_t width,
                                            T* out) {
  std::fill_n(out, width, T());
  const auto source = [&](int64_t entry) { return dense + rows.columns[entry] * width; };
  int64_t entry = rows.starts[row];
  // Four at a time, so that the sum is seldom stored and loaded again.
  for (; entry + 4 <= rows.starts[row + 1]; entry += 4) {
    const T* const from[] = {source(entry), source(entry + 1), source(entry + 2), source(entry + 3)};
    const T by[] = {rows.weights[entry], rows.weights[entry + 1], rows.weights[entry + 2],
                    rows.weights[entry + 3]};
#pragma omp simd
    for (int64_t i = 0; i < width; ++i)
      out[i] += (by[0] * from[0][i] + by[1] * from[1][i]) + (by[2] * from[2][i] + by[3] * from[3][i]);
  }
  for (; entry < rows.starts[row + 1]; ++entry) {
    const T* const from = source(entry);
    const T by = rows.weights[entry];
#pragma omp simd
    for (int64_t i = 0; i < width; ++i) out[i] += by * from[i];
  }
}

/// The commonest dtype gets the widest vectors.
OPYARD_VECTOR_CLONES void sum_rows(const Rows<float>& rows, int64_t row, const float* dense, int64_t width,
                                   float* out) {
  sum_rows<float>(rows, row, dense, width, out);
}

/// The tensors are contiguous, with elements of the size of `T`.
template <class T>
void multiply(const Coo& coo, const Tensor& values, const Tensor& dense, const Tensor& result) {
  const Rows<T> rows(coo, static_cast<const T*>(values.raw_data()));
  const auto* const from = static_cast<const T*>(dense.raw_data());
  auto* const to = static_cast<T*>(result.raw_data());
  const int64_t height = result.size(0);
  const int64_t width = result.size(1);
#pragma omp parallel for schedule(dynamic, 64) if (coo.count() > 65536 / width && start_threads())
  for (int64_t row = 0; row < height; ++row) sum_rows(rows, row, from, width, to + row * width);
}

Tensor sparse_by_dense(const Coo& coo, const Tensor& dense) {
  ScalarType work = is_floating_point(dense.dtype()) ? ScalarType::Float32 : ScalarType::Int64;
  if (dense.dtype() == ScalarType::Float64) work = ScalarType::Float64;
  const Tensor result = make_tensor({coo.sizes[0], dense.size(1)}, work);
  if (result.numel() == 0 || coo.count() == 0) return result.zero_().to(dense.dtype());
  // Integers are unsigned here, so that they wrap as those of the dense product do.
  const auto run = work == ScalarType::Float32   ? multiply<float>
                   : work == ScalarType::Float64 ? multiply<double>
                                                 : multiply<std::uint64_t>;
  run(coo, coo.values.to(work).contiguous(), dense.to(work).contiguous(), result);
  return result.to(dense.dtype());
}

Tensor sparse_mm(const Tensor& self, const Tensor& mat2) {
  constexpr std::string_view op = "aten::mm";
  const Tensor& sparse = is_sparse(self) ? self : mat2;
  const Tensor& dense = is_sparse(self) ? mat2 : self;
  if (!dense.keys().has(key("CPU")))
    refuse(op, "one of 'self' and 'mat2' must be dense, beside the sparse one. Convert it first.");
  if (self.dim() != 2 || mat2.dim() != 2 || self.size(1) != mat2.size(0)) {
    refuse(op, "'self' has shape {} and 'mat2' has shape {}, but they must be [n, k] and [k, m]",
           to_string(self.sizes()), to_string(mat2.sizes()));
  }
  if (self.dtype() != mat2.dtype() || self.dtype() == ScalarType::Bool) {
    refuse(op, "'self' is {} and 'mat2' is {}, but they need one dtype, which is not bool",
           to_string(self.dtype()), to_string(mat2.dtype()));
  }
  if (coo_of(sparse).sparse_dim != 2)
    refuse(op, "the sparse argument needs 2 sparse dimensions, but has {}", coo_of(sparse).sparse_dim);
  if (is_sparse(self)) return sparse_by_dense(coo_of(self), mat2);
  return sparse_by_dense(coo_of(mat2.t()), self.t()).t().contiguous();
}

}  // namespace

OPYARD_LIBRARY_IMPL(aten, SparseCPU, m) { m.impl("mm", sparse_mm); }

}  // namespace opyard::plugins::sparse
