#pragma once

// A description of inputs, parsed.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <opyard/value/value.h>

namespace opyard::samples {

struct Expression {
  enum class Kind : std::uint8_t {
    Constant,
    Name,
    List,
    Spread,         ///< `*parts[0]`, in a list.
    Comprehension,  ///< `[parts[0] for word in parts[1]]`
    Call,           ///< `word(parts...)`
    Keyword,        ///< `word=parts[0]`, in a call.
    Attribute,      ///< `parts[0].word`
    Subscript,      ///< `parts[0][parts[1]]`, or with a third part a slice.
    Choice,         ///< `parts[0] | parts[1] | ...`
    Conditional,    ///< `parts[0] if parts[1] else parts[2]`
    Binary,         ///< `parts[0] word parts[1]`
  };

  Kind kind = Kind::Constant;
  std::string word;
  std::vector<Expression> parts;
  Value constant;
};

struct Interval {
  double low;
  double high;
};

struct Recipe {
  struct Binding {
    std::string name;
    Expression value;
  };
  struct Domain {
    std::string name;
    Interval interval;
  };

  std::vector<Binding> bindings;   ///< `name = value`
  std::vector<Domain> domains;     ///< `name in low..high`
  std::optional<Interval> within;  ///< `within low..high`
  std::optional<DtypeSet> dtypes;  ///< `dtypes floating int64`
  std::string like;                ///< `like overload`
};

/// A dtype, or a set such as "floating". Throws ArgumentError.
DtypeSet dtypes_named(std::string_view name);

/// Throws Error, which quotes the text from where it went wrong.
Recipe parse_recipe(std::string_view text);

}  // namespace opyard::samples
