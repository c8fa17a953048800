// cuBLAS's column-major products, with its checks of the leading dimensions.

#include <numeric>
#include <vector>

#include <cublas_v2.h>

#include "tests/cuda/emulator/numbers.h"

struct cublasContext {  // NOLINT(readability-identifier-naming)
  cudaStream_t stream = nullptr;
};

namespace {

opyard::ScalarType dtype_of(cudaDataType type) {
  using enum opyard::ScalarType;
  return type == CUDA_R_16F    ? Float16
         : type == CUDA_R_16BF ? BFloat16
         : type == CUDA_R_32F  ? Float32
                               : Float64;
}

/// `lines` runs of `depth` numbers, each of which is dense.
std::vector<double> gathered(const emulator::Numbers& from, std::int64_t start, std::int64_t lines,
                             std::int64_t depth, std::int64_t leading, bool is_depth_dense) {
  std::vector<double> numbers(lines * depth);
  for (std::int64_t i = 0; i < lines; ++i) {
    for (std::int64_t p = 0; p < depth; ++p)
      numbers[i * depth + p] = from[start + (is_depth_dense ? i * leading + p : p * leading + i)];
  }
  return numbers;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-named-parameter)
cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  return *handle = new cublasContext, CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return handle->stream = stream, CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasSetMathMode(cublasHandle_t, cublasMath_t) { return CUBLAS_STATUS_SUCCESS; }
const char* cublasGetStatusName(cublasStatus_t status) {
  return status == CUBLAS_STATUS_INVALID_VALUE ? "CUBLAS_STATUS_INVALID_VALUE"
                                               : "CUBLAS_STATUS_EXECUTION_FAILED";
}

cublasStatus_t cublasGemmStridedBatchedEx_64(
    cublasHandle_t handle, cublasOperation_t a_form, cublasOperation_t b_form, std::int64_t m, std::int64_t n,
    std::int64_t k, const void* alpha, const void* a, cudaDataType a_type, std::int64_t lda,
    long long a_stride, const void* b, cudaDataType b_type, std::int64_t ldb, long long b_stride,
    const void* beta, void* c, cudaDataType c_type, std::int64_t ldc, long long c_stride, std::int64_t batch,
    cublasComputeType_t compute, cublasGemmAlgo_t) {
  const bool is_double = compute == CUBLAS_COMPUTE_64F;
  if (lda < (a_form == CUBLAS_OP_N ? m : k) || ldb < (b_form == CUBLAS_OP_N ? k : n) || ldc < m ||
      is_double != (c_type == CUDA_R_64F)) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  if (!emulator::accepts("cublasGemm", handle->stream)) return CUBLAS_STATUS_EXECUTION_FAILED;
  const auto factor = [&](const void* number) {
    return is_double ? *static_cast<const double*>(number) : *static_cast<const float*>(number);
  };
  const bool as_tf32 = compute == CUBLAS_COMPUTE_32F_FAST_TF32;
  const emulator::Working working;
  const emulator::Numbers out(c, dtype_of(c_type));
  for (std::int64_t matrix = 0; matrix < batch; ++matrix) {
    const auto rows =
        gathered({a, dtype_of(a_type), as_tf32}, matrix * a_stride, m, k, lda, a_form != CUBLAS_OP_N);
    const auto columns =
        gathered({b, dtype_of(b_type), as_tf32}, matrix * b_stride, n, k, ldb, b_form == CUBLAS_OP_N);
    for (std::int64_t index = 0; index < m * n; ++index) {
      const double* const row = &rows[index % m * k];
      const double total = std::inner_product(row, row + k, &columns[index / m * k], 0.0);
      const std::int64_t at = matrix * c_stride + index / m * ldc + index % m;
      out.set(at, factor(alpha) * total + (factor(beta) == 0 ? 0 : factor(beta) * out[at]));
    }
  }
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmEx_64(cublasHandle_t handle, cublasOperation_t a_form, cublasOperation_t b_form,
                               std::int64_t m, std::int64_t n, std::int64_t k, const void* alpha,
                               const void* a, cudaDataType a_type, std::int64_t lda, const void* b,
                               cudaDataType b_type, std::int64_t ldb, const void* beta, void* c,
                               cudaDataType c_type, std::int64_t ldc, cublasComputeType_t compute,
                               cublasGemmAlgo_t algorithm) {
  return cublasGemmStridedBatchedEx_64(handle, a_form, b_form, m, n, k, alpha, a, a_type, lda, 0, b, b_type,
                                       ldb, 0, beta, c, c_type, ldc, 0, 1, compute, algorithm);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-named-parameter)
