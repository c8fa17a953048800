// Backends, layouts and layers that are added at run time.

#include <opyard/registry/snapshot.h>

#include "harness/catch.h"
#include "harness/tensors.h"

using namespace opyard;

namespace {

void name_the_keys(BoxedCall& boxed) { boxed.add_result(boxed.keys().to_string()); }

std::string route(std::string_view op, const Tensor& x) { return call(op, {x}).to<std::string>(); }

Tensor on(const std::string& device) { return make_tensor({1}, ScalarType::Float32, Device(device)); }

}  // namespace

TEST_CASE("a new backend gets the composites at once, and the kernels that waited for it") {
  Library lib("t");
  lib.def("implicit(Tensor x) -> str", name_the_keys);
  lib.def("explicit(Tensor x) -> str");
  lib.impl("explicit", key("CompositeExplicitAutograd"), name_the_keys);
  lib.def("own(Tensor x) -> str");
  lib.impl("own", key("Sim"), name_the_keys);
  lib.backend("Sim", make_ref<InvertingBackend>());
  lib.backend("Lazy", make_ref<InvertingBackend>(), {.explicit_composites = false});

  for (const char* op : {"t::implicit", "t::explicit", "t::own"}) CHECK(route(op, on("sim")) == "Sim");
  CHECK(route("t::implicit", on("lazy")) == "Lazy");
  CHECK_ERROR(DispatchError, route("t::explicit", on("lazy")), "no kernel for Lazy");
  const IncludeKeys autograd(key("Autograd"));
  CHECK(route("t::implicit", on("sim")) == "AutogradSim, Sim");
}

TEST_CASE("tensors move between backends that do not know each other") {
  Library lib("t");
  const auto one = make_ref<InvertingBackend>();
  lib.backend("One", one);
  lib.backend("Two", make_ref<InvertingBackend>());
  const Tensor there = copy_to(counting({2, 2}), Device("one"));
  CHECK(one->live == 1);
  CHECK(floats(copy_to(copy_to(there, Device("two")), {})) == std::vector<float>{0, 1, 2, 3});

  copy_into(make_view(there, {2}, {2}, 1), make_view(counting({9}), {2}, {1}, 7));
  resize_tensor(there, {100});
  CHECK(floats(copy_to(make_view(there, {4}, {1}, 0), {})) == std::vector<float>{0, 7, 2, 8});
}

TEST_CASE("a device guard selects a device for a scope") {
  Library lib("t");
  lib.backend("CUDA", make_ref<InvertingBackend>());
  {
    const DeviceGuard guard(Device("cuda:1"));
    CHECK(on("cuda").device().to_string() == "cuda:1");
  }
  CHECK(on("cuda").device().to_string() == "cuda:0");
  CHECK_ERROR(ArgumentError, DeviceGuard(Device("cuda:2")), "no such device");
}

TEST_CASE("a backend's tensors outlive it, and work again when it returns") {
  Library lib("t");
  lib.def("f(Tensor x) -> str", name_the_keys);
  const Registration first = lib.backend("Sim", make_ref<InvertingBackend>());
  const Tensor survivor = on("sim");
  first.remove();
  CHECK(take_snapshot().key_space.keys.size() == 8);
  lib.backend("Other", make_ref<InvertingBackend>());
  CHECK_ERROR(DispatchError, route("t::f", survivor), "no kernel for Sim", "has been removed");
  CHECK_ERROR(Error, on("sim"), "'sim' has no backend");
  lib.backend("Sim", make_ref<InvertingBackend>());
  CHECK(route("t::f", survivor) == "Sim");
}

TEST_CASE("a dense kernel never receives another layout") {
  Library lib("t");
  const Registration layout = lib.layout("Sparse");
  lib.def("f(Tensor x) -> str");
  lib.impl("f", key("CPU"), name_the_keys);
  lib.impl("f", key("CompositeExplicitAutograd"), name_the_keys);
  const Tensor sparse = counting({1});
  sparse.set_key(key("SparseCPU"));
  CHECK_ERROR(DispatchError, route("t::f", sparse), "no kernel for SparseCPU (chosen by argument 'x')");
  lib.impl("f", key("SparseCPU"), Kernel::fallthrough());
  CHECK_ERROR(DispatchError, route("t::f", sparse), "no kernel for SparseCPU");
  lib.impl("f", key("SparseCPU"), name_the_keys);
  CHECK(route("t::f", sparse) == "SparseCPU");
  layout.remove();
  CHECK_ERROR(DispatchError, route("t::f", sparse), "no kernel for SparseCPU");
}

