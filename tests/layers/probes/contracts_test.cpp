#include <algorithm>
#include <cmath>
#include <functional>
#include <thread>

#include <opyard/dispatcher/cpu_fallback.h>
#include <opyard/layers/autograd.h>
#include <opyard/layers/contracts.h>
#include <opyard/layers/profiler.h>
#include <opyard/ops/random.h>
#include <opyard/registry/snapshot.h>

#include "harness/catch.h"
#include "harness/tensors.h"

using namespace opyard;
using std::int64_t;

namespace {

using Body = std::function<void(BoxedCall&)>;

/// Defines t::f, with boxed kernels so that any schema will do. Its calls are checked.
struct Checked {
  Checked(const std::string& signature, const Body& kernel, const Body& meta = {}, const char* at = "CPU") {
    lib.def("f" + signature);
    lib.impl("f", key(at), kernel);
    if (meta) lib.impl("f", key("Meta"), meta);
  }

  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): the operator lives as long as this.
  Value operator()(std::initializer_list<CallArgument> args) const {
    const CheckContracts contracts;
    return call("t::f", args);
  }

  Library lib{"t"};
};

void scribble(const Tensor& tensor, int64_t offset = 0) { tensor.data<float>()[offset] += 1; }
void scribble_on_first(BoxedCall& call) { scribble(call.arg(0).tensor()); }
void return_first(BoxedCall& call) { call.add_result(call.arg(0)); }

Body making(std::vector<int64_t> sizes, ScalarType dtype = ScalarType::Float32) {
  return [sizes = std::move(sizes), dtype](BoxedCall& call) { call.add_result(make_tensor(sizes, dtype)); };
}

Tensor every_other(const Tensor& base, int64_t first) { return make_view(base, {2}, {2}, first); }

}  // namespace

TEST_CASE("an undeclared write names its argument, in the scope and on its thread alone") {
  const auto has_layer = [] {
    return std::ranges::count(take_snapshot().key_space.keys, "Contracts", &KeySpace::RuntimeKey::name) > 0;
  };
  const Checked f("(Tensor a) -> ()", scribble_on_first, {}, "CompositeImplicitAutograd");
  const Tensor x = counting({2});
  CHECK(!has_layer());
  CHECK_ERROR(DispatchError, f({x}), "t::f: the kernel for CPU wrote to argument 'a'", "Tensor(a!)");
  CHECK(has_layer());
  call("t::f", {x});
  const CheckContracts contracts;
  std::thread([&] { call("t::f", {x}); }).join();
  CHECK(floats(x) == std::vector<float>{3, 1});
}

TEST_CASE("writes are found in lists and optionals, in inner calls, and on any backend") {
  const Tensor x = counting({2});
  SECTION("a list") {
    const Checked f("(Tensor(a!)[] ok, Tensor?[] xs) -> ()", [](BoxedCall& call) {
      scribble(call.arg(0).to<TensorList>()[0]);
      scribble(call.arg(1).items()[1].tensor(), 1);
    });
    const std::vector<std::optional<Tensor>> xs{std::nullopt, x};
    CHECK_ERROR(DispatchError, f({std::vector{counting({1})}, xs}), "argument 'xs'[1]");
  }
  SECTION("an optional, from zero to minus zero") {
    const Checked f("(Tensor? a) -> ()",
                    [](BoxedCall& call) { *call.arg(0).tensor().data<float>() = -0.0F; });
    CHECK_ERROR(DispatchError, f({x}), "argument 'a'");
  }
  SECTION("an inner call") {
    Checked f("(Tensor x) -> ()", [](BoxedCall&) { call("t::g", {counting({1})}); });
    f.lib.def("g(Tensor y) -> ()", scribble_on_first);
    CHECK_ERROR(DispatchError, f({x}), "t::g", "argument 'y'");
  }
  SECTION("an operator that leaves the values as they were, or has none") {
    const Body multiply = [](BoxedCall& c) { call("aten::mul_", {c.arg(0), 1}); };
    const Checked f("(Tensor a) -> ()", multiply, multiply);
    CHECK_ERROR(DispatchError, f({x}), "wrote to argument 'a'");
    CHECK_ERROR(DispatchError, f({on_meta()}), "for Meta wrote to argument 'a'");
  }
  SECTION("a resize") {
    const Checked f("(Tensor a) -> ()", [](BoxedCall& call) { resize_tensor(call.arg(0).tensor(), {900}); });
    CHECK_ERROR(DispatchError, f({x}), "resized argument 'a'", "[2]", "[900]");
  }
  SECTION("another backend") {
    const Body flip = [](BoxedCall& call) {
      if (call.arg(1).to<bool>()) *static_cast<unsigned char*>(call.arg(0).tensor().raw_data()) ^= 1U;
    };
    Checked f("(Tensor a, bool writes) -> ()", flip, {}, "Inverted");
    f.lib.backend("Inverted", make_ref<InvertingBackend>());
    const Tensor far = every_other(copy_to(counting({4}), Device("inverted:1")), 1);
    f({far, false});
    CHECK_ERROR(DispatchError, f({far, true}), "for Inverted wrote to argument 'a'");
  }
}

