#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <opyard/base/export.h>
#include <opyard/tensor/complex.h>
#include <opyard/tensor/float8.h>
#include <opyard/tensor/half.h>

// The table of dtypes, from which all else about them follows. Its columns are the enumerator, PyTorch's code
// (which schema defaults use) and name, the C++ type, the category, DLPack's type code, and the names in .npy
// and safetensors files. NumPy has no name for some.
#define OPYARD_FOR_EACH_DTYPE(X)                                                            \
  X(Bool, 11, "bool", bool, Bool, 6, "b1", "BOOL")                                          \
  X(UInt8, 0, "uint8", std::uint8_t, Integer, 1, "u1", "U8")                                \
  X(Int8, 1, "int8", std::int8_t, Integer, 0, "i1", "I8")                                   \
  X(Int16, 2, "int16", std::int16_t, Integer, 0, "i2", "I16")                               \
  X(Int32, 3, "int32", std::int32_t, Integer, 0, "i4", "I32")                               \
  X(Int64, 4, "int64", std::int64_t, Integer, 0, "i8", "I64")                               \
  X(Float16, 5, "float16", ::opyard::Float16, Floating, 2, "f2", "F16")                     \
  X(BFloat16, 15, "bfloat16", ::opyard::BFloat16, Floating, 4, "", "BF16")                  \
  X(Float32, 6, "float32", float, Floating, 2, "f4", "F32")                                 \
  X(Float64, 7, "float64", double, Floating, 2, "f8", "F64")                                \
  X(UInt16, 27, "uint16", std::uint16_t, Integer, 1, "u2", "U16")                           \
  X(UInt32, 28, "uint32", std::uint32_t, Integer, 1, "u4", "U32")                           \
  X(UInt64, 29, "uint64", std::uint64_t, Integer, 1, "u8", "U64")                           \
  X(Float8E4M3FN, 24, "float8_e4m3fn", ::opyard::Float8E4M3FN, Floating, 10, "", "F8_E4M3") \
  X(Float8E5M2, 23, "float8_e5m2", ::opyard::Float8E5M2, Floating, 12, "", "F8_E5M2")       \
  X(Complex64, 9, "complex64", ::opyard::Complex<float>, Complex, 5, "c8", "C64")           \
  X(Complex128, 10, "complex128", ::opyard::Complex<double>, Complex, 5, "c16", "C128")

namespace opyard {

enum class ScalarType : std::uint8_t {
#define OPYARD_DTYPE(Name, code, ...) Name = (code),
  OPYARD_FOR_EACH_DTYPE(OPYARD_DTYPE)
#undef OPYARD_DTYPE
};

// These too have PyTorch's codes.

enum class Layout : std::uint8_t { Strided = 0, SparseCoo = 1 };

enum class MemoryFormat : std::uint8_t { Contiguous = 0, Preserve = 1, ChannelsLast = 2, ChannelsLast3d = 3 };

/// In the order of type promotion: each holds the numbers of those before it.
enum class DtypeCategory : std::uint8_t { Bool, Integer, Floating, Complex };

/// A row of the table.
struct DtypeInfo {
  ScalarType dtype;
  DtypeCategory category;
  std::uint8_t size;  ///< Of an element, in bytes.
  std::uint8_t dlpack_code;
  std::string_view name;
  std::string_view npy_name;  ///< Without a byte order, as in "f4". Empty if NumPy lacks the dtype.
  std::string_view safetensors_name;
};

inline constexpr DtypeInfo dtype_table[] = {
#define OPYARD_DTYPE(Name, code, name, Type, category, dlpack, npy, safetensors) \
  {ScalarType::Name, DtypeCategory::category, sizeof(Type), dlpack, name, npy, safetensors},
    OPYARD_FOR_EACH_DTYPE(OPYARD_DTYPE)
#undef OPYARD_DTYPE
};

/// Some dtypes: `dtypes::floating | ScalarType::Int64`. It can be a template argument.
struct DtypeSet {
  constexpr DtypeSet() = default;
  constexpr DtypeSet(ScalarType dtype) noexcept
      : bits(std::uint64_t{1} << (static_cast<unsigned>(dtype) & 63U)) {}

  constexpr bool contains(ScalarType dtype) const noexcept { return (bits & DtypeSet(dtype).bits) != 0; }
  constexpr bool operator==(const DtypeSet&) const = default;

