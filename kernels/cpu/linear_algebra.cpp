#include "kernels/plans/linear_algebra.h"

#include <algorithm>

#include <opyard/kernel/loop_plan.h>
#include <opyard/kernel/parallel.h>

#include "kernels/cpu/gemm.h"
#include "kernels/cpu/half_gemm.h"
#include "kernels/cpu/products.h"
#include "kernels/cpu/small_products.h"
#include "kernels/cpu/staged_elements.h"
#include "kernels/plans/dtype_groups.h"
#include "kernels/plans/scalar_cast.h"

namespace opyard::kernels::cpu {
namespace {

using std::int64_t;
using Loop = LoopPlan::Loop;

/// `out = alpha * left * right + beta * addend`, where `addend` may be `out`. As in BLAS, a term whose factor
/// is 0 is not read, so its NaNs do not reach the result.
template <class T>
struct Product {
  Matrix<T> out;
  Matrix<T> left;
  Matrix<T> right;
  Matrix<T> addend;
  T alpha;
  T beta;

  void compute() const {
    if (is_small_product(out.rows, out.columns, right.rows) && out.column_stride == 1 &&
        addend.column_stride <= 1) {
      SmallProducts<T>{out, left, right, addend, alpha, beta}.compute();
    } else if (alpha == 1 && beta == 0 && out.columns > 1 && out.column_stride == 1 && right.rows > 0) {
      gemm(out, left, right);
    } else {
      choose_and_compute();
    }
  }

 private:
  void choose_and_compute() const {
    const bool is_column = out.columns == 1;
    const bool has_dense_rows = is_column ? out.row_stride == 1 || out.rows == 1 : out.column_stride == 1;
    const bool is_in_place = beta != 0 && addend.data == out.data;
    if (!has_dense_rows && !is_column && out.rows > 1 && out.row_stride == 1) {
      Product{out.transposed(), right.transposed(), left.transposed(), addend.transposed(), alpha, beta}
          .compute();
    } else if (alpha == 0 || right.rows == 0) {
      combine({});
    } else if (!has_dense_rows || (is_in_place && alpha != 1)) {
      compute_by_tiles();
    } else if (alpha == 1 && (is_in_place || (beta == 1 && addend.has_dense_rows()))) {
      if (beta != 1) {
        combine({});
      } else if (!is_in_place) {
        parallel_for_each(out.rows, out.columns,
                          [&](int64_t i) { std::copy_n(&addend.at(i, 0), out.columns, &out.at(i, 0)); });
      }
      gemm(out, left, right, Write::Add);
    } else {
      gemm(out, left, right);
      if (alpha != 1 || beta != 0) combine(out);
    }
  }

  /// Sets `out` from the products of the factors, which are left out if `sums` is null.
  void combine(Matrix<T> sums) const {
    parallel_for(0, out.rows, grain_size / out.columns, [&](int64_t from, int64_t to) {
      for (int64_t i = from; i < to; ++i) combine_row(i, sums.data != nullptr ? &sums.at(i, 0) : nullptr);
    });
  }

  void combine_row(int64_t i, const T* sums) const {
    // Copies, which no store can change.
    const T of_sums = alpha;
    const T of_terms = beta;
    const T* const terms = beta != 0 ? &addend.at(i, 0) : nullptr;
    const auto set_row = [row = &out.at(i, 0), columns = out.columns](const auto& element) {
#pragma omp simd
      for (int64_t j = 0; j < columns; ++j) row[j] = element(j);
    };
    const bool is_dense = out.column_stride == 1;
    const bool has_dense_terms = is_dense && terms != nullptr && addend.column_stride == 1;
    if (has_dense_terms && sums != nullptr) {
      set_row([=](int64_t j) { return of_sums * sums[j] + of_terms * terms[j]; });
    } else if (has_dense_terms) {
      set_row([=](int64_t j) { return 0 + of_terms * terms[j]; });
    } else if (is_dense && sums != nullptr && terms == nullptr) {
      set_row([=](int64_t j) { return of_sums * sums[j]; });
    } else if (is_dense && sums != nullptr && addend.column_stride == 0) {
      set_row([=, term = of_terms * *terms](int64_t j) { return of_sums * sums[j] + term; });
    } else {
      for (int64_t j = 0; j < out.columns; ++j) {
        const T product = sums != nullptr ? of_sums * sums[j] : 0;
        out.at(i, j) = terms == nullptr ? product : product + of_terms * addend.at(i, j);
      }
    }
  }

