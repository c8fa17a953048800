#include <utility>
#include <vector>

#include <opyard/base/error.h>
#include <opyard/schema/schema.h>

#include "harness/catch.h"

using opyard::parse_schema;
using opyard::SchemaError;

namespace {

std::string refusal_of(const std::string& text) {
  return message_of<SchemaError>([&] { parse_schema(text); });
}

/// 0 if the text parses.
std::size_t column_of(const std::string& text) {
  try {
    parse_schema(text);
  } catch (const SchemaError& error) {
    return error.column();
  }
  return 0;
}

std::string repeated(const std::string& text, int count) {
  std::string out;
  for (int i = 0; i < count; ++i) out += text;
  return out;
}

std::string numbered_ints(int count) {
  std::string out = "int a0";
  for (int i = 1; i < count; ++i) out += ", int a" + std::to_string(i);
  return out;
}

std::string with_type(const std::string& type) { return "f(" + type + " x) -> ()"; }

}  // namespace

TEST_CASE("an error quotes the schema, with a caret at the column") {
  CHECK(refusal_of("scale(Tensor x, flaot by) -> Tensor") ==
        "bad schema at column 17: unknown type 'flaot'. Did you mean float?\n"
        "  scale(Tensor x, flaot by) -> Tensor\n"
        "                  ^");
}

TEST_CASE("each fault is named, at its own column") {
  // The @ stands before the place of the fault.
  const std::vector<std::pair<std::string, std::string>> faults{
      {"@", "expected an operator's name, found the end"},
      {"a::b@::c() -> ()", "at most one namespace"},
      {"g.@default() -> ()", "reserved"},
      {"g.@__x() -> ()", "reserved"},
      {"g(int x)@", "expected '->'"},
      {"g(int x @-> int", "expected ',' or ')'"},
      {"g(int@) -> int", "the argument's name"},
      {"g(int x, @) -> int", "expected a type"},
      {"g(@tensor x) -> ()", "Did you mean Tensor?"},
      {"g(@double x) -> ()", "spells it 'float'"},
      {"g(@Optional[int] x) -> ()", "spells it 'T?'"},
      {"g(@Workspace x) -> ()", "dotted name"},
      {"g(@Dict(str) x) -> ()", "Dict takes 2 types, not 1"},
      {"g(@Dict(int[], int) x) -> ()", "key of a Dict"},
      {"g(@Union(int) x) -> ()", "at least 2 types"},
      {"g(Future @x) -> ()", "expected '('"},
      {"g(Tensor(@!) x) -> ()", "an alias set"},
      {"g(Tensor(a @x) -> ()", "close the alias mark"},
      {"g(int[@-1] x) -> ()", "list size"},
      {"g(int b, int a, int c, float @a) -> ()", "already an argument named 'a'"},
      {"g(int x=1, int @y) -> ()", "'y' has no default"},
      {"g(*, int x, @*) -> ()", "a second '*'"},
      {"g(...@, int x) -> ()", "')' after '...'"},
      {"g(int x=1, @...) -> ()", "cannot have defaults"},
      {"g(int[] x=[1, @2.5]) -> ()", "not a value of type int"},
      {"g(int x=@", "expected a value of type int"},
      {"g(str x='a@\\z') -> ()", "unknown escape"},
      {"g(str x=@'a) -> ()", "never closed"},
      {"g() -> (int x@=1)", "expected ',' or ')'"},
      {"g() -> int x @y", "expected the end of the schema"},
  };
  for (const auto& [marked, reason] : faults) {
    INFO(marked);
    const std::size_t offset = marked.find('@');
    const std::string text = std::string(marked).erase(offset, 1);
    CHECK(column_of(text) == offset + 1);
    check_mentions(refusal_of(text), {reason});
  }
}

TEST_CASE("columns count characters, not bytes") { CHECK(column_of("f(str s='é€😀', é) -> ()") == 16); }

TEST_CASE("control characters and invalid UTF-8 never reach a message") {
  CHECK(refusal_of(std::string("f(\n\033\377\0)", 7)) ==
        "bad schema at column 4: unexpected byte 0x1b\n"
        "  f( ??\?)\n"
        "     ^");
  CHECK_ERROR(SchemaError, parse_schema("f(int x='\033\302\233') -> ()"), "''??\?'' is not a value");
}

TEST_CASE("a long schema is quoted in a window around the fault") {
  const std::string message =
      refusal_of("f(" + numbered_ints(300) + ", " + repeated("z", 9000) + " x) -> ()");
  CHECK(message.size() < 400);
  const std::size_t quote = message.find("\n  ...");
  const std::size_t caret_line = message.rfind('\n');
  REQUIRE(quote != std::string::npos);
  CHECK(message.substr(quote + (message.size() - 1 - caret_line) - 2, 4) == ", zz");
  CHECK(message.substr(caret_line - 4, 4) == "z...");
}

TEST_CASE("a schema may be 64 KiB long") {
  std::string text = "f() -> ()";
  text.resize(65536, ' ');
  CHECK(parse_schema(text).name == "f");
  CHECK_ERROR(SchemaError, parse_schema(text + ' '), "65537 bytes", "limit of 64 KiB");
}

TEST_CASE("a schema may have 1,024 arguments, and as many results") {
  CHECK(parse_schema("f(" + numbered_ints(1024) + ") -> ()").arguments.size() == 1024);
  CHECK(parse_schema("f() -> (" + numbered_ints(1024) + ")").returns.size() == 1024);
  CHECK_ERROR(SchemaError, parse_schema("f(" + numbered_ints(1025) + ") -> ()"), "arguments",
              "limit of 1024");
  CHECK_ERROR(SchemaError, parse_schema("f() -> (" + numbered_ints(1025) + ")"), "results", "limit of 1024");
}

TEST_CASE("types may be nested 32 deep, by any means") {
  const auto nested = [](const std::string& open, int outer, int suffixes) {
    return with_type(repeated(open, outer) + "int" + repeated(")", outer) + repeated("[]", suffixes));
  };
  CHECK(column_of(nested("(", 32, 0)) == 0);
  CHECK(column_of(nested("(", 0, 32)) == 0);
  CHECK(column_of(nested("Dict(str, ", 16, 16)) == 0);
  CHECK_ERROR(SchemaError, parse_schema(nested("(", 33, 0)), "limit of 32");
  CHECK_ERROR(SchemaError, parse_schema(nested("(", 0, 33)), "limit of 32");
  CHECK_ERROR(SchemaError, parse_schema(nested("Dict(str, ", 16, 17)), "limit of 32");
  CHECK_ERROR(SchemaError, parse_schema(with_type("(int" + repeated("[]", 32) + ")")), "limit of 32");
  CHECK_ERROR(SchemaError, parse_schema(nested("(", 30000, 0)), "limit of 32");
}

TEST_CASE("a list's fixed size may be 1,024") {
  CHECK(parse_schema(with_type("int[1024]")).arguments.at(0).type.fixed_size == 1024);
  for (const std::string size : {"1025", "65538", "99999999999999999999999"}) {
    CHECK_ERROR(SchemaError, parse_schema(with_type("int[" + size + "]")), size, "limit of 1024");
  }
}