TEST_CASE("a change is excused just where a written argument lies, or in a gap") {
  const Tensor base = counting({4});
  base.data<float>()[3] = NAN;
  const Checked f("(Tensor a, Tensor(a!) out, int at) -> ()",
                  [&](BoxedCall& call) { scribble(base, call.arg(2).to<int64_t>()); });
  f({base, base, 0});
  f({base, every_other(base, 0), 2});
  f({from_blob(base.raw_data(), {4}), every_other(base, 0), 2});
  f({every_other(base, 1), counting({1}), 2});
  f({make_view(base, {int64_t{1} << 40U}, {0}, 3), counting({1}), 0});
  CHECK_ERROR(DispatchError, f({base, every_other(base, 0), 1}), "wrote to argument 'a'");
  CHECK_ERROR(DispatchError, f({make_view(base, {2, 2}, {1, 2}, 0), every_other(base, 0), 1}),
              "argument 'a'");
}

TEST_CASE("results alias what the schema says, and nothing else") {
  const Tensor x = counting({4});
  const Tensor y = counting({4});
  const Body twice = [](BoxedCall& call) {
    const Tensor result = counting({4});
    call.add_result(result);
    call.add_result(every_other(result, 0));
  };
  const Body wrapping = [&](BoxedCall& call) { call.add_result(from_blob(x.data<float>() + 1, {1})); };
  const Body pieces = [&](BoxedCall& call) {
    call.add_result(std::vector{every_other(x, 0), every_other(x, 1)});
  };

  CHECK_ERROR(DispatchError, Checked("(Tensor x) -> Tensor", return_first)({x}),
              "result 0 share memory with argument 'x'");
  CHECK_ERROR(DispatchError, Checked("(Tensor(a) x, Tensor(b) y) -> Tensor(b)", return_first)({x, y}),
              "with argument 'x'");
  CHECK_ERROR(DispatchError, Checked("() -> (Tensor p, Tensor q)", twice)({}),
              "result 'q' share memory with result 'p'");
  CHECK_ERROR(DispatchError, Checked("(Tensor x) -> Tensor[]", pieces)({x}), "result 0[0] share");
  CHECK_ERROR(DispatchError, Checked("(Tensor x) -> Tensor", wrapping)({x}), "with argument 'x'");
  CHECK_ERROR(DispatchError, Checked("(Tensor(a) x) -> Tensor(a)", making({4}))({x}),
              "new memory as result 0", "argument 'x'");
  CHECK_ERROR(DispatchError,
              Checked("(Tensor(a!) x) -> Tensor(a!)", making({4}), {}, "CompositeImplicitAutograd")({x}),
              "Write to the argument");

  Checked("(Tensor x) -> Tensor", wrapping)({every_other(x, 0)});
  Checked("(Tensor(a) x, Tensor y) -> Tensor(a)", return_first)({x, x});
  Checked("(Tensor(a) x, Tensor(b) y) -> Tensor(a|b)", return_first)({x, y});
  Checked("(Tensor(a -> *) x) -> Tensor(a)[]", pieces)({x});
  Checked("(Tensor x) -> Tensor", return_first, {}, "CompositeImplicitAutograd")({x});
}

