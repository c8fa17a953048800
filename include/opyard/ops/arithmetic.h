#pragma once

// C++ operators on tensors and numbers. Each calls the function that it is named for, so `/` is true division
// and a comparison gives a tensor of bool.

#include <concepts>

#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/div.h>
#include <opyard/aten/ops/eq.h>
#include <opyard/aten/ops/ge.h>
#include <opyard/aten/ops/gt.h>
#include <opyard/aten/ops/le.h>
#include <opyard/aten/ops/lt.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/ne.h>
#include <opyard/aten/ops/neg.h>
#include <opyard/aten/ops/reciprocal.h>
#include <opyard/aten/ops/sub.h>

namespace opyard {

namespace detail {

template <class T>
concept Operand = std::same_as<T, Tensor> || std::convertible_to<T, Scalar>;

}  // namespace detail

inline Tensor operator-(const Tensor& a) { return neg(a); }

Tensor operator+(const Tensor& a, const detail::Operand auto& b) { return add(a, b); }
Tensor operator-(const Tensor& a, const detail::Operand auto& b) { return sub(a, b); }
Tensor operator*(const Tensor& a, const detail::Operand auto& b) { return mul(a, b); }
Tensor operator/(const Tensor& a, const detail::Operand auto& b) { return div(a, b); }
Tensor operator<(const Tensor& a, const detail::Operand auto& b) { return lt(a, b); }
Tensor operator<=(const Tensor& a, const detail::Operand auto& b) { return le(a, b); }
Tensor operator>(const Tensor& a, const detail::Operand auto& b) { return gt(a, b); }
Tensor operator>=(const Tensor& a, const detail::Operand auto& b) { return ge(a, b); }

inline Tensor operator+(Scalar a, const Tensor& b) { return add(b, a); }
// A factor of the kind of `a` promotes `b` first, so that an integer does not wrap on its way to a float.
inline Tensor operator-(Scalar a, const Tensor& b) {
  return add(mul(b, a.is_float() ? Scalar(-1.0) : -1), a);
}
inline Tensor operator*(Scalar a, const Tensor& b) { return mul(b, a); }
inline Tensor operator/(Scalar a, const Tensor& b) { return mul(reciprocal(b), a); }
inline Tensor operator<(Scalar a, const Tensor& b) { return gt(b, a); }
inline Tensor operator<=(Scalar a, const Tensor& b) { return ge(b, a); }
inline Tensor operator>(Scalar a, const Tensor& b) { return lt(b, a); }
inline Tensor operator>=(Scalar a, const Tensor& b) { return le(b, a); }

// No templates, or `1 == x` would prefer the reversal of `x == 1`, which has to return bool.
inline Tensor operator==(const Tensor& a, const Tensor& b) { return eq(a, b); }
inline Tensor operator==(const Tensor& a, Scalar b) { return eq(a, b); }
inline Tensor operator==(Scalar a, const Tensor& b) { return eq(b, a); }
inline Tensor operator!=(const Tensor& a, const Tensor& b) { return ne(a, b); }
inline Tensor operator!=(const Tensor& a, Scalar b) { return ne(a, b); }
inline Tensor operator!=(Scalar a, const Tensor& b) { return ne(b, a); }

// These write to the elements of `a`, and so to every tensor that shares them.
const Tensor& operator+=(const Tensor& a, const detail::Operand auto& b) { return add_(a, b); }
const Tensor& operator-=(const Tensor& a, const detail::Operand auto& b) { return sub_(a, b); }
const Tensor& operator*=(const Tensor& a, const detail::Operand auto& b) { return mul_(a, b); }
const Tensor& operator/=(const Tensor& a, const detail::Operand auto& b) { return div_(a, b); }

}  // namespace opyard
