// Several kernels at one key.

#include <opyard/registry/snapshot.h>

#include "harness/catch.h"
#include "harness/tensors.h"

using namespace opyard;
using std::int64_t;

namespace {

Kernel returning(int64_t result) {
  return [result](const Tensor&) { return result; };
}

Kernel adding(int64_t amount) {
  return [amount](Next<int64_t> next, const Tensor& x) { return next(x) + amount; };
}

bool is_half(std::span<const ValueView> args) { return args[0].tensor().dtype() == ScalarType::Float16; }

int64_t f(ScalarType dtype = ScalarType::Float32) {
  const Tensor x = make_tensor({1}, dtype);
  const int64_t result = find_operator("t::f").typed<int64_t(const Tensor&)>()(x);
  CHECK(call("t::f", {x}).to<int64_t>() == result);
  return result;
}

}  // namespace

TEST_CASE("an override in the middle of a stack can be removed") {
  Library lib("t", key("CPU"));
  lib.def("f(Tensor x) -> int", returning(1));
  const Registration a = lib.impl("f", adding(10));
  lib.impl("f", [](BoxedCall& boxed) {
    boxed.call_next();
    boxed.results()[0] = boxed.results()[0].to<int64_t>() + 100;
  });
  CHECK(f() == 111);
  a.remove();
  CHECK(f() == 101);
}

TEST_CASE("priority comes first, then the predicate, then the newest") {
  Library lib("t", key("CPU"));
  lib.def("f(Tensor x) -> int");
  lib.impl("f", returning(16), {.name = "half", .priority = 2, .when = is_half});
  const Registration tuned = lib.impl("f", returning(2), {.name = "tuned", .priority = 1});
  lib.impl("f", returning(1), {.name = "plain"});
  CHECK(f(ScalarType::Float16) == 16);
  CHECK(f() == 2);

  const auto kernels = take_snapshot().operators.back().kernels;
  CHECK((kernels.at(0).debug == "half" && kernels.at(0).conditional && kernels.at(0).priority == 2));
  CHECK((kernels.at(1).debug == "tuned" && kernels.at(2).debug == "plain"));
  tuned.remove();
  CHECK(f() == 1);
}

TEST_CASE("below a key's last kernel comes whatever would run without them") {
  Library lib("t");
  lib.def("f(Tensor x) -> int");
  lib.impl("f", key("CPU"), returning(16), {.when = is_half});
  CHECK_ERROR(DispatchError, f(), "no kernel for CPU", "that takes this call", "with a predicate");
  lib.fallback(key("CPU"), [](BoxedCall& boxed) { boxed.add_result(1); });
  CHECK(f() == 1);
  lib.impl("f", key("CompositeImplicitAutograd"), adding(10));
  lib.impl("f", key("CompositeExplicitAutograd"), adding(100));
  CHECK(f() == 111);
  CHECK(f(ScalarType::Float16) == 16);
}

TEST_CASE("fallbacks stack like kernels") {
  Library lib("t");
  lib.def("f(Tensor x) -> int", returning(1));
  const auto scaling = [](int64_t factor) {
    return [factor](BoxedCall& boxed) {
      boxed.call_next();
      boxed.results()[0] = (boxed.results()[0].to<int64_t>() * factor) + 1;
    };
  };
  lib.fallback(key("Tracer"), Kernel::fallthrough());
  const Registration inner = lib.fallback(key("Tracer"), scaling(2));
  lib.fallback(key("Tracer"), scaling(10));
  lib.fallback(key("Tracer"), Kernel::fallthrough(), {.when = is_half});
  const IncludeKeys tracer(key("Tracer"));
  CHECK(f() == 31);
  CHECK(f(ScalarType::Float16) == 1);
  inner.remove();
  CHECK(f() == 11);
}

TEST_CASE("a fallback's predicate can choose by operator") {
  Library lib("t", key("CPU"));
  lib.def("f(Tensor x) -> int");
  lib.def("g(Tensor x) -> int");
  lib.fallback([](BoxedCall& boxed) { boxed.add_result(5); },
               {.when = [](Operator op, std::span<const ValueView>) { return op.name() == "t::f"; }});
  CHECK(f() == 5);
  CHECK_ERROR(DispatchError, call("t::g", {counting({1})}), "t::g has no kernel for CPU");
}

TEST_CASE("a fallback at an alias serves each key that it covers") {
  Library lib("t", key("CPU"));
  lib.def("f(Tensor x) -> int", returning(1));
  lib.fallback(key("Autograd"), Kernel::fallthrough());
  const IncludeKeys autograd(key("Autograd"));
  CHECK(f() == 1);
  CHECK(take_snapshot().fallbacks.size() == 3);
}

