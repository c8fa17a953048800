// Files of a user's tensors. support/safetensors.h has the format.

#include <opyard/detail/fail.h>
#include <opyard/detail/layout.h>
#include <opyard/detail/terminal_safe.h>
#include <opyard/safetensors.h>
#include <opyard/tensor/memory.h>

#include "support/atomic_file.h"
#include "support/contiguous.h"
#include "support/destination.h"
#include "support/json_writer.h"
#include "support/safetensors.h"

namespace opyard {
namespace {

using detail::fail;
using detail::SafetensorsFile;
using detail::terminal_safe;

/// JSON would change any other text, and could so give two tensors one name.
void check_utf8(const std::string& text) {
  if (terminal_safe(text) != text && JsonNode::parse(json_string(text)).text() != text)
    fail<ArgumentError>("'{}' is not UTF-8", text);
}

void check_fits(const std::string& name, const Tensor& tensor) {
  check_utf8(name);
  if (name == detail::metadata_name) fail<ArgumentError>("the format reserves the name '{}'", name);
  if (!tensor.defined()) fail<ArgumentError>("'{}' is an undefined tensor", name);
  if (tensor.device().type() == DeviceType::Meta)
    fail<ArgumentError>("'{}' is on meta, and has no data", name);
  if (!tensor.is_strided()) {
    fail<ArgumentError>("'{}' is a tensor of {}, and the format has only dense ones. Save its parts.", name,
                        detail::layout_key_name(tensor));
  }
  if (const KeySet layers = detail::foreign_layers(tensor); layers != KeySet()) {
    fail<ArgumentError>("'{}' carries the layer {}, whose state the format would lose. Remove that first.",
                        name, layers.to_string());
  }
}

/// Runs `action`, and has its errors name the file on one line.
template <class Action>
auto about_file(std::string_view verb, const std::string& path, const Action& action) {
  const auto message = [&](const Error& error) {
    return fmt::format("cannot {} {}: {}", verb, terminal_safe(path), terminal_safe(error.what()));
  };
  try {
    return action();
  } catch (const ArgumentError& error) {
    throw ArgumentError(message(error));
  } catch (const LookupError& error) {
    throw LookupError(message(error));
  } catch (const Error& error) {
    if (std::string_view(error.what()).starts_with("cannot ")) throw;
    throw Error(message(error));
  }
}

}  // namespace

void save_safetensors(const TensorsByName& tensors, const std::string& path,
                      const SafetensorsMetadata& metadata) {
  const detail::SafetensorsContent content = about_file("save", path, [&] {
    check_extension(path, ".safetensors");
    for (const auto& [key, text] : metadata) {
      check_utf8(key);
      check_utf8(text);
    }
    for (const auto& [name, tensor] : tensors) check_fits(name, tensor);
    std::vector<detail::SafetensorsContent::Entry> entries;
    entries.reserve(tensors.size());
    for (const auto& [name, tensor] : tensors) entries.emplace_back(name, detail::contiguous_on_cpu(tensor));
    return detail::SafetensorsContent(std::move(entries), metadata);
  });
  write_atomically(path, content.parts());
}

TensorsByName load_safetensors(const std::string& path, Device device,
                               const std::optional<std::vector<std::string>>& names) {
  return about_file("load", path, [&] {
    const SafetensorsFile file(path);
    std::vector<SafetensorsFile::Entry> entries = file.entries();
    TensorsByName tensors;
    if (names) {
      for (const std::string& name : *names) {
        if (!file.has(name)) fail<LookupError>("it has no tensor '{}'", name);
        tensors[name];
      }
      std::erase_if(entries, [&](const auto& entry) { return !tensors.contains(entry.name); });
    }
    for (const SafetensorsFile::Entry& entry : entries) {
      const Tensor tensor = device.type() == DeviceType::Meta ? file.describe(entry) : file.read(entry);
      tensors[entry.name] = tensor.device().type() == device.type() ? tensor : copy_to(tensor, device);
    }
    return tensors;
  });
}

SafetensorsMetadata load_safetensors_metadata(const std::string& path) {
  return about_file("load", path, [&] {
    const SafetensorsFile file(path);
    file.entries();
    return file.metadata();
  });
}

}  // namespace opyard
