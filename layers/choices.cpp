// Reading and writing files of choices. docs/choosing.md has the format.

#include <opyard/choices.h>

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include <opyard/detail/fail.h>
#include <opyard/detail/steering.h>

#include "support/atomic_file.h"
#include "support/input_file.h"
#include "support/json_node.h"
#include "support/json_writer.h"

namespace opyard {
namespace {

constexpr std::string_view choices_format = "opyard-choices";
constexpr std::int64_t choices_version = 1;

KernelChoice::Operand parse_operand(const JsonNode& node) {
  const JsonNode dtype = node["dtype"];
  const std::string& name = dtype.text();
  std::vector<std::int64_t> shape;
  for (const JsonNode& size : node["shape"].items()) {
    if (shape.emplace_back(size.integer()) < KernelChoice::any_size)
      size.refuse("must be a size, or -1 for any");
  }
  try {
    return {parse_scalar_type(name), std::move(shape)};
  } catch (const ArgumentError& error) {
    dtype.refuse(fmt::format("is wrong: {}", error.what()));
  }
}

KernelChoice parse_choice(const JsonNode& node) {
  KernelChoice choice{.op = node["op"].text(), .key = node["key"].text(), .kernel = node["kernel"].text()};
  for (const JsonNode& tensor : node["tensors"].items()) choice.tensors.push_back(parse_operand(tensor));
  if (node.has("nanoseconds")) choice.nanoseconds = node["nanoseconds"].real();
  return choice;
}

std::vector<detail::MeasuredCall> as_measured_calls(std::span<const KernelChoice> choices) {
  std::vector<detail::MeasuredCall> calls;
  for (const KernelChoice& choice : choices) {
    calls.push_back({choice.op, choice.key, {}, choice.kernel});
    for (const auto& [dtype, shape] : choice.tensors) calls.back().tensors.push_back({dtype, shape});
  }
  return calls;
}

std::vector<KernelChoice> parse_choices(std::string_view text) {
  const JsonNode root = JsonNode::parse(text);
  if (root.kind() != JsonNode::Kind::Object || !root.has("format") ||
      root["format"].kind() != JsonNode::Kind::Text || root["format"].text() != choices_format)
    detail::fail<Error>(R"(it lacks "format": "{}". check_op --time --save writes such a file)",
                        choices_format);
  const std::int64_t version = root["version"].integer();
  if (version > choices_version) {
    detail::fail<Error>(
        "it has version {}, and this opyard reads version {}. Update opyard, or measure again", version,
        choices_version);
  }
  if (version < 1) root["version"].refuse("must be at least 1");
  std::vector<KernelChoice> choices;
  for (const JsonNode& node : root["choices"].items()) choices.push_back(parse_choice(node));
  detail::check_choices(as_measured_calls(choices));
  return choices;
}

std::string choice_json(const KernelChoice& choice) {
  const auto operand_json = [](const KernelChoice::Operand& tensor) {
    const auto size_json = [](std::int64_t size) { return std::to_string(size); };
    return JsonObject()
        .text("dtype", to_string(tensor.dtype))
        .json("shape", json_array(tensor.shape, size_json))
        .str();
  };
  JsonObject object;
  object.text("op", choice.op)
      .text("key", choice.key)
      .json("tensors", json_array(choice.tensors, operand_json));
  object.text("kernel", choice.kernel);
  if (std::isfinite(choice.nanoseconds) && choice.nanoseconds > 0)
    object.json("nanoseconds", fmt::format("{:.1f}", choice.nanoseconds));
  return object.str();
}

/// Makes programs that save to one file take turns, so that neither drops what the other has added. The file
/// itself is replaced, so the lock is on its folder. Where there are no locks, the last writer wins.
class FolderLock {
 public:
  explicit FolderLock(const std::string& path) {
    std::error_code ignored;
    const auto folder =
        std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored).parent_path();
    folder_ = Descriptor(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    while (::flock(folder_.get(), LOCK_EX) != 0 && errno == EINTR) {
    }
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  /// Closing would not do, if a fork has copied the descriptor.
  ~FolderLock() { ::flock(folder_.get(), LOCK_UN); }

 private:
  Descriptor folder_;
};

bool has_content(const std::string& path) {
  std::error_code ignored;
  return path != "-" && std::filesystem::is_regular_file(path, ignored) &&
         !std::filesystem::is_empty(path, ignored);
}

detail::ChoiceFile read_choice_file(const std::string& path) {
  return {path, as_measured_calls(read_choices(path))};
}

// Not in a block: the look-up that reads OPYARD_CHOICES may come while those are put off.
[[maybe_unused]] const bool has_choice_reader = (detail::set_choice_reader(&read_choice_file), true);

}  // namespace

std::vector<KernelChoice> read_choices(const std::string& path) {
  const std::string text = read_file(path);
  try {
    return parse_choices(text);
  } catch (const Error& error) {
    detail::fail<Error>("cannot read choices from {}: {}", input_name(path), error.what());
  }
}

void save_choices(const std::string& path, std::span<const KernelChoice> choices) {
  detail::check_choices(as_measured_calls(choices));
  const auto is_measured_anew = [&](const KernelChoice& old) {
    return std::ranges::any_of(choices, [&](const KernelChoice& choice) {
      return choice.op == old.op && choice.key == old.key &&
             std::ranges::equal(choice.tensors, old.tensors, {}, &KernelChoice::Operand::dtype,
                                &KernelChoice::Operand::dtype);
    });
  };

  const FolderLock lock(path);
  std::vector<KernelChoice> all = has_content(path) ? read_choices(path) : std::vector<KernelChoice>();
  std::erase_if(all, is_measured_anew);
  all.insert(all.end(), choices.begin(), choices.end());

  // A line for each, so that the file is easy to edit and to compare.
  std::string text =
      fmt::format(R"({{"format": "{}", "version": {}, "choices": [)", choices_format, choices_version);
  for (const KernelChoice& choice : all)
    text.append(&choice == all.data() ? "\n  " : ",\n  ").append(choice_json(choice));
  write_atomically(path, text + "\n]}\n");
}

void load_choices(const std::string& path) { detail::install_choices(read_choice_file(path)); }

void clear_choices() { detail::remove_choices(); }

}  // namespace opyard
