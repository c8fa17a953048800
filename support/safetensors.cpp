#include "support/safetensors.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include <opyard/detail/fail.h>
#include <opyard/tensor/memory.h>

#include "support/json_writer.h"

namespace opyard::detail {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors files are little-endian");

constexpr std::size_t max_header_bytes = 100'000'000;  // The format's own limit.
constexpr std::size_t word_bytes = sizeof(std::uint64_t);

std::string_view code_of(ScalarType dtype) { return dtype_info(dtype).safetensors_name; }

std::optional<ScalarType> dtype_with(std::string_view code) {
  const auto* const found = std::ranges::find(dtype_table, code, &DtypeInfo::safetensors_name);
  return found == std::end(dtype_table) ? std::nullopt : std::optional(found->dtype);
}

/// What else a file of weights often turns out to be, by its first bytes.
std::string_view guess_at(std::string_view start) {
  if (start == "version ") return ": it looks like a Git LFS pointer. Fetch the file with git lfs pull";
  if (start.starts_with("PK\3\4")) return ": it looks like a zip archive, as from torch.save";
  return start.starts_with("\x1F\x8B\x08") ? ": it looks compressed. Unpack it with gunzip" : "";
}

/// C++ allows a bool only 0 and 1.
Tensor with_valid_bools(Tensor tensor) {
  if (tensor.dtype() != ScalarType::Bool) return tensor;
  for (char& byte : std::span(static_cast<char*>(tensor.raw_data()), tensor.numel()))
    byte = static_cast<char>(byte != 0);
  return tensor;
}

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

SafetensorsContent::SafetensorsContent(std::vector<Entry> tensors,
                                       const std::map<std::string, std::string>& metadata)
    : tensors_(std::move(tensors)) {
  // The format allows no gaps, so only this order aligns every tensor.
  std::ranges::sort(tensors_, {}, [](const Entry& item) {
    return std::pair(-int{dtype_info(item.tensor.dtype()).size}, std::string_view(item.name));
  });
  std::string header = "{";
  if (!metadata.empty()) {
    std::string members;
    for (const auto& [key, text] : metadata)
      members += fmt::format("{}{}: {}", members.empty() ? "" : ", ", json_string(key), json_string(text));
    header += fmt::format(R"("{}": {{{}}})", metadata_name, members);
  }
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
  if (length > max_header_bytes)
    fail<Error>("the header would have {} bytes, and safetensors allows {}", length, max_header_bytes);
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

SafetensorsFile::SafetensorsFile(const std::string& path) : file_(path) { read_header(file_->size()); }

SafetensorsFile::SafetensorsFile(InMemory content) : memory_(content.bytes) { read_header(memory_.size()); }

void SafetensorsFile::read_at(std::size_t position, void* target, std::size_t bytes) const {
  if (file_) {
    file_->read_at(position, target, bytes);
  } else {
    memory_.copy(static_cast<char*>(target), bytes, position);
  }
}

void SafetensorsFile::read_header(std::size_t size) {
  std::uint64_t length = 0;
  if (size >= word_bytes) read_at(0, &length, word_bytes);
  if (size < word_bytes || length > size - word_bytes || length > max_header_bytes) {
    fail<Error>("it is cut short, or is no safetensors file{}",
                size == 0 ? ": it is empty, or is a stream"
                          : guess_at({reinterpret_cast<const char*>(&length), word_bytes}));
  }
  std::string header(length, ' ');
  read_at(word_bytes, header.data(), header.size());
  header_ = JsonNode::parse(header);
  data_start_ = word_bytes + length;
  data_bytes_ = size - data_start_;
}

SafetensorsFile::Entry SafetensorsFile::find(const std::string& name) const {
  const JsonNode node = (*header_)[name];
  std::vector<std::int64_t> shape = node["shape"].shape();
  const std::vector<std::int64_t> offsets = node["data_offsets"].integers();
  const bool is_range = offsets.size() == 2 && offsets[0] >= 0 && offsets[1] >= offsets[0];
  const std::size_t bytes = is_range ? offsets[1] - offsets[0] : 0;
  std::size_t needed = bytes;
  if (const std::optional<ScalarType> dtype = dtype_with(node["dtype"].text())) {
    const std::int64_t count = make_tensor(shape, ScalarType::Bool, DeviceType::Meta).numel();
    if (__builtin_mul_overflow(count, element_size(*dtype), &needed)) node["shape"].refuse("is too large");
  }
  if (!is_range || bytes != needed)
    node["data_offsets"].refuse(fmt::format("must be a start and an end that are {} bytes apart", needed));
  if (std::cmp_greater(offsets[1], data_bytes_))
    fail<Error>("it is cut short: '{}' ends at byte {} of {}", name, offsets[1], data_bytes_);
  return {name, std::move(shape), static_cast<std::size_t>(offsets[0]), bytes};
}

std::vector<SafetensorsFile::Entry> SafetensorsFile::entries() const {
  std::vector<Entry> all;
  for (const std::string& name : header_->names()) {
    if (name != metadata_name) all.push_back(find(name));
  }
  std::ranges::sort(all, {}, [](const Entry& entry) { return std::pair(entry.start, entry.bytes); });
  std::size_t end = 0;
  for (const Entry& entry : all) {
    if (entry.start < end) fail<Error>("'{}' overlaps another tensor", entry.name);
    if (entry.start > end)
      fail<Error>("the {} bytes before '{}' belong to no tensor", entry.start - end, entry.name);
    end += entry.bytes;
  }
  if (end != data_bytes_) fail<Error>("its last {} bytes belong to no tensor", data_bytes_ - end);
  return all;
}

std::map<std::string, std::string> SafetensorsFile::metadata() const {
  std::map<std::string, std::string> texts;
  const std::string name(metadata_name);
  if (!header_->has(name)) return texts;
  const JsonNode node = (*header_)[name];
  if (node.kind() == JsonNode::Kind::Null) return texts;
  for (const std::string& key : node.names()) texts.emplace(key, node[key].text());
  return texts;
}

Tensor SafetensorsFile::describe(const Entry& entry) const {
  const std::string code = (*header_)[entry.name]["dtype"].text();
  const std::optional<ScalarType> dtype = dtype_with(code);
  if (!dtype) fail<Error>("'{}' has the dtype {:.20}, which opyard lacks", entry.name, code);
  return make_tensor(entry.shape, *dtype, DeviceType::Meta);
}

Tensor SafetensorsFile::read_bytes(const Entry& entry) const {
  Tensor tensor = make_tensor(entry.shape, describe(entry).dtype());
  read_at(data_start_ + entry.start, tensor.raw_data(), entry.bytes);
  return tensor;
}

Tensor SafetensorsFile::read(const Entry& entry) const { return with_valid_bools(read_bytes(entry)); }

Tensor SafetensorsFile::read(const std::string& name, ScalarType dtype, std::string_view expected_checksum) {
  if (!has(name)) fail<Error>("it has no tensor '{}', so it is from another save", name);
  if ((*header_)[name]["dtype"].text() != code_of(dtype))
    fail<Error>("'{}' is not of {}, so the file is from another save", name, opyard::to_string(dtype));
  const Entry entry = find(name);
  bytes_read_ += entry.bytes;
  if (bytes_read_ > data_bytes_) fail<Error>("'{}' overlaps another tensor", name);

  const Tensor tensor = read_bytes(entry);
  if (checksum(bytes_of(tensor)) != expected_checksum)
    fail<Error>("'{}' has another checksum, so the file is damaged or is from another save", name);
  return with_valid_bools(tensor);
}

}  // namespace opyard::detail
