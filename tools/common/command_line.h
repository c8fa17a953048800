#pragma once

// CLI11 is slow to compile, so this is all inline, for the one file of each tool that declares its options.

#include <algorithm>
#include <cctype>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include <opyard/detail/suggest.h>

#include "tools/common/completion.h"
#include "tools/common/output.h"
#include "tools/common/program.h"

namespace opyard::tools {

inline constexpr std::size_t help_column = 33;

/// Help with no generated usage line, which would leave out the operands. The description gives the usage.
class HelpWithoutUsage : public CLI::Formatter {
 public:
  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override { return {}; }
};

inline std::vector<OptionSyntax> options_of(const CLI::App& app) {
  std::vector<OptionSyntax> options;
  for (const CLI::Option* option : app.get_options()) {
    const bool is_flag = option->get_items_expected_max() == 0;
    // A validator adds to the type's name, after a colon.
    const std::string value = option->get_type_name().substr(0, option->get_type_name().find(':'));
    options.push_back({option->get_name(), is_flag ? "" : value, option->get_description()});
  }
  return options;
}

/// Of the command that the first of `words` names, or else of the whole tool.
inline std::string help_for(const CLI::App& app, const ToolSyntax& tool, std::span<const std::string> words) {
  if (words.empty()) return app.help();
  const auto command = std::ranges::find(tool.commands, words[0], &CommandSyntax::name);
  if (command == tool.commands.end()) return app.help();
  const std::vector<OptionSyntax> declared = options_of(app);
  std::string text = std::string(command->usage) + "\n\nOptions:\n";
  for (const CommandSyntax::Option& wanted : command->options) {
    const OptionSyntax& option = *std::ranges::find(declared, wanted.name, &OptionSyntax::name);
    std::string line = "  " + option.name + ' ' + option.value + "  ";
    line.resize(std::max(line.size(), help_column), ' ');
    text.append(line).append(wanted.help.empty() ? option.help : wanted.help).append("\n");
  }
  return text.append("\n").append(command->examples).append("\n");
}

inline void check_is_command(const ToolSyntax& tool, const std::string& word) {
  std::vector<std::string_view> names(tool.commands.size());
  std::ranges::transform(tool.commands, names.begin(), &CommandSyntax::name);
  if (word != "help" && std::ranges::count(names, word) == 0)
    throw UsageError("there is no command '" + word + "'." + detail::did_you_mean(word, names));
}

/// Fills the options declared on `app`, and returns the other words, or nothing once it has answered a
/// request for help, the version or shell completion. Throws UsageError.
///
/// Declare no positional option: CLI11 would split a word such as `[1,2]` into its items. An option's
/// `type_name` says what completes its value: see OptionSyntax.
inline std::optional<std::vector<std::string>> parse_command_line(CLI::App& app, int argc,
                                                                  const char* const* argv,
                                                                  const ToolSyntax& tool = {}) {
  app.formatter(std::make_shared<HelpWithoutUsage>());
  app.get_formatter()->column_width(help_column);
  const CLI::Option* completion = app.add_option("--completion", "Print the completion script for this shell")
                                      ->type_name("bash|zsh|fish");
  app.set_version_flag("--version", app.get_name() + " " OPYARD_VERSION);
  app.allow_extras();
  const auto answer = [](const std::string& text) {
    write_output(text);
    return std::nullopt;
  };
  if (argc > 1 && argv[1] == complete_option)
    return answer(complete_line(tool, options_of(app), std::vector<std::string>(argv + 2, argv + argc)));
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return answer(help_for(app, tool, app.remaining()));
  } catch (const CLI::CallForVersion& version) {
    return answer(std::string(version.what()) + '\n');
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  if (completion->count() > 0) return answer(completion_script(app.get_name(), completion->results().back()));

  std::vector<std::string> words = app.remaining();
  const auto end_of_options = std::ranges::find(words, "--");
  const auto unknown = std::find_if(words.begin(), end_of_options, [](const std::string& word) {
    const bool short_option = word.size() == 2 && std::isalpha(static_cast<unsigned char>(word[1])) != 0;
    return word.starts_with(short_option ? "-" : "--");
  });
  if (unknown != end_of_options) throw UsageError("unknown option " + *unknown);
  if (end_of_options != words.end()) words.erase(end_of_options);
  if (!tool.commands.empty() && !words.empty() && words[0] == "help") {
    if (words.size() > 1) check_is_command(tool, words[1]);
    return answer(help_for(app, tool, std::span(words).subspan(1)));
  }
  return words;
}

}  // namespace opyard::tools
