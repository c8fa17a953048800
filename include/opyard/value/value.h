#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

#include <opyard/base/export.h>
#include <opyard/tensor/tensor.h>
#include <opyard/value/tag.h>
#include <opyard/value/type_spec.h>

namespace opyard {

class Value;
class ValueView;

namespace detail {

/// One specialisation for each C++ type that crosses calls: see boxing.h.
template <class T>
struct Boxing;

/// Boxes a T, and also what plainly stands for one: an `int`, a string literal, nullopt.
template <class T>
struct Boxer;

template <class T>
using Boxed = decltype(Boxer<T>::box(std::declval<const T&>()));

template <class T>
concept Boxable = !std::is_base_of_v<ValueView, T> && requires { typename Boxed<T>; };

template <class T>
concept Borrowable = Boxable<T> && std::same_as<Boxed<T>, ValueView>;

OPYARD_API void check_fits(ValueView value, const TypeSpec& type);
[[noreturn]] OPYARD_API void throw_misfit(ValueView value, const TypeSpec& type);
/// A copy that owns whatever `value` borrows.
OPYARD_API opyard_value clone(opyard_value value);
OPYARD_API void dispose(opyard_value value) noexcept;

// To and from the C struct, borrowing and owning.
constexpr const opyard_value& raw(const ValueView& value) noexcept;
constexpr ValueView view_of(opyard_value borrowed) noexcept;
inline opyard_value release_value(Value&& value) noexcept;
inline Value adopt_value(opyard_value owned) noexcept;

}  // namespace detail

/// A boxed value that borrows: it is good for as long as what it was made from. Arguments are these, so
/// passing one neither allocates nor counts a reference.
class OPYARD_API ValueView {
 public:
  /// None. An undefined tensor, a null Ref and an empty optional box as None too.
  constexpr ValueView() noexcept = default;
  /// From any type that needs no storage of its own. The others, such as tuples, make a Value.
  template <detail::Borrowable T>
  ValueView(const T& value) : raw_(detail::raw(detail::Boxer<T>::box(value))) {}

  constexpr Tag tag() const noexcept { return static_cast<Tag>(raw_.tag); }
  constexpr bool is_none() const noexcept { return raw_.tag == OPYARD_NONE; }
  constexpr bool is_in(TagSet tags) const noexcept { return tags.contains(tag()); }

  /// As a `T`, exactly: an int is no double. Throws ArgumentError if it is something else.
  template <class T>
  T to() const {
    constexpr const detail::TypeSpec& type = detail::Boxing<T>::type;
    if constexpr (only_tag(type.kind) == Tag::None) {
      detail::check_fits(*this, type);
    } else if (tag() != only_tag(type.kind)) {
      detail::throw_misfit(*this, type);
    }
    return detail::Boxing<T>::unbox(*this);
  }

  /// Like `to<Tensor>()`, but borrowed from this very object.
  const Tensor& tensor() const& {
    if (tag() != Tag::Tensor) detail::throw_misfit(*this, {TypeKind::Tensor});
    return detail::TensorAccess::lend(raw_.as.pointer);
  }
  const Tensor& tensor() const&& = delete;

  /// The elements of a List or a Tuple, or the keys and values of a Dict in turn. Empty for anything else.
  std::span<const ValueView> items() const noexcept {
    if (!is_in(tag_sets::with_items)) return {};
    return {static_cast<const ValueView*>(raw_.as.pointer), raw_.size};
  }

  /// For messages: `3`, `"text"`, `[1, 2]`, `Tensor(float32[2, 3], cpu)`. Long lists are cut short.
  std::string to_string() const;

  /// Lists by their contents; tensors and objects by identity.
  bool operator==(const ValueView& other) const;

 private:
  friend class Value;
  friend constexpr const opyard_value& detail::raw(const ValueView&) noexcept;
  friend constexpr ValueView detail::view_of(opyard_value) noexcept;
  friend opyard_value detail::release_value(Value&&) noexcept;
  friend Value detail::adopt_value(opyard_value) noexcept;

  constexpr explicit ValueView(opyard_value raw) noexcept : raw_(raw) {}

  /// The tag of every value of this kind, or None if a tag does not tell.
  static constexpr Tag only_tag(TypeKind kind) noexcept {
    switch (kind) {
      case TypeKind::Tensor: return Tag::Tensor;
      case TypeKind::Int: return Tag::Int;
      case TypeKind::Float: return Tag::Float;
      case TypeKind::Bool: return Tag::Bool;
      default: return Tag::None;
    }
  }

  opyard_value raw_{};
};

/// A boxed value that owns. Results are these, and so is an argument that a layer keeps. A copy shares
/// tensors and objects, and duplicates all else.
class OPYARD_API Value : public ValueView {
 public:
  constexpr Value() noexcept = default;
  Value(const ValueView& view) : ValueView(view) {
    if (owns()) raw_ = detail::clone(raw_);
  }
  template <detail::Boxable T>
  Value(const T& value) : Value(detail::Boxer<T>::box(value)) {}
  Value(Tensor&& tensor) noexcept {
    raw_.as.pointer = detail::TensorAccess::release(std::move(tensor));
    raw_.tag = raw_.as.pointer == nullptr ? OPYARD_NONE : OPYARD_TENSOR;
  }
  Value(const Value& other) : Value(static_cast<const ValueView&>(other)) {}
  Value(Value&& other) noexcept { take_from(other); }
  Value& operator=(Value other) noexcept {
    const opyard_value old = raw_;
    take_from(other);
    if (!detail::view_of(old).is_in(tag_sets::immediate)) detail::dispose(old);
    return *this;
  }
  ~Value() {
    if (owns()) detail::dispose(raw_);
  }

  /// Copies `items` into a List, a Tuple or a Dict (keys and values in turn).
  static Value of(Tag container, std::span<const ValueView> items);

 private:
  bool owns() const noexcept { return !is_in(tag_sets::immediate); }
  /// Field by field: a 16-byte copy of what was just stored in parts would stall.
  void take_from(Value& other) noexcept {
    raw_.tag = std::exchange(other.raw_.tag, OPYARD_NONE);
    raw_.size = std::exchange(other.raw_.size, 0);
    raw_.as.integer = std::exchange(other.raw_.as.integer, 0);
  }
};

constexpr const opyard_value& detail::raw(const ValueView& value) noexcept { return value.raw_; }
constexpr ValueView detail::view_of(opyard_value borrowed) noexcept { return ValueView(borrowed); }
inline opyard_value detail::release_value(Value&& value) noexcept {
  return std::exchange(value.raw_, opyard_value{});
}
inline Value detail::adopt_value(opyard_value owned) noexcept {
  Value value;
  value.raw_ = owned;
  return value;
}

static_assert(sizeof(Value) == 16 && std::is_trivially_copyable_v<ValueView>);

}  // namespace opyard
