#pragma once

#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include <opyard/base/export.h>
#include <opyard/dispatcher/operator.h>
#include <opyard/value/arguments.h>

namespace opyard {

// All of this is thread-safe. If the operator exists, it takes no lock but to wait for a change in progress.

/// The overload with exactly this name: "aten::add.Tensor", or "aten::relu" (also "aten::relu.default")
/// for one with no overload name. Throws LookupError, with the nearest names.
OPYARD_API Operator find_operator(std::string_view name);

/// Every overload of a name such as "aten::add", by name, or just the one that a dotted name gives. Empty
/// when there is none.
OPYARD_API std::vector<Operator> find_overloads(std::string_view name);

/// Calls an operator as Python would: `call("aten::add", {x, y}, {{"alpha", 2}})`. Defaults are filled in,
/// an int passes for a float or an `int[2]`, and a string for an enum or a Device. Of several overloads the
/// one that needs the least conversion runs. A tie goes to the one with no overload name, then to the
/// shortest, or else is an ArgumentError. Returns None, the result, or a tuple of the results.
OPYARD_API Value call(std::string_view name, std::span<const ValueView> args,
                      std::span<const Keyword> keywords = {});

inline Value call(std::string_view name, std::initializer_list<CallArgument> args = {},
                  std::initializer_list<Keyword> keywords = {}) {
  return call(name, CallArgument(args).items(), std::span(keywords));
}

namespace detail {

/// The overload that `call` would run, and its arguments, ready for `call_boxed`. They borrow from the
/// caller's and from `converted`.
struct BoundCall {
  Operator op;
  std::vector<ValueView> args;
  std::vector<Value> converted;

  /// One value for each result.
  OPYARD_API std::vector<Value> run() const;
};

OPYARD_API BoundCall bind_call(std::string_view name, std::span<const ValueView> args,
                               std::span<const Keyword> keywords, Conversion extra = nullptr);

}  // namespace detail
}  // namespace opyard
