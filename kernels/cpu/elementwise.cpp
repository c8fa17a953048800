#include "kernels/common/meta.h"
#include "kernels/common/scalar_cast.h"
#include "kernels/common/scalar_math.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/elementwise_loops.h"
#include "kernels/cpu/map.h"

// With a half dtype, PyTorch rounds the single numbers of an addition to that dtype before it computes, but
// keeps a single factor as a float. So do these.

namespace opyard::kernels::cpu {
namespace {

template <class T>
Computed<T> rounded(Scalar value) {
  return element_cast<Computed<T>>(scalar_cast<T>(value));
}

Scalar only_element(const Tensor& tensor) {
  return visit_dtype(tensor.dtype(), [&]<class T>() -> Scalar {
    return element_cast<std::conditional_t<std::integral<T>, std::int64_t, double>>(*tensor.data<T>());
  });
}

void scale(const Tensor& out, const Tensor& self, Scalar factor) {
  visit_dtype(computed_dtype(out.dtype()), [&]<class T>() {
    const T constant = scalar_cast<T>(factor);
    map(elementwise_loops().mul_constant, out, {&self}, &constant);
  });
}

void shift(const Tensor& out, const Tensor& self, Scalar term, Scalar alpha) {
  visit_dtype(out.dtype(), [&]<class T>() {
    const auto constant = ScalarMath<Computed<T>>::mul(rounded<T>(term), rounded<T>(alpha));
    map(elementwise_loops().add_constant, out, {&self}, &constant);
  });
}

}  // namespace

Tensor add(const Tensor& self, const Tensor& other, Scalar alpha) {
  Tensor out = meta::add(self, other, alpha);
  if (other.numel() == 1 && out.numel() > 1) {
    shift(out, self, only_element(other), alpha);
  } else if (is_integer_one(alpha)) {
    map(elementwise_loops().add, out, {&self, &other});
  } else {
    visit_dtype(out.dtype(), [&]<class T>() {
      const auto constant = rounded<T>(alpha);
      map(elementwise_loops().add_scaled, out, {&self, &other}, &constant);
    });
  }
  return out;
}

Tensor add_scalar(const Tensor& self, Scalar other, Scalar alpha) {
  Tensor out = meta::add_scalar(self, other, alpha);
  shift(out, self, other, alpha);
  return out;
}

Tensor mul(const Tensor& self, const Tensor& other) {
  Tensor out = meta::mul(self, other);
  if (other.numel() == 1) {
    scale(out, self, only_element(other));
  } else {
    map(elementwise_loops().mul, out, {&self, &other});
  }
  return out;
}

Tensor mul_scalar(const Tensor& self, Scalar other) {
  Tensor out = meta::mul_scalar(self, other);
  scale(out, self, other);
  return out;
}

Tensor relu(const Tensor& self) {
  Tensor out = meta::relu(self);
  map(elementwise_loops().relu, out, {&self});
  return out;
}

Tensor clone(const Tensor& self, std::optional<MemoryFormat> memory_format) {
  Tensor out = meta::clone(self, memory_format);
  copy_converting(out, self);
  return out;
}

}  // namespace opyard::kernels::cpu
