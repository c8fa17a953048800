#include "tools/common/command_line.h"
#include "tools/dump_registry/commands.h"

namespace opyard::tools {
namespace {

constexpr const char* usage =
    R"(Shows what is registered with the dispatcher, which kernel a call runs, and why.

Usage:
  dump_registry [list] [PATTERN...]     what is registered, per key
  dump_registry table [PATTERN...]      what each runtime key resolves to, and by which rule
  dump_registry explain OP --keys K,K   which kernel a call runs, and why the others lose
  dump_registry explain OP ARG...       the same, from arguments as call_op takes them
  dump_registry diff OLD [NEW]          what changed between snapshots, or since one
  dump_registry diff --plugin LIB       what loading a plugin changes
  dump_registry check [PATTERN...]      faults; errors exit 1, and warnings do not
  dump_registry coverage --key K        what is native, composite, by fallback or missing
  dump_registry what-if KEY...          the table of an operator with kernels at just these keys
  dump_registry keys                    the runtime keys and the aliases
  dump_registry schema TEXT... | -      parse and print schemas; - reads one a line

A PATTERN is a glob, and may leave out the namespace and the overload.)";

constexpr const char* examples = R"(Examples:
  dump_registry --plugin libdemo.so 'demo::*'
  dump_registry table add --key CPU
  dump_registry explain add '[1, 2]' '[3, 4]' --plugin saturating_add
  dump_registry diff --plugin sim
  dump_registry coverage --plugin sim --key Sim --ops model.pt2
  dump_registry coverage --plugin sim --key Sim --tag pointwise
  dump_registry what-if CPU CompositeImplicitAutograd
  dump_registry --format html > registry.html
  dump_registry list --format json > registry.json
  opyard_torch_snapshot.py | dump_registry --snapshot - explain relu --keys Autograd,CPU
  dump_registry schema 'axpy(Tensor x, Tensor y, *, float a=1) -> Tensor' --format json

OPYARD_TRACE=1, or a PATTERN, makes any program that uses opyard print its calls.
Exit status: 0 done, 1 refused or faults found, 2 wrong usage.)";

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
  std::string format = "text";
  CLI::App app(usage, std::string(program_name));
  app.footer(examples);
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
  app.add_option("--ops", ops, "For coverage: only the operators of this list, graph or .pt2")
      ->type_name("FILE");
  app.add_option("--plugin", request.plugins, "Load this plugin first")
      ->type_name("LIB")
      ->allow_extra_args(false);
  app.add_option("--snapshot", snapshot, "Read this snapshot, or - for standard input, not the live registry")
      ->type_name("FILE");
  app.add_option("--format", format, "text (the default), torch, json or html")->type_name("FORMAT");

  auto words = parse_command_line(app, argc, argv);
  if (!words) return exit_done;
  request.words = std::move(*words);
  if (app.count("--snapshot") > 0) request.snapshot = snapshot;
  if (app.count("--ops") > 0) request.ops = ops;
  if (app.count("--device") > 0) request.device = device;
  request.view = {.format = format_named(format), .color = output_takes_color()};
  return run_command(std::move(request));
}

}  // namespace
}  // namespace opyard::tools

int main(int argc, char** argv) {
  namespace tools = opyard::tools;
  return tools::run_program(tools::program_name, [&] { return tools::run(argc, argv); });
}
