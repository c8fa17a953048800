#pragma once

// One trait for each C++ type that crosses calls. Each has:
//   type      its schema type
//   box(x)    a ValueView that borrows x, or a Value where the boxed form needs storage of its own
//   unbox(v)  the reverse, for a value that is known to fit `type`

#include <array>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include <opyard/value/generator.h>
#include <opyard/value/scalar.h>
#include <opyard/value/value.h>

namespace opyard::detail {

[[noreturn]] OPYARD_API void throw_too_long(std::size_t size);
[[noreturn]] OPYARD_API void throw_wrong_length(ValueView list, std::size_t wanted);
[[noreturn]] OPYARD_API void throw_wrong_class(ValueView value, std::string_view wanted);

inline ValueView box_integer(std::uint32_t tag, std::int64_t integer) noexcept {
  return view_of({tag, 0, {.integer = integer}});
}

inline ValueView box_pointer(std::uint32_t tag, const void* pointer) noexcept {
  return view_of(
      {pointer == nullptr ? static_cast<std::uint32_t>(OPYARD_NONE) : tag, 0, {.pointer = pointer}});
}

inline ValueView box_array(std::uint32_t tag, const void* first, std::size_t size) {
  if (size > UINT32_MAX) throw_too_long(size);
  return view_of({tag, static_cast<std::uint32_t>(size), {.pointer = first}});
}

template <class T>
std::span<const T> unbox_array(const ValueView& value) noexcept {
  return {static_cast<const T*>(raw(value).as.pointer), raw(value).size};
}

template <class T>
concept HasBoxing = requires { Boxing<T>::type; };

template <class... Ts>
inline constexpr TypeSpec element_types[sizeof...(Ts) + 1] = {Boxing<Ts>::type..., {}};

template <class... Ts>
constexpr TypeSpec container_of(TypeKind kind, bool borrows = false) {
  return {kind, (borrows || ... || Boxing<Ts>::type.borrows), {element_types<Ts...>, sizeof...(Ts)}};
}

template <class T, TypeKind kind, opyard_tag tag>
struct IntegerBoxing {
  static constexpr TypeSpec type{kind};
  static ValueView box(T value) noexcept { return box_integer(tag, static_cast<std::int64_t>(value)); }
  static T unbox(const ValueView& value) noexcept { return static_cast<T>(raw(value).as.integer); }
};
template <>
struct Boxing<bool> : IntegerBoxing<bool, TypeKind::Bool, OPYARD_BOOL> {};
template <>
struct Boxing<std::int64_t> : IntegerBoxing<std::int64_t, TypeKind::Int, OPYARD_INT> {};
template <>
struct Boxing<ScalarType> : IntegerBoxing<ScalarType, TypeKind::ScalarType, OPYARD_SCALAR_TYPE> {};
template <>
struct Boxing<Layout> : IntegerBoxing<Layout, TypeKind::Layout, OPYARD_LAYOUT> {};
template <>
struct Boxing<MemoryFormat> : IntegerBoxing<MemoryFormat, TypeKind::MemoryFormat, OPYARD_MEMORY_FORMAT> {};

template <>
struct Boxing<double> {
  static constexpr TypeSpec type{TypeKind::Float};
  static ValueView box(double value) noexcept { return view_of({OPYARD_FLOAT, 0, {.real = value}}); }
  static double unbox(const ValueView& value) noexcept { return raw(value).as.real; }
};

template <>
struct Boxing<Scalar> {
  static constexpr TypeSpec type{TypeKind::Scalar};
  /// A complex number is too large for a value, which borrows it.
  static ValueView box(const Scalar& value) noexcept {
    if (value.is_complex()) [[unlikely]]
      return view_of({OPYARD_COMPLEX, 2, {.pointer = &value}});
    return box_integer(static_cast<std::uint32_t>(~value.kind_), value.bits_);
  }
  static Scalar unbox(const ValueView& value) noexcept {
    if (value.tag() == Tag::Complex) [[unlikely]] {
      Complex<double> number;
      __builtin_memcpy(&number, raw(value).as.pointer, sizeof number);
      return number;
    }
    Scalar number = raw(value).as.integer;
    number.kind_ = Scalar::kind_of(raw(value).tag);
    return number;
  }
};

template <>
struct Boxing<Device> {
  static constexpr TypeSpec type{TypeKind::Device};
  static ValueView box(Device value) noexcept {
    const opyard_device device{static_cast<std::int32_t>(value.type()), value.index()};
    return view_of({OPYARD_DEVICE, 0, {.device = device}});
  }
  static Device unbox(const ValueView& value) {
    const opyard_device device = raw(value).as.device;
    const auto device_type = static_cast<DeviceType>(device.type);
    return device.index == -1 ? Device(device_type) : Device(device_type, device.index);
  }
};

template <class Text>
  requires std::same_as<Text, std::string> || std::same_as<Text, std::string_view>
struct Boxing<Text> {
  static constexpr TypeSpec type{TypeKind::Str, std::same_as<Text, std::string_view>};
  static ValueView box(std::string_view text) { return box_array(OPYARD_STR, text.data(), text.size()); }
  static Text unbox(const ValueView& value) {
    return Text(std::string_view(unbox_array<char>(value).data(), raw(value).size));
  }
};

template <>
struct Boxing<Tensor> {
  static constexpr TypeSpec type{TypeKind::Tensor};
  static ValueView box(const Tensor& tensor) noexcept {
    return box_pointer(OPYARD_TENSOR, TensorAccess::get(tensor));
  }
  static const Tensor& unbox(const ValueView& value) noexcept {
    return TensorAccess::lend(raw(value).as.pointer);
  }
};

template <>
struct Boxing<OptionalTensor> {
  static constexpr TypeSpec type = container_of<Tensor>(TypeKind::Optional, true);
  static ValueView box(OptionalTensor tensor) noexcept { return Boxing<Tensor>::box(*tensor); }
  static OptionalTensor unbox(const ValueView& value) noexcept {
    return value.is_none() ? OptionalTensor() : OptionalTensor(Boxing<Tensor>::unbox(value));
  }
};

template <class T>
  requires requires { T::schema_name; }
struct Boxing<Ref<T>> {
  static constexpr TypeSpec type{TypeKind::Object, false, {}, T::schema_name};
  static ValueView box(const Ref<T>& object) noexcept {
    return box_pointer(OPYARD_OBJECT, static_cast<const Object*>(object.get()));
  }
  static Ref<T> unbox(const ValueView& value) {
    // The name has been checked, but two classes may claim one name.
    auto* base = static_cast<Object*>(const_cast<void*>(raw(value).as.pointer));
    auto* object = dynamic_cast<T*>(base);
    if (object == nullptr) throw_wrong_class(value, T::schema_name);
    if (&typeid(*base) != &typeid(T)) check_same_build(*base, typeid(T));
    return Ref<T>(object);
  }
};

template <>
struct Boxing<Generator> {
  using State = Boxing<Ref<GeneratorState>>;
  static constexpr TypeSpec type = State::type;
  static ValueView box(const Generator& generator) noexcept { return State::box(generator.state_); }
  static Generator unbox(const ValueView& value) { return Generator(State::unbox(value)); }
};

template <std::derived_from<ValueView> Any>
struct Boxing<Any> {
  static constexpr TypeSpec type{TypeKind::Any, std::same_as<Any, ValueView>};
  static ValueView box(const ValueView& value) noexcept { return value; }
  static Any unbox(const ValueView& value) { return value; }
};

template <HasBoxing T>
struct Boxing<std::optional<T>> {
  using Form = decltype(Boxing<T>::box(std::declval<const T&>()));
  static constexpr TypeSpec type = container_of<T>(TypeKind::Optional);
  static Form box(const std::optional<T>& value) { return value ? Boxing<T>::box(*value) : Form(); }
  static std::optional<T> unbox(const ValueView& value) {
    return value.is_none() ? std::optional<T>() : std::optional<T>(Boxing<T>::unbox(value));
  }
};

/// The tag of a list of `T`. Four element types are stored bare; all others as values.
template <class T>
inline constexpr opyard_tag list_tag = std::same_as<T, bool>           ? OPYARD_BOOL_LIST
                                       : std::same_as<T, std::int64_t> ? OPYARD_INT_LIST
                                       : std::same_as<T, double>       ? OPYARD_FLOAT_LIST
                                       : std::same_as<T, Tensor>       ? OPYARD_TENSOR_LIST
                                                                       : OPYARD_LIST;

template <class T>
  requires(list_tag<T> != OPYARD_LIST || std::same_as<T, ValueView>)
struct Boxing<std::span<const T>> {
  static constexpr TypeSpec type = container_of<T>(TypeKind::List, true);
  static ValueView box(std::span<const T> items) {
    return box_array(list_tag<T>, items.data(), items.size());
  }
  static std::span<const T> unbox(const ValueView& value) noexcept { return unbox_array<T>(value); }
};

template <>
struct Boxing<IntList> : Boxing<std::span<const std::int64_t>> {};
template <>
struct Boxing<OptionalIntList> : Boxing<std::optional<IntList>> {};
template <>
struct Boxing<TensorList> : Boxing<std::span<const Tensor>> {};

template <class T, std::size_t N>
  requires(list_tag<T> != OPYARD_LIST)
struct Boxing<std::array<T, N>> {
  static constexpr TypeSpec type = container_of<T>(TypeKind::List);
  static ValueView box(const std::array<T, N>& items) { return box_array(list_tag<T>, items.data(), N); }
  static std::array<T, N> unbox(const ValueView& value) {
    if (raw(value).size != N) throw_wrong_length(value, N);
    std::array<T, N> items{};
    for (std::size_t i = 0; i != N; ++i) items[i] = unbox_array<T>(value)[i];
    return items;
  }
};

template <class T>
struct Boxer {
  static auto box(const T& value)
    requires HasBoxing<T>
  {
    return Boxing<T>::box(value);
  }
  static Value box(const T& value)
    requires ComplexLike<T>
  {
    return Scalar(value);
  }
  static ValueView box(const T& value)
    requires(!HasBoxing<T> && (std::is_arithmetic_v<T> || std::same_as<T, DeviceType> ||
                               std::same_as<T, std::nullopt_t> || std::convertible_to<const T&, const char*>))
  {
    if constexpr (std::is_arithmetic_v<T>) {
      return Boxing<Scalar>::box(value);  // Nothing borrows from a real Scalar.
    } else if constexpr (std::same_as<T, DeviceType>) {
      return Boxing<Device>::box(value);
    } else if constexpr (std::same_as<T, std::nullopt_t> || std::same_as<T, std::nullptr_t>) {
      return {};
    } else {
      return Boxing<std::string_view>::box(value);
    }
  }
};

}  // namespace opyard::detail