TEST_CASE("a layer goes above or below an existing key") {
  Library lib("t");
  lib.layer("Log", above(key("Autograd")));
  lib.layer("Between", below(key("Log")));
  lib.layer("Top", above(key("Profiler")));
  const Registration low = lib.layer("Low", above(key("CPU")));
  CHECK((key("CPU") | key("Top") | key("Log") | key("Low") | key("Between") | key("Autograd") | key("Tracer"))
            .to_string() == "Top, Tracer, Log, Between, AutogradCPU, Low, CPU");

  lib.def("f(Tensor x) -> str", name_the_keys);
  const IncludeKeys included(key("Low"));
  CHECK_ERROR(DispatchError, route("t::f", counting({1})), "no kernel for Low");
  low.remove();
  CHECK(route("t::f", counting({1})) == "CPU");
  CHECK_ERROR(RegistrationError, lib.layer("Low", above(key("Tracer"))), "keeps its first place");
}

TEST_CASE("19 backends, 5 layouts and 8 layers in any gap work at once, and one more is an error") {
  Library lib("t");
  lib.def("f(Tensor x) -> str");
  for (int i = 0; i < 19; ++i) lib.backend("B" + std::to_string(i), make_ref<InvertingBackend>());
  for (int i = 0; i < 5; ++i) lib.layout("L" + std::to_string(i));
  for (int i = 0; i < 8; ++i) {
    lib.layer("Up" + std::to_string(i), above(key(i == 0 ? "Autograd" : "Up" + std::to_string(i - 1))));
    lib.layer("Down" + std::to_string(i), below(key("Autograd")));
    lib.layer("Mid" + std::to_string(i), below(key("Profiler")));
    lib.layer("Top" + std::to_string(i), above(key("Profiler")));
  }
  const auto keys = take_snapshot().key_space.keys;
  for (const auto& each : keys)
    lib.impl("f", key(each.name), [name = each.name](const Tensor&) { return name; });
  const auto f = find_operator("t::f").typed<std::string(const Tensor&)>();
  CHECK(keys.size() == (22 * 7) + 34);
  for (const auto& each : keys) REQUIRE(f.redispatch(key(each.name), counting({1})) == each.name);
  CHECK(f(on("b18")) == "B18");

  CHECK_ERROR(RegistrationError, lib.backend("Extra", make_ref<InvertingBackend>()), "at most 22 backends");
  CHECK_ERROR(RegistrationError, lib.layout("Extra"), "at most 6 layouts");
  CHECK_ERROR(RegistrationError, lib.layer("Extra", below(key("Autograd"))), "no room", "below Autograd");
}

TEST_CASE("a key's name means one thing") {
  Library lib("t");
  const auto backend = make_ref<InvertingBackend>();
  lib.backend("Sim", backend, {}, {"first.cpp", 1});
  lib.layer("AutogradNew", above(key("Tracer")));
  CHECK_ERROR(RegistrationError, lib.backend("Sim", backend), "added already", "first.cpp:1");
  CHECK_ERROR(RegistrationError, lib.backend("SIM", backend), "Sim has been taken");
  CHECK_ERROR(RegistrationError, lib.backend("New", backend), "key named AutogradNew already");
  CHECK_ERROR(RegistrationError, lib.backend("CPU", backend), "built in");
  CHECK_ERROR(RegistrationError, lib.backend("Null", nullptr), "null");
  CHECK_ERROR(RegistrationError, lib.layer("Sim", above(key("Tracer"))), "taken");
  CHECK_ERROR(RegistrationError, lib.layer("Under", below(key("CPU"))), "backends come last");
  CHECK_ERROR(LookupError, lib.layer("Lost", above(key("Nowhere"))), "no key named Nowhere");
}
