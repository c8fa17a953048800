#include "tools/dump_registry/commands.h"

#include <algorithm>
#include <array>

#include <opyard/base/suggest.h>
#include <opyard/plugin/plugin.h>

#include "core/base/fail.h"
#include "tools/common/input.h"
#include "tools/common/output.h"
#include "tools/common/program.h"
#include "tools/dump_registry/keys_view.h"
#include "tools/dump_registry/list_view.h"
#include "tools/dump_registry/schema_view.h"
#include "tools/dump_registry/selection.h"
#include "tools/dump_registry/snapshot_reader.h"
#include "tools/dump_registry/table_view.h"

namespace opyard::tools {
namespace {

using detail::fail;

Snapshot snapshot_for(const Request& request) {
  if (request.snapshot) return load_snapshot(*request.snapshot);
  for (const std::string& plugin : request.plugins) load_plugin(plugin);
  return take_snapshot();
}

int run_list(const Request& request) {
  Snapshot snapshot = snapshot_for(request);
  keep_matching_operators(snapshot, request.words);
  keep_registrations_at(snapshot, request.keys);
  // They would bury the operators that were asked for. JSON keeps them, to stay a snapshot with the same
  // tables.
  if (!request.words.empty() && request.view.format == Format::Text) snapshot.fallbacks.clear();
  write_list(snapshot, request.view, write_output);
  return exit_done;
}

int run_table(const Request& request) {
  Snapshot snapshot = snapshot_for(request);
  keep_matching_operators(snapshot, request.words);
  write_table(snapshot, request.keys, request.view, write_output);
  return exit_done;
}

int run_keys(const Request& request) {
  if (!request.words.empty()) fail<UsageError>("keys takes no operand, but got '{}'", request.words.front());
  write_keys(snapshot_for(request), request.view, write_output);
  return exit_done;
}

int run_schema(const Request& request) {
  if (request.words.empty()) fail<UsageError>("schema needs the text of one, or - to read one a line");
  const bool json = request.view.format == Format::Json;
  int status = exit_done;
  const auto answer = [&](std::string_view text, std::size_t line) {
    try {
      const Schema schema = parse_schema(text);
      write_output((json ? schema_json(schema) : schema.to_string()) + '\n');
    } catch (const SchemaError& error) {
      status = exit_refused;
      if (json) {
        write_output(schema_json(error) + '\n');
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

struct Command {
  std::string_view name;
  int (*run)(const Request&);  // The request's words are then the operands.
  bool takes_key = false;
};

constexpr auto commands = std::to_array<Command>({
    {.name = "list", .run = run_list, .takes_key = true},
    {.name = "table", .run = run_table, .takes_key = true},
    {.name = "keys", .run = run_keys},
    {.name = "schema", .run = run_schema},
});

/// `list`, whose first pattern may really be a misspelt command.
int run_unnamed(const Request& request) {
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

int run_command(Request request) {
  if (request.snapshot && !request.plugins.empty()) {
    fail<UsageError>("--plugin adds to the live registry, so it cannot go with --snapshot");
  }
  for (const Command& command : commands) {
    if (request.words.empty() || request.words.front() != command.name) continue;
    if (!command.takes_key && !request.keys.empty()) fail<UsageError>("{} takes no --key", command.name);
    request.words.erase(request.words.begin());
    return command.run(request);
  }
  return run_unnamed(request);
}

}  // namespace opyard::tools
