#include "tools/call_op/tensor_file.h"

#include <algorithm>
#include <filesystem>
#include <system_error>

#include <opyard/detail/fail.h>
#include <opyard/detail/suggest.h>

#include "support/input_file.h"
#include "support/mapped_file.h"
#include "support/npy.h"
#include "support/npz.h"
#include "support/safetensors.h"

namespace opyard::tools {
namespace {

using detail::fail;

constexpr std::size_t max_listed_tensors = 40;

bool holds_named_tensors(std::string_view path) {
  return path.ends_with(".safetensors") || path.ends_with(".npz");
}

std::string list_of_names(std::vector<std::string> names) {
  std::ranges::sort(names);
  std::string text;
  for (std::size_t i = 0; i < std::min(names.size(), max_listed_tensors); ++i)
    text.append(i > 0 ? ", " : "").append(names[i]);
  if (names.size() > max_listed_tensors)
    text += fmt::format(" and {} more", names.size() - max_listed_tensors);
  return text;
}

/// The position among `names` of the tensor that is asked for.
std::size_t choose_tensor(const TensorInFile& source, const std::vector<std::string>& names) {
  if (names.empty()) fail<Error>("it has no tensors");
  if (!source.name) {
    if (names.size() == 1) return 0;
    fail<Error>("it has {} tensors. Name one, as in {}:{}\n  It has: {}", names.size(), source.path,
                std::ranges::min(names), list_of_names(names));
  }
  const auto found = std::ranges::find(names, *source.name);
  if (found != names.end()) return found - names.begin();
  fail<Error>("it has no tensor '{}'.{}\n  It has: {}", *source.name,
              detail::did_you_mean(*source.name, std::vector<std::string_view>(names.begin(), names.end())),
              list_of_names(names));
}

/// Calls `use(names, read)`, where `read(i)` gives the tensor of `names[i]`. Only that one is read.
template <class Use>
auto with_named_tensors(const std::string& path, const Use& use) {
  if (path.ends_with(".safetensors")) {
    const detail::SafetensorsFile file(path);
    const std::vector<detail::SafetensorsFile::Entry> entries = file.entries();
    std::vector<std::string> names(entries.size());
    std::ranges::transform(entries, names.begin(), &detail::SafetensorsFile::Entry::name);
    return use(names, [&](std::size_t i) { return file.read(entries[i]); });
  }
  InputFile input(path);
  std::error_code ignored;
  std::optional<MappedFile> mapped;
  if (input.size() > 0 && std::filesystem::is_regular_file(path, ignored))
    mapped.emplace(input.descriptor(), path);
  const std::string streamed = mapped ? "" : input.read_all();
  const NpzFile file(mapped ? mapped->bytes() : streamed);
  const std::vector<std::string> names = file.names();
  return use(names, [&](std::size_t i) { return file.read(names[i]); });
}

}  // namespace

std::optional<TensorInFile> split_file_word(std::string_view word) {
  std::vector<TensorInFile> readings;
  for (std::size_t colon = word.find(':'); colon != std::string_view::npos;
       colon = word.find(':', colon + 1)) {
    if (holds_named_tensors(word.substr(0, colon)))
      readings.push_back({std::string(word.substr(0, colon)), std::string(word.substr(colon + 1))});
  }
  if (holds_named_tensors(word) || word.ends_with(".npy")) readings.push_back({std::string(word), {}});
  if (readings.empty()) return std::nullopt;
  const auto found = std::ranges::find_if(readings, [](const TensorInFile& reading) {
    std::error_code ignored;
    const std::filesystem::file_status status = std::filesystem::status(reading.path, ignored);
    return exists(status) && !is_directory(status);
  });
  return found != readings.end() ? *found : readings.front();
}

Tensor read_tensor(const TensorInFile& source) {
  try {
    if (!holds_named_tensors(source.path)) return decode_npy(read_file(source.path));
    return with_named_tensors(
        source.path, [&](const auto& names, const auto& read) { return read(choose_tensor(source, names)); });
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (message.starts_with("cannot read ") || message.starts_with(input_name(source.path) + ": ")) throw;
    fail<Error>("{}: {}", source.path, message);
  }
}

std::vector<std::string> tensor_names_in(const std::string& path) {
  return with_named_tensors(path, [](const auto& names, const auto& /*read*/) { return names; });
}

}  // namespace opyard::tools
