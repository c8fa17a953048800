#include <thread>

#include <opyard/dispatcher/cpu_fallback.h>

#include "harness/catch.h"
#include "harness/tensors.h"

using namespace opyard;
using Floats = std::vector<float>;

namespace {

/// A backend that has nothing but the fallback.
struct Accelerator {
  Accelerator() {
    library.backend("Inverting", make_ref<InvertingBackend>());
    library.fallback(key("Inverting"), fallback);
    device = Device("inverting:1");
  }

  Tensor counting(IntList sizes) const { return copy_to(::counting(sizes), device); }

  CpuFallback fallback;
  Library library{"t", key("CPU")};
  Device device;
};

Floats read(const Tensor& tensor) {
  const Tensor copy = make_tensor(tensor.sizes());
  copy_into(copy, tensor);
  return floats(copy);
}

/// In place, on a CPU tensor of one dimension.
void increase(const Tensor& x, float by) {
  CHECK(x.device().is_cpu());
  for (std::int64_t i = 0; i < x.numel(); ++i) x.data<float>()[i * x.stride(0)] += by;
}

Tensor plus(const Tensor& x, float amount) {
  Tensor sum = copy_to(x, x.device());
  increase(sum, amount);
  return sum;
}

}  // namespace

TEST_CASE_METHOD(Accelerator, "the CPU fallback moves tensors at any depth, both ways") {
  using Nest = Dict<std::string, std::tuple<std::optional<Tensor>, std::vector<std::vector<Tensor>>>>;
  library.def("deep(Dict(str, (Tensor?, Tensor[][])) nest) -> Dict(str, (Tensor?, Tensor[][]))",
              [](Nest nest) {
                auto& [optional, lists] = nest[0].second;
                optional = plus(*optional, 10);
                lists[1][0] = plus(lists[1][0], 20);
                return nest;
              });
  const Tensor x = counting({2});
  const Nest given = {{"a", {x, {{}, {counting({3})}}}}, {"b", {std::nullopt, {}}}};
  const auto result = call("t::deep", {given}).to<Nest>();
  const auto& first = result.at(0).second;
  CHECK(std::get<0>(first)->device() == device);
  CHECK(read(*std::get<0>(first)) == Floats{10, 11});
  CHECK(std::get<1>(first)[1][0].device() == device);
  CHECK(read(std::get<1>(first)[1][0]) == Floats{20, 21, 22});
  CHECK_FALSE(std::get<0>(result.at(1).second).has_value());
  CHECK(read(x) == Floats{0, 1});
}

TEST_CASE_METHOD(Accelerator, "CPU fallback with Tensor(a!)[] or Tensor?[]; with a view operator") {
  library.def("each_(Tensor(a!)[] xs, Tensor(b!)?[] maybe, Tensor?[] amounts) -> ()",
              [](TensorList xs, std::vector<std::optional<Tensor>> maybe,
                 std::vector<std::optional<Tensor>> amounts) {
                CHECK_FALSE(amounts[0].has_value());
                for (const Tensor& x : xs) increase(x, amounts[1]->data<float>()[3]);
                increase(*maybe[1], 100);
              });
  const std::vector<Tensor> xs = {counting({1}), counting({2})};
  const std::vector<std::optional<Tensor>> maybe = {std::nullopt, counting({2})};
  const std::vector<std::optional<Tensor>> amounts = {std::nullopt, counting({4})};
  call("t::each_", {xs, maybe, amounts});
  CHECK(read(xs[0]) == Floats{3});
  CHECK(read(xs[1]) == Floats{3, 4});
  CHECK(read(*maybe[1]) == Floats{100, 101});
  CHECK(xs[0].version() == 1);
  CHECK(amounts[1]->version() == 0);

  library.def("alias(Tensor(a) x) -> Tensor(a)", [](const Tensor& x) { return make_alias(x); });
  library.def("split(Tensor(a -> *) x) -> Tensor(a)[]",
              [](const Tensor& x) { return std::vector{make_alias(x)}; });
  CHECK_ERROR(DispatchError, call("t::alias", {xs[0]}), "t::alias returns a view", "a kernel for Inverting");
  CHECK_ERROR(DispatchError, call("t::split", {xs[0]}), "t::split returns a view");
  CHECK(fallback.counts() == CpuFallback::Counts{{"t::each_", 1}});
}

