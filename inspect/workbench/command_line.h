#pragma once

// The `call_op` line that makes a call.

#include <string>
#include <vector>

#include <opyard/dispatcher/operator.h>
#include <opyard/safetensors.h>

#include "inspect/workbench/elements.h"

namespace opyard::workbench {

/// For people: the operator, and the shapes and strides of its arguments.
std::string call_text(Operator op, const Args& args);

class CommandWriter {
 public:
  struct Target {
    Operator op;
    std::string kernel = {};
    Device device = {};
    bool checks_contracts = false;
  };

  explicit CommandWriter(std::vector<std::string> plugins) : plugins_(std::move(plugins)) {}

  /// For a POSIX shell. Several calls make a batch. Large tensors go to a file in a new temporary folder.
  std::string command(const Target& target, const std::vector<Args>& calls);

 private:
  std::string json_of(const ValueView& value);
  std::string json_of_tensor(const Tensor& tensor);
  std::string file_word(const Tensor& tensor);

  std::vector<std::string> plugins_;
  std::string file_;
  TensorsByName saved_;
};

}  // namespace opyard::workbench
