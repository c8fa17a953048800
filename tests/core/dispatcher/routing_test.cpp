// Which keys a call has, and so which kernel it reaches.

#include <algorithm>

#include "harness/catch.h"
#include "harness/tensors.h"

using namespace opyard;
using std::int64_t;

namespace {

void name_the_keys(BoxedCall& boxed) { boxed.add_result(boxed.keys().to_string()); }

/// The keys that a call with this one argument gets, which must be the same boxed and unboxed.
template <class T>
std::string keys_for(const std::string& type, const T& argument) {
  Library lib("t");
  lib.def("f(" + type + " x) -> str", name_the_keys);
  std::string unboxed = find_operator("t::f").typed<std::string(const T&)>()(argument);
  CHECK(call("t::f", {argument}).template to<std::string>() == unboxed);
  return unboxed;
}

}  // namespace

TEST_CASE("tensors count at any depth") {
  const Tensor meta = on_meta();
  CHECK(keys_for("Tensor[]?", std::optional<std::vector<Tensor>>({meta})) == "Meta");
  CHECK(keys_for("Tensor[][]", std::vector<std::vector<Tensor>>{{}, {meta}}) == "Meta");
  CHECK(keys_for("Tensor?[]", std::vector<std::optional<Tensor>>{std::nullopt, meta}) == "Meta");
  CHECK(keys_for("(int, Tensor)", std::tuple(int64_t{1}, meta)) == "Meta");
  CHECK(keys_for("Dict(str, Tensor)", Dict<std::string, Tensor>{{"w", meta}}) == "Meta");
  CHECK(keys_for("Any", Value(std::vector<Tensor>{meta})) == "Meta");
  CHECK_ERROR(ArgumentError, keys_for("Tensor[]", std::vector<Tensor>(1)), "t::f",
              "'x' expects Tensor[], got Tensor[] [None]");
}

TEST_CASE("with no tensor the Device argument decides, else CPU") {
  CHECK(keys_for("Device", Device("meta")) == "Meta");
  CHECK(keys_for("Device?", std::optional(Device("cuda:1"))) == "CUDA");
  CHECK(keys_for("Device?", std::optional<Device>()) == "CPU");
  CHECK(keys_for("Tensor[]", std::vector<Tensor>()) == "CPU");
  CHECK_ERROR(ArgumentError, keys_for("Device", Device(static_cast<DeviceType>(99))), "t::f",
              "no known type");

  Library lib("u");
  lib.def("f(Tensor x, Device d) -> str", name_the_keys);
  CHECK(call("u::f", {counting({1}), "meta"}).to<std::string>() == "CPU");
}

TEST_CASE("tensors of two backends are an error that names both arguments") {
  Library lib("t");
  lib.def("linear(Tensor input, Tensor weight) -> str", name_the_keys);
  const auto linear = find_operator("t::linear").typed<std::string(const Tensor&, const Tensor&)>();
  CHECK_ERROR(ArgumentError, linear(counting({2}), on_meta()), "t::linear", "'input' is on cpu",
              "'weight' is on meta");
  CHECK_ERROR(ArgumentError, call("t::linear", {on_meta(), counting({2})}), "'input' is on meta",
              "'weight' is on cpu");
  CHECK(linear(counting({}), on_meta()) == "Meta");

  lib.def("write(Tensor(a!) self, Tensor other) -> str", name_the_keys);
  CHECK_ERROR(ArgumentError, call("t::write", {counting({}), on_meta()}), "'self' is on cpu");

  lib.def("copy(Tensor to, Tensor from) -> str", {.mixes_devices = true});
  lib.impl("copy", name_the_keys);
  CHECK(call("t::copy", {counting({2}), on_meta()}).to<std::string>() == "Meta");
}

TEST_CASE("layers run from the top down, by kernel, fallback or fallthrough") {
  std::string trail;
  Library lib("t");
  lib.def("f(Tensor x) -> int");
  const auto f = find_operator("t::f").typed<int64_t(const Tensor&)>();
  lib.impl("f", key("CPU"), [&](const Tensor&) { return trail += "cpu", int64_t{1}; });
  lib.impl("f", key("Autograd"), [&](KeySet keys, const Tensor& x) {
    return trail += "autograd ", f.redispatch(keys.below(), x) + 10;
  });
  lib.fallback(key("Tracer"), [&](BoxedCall& boxed) {
    trail += "tracer ";
    boxed.redispatch();
    boxed.results()[0] = boxed.results()[0].to<int64_t>() + 100;
  });
  lib.fallback(key("Profiler"), Kernel::fallthrough());

  const Tensor x = counting({1});
  CHECK(f(x) == 1);
  x.set_key(key("Autograd"));
  const IncludeKeys layers(key("Tracer") | key("Profiler"));
  trail.clear();
  CHECK(f(x) == 111);
  CHECK(trail == "tracer autograd cpu");
  {
    const ExcludeKeys no_autograd(key("Autograd"));
    CHECK(f(x) == 101);
    const ExcludeKeys no_tracer(key("Tracer"));
    CHECK(call("t::f", {x}).to<int64_t>() == 1);
  }
  CHECK(f(x) == 111);
  lib.impl("f", key("Tracer"), Kernel::fallthrough());
  CHECK(f(x) == 11);
  CHECK_ERROR(ArgumentError, ExcludeKeys(key("CPU")), "only layers");
}

