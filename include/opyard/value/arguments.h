#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

#include <opyard/value/containers.h>

namespace opyard {

struct Type;

/// An argument written inside the braces of a call by name. Besides what a ValueView takes, it takes a
/// list in braces, as in `{x, {2, 3}}`, and containers. It is good until the end of the statement.
class CallArgument : public ValueView {
 public:
  CallArgument(const ValueView& value) noexcept : ValueView(value) {}
  template <detail::Borrowable T>
  CallArgument(const T& value) : ValueView(value) {}
  template <detail::Boxable T>
    requires(!detail::Borrowable<T>)
  CallArgument(const T& value, Value&& storage = {}) : ValueView(storage = value) {}
  CallArgument(std::initializer_list<CallArgument> items)
      : ValueView(detail::box_array(OPYARD_LIST, items.begin(), items.size())) {}
  /// `{}` is an empty list.
  CallArgument() : ValueView(detail::box_array(OPYARD_LIST, nullptr, 0)) {}
};

/// An argument passed by its name: `{"alpha", 2}`.
struct Keyword {
  std::string_view name;
  CallArgument value;
};

namespace detail {

/// A front end's own conversions, such as from nested lists to a tensor. It is asked when a value, or an
/// element of one, does not fit its type otherwise, and answers nullopt to decline.
using Conversion = std::optional<Value> (*)(ValueView value, const Type& type);

}  // namespace detail
}  // namespace opyard
