#include "tools/call_op/request.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include <nlohmann/json.hpp>

#include <opyard/detail/characters.h>
#include <opyard/detail/fail.h>
#include <opyard/detail/suggest.h>
#include <opyard/registry/lookup.h>
#include <opyard/schema/schema.h>
#include <opyard/value/containers.h>

#include "support/json_reader.h"
#include "tools/call_op/json_value.h"
#include "tools/call_op/operator_name.h"
#include "tools/call_op/tensor_literal.h"

namespace opyard::tools {
namespace {

using detail::fail;
using nlohmann::json;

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

bool type_mentions(const Type& type, TypeKind kind) {
  return type.kind == kind ||
         std::ranges::any_of(type.elements, [&](const Type& part) { return type_mentions(part, kind); });
}

/// Whether some overload has a `kind` within the argument `keyword`, or with none, within the next
/// positional.
bool next_takes(const Request& request, std::string_view keyword, TypeKind kind) {
  return std::ranges::any_of(find_overloads(registry_name(request.op)), [&](Operator op) {
    const std::vector<Argument>& declared = op.schema().arguments;
    const std::size_t i = keyword.empty()
                              ? request.args.size()
                              : std::ranges::find(declared, keyword, &Argument::name) - declared.begin();
    return i < declared.size() && type_mentions(declared[i].type, kind);
  });
}

/// The items of `[a, b]`, which need not be JSON. None if the word is no such list.
std::vector<std::string> items_of_list(std::string_view word) {
  if (!word.starts_with('[') || !word.ends_with(']')) return {};
  std::vector<std::string> items(1);
  int depth = 0;
  for (const char c : word.substr(1, word.size() - 2)) {
    if (c == '[') ++depth;
    if (c == ']') --depth;
    if (depth < 0 || c == '"' || depth >= max_json_depth) return {};
    if (c == ',' && depth == 0) {
      items.emplace_back();
    } else if (c != ' ' || !items.back().empty()) {
      items.back() += c;
    }
  }
  for (std::string& item : items) item.erase(item.find_last_not_of(' ') + 1);
  return items;
}

Value value_from_word(const std::string& word, TensorWords& tensors,
                      const std::function<bool()>& wants_tensors) {
  // `[x.npy, float32[2,3]]`, which spares the quotes of JSON.
  if (const std::vector<std::string> items = items_of_list(word);
      std::ranges::any_of(items, is_tensor_word)) {
    detail::ContainerBuilder list(OPYARD_LIST, items.size());
    for (const std::string& item : items) list.add(value_from_word(item, tensors, wants_tensors));
    return list.finish();
  }
  const bool is_json =
      word.starts_with('{') || word.starts_with('"') || (word.starts_with('[') && word.ends_with(']'));
  if (!is_json && is_tensor_word(word) && wants_tensors()) return tensors.read(word);
  if (word == "true" || word == "True") return true;
  if (word == "false" || word == "False") return false;
  if (word == "null" || word == "None") return {};
  if (word.find_first_of(R"([{" )") != 0 && !is_number(word)) return word;

  const json parsed = parse_with_hint(word);
  return parsed.is_string() ? Value(parsed.get<std::string>())
                            : value_from_json(parsed, tensors, wants_tensors);
}

/// Adds the next positional argument, or with a `keyword` that one.
void add_argument(Request& request, std::optional<std::string_view> keyword,
                  const std::function<Value()>& read) {
  try {
    Value value = read();
    if (keyword) {
      request.kwargs.emplace_back(*keyword, std::move(value));
    } else {
      request.args.push_back(std::move(value));
    }
  } catch (const Error& error) {
    if (keyword) fail<Error>("argument '{}': {}", *keyword, error.what());
    fail<Error>("argument {}: {}", request.args.size() + 1, error.what());
  }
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
  constexpr std::string_view known[] = {"op", "args", "kwargs", "kernel"};
  for (const auto& member : call.items()) {
    if (std::ranges::find(known, member.key()) != std::end(known)) continue;
    const std::string hint = detail::did_you_mean(member.key(), std::span(known).subspan(1));
    if (!hint.empty()) fail<Error>(R"(a call has no "{}".{})", member.key(), hint);
    notes.push_back(member.key());
  }
  return notes;
}

/// Operators have arguments of these names too, so a member that is read here is no longer a note.
void read_gradient_members(json& call, Request& request) {
  const json& names = call["grad"];
  if (names.is_null()) return;
  for (const json& name : names) {
    if (names.is_object() || !name.is_string())
      fail<Error>(R"("grad" must be a list of argument names. An argument named grad goes in "kwargs")");
    request.gradients.push_back(name.get<std::string>());
  }
  const json& weights = call["grad_output"];
  if (!weights.is_null() && (!weights.is_array() || names.empty()))
    fail<Error>(R"("grad_output" must be a list of tensors, and needs a name in "grad")");
  for (const json& weight : weights)
    request.gradient_weights.push_back(weight.is_string() ? weight.get<std::string>() : weight.dump());
  std::erase(request.notes, "grad");
  std::erase(request.notes, "grad_output");
}

}  // namespace

Request request_from_words(std::span<const std::string> words, std::span<const std::string> other_names,
                           bool shapes_only) {
  Request request{.op = words.front(), .tensors = TensorWords(shapes_only)};
  for (const std::string& word : words.subspan(1)) {
    const std::string_view name = keyword_of(word, other_names);
    const auto wants_tensors = [&] {
      return next_takes(request, name, TypeKind::Tensor) || !next_takes(request, name, TypeKind::Str);
    };
    add_argument(request, name.empty() ? std::nullopt : std::optional(name), [&] {
      return value_from_word(name.empty() ? word : word.substr(name.size() + 1), request.tensors,
                             wants_tensors);
    });
  }
  return request;
}

Request request_from_json(std::string_view line, bool shapes_only) {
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

  if (const json& kernel = call["kernel"]; !kernel.is_null()) {
    if (!kernel.is_string()) fail<Error>(R"("kernel" must be the name of one)");
    request.kernel = kernel.get<std::string>();
  }

  if (const json& seed = call["seed"]; !seed.is_null()) {
    if (!seed.is_number_unsigned()) fail<Error>(R"("seed" must be an integer from 0 to 2^64 - 1)");
    request.seed = seed.get<std::uint64_t>();
  }
  read_gradient_members(call, request);

  request.tensors = TensorWords(shapes_only, request.seed);
  const auto add = [&](std::optional<std::string_view> keyword, const json& value) {
    const auto wants_tensors = [&] { return next_takes(request, keyword.value_or(""), TypeKind::Tensor); };
    add_argument(request, keyword, [&] { return value_from_json(value, request.tensors, wants_tensors); });
  };
  for (const json& arg : args) add(std::nullopt, arg);
  for (const auto& member : kwargs.items()) add(member.key(), member.value());
  return request;
}

Tensor tensor_from_word(const std::string& word, ScalarType dtype, TensorWords& tensors) {
  tensors.literal_dtype = dtype;
  const Value value = value_from_word(word, tensors, [] { return true; });
  return tensor_from_lists(bare_data(value).value_or(value), dtype);
}

}  // namespace opyard::tools