  std::uint64_t bits = 0;
};

constexpr DtypeSet operator|(DtypeSet a, DtypeSet b) noexcept {
  a.bits |= b.bits;
  return a;
}
constexpr DtypeSet operator|(ScalarType a, ScalarType b) noexcept { return DtypeSet(a) | b; }

/// Every dtype of that category.
constexpr DtypeSet dtypes_in(DtypeCategory wanted) noexcept {
  DtypeSet set;
#define OPYARD_DTYPE(Name, code, name, Type, category, ...) \
  if (wanted == DtypeCategory::category) set = set | ScalarType::Name;
  OPYARD_FOR_EACH_DTYPE(OPYARD_DTYPE)
#undef OPYARD_DTYPE
  return set;
}

/// The usual sets. All but the last two list their members, so that a new dtype reaches no kernel unasked.
namespace dtypes {
inline constexpr DtypeSet floating =
    ScalarType::Float16 | ScalarType::BFloat16 | ScalarType::Float32 | ScalarType::Float64;
inline constexpr DtypeSet integral =
    ScalarType::UInt8 | ScalarType::Int8 | ScalarType::Int16 | ScalarType::Int32 | ScalarType::Int64;
inline constexpr DtypeSet numeric = integral | floating;
/// The ten that the built-in operators compute in.
inline constexpr DtypeSet standard = numeric | ScalarType::Bool;
inline constexpr DtypeSet complex = dtypes_in(DtypeCategory::Complex);
inline constexpr DtypeSet all = dtypes_in(DtypeCategory::Bool) | dtypes_in(DtypeCategory::Integer) |
                                dtypes_in(DtypeCategory::Floating) | complex;
}  // namespace dtypes

/// As PyTorch spells them: "float32", "strided", "channels_last". A code with no name gives "unknown".
OPYARD_API std::string_view to_string(ScalarType dtype) noexcept;
OPYARD_API std::string_view to_string(Layout layout) noexcept;
OPYARD_API std::string_view to_string(MemoryFormat format) noexcept;

/// The reverse. Throws ArgumentError, with the names that there are.
OPYARD_API ScalarType parse_scalar_type(std::string_view name);

/// The row of `dtype`. Throws ArgumentError for a code that has none.
OPYARD_API const DtypeInfo& dtype_info(ScalarType dtype);

namespace detail {

OPYARD_API Layout parse_layout(std::string_view name);
OPYARD_API MemoryFormat parse_memory_format(std::string_view name);
[[noreturn]] OPYARD_API void throw_unknown_dtype(ScalarType dtype);
/// The error names the running operator, and `argument` unless that is empty.
[[noreturn, gnu::cold]] OPYARD_API void throw_unsupported_dtype(ScalarType dtype, DtypeSet supported,
                                                                std::string_view argument = {});

template <class T>
struct DtypeOf;

#define OPYARD_DTYPE(Name, code, name, Type, ...) \
  template <>                                     \
  struct DtypeOf<Type> : std::integral_constant<ScalarType, ScalarType::Name> {};
OPYARD_FOR_EACH_DTYPE(OPYARD_DTYPE)
#undef OPYARD_DTYPE

template <ComplexLike T>
struct DtypeOf<T> : DtypeOf<Complex<typename T::value_type>> {};

}  // namespace detail

/// The dtype whose elements are of the C++ type `T`. A `std::complex` counts as a Complex.
template <class T>
inline constexpr ScalarType dtype_of = detail::DtypeOf<std::remove_const_t<T>>::value;

/// Calls `visitor.operator()<T>()` with the C++ type of `dtype`, which is compiled only for those of `Set`:
/// `visit_dtype<dtypes::floating>(d, [&]<class T>() { ... })`. Throws ArgumentError for any other.
template <DtypeSet Set, class Visitor>
constexpr decltype(auto) visit_dtype(ScalarType dtype, Visitor&& visitor) {
  switch (dtype) {
#define OPYARD_DTYPE(Name, code, name, Type, ...)                                             \
  case ScalarType::Name:                                                                      \
    if constexpr (Set.contains(ScalarType::Name)) return visitor.template operator()<Type>(); \
    break;
    OPYARD_FOR_EACH_DTYPE(OPYARD_DTYPE)
#undef OPYARD_DTYPE
  }
  detail::throw_unsupported_dtype(dtype, Set);
}

/// Over `dtypes::standard`. That is no default argument, because nvcc garbles one of a class type.
template <class Visitor>
constexpr decltype(auto) visit_dtype(ScalarType dtype, Visitor&& visitor) {
  return visit_dtype<dtypes::standard>(dtype, visitor);
}

namespace detail {
/// It cannot throw, and so compiles to one look-up in a table.
constexpr std::uint8_t element_size_or_zero(ScalarType dtype) noexcept {
  switch (dtype) {
#define OPYARD_DTYPE(Name, code, name, Type, ...) \
  case ScalarType::Name: return sizeof(Type);
    OPYARD_FOR_EACH_DTYPE(OPYARD_DTYPE)  // NOLINT(bugprone-branch-clone)
#undef OPYARD_DTYPE
  }
  return 0;
}
}  // namespace detail

/// In bytes.
constexpr std::size_t element_size(ScalarType dtype) {
  const std::size_t size = detail::element_size_or_zero(dtype);
  if (size == 0) detail::throw_unknown_dtype(dtype);
  return size;
}

/// As in PyTorch, the float8 dtypes are, and the complex ones are not.
constexpr bool is_floating_point(ScalarType dtype) noexcept {
  constexpr DtypeSet set = dtypes_in(DtypeCategory::Floating);
  return set.contains(dtype);
}

constexpr bool is_complex(ScalarType dtype) noexcept { return dtypes::complex.contains(dtype); }

}  // namespace opyard