TEST_CASE_METHOD(Accelerator, "a write that the schema does not declare is copied back too") {
  library.def("raw((Tensor(a!), Tensor) pair, Tensor untouched) -> ()",
              [](std::tuple<Tensor, Tensor> pair, const Tensor&) {
                increase(std::get<0>(pair), 1);
                increase(std::get<1>(pair), 10);
              });
  const Tensor base = counting({4});
  const std::tuple pair(counting({1}), make_view(base, {2}, {2}, 1));
  call("t::raw", {pair, make_view(base, {1}, {1}, 0)});
  CHECK(read(std::get<0>(pair)) == Floats{1});
  CHECK(read(base) == Floats{0, 11, 2, 13});
  CHECK_ERROR(DispatchError, call("t::raw", {pair, base}), "t::raw", "only read", "overlaps");
  CHECK(read(std::get<0>(pair)) == Floats{1});

  library.def("touch_(Tensor(a!) x) -> ()", [](const Tensor&) {});
  library.def("touch(Tensor x) -> ()", [](const Tensor& x) { call("t::touch_", {x}); });
  library.def("grow(Tensor x) -> ()", [](const Tensor& x) { resize_tensor(x, {1, 4}); });
  const std::uint64_t version = base.version();
  call("t::touch", {base});
  CHECK(base.version() == version + 1);
  call("t::grow", {base});
  CHECK(base.sizes() == IntList{1, 4});
}

TEST_CASE_METHOD(Accelerator, "the kernel sees the caller's strides, and a view that it returns is one") {
  library.def("tail(Tensor x) -> Tensor",
              [](const Tensor& x) { return make_view(x, {1}, {1}, x.storage_offset() + x.stride(0)); });
  const Tensor base = counting({4});
  const auto tail = call("t::tail", {make_view(base, {2}, {2}, 1)}).to<Tensor>();
  copy_into(tail, ::counting({1}));
  CHECK(read(base) == Floats{0, 1, 2, 0});
}

TEST_CASE_METHOD(Accelerator, "a written view comes back as itself, and the rest of its base is untouched") {
  library.def("bump_(Tensor(a!) x) -> Tensor(a!)", [](Tensor& x) -> Tensor& {
    increase(x, 10);
    return x;
  });
  const Tensor base = counting({5});
  const Tensor odd = make_view(base, {2}, {2}, 1);
  CHECK(find_operator("t::bump_").typed<Tensor(const Tensor&)>()(odd).is_same(odd));
  CHECK(read(base) == Floats{0, 11, 2, 13, 4});
}

TEST_CASE_METHOD(Accelerator, "an out= argument that the CPU kernel resized is resized too") {
  library.def("copy.out(Tensor x, *, Tensor(a!) out) -> Tensor(a!)",
              [](const Tensor& x, Tensor& out) -> Tensor& {
                resize_tensor(out, x.sizes());
                copy_into(out, x);
                return out;
              });
  const Tensor out = counting({GENERATE(0, 1, 9)});
  CHECK(call("t::copy.out", {counting({2, 2})}, {{"out", out}}).to<Tensor>().is_same(out));
  CHECK(out.sizes() == IntList{2, 2});
  CHECK(out.device() == device);
  CHECK(read(out) == Floats{0, 1, 2, 3});
}

TEST_CASE_METHOD(Accelerator, "a view that the CPU kernel resizes finds the elements of its base") {
  library.def("resize_(Tensor(a!) x, int[] sizes) -> ()",
              [](const Tensor& x, IntList sizes) { resize_tensor(x, sizes); });
  const Tensor base = counting({4});
  const Tensor head = make_view(base, {2}, {1}, 0);
  call("t::resize_", {head, {4}});
  CHECK(read(head) == Floats{0, 1, 2, 3});
  const Tensor odd = make_view(base, {2}, {2}, 1);
  call("t::resize_", {odd, {2}});
  CHECK(read(odd) == Floats{1, 2});
  CHECK(read(base) == Floats{0, 1, 2, 3});
}

TEST_CASE_METHOD(Accelerator, "a Device result names the backend, not the CPU that stood in for it") {
  library.def("device_of(Tensor x) -> Device", [](const Tensor& x) { return x.device(); });
  CHECK(call("t::device_of", {counting({1})}).to<Device>() == device);
}

TEST_CASE_METHOD(Accelerator, "arguments that are one tensor, or overlap, do so on the CPU too") {
  library.def("both_(Tensor(a!) x, Tensor(b!) y) -> bool", [](const Tensor& x, const Tensor& y) {
    increase(x, 10);
    increase(y, 100);
    return x.is_same(y);
  });
  const Tensor x = counting({2});
  CHECK(call("t::both_", {x, x}) == true);
  CHECK(read(x) == Floats{110, 111});

  const Tensor base = counting({4});
  CHECK(call("t::both_", {make_view(base, {2}, {1}, 0), make_view(base, {2}, {1}, 1)}) == false);
  CHECK(read(base) == Floats{10, 111, 102, 3});
}

TEST_CASE_METHOD(Accelerator, "results that are one tensor stay one") {
  library.def("f(Tensor x) -> (Tensor, Tensor, Tensor)", [](const Tensor& x) {
    const Tensor fresh = plus(x, 1);
    return std::tuple(x, fresh, fresh);
  });
  const Tensor x = counting({2});
  const Value results = call("t::f", {x});
  CHECK(results.items()[0] == x);
  CHECK(results.items()[1] == results.items()[2]);
  CHECK(read(results.items()[1].tensor()) == Floats{1, 2});
}

