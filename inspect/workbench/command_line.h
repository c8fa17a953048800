#pragma once

// The `call_op` line that makes a call.

#include <string>
#include <vector>

#include <opyard/check_op.h>
#include <opyard/registry/choice.h>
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
    std::string gradient_of = {};  ///< An argument.
    Tensors gradient_weights = {};
  };

  explicit CommandWriter(const CheckOptions& options);

  /// Whether `call_op` would have the kernels of that plugin or library, with the plugins of the options.
  bool can_load(const KernelInfo& kernel) const;
  /// By name, without those that have their defaults.
  std::string json_arguments(Operator op, const Args& args);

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
