#pragma once

// Looking inside arguments and results of any schema, as fallbacks and layers do. A leaf is a value that
// could hold no other: a tensor, an object, a number, a string, a list of numbers, or None.

#include <concepts>

#include <opyard/value/containers.h>

namespace opyard {

/// Calls `visit` with each leaf of `value`, in order, at any depth. The keys of a dict count too.
template <std::invocable<const ValueView&> Visit>
void for_each_leaf(const ValueView& value, const Visit& visit) {
  if (!value.is_in(tag_sets::nested)) {
    visit(value);
  } else if (value.tag() == Tag::TensorList) {
    for (const Tensor& tensor : detail::unbox_array<Tensor>(value)) visit(ValueView(tensor));
  } else {
    for (const ValueView& item : value.items()) for_each_leaf(item, visit);
  }
}

namespace detail {
template <class Visit>
void for_each_nested_tensor(const ValueView& value, const Visit& visit) {
  if (value.tag() == Tag::TensorList) {
    for (const Tensor& tensor : unbox_array<Tensor>(value)) visit(tensor);
  }
  for (const ValueView& item : value.items()) {
    if (item.tag() == Tag::Tensor) visit(item.tensor());
    if (item.is_in(tag_sets::nested)) for_each_nested_tensor(item, visit);
  }
}
}  // namespace detail

/// Likewise for just the tensors, which it lends for as long as `value` lives. Those of a list are undefined
/// only if no call has checked it.
template <std::invocable<const Tensor&> Visit>
inline void for_each_tensor(const ValueView& value, const Visit& visit) {
  if (value.tag() == Tag::Tensor) {
    visit(value.tensor());
  } else if (OPYARD_UNLIKELY(value.is_in(tag_sets::nested))) {
    detail::for_each_nested_tensor(value, visit);
  }
}

/// A copy of `value` with `change(leaf)` in place of each leaf, in the same order. Throws ArgumentError if
/// that would put something else in a list of tensors.
template <std::invocable<const ValueView&> Change>
Value map_leaves(const ValueView& value, const Change& change) {
  if (!value.is_in(tag_sets::nested)) return change(value);
  detail::ContainerBuilder copy(static_cast<opyard_tag>(value.tag()), detail::raw(value).size);
  if (value.tag() == Tag::TensorList) {
    for_each_leaf(value, [&](const ValueView& leaf) {
      Value changed = change(leaf);
      if (changed.tag() != Tag::Tensor && !changed.is_none()) detail::check_fits(changed, {TypeKind::Tensor});
      copy.add(std::move(changed));
    });
  }
  for (const ValueView& item : value.items()) copy.add(map_leaves(item, change));
  return copy.finish();
}

}  // namespace opyard
