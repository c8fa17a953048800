#include "kernels/cpu/blas.h"

#include <cblas.h>
#include <dlfcn.h>
#include <dnnl.h>
#include <dnnl_debug.h>

#include <opyard/base/error.h>

#include "core/base/fail.h"

namespace opyard::kernels::cpu {
namespace {

// OpenBLAS is not linked, because loading it takes milliseconds, starts threads in some of its builds, and
// reserves so much address space that under a memory limit it never returns.
decltype(&cblas_dgemm) load_dgemm() {
  void* const library = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_LOCAL);
  void* const function = library != nullptr ? dlsym(library, "cblas_dgemm") : nullptr;
  if (function == nullptr) detail::fail<Error>("float64 matrix products need OpenBLAS: {}", dlerror());
  return reinterpret_cast<decltype(&cblas_dgemm)>(function);
}

}  // namespace

void blas_gemm(Matrix<float> out, BlasMatrix<float> a, BlasMatrix<float> b, std::int64_t depth, Write write) {
  const dnnl_status_t status =
      dnnl_sgemm(a.transposed ? 'T' : 'N', b.transposed ? 'T' : 'N', out.rows, out.columns, depth, 1, a.data,
                 a.pitch, b.data, b.pitch, write == Write::Add ? 1 : 0, out.data, out.row_stride);
  if (status != dnnl_success)
    detail::fail<Error>("oneDNN's matrix product failed: {}", dnnl_status2str(status));
}

void blas_gemm(Matrix<double> out, BlasMatrix<double> a, BlasMatrix<double> b, std::int64_t depth,
               Write write) {
  static const auto dgemm = load_dgemm();
  dgemm(CblasRowMajor, a.transposed ? CblasTrans : CblasNoTrans, b.transposed ? CblasTrans : CblasNoTrans,
        out.rows, out.columns, depth, 1, a.data, a.pitch, b.data, b.pitch, write == Write::Add ? 1 : 0,
        out.data, out.row_stride);
}

}  // namespace opyard::kernels::cpu
