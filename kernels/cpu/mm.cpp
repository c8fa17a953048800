#include <algorithm>
#include <cstring>
#include <limits>

#include <opyard/tensor/memory.h>

#include "kernels/common/element.h"
#include "kernels/common/meta.h"
#include "kernels/common/scalar_math.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/elementwise.h"
#include "kernels/cpu/gemm.h"
#include "kernels/cpu/map.h"
#include "kernels/cpu/parallel.h"
#include "kernels/cpu/patch.h"

namespace opyard::kernels::cpu {
namespace {

/// Up to this many multiplications, a plain loop is done before a library has started.
constexpr std::int64_t max_small_product = 512;
constexpr std::int64_t max_blas_size = std::numeric_limits<int>::max();

Tensor contiguous_copy(const Tensor& matrix, ScalarType dtype) {
  Tensor copy = make_tensor(matrix.sizes(), dtype);
  copy_converting(copy, matrix);
  return copy;
}

/// Adds multiples of the rows of `b` into each row of the result.
template <class T>
void multiply_by_rows(const Tensor& out, const Tensor& a, const Tensor& b) {
  using M = ScalarMath<T>;
  const std::int64_t n = b.size(1);
  const std::int64_t k = b.size(0);
  const std::int64_t step = b.stride(1);
  const RowLoop add_scaled = row_loop<functors::AddScaled>(dtype_of<T>);
  parallel_for(a.size(0), b.numel(), [&](std::int64_t row) {
    T* const target = out.data<T>() + row * n;
    std::fill_n(target, n, 0);
    for (std::int64_t i = 0; i < k; ++i) {
      const T factor = a.data<T>()[row * a.stride(0) + i * a.stride(1)];
      const T* const source = b.data<T>() + i * b.stride(0);
      if (step == 1 && n >= min_vector_row) {
        T factors[max_vector_bytes / sizeof(T)];
        std::ranges::fill(factors, factor);
        const Row operands[] = {{target}, {source}, {.data = factors, .index_mask = 0}};
        add_scaled(target, operands, n);
      } else {
        for (std::int64_t j = 0; j < n; ++j) target[j] = M::add(target[j], M::mul(factor, source[j * step]));
      }
    }
  });
}

/// Fills `copy`, and points into it, only if neither the rows nor the columns are adjacent elements.
template <class T>
BlasMatrix<T> as_blas(const Tensor& matrix, Tensor& copy) {
  for (const int inner : {1, 0}) {
    const int outer = 1 - inner;
    const std::int64_t pitch = matrix.size(outer) == 1 ? matrix.size(inner) : matrix.stride(outer);
    const bool adjacent = matrix.stride(inner) == 1 || matrix.size(inner) == 1;
    if (adjacent && pitch >= matrix.size(inner) && pitch <= max_blas_size) {
      return {matrix.data<T>(), inner == 0, pitch};
    }
  }
  copy = contiguous_copy(matrix, matrix.dtype());
  return {copy.data<T>(), false, copy.size(1)};
}

template <class T>
void multiply(const Tensor& out, const Tensor& a, const Tensor& b) {
  const std::int64_t m = a.size(0);
  const std::int64_t n = b.size(1);
  const std::int64_t k = b.size(0);
  const bool is_small = out.numel() <= max_small_product / k;
  if constexpr (std::floating_point<T>) {
    if (!is_small && std::max({m, n, k}) <= max_blas_size) {
      Tensor copies[2];
      gemm(out.data<T>(), as_blas<T>(a, copies[0]), as_blas<T>(b, copies[1]), m, n, k);
      return;
    }
  }
  multiply_by_rows<T>(out, a, is_small || b.is_contiguous() ? b : contiguous_copy(b, b.dtype()));
}

}  // namespace

Tensor mm(const Tensor& self, const Tensor& mat2) {
  Tensor out = meta::mm(self, mat2);
  if (out.numel() == 0) return out;
  if (self.size(1) == 0) {
    std::memset(out.raw_data(), 0, out.storage_bytes());
    return out;
  }
  visit_dtype(out.dtype(), [&]<class T>() {
    if constexpr (Half<T>) {
      const Tensor wide = make_tensor(out.sizes(), ScalarType::Float32);
      multiply<float>(wide, contiguous_copy(self, wide.dtype()), contiguous_copy(mat2, wide.dtype()));
      copy_converting(out, wide);
    } else if constexpr (!std::same_as<T, bool>) {
      multiply<T>(out, self, mat2);
    }
  });
  return out;
}

}  // namespace opyard::kernels::cpu
