#include <cublas_v2.h>

#include <opyard/detail/format.h>
#include <opyard/tensor/memory.h>

#include "kernels/cuda/call.h"
#include "kernels/cuda/copies.h"
#include "kernels/cuda/linear_algebra.h"
#include "kernels/cuda/per_stream.h"
#include "kernels/cuda/plans/gemm_call.h"
#include "kernels/plans/scalar_cast.h"

namespace opyard::kernels::cuda {
namespace {

void check_cublas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    runtime::fail(fmt::format("cuBLAS failed with {}", cublasGetStatusName(status)));
}

struct Cublas {
  cublasHandle_t handle = nullptr;

  Cublas() {
    check_cublas(cublasCreate(&handle));
    check_cublas(cublasSetStream(handle, current_scope().stream()));
    // Otherwise it may round partial sums to a half dtype.
    check_cublas(cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
  }
};

std::optional<BlasFactor> form_of(const Tensor& matrices) {
  return transpose_for_blas(matrices.size(-2), matrices.size(-1), matrices.stride(-2), matrices.stride(-1));
}

Tensor transposed(const Tensor& matrices) {
  Dims sizes(matrices.sizes());
  Dims strides(matrices.strides());
  for (Dims* dims : {&sizes, &strides}) std::swap((*dims)[dims->size() - 2], (*dims)[dims->size() - 1]);
  return make_view(matrices, sizes, strides, matrices.storage_offset());
}

/// A matrix or a batch as cuBLAS can read it. It is a copy only if neither its rows nor its columns are
/// dense.
struct Factor {
  Tensor tensor;
  BlasFactor form;

  static Factor of(const Tensor& given) {
    const auto form = form_of(given);
    return form ? Factor{given, *form} : Factor{packed(given, given.dtype()), {false, given.size(-1)}};
  }
};

cublasOperation_t operation_of(BlasFactor factor) { return factor.transposed ? CUBLAS_OP_T : CUBLAS_OP_N; }

cudaDataType data_type_of(ScalarType dtype) {
  switch (dtype) {
    case ScalarType::Float16: return CUDA_R_16F;
    case ScalarType::BFloat16: return CUDA_R_16BF;
    case ScalarType::Float32: return CUDA_R_32F;
    default: return CUDA_R_64F;
  }
}

cublasComputeType_t compute_type_of(ScalarType dtype) {
  if (dtype == ScalarType::Float64) return CUBLAS_COMPUTE_64F;
  return dtype == ScalarType::Float32 && runtime::is_tf32_allowed() ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                                    : CUBLAS_COMPUTE_32F;
}

/// `Real` is the computed type, in which cuBLAS takes the two factors.
template <class Real>
void multiply(const Product& product, std::int64_t out_leading) {
  const Tensor& out = product.out;
  const Factor left = Factor::of(product.left);
  const Factor right = Factor::of(product.right);
  auto call = GemmCall::row_major(out.size(-2), out.size(-1), left.tensor.size(-1), left.form, right.form);
  call.result_leading = out_leading;
  const auto alpha = scalar_cast<Real>(product.alpha);
  const auto beta = scalar_cast<Real>(product.beta);
  const cudaDataType type = data_type_of(out.dtype());
  const void* const first = device_data(right.tensor);
  const void* const second = device_data(left.tensor);
  check_cublas(with_stream_own<Cublas>([&](const Cublas& cublas) {
    if (out.dim() == 2) {
      return cublasGemmEx_64(cublas.handle, operation_of(call.first), operation_of(call.second), call.m,
                             call.n, call.k, &alpha, first, type, call.first.leading, second, type,
                             call.second.leading, &beta, device_data(out), type, call.result_leading,
                             compute_type_of(out.dtype()), CUBLAS_GEMM_DEFAULT);
    }
    return cublasGemmStridedBatchedEx_64(
        cublas.handle, operation_of(call.first), operation_of(call.second), call.m, call.n, call.k, &alpha,
        first, type, call.first.leading, right.tensor.stride(0), second, type, call.second.leading,
        left.tensor.stride(0), &beta, device_data(out), type, call.result_leading, out.stride(0), out.size(0),
        compute_type_of(out.dtype()), CUBLAS_GEMM_DEFAULT);
  }));
}

}  // namespace

void multiply_floats(const Product& product) {
  const auto& [out, left, right, alpha, beta] = product;
  const auto solve = out.dtype() == ScalarType::Float64 ? multiply<double> : multiply<float>;
  if (const auto form = form_of(out); !form) {
    const Tensor dense = packed(out, out.dtype());
    solve({dense, left, right, alpha, beta}, out.size(-1));
    copy_converting(out, dense);
  } else if (form->transposed) {
    solve({transposed(out), transposed(right), transposed(left), alpha, beta}, form->leading);
  } else {
    solve(product, form->leading);
  }
}

}  // namespace opyard::kernels::cuda
