#include "support/safetensors.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include <opyard/detail/fail.h>
#include <opyard/tensor/memory.h>

#include "support/json_writer.h"

namespace opyard::detail::tracer {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors files are little-endian");

constexpr std::size_t max_header_bytes = 100'000'000;  // The format's own limit.
constexpr std::size_t word_bytes = sizeof(std::uint64_t);

std::string_view code_of(ScalarType dtype) { return dtype_info(dtype).safetensors_name; }

}  // namespace

std::string_view bytes_of(const Tensor& tensor) {
  return {static_cast<const char*>(tensor.raw_data()), tensor.numel() * element_size(tensor.dtype())};
}

std::string checksum(std::string_view bytes) {
  constexpr std::uint64_t multiplier = 0x9E3779B97F4A7C15;
  std::uint64_t sum = multiplier + bytes.size();
  const auto add = [&](std::size_t start, std::size_t count) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data() + start, count);
    sum = std::rotl((sum ^ word) * multiplier, 31);
  };
  const std::size_t whole = bytes.size() - (bytes.size() % word_bytes);
  for (std::size_t i = 0; i < whole; i += word_bytes) add(i, word_bytes);
  if (whole < bytes.size()) add(whole, bytes.size() - whole);
  return fmt::format("{:016x}", sum);
}

SafetensorsContent::SafetensorsContent(std::vector<Entry> tensors) : tensors_(std::move(tensors)) {
  // The format allows no gaps, so only this order aligns every tensor.
  std::ranges::sort(tensors_, {}, [](const Entry& item) {
    return std::pair(-int{dtype_info(item.tensor.dtype()).size}, std::string_view(item.name));
  });
  std::string header = "{";
  std::size_t end = 0;
  for (const auto& [name, tensor] : tensors_) {
    const std::size_t start = std::exchange(end, end + bytes_of(tensor).size());
    header += fmt::format(R"({}{}: {{"dtype": "{}", "shape": {}, "data_offsets": [{}, {}]}})",
                          header.size() > 1 ? ", " : "", json_string(name), code_of(tensor.dtype()),
                          opyard::to_string(tensor.sizes()), start, end);
  }
  header += '}';
  const std::size_t alignment =
      tensors_.empty() ? word_bytes : std::max(word_bytes, element_size(tensors_[0].tensor.dtype()));
  while ((word_bytes + header.size()) % alignment != 0) header += ' ';
  const std::uint64_t length = header.size();
  if (length > max_header_bytes) fail<Error>("{} constants are more than safetensors holds", tensors_.size());
  header_ = std::string(reinterpret_cast<const char*>(&length), word_bytes) + header;
}

std::vector<std::string_view> SafetensorsContent::parts() const {
  std::vector<std::string_view> parts{header_};
  for (const Entry& item : tensors_) parts.push_back(bytes_of(item.tensor));
  return parts;
}

// Not by `checksum`, which finds damage, but is the same for the floats {0, 1, 0, 0} and {0, -1, 2, 0}.
std::string SafetensorsContent::digest() const {
  const std::hash<std::string_view> hash;
  std::string hashes;
  for (const std::string_view part : parts()) hashes += fmt::format("{:016x}", hash(part));
  return fmt::format("{:016x}", hash(hashes));
}

SafetensorsFile::SafetensorsFile(const std::string& path) : file_(path) {
  const std::size_t size = file_.size();
  std::uint64_t length = 0;
  if (size >= word_bytes) file_.read_at(0, &length, word_bytes);
  if (size < word_bytes || length > size - word_bytes || length > max_header_bytes)
    fail<Error>("it is cut short, or is no safetensors file");
  std::string header(length, ' ');
  file_.read_at(sizeof(length), header.data(), header.size());
  header_ = JsonNode::parse(header);
  data_start_ = word_bytes + length;
  data_bytes_ = size - data_start_;
}

Tensor SafetensorsFile::read(const std::string& name, ScalarType dtype, std::string_view expected_checksum) {
  if (!header_->has(name)) fail<Error>("it has no tensor '{}', so it is from another save", name);
  const JsonNode entry = (*header_)[name];
  if (entry["dtype"].text() != code_of(dtype))
    fail<Error>("'{}' is not of {}, so the file is from another save", name, opyard::to_string(dtype));
  const std::vector<std::int64_t> shape = entry["shape"].shape();
  const std::vector<std::int64_t> offsets = entry["data_offsets"].integers();
  const std::size_t bytes = make_tensor(shape, dtype, DeviceType::Meta).storage_bytes();
  if (offsets.size() != 2 || offsets[0] < 0 || offsets[1] < offsets[0] ||
      std::cmp_not_equal(offsets[1] - offsets[0], bytes))
    entry["data_offsets"].refuse(fmt::format("must be a start and an end that are {} bytes apart", bytes));
  if (std::cmp_greater(offsets[1], data_bytes_))
    fail<Error>("it is cut short: '{}' ends at byte {} of {}", name, offsets[1], data_bytes_);
  bytes_read_ += bytes;
  if (bytes_read_ > data_bytes_) fail<Error>("'{}' overlaps another tensor", name);

  const Tensor tensor = make_tensor(shape, dtype);
  file_.read_at(data_start_ + offsets[0], tensor.raw_data(), bytes);
  if (checksum(bytes_of(tensor)) != expected_checksum)
    fail<Error>("'{}' has another checksum, so the file is damaged or is from another save", name);
  if (dtype == ScalarType::Bool) {
    // C++ allows only 0 and 1.
    for (char& byte : std::span(static_cast<char*>(tensor.raw_data()), bytes))
      byte = static_cast<char>(byte != 0);
  }
  return tensor;
}

}  // namespace opyard::detail::tracer
