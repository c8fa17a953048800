#pragma once

#include <concepts>
#include <string_view>

namespace opyard {

/// The parameter for a `str`, where another overload takes a list. A `std::string_view` would take `{0, 0}`
/// too, for a null pointer and a length. It borrows the text.
class TextArgument {
 public:
  template <class Text>
    requires std::convertible_to<const Text&, std::string_view>
  TextArgument(const Text& text) : text_(text) {}

  operator std::string_view() const { return text_; }

 private:
  std::string_view text_;
};

}  // namespace opyard