  /// The tiles are large, since each packs its columns of `right` again. A failure would leave `out` half
  /// written, so with no memory for them small ones do.
  [[gnu::noinline]] void compute_by_tiles() const {
    constexpr int64_t small_side = 16;
    int64_t rows = std::min<int64_t>(out.rows, 512);
    int64_t columns = std::min<int64_t>(out.columns, 1024);
    const Workspace room(rows * columns, sizeof(T), std::nothrow);
    T small_tile[small_side * small_side];
    if (room.data() == nullptr) rows = columns = small_side;
    for (int64_t i = 0; i < out.rows; i += rows) {
      for (int64_t j = 0; j < out.columns; j += columns) {
        const Matrix<T> sums{room.data() != nullptr ? room.data<T>() : small_tile,
                             std::min(rows, out.rows - i), std::min(columns, out.columns - j)};
        gemm(sums, left.some_rows(i, sums.rows), right.some_columns(j, sums.columns));
        Product tile = *this;
        tile.out = out.some_rows(i, sums.rows).some_columns(j, sums.columns);
        tile.addend = addend.some_rows(i, sums.rows).some_columns(j, sums.columns);
        tile.combine(sums);
      }
    }
  }
};

/// The positions in a Loop's strides.
enum ProductOperand : std::uint8_t { Out, Left, Right, Addend };

/// The stride of the dimension that is `position` from the end, which is 0 if it broadcasts.
template <class Elements>
int64_t stride_from_end(const Elements& elements, std::size_t position) {
  const std::size_t ndim = elements.sizes().size();
  return position > ndim || elements.sizes()[ndim - position] == 1 ? 0 : elements.strides()[ndim - position];
}

/// The fewest matrix products that make up a call. Batch dimensions along which the right factor stays the
/// same become more rows, where the strides allow it.
class Batch {
 public:
  Batch(const ProductPlan& plan, const StagedElements& out, const StagedElements& left,
        const StagedElements& right, const StagedElements& addend)
      : operands_{out.data(), left.data(), right.data(), addend.data()} {
    const IntList sizes = out.sizes();
    const std::size_t row_dims = left.sizes().size() > 1 ? 1 : 0;
    const std::size_t column_dims = right.sizes().size() > 1 ? 1 : 0;
    const std::size_t depth_position = column_dims == 1 && !plan.transposes_right ? 2 : 1;
    depth_ = {left.sizes().back(), {0, stride_from_end(left, 1), stride_from_end(right, depth_position), 0}};
    if (column_dims == 1) {
      columns_ = {sizes.back(),
                  {stride_from_end(out, 1), 0, stride_from_end(right, 3 - depth_position),
                   stride_from_end(addend, 1)}};
    }
    for (std::size_t i = 1; i + column_dims <= sizes.size(); ++i) {
      add({sizes[sizes.size() - column_dims - i],
           {stride_from_end(out, i + column_dims), stride_from_end(left, i + 1),
            i > row_dims ? stride_from_end(right, i - row_dims + 2) : 0,
            stride_from_end(addend, i + column_dims)}});
    }
  }

  /// Whether there are several products, each so small that starting it costs more than converting its
  /// factors.
  bool has_tiny_products() const {
    return count_ > 1 &&
           (depth_.size <= 8 || gemm_cost(rows_.size, columns_.size, depth_.size) <= gemm_cost(16, 16, 16));
  }

  /// Whether SmallProducts takes these strides, and in floating point is the quicker.
  bool has_small_products() const {
    return is_small_product(rows_.size, columns_.size, depth_.size) &&
           (columns_.size == 1 || (columns_.strides[Out] == 1 && columns_.strides[Addend] <= 1));
  }

