// Calling and listing operators by name, from C.

#include "core/plugin/c_api/relay.h"
#include "harness/catch.h"

using namespace opyard;
using std::int64_t;
using Names = std::vector<std::string>;

namespace {

opyard_value integer(int64_t number) { return opyard_box_integer(OPYARD_INT, number); }

Library operators() {
  Library library("named");
  library.def("scale.int(int x, *, int by=2) -> int", [](int64_t x, int64_t by) { return x * by; });
  library.def("scale.float(float x, *, float by=2.0) -> float", [](double x, double by) { return x * by; });
  library.def("scaled(ScalarType dtype) -> (int, bool)",
              [](ScalarType dtype) { return std::tuple(static_cast<int64_t>(element_size(dtype)), true); });
  library.def("nothing() -> ()", [] {});
  return library;
}

Value call_from_c(const char* name, const std::vector<opyard_value>& args,
                  const std::vector<opyard_keyword>& keywords = {}) {
  opyard_value result = integer(-1);
  REQUIRE(c_host().call_by_name(name, args.data(), args.size(), keywords.data(), keywords.size(), &result) ==
          OPYARD_OK);
  return detail::adopt_value(result);
}

Names listed(const char* scope) {
  opyard_value names{};
  REQUIRE(c_host().list_operators(scope, &names) == OPYARD_OK);
  return detail::adopt_value(names).to<Names>();
}

}  // namespace

TEST_CASE("a call by name from C chooses an overload, and takes keywords") {
  const Library library = operators();
  CHECK(call_from_c("named::scale", {integer(3)}).to<int64_t>() == 6);
  CHECK(call_from_c("named::scale", {}, {{"by", integer(5)}, {"x", integer(3)}}).to<int64_t>() == 15);
  CHECK(call_from_c("named::scale", {integer(3)}, {{"by", opyard_box_float(0.5)}}).to<double>() == 1.5);
  CHECK(call_from_c("named::scale.float", {integer(3)}).to<double>() == 6);
}

TEST_CASE("a call by name from C gives None for no result, and a tuple for several") {
  const Library library = operators();
  CHECK(call_from_c("named::nothing", {}).is_none());
  const Value pair = call_from_c("named::scaled", {opyard_box_array(OPYARD_STR, "int16", 5)});
  CHECK(pair.tag() == Tag::Tuple);
  CHECK(pair == Value(std::tuple(int64_t{2}, true)));
}

TEST_CASE("a call by name from C that is refused writes no result") {
  const Library library = operators();
  const auto call = c_host().call_by_name;
  const char* name = "named::scale.int";
  const opyard_value one = integer(1);
  const opyard_value garbage = {OPYARD_TENSOR};
  const opyard_keyword keywords[] = {{"bye", one}, {nullptr, one}, {"by", garbage}};
  opyard_value result = integer(-1);
  const opyard_status refused = OPYARD_ARGUMENT_ERROR;
  CHECK_STATUS(OPYARD_LOOKUP_ERROR, call("named::scal", &one, 1, nullptr, 0, &result), "named::scale");
  CHECK_STATUS(refused, call("named::scale", nullptr, 0, nullptr, 0, &result), "no overload",
               "'x' is missing");
  CHECK_STATUS(refused, call(name, &one, 1, &keywords[0], 1, &result), "no argument 'bye'");
  CHECK_STATUS(refused, call(name, &one, 1, &keywords[1], 1, &result), "'keywords[i].name' is null");
  CHECK_STATUS(refused, call(name, &one, 1, &keywords[2], 1, &result), "a null tensor for argument 'by'");
  CHECK_STATUS(refused, call(name, &garbage, 1, nullptr, 0, &result), name, "a null tensor for args[0]");
  CHECK_STATUS(refused, call(name, nullptr, 1, nullptr, 0, &result), "'args' is null");
  CHECK_STATUS(refused, call(name, &one, 1, nullptr, 1, &result), "'keywords' is null");
  CHECK_STATUS(refused, call(nullptr, &one, 1, nullptr, 0, &result), "'name' is null");
  CHECK_STATUS(refused, call(name, &one, 1, nullptr, 0, nullptr), "'result' is null");
  CHECK(result.as.integer == -1);
}

TEST_CASE("C lists the operators that are defined, by namespace or by name") {
  {
    const Library library = operators();
    Library longer("named_too");
    longer.def("f() -> ()");
    longer.impl("undefined", [] {});
    CHECK(listed("named") ==
          Names{"named::nothing", "named::scale.float", "named::scale.int", "named::scaled"});
    CHECK(listed("named::scale") == Names{"named::scale.float", "named::scale.int"});
    CHECK(listed("named::scaled") == Names{"named::scaled"});
    CHECK(listed("named_too") == Names{"named_too::f"});
    CHECK(listed("name").empty());
    CHECK(listed(nullptr).size() == 5);
  }
  CHECK(listed(nullptr).empty());
  CHECK_STATUS(OPYARD_ARGUMENT_ERROR, c_host().list_operators(nullptr, nullptr), "'names' is null");
}
