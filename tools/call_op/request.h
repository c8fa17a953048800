#pragma once

// A call as its user wrote it: on the command line, or as a line of a batch.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <opyard/value/value.h>

namespace opyard::tools {

/// The values are not yet fitted to a schema: what may become a tensor or an `int[]` is still a List.
struct Request {
  std::string op;
  std::vector<Value> args;
  std::vector<std::pair<std::string, Value>> kwargs;
  std::optional<std::string> kernel;  ///< The one that a batch line asks for.
  std::vector<std::string> notes;     ///< The names of a batch line's other members.
};

// Both read the files that the call names, and draw its random tensors, which with `shapes_only` are on Meta.
// They throw Error, naming the argument.

/// From `OP [ARG...] [NAME=ARG...]`. A NAME is a plain word, or one of `other_names`. A tensor word is a
/// tensor unless the operator is loaded, and takes a string and no tensor there.
Request request_from_words(std::span<const std::string> words, std::span<const std::string> other_names = {},
                           bool shapes_only = false);

/// From `{"op": ..., "args": [...], "kwargs": {...}, "kernel": ...}`. A tensor word is a tensor where the
/// operator takes one.
Request request_from_json(std::string_view line, bool shapes_only = false);

}  // namespace opyard::tools