TEST_CASE("a fallthrough is for one backend") {
  Library lib("t");
  lib.def("f(Tensor x) -> str", name_the_keys);
  lib.impl("f", key("AutogradCPU"), Kernel::fallthrough());
  const IncludeKeys autograd(key("Autograd"));
  CHECK(call("t::f", {counting({1})}).to<std::string>() == "CPU");
  CHECK(call("t::f", {on_meta()}).to<std::string>() == "AutogradMeta, Meta");
}

TEST_CASE("a kernel that redispatches to itself is an error that names operator and key") {
  Library lib("t");
  lib.def("f(int depth) -> int");
  const auto f = find_operator("t::f").typed<int64_t(int64_t)>();
  lib.impl("f", key("CPU"),
           [&](KeySet keys, int64_t depth) { return depth == 1 ? 1 : 1 + f.redispatch(keys, depth - 1); });
  CHECK(f(512) == 512);
  CHECK_ERROR(DispatchError, f(513), "t::f at CPU", "512 deep");
  CHECK(f(2) == 2);

  lib.fallback(key("Tracer"), [](BoxedCall& boxed) { boxed.redispatch(boxed.keys(), boxed.args()); });
  const IncludeKeys tracer(key("Tracer"));
  CHECK_ERROR(DispatchError, call("t::f", {1}), "t::f at Tracer", "512 deep");
}

TEST_CASE("there is nothing below a backend") {
  Library lib("t");
  lib.def("f() -> ()", [](BoxedCall& boxed) { boxed.redispatch(); });
  CHECK_ERROR(DispatchError, call("t::f"), "t::f", "no key left");
  CHECK_ERROR(DispatchError, find_operator("t::f").typed<void()>().redispatch({}), "no key left");
}

TEST_CASE("a missing kernel is a short error, with the kernels that there are") {
  Library lib("t");
  lib.def("f(Tensor? a, Tensor x) -> ()");
  lib.impl("f", key("CPU"), [](BoxedCall&) {}, {}, {"src/f.cpp", 14});
  const auto on_meta_message = [] {
    return message_of<DispatchError>([] { call("t::f", {std::nullopt, on_meta()}); });
  };
  CHECK(on_meta_message() ==
        "t::f has no kernel for Meta (chosen by argument 'x').\n"
        "  It has: CPU (dispatcher_test, f.cpp:14)\n"
        "  Register one with OPYARD_LIBRARY_IMPL(t, Meta, m), or move the inputs to CPU.");

  for (int i = 0; i < 30; ++i) lib.impl("f", key("CUDA"), [](BoxedCall&) {});
  CHECK(std::ranges::count(on_meta_message(), '\n') < 8);
  const IncludeKeys tracer(key("Tracer"));
  check_mentions(on_meta_message(), {"for Tracer (which this thread includes)", "fallback"});
}

TEST_CASE("a typed layer runs for each mix of layers and backends") {
  using Signature = int64_t(const Tensor&);
  Library lib("t");
  lib.def("f(Tensor x) -> int");
  lib.impl("f", key("CPU"), [](const Tensor&) { return int64_t{1}; });
  lib.impl("f", key("Meta"), [](const Tensor&) { return int64_t{2}; });
  const auto f = find_operator("t::f").typed<Signature>();
  const auto appending = [f](int64_t digit) {
    return [f, digit](KeySet keys, const Tensor& x) { return (10 * f.redispatch(keys.below(), x)) + digit; };
  };
  lib.impl("f", key("Tracer"), appending(3));
  const Registration upper = lib.impl("f", key("Profiler"), appending(4));
  const auto under = [&](KeySet layers, DeviceType device = DeviceType::CPU) {
    const IncludeKeys included(layers);
    return f(make_tensor({1}, ScalarType::Float32, device));
  };
  CHECK(under(key("Tracer")) == 13);
  CHECK(under(key("Profiler")) == 14);
  CHECK(under(key("Profiler"), DeviceType::Meta) == 24);
  CHECK(under(key("Tracer") | key("Profiler")) == 134);
  upper.remove();
  lib.fallback(key("Profiler"), Kernel::fallthrough());
  CHECK(under(key("Profiler")) == 1);
  CHECK(under(key("Tracer") | key("Profiler")) == 13);
}

TEST_CASE("a typed call passes None to a boxed kernel for a union that allows it") {
  Library lib("t");
  lib.def("f(Tensor x, Union(int, NoneType) n) -> bool");
  lib.impl("f", key("CPU"), [](BoxedCall& call) { call.add_result(call.args()[1].is_none()); });
  const auto f = find_operator("t::f").typed<bool(const Tensor&, ValueView)>();
  CHECK(f(make_tensor({1}), ValueView()));
  CHECK_FALSE(f(make_tensor({1}), 3));
}
