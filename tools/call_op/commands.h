#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace opyard::tools {

inline constexpr std::string_view call_op_name = "call_op";

/// A command line, once its options are read.
struct CallOptions {
  std::vector<std::string>
      words;  ///< The operator and its arguments. Empty for a batch. For a graph, the file comes first.
  std::optional<std::string> batch;
  std::vector<std::string> plugins;
  std::optional<std::string> device;
  std::vector<std::string> out_files;
  std::optional<std::string> kernel;
  std::vector<std::string> gradients;  ///< The arguments whose gradients are wanted.
  std::vector<std::string> gradient_weights;
  std::optional<std::uint64_t> seed;
  bool watch = false;
  bool json = false;
  bool graph = false;
  bool any_sizes = false;
  bool print = false;
  bool check = false;
};

/// Makes the call, or those of the batch or the graph, and prints the results. Returns the exit status, or
/// throws.
int run_calls(const CallOptions& options);

}  // namespace opyard::tools
