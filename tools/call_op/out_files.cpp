#include "tools/call_op/out_files.h"

#include <algorithm>
#include <unordered_set>

#include <opyard/detail/elements.h>
#include <opyard/detail/fail.h>
#include <opyard/detail/layout.h>

#include "support/atomic_file.h"
#include "support/contiguous.h"
#include "support/destination.h"
#include "support/npy.h"
#include "support/npz.h"
#include "support/safetensors.h"
#include "tools/call_op/tensor_literal.h"

namespace opyard::tools {
namespace {

using detail::fail;
using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

bool takes_all(const std::string& path) { return path.ends_with(".safetensors") || path.ends_with(".npz"); }

/// A number, or a list of them, with every digit kept.
Tensor tensor_of_numbers(ValueView value) {
  ScalarType dtype = ScalarType::Int64;
  if (value.is_in({Tag::Bool, Tag::BoolList})) dtype = ScalarType::Bool;
  if (value.is_in({Tag::Float, Tag::FloatList})) dtype = ScalarType::Float64;
  if (value.tag() == Tag::UInt) dtype = ScalarType::UInt64;
  if (value.tag() == Tag::Complex) dtype = ScalarType::Complex128;
  detail::ContainerBuilder list(OPYARD_LIST, detail::element_count(value));
  for (std::size_t i = 0; i < detail::element_count(value); ++i) list.add(detail::element_at(value, i));
  return tensor_from_lists(detail::is_list(value) ? list.finish() : Value(value), dtype);
}

/// The items of a container are named as in a state dict: "grads.0". What is neither a tensor nor numbers,
/// such as None or a string, is left out.
void add_named(const std::string& name, ValueView value, NamedTensors& tensors) {
  if (value.tag() == Tag::Tensor) {
    tensors.emplace_back(name, value.tensor());
  } else if (value.is_in(tag_sets::numbers) || value.is_in({Tag::BoolList, Tag::IntList, Tag::FloatList})) {
    tensors.emplace_back(name, tensor_of_numbers(value));
  } else if (value.tag() == Tag::Dict) {
    for (std::size_t i = 0; i + 1 < value.items().size(); i += 2) {
      const ValueView& key = value.items()[i];
      add_named(name + '.' + (key.tag() == Tag::Str ? key.to<std::string>() : key.to_string()),
                value.items()[i + 1], tensors);
    }
  } else {
    for (std::size_t i = 0; i < detail::element_count(value); ++i)
      add_named(fmt::format("{}.{}", name, i), detail::element_at(value, i), tensors);
  }
}

NamedTensors named_tensors(const Outcome& outcome) {
  NamedTensors tensors;
  std::vector<std::string> result_names;
  for (std::size_t i = 0; i < outcome.results.size(); ++i) {
    const bool has_name = i < outcome.result_names.size() && !outcome.result_names[i].empty();
    add_named(result_names.emplace_back(has_name ? outcome.result_names[i] : std::to_string(i)),
              outcome.results[i], tensors);
  }
  for (const auto& [name, value] : outcome.written)
    add_named(std::ranges::count(result_names, name) > 0 ? "written." + name : name, value, tensors);

  if (tensors.empty()) fail<Error>("{} gave no tensor or number to save", outcome.name);
  std::unordered_set<std::string_view> names;
  for (const auto& [name, tensor] : tensors) {
    if (!names.insert(name).second) fail<Error>("two tensors would have the name '{}'", name);
    if (tensor.device().type() == DeviceType::Meta) fail<Error>("'{}' is on meta, and has no data", name);
    if (!tensor.is_strided())
      fail<Error>("'{}' is a tensor of {}, and only a dense one fits", name, detail::layout_key_name(tensor));
  }
  return tensors;
}

std::string encode_safetensors(const NamedTensors& tensors) {
  std::vector<detail::SafetensorsContent::Entry> entries;
  for (const auto& [name, tensor] : tensors) {
    if (name == detail::metadata_name) fail<Error>("the format reserves the name '{}'", name);
    entries.push_back({name, detail::contiguous_on_cpu(tensor)});
  }
  const detail::SafetensorsContent content(std::move(entries));
  std::string file;
  for (const std::string_view part : content.parts()) file += part;
  return file;
}

std::vector<Tensor> one_for_each_file(const Outcome& outcome, std::size_t files) {
  std::vector<Tensor> tensors;
  const auto keep = [&](const Tensor& tensor) { tensors.push_back(tensor); };
  for (const Value& result : outcome.results) for_each_tensor(result, keep);
  const std::size_t returned = tensors.size();
  for (const auto& argument : outcome.written) for_each_tensor(argument.second, keep);
  if (files > 0 && tensors.size() != files) {
    fail<Error>(
        "give --out FILE.npy once for each tensor: {} returned {}{}, and it was given {}. A .safetensors or "
        ".npz file takes them all.",
        outcome.name, returned,
        outcome.written.empty() ? "" : fmt::format(" and wrote {}", tensors.size() - returned), files);
  }
  return tensors;
}

}  // namespace

void save_outcome(const Outcome& outcome, std::span<const std::string> paths) {
  const std::vector<Tensor> singles =
      one_for_each_file(outcome, paths.size() - std::ranges::count_if(paths, takes_all));
  auto single = singles.begin();
  // All are encoded first, so that a tensor that cannot be saved leaves every file as it was.
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    try {
      if (takes_all(path)) {
        const NamedTensors tensors = named_tensors(outcome);
        files.push_back(path.ends_with(".npz") ? encode_npz(tensors) : encode_safetensors(tensors));
      } else {
        check_extension(path, ".npy");
        files.push_back(encode_npy(*single++));
      }
    } catch (const Error& error) {
      fail<Error>("cannot write {}: {}", path, error.what());
    }
  }
  std::vector<FileContent> contents;
  contents.reserve(files.size());
  for (std::size_t i = 0; i < files.size(); ++i) contents.push_back({paths[i], files[i]});
  write_atomically(contents);
}

}  // namespace opyard::tools
