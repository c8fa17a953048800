#include "tools/call_op/request.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include <nlohmann/json.hpp>

#include <opyard/detail/characters.h>
#include <opyard/detail/fail.h>
#include <opyard/detail/suggest.h>
#include <opyard/value/containers.h>

#include "support/json_reader.h"
#include "support/npy.h"
#include "tools/call_op/json_value.h"
#include "tools/common/input.h"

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

/// Whether there is a number such as `1.` or `.5`.
bool has_bare_point(std::string_view text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '.') continue;
    const bool digit_before = i > 0 && detail::is_digit(text[i - 1]);
    if (digit_before != (i + 1 < text.size() && detail::is_digit(text[i + 1]))) return true;
  }
  return false;
}

/// Advice on the spellings that Python has and JSON lacks, or nothing.
std::string_view spelling_hint(std::string_view text) {
  const auto mentions = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](auto word) { return text.find(word) != std::string_view::npos; });
  };
  if (mentions({"NaN", "Infinity", "nan", "inf"}))
    return R"(Write non-finite floats in quotes: "nan", "inf", "-inf".)";
  if (mentions({"True", "False", "None"})) return "Inside JSON, write true, false and null.";
  return has_bare_point(text) ? "Write a digit on each side of the point: 1.0, 0.5." : "";
}

json parse_with_hint(std::string_view text) {
  try {
    return parse_json(text);
  } catch (const Error& error) {
    const std::string_view hint = spelling_hint(text);
    if (hint.empty()) throw;
    fail<Error>("{}. {}", error.what(), hint);
  }
}

/// Also in the spellings that JSON refuses, such as `.5`, which deserve a hint rather than to be strings.
bool is_number(const std::string& word) {
  char* end = nullptr;
  std::strtod(word.c_str(), &end);
  return word.find_first_of("-+.0123456789") == 0 && word != "-inf" && *end == '\0';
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
  if (word.find_first_of(R"([{" )") != 0 && !is_number(word)) return word;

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
std::string_view keyword_of(std::string_view word, std::span<const std::string> other_names) {
  for (const std::string& other : other_names) {
    if (word.starts_with(other + '=')) return other;
  }
  const std::string_view name = word.substr(0, word.find('='));
  const bool is_name = std::ranges::all_of(name, [](unsigned char c) { return c == '_' || std::isalnum(c); });
  return is_name && name.size() < word.size() ? name : std::string_view();
}

/// Other members are passed over, so that a line can carry notes. A misspelt "kwargs" must not be one of
/// them.
std::vector<std::string> notes_of(const json& call) {
  std::vector<std::string> notes;
  constexpr std::string_view known[] = {"op", "args", "kwargs"};
  for (const auto& member : call.items()) {
    if (std::ranges::find(known, member.key()) != std::end(known)) continue;
    const std::string hint = detail::did_you_mean(member.key(), std::span(known).subspan(1));
    if (!hint.empty()) fail<Error>(R"(a call has no "{}".{})", member.key(), hint);
    notes.push_back(member.key());
  }
  return notes;
}

}  // namespace

Request request_from_words(std::span<const std::string> words, std::span<const std::string> other_names) {
  Request request{.op = words.front()};
  for (const std::string& word : words.subspan(1)) {
    const std::string_view name = keyword_of(word, other_names);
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
  Request request{.op = call["op"].get<std::string>(), .notes = notes_of(call)};
  // A member that is absent reads as null, which has no items.
  const json& args = call["args"];
  const json& kwargs = call["kwargs"];
  if (!args.is_array() && !args.is_null()) fail<Error>(R"("args" must be a list)");
  if (!kwargs.is_object() && !kwargs.is_null()) fail<Error>(R"("kwargs" must be an object)");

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
