#pragma once

// The safetensors format: the length of a JSON header, that header, and the bytes of each tensor.

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <opyard/tensor/tensor.h>

#include "support/input_file.h"
#include "support/json_node.h"

namespace opyard::detail {

/// The member of the header that is no tensor.
inline constexpr std::string_view metadata_name = "__metadata__";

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

  explicit SafetensorsContent(std::vector<Entry> tensors,
                              const std::map<std::string, std::string>& metadata = {});

  /// They point into this object and its tensors.
  std::vector<std::string_view> parts() const;
  /// 16 hexadecimal digits that tell one content from another.
  std::string digest() const;

 private:
  std::vector<Entry> tensors_;
  std::string header_;  // With its length before it.
};

/// Everything here throws Error for a file that is damaged.
class SafetensorsFile {
 public:
  /// What the header says of one tensor. Its bytes are within the file.
  struct Entry {
    std::string name;
    std::vector<std::int64_t> shape;
    std::size_t start = 0;  ///< From the end of the header.
    std::size_t bytes = 0;
  };
  struct InMemory {
    std::string_view bytes;
  };

  explicit SafetensorsFile(const std::string& path);
  /// It borrows the bytes.
  explicit SafetensorsFile(InMemory content);

  bool has(const std::string& name) const { return name != metadata_name && header_->has(name); }
  /// In the order of the file, which they fill exactly. That is checked even for dtypes that opyard lacks.
  std::vector<Entry> entries() const;
  std::map<std::string, std::string> metadata() const;

  /// A Meta tensor with its shape and dtype.
  Tensor describe(const Entry& entry) const;
  Tensor read(const Entry& entry) const;
  /// For a graph. Throws Error unless there is such a tensor, with this dtype and checksum.
  Tensor read(const std::string& name, ScalarType dtype, std::string_view expected_checksum);

 private:
  void read_header(std::size_t size);
  void read_at(std::size_t position, void* target, std::size_t bytes) const;
  Entry find(const std::string& name) const;
  Tensor read_bytes(const Entry& entry) const;

  std::optional<InputFile> file_;
  std::string_view memory_;
  std::optional<JsonNode> header_;
  std::size_t data_start_ = 0;
  std::size_t data_bytes_ = 0;
  std::size_t bytes_read_ = 0;
};

}  // namespace opyard::detail
