#include <utility>
#include <vector>

#include <opyard/base/error.h>
#include <opyard/schema/schema.h>

#include "harness/catch.h"

using opyard::parse_schema;
using opyard::Schema;
using opyard::Type;
using opyard::TypeKind;

namespace {

Type type_of(const std::string& text) { return parse_schema("f(" + text + " x) -> ()").arguments.at(0).type; }

}  // namespace

TEST_CASE("a schema has a name, arguments and results") {
  const Schema schema =
      parse_schema("aten::add.out(Tensor self, *, Scalar alpha=1, Tensor(a!) out) -> Tensor(a!)");
  CHECK(schema.name == "aten::add.out");
  REQUIRE(schema.arguments.size() == 3);
  CHECK(schema.arguments[0].name == "self");
  CHECK_FALSE(schema.arguments[0].keyword_only);
  CHECK_FALSE(schema.arguments[0].default_value);
  CHECK(schema.arguments[1].keyword_only);
  CHECK(schema.arguments[1].default_value);
  CHECK(schema.arguments[2].keyword_only);
  REQUIRE(schema.returns.size() == 1);
  CHECK(schema.returns[0].name.empty());
  CHECK(schema.returns[0].type == schema.arguments[2].type);
}

TEST_CASE("blanks and comments between tokens mean nothing") {
  CHECK(parse_schema(" ns :: f . o (\n\tTensor ( a ! ) [ ] x , # why\r\n int y = - 1 )->( ) # end") ==
        parse_schema("ns::f.o(Tensor(a!)[] x, int y=-1) -> ()"));
}

TEST_CASE("each type name has its kind, and keeps its spelling") {
  const std::vector<std::pair<TypeKind, std::vector<std::string>>> kinds{
      {TypeKind::None, {"None", "NoneType"}},
      {TypeKind::Bool, {"bool", "SymBool"}},
      {TypeKind::Int, {"int", "SymInt", "DeviceIndex", "QScheme", "ConstQuantizerPtr"}},
      {TypeKind::Float, {"float", "SymFloat"}},
      {TypeKind::Scalar, {"Scalar", "number"}},
      {TypeKind::Str, {"str", "Dimname"}},
      {TypeKind::Tensor, {"Tensor"}},
      {TypeKind::ScalarType, {"ScalarType"}},
      {TypeKind::Layout, {"Layout"}},
      {TypeKind::MemoryFormat, {"MemoryFormat"}},
      {TypeKind::Device, {"Device"}},
      {TypeKind::Object,
       {"Generator", "Storage", "Stream", "complex", "Capsule", "AnyEnumType", "Future(t)", "a.b.C"}},
      {TypeKind::Any, {"Any", "AnyListType", "t", "t1", "tVal"}},
      {TypeKind::Optional, {"int?", "int[2]?", "(int, int)?"}},
      {TypeKind::List, {"int[]", "bool[3]", "Tensor?[]", "str[][]"}},
      {TypeKind::Tuple, {"()", "(int)", "(int, (str, Tensor[]))"}},
      {TypeKind::Dict, {"Dict(str, Tensor[])"}},
      {TypeKind::Union, {"Union(int, str, NoneType)"}},
  };
  for (const auto& [kind, spellings] : kinds) {
    for (const std::string& spelling : spellings) {
      INFO(spelling);
      CHECK(type_of(spelling).kind == kind);
      CHECK(type_of(spelling).spelling() == spelling);
    }
  }
}

TEST_CASE("suffixes wrap a type from the inside out") {
  const Type type = type_of("Tensor?[3]");
  CHECK(type.kind == TypeKind::List);
  CHECK(type.fixed_size == 3);
  CHECK(type.name.empty());
  CHECK(type.elements.at(0).kind == TypeKind::Optional);
  CHECK(type.elements.at(0).elements.at(0).name == "Tensor");
  CHECK(type_of("int??") == type_of("int?"));
}

TEST_CASE("an alias mark belongs to the type that it follows") {
  const Type items = type_of("Tensor(a!)[]");
  CHECK_FALSE(items.marked_written);
  CHECK(items.writes());
  CHECK(items.elements.at(0).alias == "a");
  CHECK(items.spelling() == "Tensor[]");

  const Type list = type_of("Tensor[](b!)");
  CHECK(list.marked_written);
  CHECK(list.alias == "b");
  CHECK_FALSE(list.elements.at(0).writes());

  CHECK(type_of("Tensor(a|b!->*)").alias == "a|b -> *");
  CHECK(type_of("Tensor(a|b!->*)").marked_written);
  CHECK(type_of("Tensor!").alias.empty());
  CHECK(type_of("Dict(str, (int, Tensor!))").writes());
  CHECK_FALSE(type_of("Tensor(*)").writes());
}

TEST_CASE("a list with no default may follow a default") {
  CHECK(parse_schema("f(int a=1, int[] b, int[2] c, Tensor?[] d, int e=2) -> ()").arguments.size() == 5);
  CHECK_THROWS_AS(parse_schema("f(int a=1, int[]? b) -> ()"), opyard::SchemaError);
  CHECK_THROWS_AS(parse_schema("f(int a=1, int[] b, int c) -> ()"), opyard::SchemaError);
}

TEST_CASE("there may be no result, one or several") {
  CHECK(parse_schema("f() -> ()").returns.empty());
  CHECK(parse_schema("f() -> void").returns.empty());
  CHECK(parse_schema("f() -> None").returns.at(0).type.kind == TypeKind::None);
  CHECK(parse_schema("f() -> Tensor out") == parse_schema("f() -> (Tensor out)"));
  CHECK(parse_schema("f() -> (Tensor values, Tensor indices)").returns.at(1).name == "indices");
  const Schema tuple = parse_schema("f() -> ((int, int))");
  REQUIRE(tuple.returns.size() == 1);
  CHECK(tuple.returns[0].type.kind == TypeKind::Tuple);
}

TEST_CASE("arguments and results may end in an ellipsis") {
  const Schema both = parse_schema("f(str format, ...) -> ...");
  CHECK(both.variadic_arguments);
  CHECK(both.variadic_returns);
  CHECK(both.arguments.size() == 1);
  CHECK(both.returns.empty());

  const Schema results = parse_schema("f() -> (int, ...)");
  CHECK_FALSE(results.variadic_arguments);
  CHECK(results.variadic_returns);
  CHECK(results.returns.size() == 1);
}

TEST_CASE("a parsed schema holds no spare capacity") {
  const Schema schema =
      parse_schema("f((int, int, int) a, int[] b=[1, 2, 3], *, str c=',') -> (int, (int, int), int)");
  CHECK(schema.arguments.capacity() == 3);
  CHECK(schema.returns.capacity() == 3);
  CHECK(schema.arguments.at(0).type.elements.capacity() == 3);
  const auto& list = schema.arguments.at(1).default_value;
  CHECK((list && list->items.capacity() == 3));
}

TEST_CASE("an operator's name is told from other text") {
  for (const char* name : {"f", "ns::f", "f.out", "_ns::__and__.Tensor_1"}) {
    INFO(name);
    CHECK(opyard::detail::is_operator_name(name));
  }
  for (const char* name :
       {"", "::f", "ns::", "a::b::c", "f.", "f.a.b", "a.b::f", "1f", "f ", "f.default", "f.__x", "f()"}) {
    INFO(name);
    CHECK_FALSE(opyard::detail::is_operator_name(name));
  }
}
