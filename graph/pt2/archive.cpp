#include "graph/pt2/archive.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include <opyard/detail/fail.h>
#include <opyard/tensor/memory.h>

namespace opyard::detail::tracer::pt2 {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20U;
constexpr std::size_t max_json_bytes = 1024 * mebibyte;
// All that is inflated or copied. Weights deflate by a tenth and JSON fifty times, but zeros a thousand
// times.
constexpr std::size_t free_bytes = 128 * mebibyte;
constexpr std::size_t max_growth = 64;

[[noreturn]] void refuse_as_old() {
  fail<Error>("it is from an old PyTorch, which pickled the weights. Save it again with 2.11 or later.");
}

}  // namespace

Archive::Archive(Source source) : source_(std::move(source)), zip_(source_.bytes) {
  find_root();
  if (word("archive_format") != "pt2") fail<Error>("its archive_format is not pt2");
  if (const std::string version = word("archive_version"); version != "0")
    fail<Error>("it has version {} of the .pt2 archive, and this opyard reads version 0. Use a newer opyard.",
                version);
  if (zip_.entries().contains(root_ + "byteorder") && word("byteorder") != "little")
    fail<Error>("its weights are big-endian");
  find_model();
}

void Archive::find_root() {
  constexpr std::string_view marker = "/archive_format";
  const auto has = [&](std::string_view ending) {
    return std::ranges::any_of(zip_.entries(),
                               [&](const auto& item) { return item.first.ends_with(ending); });
  };
  if (zip_.entries().contains(marker.substr(1))) return;
  for (const auto& [name, item] : zip_.entries()) {
    // An extra file may have that name too, further down.
    if (name.ends_with(marker) && (root_.empty() || name.size() - marker.size() < root_.size()))
      root_ = name.substr(0, name.size() - marker.size() + 1);
  }
  if (!root_.empty()) return;
  if (has("serialized_exported_program.json")) refuse_as_old();
  if (has("data.pkl")) {
    fail<Error>("it is from {}, and opyard reads no pickle. Save the model with torch.export.save.",
                has("constants.pkl") ? "TorchScript" : "torch.save");
  }
  fail<Error>("it is a zip archive, but not one that torch.export.save wrote");
}

void Archive::find_model() {
  const std::string folder = root_ + "models/";
  constexpr std::string_view ending = ".json";
  std::vector<std::string> models;
  for (const auto& [name, item] : zip_.entries()) {
    if (name.starts_with(folder) && name.ends_with(ending))
      models.push_back(name.substr(folder.size(), name.size() - folder.size() - ending.size()));
  }
  if (models.empty())
    fail<Error>(
        "it holds no exported program. If it is AOTInductor's, save the model with torch.export.save.");
  if (models.size() > 1 && std::ranges::count(models, "model") == 0)
    fail<Error>("it holds {} programs, and none is named \"model\". Save one by itself.", models.size());
  model_ = models.size() > 1 ? "model" : models[0];
  if (zip_.entries().contains(root_ + "data/weights/" + model_ + ".pt")) refuse_as_old();
}

const ZipArchive::Entry& Archive::entry(const std::string& path) const {
  const auto found = zip_.entries().find(root_ + path);
  if (found == zip_.entries().end()) fail<Error>("it lacks the entry {}", path);
  return found->second;
}

void Archive::reserve(const ZipArchive::Entry& wanted) {
  const std::size_t limit = free_bytes + (max_growth * source_.bytes.size());
  if (wanted.size > limit - copied_) {
    fail<Error>(
        "the entry {} inflates past the limit, which is {} MiB for a file of this size. Store it "
        "uncompressed.",
        wanted.name, limit / mebibyte);
  }
  copied_ += wanted.size;
}

std::string Archive::word(const std::string& path) const {
  const ZipArchive::Entry& found = entry(path);
  if (found.size > 64) fail<Error>("the entry {} is too long", path);
  std::string text(found.size, '\0');
  zip_.extract(found, text.data());
  return text.substr(0, text.find_last_not_of(" \r\n") + 1);
}

JsonDocument Archive::json(const std::string& path) {
  const ZipArchive::Entry& found = entry(path);
  reserve(found);
  if (found.size > max_json_bytes)
    fail<Error>("{} is over the limit of {} MiB", path, max_json_bytes / mebibyte);
  try {
    return {found.size, [&](char* text) { zip_.extract(found, text); }};
  } catch (const Error& error) {
    fail<Error>("{}: {}", path, error.what());
  }
}

Tensor Archive::elements(const std::string& path, ScalarType dtype) {
  const ZipArchive::Entry& found = entry(path);
  const std::size_t width = element_size(dtype);
  if (found.size % width != 0)
    fail<Error>("{} has {} bytes, which is no whole number of {}", path, found.size, to_string(dtype));
  const auto count = static_cast<std::int64_t>(found.size / width);
  const std::optional<std::string_view> stored = zip_.in_place(found);
  if (source_.mapped && stored && count > 0 &&
      reinterpret_cast<std::uintptr_t>(stored->data()) % width == 0) {
    has_mapped_ = true;
    // NOLINTNEXTLINE(*-const-cast): the mapping is writable.
    return from_blob(const_cast<char*>(stored->data()), {count}, {.dtype = dtype},
                     [file = source_.mapped](void*) {});
  }
  reserve(found);
  Tensor copy = make_tensor({count}, dtype);
  zip_.extract(found, copy.raw_data());
  return copy;
}

}  // namespace opyard::detail::tracer::pt2
