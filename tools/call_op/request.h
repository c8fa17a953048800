#pragma once

// A call as its user wrote it: on the command line, or as a line of a batch.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <opyard/value/value.h>

#include "tools/call_op/tensor_word.h"

namespace opyard::tools {

/// The values are not yet fitted to a schema: what may become a tensor or an `int[]` is still a List.
struct Request {
  std::string op;
  std::vector<Value> args;
  std::vector<std::pair<std::string, Value>> kwargs;
  std::optional<std::string> kernel;          ///< The one that a batch line asks for.
  std::vector<std::string> notes;             ///< The names of a batch line's other members.
  std::optional<std::uint64_t> seed;          ///< That of a batch line.
  std::vector<std::string> gradients;         ///< The arguments whose gradients are wanted.
  std::vector<std::string> gradient_weights;  ///< ARGs, one for each floating-point result. Empty for ones.
  TensorWords tensors = TensorWords();  ///< It has read the arguments, so its next random tensor is new.
};

// Both read the files that the call names, and draw its random tensors, which with `shapes_only` are on Meta.
// They throw Error, naming the argument.

/// From `OP [ARG...] [NAME=ARG...]`. A NAME is a plain word, or one of `other_names`. A tensor word is a
/// tensor unless the operator is loaded, and takes a string and no tensor there.
Request request_from_words(std::span<const std::string> words, std::span<const std::string> other_names = {},
                           bool shapes_only = false);

/// From `{"op": ..., "args": [...], "kwargs": {...}}`, which may have "kernel", "seed", "grad" and
/// "grad_output" too. A tensor word is a tensor where the operator takes one.
Request request_from_json(std::string_view line, bool shapes_only = false);

/// One ARG that stands for a tensor. Numbers with no dtype of their own get `dtype`. Throws Error.
Tensor tensor_from_word(const std::string& word, ScalarType dtype, TensorWords& tensors);

}  // namespace opyard::tools
