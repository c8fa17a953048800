#pragma once

// Tensors from numbers that a person wrote.

#include <optional>

#include <opyard/value/scalar.h>
#include <opyard/value/value.h>

namespace opyard::tools {

/// What a string stands for where JSON has no such number: "nan", "inf", "-inf", or a complex one such as
/// "2j" or "1.5-2j". None for any other value.
std::optional<Scalar> quoted_number(ValueView value);

/// What is in `{"data": ...}`. None for any other value.
std::optional<ValueView> bare_data(ValueView value);

/// A CPU tensor from a number or from nested lists of them. With no dtype it is bool, int64, float32 or
/// complex64, whichever comes first that holds them all. Throws ArgumentError for ragged lists, for what is
/// no number, and for a number that an integer dtype cannot hold, or that overflows a float32 which was not
/// asked for. A tensor is returned as it is.
Tensor tensor_from_lists(ValueView lists, std::optional<ScalarType> dtype = {});

}  // namespace opyard::tools
