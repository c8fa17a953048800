#include "tools/call_op/commands.h"

#include <unistd.h>

#include <algorithm>
#include <new>
#include <random>

#include <opyard/detail/format.h>
#include <opyard/layers/contracts.h>
#include <opyard/library.h>
#include <opyard/ops/random.h>

#include "support/destination.h"
#include "support/json_writer.h"
#include "tools/call_op/gradients.h"
#include "tools/call_op/invoke.h"
#include "tools/call_op/out_files.h"
#include "tools/call_op/random_tensor.h"
#include "tools/call_op/replay.h"
#include "tools/call_op/results.h"
#include "tools/common/input.h"
#include "tools/common/output.h"
#include "tools/common/program.h"
#include "tools/common/watch.h"

namespace opyard::tools {
namespace {

void deliver(const Outcome& outcome, const CallOptions& options) {
  if (!options.out_files.empty()) save_outcome(outcome, options.out_files);
  // Text after it would spoil the file that standard output has become.
  const auto is_output = [](const std::string& path) {
    return Destination(path).standard_stream == STDOUT_FILENO;
  };
  if (std::ranges::any_of(options.out_files, is_output)) return;
  write_output(options.json ? results_as_json(outcome) + '\n' : results_as_text(outcome));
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

Outcome invoke_with(Request request, const CallOptions& options, std::optional<Device> device) {
  if (!request.kernel) request.kernel = options.kernel;
  if (!options.gradients.empty()) {
    request.gradients = options.gradients;
    request.gradient_weights = options.gradient_weights;
  }
  return request.gradients.empty() ? invoke(request, device) : invoke_for_gradients(request, device);
}

int run_batch(const std::string& path, const CallOptions& options, std::optional<Device> device) {
  std::size_t calls = 0;
  std::size_t failures = 0;
  std::size_t first_failure = 0;
  bool was_seeded = false;
  const auto answer_line = [&](std::string_view line, std::size_t number) {
    const auto refusal = [&](std::string_view reason) {
      if (failures++ == 0) first_failure = number;
      return JsonObject().text("error", reason).str();
    };
    std::string answer;
    try {
      Request request = request_from_json(line, is_meta(device));
      // One line's seed must not decide the numbers of a later line that has none.
      const std::optional<std::uint64_t> seed = request.seed ? request.seed : options.seed;
      if (seed || was_seeded) manual_seed(seed ? *seed : std::random_device()());
      was_seeded = seed.has_value();
      answer = results_as_json(invoke_with(std::move(request), options, device));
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

int run_once(const CallOptions& options) {
  if (options.seed) {
    set_input_seed(*options.seed);
    manual_seed(*options.seed);
  }
  std::optional<CheckContracts> contracts;
  if (options.check) contracts.emplace();
  // Named only now, since a plugin may add it.
  const std::optional<Device> device = options.device ? std::optional(Device(*options.device)) : std::nullopt;
  if (options.batch) return run_batch(*options.batch, options, device);
  if (options.graph) {
    run_graph(options, device);
  } else {
    deliver(invoke_with(request_from_words(options.words, {}, is_meta(device)), options, device), options);
  }
  return exit_done;
}

}  // namespace

int run_calls(const CallOptions& options) {
  if (options.watch) run_watching(call_op_name, options.plugins, [&] { run_once(options); });
  for (const std::string& plugin : options.plugins) load_plugin(plugin);
  return run_once(options);
}

}  // namespace opyard::tools
