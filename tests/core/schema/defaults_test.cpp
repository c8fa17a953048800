#include <cstdint>
#include <limits>
#include <utility>

#include <opyard/base/error.h>
#include <opyard/schema/schema.h>

#include "harness/catch.h"

using opyard::Literal;
using opyard::SchemaError;
using Kind = Literal::Kind;

namespace {

Literal default_of(const std::string& argument) {
  const auto value = opyard::parse_schema("f(" + argument + ") -> ()").arguments.at(0).default_value;
  REQUIRE(value);
  return *value;
}

Literal boolean(bool value) { return {.kind = Kind::Bool, .integer = value ? 1 : 0}; }
Literal integer(std::int64_t value) { return {.kind = Kind::Int, .integer = value}; }
Literal real(double value) { return {.kind = Kind::Float, .real = value}; }
Literal text(std::string value) { return {.kind = Kind::Str, .text = std::move(value)}; }
Literal list(std::vector<Literal> items) { return {.kind = Kind::List, .items = std::move(items)}; }

}  // namespace

TEST_CASE("a number is converted to its argument's type") {
  CHECK(default_of("int x=-3") == integer(-3));
  CHECK(default_of("int x=-9223372036854775808") == integer(std::numeric_limits<std::int64_t>::min()));
  CHECK(default_of("int x=9223372036854775807") == integer(std::numeric_limits<std::int64_t>::max()));
  CHECK(default_of("float x=1") == real(1));
  CHECK(default_of("float? x=.5") == real(0.5));
  CHECK(default_of("float x=-1E+2") == real(-100));
  CHECK(default_of("float x=-inf") == real(-std::numeric_limits<double>::infinity()));
  CHECK(default_of("bool x=True") == boolean(true));
  CHECK(default_of("bool x=0") == boolean(false));
}

TEST_CASE("a Scalar, Any or Union default has the kind that it is written in") {
  CHECK(default_of("Scalar x=1") == integer(1));
  CHECK(default_of("Scalar x=1.") == real(1));
  CHECK(default_of("Scalar x=True") == boolean(true));
  CHECK(default_of("Any x='a'") == text("a"));
  CHECK(default_of("Union(int, str) x=2") == integer(2));
  CHECK(default_of("Union(int, NoneType) x=None") == Literal{});
}

TEST_CASE("literals are equal by value") {
  CHECK(default_of("float x=nan") == default_of("float x=nan"));
  CHECK(default_of("float x=nan") != default_of("float x=0"));
  CHECK(default_of("float x=-0.0") != default_of("float x=0.0"));
  CHECK(default_of("Scalar x=1") != default_of("Scalar x=1.0"));
  CHECK(default_of("ScalarType x=long") == default_of("ScalarType x=4"));
}

TEST_CASE("one value fills a list of fixed size") {
  CHECK(default_of("int[2] x=3") == list({integer(3), integer(3)}));
  CHECK(default_of("float[2]? x=1") == list({real(1), real(1)}));
  CHECK(default_of("int[2]? x=None") == Literal{});
  CHECK(default_of("int[2] x=[]") == list({}));
  CHECK(default_of("int[1] x=[-2, -1]") == list({integer(-2), integer(-1)}));
}

TEST_CASE("lists and tuples nest as their types do") {
  CHECK(default_of("int?[][] x=[[1, None], []]") == list({list({integer(1), {}}), list({})}));
  CHECK(default_of("(float, str) x=(1, 'a')") == list({real(1), text("a")}));
  CHECK(default_of("Tensor[] x=[]") == list({}));
}

TEST_CASE("an enum's name stands for PyTorch's code, and its spelling is kept") {
  CHECK(default_of("ScalarType x=uint8") == integer(0));
  CHECK(default_of("ScalarType? x=long") == integer(4));
  CHECK(default_of("ScalarType x=float") == integer(6));
  CHECK(default_of("ScalarType x=bool") == integer(11));
  CHECK(default_of("ScalarType x=bfloat16") == integer(15));
  CHECK(default_of("Layout x=strided") == integer(0));
  CHECK(default_of("MemoryFormat x=channels_last_3d") == integer(3));
  CHECK(default_of("int x=Mean") == integer(1));
  CHECK(default_of("int x=Mean").text == "Mean");
  CHECK(default_of("int x=1").text.empty());
}

