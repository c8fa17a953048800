#include <opyard/registry/snapshot.h>

#include "harness/catch.h"
#include "harness/tensors.h"

using namespace opyard;
using std::int64_t;

namespace {

int64_t difference(int64_t a, int64_t b) { return a - b; }

std::optional<Library> kept_from_block;

}  // namespace

OPYARD_LIBRARY_IMPL(linked, CPU, m) { m.impl("f", difference); }
OPYARD_LIBRARY(linked, m) {
  m.def("f(int a, int b) -> int");
  m.def("withdrawn() -> ()").remove();
  kept_from_block = std::move(m);
}

TEST_CASE("a block's Library cannot be kept for later") {
  find_operator("linked::f");
  CHECK_ERROR(RegistrationError, kept_from_block->def("late() -> ()"), "Make a Library of your own");
}

TEST_CASE("a program's own blocks have run by the first look-up") {
  CHECK(call("linked::f", {5, 3}).to<int64_t>() == 2);
  CHECK(find_overloads("linked::withdrawn").empty());
  const Snapshot::Operator op = take_snapshot().operators.at(0);
  CHECK(op.owner == "registry_test");
  check_mentions(op.kernels.at(0).location, {"registration_test.cpp:"});
}

TEST_CASE("a kernel waits for its schema, and is checked when that comes") {
  Library lib("t");
  lib.impl("f", difference, {}, {"kernel.cpp", 7});
  CHECK_ERROR(LookupError, find_operator("t::f"), "t::f has kernels but no schema", "kernel.cpp:7");
  CHECK_ERROR(RegistrationError, lib.def("f(int a, float b) -> int"), "t::f", "kernel.cpp:7",
              "'b' is float in the schema, but int");
  CHECK(find_overloads("t::f").empty());
  lib.def("f(int a, SymInt b) -> int");
  CHECK(call("t::f", {5, 3}).to<int64_t>() == 2);
}

TEST_CASE("a kernel that does not fit its schema is refused") {
  Library lib("t");
  lib.def("f(Tensor x, int[] size) -> Tensor");
  CHECK_ERROR(RegistrationError, lib.impl("f", [](const Tensor& x) { return x; }), "lacks argument 'size'");
  CHECK_ERROR(RegistrationError, lib.impl("f", [](const Tensor& x, IntList, bool) { return x; }),
              "3 arguments");
  CHECK_ERROR(RegistrationError, lib.impl("f", [](OptionalTensor x, IntList) { return *x; }), "'x' is Tensor",
              "Tensor?");
  CHECK_ERROR(RegistrationError, lib.impl("f", [](const Tensor&, IntList) {}), "0 results");
  CHECK_ERROR(RegistrationError, lib.impl("f", [](const Tensor& x, IntList) -> const Tensor& { return x; }),
              "is a reference");
  CHECK_ERROR(RegistrationError,
              lib.impl("f", [](BoxedCall&) {}, {.signature = "(Tensor x, float[] size) -> Tensor"}),
              "it takes 'float[] size' where the schema has 'int[] size'");
  CHECK_ERROR(RegistrationError, lib.def("g(int a) -> int", difference), "t::g", "2 arguments");
  CHECK(find_overloads("t::g").empty());
  CHECK(take_snapshot().operators.back().kernels.empty());
}

TEST_CASE("a schema is inferred from a function") {
  Library lib("t");
  lib.def("f.overload",
          [](const Tensor&, std::optional<IntList>, const Scalar&) { return std::tuple(Tensor(), 1.0); });
  lib.def("g", [](const Tensor&, Tensor& out) -> Tensor& { return out; });
  CHECK(find_operator("t::f.overload").schema().to_string() ==
        "t::f.overload(Tensor _0, int[]? _1, Scalar _2) -> (Tensor, float)");
  CHECK(find_operator("t::g").schema().to_string() == "t::g(Tensor _0, Tensor(a0!) _1) -> Tensor(a0!)");
  CHECK_ERROR(RegistrationError, lib.def("h", [](BoxedCall&) {}), "cannot be inferred");
  CHECK_ERROR(RegistrationError, lib.def("h", [](Tensor&, Tensor& out) -> Tensor& { return out; }),
              "which of its Tensor& arguments");
}

TEST_CASE("an identical schema is shared until its last owner goes, and another is refused") {
  std::optional<Library> first(std::in_place, "t");
  Library second("t");
  first->def("f(int a=1) -> int", {}, {"first.cpp", 1});
  const Registration shared = second.def("t::f( int a = 1 )->(int)");
  CHECK_ERROR(RegistrationError, second.def("f(int a=2) -> int", {}, {"second.cpp", 2}),
              "first.cpp:1: t::f(int a=1)", "second.cpp:2: t::f(int a=2)");
  first.reset();
  CHECK(find_overloads("t::f").size() == 1);
  shared.remove();
  shared.remove();
  CHECK(find_overloads("t::f").empty());
}