TEST_CASE("the next kernel's arguments are checked") {
  Library lib("t", key("CPU"));
  lib.def("f(Tensor x) -> int", returning(1));
  lib.impl("f", [](Next<int64_t> next, const Tensor&) { return next(2); });
  CHECK_ERROR(ArgumentError, f(), "t::f", "'x' expects Tensor, got int 2");
}

TEST_CASE("the next kernel is given no undefined tensor, and must return none") {
  Library lib("t", key("CPU"));
  lib.def("f(Tensor x) -> int", returning(1));
  lib.impl("f", [](Next<int64_t> next, const Tensor&) { return next(Tensor()); });
  CHECK_ERROR(ArgumentError, f(), "t::f", "'x' expects Tensor, got None");

  lib.def("g(Tensor x) -> Tensor");
  lib.impl("g", [](const Tensor&) { return Tensor(); });
  lib.impl("g", [](Next<Tensor> next, const Tensor& x) { return make_alias(next(x)); });
  CHECK_ERROR(DispatchError, call("t::g", {make_tensor({1})}), "t::g", "undefined tensor");
}

TEST_CASE("Next takes any C++ types that fit the schema") {
  using Signature = double(const Tensor&, OptionalTensor, Scalar, IntList);
  Library lib("t", key("CPU"));
  lib.def("g(Tensor x, Tensor? y, Scalar a, int[] size=[7]) -> float");
  lib.impl("g", [](const Tensor&, OptionalTensor y, Scalar a, IntList size) {
    return (y ? 100 : 0) + a.to_double() + static_cast<double>(size[0]);
  });
  const int how = GENERATE(0, 1, 2, 3);
  lib.impl("g", [how](Next<double> next, const Tensor& x, OptionalTensor y, Scalar a, IntList size) {
    switch (how) {
      case 0: return next(x, y, a, size);
      case 1: return next(x, x, 0.5, std::vector<int64_t>{20});  // These cross otherwise than the kernel's.
      case 2: return next(x, y, a);                              // The last goes on as it came.
      default: return next(x, y, size, size);
    }
  });
  const Tensor x = make_tensor({1});
  const auto typed = [&] { return find_operator("t::g").typed<Signature>()(x, {}, 2, {30}); };
  if (how == 3) {
    CHECK_ERROR(ArgumentError, typed(), "'a' expects Scalar");
    return;
  }
  const double expected = how == 1 ? 120.5 : 32;
  CHECK(typed() == expected);
  CHECK(call("t::g", {x, std::nullopt, 2, {30}}).to<double>() == expected);
}

TEST_CASE("a kernel with a predicate and Next passes on to kernels of every kind") {
  Library lib("t", key("CPU"));
  lib.def("f(Tensor x) -> int", returning(1));
  lib.impl("f", adding(10), {.when = is_half});
  lib.impl("f", [](BoxedCall& boxed) { boxed.call_next(); }, {.when = is_half});
  lib.impl("f", adding(100), {.when = is_half});
  lib.impl("f", adding(1000));
  CHECK(f() == 1001);
  CHECK(f(ScalarType::Float16) == 1111);
}

TEST_CASE("an override that calls the next kernel may write, and may predate an argument") {
  Library lib("t", key("CPU"));
  lib.def("g(Tensor(a!) x, int n=5) -> int");
  lib.impl("g", [](const Tensor&, int64_t n) { return n; });
  lib.impl("g", [](Next<int64_t> next, const Tensor& x, int64_t n) { return next(x, n) + 10; });
  const Tensor x = make_tensor({1});
  CHECK(find_operator("t::g").typed<int64_t(const Tensor&, int64_t)>()(x, 2) == 12);
  CHECK(x.version() > 0);
  lib.impl("g", [](Next<int64_t> next, const Tensor& given) { return next(given) + 100; });
  CHECK(call("t::g", {x}).to<int64_t>() == 115);
}

TEST_CASE("a deep stack runs up to the limit on nesting") {
  Library lib("t", key("CPU"));
  lib.def("f(Tensor x) -> int", returning(0));
  for (int i = 0; i < 400; ++i) lib.impl("f", adding(1));
  lib.impl("f", key("Meta"), returning(-1));
  CHECK(f() == 400);
  CHECK(call("t::f", {on_meta()}).to<int64_t>() == -1);
  for (int i = 0; i < 200; ++i) lib.impl("f", adding(1));
  CHECK_ERROR(DispatchError, f(), "512 deep");
}
