#pragma once

// CLI11 is slow to compile, so this is all inline, for the one file of each tool that declares its options.

#include <algorithm>
#include <cctype>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "tools/common/output.h"
#include "tools/common/program.h"

namespace opyard::tools {

/// Help with no generated usage line, which would leave out the operands. The description gives the usage.
class HelpWithoutUsage : public CLI::Formatter {
 public:
  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override { return {}; }
};

/// Fills the options declared on `app`, and returns the other words, or nothing once it has answered `--help`
/// or `--version`. Throws UsageError.
///
/// Declare no positional option: CLI11 would split a word such as `[1,2]` into its items.
inline std::optional<std::vector<std::string>> parse_command_line(CLI::App& app, int argc,
                                                                  const char* const* argv) {
  app.formatter(std::make_shared<HelpWithoutUsage>());
  app.set_version_flag("--version", app.get_name() + " " OPYARD_VERSION);
  app.allow_extras();
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    write_output(app.help());
    return std::nullopt;
  } catch (const CLI::CallForVersion& version) {
    write_output(std::string(version.what()) + '\n');
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }

  std::vector<std::string> words = app.remaining();
  const auto end_of_options = std::ranges::find(words, "--");
  const auto unknown = std::find_if(words.begin(), end_of_options, [](const std::string& word) {
    const bool short_option = word.size() == 2 && std::isalpha(static_cast<unsigned char>(word[1])) != 0;
    return word.starts_with(short_option ? "-" : "--");
  });
  if (unknown != end_of_options) throw UsageError("unknown option " + *unknown);
  if (end_of_options != words.end()) words.erase(end_of_options);
  return words;
}

}  // namespace opyard::tools