TEST_CASE("shapes and dtypes are held to the Meta kernel's") {
  const Tensor x = counting({2});
  const std::string signature = "(Tensor x) -> Tensor? y";
  const Body none = [](BoxedCall& call) { call.add_result({}); };
  CHECK_ERROR(DispatchError, Checked(signature, making({2}), making({3}))({x}), "t::f",
              "gave float32[2] for result 'y', but the Meta kernel gives float32[3]");
  CHECK_ERROR(DispatchError, Checked(signature, making({2}), making({2}, ScalarType::Int64))({x}),
              "int64[2]");
  CHECK_ERROR(DispatchError, Checked(signature, making({2}), none)({x}), "gives no tensor");
  CHECK_ERROR(DispatchError, Checked(signature, none, making({2}))({x}), "gave no tensor for result 'y'");
  const Body growing = [](BoxedCall& call) {
    resize_tensor(call.arg(0).tensor(), {call.arg(0).tensor().numel() + 1});
  };
  CHECK_ERROR(DispatchError, Checked("(Tensor(a!) out) -> ()", growing, [](BoxedCall&) {})({x}),
              "float32[3] for argument 'out'");

  Checked("(Tensor(a!) out) -> ()", growing, growing)({x});
  Checked(signature, making({2}))({x});
  Checked(signature, making({2}), [](BoxedCall&) { throw Error("it depends on the data"); })({x});
  // On a Meta tensor this would read through a null pointer.
  Checked("(Tensor(a!) x) -> ()", scribble_on_first, {}, "CompositeExplicitAutograd")({counting({1})});

  const Generator generator(1);
  const Body drawing = [](BoxedCall& call) { call.arg(0).to<Generator>().advance(1); };
  Checked("(Generator g) -> ()", drawing, drawing)({generator});
  CHECK(generator.advance(0) == 1);
}

TEST_CASE("a tensor of another layout is not read as if it were strided") {
  const Body unpacking = [](BoxedCall& call) {
    scribble_on_first(call);
    call.add_result(make_alias(call.arg(0).tensor()));
  };
  Checked f("(Tensor a) -> Tensor", unpacking, making({7}), "PackedCPU");
  f.lib.layout("Packed");
  const Tensor x = counting({2});
  x.set_key(key("PackedCPU"));
  CHECK(f({x}).to<Tensor>().numel() == 2);
}

TEST_CASE("built-in operators that may copy, update statistics or draw numbers raise no alarm") {
  const auto tensor = [](std::string_view op, std::initializer_list<CallArgument> args) {
    return call(op, args).to<Tensor>();
  };
  const Tensor x = counting({2, 3});
  const auto draws = [&] {
    manual_seed(1);
    tensor("aten::randn", {{3}});
    return floats(tensor("aten::rand", {{3}}));
  };
  const std::vector<float> unchecked = draws();
  const CheckContracts contracts;
  CHECK(draws() == unchecked);
  CHECK(tensor("aten::dropout", {x, 0.5, false}).is_same(x));
  CHECK(tensor("aten::contiguous", {x}).is_same(x));
  CHECK(!tensor("aten::reshape", {tensor("aten::t", {x}), {6}}).shares_storage_with(x));
  CHECK(tensor("aten::nonzero", {x}).size(0) == 5);
  const Tensor mean = counting({3});
  tensor("aten::batch_norm", {x, std::nullopt, std::nullopt, mean, counting({3}), true, 1.0, 1e-5, false});
  CHECK(floats(mean) == std::vector<float>{1.5, 2.5, 3.5});
  call("aten::add", {x, counting({200, 2, 3})}, {{"out", x}});
  CHECK(x.numel() == 1200);
}

TEST_CASE(
    "the checker works beneath autograd, in both directions, and hides its Meta calls from a profiler") {
  const Tensor w = counting({3});
  w.requires_grad_();
  const CheckContracts contracts;
  Profiler profiler;
  const Value squares = call("aten::mul", {w, w});
  CHECK(floats(grad({call("aten::sum", {squares}).to<Tensor>()}, {w})[0]) == std::vector<float>{0, 2, 4});
  const std::string table = profiler.stop().table();
  check_mentions(table, {"AutogradCPU", "Contracts"});
  CHECK(table.find("Meta") == std::string::npos);

  const Checked f("(Tensor a) -> ()", scribble_on_first);
  CHECK_ERROR(DispatchError, f({w}), "for CPU wrote to argument 'a'");
}

TEST_CASE("an undeclared write is found behind the CPU fallback") {
  Checked f("(Tensor a) -> ()", scribble_on_first);
  f.lib.backend("Remote", make_ref<InvertingBackend>());
  f.lib.fallback(key("Remote"), CpuFallback());
  CHECK_ERROR(DispatchError, f({copy_to(counting({2}), Device("remote"))}), "wrote to argument 'a'");
}
