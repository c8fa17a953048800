#include "tools/call_op/commands.h"
#include "tools/common/command_line.h"

namespace opyard::tools {
namespace {

constexpr const char* usage = R"(Calls an operator by name, through the dispatcher.

Usage:
  call_op OP [ARG...] [NAME=ARG...]   one call
  call_op --batch FILE | -            one JSON call a line in, one JSON answer a line out
  call_op --graph FILE [ARG...]       run a saved graph or a .pt2; inputs may be given as NAME=ARG

OP may leave out the overload, and the namespace aten. An ARG is JSON, where nested lists make
a tensor, or a .npy file, or a bare word such as float64, cpu, inf or None.)";

constexpr const char* examples = R"(Examples:
  call_op add '[[1, 2], [3, 4]]' '[10, 20]' alpha=-2
  call_op ones '[2, 3]' dtype=float64
  call_op mm a.npy b.npy --out product.npy
  call_op --plugin libdemo.so demo::axpy '[1.0, 2.0]' '[3.0, 4.0]' a=2
  echo '{"op": "aten::relu", "args": [[1, -2]]}' | call_op --batch -
  call_op --graph model.json x.npy --device meta

dump_registry lists the operators. Exit status: 0 done, 1 a call was refused, 2 wrong usage.)";

void check_usage(const CallOptions& options, const std::string& format) {
  if (!format.empty() && format != "text" && format != "json") {
    throw UsageError("there is no format '" + format + "'. There are text and json.");
  }
  if (options.graph && options.batch) throw UsageError("give --graph or --batch, not both");
  if (!options.graph && (options.print || options.any_sizes))
    throw UsageError(std::string(options.print ? "--print" : "--any-sizes") + " is for --graph");
  if (options.print &&
      (options.words.size() > 1 || options.json || options.device || !options.out_files.empty()))
    throw UsageError("--print runs nothing, so it takes no ARG, --device, --out or --format json");
  if (!options.batch) {
    if (options.words.empty()) throw UsageError("name an operator to call, or give --batch or --graph");
    return;
  }
  if (!options.words.empty()) {
    throw UsageError("--batch takes its calls from the file, but '" + options.words.front() +
                     "' was given too");
  }
  if (!options.out_files.empty()) throw UsageError("--out is for a single call, not for --batch");
  if (format == "text") throw UsageError("--batch answers only in JSON");
}

int run(int argc, const char* const* argv) {
  CallOptions options;
  std::string batch;
  std::string graph;
  std::string device;
  std::string format;
  CLI::App app(usage, std::string(call_op_name));
  app.footer(examples);
  app.add_option("--batch", batch, "Make the calls in this file, or - for standard input")->type_name("FILE");
  app.add_option("--graph", graph, "Run the graph in this file, opyard's or a .pt2")->type_name("FILE");
  app.add_flag("--print", options.print, "Print the graph instead");
  app.add_flag("--any-sizes", options.any_sizes, "Allow other sizes than the graph was traced with");
  app.add_option("--plugin", options.plugins, "Load this plugin first")
      ->type_name("LIB")
      ->allow_extra_args(false);
  app.add_option("--device", device, "Put the tensors here, and use it for every Device argument")
      ->type_name("DEVICE");
  app.add_flag("--check", options.check, "Refuse a call whose kernel breaks its schema");
  app.add_option("--out", options.out_files, "Also save a result; give it once for each tensor")
      ->type_name("FILE.npy")
      ->allow_extra_args(false);
  app.add_option("--format", format, "text (the default) or json")->type_name("FORMAT");

  auto words = parse_command_line(app, argc, argv);
  if (!words) return exit_done;
  options.words = std::move(*words);
  if (app.count("--batch") > 0) options.batch = batch;
  if (app.count("--device") > 0) options.device = device;
  options.graph = app.count("--graph") > 0;
  if (options.graph) options.words.insert(options.words.begin(), graph);
  options.json = format == "json";
  check_usage(options, format);
  return run_calls(options);
}

}  // namespace
}  // namespace opyard::tools

int main(int argc, char** argv) {
  namespace tools = opyard::tools;
  return tools::run_program(tools::call_op_name, [&] { return tools::run(argc, argv); });
}
