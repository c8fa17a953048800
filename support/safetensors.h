#pragma once

// The safetensors format: the length of a JSON header, that header, and the bytes of each tensor.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <opyard/tensor/tensor.h>

#include "support/input_file.h"
#include "support/json_node.h"

namespace opyard::detail::tracer {

/// The elements of a contiguous tensor on the CPU.
std::string_view bytes_of(const Tensor& tensor);

/// 16 hexadecimal digits that change with the bytes. Graph files fix the formula.
std::string checksum(std::string_view bytes);

/// The bytes of a file that holds these contiguous CPU tensors.
class SafetensorsContent {
 public:
  struct Entry {
    std::string name;
    Tensor tensor;
  };

  explicit SafetensorsContent(std::vector<Entry> tensors);

  /// They point into this object and its tensors.
  std::vector<std::string_view> parts() const;
  /// 16 hexadecimal digits that tell one content from another.
  std::string digest() const;

 private:
  std::vector<Entry> tensors_;
  std::string header_;  // With its length before it.
};

class SafetensorsFile {
 public:
  /// Throws Error for a file that is damaged.
  explicit SafetensorsFile(const std::string& path);

  /// Throws Error unless there is such a tensor, with this dtype and checksum.
  Tensor read(const std::string& name, ScalarType dtype, std::string_view expected_checksum);

 private:
  InputFile file_;
  std::optional<JsonNode> header_;
  std::size_t data_start_ = 0;
  std::size_t data_bytes_ = 0;
  std::size_t bytes_read_ = 0;
};

}  // namespace opyard::detail::tracer
