#include "kernels/cpu/products.h"

#include <algorithm>

#include <opyard/kernel/parallel.h>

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
  RowProducts(const Tensor& left, const Tensor& right)
      : left_(left),
        right_(right),
        loops_(vector_product_loops(left.dtype())),
        rows_(left.dim() == 2 ? left.size(0) : 1),
        depth_(right.size(0)) {}

  /// Into `sums`, which are zeros of the staging dtype.
  template <class T>
  void compute(T* sums) const {
    if (rows_ > 1 && left_.stride(1) != 1) {
      add_columns(sums, sizeof(T));
    } else if (rows_ > 1) {
      const StagedElements dense(right_, right_.dtype(), MemoryFormat::Contiguous);
      const void* const vector = dense.load();
      parallel_for_each(rows_, depth_, [&](int64_t row) {
        loops_.add_dot(sums + row, element_at(left_, row * left_.stride(0)), vector, depth_);
      });
    } else {
      // The parts are the same on any number of threads, and keep the rounding errors of a long sum small.
      const int64_t parts = (depth_ - 1) / part_size + 1;
      const Workspace room(parts, sizeof(T));
      T* const totals = room.data<T>();
      std::fill_n(totals, parts, 0);
      parallel_for_each(parts, part_size, [&](int64_t part) { add_part(totals + part, part * part_size); });
      Accumulator<T> total = 0;
      for (int64_t i = 0; i < parts; ++i) total = ScalarMath<Accumulator<T>>::add(total, totals[i]);
      *sums = static_cast<T>(total);
    }
  }

 private:
  static constexpr int64_t part_size = TileBuffer::capacity;

  void add_part(void* sum, int64_t first) const {
    const int64_t count = std::min(part_size, depth_ - first);
    const auto adjacent = [&](const Tensor& vector, TileBuffer& buffer) {
      const Patch own{element_at(vector, first * vector.stride(-1)), vector.dtype(), 0, vector.stride(-1)};
      if (own.column_stride == 1) return own.data;
      const Patch copy = buffer.patch(own.dtype, count);
      convert(copy, own, 1, count);
      return copy.data;
    };
    TileBuffer a;
    TileBuffer b;
    loops_.add_dot(sum, adjacent(left_, a), adjacent(right_, b), count);
  }

  /// For dense columns. The sums of a band of rows stay in the first-level cache.
  void add_columns(void* sums, int64_t sum_size) const {
    parallel_for(0, rows_, std::max(grain_size / depth_, min_vector_run), [&](int64_t from, int64_t to) {
      for (int64_t row = from; row < to; row += part_size) {
        for (int64_t k = 0; k < depth_; ++k) {
          loops_.add_multiple(static_cast<std::byte*>(sums) + row * sum_size,
                              element_at(left_, row + k * left_.stride(1)),
                              element_at(right_, k * right_.stride(0)), std::min(part_size, to - row));
        }
      }
    });
  }

  const Tensor& left_;
  const Tensor& right_;
  VectorProductLoops loops_;
  int64_t rows_;
  int64_t depth_;
};

bool suits_row_products(const Tensor& left, const Tensor& right) {
  if (right.dim() != 1 || left.dim() > 2 || left.numel() == 0 || !dtypes::numeric.contains(left.dtype()))
    return false;
  if (left.dim() == 1 || left.size(0) == 1) return right.size(0) >= min_vector_run;
  // The loops of `gemm` take several rows at a time, but only in these dtypes.
  if (wide_floats.contains(left.dtype())) return false;
  return left.stride(1) == 1 ? left.size(1) >= min_vector_run
                             : left.stride(0) == 1 && left.size(0) >= min_vector_run;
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

}  // namespace

bool multiply_by_vector(const ProductPlan& plan, const Tensor& left, const Tensor& right,
                        const Tensor& addend, const Tensor& out) {
  if (!suits_row_products(left, right)) return false;
  const ScalarType dtype = staging_dtype(out.dtype());
  const StagedElements result(out, dtype);
  const StagedElements terms(addend, dtype);
  const int64_t count = out.numel();
  const Workspace room(count, static_cast<int64_t>(element_size(dtype)));
  terms.load();
  visit_staging_dtype(dtype, [&]<class T>() {
    using M = ScalarMath<T>;
    const T alpha = scalar_cast<T>(plan.alpha);
    const T beta = scalar_cast<T>(plan.beta);
    T* const sums = room.data<T>();
    std::fill_n(sums, count, 0);
    if (alpha != 0) RowProducts(left, right).compute(sums);
    const int64_t step = step_of(result);
    const int64_t term_step = beta == 0 ? 0 : step_of(terms);
    for (int64_t i = 0; i < count; ++i) {
      const T product = M::mul(alpha, sums[i]);
      result.data<T>()[i * step] =
          beta == 0 ? product : M::add(product, M::mul(beta, terms.data<T>()[i * term_step]));
    }
  });
  result.store();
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
