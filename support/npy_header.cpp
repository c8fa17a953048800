#include "support/npy_header.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include <opyard/detail/fail.h>
#include <opyard/tensor/tensor.h>

namespace opyard::tools {
namespace {

using detail::fail;

class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : size_(text.size()), rest_(text) {}

  NpyHeader dictionary() {
    std::optional<std::string_view> descr;
    std::optional<bool> fortran_order;
    std::optional<std::vector<std::int64_t>> shape;
    items("{", "}", [&] {
      const std::string_view key = string();
      expect(":");
      if (key == "descr") {
        if (accept("[")) fail<Error>("it holds records with named fields. Save one field as a plain array.");
        descr = string();
      } else if (key == "fortran_order") {
        fortran_order = boolean();
      } else if (key == "shape") {
        shape = sizes();
      } else {
        fail_expecting("only the keys descr, fortran_order and shape");
      }
    });
    if (!descr || !fortran_order || !shape) fail_expecting("the keys descr, fortran_order and shape");
    skip_space();
    if (!rest_.empty()) fail_expecting("its end");
    return {*descr, *fortran_order, std::move(*shape)};
  }

 private:
  [[noreturn]] void fail_expecting(std::string_view what) const {
    fail<Error>("its header is damaged: at byte {} of it, expected {}", size_ - rest_.size(), what);
  }

  void skip_space() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool accept(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail_expecting(fmt::format("'{}'", token));
  }

  /// Items between brackets, with a comma between them and perhaps after the last.
  template <class ReadItem>
  void items(std::string_view open, std::string_view close, const ReadItem& read_item) {
    expect(open);
    while (!accept(close)) {
      read_item();
      if (!accept(",")) {
        expect(close);
        return;
      }
    }
  }

  std::string_view string() {
    const std::string_view quote = accept("'") ? "'" : "\"";
    if (quote == "\"" && !accept(quote)) fail_expecting("a string");
    const std::string_view text = rest_.substr(0, rest_.find(quote));
    rest_.remove_prefix(text.size());
    expect(quote);
    return text;
  }

  bool boolean() {
    if (accept("True")) return true;
    if (!accept("False")) fail_expecting("True or False");
    return false;
  }

  std::vector<std::int64_t> sizes() {
    std::vector<std::int64_t> shape;
    items("(", ")", [&] {
      if (shape.size() == max_dims) fail<Error>("its shape is past the limit of {} dimensions", max_dims);
      std::int64_t size = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), size);
      if (error != std::errc{} || size < 0) fail_expecting("a size, from 0 to 2^63 - 1");
      rest_.remove_prefix(end - rest_.data());
      accept("L");  // Python 2 marks its long integers.
      shape.push_back(size);
    });
    return shape;
  }

  std::size_t size_;
  std::string_view rest_;
};

}  // namespace

NpyHeader parse_npy_header(std::string_view text) { return HeaderParser(text).dictionary(); }

}  // namespace opyard::tools