TEST_CASE_METHOD(Accelerator, "a 0-dim CPU tensor is passed as it is, and does not place the result") {
  const Tensor scalar = ::counting({});
  library.def("first(Tensor scalar, Tensor x) -> Tensor", [&](const Tensor& first, const Tensor&) {
    CHECK(first.is_same(scalar));
    return first;
  });
  CHECK(call("t::first", {scalar, counting({2})}).to<Tensor>().device() == device);
  CHECK(scalar.device().is_cpu());
}

TEST_CASE_METHOD(Accelerator, "a Device argument is the CPU for the kernel, and places the result") {
  library.def("range(int n, Device? device) -> Tensor", [](std::int64_t n, std::optional<Device> where) {
    CHECK(where == Device());
    return ::counting({n});
  });
  library.def("to(Tensor x, Device device) -> Tensor",
              [](const Tensor& x, Device where) { return copy_to(x, where); });
  const auto made = call("t::range", {3, device}).to<Tensor>();
  CHECK(made.device() == device);
  CHECK(read(made) == Floats{0, 1, 2});
  CHECK(call("t::range", {3, "inverting"}).to<Tensor>().device() == Device("inverting:0"));
  CHECK(floats(call("t::to", {made, "cpu"}).to<Tensor>()) == Floats{0, 1, 2});
  CHECK(call("t::to", {made, "inverting:0"}).to<Tensor>().device() == Device("inverting:0"));
}

TEST_CASE_METHOD(Accelerator, "a written CPU tensor of an operator that mixes devices stays on the CPU") {
  library.def("copy_(Tensor(a!) self, Tensor source) -> Tensor(a!)",
              DefinitionOptions{.mixes_devices = true});
  library.impl("copy_", [](Tensor& self, const Tensor& source) -> Tensor& {
    copy_into(self, source);
    return self;
  });
  const Tensor target = make_tensor({2});
  CHECK(call("t::copy_", {target, counting({2})}) == target);
  CHECK(floats(target) == Floats{0, 1});
}

TEST_CASE_METHOD(Accelerator, "the CPU fallback serves variadic operators") {
  library.def("last(...) -> ...", [](BoxedCall& call) {
    const Tensor sum = plus(call.args().back().tensor(), 1);
    const ValueView results[] = {sum};
    call.add_result(Value::of(Tag::List, results));
  });
  const Value results = call("t::last", {1, counting({2})});
  CHECK(results.items()[0].tensor().device() == device);
  CHECK(read(results.items()[0].tensor()) == Floats{1, 2});
}

TEST_CASE_METHOD(Accelerator, "when the CPU cannot serve a call, nothing is written or counted") {
  library.def("fail_(Tensor(a!) x) -> ()", [](const Tensor& x) {
    increase(x, 1);
    throw ArgumentError("halfway");
  });
  library.def("nowhere(Tensor x) -> ()");
  const Tensor x = counting({1});
  CHECK_ERROR(ArgumentError, call("t::fail_", {x}), "halfway");
  CHECK_ERROR(DispatchError, call("t::nowhere", {x}), "t::nowhere has no kernel for Inverting",
              "the CPU fallback found none for CPU");
  CHECK(read(x) == Floats{0});
  CHECK(fallback.counts().empty());

  library.fallback(key("CPU"), fallback);
  library.fallback(key("Tracer"), fallback);
  CHECK_ERROR(DispatchError, call("t::nowhere", {::counting({1})}), "the dense key of a backend", "not CPU");
  const IncludeKeys tracing(key("Tracer"));
  CHECK_ERROR(DispatchError, call("t::nowhere", {x}), "not Tracer");
}

TEST_CASE_METHOD(Accelerator, "the CPU fallback counts the calls of all threads", "[threads]") {
  library.def("a(Tensor x) -> ()", [](const Tensor&) {});
  library.def("b(Tensor x) -> ()", [](const Tensor&) {});
  const Tensor x = counting({2});
  const auto work = [&] {
    for (int i = 0; i < 300; ++i) {
      call(i % 3 == 0 ? "t::a" : "t::b", {x});
      (void)fallback.counts();
    }
  };
  {
    const std::jthread threads[] = {std::jthread(work), std::jthread(work), std::jthread(work)};
  }
  CHECK(fallback.counts() == CpuFallback::Counts{{"t::a", 300}, {"t::b", 600}});
}

TEST_CASE_METHOD(Accelerator, "the CPU fallback serves arguments that view one storage in two dtypes") {
  library.def("clear_(Tensor(a!) bytes, Tensor floats) -> float",
              [](const Tensor& bytes, const Tensor& floats) {
                std::fill_n(bytes.data<std::uint8_t>(), bytes.numel(), 0);
                return double{floats.data<float>()[0] + floats.data<float>()[1]};
              });
  const Tensor x = counting({4});
  const Tensor third = make_view_as(x, ScalarType::UInt8, {4}, {1}, 8);
  CHECK(call("t::clear_", {third, make_view(x, {2}, {1}, 2)}).to<double>() == 3);
  CHECK(read(x) == Floats{0, 1, 0, 3});
}
