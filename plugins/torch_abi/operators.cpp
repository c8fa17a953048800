// The shims that stand for one operator each. They exist for Scalar arguments, which a word cannot hold, and
// for speed. An optional comes as a pointer, a list as a pointer and a length, and a bool as an int.

#include <array>
#include <cmath>
#include <initializer_list>
#include <utility>

#include <opyard/kernel/check.h>
#include <opyard/registry/lookup.h>

#include "torch_abi/codes.h"
#include "torch_abi/shims.h"
#include "torch_abi/tensor_handle.h"

namespace opyard::torch_abi {
namespace {

using Int = std::int64_t;
using Code = std::int32_t;
using Args = std::initializer_list<ValueView>;

Value result_of(std::string_view op, Args args) {
  Value result;
  find_operator(op).call_boxed(args, {&result, 1});
  return result;
}

TensorHandle handle_from(std::string_view op, Args args) {
  return TensorHandle::owning(result_of(op, args).to<Tensor>());
}

template <class T>
ValueView or_none(const T* value) {
  return value != nullptr ? ValueView(*value) : ValueView();
}

/// Every Scalar comes as a double, and an integer tensor takes no fractional `alpha`.
ValueView factor(double value, const Tensor& a, const Tensor& b) {
  const bool is_whole = std::abs(value) < 0x1p63 && std::trunc(value) == value;
  const DtypeSet exact = dtypes_in(DtypeCategory::Integer) | ScalarType::Bool;
  return is_whole && exact.contains(a.dtype()) && exact.contains(b.dtype())
             ? ValueView(static_cast<Int>(value))
             : ValueView(value);
}

/// A factory, with its first two arguments and PyTorch's four options.
TensorHandle make(std::string_view op, ValueView first, ValueView second, const Code* dtype,
                  const Code* layout, const Code* device, Code index, const Code* pins) {
  return handle_from(op, {first, second, dtype != nullptr ? ValueView(dtype_from(*dtype)) : ValueView(),
                          layout != nullptr ? ValueView(layout_from(*layout)) : ValueView(),
                          device != nullptr ? ValueView(device_from(*device, index)) : ValueView(),
                          pins != nullptr ? ValueView(*pins != 0) : ValueView()});
}

void add_factories(Shims& shims) {
  shims.add("aoti_torch_aten_full",
            [](const Int* size, Int ndim, double value, const Code* dtype, const Code* layout,
               const Code* device, Code index, const Code* pins, TensorHandle* made) {
              *made = make("aten::full", IntList(size, ndim), value, dtype, layout, device, index, pins);
            });
  shims.add("aoti_torch_aten_new_empty",
            [](TensorHandle self, const Int* size, Int ndim, const Code* dtype, const Code* layout,
               const Code* device, Code index, const Code* pins, TensorHandle* made) {
              *made = make("aten::new_empty", *self, IntList(size, ndim), dtype, layout, device, index, pins);
            });
  shims.add("aoti_torch_aten_new_zeros",
            [](TensorHandle self, const Int* size, Int ndim, const Code* dtype, const Code* layout,
               const Code* device, Code index, const Code* pins, TensorHandle* made) {
              *made = make("aten::new_zeros", *self, IntList(size, ndim), dtype, layout, device, index, pins);
            });
  shims.add("aoti_torch_aten_empty_strided",
            [](const Int* size, Int ndim, const Int* stride, Int stride_count, const Code* dtype,
               const Code* layout, const Code* device, Code index, const Code* pins, TensorHandle* made) {
              *made = make("aten::empty_strided", IntList(size, ndim), IntList(stride, stride_count), dtype,
                           layout, device, index, pins);
            });
  shims.add("aoti_torch_empty_strided", [](Int ndim, const Int* size, const Int* stride, Code dtype,
                                           Code device, Code index, TensorHandle* made) {
    *made = make("aten::empty_strided", IntList(size, ndim), IntList(stride, ndim), &dtype, nullptr, &device,
                 index, nullptr);
  });
  shims.add("aoti_torch_clone",
            [](TensorHandle self, TensorHandle* made) { *made = handle_from("aten::clone", {*self, {}}); });
}

void add_views(Shims& shims) {
  shims.add("aoti_torch_aten_narrow",
            [](TensorHandle self, Int dim, Int start, Int length, TensorHandle* made) {
              *made = handle_from("aten::narrow", {*self, dim, start, length});
            });
  shims.add("aoti_torch_aten_slice_Tensor",
            [](TensorHandle self, Int dim, const Int* start, const Int* end, Int step, TensorHandle* made) {
              *made = handle_from("aten::slice.Tensor", {*self, dim, or_none(start), or_none(end), step});
            });
  shims.add("aoti_torch_aten_expand",
            [](TensorHandle self, const Int* size, Int ndim, Code is_implicit, TensorHandle* made) {
              *made = handle_from("aten::expand", {*self, IntList(size, ndim), is_implicit != 0});
            });
  shims.add("aoti_torch_as_strided",
            [](TensorHandle self, const Int* size, const Int* stride, TensorHandle* made) {
              *made = handle_from("aten::as_strided",
                                  {*self, IntList(size, self->dim()), IntList(stride, self->dim()), {}});
            });
  shims.add("aoti_torch__reinterpret_tensor", [](TensorHandle self, Int ndim, const Int* size,
                                                 const Int* stride, Int skipped, TensorHandle* made) {
    *made = handle_from("aten::as_strided", {*self, IntList(size, ndim), IntList(stride, ndim),
                                             self->storage_offset() + skipped});
  });
}

void add_writes(Shims& shims) {
  shims.add("aoti_torch_zero_", [](TensorHandle self) { result_of("aten::zero_", {*self}); });
  shims.add("aoti_torch_aten_fill__Scalar",
            [](TensorHandle self, double value) { result_of("aten::fill_.Scalar", {*self, value}); });
  shims.add("aoti_torch_copy_", [](TensorHandle self, TensorHandle source, Code is_non_blocking) {
    result_of("aten::copy_", {*self, *source, is_non_blocking != 0});
  });
  shims.add("aoti_torch_tensor_copy_", [](TensorHandle source, TensorHandle target) {
    result_of("aten::copy_", {*target, *source, false});
  });
  shims.add("aoti_torch_aten_index_fill__int_Scalar",
            [](TensorHandle self, Int dim, TensorHandle index, double value) {
              result_of("aten::index_fill_.int_Scalar", {*self, dim, *index, value});
            });
  shims.add("aoti_torch_aten_index_fill__int_Tensor",
            [](TensorHandle self, Int dim, TensorHandle index, TensorHandle value) {
              result_of("aten::index_fill_.int_Tensor", {*self, dim, *index, *value});
            });
}

void add_reductions(Shims& shims) {
  shims.add("aoti_torch_aten_amax",
            [](TensorHandle self, const Int* dims, Int count, Code keeps_dims, TensorHandle* made) {
              *made = handle_from("aten::amax", {*self, IntList(dims, count), keeps_dims != 0});
            });
  shims.add("aoti_torch_aten_all",
            [](TensorHandle self, TensorHandle* made) { *made = handle_from("aten::all", {*self}); });
  shims.add("aoti_torch_aten_all_dim", [](TensorHandle self, Int dim, Code keeps_dim, TensorHandle* made) {
    *made = handle_from("aten::all.dim", {*self, dim, keeps_dim != 0});
  });
  shims.add("aoti_torch_aten_all_dims",
            [](TensorHandle self, const Int* const* dims, Int count, Code keeps_dims, TensorHandle* made) {
              *made = handle_from(
                  "aten::all.dims",
                  {*self, dims != nullptr ? ValueView(IntList(*dims, count)) : ValueView(), keeps_dims != 0});
            });
  shims.add("aoti_torch_aten_median",
            [](TensorHandle self, TensorHandle* made) { *made = handle_from("aten::median", {*self}); });
  shims.add("aoti_torch_aten_median_dim",
            [](TensorHandle self, Int dim, Code keeps_dim, TensorHandle* values, TensorHandle* indices) {
              std::array<Value, 2> results;
              find_operator("aten::median.dim").call_boxed(Args{*self, dim, keeps_dim != 0}, results);
              *values = TensorHandle::owning(results[0].tensor());
              *indices = TensorHandle::owning(results[1].tensor());
            });
  shims.add("aoti_torch_aten_equal", [](TensorHandle self, TensorHandle other, Code* is_equal) {
    *is_equal = result_of("aten::equal", {*self, *other}).to<bool>() ? 1 : 0;
  });
}

/// Throws ArgumentError unless `T` can hold it.
template <class T>
T checked_item(const Scalar& value) {
  if constexpr (std::same_as<T, bool>) {
    return value.to_bool();
  } else if constexpr (std::same_as<T, std::uint64_t>) {
    return value.to_uint();
  } else if constexpr (std::integral<T>) {
    OPYARD_CHECK(std::in_range<T>(value.to_int()), "{} does not fit in {}", value, dtype_of<T>);
    return static_cast<T>(value.to_int());
  } else {
    const auto item = static_cast<T>(value.to_double());
    OPYARD_CHECK(std::isinf(static_cast<double>(item)) == std::isinf(value.to_double()),
                 "{} does not fit in {}", value, dtype_of<T>);
    return item;
  }
}

template <class... Types>
void add_items(Shims& shims) {
  (shims.add("aoti_torch_item_" + std::string(to_string(dtype_of<Types>)),
             [](TensorHandle self, Types* item) {
               *item = checked_item<Types>(result_of("aten::item", {*self}).to<Scalar>());
             }),
   ...);
}

}  // namespace

void add_operator_shims(Shims& shims) {
  add_factories(shims);
  add_views(shims);
  add_writes(shims);
  add_reductions(shims);
  add_items<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t,
            std::uint32_t, std::uint64_t, Float16, BFloat16, float, double>(shims);

  shims.add("aoti_torch_aten_add_Tensor",
            [](TensorHandle self, TensorHandle other, double alpha, TensorHandle* made) {
              *made = handle_from("aten::add.Tensor", {*self, *other, factor(alpha, *self, *other)});
            });
  shims.add("aoti_torch_aten_subtract_Tensor",
            [](TensorHandle self, TensorHandle other, double alpha, TensorHandle* made) {
              *made = handle_from("aten::subtract.Tensor", {*self, *other, factor(alpha, *self, *other)});
            });
  shims.add("aoti_torch_aten_nonzero",
            [](TensorHandle self, TensorHandle* made) { *made = handle_from("aten::nonzero", {*self}); });
  shims.add("aoti_torch_aten_pad", [](TensorHandle self, const Int* pad, Int count, const char* mode,
                                      const double* value, TensorHandle* made) {
    *made = handle_from("aten::pad", {*self, IntList(pad, count), mode, or_none(value)});
  });
  shims.add("aoti_torch_aten_roll", [](TensorHandle self, const Int* shifts, Int shift_count, const Int* dims,
                                       Int dim_count, TensorHandle* made) {
    *made = handle_from("aten::roll", {*self, IntList(shifts, shift_count), IntList(dims, dim_count)});
  });
  shims.add("aoti_torch_aten_repeat_interleave_Tensor",
            [](TensorHandle repeats, const Int* size, TensorHandle* made) {
              *made = handle_from("aten::repeat_interleave.Tensor", {*repeats, or_none(size)});
            });
  shims.add("aoti_torch_aten_repeat_interleave_self_Tensor",
            [](TensorHandle self, TensorHandle repeats, const Int* dim, const Int* size, TensorHandle* made) {
              *made = handle_from("aten::repeat_interleave.self_Tensor",
                                  {*self, *repeats, or_none(dim), or_none(size)});
            });
  shims.add("aoti_torch_aten_repeat_interleave_self_int", [](TensorHandle self, Int repeats, const Int* dim,
                                                             const Int* size, TensorHandle* made) {
    *made = handle_from("aten::repeat_interleave.self_int", {*self, repeats, or_none(dim), or_none(size)});
  });
}

}  // namespace opyard::torch_abi
