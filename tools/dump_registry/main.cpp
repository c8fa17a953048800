#include "tools/common/command_line.h"
#include "tools/dump_registry/commands.h"

namespace opyard::tools {
namespace {

constexpr const char* usage = R"(Shows what is registered with the dispatcher, and what each call would run.

Usage:
  dump_registry [list] [PATTERN...]   what is registered, per key
  dump_registry table [PATTERN...]    what each runtime key resolves to, and by which rule
  dump_registry keys                  the runtime keys and the aliases
  dump_registry schema TEXT... | -    parse and print schemas; - reads one a line

A PATTERN is a glob, and may leave out the namespace and the overload.)";

constexpr const char* examples = R"(Examples:
  dump_registry --plugin libdemo.so 'demo::*'
  dump_registry table add --key CPU
  dump_registry list --format json > registry.json
  dump_registry table --snapshot registry.json --format torch
  dump_registry schema 'axpy(Tensor x, Tensor y, *, float a=1) -> Tensor' --format json

Exit status: 0 done, 1 refused or faults found, 2 wrong usage.)";

Format format_named(const std::string& name) {
  if (name == "text") return Format::Text;
  if (name == "torch") return Format::Torch;
  if (name == "json") return Format::Json;
  throw UsageError("there is no format '" + name + "'. There are text, torch and json.");
}

int run(int argc, const char* const* argv) {
  Request request;
  std::string snapshot;
  std::string format = "text";
  CLI::App app(usage, std::string(program_name));
  app.footer(examples);
  app.add_option("--key", request.keys, "For list and table: only this key")
      ->type_name("KEY")
      ->allow_extra_args(false);
  app.add_option("--plugin", request.plugins, "Load this plugin first")
      ->type_name("LIB")
      ->allow_extra_args(false);
  app.add_option("--snapshot", snapshot, "Read this snapshot, or - for standard input, not the live registry")
      ->type_name("FILE");
  app.add_option("--format", format, "text (the default), torch or json")->type_name("FORMAT");

  auto words = parse_command_line(app, argc, argv);
  if (!words) return exit_done;
  request.words = std::move(*words);
  if (app.count("--snapshot") > 0) request.snapshot = snapshot;
  request.view = {.format = format_named(format), .colour = output_takes_colour()};
  return run_command(std::move(request));
}

}  // namespace
}  // namespace opyard::tools

int main(int argc, char** argv) {
  namespace tools = opyard::tools;
  return tools::run_program(tools::program_name, [&] { return tools::run(argc, argv); });
}