  /// Calls `multiply` with the result, the factors and the addend of each product. With `skipped` 1, it does
  /// so only for the first of the innermost loop.
  template <class T, class Multiply>
  void for_each(const Multiply& multiply, std::size_t skipped = 0) const {
    const auto compute_one = [&](int64_t index) {
      PerOperand offsets{};
      for (std::size_t loop = skipped; loop < loop_count_; ++loop) {
        const int64_t steps = loop + 1 == loop_count_ ? index : take_digit(index, loops_[loop].size);
        for (std::size_t i = 0; i < max_operands; ++i) offsets[i] += steps * loops_[loop].strides[i];
      }
      const auto matrix = [&](ProductOperand operand, const Loop& down, const Loop& across) {
        T* const first = static_cast<T*>(operands_[operand]);
        // An empty tensor has a null pointer, to which nothing may be added. A single row or column is dense.
        return Matrix<T>{first == nullptr ? first : first + offsets[operand], down.size, across.size,
                         down.size == 1 ? across.size : down.strides[operand],
                         across.size == 1 ? 1 : across.strides[operand]};
      };
      multiply(matrix(Out, rows_, columns_), matrix(Left, rows_, depth_), matrix(Right, depth_, columns_),
               matrix(Addend, rows_, columns_));
    };
    const int64_t together = skipped == 0 ? 1 : loops_[0].size;
    if (count_ == together) {
      compute_one(0);
    } else {
      parallel_tasks(count_ / together, gemm_cost(together * rows_.size, columns_.size, depth_.size),
                     compute_one);
    }
  }

  template <class T>
  void compute_small(T alpha, T beta) const {
    const Loop inner = loop_count_ > 0 ? loops_[0] : Loop{1, {}};
    const PerOperand& steps = inner.strides;
    for_each<T>(
        [&](const auto&... matrices) {
          SmallProducts<T>{
              matrices..., alpha, beta, inner.size, {steps[Out], steps[Left], steps[Right], steps[Addend]}}
              .compute();
        },
        std::min<std::size_t>(loop_count_, 1));
  }

 private:
  static bool continues(const Loop& inner, const Loop& outer) {
    return std::ranges::equal(inner.strides, outer.strides, {},
                              [&](int64_t stride) { return stride * inner.size; });
  }

  /// Loops come innermost first.
  void add(const Loop& loop) {
    if (loop.size == 1) return;
    if (loop_count_ == 0 && loop.strides[Right] == 0) {
      if (rows_.size == 1) rows_.strides = loop.strides;
      if (continues(rows_, loop)) {
        rows_.size *= loop.size;
        return;
      }
    }
    count_ *= loop.size;
    if (loop_count_ > 0 && continues(loops_[loop_count_ - 1], loop)) {
      loops_[loop_count_ - 1].size *= loop.size;
    } else {
      loops_[loop_count_++] = loop;
    }
  }

