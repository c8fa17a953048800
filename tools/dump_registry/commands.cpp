#include "tools/dump_registry/commands.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <future>
#include <unordered_set>

#include <opyard/detail/fail.h>
#include <opyard/detail/name_pattern.h>
#include <opyard/detail/suggest.h>
#include <opyard/layers/tracer.h>
#include <opyard/plugin/plugin.h>

#include "inspect/keys_report.h"
#include "inspect/list_report.h"
#include "inspect/schema_report.h"
#include "inspect/selection.h"
#include "inspect/table_report.h"
#include "tools/call_op/random_tensor.h"
#include "tools/common/input.h"
#include "tools/common/output.h"
#include "tools/common/program.h"
#include "tools/dump_registry/example_call.h"
#include "tools/dump_registry/help.h"

namespace opyard::tools {
namespace {

using detail::fail;

constexpr std::size_t max_quoted = 60;

void load_plugins(const DumpOptions& request) {
  for (const std::string& plugin : request.plugins) load_plugin(plugin);
}

Snapshot snapshot_for(const DumpOptions& request) {
  if (request.snapshot) return load_snapshot(*request.snapshot);
  load_plugins(request);
  return take_snapshot();
}

/// With just the operators that have the request's tags and match its patterns.
Snapshot selection_for(const DumpOptions& request) {
  Snapshot snapshot = snapshot_for(request);
  inspect::keep_matching_operators(snapshot, request.words);
  inspect::keep_tagged_operators(snapshot, request.tags);
  return snapshot;
}

std::vector<std::string> split_all(const std::vector<std::string>& lists) {
  std::vector<std::string> names;
  for (const std::string& list : lists) {
    for (std::string& name : detail::split_at_commas(list)) names.push_back(std::move(name));
  }
  return names;
}

int run_table(const DumpOptions& request) {
  inspect::write_table(selection_for(request), request.keys, request.view, write_output);
  return exit_done;
}

int run_list(const DumpOptions& request) {
  // The page shows tables, which would be wrong without the kernels at other keys.
  if (request.view.format == ViewFormat::Html) return run_table(request);
  Snapshot snapshot = selection_for(request);
  inspect::keep_registrations_at(snapshot, request.keys);
  // They would bury the operators that were asked for. JSON keeps them, to stay a snapshot with the same
  // tables.
  const bool is_selection = !request.words.empty() || !request.tags.empty();
  if (is_selection && request.view.format == ViewFormat::Text) snapshot.fallbacks.clear();
  inspect::write_list(snapshot, request.view, write_output);
  return exit_done;
}

int run_keys(const DumpOptions& request) {
  if (!request.words.empty()) fail<UsageError>("keys takes no operand, but got '{}'", request.words.front());
  inspect::write_keys(snapshot_for(request), request.view, write_output);
  return exit_done;
}

int run_schema(const DumpOptions& request) {
  if (request.words.empty()) fail<UsageError>("schema needs the text of one, or - to read one a line");
  if (request.view.format == ViewFormat::Html)
    fail<UsageError>("schema answers line by line, so not in html");
  const bool json = request.view.format == ViewFormat::Json;
  int status = exit_done;
  const auto answer = [&](std::string_view text, std::size_t line) {
    try {
      const Schema schema = parse_schema(text);
      write_output((json ? inspect::schema_json(schema) : schema.to_string()) + '\n');
    } catch (const SchemaError& error) {
      status = exit_refused;
      if (json) {
        write_output(inspect::schema_json(error) + '\n');
      } else {
        flush_output();  // The message then has its place among the answers.
        report(program_name, line == 0 ? error.what() : fmt::format("line {}: {}", line, error.what()));
      }
    }
  };
  for (const std::string& word : request.words) {
    if (word == "-") {
      for_each_line(word, answer);
    } else {
      answer(word, 0);
    }
  }
  return status;
}

Explanation explanation_for(const DumpOptions& request) {
  const std::vector<std::string> keys = split_all(request.call_keys);
  if (request.words.size() == 1 && !keys.empty() && !request.device) {
    const Explanation found = explain(snapshot_for(request), request.words.front(), keys);
    return request.snapshot ? found : with_choice_files(found);
  }
  if (request.snapshot) return explain_example(snapshot_for(request), request.words, keys);
  load_plugins(request);
  return explain_example(request.words, keys, request.device);
}

int run_explain(const DumpOptions& request) {
  if (request.words.empty()) fail<UsageError>("explain needs an operator");
  if (request.snapshot && request.device)
    fail<UsageError>("--device is for the live registry. With --snapshot, name the backend in --keys");
  if (request.seed) set_input_seed(*request.seed);
  try {
    write_output(render(explanation_for(request), request.view));
  } catch (const ArgumentError&) {
    if (request.words.size() > 1 || !request.call_keys.empty()) throw;
    fail<UsageError>("explain needs the keys of a call, as in --keys CPU, or its arguments");
  }
  return exit_done;
}

int run_check(const DumpOptions& request) {
  Snapshot snapshot = snapshot_for(request);
  std::vector<Finding> findings = check_snapshot(snapshot);
  // Only now, since the nearest names may be outside the patterns.
  inspect::keep_matching_operators(snapshot, request.words);
  std::unordered_set<std::string_view> wanted{""};
  for (const Snapshot::Operator& op : snapshot.operators) wanted.insert(op.name);
  std::erase_if(findings, [&](const Finding& finding) { return !wanted.contains(finding.op); });

  const int status = std::ranges::any_of(findings, &Finding::is_error) ? exit_refused : exit_done;
  try {
    write_output(render(findings, request.view));
  } catch (const OutputClosed&) {
    return status;  // `check | head` must still fail.
  }
  return status;
}

bool can_be_in_name(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == ':' || c == '.'; }

/// Any number of names a line, up to a `#`.
std::vector<std::string> read_operator_list(const std::string& path) {
  if (path.ends_with(".pt2") || path.ends_with(".json")) return Graph::operators_in(path);
  std::vector<std::string> names;
  for_each_line(path, [&](std::string_view line, std::size_t number) {
    for (std::string& name : detail::split_at_commas(line.substr(0, line.find('#')))) {
      if (!std::ranges::all_of(name, can_be_in_name)) {
        fail<Error>("{}: line {}: '{}' is not the name of an operator", input_name(path), number,
                    terminal_safe(name.substr(0, max_quoted)));
      }
      names.push_back(std::move(name));
    }
  });
  // "0 missing" would pass for good news.
  if (names.empty()) fail<Error>("{}: it names no operator", input_name(path));
  return names;
}

int run_coverage(const DumpOptions& request) {
  if (request.keys.size() != 1) fail<UsageError>("coverage needs one --key");
  if (request.ops && !request.words.empty()) fail<UsageError>("coverage takes patterns or --ops, not both");
  if (request.ops && !request.tags.empty()) fail<UsageError>("coverage takes --tag or --ops, not both");
  const Snapshot snapshot = selection_for(request);
  const std::string& key = request.keys.front();
  write_output(render(
      request.ops ? coverage(snapshot, key, read_operator_list(*request.ops)) : coverage(snapshot, key),
      request.view));
  return exit_done;
}

int run_diff(const DumpOptions& request) {
  const std::size_t others = request.snapshot || !request.plugins.empty() ? 1 : 0;
  const std::size_t files = request.words.size();
  if (files + others > 2 || (files == 0 && request.plugins.empty()))
    fail<UsageError>("diff needs two snapshots, or one to compare with the live registry, or a --plugin");
  // Reading is most of the work, so the two go on at once, unless they might share their source.
  std::future<Snapshot> before =
      std::async([&] { return files > 0 ? load_snapshot(request.words[0]) : take_snapshot(); });
  if (files == 0 || request.words[0] == "-") before.wait();
  const Snapshot after = files > 1 ? load_snapshot(request.words[1]) : snapshot_for(request);
  write_output(render(diff_snapshots(before.get(), after), request.view));
  return exit_done;
}

int run_what_if(const DumpOptions& request) {
  const std::vector<std::string> keys = split_all(request.words);
  if (keys.empty()) fail<UsageError>("what-if needs the keys that would have kernels");
  const Snapshot plan = what_if(snapshot_for(request), keys);
  inspect::write_table(plan, request.keys, request.view, write_output);
  if (request.view.format != ViewFormat::Text) return exit_done;
  std::vector<Finding> findings = check_snapshot(plan);
  std::erase_if(findings, [](const Finding& finding) { return finding.op.empty(); });
  if (!findings.empty()) write_output('\n' + render(findings, request.view));
  return exit_done;
}

struct Command {
  std::string_view name;
  int (*run)(const DumpOptions&);  // The request's words are then the operands.
};

constexpr auto commands = std::to_array<Command>({
    {"list", run_list},
    {"table", run_table},
    {"keys", run_keys},
    {"schema", run_schema},
    {"explain", run_explain},
    {"check", run_check},
    {"coverage", run_coverage},
    {"diff", run_diff},
    {"what-if", run_what_if},
});

void check_options(const Command& command, const DumpOptions& request) {
  const auto& options = std::ranges::find(registry_commands(), command.name, &CommandSyntax::name)->options;
  const auto check = [&](std::string_view option, bool is_given) {
    if (is_given && std::ranges::count(options, option, &CommandSyntax::Option::name) == 0)
      fail<UsageError>("{} takes no {}", command.name, option);
  };
  check("--key", !request.keys.empty());
  check("--keys", !request.call_keys.empty());
  check("--tag", !request.tags.empty());
  check("--ops", request.ops.has_value());
  check("--device", request.device.has_value());
  check("--seed", request.seed.has_value());
}

/// `list`, whose first pattern may really be a misspelt command.
int run_unnamed(const DumpOptions& request) {
  try {
    return run_list(request);
  } catch (const LookupError& error) {
    if (request.words.empty()) throw;
    std::array<std::string_view, commands.size()> names;
    std::ranges::transform(commands, names.begin(), &Command::name);
    const std::string advice = detail::did_you_mean(request.words.front(), names);
    if (advice.empty()) throw;
    fail<LookupError>("{}\nThere is no command '{}'.{}", error.what(), request.words.front(), advice);
  }
}

}  // namespace

int run_command(DumpOptions request) {
  if (request.snapshot && !request.plugins.empty()) {
    fail<UsageError>("--plugin adds to the live registry, so it cannot go with --snapshot");
  }
  for (const Command& command : commands) {
    if (request.words.empty() || request.words.front() != command.name) continue;
    check_options(command, request);
    request.words.erase(request.words.begin());
    return command.run(request);
  }
  check_options(commands.front(), request);
  return run_unnamed(request);
}

}  // namespace opyard::tools
