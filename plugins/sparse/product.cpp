// The product of a sparse matrix and a dense one. Each row of the result is a weighted sum of dense rows.

#include <algorithm>
#include <numeric>

#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/arange.h>
#include <opyard/aten/ops/contiguous.h>
#include <opyard/aten/ops/flatten.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/t.h>
#include <opyard/aten/ops/to.h>
#include <opyard/aten/ops/view.h>
#include <opyard/aten/ops/zero.h>

#include "common/turns.h"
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
  const auto fill_rows = [&](int64_t first, int64_t end) {
    for (int64_t row = first; row < end; ++row) sum_rows(rows, row, from, width, to + row * width);
  };
  // Rows differ in their numbers of entries.
  parallel_turns(height, coo.count() > 2 * grain_size / width ? 64 : height, fill_rows);
}

Tensor sparse_by_dense(const Coo& coo, const Tensor& dense) {
  const ScalarType work =
      is_floating_point(dense.dtype()) ? computed_dtype(dense.dtype()) : ScalarType::Int64;
  const Tensor result = make_tensor({coo.sizes[0], dense.size(1)}, work);
  if (result.numel() == 0 || coo.count() == 0) return to(zero_(result), dense.dtype());
  // Integers are unsigned here, so that they wrap as those of the dense product do.
  const auto run = work == ScalarType::Float32   ? multiply<float>
                   : work == ScalarType::Float64 ? multiply<double>
                                                 : multiply<std::uint64_t>;
  run(coo, contiguous(to(coo.values, work)), contiguous(to(dense, work)), result);
  return to(result, dense.dtype());
}

void check_factors(const Tensor& self, const Tensor& mat2) {
  const Tensor& sparse = is_sparse(self) ? self : mat2;
  const Tensor& dense = is_sparse(self) ? mat2 : self;
  OPYARD_CHECK(dense.keys().has(key("CPU")),
               "one of 'self' and 'mat2' must be dense, beside the sparse one. Convert it first.");
  OPYARD_CHECK(self.dim() == 2 && mat2.dim() == 2 && self.size(1) == mat2.size(0),
               "'self' has shape {} and 'mat2' has shape {}, but they must be [n, k] and [k, m]",
               self.sizes(), mat2.sizes());
  check_same_dtype("self", self, "mat2", mat2);
  check_dtype("self", self.dtype(), dtypes::numeric);
  OPYARD_CHECK(coo_of(sparse).sparse_dim == 2, "the sparse argument needs 2 sparse dimensions, but has {}",
               coo_of(sparse).sparse_dim);
}

Tensor sparse_mm(const Tensor& self, const Tensor& mat2) {
  check_factors(self, mat2);
  if (is_sparse(self)) return sparse_by_dense(coo_of(self), mat2);
  return contiguous(t(sparse_by_dense(coo_of(t(mat2)), t(self))));
}

/// The result has an entry in every column of the rows in which `self` has any.
Tensor smm(const Tensor& self, const Tensor& mat2) {
  OPYARD_CHECK(is_sparse(self), "the first factor must be sparse, and the second dense");
  check_factors(self, mat2);
  Coo packed = coalesced(coo_of(self));
  const int64_t inner = self.size(1);
  const int64_t width = mat2.size(1);
  const Integers sizes{self.size(0), width};
  make_tensor(sizes, ScalarType::Bool, DeviceType::Meta);  // It refuses more places than can be counted.
  Integers rows;
  Integers places;
  for (const int64_t place : packed.place_list()) {
    if (rows.empty() || rows.back() != place / inner) rows.push_back(place / inner);
    places.push_back((std::ssize(rows) - 1) * inner + place % inner);
  }
  packed.sizes[0] = std::ssize(rows);
  packed.places = tensor_of(places);
  const Tensor filled = add(arange(width), view(tensor_of(rows), {std::ssize(rows), 1}), width);
  return make_sparse({sizes, 2, flatten(filled), flatten(sparse_by_dense(packed, mat2)), true});
}

Tensor sspaddmm(const Tensor& self, const Tensor& mat1, const Tensor& mat2, Scalar beta, Scalar alpha) {
  OPYARD_CHECK(is_sparse(self), "'self' must be sparse. For a dense one, use addmm.");
  check_same_dtype("self", self, "mat1", mat1);
  OPYARD_CHECK(!beta.is_float() || is_floating_point(self.dtype()), "'beta' must be an integer for {}",
               self.dtype());
  return add(mul(self, beta), smm(mat1, mat2), alpha);
}

}  // namespace

OPYARD_LIBRARY_IMPL(aten, SparseCPU, m) {
  m.def("smm(Tensor self, Tensor mat2) -> Tensor", smm);
  m.def("sspaddmm(Tensor self, Tensor mat1, Tensor mat2, *, Scalar beta=1, Scalar alpha=1) -> Tensor",
        sspaddmm);

  m.impl("mm", sparse_mm);
}

}  // namespace opyard::plugins::sparse
