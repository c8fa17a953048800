#include "kernels/cpu/products.h"

#include <algorithm>
#include <complex>
#include <numeric>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/lapack_matrices.h"
#include "kernels/cpu/patch.h"
#include "kernels/cpu/runs.h"
#include "kernels/cpu/staged_elements.h"
#include "kernels/cpu/vector_product_loops.h"
#include "kernels/plans/dtype_groups.h"
#include "kernels/plans/products.h"
#include "kernels/plans/scalar_math.h"

namespace opyard::kernels::cpu {
namespace {

using std::int64_t;

/// A shorter run spends its time starting and ending the loop.
constexpr int64_t min_vector_run = 32;

/// The products of the rows of a matrix, or of a vector as a single row, with a vector.
class RowProducts {
 public:
  RowProducts(const Tensor& left, const Tensor& right, bool conjugates)
      : left_(left),
        right_(right),
        loops_(vector_product_loops(left.dtype(), conjugates)),
        rows_(left.dim() == 2 ? left.size(0) : 1),
        depth_(right.size(0)),
        sum_size_(static_cast<int64_t>(element_size(computed_dtype(left.dtype())))) {}

  /// How many sums `compute` gives. A single row has one for each of its parts, which are the same on any
  /// number of threads, and keep the rounding errors of a long sum small.
  int64_t sum_count() const { return rows_ == 1 ? (depth_ + part_size - 1) / part_size : rows_; }

  /// Into `sums`, of the computed dtype.
  void compute(std::byte* sums) const {
    std::fill_n(sums, sum_count() * sum_size_, std::byte());
    if (depth_ == 0) return;
    if (rows_ == 1) {
      parallel_for_each(sum_count(), part_size,
                        [&](int64_t part) { add_part(sums + part * sum_size_, 0, part * part_size); });
    } else if (left_.stride(1) == 1) {
      const StagedElements dense(right_, right_.dtype(), MemoryFormat::Contiguous);
      const void* const vector = dense.load();
      parallel_for_each(rows_, depth_, [&](int64_t row) {
        loops_.add_dot(sums + row * sum_size_, element_at(left_, row * left_.stride(0)), vector, depth_);
      });
    } else if (left_.stride(0) == 1) {
      add_columns(sums);
    } else {
      parallel_for_each(rows_, depth_, [&](int64_t row) {
        for (int64_t k = 0; k < depth_; k += part_size)
          add_part(sums + row * sum_size_, row * left_.stride(0), k);
      });
    }
  }

 private:
  /// A TileBuffer holds so many elements of any dtype.
  static constexpr int64_t part_size = TileBuffer::capacity / 2;

  void add_part(void* sum, int64_t row_offset, int64_t first) const {
    const int64_t count = std::min(part_size, depth_ - first);
    const auto adjacent = [&](const Tensor& tensor, int64_t offset, TileBuffer& buffer) {
      const int64_t step = tensor.stride(-1);
      const Patch own{element_at(tensor, offset + first * step), tensor.dtype(), 0, step};
      if (step == 1) return own.data;
      const Patch copy = buffer.patch(own.dtype, count);
      convert(copy, own, 1, count);
      return copy.data;
    };
    TileBuffer a;
    TileBuffer b;
    loops_.add_dot(sum, adjacent(left_, row_offset, a), adjacent(right_, 0, b), count);
  }

  /// For dense columns. The sums of a band of rows stay in the first-level cache.
  void add_columns(std::byte* sums) const {
    const int64_t band = (8 << 10) / sum_size_;
    parallel_for(0, rows_, std::max(grain_size / depth_, min_vector_run), [&](int64_t from, int64_t to) {
      for (int64_t row = from; row < to; row += band) {
        for (int64_t k = 0; k < depth_; ++k) {
          loops_.add_multiple(sums + row * sum_size_, element_at(left_, row + k * left_.stride(1)),
                              element_at(right_, k * right_.stride(0)), std::min(band, to - row));
        }
      }
    });
  }

