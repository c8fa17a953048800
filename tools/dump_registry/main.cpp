#include "tools/call_op/argument_words.h"
#include "tools/call_op/random_tensor.h"
#include "tools/common/command_line.h"
#include "tools/dump_registry/commands.h"
#include "tools/dump_registry/help.h"

namespace opyard::tools {
namespace {

ViewFormat format_named(const std::string& name) {
  if (name == "text") return ViewFormat::Text;
  if (name == "torch") return ViewFormat::Torch;
  if (name == "json") return ViewFormat::Json;
  if (name == "html") return ViewFormat::Html;
  throw UsageError("there is no format '" + name + "'. There are text, torch, json and html.");
}

int run(int argc, const char* const* argv) {
  DumpOptions request;
  std::string snapshot;
  std::string ops;
  std::string device;
  std::string seed;
  std::string format = "text";
  CLI::App app{std::string(registry_usage), std::string(program_name)};
  app.footer(std::string(registry_examples));
  app.add_option("--key", request.keys, "For list, table, what-if and coverage: only this key")
      ->type_name("KEY")
      ->allow_extra_args(false);
  app.add_option("--tag", request.tags, "For list, table and coverage: only operators with this tag")
      ->type_name("TAG")
      ->allow_extra_args(false);
  app.add_option("--keys", request.call_keys, "For explain: the keys of the call, or more of them")
      ->type_name("K,K")
      ->allow_extra_args(false);
  app.add_option("--device", device, "For explain: put the arguments on this device")->type_name("DEVICE");
  app.add_option("--seed", seed, "For explain: the seed of the arguments that are given by shape")
      ->type_name("N");
  app.add_option("--ops", ops, "For coverage: only the operators of this list, graph or .pt2")
      ->type_name("FILE");
  app.add_option("--plugin", request.plugins, "Load this library, or .cpp, .c or .cu file, first; repeatable")
      ->type_name("LIB")
      ->allow_extra_args(false);
  app.add_option("--snapshot", snapshot, "Read this snapshot, or - for standard input, not the live registry")
      ->type_name("FILE");
  app.add_option("--format", format, "The default is text")->type_name("text|torch|json|html");

  auto words = parse_command_line(
      app, argc, argv,
      {.commands = registry_commands(), .argument_words = argument_words, .load_snapshot = load_snapshot});
  if (!words) return exit_done;
  request.words = std::move(*words);
  if (app.count("--snapshot") > 0) request.snapshot = snapshot;
  if (app.count("--ops") > 0) request.ops = ops;
  if (app.count("--device") > 0) request.device = device;
  if (app.count("--seed") > 0) request.seed = parse_seed(seed);
  request.view = {.format = format_named(format), .color = output_takes_color()};
  return run_command(std::move(request));
}

}  // namespace
}  // namespace opyard::tools

int main(int argc, char** argv) {
  namespace tools = opyard::tools;
  return tools::run_program(tools::program_name, [&] { return tools::run(argc, argv); });
}
