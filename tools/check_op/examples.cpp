#include "tools/check_op/examples.h"

#include <algorithm>
#include <cctype>
#include <set>

#include <opyard/detail/fail.h>
#include <opyard/detail/name_pattern.h>
#include <opyard/plugin/plugin.h>
#include <opyard/registry/snapshot.h>

#include "tools/call_op/invoke.h"
#include "tools/common/input.h"
#include "tools/common/program.h"

namespace opyard::tools {
namespace {

/// At the spaces that are outside brackets and quotes.
std::vector<std::string> split_into_words(const std::string& text) {
  std::vector<std::string> words(1);
  int depth = 0;
  bool is_quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '"' && (i == 0 || text[i - 1] != '\\')) is_quoted = !is_quoted;
    if (!is_quoted) depth += letter == '[' || letter == '{' ? 1 : letter == ']' || letter == '}' ? -1 : 0;
    if (depth == 0 && !is_quoted && std::isspace(static_cast<unsigned char>(letter)) != 0) {
      words.emplace_back();
    } else {
      words.back() += letter;
    }
  }
  std::erase(words, "");
  return words;
}

/// It may have several overloads, among which the arguments choose.
std::string only_operator(const CheckOptions& options) {
  std::set<std::string> plugins;
  for (const std::string& path : options.plugins) plugins.insert(load_plugin(path).name());
  std::set<std::string> overloads;
  std::set<std::string> names;
  for (const Snapshot::Operator& op : take_snapshot().operators) {
    const auto is_checked = [&](const Snapshot::Kernel& kernel) {
      return plugins.empty() || plugins.contains(kernel.owner);
    };
    const auto matches = [&](const std::string& pattern) {
      return detail::matches_pattern(pattern, op.name);
    };
    if (std::ranges::none_of(op.kernels, is_checked) ||
        (!options.ops.empty() && std::ranges::none_of(options.ops, matches)))
      continue;
    overloads.insert(op.name + (op.name.find('.') == std::string::npos ? ".default" : ""));
    names.insert(op.name.substr(0, op.name.find('.')));
  }
  if (names.size() != 1)
    detail::fail<Error>(
        "there are {} operators to check, so start it with the whole name of one, such as demo::axpy",
        names.size());
  return *(overloads.size() == 1 ? overloads : names).begin();
}

ExampleCall example_of(const Request& request) {
  const detail::BoundCall bound = bind_request(request, std::nullopt);
  return {std::string(bound.op.name()), {bound.args.begin(), bound.args.end()}};
}

}  // namespace

ExampleCall example_from_text(const std::string& text, const CheckOptions& options) {
  try {
    std::vector<std::string> words = split_into_words(text);
    const bool is_named =
        !words.empty() && (words[0].find("::") != std::string::npos || words[0].starts_with("torch.ops."));
    if (!is_named) words.insert(words.begin(), only_operator(options));
    return example_of(request_from_words(words));
  } catch (const Error& error) {
    detail::fail<UsageError>("--example {}: {}", text, error.what());
  }
}

std::vector<ExampleCall> examples_in_file(const std::string& path) {
  std::vector<ExampleCall> examples;
  for_each_line(path, [&](std::string_view line, std::size_t number) {
    try {
      examples.push_back(example_of(request_from_json(line)));
    } catch (const Error& error) {
      detail::fail<UsageError>("{}:{}: {}", path, number, error.what());
    }
  });
  if (examples.empty()) detail::fail<UsageError>("{} has no call", path);
  return examples;
}

}  // namespace opyard::tools
