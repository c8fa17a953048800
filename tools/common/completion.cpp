#include "tools/common/completion.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <set>

#include <opyard/detail/fail.h>
#include <opyard/detail/name_pattern.h>
#include <opyard/plugin/plugin.h>
#include <opyard/registry/choice.h>
#include <opyard/registry/lookup.h>
#include <opyard/schema/schema.h>
#include <opyard/tensor/device.h>

#include "support/descriptor.h"
#include "tools/common/completion_scripts.h"
#include "tools/common/program.h"
#include "tools/common/shell_word.h"

namespace opyard::tools {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> split_at(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    parts.emplace_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(text.size(), parts.back().size() + 1));
  }
  return parts;
}

std::string environment_variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string with_home(const std::string& path) {
  return path.starts_with("~/") ? environment_variable("HOME") + path.substr(1) : path;
}

/// A folder's name ends in a slash.
std::vector<std::string> names_in_folder(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    std::error_code ignored;
    names.push_back(entry->path().filename().string() + (entry->is_directory(ignored) ? "/" : ""));
  }
  return names;
}

/// Those that `load_plugin` finds with no path.
std::vector<std::string> plugin_short_names() {
  std::vector<std::string> folders = split_at(environment_variable("OPYARD_PLUGIN_PATH"), ':');
  if (Dl_info library{}; ::dladdr(reinterpret_cast<void*>(&take_snapshot), &library) != 0) {
    const fs::path own = fs::path(library.dli_fname).parent_path();
    std::error_code ignored;
    // Once installed, libopyard's own folder is full of other projects' libraries.
    folders.push_back(fs::is_directory(own / "opyard", ignored) ? own / "opyard" : own);
  }
  std::vector<std::string> names;
  for (const std::string& folder : folders) {
    for (const std::string& file : names_in_folder(folder)) {
      std::error_code ignored;
      // opyard's own libraries are links to files with a version.
      const bool is_plugin = fs::canonical(fs::path(folder) / file, ignored).extension() == ".so";
      if (!is_plugin || !file.starts_with("lib") || !file.ends_with(".so")) continue;
      const std::string stem = fs::path(file).stem();
      names.push_back(stem.substr(stem.find(stem.starts_with("libopyard_") ? '_' : 'b') + 1));
    }
  }
  return names;
}

/// What a plugin prints as it loads would pass for completions.
void load_quietly(const std::string& plugin) {
  const Descriptor output(::dup(STDOUT_FILENO));
  ::dup2(Descriptor(::open("/dev/null", O_WRONLY | O_CLOEXEC)).get(), STDOUT_FILENO);
  try {
    load_plugin(plugin);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the command itself will report it.
  }
  std::fflush(stdout);
  ::dup2(output.get(), STDOUT_FILENO);
}

/// Finds the whole words that could stand at the cursor.
class Completer {
 public:
  Completer(const ToolSyntax& tool, std::span<const OptionSyntax> options) : tool_(tool), options_(options) {}

  std::set<std::string> complete(const std::vector<std::string>& words, std::size_t cursor) {
    typed_ = words[cursor];
    read_line(words, cursor);
    if (awaiting_ != nullptr) {
      offer_values(awaiting_->value);
    } else if (const OptionSyntax* option = option_in(typed_); option != nullptr && typed_ != option->name) {
      head_ = option->name + '=';
      offer_values(option->value);
    } else if (typed_.starts_with('-')) {
      offer_options();
    } else {
      offer_operands();
    }
    return found_;
  }

 private:
  const OptionSyntax* option_in(std::string_view word) const {
    const auto found = std::ranges::find(options_, word.substr(0, word.find('=')), &OptionSyntax::name);
    return found == options_.end() ? nullptr : &*found;
  }

