// Calls by name.

#include <algorithm>

#include "harness/catch.h"
#include "harness/tensors.h"

using namespace opyard;

namespace {

void echo(BoxedCall& boxed) { boxed.add_result(Value::of(Tag::Tuple, boxed.args()).to_string()); }
void own_name(BoxedCall& boxed) { boxed.add_result(boxed.op().name()); }

std::string text(const Value& value) { return value.to<std::string>(); }

}  // namespace

TEST_CASE("keywords and defaults fill in the arguments") {
  Library lib("t");
  lib.def(
      "f(int a, int[2] k=3, *, float b=1, str s='x', ScalarType t=long, Device d='meta', bool[] "
      "flags=[True]) -> str",
      echo);
  CHECK(text(call("t::f", {1})) == "(1, [3, 3], 1.0, \"x\", int64, meta, [True])");
  CHECK(text(call("t::f", {}, {{"s", "y"}, {"a", 2}, {"k", {4, 5}}})) ==
        "(2, [4, 5], 1.0, \"y\", int64, meta, [True])");
  CHECK(text(call("t::f", {1, 7}, {{"b", 2}, {"t", "float16"}, {"d", "cpu"}, {"flags", {}}})) ==
        "(1, [7, 7], 2.0, \"x\", float16, cpu, [])");

  CHECK_ERROR(ArgumentError, call("t::f"), "t::f", "'a' is missing", "Its schema: t::f(");
  CHECK_ERROR(ArgumentError, call("t::f", {1, 2, 3.0}), "at most 2 positional", "pass 'b' by name");
  CHECK_ERROR(ArgumentError, call("t::f", {1}, {{"a", 1}}), "'a' is given twice");
  CHECK_ERROR(ArgumentError, call("t::f", {1}, {{"flag", 1}}), "no argument 'flag'", "Did you mean flags?");
  CHECK_ERROR(ArgumentError, call("t::f", {1.5}), "'a' expects int, got float 1.5");
  CHECK_ERROR(ArgumentError, call("t::f", {1, {1, 2.5}}), "'k' expects int[2], got the list [1, 2.5]");
  CHECK_ERROR(ArgumentError, call("t::f", {1}, {{"t", "flaot32"}}), "argument 't'",
              "'flaot32' is not a dtype");
}

TEST_CASE("a default that opyard has no value for is an error when a call needs it") {
  Library lib("t");
  lib.def("f(ScalarType a=complex32, ScalarType b=262) -> str", echo);
  CHECK_ERROR(ArgumentError, call("t::f"), "argument 'a'", "complex32, is no ScalarType");
  CHECK_ERROR(ArgumentError, call("t::f", {"int8"}), "argument 'b'", "262");
  CHECK(text(call("t::f", {"int8", "bool"})) == "(int8, bool)");
}

TEST_CASE("lists in braces become what the schema asks for") {
  Library lib("t");
  lib.def("f(float[][] a, (int, str) b, Tensor?[] c) -> str", echo);
  CHECK(text(call("t::f", {{{1, 2.5}, {}}, {1, "a"}, {std::nullopt, counting({1})}})) ==
        "([[1.0, 2.5], []], (1, \"a\"), [None, Tensor(float32[1], cpu)])");
}

TEST_CASE("the exact overload wins, in whatever order they were defined") {
  std::vector<std::string> types{"Any", "Scalar", "Tensor", "float", "int"};
  do {
    Library lib("t");
    for (const std::string& type : types)
      lib.def(std::string("f.").append(type).append("(").append(type).append(" x) -> str"), own_name);
    REQUIRE(text(call("t::f", {1})) == "t::f.int");
    REQUIRE(text(call("t::f", {1.0})) == "t::f.float");
    REQUIRE(text(call("t::f", {true})) == "t::f.Scalar");
    REQUIRE(text(call("t::f", {counting({1})})) == "t::f.Tensor");
    REQUIRE(text(call("t::f", {"a"})) == "t::f.Any");
    REQUIRE(text(call("t::f.float", {1})) == "t::f.float");
  } while (std::ranges::next_permutation(types).found);
}

TEST_CASE("of overloads that fit equally well, the one with the least left to defaults wins") {
  Library lib("t");
  lib.def("f.longer(int x, int y=1, int z=1) -> str", own_name);
  lib.def("f.keyword(int x, *, int y=1) -> str", own_name);
  CHECK(call("t::f", {1}) == "t::f.keyword");
  lib.def("f.positional(int x, int y=1) -> str", own_name);
  CHECK(call("t::f", {1}) == "t::f.positional");
}

TEST_CASE("a tie is an error that lists the overloads, unless one has no overload name") {
  Library lib("t");
  lib.def("f.a(int x, float y) -> str", own_name);
  lib.def("f.b(float x, int y) -> str", own_name);
  lib.def("f.c(str x) -> str", own_name);
  CHECK(message_of<ArgumentError>([] { call("t::f", {1, 1}); }) ==
        "these arguments fit several overloads of t::f equally well. Name one of them:\n"
        "  t::f.a(int x, float y) -> str\n"
        "  t::f.b(float x, int y) -> str");
  CHECK_ERROR(ArgumentError, call("t::f", {1}), "no overload of t::f", "t::f.a: argument 'y' is missing",
              "t::f.c: argument 'x' expects str");

  lib.def("f(str x, int y=0) -> str", own_name);
  CHECK(text(call("t::f", {"x"})) == "t::f");
  CHECK(find_operator("t::f.default") == find_operator("t::f"));
  CHECK_ERROR(ArgumentError, call("t::f.default", {1, 1.0}), "t::f: argument 'x' expects str");
}

TEST_CASE("a misspelt operator gets the nearest names") {
  Library lib("aten");
  for (const char* name : {"add.Tensor", "add.Scalar", "relu", "linear"})
    lib.def(std::string(name) + "() -> ()");
  CHECK(message_of<LookupError>([] { find_operator("aten::rleu"); }) ==
        "there is no operator aten::rleu. Did you mean aten::relu?");
  CHECK_ERROR(LookupError, find_operator("aten::add"), "Did you mean aten::add.Scalar or aten::add.Tensor?");
  CHECK_ERROR(LookupError, call("aten::ad"), "Did you mean aten::add?");
  CHECK_ERROR(LookupError, call("linear"), "Did you mean aten::linear?");
  CHECK(message_of<LookupError>([] { call("far::from_everything"); }) ==
        "there is no operator far::from_everything.");
}

TEST_CASE("thousands of operators can all be found") {
  Library lib("t");
  for (int i = 0; i < 5000; ++i) lib.def("f" + std::to_string(i) + ".x() -> ()");
  int found = 0;
  for (int i = 0; i < 5000; ++i) found += static_cast<int>(find_overloads("t::f" + std::to_string(i)).size());
  CHECK(found == 5000);
}
