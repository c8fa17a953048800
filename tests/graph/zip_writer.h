#pragma once

#include <cstdint>
#include <map>
#include <string>

/// An archive of uncompressed entries with no checksums, as PyTorch can write one.
inline std::string zip_of(const std::map<std::string, std::string>& entries) {
  const auto field = [](std::uint64_t number, std::size_t bytes) {
    return std::string(reinterpret_cast<const char*>(&number), bytes);
  };
  const auto zeros = [](std::size_t count) { return std::string(count, '\0'); };
  std::string body;
  std::string directory;
  for (const auto& [name, content] : entries) {
    const std::string size = field(content.size(), 4);
    const std::string header =
        field(20, 2).append(zeros(12)).append(size).append(size).append(field(name.size(), 4));
    directory.append("PK\1\2").append(zeros(2)).append(header).append(zeros(10));
    directory.append(field(body.size(), 4)).append(name);
    body.append("PK\3\4").append(header).append(name).append(content);
  }
  const std::string count = field(entries.size(), 2);
  return body + directory + "PK\5\6" + zeros(4) + count + count + field(directory.size(), 4) +
         field(body.size(), 6);
}
