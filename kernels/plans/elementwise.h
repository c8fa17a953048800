#pragma once

// The plan that all element-wise operators share: broadcasting, promotion, and a functor with its operands.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

#include <opyard/kernel/tensor_spec.h>

#include "kernels/plans/functors.h"

namespace opyard::kernels {

/// An argument that a functor reads: a borrowed tensor, or a Scalar.
struct Operand {
  Operand(const char* argument, const Tensor& value) : name(argument), tensor(&value) {}
  Operand(const char* argument, Scalar value) : name(argument), scalar(value) {}

  /// As it counts in promotion.
  ScalarType dtype() const;
  /// The number of a Scalar, or of a 0-dim CPU tensor.
  std::optional<Scalar> known_number() const;

  const char* name;
  const Tensor* tensor = nullptr;
  Scalar scalar;
};

/// The dtype to which operands are promoted for a functor of these traits. At least one is a tensor.
ScalarType promoted_dtype(Traits traits, std::span<const Operand> operands);

/// The shape to which they broadcast.
Dims broadcast_sizes(std::span<const Operand> operands);

/// Refuses a Scalar beyond the range of `dtype`. A tensor passes.
void check_fits(const Operand& operand, ScalarType dtype);

/// Refuses a single integer that `dtype` cannot hold, if it is a Scalar or on the CPU.
void check_not_wrapped(const Operand& operand, ScalarType dtype);

[[noreturn]] void refuse_zero_divisor(std::string_view name, ScalarType dtype);

/// A plan first describes its result from some operands, and then binds those of its functor.
struct ElementwisePlan {
  // NOLINTNEXTLINE(modernize-use-equals-default): it leaves the operands unset.
  ElementwisePlan() noexcept {}

  /// Contiguous tensors of one shape and dtype take the fast path.
  template <std::size_t Count>
  [[gnu::always_inline]] void describe(Traits wanted, const Operand (&inputs)[Count]) {
    if (OPYARD_DETAIL_RARELY(!are_flat(wanted, inputs)))
      return broadcast(wanted, inputs, promoted_dtype(wanted, inputs));
    const detail::TensorImpl& first = *detail::TensorAccess::get(*inputs[0].tensor);
    is_flat = true;
    promoted = first.dtype;
    result.sizes.assign(std::span(first.dims, first.ndim));
    result.dtype = wanted.has(traits::gives_bool) ? ScalarType::Bool : promoted;
    // In one piece, as it will be loaded.
    std::memcpy(&result.device, &first.storage->device, sizeof(Device));
    result.overwrites = Overwrites::AnyInput;
  }

  /// Describes a result of the shape to which the inputs broadcast, with its dimensions in their order in
  /// memory.
  void broadcast(Traits wanted, std::span<const Operand> inputs, ScalarType dtype);

  /// For the operators whose result PyTorch makes contiguous, so that its callers may `view` it.
  void make_contiguous() { result.strides.resize(0); }

  template <std::size_t Count>
  [[gnu::always_inline]] void bind(Traits wanted, const Operand (&inputs)[Count]) {
    traits = wanted;
    count = Count;
#ifndef __CUDACC__
#pragma GCC unroll 5
#endif
    for (std::size_t i = 0; i < Count; ++i) {
      // Word by word: a wider load of what the caller has just stored in parts would stall.
      const Tensor* tensor = inputs[i].tensor;
      asm("" : "+r"(tensor));
      operands[i].name = inputs[i].name;
      operands[i].tensor = tensor;
      if (tensor == nullptr) operands[i].scalar = inputs[i].scalar;
      is_flat = is_flat && tensor != nullptr;
    }
    if (Count > 1 && !is_flat && wanted.has(traits::gives_bool | traits::no_wrap | traits::divides))
      widen_for_large_numbers();
  }

  /// Both steps, compiled once for each count.
  template <std::size_t Count>
  [[gnu::noinline]] void describe_and_bind(Traits wanted, const Operand (&inputs)[Count]) {
    describe(wanted, inputs);
    bind(wanted, inputs);
  }

  std::span<const Operand> bound() const { return {operands, count}; }

  TensorSpec result;
  /// The dtype that the operands are converted to. The functor's answers are converted to that of the result.
  ScalarType promoted = ScalarType::Float32;
  bool is_flat =
      false;  ///< Each operand is a contiguous tensor of the result's shape, in the promoted dtype.
  Traits traits;
  std::size_t count = 0;
  union {
    Operand operands[max_arity];
  };

 private:
  /// Whether the first is a contiguous tensor of a dtype that is wanted, and each other one is like it or is
  /// a Scalar that does not promote it.
  template <std::size_t Count>
  [[gnu::always_inline]] static bool are_flat(Traits wanted, const Operand (&inputs)[Count]) {
    if (inputs[0].tensor == nullptr) return false;
    const detail::TensorImpl& first = detail::TensorAccess::checked(*inputs[0].tensor);
    if (OPYARD_DETAIL_RARELY(!first.contiguous || !wanted.has(trait_of(first.dtype)))) return false;
#ifndef __CUDACC__
#pragma GCC unroll 5
#endif
    for (std::size_t i = 1; i < Count; ++i) {
      if (inputs[i].tensor == nullptr) {
        const Scalar& number = inputs[i].scalar;
        if (!is_floating_point(first.dtype) || number.is_complex() || number.exceeds_int64()) return false;
        continue;
      }
      const detail::TensorImpl& other = detail::TensorAccess::checked(*inputs[i].tensor);
      if (OPYARD_DETAIL_RARELY(other.dtype != first.dtype || other.ndim != first.ndim || !other.contiguous ||
                               other.storage->device != first.storage->device))
        return false;
      for (std::size_t dim = 0; dim < first.ndim; ++dim) {
        if (OPYARD_DETAIL_RARELY(other.dims[dim] != first.dims[dim])) return false;
      }
    }
    return true;
  }

  /// Promotes further if a Scalar or a 0-dim tensor is beyond the range of the dtype, so that it keeps its
  /// value.
  void widen_for_large_numbers();
};

/// Its type lists the functors that it may choose, so that a backend links just those.
template <class... Functors>
struct PointwisePlan : ElementwisePlan {
  template <class Functor>
    requires(std::same_as<Functor, Functors> || ...)
  [[gnu::always_inline]] void use(const Operand (&inputs)[Functor::arity]) {
    functor = 0;
    static_cast<void>(((std::same_as<Functor, Functors> || (++functor, false)) || ...));
    bind(Functor::traits, inputs);
  }

  std::uint8_t functor = 0;      ///< Its position in the list.
  bool has_second_pass = false;  ///< The last of the list is then applied to the result.
};

/// The plan of an operator that is one functor of its arguments.
template <class Functor>
PointwisePlan<Functor> plan_pointwise(const Operand (&operands)[Functor::arity]) {
  PointwisePlan<Functor> plan;
  plan.describe_and_bind(Functor::traits, operands);
  return plan;
}

/// The plan of an operator with two results, each from a pass of its own.
template <class First, class Second>
struct PointwisePair {
  PointwisePlan<First> first;
  PointwisePlan<Second> second;
  TensorSpec results[2];
};

/// The plan of a second pass over `out`.
ElementwisePlan plan_second_pass(const Tensor& out);

}  // namespace opyard::kernels