  /// Options count wherever they are, and operands only before the cursor.
  void read_line(const std::vector<std::string>& words, std::size_t cursor) {
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (i == cursor) continue;
      const OptionSyntax* option = option_in(words[i]);
      if (option == nullptr) {
        if (i < cursor && !words[i].starts_with("--")) operands_.push_back(words[i]);
      } else if (words[i] != option->name) {
        given_[option->name].push_back(with_home(words[i].substr(option->name.size() + 1)));
      } else if (!option->value.empty() && ++i == cursor) {
        awaiting_ = option;
      } else if (!option->value.empty() && i < words.size()) {
        given_[option->name].push_back(with_home(words[i]));
      }
    }
    if (operands_.empty()) return;
    const auto command = std::ranges::find(tool_.commands, operands_.front(), &CommandSyntax::name);
    if (command == tool_.commands.end()) return;
    command_ = &*command;
    operands_.erase(operands_.begin());
  }

  const Snapshot& registry() {
    if (registry_) return *registry_;
    if (tool_.load_snapshot != nullptr && given_.contains("--snapshot")) {
      const std::string& path = given_["--snapshot"].back();
      return registry_.emplace(fs::is_regular_file(path) ? tool_.load_snapshot(path) : Snapshot());
    }
    for (const std::string& plugin : given_["--plugin"]) {
      const std::string file = fs::path(plugin).filename();
      const bool is_library = file.ends_with(".so") || file.find('.') == std::string::npos;
      if (is_library) load_quietly(plugin);
    }
    return registry_.emplace(take_snapshot());
  }

  std::string_view begun() const { return std::string_view(typed_).substr(head_.size()); }

  void offer(std::string_view word) {
    if (word.starts_with(begun())) found_.insert(head_ + std::string(word));
  }

  void offer_all(const std::vector<std::string>& words) {
    for (const std::string& word : words) offer(word);
  }

  void offer_options() {
    for (const OptionSyntax& option : options_) {
      if (command_ == nullptr || option.name == "--help" ||
          std::ranges::count(command_->options, option.name, &CommandSyntax::Option::name) > 0)
        offer(option.name);
    }
  }

  /// Folders, and the files with one of these extensions, or with no `extensions` all.
  void offer_files(std::initializer_list<std::string_view> extensions = {}) {
    const std::string folder(begun().substr(0, begun().rfind('/') + 1));
    for (const std::string& name : names_in_folder(folder.empty() ? "." : with_home(folder))) {
      const bool is_hidden = name.starts_with('.') && begun().size() == folder.size();
      const bool fits = extensions.size() == 0 || name.ends_with('/') ||
                        std::ranges::any_of(extensions, [&](auto ending) { return name.ends_with(ending); });
      if (fits && !is_hidden) offer(folder + name);
    }
  }

  void offer_keys() {
    head_ += begun().substr(0, begun().rfind(',') + 1);
    for (const auto& key : registry().key_space.keys) offer(key.name);
    for (const auto& alias : registry().key_space.aliases) offer(alias.name);
  }

  void offer_devices() {
    registry();
    for (std::uint8_t type = 0; type < UINT8_MAX; ++type) {
      const std::string name = Device(static_cast<DeviceType>(type)).to_string();
      if (name.starts_with("device type")) return;
      offer(name);
    }
  }

  /// The overloads that a pattern names. An empty one names all.
  std::vector<Operator> named_operators(const std::string& pattern) {
    std::vector<Operator> named;
    for (const Snapshot::Operator& op : registry().operators) {
      if (op.schema && (pattern.empty() || detail::matches_pattern(pattern, op.name)))
        named.push_back(find_operator(op.name));
    }
    return named;
  }

  void offer_kernels() {
    const std::string pattern = operands_.empty() ? "" : operands_.front();
    std::vector<Operator> named = named_operators(pattern);
    if (tool_.operands == Operands::Call && pattern.size() > 1 && pattern.ends_with('_'))
      std::ranges::copy(named_operators(pattern.substr(0, pattern.size() - 1)), std::back_inserter(named));
    for (const Operator op : named) {
      for (const KernelInfo& kernel : kernels_of(op)) {
        const bool is_built_in = kernel.plugin.starts_with("libopyard") && !kernel.plugin.ends_with(".so");
        if (is_built_in) offer("builtin");
        // The built-in ids of all operators would be hundreds.
        if (!is_built_in || !pattern.empty()) offer(kernel.id);
      }
    }
  }

  void offer_tensor_arguments() {
    if (operands_.empty()) return;
    for (const Operator op : named_operators(operands_.front())) {
      for (const Argument& argument : op.schema().arguments) {
        const Type* type = &argument.type;
        while (type->elements.size() == 1) type = type->elements.data();
        if (type->kind == TypeKind::Tensor) offer(argument.name);
      }
    }
  }

  /// A step at a time, so that no list has thousands: the namespace, the name, and after a dot the overload.
  void offer_operators() {
    const std::size_t before = found_.size();
    const std::string_view local = detail::without_python_prefix(begun());
    const bool is_python = local.size() < begun().size();
    head_ += begun().substr(0, begun().size() - local.size());
    const auto offer_in = [&](const std::string& scope, std::string_view name) {
      if (!local.starts_with(scope)) {
        offer(scope);
        return;
      }
      const bool wants_overload = local.find('.', scope.size()) != std::string_view::npos;
      const std::size_t dot = name.find('.');
      offer(scope + std::string(wants_overload ? name : name.substr(0, dot)) +
            (wants_overload && dot == std::string_view::npos ? ".default" : ""));
    };
    for (const Snapshot::Operator& op : registry().operators) {
      const std::string_view name = detail::spellings_of(op.name)[2];
      const std::string space = op.name.substr(0, op.name.find("::"));
      if (is_python || local.starts_with(space + '.')) offer_in(space + '.', name);
      if (is_python) continue;
      offer_in(space + "::", name);
      if (space == "aten" && !local.empty()) offer_in("", name);
    }
    if (found_.size() == before && !is_python && local.starts_with("torch.")) offer("torch.ops.");
  }

  void offer_values(const std::string& kind) {
    if (kind.find('|') != std::string::npos) offer_all(split_at(kind, '|'));
    if (kind.starts_with("FILE")) offer_files();
    if (kind == "KEY" || kind == "K,K") offer_keys();
    if (kind == "DEVICE") offer_devices();
    if (kind == "KERNEL") offer_kernels();
    if (kind == "NAME" && tool_.operands == Operands::Call) offer_tensor_arguments();
    if (kind == "OP") offer_operators();
    if (kind == "TAG") {
      for (const Snapshot::Operator& op : registry().operators) offer_all(op.tags);
    }
    if (kind == "LIB") {
      offer_files({".so", ".cpp", ".c", ".cu"});
      offer_all(plugin_short_names());
    }
  }

  void offer_arguments(std::string_view op) {
    if (tool_.argument_words != nullptr) {
      registry();
      offer_all(tool_.argument_words(op, typed_));
    }
    if (const std::size_t equals = typed_.find('='); equals < typed_.find('/'))
      head_ = typed_.substr(0, equals + 1);
    offer_files({".npy", ".npz", ".safetensors"});
  }

  void offer_operands() {
    const bool names_command =
        command_ == nullptr && (operands_.empty() || operands_ == std::vector<std::string>{"help"});
    if (names_command && !tool_.commands.empty()) {
      for (const CommandSyntax& command : tool_.commands) offer(command.name);
      if (!operands_.empty()) return;
      offer("help");
      if (!found_.empty()) return;
    }
    if (given_.contains("--batch")) return;
    const bool is_graph = given_.contains("--graph");
    switch (command_ != nullptr ? command_->operands : tool_.operands) {
      case Operands::None: break;
      case Operands::Operators: offer_operators(); break;
      case Operands::Keys: offer_keys(); break;
      case Operands::Files: offer_files(); break;
      case Operands::Call:
        operands_.empty() && !is_graph ? offer_operators()
                                       : offer_arguments(is_graph ? "" : operands_.front());
    }
  }

  const ToolSyntax& tool_;
  std::span<const OptionSyntax> options_;
  std::map<std::string, std::vector<std::string>> given_;
  std::vector<std::string> operands_;
  const CommandSyntax* command_ = nullptr;
  const OptionSyntax* awaiting_ = nullptr;  // The option whose value is at the cursor.
  std::optional<Snapshot> registry_;
  std::string typed_;
  std::string head_;  // The start of `typed_` that is settled, such as "--key=".
  std::set<std::string> found_;
};

}  // namespace

