#pragma once

// A call as its user wrote it: on the command line, or as a line of a batch.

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
  std::vector<std::string> notes;  ///< The names of a batch line's other members.
};

/// From `OP [ARG...] [NAME=ARG...]`, reading the .npy files that it names. A NAME is a plain word, or one of
/// `other_names`. Throws Error, naming the argument.
Request request_from_words(std::span<const std::string> words, std::span<const std::string> other_names = {});

/// From `{"op": ..., "args": [...], "kwargs": {...}}`. Throws Error, naming the argument.
Request request_from_json(std::string_view line);

}  // namespace opyard::tools
