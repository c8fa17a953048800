// Arguments and results, between every kind of caller and kernel.

#include <memory>

#include "harness/catch.h"
#include "harness/tensors.h"

using namespace opyard;
using std::int64_t;

namespace {

struct Counter final : Object {
  static constexpr std::string_view schema_name = "test.Counter";
  int64_t count = 0;
};

struct Impostor final : Object {
  static constexpr std::string_view schema_name = "test.Counter";
};

int64_t plus_numel(const Tensor& x, int64_t n) noexcept { return x.numel() + n; }

}  // namespace

TEST_CASE("any caller reaches any kernel") {
  Library lib("t");
  lib.def("f(Tensor x, int n) -> int");
  const Operator op = find_operator("t::f");
  const auto typed = op.typed<int64_t(const Tensor&, int64_t)>();
  const Tensor x = counting({3});
  const auto check_all_callers = [&](int64_t expected) {
    CHECK(typed(x, 4) == expected);
    const ValueView args[] = {x, 4};
    Value result;
    op.call_boxed(args, {&result, 1});
    CHECK(result.to<int64_t>() == expected);
    CHECK(call("t::f", {x, 4}).to<int64_t>() == expected);
  };

  lib.impl("f", key("CPU"), plus_numel);
  check_all_callers(7);
  lib.impl("f", key("CPU"), [state = std::make_unique<int64_t>(100)](Tensor&& y, const int64_t& n) mutable {
    return *state + y.numel() + n;
  });
  check_all_callers(107);
  lib.impl("f", key("CPU"), [](BoxedCall& boxed) {
    boxed.add_result(boxed.arg(0).tensor().numel() * boxed.arg(1).to<int64_t>());
  });
  check_all_callers(12);
}

TEST_CASE("a caller and a kernel may choose different C++ types for one schema type") {
  Library lib("t");
  lib.def("f(SymInt[2] size, str text, Tensor? x, Tensor[] xs) -> str",
          [](const std::vector<int64_t>& size, const std::string& text, const std::optional<Tensor>& x,
             TensorList xs) { return text + to_string(size) + (x ? "x" : "-") + std::to_string(xs.size()); });
  const auto f = find_operator("t::f")
                     .typed<std::string(IntList, std::string_view, OptionalTensor, std::vector<Tensor>)>();
  CHECK(f({2, 3}, "a", counting({1}), {counting({1})}) == "a[2, 3]x1");
  CHECK(f({}, {}, std::nullopt, {}) == "[]-0");
}

TEST_CASE("results are none, one or several") {
  Library lib("t");
  int calls = 0;
  lib.def("none() -> ()", [&] { ++calls; });
  lib.def("two(Tensor x) -> (Tensor, int)", [](const Tensor& x) { return std::tuple(x, int64_t{2}); });
  lib.def("nested() -> ((int, bool))",
          [] { return std::tuple<std::tuple<int64_t, bool>>(std::tuple<int64_t, bool>(1, true)); });
  lib.def("maybe() -> Tensor?", [] { return std::optional<Tensor>(); });

  find_operator("t::none").typed<void()>()();
  CHECK(call("t::none").is_none());
  CHECK(calls == 2);
  const Tensor x = counting({1});
  const auto [same, two] = find_operator("t::two").typed<std::tuple<Tensor, int64_t>(const Tensor&)>()(x);
  CHECK((same.is_same(x) && two == 2));
  CHECK(call("t::two", {x}).to_string() == "(Tensor(float32[1], cpu), 2)");
  CHECK(call("t::nested").to_string() == "(1, True)");
  CHECK_FALSE(find_operator("t::maybe").typed<std::optional<Tensor>()>()());
}

TEST_CASE("a result may be a reference to a written argument, whatever the other side chose") {
  Library lib("t");
  lib.def("f(Tensor x, *, Tensor(a!) out) -> Tensor(a!)");
  switch (GENERATE(0, 1, 2, 3)) {
    case 0: lib.impl("f", [](const Tensor&, const Tensor& out) -> const Tensor& { return out; }); break;
    case 1: lib.impl("f", [](const Tensor&, const Tensor& out) { return out; }); break;
    case 2: lib.impl("f", [](BoxedCall& boxed) { boxed.add_result(boxed.arg(1)); }); break;
    default: lib.impl("f", [](const Tensor&, Tensor& out) -> Tensor& { return out; });
  }
  const Operator op = find_operator("t::f");
  const Tensor x = counting({1});
  Tensor out = counting({2});
  CHECK(&op.typed<Tensor&(const Tensor&, Tensor&)>()(x, out) == &out);
  CHECK(op.typed<Tensor(const Tensor&, const Tensor&)>()(x, out).is_same(out));
  CHECK(call("t::f", {x}, {{"out", out}}).to<Tensor>().is_same(out));
  CHECK(out.numel() == 2);
  CHECK(out.version() == 3);
  CHECK(x.version() == 0);
}