std::string completion_script(std::string_view program, std::string_view shell) {
  const std::map<std::string_view, std::string_view> scripts{
      {"bash", bash_script}, {"zsh", zsh_script}, {"fish", fish_script}};
  if (!scripts.contains(shell))
    detail::fail<UsageError>("there is no completion for '{}'. There is for bash, zsh and fish.", shell);
  constexpr std::string_view mark = "TOOL";
  std::string script(scripts.at(shell));
  for (auto at = script.find(mark); at != std::string::npos; at = script.find(mark, at + program.size()))
    script.replace(at, mark.size(), program);
  return script;
}

std::string complete_line(const ToolSyntax& tool, std::span<const OptionSyntax> options,
                          std::span<const std::string> request) {
  std::size_t cursor = request.size();
  if (request.size() > 2) std::from_chars(request[1].data(), request[1].data() + request[1].size(), cursor);
  if (request.size() <= 2 || cursor >= request.size() - 2)
    detail::fail<UsageError>("{} is for the scripts that --completion prints", complete_option);
  std::vector<std::string> words;
  for (const std::string& typed : request.subspan(2)) words.push_back(ShellWord(typed).text());

  const ShellWord typed(request[cursor + 2]);
  std::string answer;
  for (const std::string& word : Completer(tool, options).complete(words, cursor)) {
    if (std::ranges::any_of(word, [](unsigned char c) { return c < ' ' || c == 127; })) continue;
    const auto line = request[0] == "fish" ? word : typed.continued_by(word.substr(typed.text().size()));
    if (line) answer += *line + '\n';
  }
  return answer;
}

}  // namespace opyard::tools
