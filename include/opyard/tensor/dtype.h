#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <opyard/base/export.h>
#include <opyard/tensor/half.h>

namespace opyard {

// The enumerators have PyTorch's codes, which schema defaults use.

enum class ScalarType : std::uint8_t {
  UInt8 = 0,
  Int8 = 1,
  Int16 = 2,
  Int32 = 3,
  Int64 = 4,
  Float16 = 5,
  Float32 = 6,
  Float64 = 7,
  Bool = 11,
  BFloat16 = 15,
};

enum class Layout : std::uint8_t { Strided = 0, SparseCoo = 1 };

enum class MemoryFormat : std::uint8_t { Contiguous = 0, Preserve = 1, ChannelsLast = 2, ChannelsLast3d = 3 };

/// As PyTorch spells them: "float32", "strided", "channels_last". A code with no name gives "unknown".
OPYARD_API std::string_view to_string(ScalarType dtype) noexcept;
OPYARD_API std::string_view to_string(Layout layout) noexcept;
OPYARD_API std::string_view to_string(MemoryFormat format) noexcept;

/// The reverse. Throws ArgumentError, with the names that there are.
OPYARD_API ScalarType parse_scalar_type(std::string_view name);

namespace detail {
OPYARD_API Layout parse_layout(std::string_view name);
OPYARD_API MemoryFormat parse_memory_format(std::string_view name);
[[noreturn]] OPYARD_API void throw_unknown_dtype(ScalarType dtype);
}  // namespace detail

/// Calls `visitor.operator()<T>()` with the C++ type of `dtype`: `visit_dtype(d, [&]<class T>() { ... })`.
template <class Visitor>
constexpr decltype(auto) visit_dtype(ScalarType dtype, Visitor&& visitor) {
  switch (dtype) {
    case ScalarType::UInt8: return visitor.template operator()<std::uint8_t>();
    case ScalarType::Int8: return visitor.template operator()<std::int8_t>();
    case ScalarType::Int16: return visitor.template operator()<std::int16_t>();
    case ScalarType::Int32: return visitor.template operator()<std::int32_t>();
    case ScalarType::Int64: return visitor.template operator()<std::int64_t>();
    case ScalarType::Float16: return visitor.template operator()<Float16>();
    case ScalarType::Float32: return visitor.template operator()<float>();
    case ScalarType::Float64: return visitor.template operator()<double>();
    case ScalarType::Bool: return visitor.template operator()<bool>();
    case ScalarType::BFloat16: return visitor.template operator()<BFloat16>();
  }
  detail::throw_unknown_dtype(dtype);
}

namespace detail {

// These are no lambdas, since nvcc 13.0 warns about a template lambda with no captures, or crashes on it.
template <class T>
struct IsType {
  template <class U>
  constexpr bool operator()() const {
    return std::is_same_v<U, T>;
  }
};

struct SizeOfType {
  template <class T>
  constexpr std::size_t operator()() const {
    return sizeof(T);
  }
};

template <class T>
constexpr ScalarType find_dtype() {
  using enum ScalarType;
  const ScalarType all[] = {UInt8, Int8, Int16, Int32, Int64, Float16, Float32, Float64, Bool, BFloat16};
  for (const ScalarType dtype : all) {
    if (visit_dtype(dtype, IsType<T>())) return dtype;
  }
  throw_unknown_dtype({});  // Not a constant expression, so any other T does not compile.
}

}  // namespace detail

/// The dtype whose elements are of the C++ type `T`.
template <class T>
inline constexpr ScalarType dtype_of = detail::find_dtype<std::remove_const_t<T>>();

/// In bytes.
constexpr std::size_t element_size(ScalarType dtype) { return visit_dtype(dtype, detail::SizeOfType()); }

constexpr bool is_floating_point(ScalarType dtype) noexcept {
  return dtype == ScalarType::Float32 || dtype == ScalarType::Float64 || dtype == ScalarType::Float16 ||
         dtype == ScalarType::BFloat16;
}

}  // namespace opyard
