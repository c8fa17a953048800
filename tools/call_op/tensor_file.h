#pragma once

// Words that name a tensor in a file: FILE.npy, FILE.safetensors[:NAME] and FILE.npz[:NAME].

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <opyard/tensor/tensor.h>

namespace opyard::tools {

struct TensorInFile {
  std::string path;
  std::optional<std::string> name;
};

/// None for any other word. Where the word could be split at several colons, the file that exists decides.
std::optional<TensorInFile> split_file_word(std::string_view word);

/// A CPU tensor. A file of one tensor needs no name. Throws Error, which names the file.
Tensor read_tensor(const TensorInFile& source);

/// Of a .safetensors or .npz file. Throws Error.
std::vector<std::string> tensor_names_in(const std::string& path);

}  // namespace opyard::tools