  const Tensor& left_;
  const Tensor& right_;
  VectorProductLoops loops_;
  int64_t rows_;
  int64_t depth_;
  int64_t sum_size_;
};

bool suits_row_products(const Tensor& left, const Tensor& right) {
  if (right.dim() != 1 || left.dim() > 2 || left.dtype() == ScalarType::Bool) return false;
  if (is_complex(left.dtype())) return true;  // `gemm` has no loops for these.
  if (left.dim() == 1 || left.size(0) == 1) return right.size(0) >= min_vector_run;
  // The loops of the matrix products take several rows at a time, but only in floating point.
  if (is_floating_point(left.dtype())) return false;
  return left.stride(1) == 1 ? left.size(1) >= min_vector_run
                             : left.stride(0) == 1 && left.size(0) >= min_vector_run;
}

/// Whether two matrices make a long product with a vector, of integers that the matrix product would widen
/// first.
bool is_narrow_vector_product(const Tensor& left, const Tensor& right, const Tensor& addend,
                              const Tensor& out) {
  return left.dim() == 2 && right.dim() == 2 && !addend.defined() && dtypes::integral.contains(out.dtype()) &&
         element_size(out.dtype()) < 4 && std::min(out.size(0), out.size(1)) == 1 &&
         out.numel() * left.size(1) >= grain_size;
}

/// Of a matrix with one row or one column.
Tensor flat_view(const Tensor& matrix) {
  return make_view(matrix, {matrix.numel()}, {matrix.stride(matrix.size(0) == 1 ? 1 : 0)},
                   matrix.storage_offset());
}

int64_t step_of(const StagedElements& vector) {
  return vector.sizes().empty() || vector.sizes()[0] == 1 ? 0 : vector.strides()[0];
}

/// Its strides in a shape of as many dimensions, to which it broadcasts.
Dims staged_strides(const StagedElements& elements) {
  Dims strides(elements.strides());
  for (std::size_t dim = 0; dim < strides.size(); ++dim) {
    if (elements.sizes()[dim] == 1) strides[dim] = 0;
  }
  return strides;
}

/// `count` cross products, which are `steps` apart. The elements of a vector are `pitches` apart.
template <class T>
void cross_run(T* out, const T* a, const T* b, int64_t count, PerOperand steps, PerOperand pitches) {
  using M = ScalarMath<T>;
  for (int64_t i = 0; i < count; ++i) {
    const T* const p = a + i * steps[1];
    const T* const q = b + i * steps[2];
    const T u[] = {p[0], p[pitches[1]], p[2 * pitches[1]]};
    const T v[] = {q[0], q[pitches[2]], q[2 * pitches[2]]};
    T* const target = out + i * steps[0];
    target[0] = M::sub(M::mul(u[1], v[2]), M::mul(u[2], v[1]));
    target[pitches[0]] = M::sub(M::mul(u[2], v[0]), M::mul(u[0], v[2]));
    target[2 * pitches[0]] = M::sub(M::mul(u[0], v[1]), M::mul(u[1], v[0]));
  }
}

/// Completes `out` from `count` sums of the computed dtype, in `T`: double, its complex, or uint64, which
/// wraps.
template <class T>
void scale_and_add(const Patch& given, int64_t count, const Tensor& addend, const Tensor& out, T alpha,
                   T beta) {
  const ScalarType dtype = std::integral<T>         ? ScalarType::Int64
                           : std::floating_point<T> ? ScalarType::Float64
                                                    : ScalarType::Complex128;
  const StagedElements result(out, dtype);
  const StagedElements terms(addend, dtype);
  const Workspace room(std::max(count, out.numel()), sizeof(T));
  T* const sums = room.data<T>();
  if (count > 0) convert({sums, dtype, 0}, given, 1, count);
  if (out.numel() == 1) sums[0] = std::accumulate(sums, sums + count, T());
  const T* const addends = beta == T() ? nullptr : terms.load<T>();
  const int64_t step = step_of(result);
  const int64_t term_step = addends == nullptr ? 0 : step_of(terms);
  for (int64_t i = 0; i < out.numel(); ++i) {
    const T product = alpha == T() ? T() : alpha == T(1) ? sums[i] : alpha * sums[i];
    result.data<T>()[i * step] = addends == nullptr ? product : product + beta * addends[i * term_step];
  }
  result.store();
}

}  // namespace

bool multiply_by_vector(const ProductPlan& plan, const Tensor& left, const Tensor& right,
                        const Tensor& addend, const Tensor& out) {
  if (is_narrow_vector_product(left, right, addend, out)) {
    const Tensor columns = plan.transposes_right ? right : transposed_view(right);
    const bool is_row = left.size(0) == 1;
    return multiply_by_vector(plan, is_row ? columns : left, flat_view(is_row ? left : columns), {},
                              flat_view(out));
  }
  if (!suits_row_products(left, right)) return false;
  const ScalarType dtype = computed_dtype(out.dtype());
  const RowProducts products(left, right, plan.conjugates_left);
  const int64_t count = products.sum_count();
  const Workspace room(count, static_cast<int64_t>(element_size(dtype)));
  products.compute(room.data());
  const auto finish = [&](const auto& cast) {
    scale_and_add({room.data(), dtype, 0}, count, addend, out, cast(plan.alpha), cast(plan.beta));
  };
  if (is_complex(dtype)) {
    finish([](Scalar x) { return std::complex<double>(x.to_complex().real(), x.to_complex().imag()); });
  } else if (is_floating_point(dtype)) {
    finish([](Scalar x) { return x.to_double(); });
  } else {
    finish([](Scalar x) { return static_cast<std::uint64_t>(scalar_cast<int64_t>(x)); });
  }
  return true;
}

void run(const CrossPlan& plan, const Tensor& self, const Tensor& other, const Tensor& out) {
  if (out.numel() == 0) return;
  const ScalarType dtype = staging_dtype(out.dtype());
  const StagedElements result(out, dtype);
  const StagedElements a(self, dtype);
  const StagedElements b(other, dtype);
  a.load();
  b.load();
  const Dims strides[] = {staged_strides(result), staged_strides(a), staged_strides(b)};
  const PerOperand pitches = {strides[0][plan.dim], strides[1][plan.dim], strides[2][plan.dim]};
  Dims sizes(out.sizes());
  sizes[plan.dim] = 1;
  const LoopPlan loops(sizes, strides);
  visit_staging_dtype(dtype, [&]<class T>() {
    parallel_for(0, out.numel() / 3, grain_size / 3, [&](int64_t from, int64_t to) {
      for_each_run(loops, from, to, [&](const PerOperand& at, int64_t count) {
        cross_run(result.data<T>() + at[0], a.data<T>() + at[1], b.data<T>() + at[2], count,
                  loops.columns().strides, pitches);
      });
    });
  });
  result.store();
}

}  // namespace opyard::kernels::cpu
