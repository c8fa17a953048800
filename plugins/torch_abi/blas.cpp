// The shims of torch/csrc/stable/cpublas.h: products of matrices that are given as pointers.

#include <opyard/kernel/check.h>
#include <opyard/registry/lookup.h>
#include <opyard/tensor/memory.h>

#include "torch_abi/codes.h"
#include "torch_abi/shims.h"

namespace opyard::torch_abi {
namespace {

Tensor strided(const void* data, IntList sizes, IntList strides, ScalarType dtype) {
  return from_blob(const_cast<void*>(data), sizes, {.dtype = dtype, .strides = strides});
}

/// c = beta c + alpha a b, in the dtype of c. With a `beta` of 0, c is not read.
void multiply(const Tensor& a, const Tensor& b, const Tensor& c, double alpha, double beta) {
  const auto widened = [&](const Tensor& factor) {
    return factor.dtype() == c.dtype() ? Value(factor) : call("aten::to.dtype", {factor, c.dtype()});
  };
  const auto number = [&](double value) {
    return dtypes::integral.contains(c.dtype()) ? Scalar(Scalar(value).to_int()) : Scalar(value);
  };
  call("aten::addmm.out", {c, widened(a), widened(b)},
       {{"beta", number(beta)}, {"alpha", number(alpha)}, {"out", c}});
}

/// In the VNNI layout, the elements of a column that make up four bytes are together.
Tensor from_vnni(const void* data, std::int64_t depth, std::int64_t columns, std::int64_t leading,
                 ScalarType dtype) {
  const std::int64_t group = std::max<std::int64_t>(4 / static_cast<std::int64_t>(element_size(dtype)), 1);
  OPYARD_CHECK(depth % group == 0, "brgemm: in the VNNI layout K must be a multiple of {}, but it is {}",
               group, depth);
  return call("aten::reshape",
              {strided(data, {depth / group, group, columns}, {leading * group, 1, group}, dtype),
               {depth, columns}})
      .to<Tensor>();
}

Tensor column_major(const void* data, std::int64_t rows, std::int64_t columns, std::int64_t leading,
                    ScalarType dtype, std::int32_t transpose) {
  OPYARD_CHECK(transpose >= 0 && transpose <= static_cast<int>(Transpose::Conjugate),
               "gemm: {} is the code of no transposition", transpose);
  return transpose == static_cast<int>(Transpose::None) ? strided(data, {rows, columns}, {1, leading}, dtype)
                                                        : strided(data, {rows, columns}, {leading, 1}, dtype);
}

}  // namespace

void add_blas_shims(Shims& shims) {
  shims.add("torch_cpublas_brgemm",
            [](std::int64_t m, std::int64_t n, std::int64_t k, std::int64_t lda, std::int64_t ldb,
               std::int64_t ldc, std::int32_t a_dtype, std::int32_t b_dtype, std::int32_t c_dtype, bool adds,
               const void* a, const void* b, void* c, bool is_vnni) {
              multiply(strided(a, {m, k}, {lda, 1}, dtype_from(a_dtype)),
                       is_vnni ? from_vnni(b, k, n, ldb, dtype_from(b_dtype))
                               : strided(b, {k, n}, {ldb, 1}, dtype_from(b_dtype)),
                       strided(c, {m, n}, {ldc, 1}, dtype_from(c_dtype)), 1, adds ? 1 : 0);
            });
  // No product here keeps a state, or gains from packed factors.
  shims.add("torch_cpublas_brgemm_release", [](bool /*is_vnni*/) {});
  shims.add("torch_cpublas_could_pack", [](std::int32_t /*dtype*/, bool* could) { *could = false; });

  shims.add("torch_cpublas_gemm_no_downcast_float64",
            [](std::int32_t device, std::int32_t code, std::int32_t a_transpose, std::int32_t b_transpose,
               std::int64_t m, std::int64_t n, std::int64_t k, double alpha, const void* a, std::int64_t lda,
               const void* b, std::int64_t ldb, double beta, void* c, std::int64_t ldc) {
              OPYARD_CHECK(device_from(device, -1).is_cpu(), "gemm_no_downcast_stub is for the CPU alone");
              const ScalarType dtype = dtype_from(code);
              check_dtype("a", dtype, dtypes::numeric | dtypes_in(DtypeCategory::Floating));
              const ScalarType wide =
                  is_floating_point(dtype) && element_size(dtype) < 4 ? ScalarType::Float32 : dtype;
              multiply(column_major(a, m, k, lda, dtype, a_transpose),
                       column_major(b, k, n, ldb, dtype, b_transpose), strided(c, {m, n}, {1, ldc}, wide),
                       alpha, beta);
            });
}

}  // namespace opyard::torch_abi