TEST_CASE("assigning to a written argument is an error, and not a lost result") {
  Library lib("t");
  lib.def("f(Tensor(a!) out) -> Tensor(a!)", [](Tensor& out) -> Tensor& { return out = counting({5}); });
  Tensor out = counting({2});
  CHECK_ERROR(DispatchError, find_operator("t::f").typed<Tensor&(Tensor&)>()(out), "assigned another tensor");
  CHECK_ERROR(DispatchError, call("t::f", {out}), "assigned another tensor");
  CHECK(out.numel() == 2);
}

TEST_CASE("fixed-size and optional lists have types that take braces") {
  Library lib("t");
  lib.def("f(bool[2] mask, int[]? dim) -> int", [](std::array<bool, 2> mask, std::optional<IntList> dim) {
    return dim && mask[1] ? (*dim)[1] : -1;
  });
  const auto f = find_operator("t::f").typed<int64_t(std::array<bool, 2>, OptionalIntList)>();
  CHECK(f({false, true}, {3, 4}) == 4);
  CHECK(f({false, true}, {}) == -1);
  CHECK_ERROR(ArgumentError, call("t::f", {std::vector<bool>{true}, std::nullopt}),
              "a list of 2 elements, got [True]");
}

TEST_CASE("several references come back in the schema's order") {
  Library lib("t");
  lib.def("f(Tensor(a!) x, Tensor(b!) y) -> (Tensor(b!), Tensor(a!))",
          [](Tensor& x, Tensor& y) { return std::tie(y, x); });
  Tensor x = counting({1});
  Tensor y = counting({2});
  const auto references = find_operator("t::f").typed<std::tuple<Tensor&, Tensor&>(Tensor&, Tensor&)>()(x, y);
  CHECK(&std::get<0>(references) == &y);
  CHECK(std::get<1>(find_operator("t::f").typed<std::tuple<Tensor, Tensor>(Tensor, Tensor)>()(x, y))
            .is_same(x));
  CHECK(call("t::f", {x, y}).to_string() == "(Tensor(float32[2], cpu), Tensor(float32[1], cpu))");
}

TEST_CASE("every tensor in a written argument gets a new version, which its views share") {
  Library lib("t");
  lib.def("f(Tensor(a!)[] xs, Tensor!? maybe, Tensor read) -> ()",
          [](TensorList, OptionalTensor, const Tensor&) {});
  const Tensor base = counting({2});
  const Tensor maybe = counting({1});
  const Tensor read = counting({1});
  call("t::f", {{make_view(base, {1}, {1}, 1)}, maybe, read});
  find_operator("t::f").typed<void(TensorList, OptionalTensor, const Tensor&)>()({base}, {}, read);
  CHECK(base.version() == 2);
  CHECK(maybe.version() == 1);
  CHECK(read.version() == 0);
}

TEST_CASE("a layer sees the version from before a write, and a composite kernel in its place bumps it") {
  Library lib("t");
  lib.def("f(Tensor(a!) x) -> int");
  lib.impl("f", key("CPU"), [](const Tensor& x) { return static_cast<int64_t>(x.version()); });
  lib.impl("f", key("Autograd"), [](BoxedCall& call) {
    CHECK(call.arg(0).tensor().version() == 0);
    call.redispatch();
  });
  lib.def("composite(Tensor(a!) x) -> ()", [](const Tensor&) {});
  const Tensor x = counting({1});
  x.set_key(key("Autograd"));
  CHECK(call("t::f", {x}) == 1);
  call("t::composite", {x});
  CHECK(x.version() == 2);
}

TEST_CASE("opaque objects are checked by class") {
  Library lib("t");
  lib.def("bump", [](const Ref<Counter>& counter) { return ++counter->count; });
  const auto counter = make_ref<Counter>();
  CHECK(call("t::bump", {counter}).to<int64_t>() == 1);
  CHECK(find_operator("t::bump").typed<int64_t(Ref<Counter>)>()(counter) == 2);
  CHECK_ERROR(ArgumentError, call("t::bump", {Generator(1)}), "expects test.Counter, got <Generator>");
  CHECK_ERROR(ArgumentError, call("t::bump", {make_ref<Impostor>()}), "another C++ class");
  CHECK_ERROR(ArgumentError, find_operator("t::bump").typed<int64_t(Ref<Counter>)>()(nullptr), "got None");
}

