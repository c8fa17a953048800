// schema    = [word '::'] word ['.' word] '(' [argument (',' argument)*] ')' '->' results
// argument  = type word ['=' default] | '*' | '...'
// results   = result | '(' [result (',' result)*] ')' | 'void'
// result    = type [word] | '...'

#include <algorithm>

#include <opyard/detail/characters.h>
#include <opyard/schema/schema.h>

#include "core/schema/default_parser.h"
#include "core/schema/limits.h"
#include "core/schema/tokenizer.h"
#include "core/schema/type_parser.h"

namespace opyard {
namespace detail {
namespace {

// Python reaches an overload as an attribute, and the one with no name as `.default`.
bool is_reserved_overload(std::string_view overload) {
  return overload == "default" || overload.starts_with("__");
}

bool is_word(std::string_view text) {
  return !text.empty() && starts_word(text.front()) && std::ranges::all_of(text, continues_word);
}

/// A guess at the length of the list that `text` holds. It is usually exact, which saves all reallocation.
std::size_t guess_length(std::string_view text) {
  std::size_t length = 1;
  for (const char c : text) {
    if (c == ',') ++length;
    if (c == '*' && length > 1) --length;
  }
  return std::min(length, max_arguments);
}

class SchemaParser {
 public:
  explicit SchemaParser(std::string_view text) : tokens_(text) {}

  Schema parse() && {
    parse_name();
    parse_arguments();
    tokens_.expect("->", "'->' and the results (write '-> ()' for none)");
    parse_results();
    if (tokens_.peek().kind != Token::Kind::End) tokens_.fail_expected("the end of the schema");
    check_names_differ();
    return std::move(schema_);
  }

 private:
  void parse_name() {
    std::string& name = schema_.name;
    name = tokens_.expect_word("an operator's name");
    if (tokens_.accept("::")) name.append("::").append(tokens_.expect_word("an operator's name after '::'"));
    if (tokens_.at("::")) tokens_.fail(tokens_.peek().text, "an operator has at most one namespace");
    if (tokens_.accept(".")) {
      const std::string_view overload = tokens_.expect_word("an overload's name after '.'");
      if (is_reserved_overload(overload)) {
        tokens_.fail(overload, "the overload name '{}' is reserved. Choose another, or leave it out.",
                     abridged(overload));
      }
      name.append(".").append(overload);
    }
    name.shrink_to_fit();
  }

  void parse_arguments() {
    tokens_.expect("(", "'(' and the arguments");
    if (tokens_.accept(")")) return;
    const std::size_t guess = guess_length(tokens_.rest().substr(0, tokens_.rest().rfind("->")));
    schema_.arguments.reserve(guess);
    names_.reserve(guess);
    for (bool more = true; more; more = !schema_.variadic_arguments && tokens_.accept(",")) {
      const std::string_view first = tokens_.peek().text;
      if (tokens_.accept("*")) {
        if (keyword_only_) tokens_.fail(first, "a second '*': the arguments are already keyword-only");
        keyword_only_ = true;
      } else if (tokens_.accept("...")) {
        if (seen_default_) tokens_.fail(first, "a schema with '...' cannot have defaults");
        schema_.variadic_arguments = true;
      } else {
        parse_argument();
      }
    }
    tokens_.expect(")", schema_.variadic_arguments ? "')' after '...'" : "',' or ')'");
    schema_.arguments.shrink_to_fit();
  }

  void parse_argument() {
    Argument& argument = start_entry(schema_.arguments, "arguments");
    const std::string_view name = tokens_.expect_word("the argument's name");
    names_.push_back(name);
    argument.name = std::string(name);  // Assigning the view would round the capacity up.
    argument.keyword_only = keyword_only_;
    if (tokens_.accept("=")) {
      argument.default_value = std::make_shared<Literal>(parse_default(tokens_, argument.type));
      seen_default_ = true;
    } else if (seen_default_ && !keyword_only_ && argument.type.kind != TypeKind::List) {
      // PyTorch exempts lists, and published schemas rely on that.
      tokens_.fail(name,
                   "'{}' has no default, but follows an argument that has. Give it one, or put '*' first.",
                   abridged(name));
    }
  }

  void parse_results() {
    if (tokens_.accept("void")) return;
    if (!tokens_.accept("(")) {
      parse_result();
      return;
    }
    if (tokens_.accept(")")) return;
    schema_.returns.reserve(guess_length(tokens_.rest()));
    for (bool more = true; more; more = !schema_.variadic_returns && tokens_.accept(",")) parse_result();
    tokens_.expect(")", schema_.variadic_returns ? "')' after '...'" : "',' or ')'");
    schema_.returns.shrink_to_fit();
  }

  void parse_result() {
    schema_.variadic_returns = tokens_.accept("...");
    if (schema_.variadic_returns) return;
    Argument& result = start_entry(schema_.returns, "results");
    if (tokens_.peek().kind == Token::Kind::Word) result.name = std::string(tokens_.take().text);
  }

  /// Adds an argument or a result, and reads its type.
  Argument& start_entry(std::vector<Argument>& list, std::string_view plural) {
    if (list.size() == max_arguments) {
      tokens_.fail(tokens_.peek().text, "more {} than the limit of {}", plural, max_arguments);
    }
    Argument& entry = list.emplace_back();
    parse_type(tokens_, entry.type);
    return entry;
  }

  void check_names_differ() {
    // Equal names are ordered by position, so that the error points at the repeat.
    std::ranges::sort(names_, [](std::string_view a, std::string_view b) {
      if (a.size() != b.size()) return a.size() < b.size();
      const int order = a.compare(b);
      return order != 0 ? order < 0 : a.data() < b.data();
    });
    if (const auto first = std::ranges::adjacent_find(names_); first != names_.end()) {
      tokens_.fail(first[1], "there is already an argument named '{}'", abridged(*first));
    }
  }

  Tokenizer tokens_;
  Schema schema_;
  std::vector<std::string_view> names_;  // Of the arguments, within the text.
  bool keyword_only_ = false;
  bool seen_default_ = false;
};

}  // namespace

bool is_operator_name(std::string_view name) {
  if (const std::size_t colons = name.find("::"); colons != std::string_view::npos) {
    if (!is_word(name.substr(0, colons))) return false;
    name.remove_prefix(colons + 2);
  }
  const std::size_t dot = name.find('.');
  if (dot == std::string_view::npos) return is_word(name);
  const std::string_view overload = name.substr(dot + 1);
  return is_word(name.substr(0, dot)) && is_word(overload) && !is_reserved_overload(overload);
}

}  // namespace detail

Schema parse_schema(std::string_view text) {
  if (const std::size_t size = text.size(); size > detail::max_schema_bytes) {
    detail::throw_syntax_error(text, detail::max_schema_bytes, "its {} bytes are over the limit of 64 KiB",
                               fmt::make_format_args(size));
  }
  return detail::SchemaParser(text).parse();
}

}  // namespace opyard
