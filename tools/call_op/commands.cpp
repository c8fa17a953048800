#include "tools/call_op/commands.h"

#include <unistd.h>

#include <algorithm>
#include <new>

#include <opyard/detail/fail.h>
#include <opyard/layers/contracts.h>
#include <opyard/library.h>

#include "support/atomic_file.h"
#include "support/destination.h"
#include "support/json_writer.h"
#include "support/npy.h"
#include "tools/call_op/invoke.h"
#include "tools/call_op/replay.h"
#include "tools/call_op/results.h"
#include "tools/common/input.h"
#include "tools/common/output.h"
#include "tools/common/program.h"

namespace opyard::tools {
namespace {

using detail::fail;

void save_tensors(const Outcome& outcome, const std::vector<std::string>& paths) {
  std::vector<Tensor> tensors;
  const auto keep = [&](const Tensor& tensor) { tensors.push_back(tensor); };
  for (const Value& result : outcome.results) for_each_tensor(result, keep);
  const std::size_t returned = tensors.size();
  for (const auto& argument : outcome.written) for_each_tensor(argument.second, keep);
  if (tensors.size() != paths.size()) {
    fail<Error>(
        "give --out once for each tensor: {} returned {}{}, and it was given {}", outcome.name, returned,
        outcome.written.empty() ? "" : fmt::format(" and wrote {}", tensors.size() - returned), paths.size());
  }
  // All are encoded first, so that a tensor that cannot be saved leaves every file as it was.
  std::vector<std::string> files;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    try {
      check_extension(paths[i], ".npy");
      files.push_back(encode_npy(tensors[i]));
    } catch (const Error& error) {
      fail<Error>("cannot write {}: {}", paths[i], error.what());
    }
  }
  std::vector<FileContent> contents;
  contents.reserve(files.size());
  for (std::size_t i = 0; i < files.size(); ++i) contents.push_back({paths[i], files[i]});
  write_atomically(contents);
}

void deliver(const Outcome& outcome, const CallOptions& options) {
  if (!options.out_files.empty()) save_tensors(outcome, options.out_files);
  // Text after it would spoil the file that standard output has become.
  const auto is_output = [](const std::string& path) {
    return Destination(path).standard_stream == STDOUT_FILENO;
  };
  if (std::ranges::any_of(options.out_files, is_output)) return;
  write_output(options.json ? results_as_json(outcome.results) + '\n' : results_as_text(outcome));
}

void run_graph(const CallOptions& options, std::optional<Device> device) {
  Graph graph = Graph::load(options.words.front());
  if (options.any_sizes) graph = graph.with_any_sizes();
  if (options.print) {
    write_output(graph.to_string());
  } else {
    deliver(replay(graph, options.words, device), options);
  }
}

int run_batch(const std::string& path, std::optional<Device> device) {
  std::size_t calls = 0;
  std::size_t failures = 0;
  std::size_t first_failure = 0;
  const auto answer_line = [&](std::string_view line, std::size_t number) {
    const auto refusal = [&](std::string_view reason) {
      if (failures++ == 0) first_failure = number;
      return JsonObject().text("error", reason).str();
    };
    std::string answer;
    try {
      answer = results_as_json(invoke(request_from_json(line), device).results);
    } catch (const std::bad_alloc&) {
      answer = refusal("out of memory");
    } catch (const std::exception& error) {
      answer = refusal(error.what());
    }
    ++calls;
    write_output(answer += '\n');
    flush_output();
  };
  try {
    for_each_line(path, answer_line);
  } catch (const OutputClosed&) {
    if (failures == 0) throw;
  }
  if (failures == 0) return exit_done;
  report(call_op_name, fmt::format("{} of {} calls failed, the first on line {} of {}", failures, calls,
                                   first_failure, input_name(path)));
  return exit_refused;
}

}  // namespace

int run_calls(const CallOptions& options) {
  for (const std::string& plugin : options.plugins) load_plugin(plugin);
  std::optional<CheckContracts> contracts;
  if (options.check) contracts.emplace();
  // Named only now, since a plugin may add it.
  const std::optional<Device> device = options.device ? std::optional(Device(*options.device)) : std::nullopt;
  if (options.batch) return run_batch(*options.batch, device);
  if (options.graph) {
    run_graph(options, device);
  } else {
    deliver(invoke(request_from_words(options.words), device), options);
  }
  return exit_done;
}

}  // namespace opyard::tools