TEST_CASE("a boxed call with too few values or a wrong type names operator and argument") {
  Library lib("t");
  lib.def("f(Tensor x, int n) -> int", plus_numel);
  const Operator op = find_operator("t::f");
  const Tensor x = counting({1});
  Value results[2];
  const auto boxed = [&](std::initializer_list<ValueView> args, std::size_t room = 1) {
    op.call_boxed(args, {results, room});
  };
  CHECK_ERROR(ArgumentError, boxed({x}), "t::f", "'n' is missing");
  CHECK_ERROR(ArgumentError, boxed({x, 1, 2}), "t::f takes 2 arguments, got 3");
  CHECK_ERROR(ArgumentError, boxed({x, 1.5}), "t::f", "'n' expects int, got float 1.5");
  CHECK_ERROR(ArgumentError, boxed({Tensor(), 1}), "t::f", "'x' expects Tensor, got None");
  CHECK_ERROR(ArgumentError, boxed({x, detail::view_of({99, 0, {}})}), "'n'", "unknown tag 99");
  CHECK_ERROR(ArgumentError, boxed({x, 1}, 2), "t::f has 1 results", "room for 2");
  CHECK_ERROR(ArgumentError, (op.typed<int64_t(const Tensor&, int64_t)>()({}, 1)), "t::f",
              "'x' expects Tensor, got None");
}

TEST_CASE("a kernel that breaks its schema is an error") {
  Library lib("t");
  lib.def("f(int count) -> (int a, int b)");
  const auto typed = find_operator("t::f").typed<std::tuple<int64_t, int64_t>(int64_t)>();
  lib.impl("f", [](BoxedCall& boxed) {
    for (int64_t i = 0; i < boxed.arg(0).to<int64_t>(); ++i) boxed.add_result(i);
  });
  CHECK(typed(2) == std::tuple<int64_t, int64_t>(0, 1));
  CHECK_ERROR(DispatchError, typed(3), "t::f: the kernel for CPU returned more values than the schema's 2");
  CHECK_ERROR(DispatchError, call("t::f", {1}), "t::f", "returned 1 values, but the schema has 2");
  lib.impl("f", [](BoxedCall& boxed) {
    boxed.add_result(1);
    boxed.add_result("two");
  });
  CHECK_ERROR(DispatchError, typed(0), "t::f", "str \"two\" as result 'b'", "says int");
  lib.impl("f", [](BoxedCall& boxed) { boxed.add_result(boxed.arg(1)); });
  CHECK_ERROR(DispatchError, typed(0), "t::f", "asked for argument 1");

  lib.def("g() -> Tensor", [] { return Tensor(); });
  CHECK_ERROR(DispatchError, find_operator("t::g").typed<Tensor()>()(), "t::g", "undefined tensor");
  CHECK_ERROR(DispatchError, call("t::g"), "t::g", "returned None");
  lib.def("h() -> Tensor[]", [] { return std::vector<Tensor>(1); });
  CHECK_ERROR(DispatchError, find_operator("t::h").typed<std::vector<Tensor>()>()(), "t::h",
              "undefined tensor");
  CHECK_ERROR(DispatchError, call("t::h"), "t::h", "[None]");
}

TEST_CASE("a boxed call's result may be where its argument came from") {
  Library lib("t");
  lib.def("f(str text) -> (str, str)", [](BoxedCall& boxed) {
    boxed.add_result("overwritten");
    boxed.add_result(boxed.arg(0));
  });
  Value results[2] = {"kept alive", {}};
  const ValueView args[] = {results[0]};
  find_operator("t::f").call_boxed(args, results);
  CHECK(results[1].to<std::string>() == "kept alive");
}

TEST_CASE("a variadic schema takes any number of values") {
  Library lib("t");
  lib.def("echo(str first, ...) -> ...",
          [](BoxedCall& boxed) { boxed.add_result(Value::of(Tag::List, boxed.args())); });
  CHECK(call("t::echo", {"a", 1, 2.0}).to_string() == "[\"a\", 1, 2.0]");
  CHECK_ERROR(ArgumentError, find_operator("t::echo").typed<void(std::string)>(), "boxed only");
}

TEST_CASE("a typed handle is checked once, and may leave out trailing defaults") {
  Library lib("t");
  lib.def("f(Tensor x, int n=5) -> int", plus_numel);
  const Operator op = find_operator("t::f");
  CHECK(op.typed<int64_t(const Tensor&)>()(counting({2})) == 7);
  CHECK_ERROR(ArgumentError, op.typed<int64_t()>(), "t::f", "lacks argument 'x'");
  CHECK_ERROR(ArgumentError, (op.typed<int64_t(const Tensor&, double)>()),
              "'n' is int in the schema, but float");
  CHECK_ERROR(ArgumentError, (op.typed<double(const Tensor&, int64_t)>()), "result 0 is int");
}

TEST_CASE("a kernel's own exception reaches the caller, and the thread goes on") {
  struct Custom {};
  Library lib("t");
  lib.def("f(bool fail) -> ()", [](bool fail) {
    if (fail) throw Custom{};
  });
  const auto f = find_operator("t::f").typed<void(bool)>();
  for (int i = 0; i < 600; ++i) REQUIRE_THROWS_AS(f(true), Custom);
  CHECK_NOTHROW(f(false));
}