TEST_CASE("a stale handle is an error, until the same schema returns") {
  Library lib("t");
  const Registration original = lib.def("f(int a, int b) -> int", difference);
  const auto f = find_operator("t::f").typed<int64_t(int64_t, int64_t)>();
  original.remove();
  lib.def("other(int a, int b) -> int", difference);
  CHECK_ERROR(LookupError, f(5, 3), "t::f was removed");

  const Registration different = lib.def("f(str a) -> ()", [](std::string_view) {});
  CHECK_ERROR(LookupError, f(5, 3), "another schema", "Was: t::f(int a, int b)", "Now: t::f(str a)");
  different.remove();
  lib.def("f(int a, int b) -> int", difference);
  CHECK(f(5, 3) == 2);
}

TEST_CASE("a redefinition that would swap the arguments of old kernels is refused") {
  Library lib("t");
  const Registration definition = lib.def("f(int a, int b) -> int");
  const Registration typed = lib.impl("f", key("CPU"), difference, {}, {"typed.cpp", 1});
  const Registration boxed = lib.impl("f", key("Meta"), [](BoxedCall&) {}, {}, {"boxed.cpp", 2});
  definition.remove();
  CHECK_ERROR(RegistrationError, lib.def("f(int b, int a) -> int"), "CPU kernel", "typed.cpp:1",
              "Meta kernel", "boxed.cpp:2");
  typed.remove();
  boxed.remove();
  CHECK_NOTHROW(lib.def("f(int b, int a) -> int"));
}

TEST_CASE("a kernel for f(a) serves f(a, b=None) while b has its default") {
  Library lib("t");
  lib.def("f(int a, int? b=None) -> int", [](int64_t a, std::optional<int64_t>) { return a; });
  switch (GENERATE(0, 1, 2)) {
    case 0: lib.impl("f", [](int64_t a) { return a + 10; }); break;
    case 1: lib.impl("f", [](Next<int64_t> next, int64_t a) { return next(a) + 10; }); break;
    default:
      lib.impl("f", [](BoxedCall& boxed) { boxed.add_result(boxed.arg(0).to<int64_t>() + 10); },
               {.signature = "(int a) -> int"});
  }
  const auto f = find_operator("t::f").typed<int64_t(int64_t, std::optional<int64_t>)>();
  CHECK(f(1, std::nullopt) == 11);
  CHECK(call("t::f", {1}).to<int64_t>() == 11);
  CHECK_ERROR(DispatchError, f(1, 2), "t::f", "does not know argument 'b'", "default of None, not 2");
}

TEST_CASE("mistakes in a registration are errors") {
  Library lib("t");
  CHECK_ERROR(RegistrationError, Library("a::b"), "cannot be a namespace");
  CHECK_ERROR(RegistrationError, Library(""), "cannot be a namespace");
  CHECK_ERROR(RegistrationError, Library("_").def("f() -> ()"), "needs a namespace");
  CHECK_ERROR(RegistrationError, lib.def("other::f() -> ()"), "not in this library's namespace");
  CHECK_ERROR(RegistrationError, lib.impl("f(int a)", difference), "not an operator's name");
  CHECK_ERROR(RegistrationError, lib.impl("f", static_cast<void (*)()>(nullptr)), "null");
  CHECK_ERROR(RegistrationError, lib.fallback(key("CPU"), difference), "void(BoxedCall&)");
  CHECK_ERROR(RegistrationError, lib.fallback(Kernel::fallthrough()), "needs a key");
  CHECK_ERROR(RegistrationError, lib.def("f(int mask=0xFF) -> ()"), "'mask' in decimal");
  CHECK_ERROR(SchemaError, lib.def("f(flaot a) -> ()"), "flaot");

  const Library taken = std::move(lib);
  // NOLINTNEXTLINE(bugprone-use-after-move)
  CHECK_ERROR(RegistrationError, lib.def("f() -> ()"), "moved from");
}

TEST_CASE("an operator may have 1,024 arguments") {
  std::string schema = "f(int a0";
  for (int i = 1; i < 1024; ++i) schema += ", int a" + std::to_string(i) + "=" + std::to_string(i);
  Library lib("t");
  lib.def(schema + ") -> int", [](BoxedCall& boxed) { boxed.add_result(boxed.arg(1023)); });
  CHECK(call("t::f", {0}).to<int64_t>() == 1023);
}