  void* operands_[max_operands];  // NOLINT(modernize-use-default-member-init)
  Loop rows_{1, {}};
  Loop columns_{1, {}};
  Loop depth_{};
  int64_t count_ = 1;
  std::size_t loop_count_ = 0;
  Loop loops_[max_dims];
};

/// The common case of one matrix product with no conversion. For small ones, making a Batch would take as
/// long.
template <class T>
void multiply_matrices(const ProductPlan& plan, const Tensor& left, const Tensor& right, const Tensor& addend,
                       const Tensor& out) {
  const auto matrix = [](const Tensor& tensor) {
    const IntList sizes = tensor.sizes();
    const IntList strides = tensor.strides();
    return Matrix<T>{static_cast<T*>(tensor.raw_data()), sizes[0], sizes[1],
                     sizes[0] == 1 ? sizes[1] : strides[0], sizes[1] == 1 ? 1 : strides[1]};
  };
  const Matrix<T> result = matrix(out);
  Matrix<T> terms = result;
  if (addend.defined()) {
    terms = {static_cast<T*>(addend.raw_data()), result.rows, result.columns, stride_from_end(addend, 2),
             stride_from_end(addend, 1)};
  }
  Product<T>{result,
             matrix(left),
             plan.transposes_right ? matrix(right).transposed() : matrix(right),
             terms,
             scalar_cast<T>(plan.alpha),
             scalar_cast<T>(plan.beta)}
      .compute();
}

/// In `T`: float, double, or for integers, which wrap to the same low bits at any width, uint32 or uint64.
template <class T>
[[gnu::noinline]] void multiply_batch(const ProductPlan& plan, const Tensor& left, const Tensor& right,
                                      const Tensor& addend, const Tensor& out, ScalarType dtype) {
  // The one loop for integers needs dense rows.
  const auto format = std::integral<T> ? std::optional(MemoryFormat::Contiguous) : std::nullopt;
  const StagedElements sums(out, dtype, format);
  const StagedElements a(left, dtype);
  const StagedElements b(right, dtype);
  const StagedElements terms(addend, dtype, format);
  for (const StagedElements* input : {&a, &b, &terms}) input->load();
  const Batch batch(plan, sums, a, b, addend.defined() ? terms : sums);
  if constexpr (std::integral<T>) {
    batch.compute_small(static_cast<T>(scalar_cast<int64_t>(plan.alpha)),
                        static_cast<T>(scalar_cast<int64_t>(plan.beta)));
  } else {
    const T alpha = scalar_cast<T>(plan.alpha);
    const T beta = scalar_cast<T>(plan.beta);
    if (batch.has_small_products()) {
      batch.compute_small(alpha, beta);
    } else {
      batch.for_each<T>([&](const auto&... matrices) { Product<T>{matrices..., alpha, beta}.compute(); });
    }
  }
  sums.store();
}

/// Returns false, and writes nothing, for another dtype or a batch of tiny products.
[[gnu::noinline]] bool multiply_halves(const ProductPlan& plan, const Tensor& left, const Tensor& right,
                                       const Tensor& addend, const Tensor& out) {
  const ScalarType dtype = out.dtype();
  if (dtype != ScalarType::Float16 && dtype != ScalarType::BFloat16) return false;
  const Batch batch(plan, {out, dtype}, {left, dtype}, {right, dtype},
                    {addend.defined() ? addend : out, dtype});
  if (batch.has_tiny_products()) return false;
  const auto alpha = scalar_cast<float>(plan.alpha);
  const auto beta = scalar_cast<float>(plan.beta);
  batch.for_each<std::uint16_t>(
      [&](const auto&... matrices) { HalfProduct{matrices..., alpha, beta, dtype}.compute(); });
  return true;
}

/// `addend` may be undefined if the plan's `beta` is 0.
void multiply(const ProductPlan& plan, const Tensor& left, const Tensor& right, const Tensor& addend,
              const Tensor& out) {
  if (out.numel() == 0) return;
  using enum ScalarType;
  const ScalarType dtype = computed_dtype(out.dtype());
  if (left.dim() == 2 && right.dim() == 2 && wide_floats.contains(out.dtype())) {
    (dtype == Float32 ? multiply_matrices<float> : multiply_matrices<double>)(plan, left, right, addend, out);
  } else if (multiply_by_vector(plan, left, right, addend, out) ||
             multiply_halves(plan, left, right, addend, out)) {
    return;
  } else if (is_floating_point(dtype)) {
    (dtype == Float32 ? multiply_batch<float> : multiply_batch<double>)(plan, left, right, addend, out,
                                                                        dtype);
  } else if (out.dtype() == Int64) {
    multiply_batch<std::uint64_t>(plan, left, right, addend, out, Int64);
  } else {
    multiply_batch<std::uint32_t>(plan, left, right, addend, out, Int32);
  }
}

}  // namespace

void run(const ProductPlan& plan, const Tensor& self, const Tensor& mat2, const Tensor& out) {
  multiply(plan, self, mat2, {}, out);
}

void run(const ProductPlan& plan, const Tensor& self, const Tensor& mat1, const Tensor& mat2,
         const Tensor& out) {
  multiply(plan, mat1, mat2, self, out);
}

void run(const ProductPlan& plan, const Tensor& input, const Tensor& weight, OptionalTensor bias,
         const Tensor& out) {
  multiply(plan, input, weight, *bias, out);
}

}  // namespace opyard::kernels::cpu