TEST_CASE("a hexadecimal default is read as PyTorch reads it") {
  CHECK(default_of("int x=0x1F") == integer(0));
  CHECK(default_of("int x=0x1F").text == "0x1F");
  CHECK(default_of("Scalar x=-0x10").text == "-0x10");
  CHECK(default_of("float x=0x10") == real(16));
}

TEST_CASE("strings have Python's quotes and escapes") {
  CHECK(default_of(R"(str x="a, ) -> 'é' # b")") == text("a, ) -> 'é' # b"));
  CHECK(default_of(R"(str x='\\\'\"\a\b\f\n\t\v')") == text("\\'\"\a\b\f\n\t\v"));
  CHECK(default_of(R"(str x="\101\000\377")") == text(std::string("A\0\377", 3)));
  CHECK(default_of("str x='''a'b\nc\\\nd'''") == text("a'b\ncd"));
  CHECK(default_of("Device x='cuda:1'") == text("cuda:1"));
}

TEST_CASE("a default that is no value of its type is refused") {
  CHECK_ERROR(SchemaError, default_of("int x=1.5"), "'1.5' is not a value of type int");
  CHECK_ERROR(SchemaError, default_of("int x=True"), "'True' is not a value of type int");
  CHECK_ERROR(SchemaError, default_of("Tensor x=None"), "Declare the type as 'Tensor?'");
  CHECK_ERROR(SchemaError, default_of("int[2] x=None"), "Declare the type as 'int[2]?'");
  CHECK_ERROR(SchemaError, default_of("bool x=true"), "Did you mean True?");
  CHECK_ERROR(SchemaError, default_of("bool x=2"), "type bool");
  CHECK_ERROR(SchemaError, default_of("str x=1"), "type str");
  CHECK_ERROR(SchemaError, default_of("int[] x=1"), "type int[]");
  CHECK_ERROR(SchemaError, default_of("int[2][2] x=1"), "type int[2][2]");
  CHECK_ERROR(SchemaError, default_of("int[] x=[[1]]"), "'[' is not a value of type int");
  CHECK_ERROR(SchemaError, default_of("(int, int) x=(1)"), "the rest of the tuple");
  CHECK_ERROR(SchemaError, default_of("Union(int, str) x=1.5"), "type Union(int, str)");
  CHECK_ERROR(SchemaError, default_of("Union(int, str)[] x=[1]"), "takes no default");
  CHECK_ERROR(SchemaError, default_of("ScalarType x=flaot32"), "Did you mean float32?");
  CHECK_ERROR(SchemaError, default_of("Layout x=float32"), "type Layout");
  CHECK_ERROR(SchemaError, default_of("Device x='cuda:'"), "is not a device");
}

TEST_CASE("a malformed number or string is refused") {
  CHECK_ERROR(SchemaError, default_of("float x=1.0f"), "'1.0f' is not a number");
  CHECK_ERROR(SchemaError, default_of("int x=0x"), "'0x' is not a number");
  CHECK_ERROR(SchemaError, default_of("Scalar x=1j"), "complex defaults");
  CHECK_ERROR(SchemaError, default_of("int x=9223372036854775808"), "does not fit in 64 bits");
  CHECK_ERROR(SchemaError, default_of("int x=-9223372036854775809"), "does not fit in 64 bits");
  CHECK_ERROR(SchemaError, default_of("float x=1e999"), "does not fit in 64 bits");
  CHECK_ERROR(SchemaError, default_of(R"(str x="\q")"), "unknown escape");
  CHECK_ERROR(SchemaError, default_of(R"(str x="\400")"), "unknown escape");
  CHECK_ERROR(SchemaError, default_of("str x='a\nb'"), "never closed");
}
