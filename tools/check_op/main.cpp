#include <unistd.h>

#include <opyard/check_op.h>
#include <opyard/detail/name_pattern.h>
#include <opyard/plugin/plugin.h>

#include "tools/call_op/random_tensor.h"
#include "tools/check_op/examples.h"
#include "tools/common/command_line.h"
#include "tools/common/watch.h"

namespace opyard::tools {
namespace {

constexpr std::string_view program_name = "check_op";

constexpr const char* usage = R"(Checks that kernels are right, and times them.

Usage:
  check_op --plugin LIB [OP...]          check each kernel that the plugin registers
  check_op --plugin LIB --time [OP...]   and time it by shape, beside its reference
  check_op --plugin LIB --device DEVICE  run the whole operator suite on a backend

A kernel's reference is the kernel that it covers, or else the operator's composite kernel. Its
calls come from the operator's description of its inputs, or else from its schema. OP is a name or
a glob.)";

constexpr const char* examples = R"(Examples:
  check_op --plugin kernel.cpp
  check_op --plugin kernel.cpp --watch
  check_op --plugin kernel.cpp demo::my_softmax --against softmax.int
  check_op --plugin kernel.cpp --inputs 'x = [M, K]; weight = [K]; eps = 1e-5'
  check_op --plugin kernel.cpp --example 'float32[4,512] float32[512] eps=1e-5'
  check_op --plugin kernel.cpp --graph model.pt2 --time
  check_op --plugin v1/kernel.cpp --plugin v2/kernel.cpp --time --save choices.json
  check_op --plugin kernel.cpp --time --format html > times.html
  check_op --plugin sim --device sim --family pooling

Exit status: 0 all are right, 1 a kernel is faulty or could not be checked, 2 wrong usage.)";

/// The command line. What is in it may need the plugins loaded to mean anything.
struct CheckRequest {
  CheckOptions options;
  std::vector<std::string> example_texts;
  std::vector<std::string> example_files;
  std::vector<std::string> dtypes;
  std::optional<std::string> device;
  std::optional<std::string> choices_file;
  ViewFormat format = ViewFormat::Text;
};

CheckOptions options_for(const CheckRequest& request) {
  CheckOptions options = request.options;
  for (const std::string& plugin : options.plugins) load_plugin(plugin);
  if (request.device) options.device = Device(*request.device);
  for (const std::string& names : request.dtypes) {
    for (const std::string& name : detail::split_at_commas(names))
      options.dtypes.push_back(parse_scalar_type(name));
  }
  set_input_seed(options.seed);
  for (const std::string& text : request.example_texts)
    options.examples.push_back(example_from_text(text, options));
  for (const std::string& path : request.example_files)
    std::ranges::move(examples_in_file(path), std::back_inserter(options.examples));
  // The suite takes minutes, so a log wants its progress too.
  if (options.device || ::isatty(STDERR_FILENO) != 0)
    options.progress = [](std::string_view line) { report(program_name, line); };
  return options;
}

int check(const CheckRequest& request) {
  CheckReport result;
  try {
    result = check_op(options_for(request));
  } catch (const ArgumentError& error) {
    throw UsageError(error.what());
  } catch (const LookupError& error) {
    throw UsageError(error.what());
  }
  write_output(render(result, {.format = request.format, .color = output_takes_color()}));
  flush_output();
  if (request.choices_file) {
    result.save(*request.choices_file);
    report(program_name,
           fmt::format("saved {} choices in {}", result.choices().size(), *request.choices_file));
  }
  return result.passed() ? exit_done : exit_refused;
}

int run(int argc, const char* const* argv) {
  CheckRequest request;
  CheckOptions& options = request.options;
  std::string format = "text";
  std::string seed = "0";
  bool watch = false;
  bool no_gradients = false;
  bool no_fork = false;
  CLI::App app(usage, std::string(program_name));
  app.footer(examples);
  const auto add = [&](const char* name, auto& target, const char* value, const char* help) {
    app.add_option(name, target, help)->type_name(value)->allow_extra_args(false);
  };
  add("--plugin", options.plugins, "LIB", "Check this library, or this .cpp, .c or .cu file");
  add("--kernel", options.kernel, "KERNEL", "Only the kernel of this name");
  add("--against", options.against, "OP", "Make this operator the reference");
  add("--inputs", options.inputs, "TEXT", "Draw the calls from this description");
  add("--example", request.example_texts, "ARGS", "Make them from this call, written as for call_op");
  add("--examples", request.example_files, "FILE", "Or from those of this batch of call_op's");
  add("--graph", options.graph, "FILE", "Or from those that this graph or .pt2 makes");
  add("--dtype", request.dtypes, "DTYPE", "Only this dtype, or these with commas");
  add("--device", request.device, "DEVICE", "Run the operator suite here, or with --time the kernels");
  add("--family", options.families, "NAME", "Only this part of the suite, such as pooling");
  app.add_flag("--time", options.time, "Also time the right kernels, by shape");
  add("--save", request.choices_file, "FILE", "Time them, and save the fastest for each shape");
  add("--format", format, "text|json|html", "The default is text");
  app.add_flag("--watch", watch, "Check again whenever a plugin changes");
  add("--seed", seed, "N", "Draw other calls");
  add("--effort", options.effort, "N", "Make N times as many");
  add("--tolerance", options.tolerance, "FACTOR", "Allow this many times the usual error");
  add("--timeout", options.timeout, "SECONDS", "When a call counts as hung: 2, or on a device 30");
  app.add_flag("--no-gradients", no_gradients, "Leave out finite differences");
  app.add_flag("--no-fork", no_fork, "Run the kernels in this process, for a debugger");

  auto words = parse_command_line(app, argc, argv, {.operands = Operands::Operators});
  if (!words) return exit_done;
  for (const std::string& word : *words) {
    if (word.find('/') != std::string::npos || word.ends_with(".cpp") || word.ends_with(".cu") ||
        word.ends_with(".so"))
      throw UsageError(fmt::format("{0} is no operator. For a file, write --plugin {0}", word));
  }
  options.ops = std::move(*words);
  options.seed = parse_seed(seed);
  options.time |= request.choices_file.has_value();
  options.gradients = !no_gradients;
  options.isolate = !no_fork;
  if (format != "text" && format != "json" && format != "html")
    throw UsageError("there is no format '" + format + "'. There are text, json and html.");
  request.format = format == "text"   ? ViewFormat::Text
                   : format == "json" ? ViewFormat::Json
                                      : ViewFormat::Html;
  if (!watch) return check(request);
  run_watching(program_name, options.plugins, [&] { check(request); });
}

}  // namespace
}  // namespace opyard::tools

int main(int argc, char** argv) {
  namespace tools = opyard::tools;
  return tools::run_program(tools::program_name, [&] { return tools::run(argc, argv); });
}
