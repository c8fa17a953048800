#include "tools/call_op/request.h"

#include <algorithm>
#include <cctype>

#include <nlohmann/json.hpp>

#include <opyard/base/suggest.h>
#include <opyard/value/containers.h>

#include "core/base/fail.h"
#include "tools/call_op/json_value.h"
#include "tools/call_op/npy.h"
#include "tools/common/input.h"
#include "tools/common/json_reader.h"

namespace opyard::tools {
namespace {

using detail::fail;
using nlohmann::json;

/// Puts `subject` before the message of any Error that `read` throws.
template <class Read>
Value reading(std::string_view subject, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    fail<Error>("{}: {}", subject, error.what());
  }
}

std::string positional_name(const Request& request) {
  return fmt::format("argument {}", request.args.size() + 1);
}
std::string keyword_name(std::string_view name) { return fmt::format("argument '{}'", name); }

/// Python writes NaN and Infinity into JSON, and people type nan and inf, though JSON has none of them.
json parse_with_hint(std::string_view text) {
  try {
    return parse_json(text);
  } catch (const Error& error) {
    for (const std::string_view word : {"NaN", "Infinity", "nan", "inf"}) {
      if (text.find(word) == std::string_view::npos) continue;
      fail<Error>(R"({}. Write non-finite floats in quotes: "nan", "inf", "-inf".)", error.what());
    }
    throw;
  }
}

bool names_npy(std::string_view word) { return word.ends_with(".npy"); }

Value read_npy(const std::string& path) {
  const std::string file = read_file(path);
  return reading(path, [&] { return decode_npy(file); });
}

Value value_from_word(const std::string& word) {
  if (names_npy(word)) return read_npy(word);
  if (word == "true" || word == "True") return true;
  if (word == "false" || word == "False") return false;
  if (word == "null" || word == "None") return {};
  if (word.find_first_of(R"([{"-+.0123456789 )") != 0 || word == "-inf") return word;

  const json parsed = parse_with_hint(word);
  const auto is_file = [](const json& item) {
    return item.is_string() && names_npy(item.get<std::string>());
  };
  if (!parsed.is_array()) return value_from_json(parsed);
  detail::ContainerBuilder list(OPYARD_LIST, parsed.size());
  for (const json& item : parsed)
    list.add(is_file(item) ? read_npy(item.get<std::string>()) : value_from_json(item));
  return list.finish();
}

/// The NAME of `NAME=ARG`, or nothing.
std::string_view keyword_of(std::string_view word) {
  const std::string_view name = word.substr(0, word.find('='));
  const bool is_name = std::ranges::all_of(name, [](unsigned char c) { return c == '_' || std::isalnum(c); });
  return is_name && name.size() < word.size() ? name : std::string_view();
}

/// Other members are passed over, so that a line can carry notes. A misspelt "kwargs" must not be one of
/// them.
void check_members(const json& call) {
  constexpr std::string_view known[] = {"op", "args", "kwargs"};
  for (const auto& member : call.items()) {
    if (std::ranges::find(known, member.key()) != std::end(known)) continue;
    const std::string hint = detail::did_you_mean(member.key(), std::span(known).subspan(1));
    if (!hint.empty()) fail<Error>(R"(a call has no "{}".{})", member.key(), hint);
  }
}

}  // namespace

Request request_from_words(std::span<const std::string> words) {
  Request request{.op = words.front()};
  for (const std::string& word : words.subspan(1)) {
    const std::string_view name = keyword_of(word);
    if (name.empty()) {
      request.args.push_back(reading(positional_name(request), [&] { return value_from_word(word); }));
    } else {
      const std::string text = word.substr(name.size() + 1);
      request.kwargs.emplace_back(name, reading(keyword_name(name), [&] { return value_from_word(text); }));
    }
  }
  return request;
}

Request request_from_json(std::string_view line) {
  json call = parse_with_hint(line);
  if (!call.is_object() || !call["op"].is_string()) {
    fail<Error>(R"(a call is an object with an "op", such as {{"op": "aten::relu", "args": [[1, -2]]}})");
  }
  check_members(call);
  // A member that is absent reads as null, which has no items.
  const json& args = call["args"];
  const json& kwargs = call["kwargs"];
  if (!args.is_array() && !args.is_null()) fail<Error>(R"("args" must be a list)");
  if (!kwargs.is_object() && !kwargs.is_null()) fail<Error>(R"("kwargs" must be an object)");

  Request request{.op = call["op"].get<std::string>()};
  for (const json& arg : args) {
    request.args.push_back(reading(positional_name(request), [&] { return value_from_json(arg); }));
  }
  for (const auto& member : kwargs.items()) {
    request.kwargs.emplace_back(
        member.key(), reading(keyword_name(member.key()), [&] { return value_from_json(member.value()); }));
  }
  return request;
}

}  // namespace opyard::tools
