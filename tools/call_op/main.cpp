#include "tools/call_op/argument_words.h"
#include "tools/call_op/commands.h"
#include "tools/call_op/random_tensor.h"
#include "tools/common/command_line.h"

namespace opyard::tools {
namespace {

constexpr const char* usage = R"(Calls an operator by name, through the dispatcher.

Usage:
  call_op OP [ARG...] [NAME=ARG...]   one call
  call_op --batch FILE | -            one JSON call a line in, one JSON answer a line out
  call_op --graph FILE [ARG...]       run a saved graph or a .pt2; inputs may be given as NAME=ARG

OP is aten::add.Tensor or torch.ops.aten.add.Tensor. It may leave out the overload, and the
namespace aten. An ARG is one of these:
  2, -1.5, true, None, float64, cpu       a number, a bool, None, or a word
  '[[1, 2], [3, 4]]'                      JSON; nested lists make a tensor where one is wanted
  'float32[4,1024]'                       a random tensor, the same on every run
  x.npy, f.safetensors:NAME, f.npz:NAME   a tensor from a file
  '[x.npy, float32[2,3]]'                 a list of tensors)";

constexpr const char* examples = R"(Examples:
  call_op add '[[1, 2], [3, 4]]' '[10, 20]' alpha=-2
  call_op softmax 'float32[4,1024]' -1 --seed 7
  call_op linear x.npy model.safetensors:fc.weight --out y.safetensors
  call_op --plugin kernel.cpp --watch demo::axpy 'float32[8]' 'float32[8]' a=2
  call_op --plugin demo demo::axpy '[1.0]' '[3.0]' --kernel libdemo.so
  echo '{"op": "aten::relu", "args": [[1, -2]]}' | call_op --batch -
  call_op --graph model.pt2 'float32[1,3,224,224]' --device meta

dump_registry lists the operators. Exit status: 0 done, 1 a call was refused, 2 wrong usage.)";

void check_graph_usage(const CallOptions& options) {
  if (options.graph && options.batch) throw UsageError("give --graph or --batch, not both");
  if (!options.graph && (options.print || options.any_sizes))
    throw UsageError(std::string(options.print ? "--print" : "--any-sizes") + " is for --graph");
  if (options.print &&
      (options.words.size() > 1 || options.json || options.device || !options.out_files.empty()))
    throw UsageError("--print runs nothing, so it takes no ARG, --device, --out or --format json");
  if (options.graph && options.kernel) throw UsageError("--kernel is for a call or a batch, not for --graph");
}

void check_usage(const CallOptions& options, const std::string& format) {
  if (!format.empty() && format != "text" && format != "json") {
    throw UsageError("there is no format '" + format + "'. There are text and json.");
  }
  check_graph_usage(options);
  if (!options.gradients.empty() && (options.graph || options.batch))
    throw UsageError(R"(--grad is for a single call. A line of a batch takes "grad")");
  if (options.gradients.empty() && !options.gradient_weights.empty())
    throw UsageError("--grad-output needs --grad");
  if (options.watch && options.batch == "-")
    throw UsageError("--watch would read the batch again, so give a file, not standard input");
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
  std::string kernel;
  std::string seed;
  CLI::App app(usage, std::string(call_op_name));
  app.footer(examples);
  app.add_option("--batch", batch, "Make the calls in this file, or - for standard input")->type_name("FILE");
  app.add_option("--graph", graph, "Run the graph in this file, opyard's or a .pt2")->type_name("FILE");
  app.add_flag("--print", options.print, "Print the graph instead");
  app.add_flag("--any-sizes", options.any_sizes, "Allow other sizes than the graph was traced with");
  app.add_option("--plugin", options.plugins,
                 "Load this library first, or compile and load a .cpp, .c or .cu file")
      ->type_name("LIB")
      ->allow_extra_args(false);
  app.add_flag("--watch", options.watch, "Reload the plugins and call again whenever they change");
  app.add_option("--kernel", kernel, "Run the operator's kernel of this name, or from this plugin")
      ->type_name("KERNEL");
  app.add_option("--seed", seed, "Seed random ARGs (else 0) and random operators (else new each run)")
      ->type_name("N");
  app.add_option("--device", device, "Put the tensors here, and use it for every Device argument")
      ->type_name("DEVICE");
  app.add_flag("--check", options.check, "Refuse a call whose kernel breaks its schema");
  app.add_option("--grad", options.gradients, "Give the gradient for this argument, in place of the results")
      ->type_name("NAME")
      ->allow_extra_args(false);
  app.add_option("--grad-output", options.gradient_weights, "The gradient of a result; by default ones")
      ->type_name("ARG")
      ->allow_extra_args(false);
  app.add_option("--out", options.out_files,
                 "Also save all results in a .safetensors or .npz, or each in a .npy")
      ->type_name("FILE")
      ->allow_extra_args(false);
  app.add_option("--format", format, "The default is text")->type_name("text|json");

  auto words =
      parse_command_line(app, argc, argv, {.operands = Operands::Call, .argument_words = argument_words});
  if (!words) return exit_done;
  options.words = std::move(*words);
  if (app.count("--batch") > 0) options.batch = batch;
  if (app.count("--device") > 0) options.device = device;
  if (app.count("--kernel") > 0) options.kernel = kernel;
  if (app.count("--seed") > 0) options.seed = parse_seed(seed);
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
