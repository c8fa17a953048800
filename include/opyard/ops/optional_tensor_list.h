#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

#include <opyard/value/c_value.h>

namespace opyard {

// Tensor's methods name this list, so it is written without Tensor's definition.
class Tensor;

namespace detail {

/// A borrowed tensor or none, laid out as a boxed value, so that a list of them crosses a call as it is.
class __attribute__((may_alias)) OptionalTensorItem {
 public:
  OptionalTensorItem() = default;
  OptionalTensorItem(std::nullopt_t) noexcept {}
  OptionalTensorItem(const Tensor& tensor) noexcept {
    // A Tensor is one pointer.
    __builtin_memcpy(&value_.as.pointer, static_cast<const void*>(&tensor), sizeof(void*));
    if (value_.as.pointer != nullptr) value_.tag = OPYARD_TENSOR;
  }
  template <std::same_as<Tensor> T>
  OptionalTensorItem(const std::optional<T>& tensor) noexcept {
    if (tensor) *this = *tensor;
  }

  explicit operator bool() const noexcept { return value_.tag == OPYARD_TENSOR; }
  const Tensor* operator->() const noexcept { return reinterpret_cast<const Tensor*>(&value_.as.pointer); }
  const Tensor& operator*() const noexcept { return *operator->(); }

 private:
  opyard_value value_{};
};

/// Holds the items of a list that is made from a vector.
struct OptionalTensorRoom {
  OptionalTensorItem few[8];
  std::vector<OptionalTensorItem> many;
};

}  // namespace detail

/// Borrowed tensors, of which any may be absent: the C++ type of `Tensor?[]` that allocates nothing. Made
/// from braces, a vector or iterators, it is good until the end of the statement.
class OptionalTensorList : public std::span<const detail::OptionalTensorItem> {
 public:
  constexpr OptionalTensorList() = default;
  constexpr explicit OptionalTensorList(span items) noexcept : span(items) {}
  constexpr OptionalTensorList(std::initializer_list<value_type> items) noexcept
      : span(items.begin(), items.size()) {}
  template <std::same_as<Tensor> T>
  OptionalTensorList(const std::vector<std::optional<T>>& tensors, detail::OptionalTensorRoom&& room = {})
      : OptionalTensorList(tensors.begin(), tensors.end(), std::move(room)) {}
  template <std::forward_iterator Iterator>
  OptionalTensorList(Iterator first, Iterator last, detail::OptionalTensorRoom&& room = {}) {
    const auto count = static_cast<std::size_t>(std::distance(first, last));
    if (count > std::size(room.few)) room.many.resize(count);
    value_type* const items = room.many.empty() ? room.few : room.many.data();
    for (std::size_t i = 0; i < count; ++i) items[i] = *first++;
    span::operator=({items, count});
  }

  /// A copy that owns the tensors.
  template <std::same_as<Tensor> T>
  operator std::vector<std::optional<T>>() const {
    std::vector<std::optional<T>> tensors(size());
    for (std::size_t i = 0; i < size(); ++i) {
      if ((*this)[i]) tensors[i] = *(*this)[i];
    }
    return tensors;
  }
};

}  // namespace opyard
