#include <thread>

#include "graphs.h"

using namespace opyard;

namespace {

Tensor doubled(TensorList in) { return in[0] + in[0]; }

TEST_CASE("the outermost calls are recorded, with names for their arguments") {
  const Tensor weight = counting({2, 3});
  const Tensor bias = counting({2});
  const auto model = [&](TensorList in) {
    const Tensor hidden = relu_(linear(in[0], weight, bias));
    return std::vector{add(hidden, ones({2}), 2), std::get<1>(max(in[1], 0))};
  };
  const Graph graph = trace({{"x", counting({1, 3})}, counting({4})}, model, {{"fc.weight", weight}});
  CHECK(graph.to_string() ==
        "graph(%x: float32[1, 3], %input0: float32[4]):\n"
        "  %fc.weight: float32[2, 3] = constant\n"
        "  %constant0: float32[2] = constant\n"
        "  %0: float32[1, 2] = aten::linear(input=%x, weight=%fc.weight, bias=%constant0)\n"
        "  %1: float32[1, 2] = aten::relu_(self=%0)\n"
        "  %2: float32[2] = aten::ones(size=[2], device=%device)\n"
        "  %3: float32[1, 2] = aten::add.Tensor(self=%1, other=%2, alpha=2)\n"
        "  %4: float32[], %5: int64[] = aten::max.dim(self=%input0, dim=0)\n"
        "  return %3, %5\n");
  CHECK(first_of(graph, {ones({1, 3}), ones({4})}) == Floats{5, 15});
  CHECK(graph.inputs().at(0).name == "x");
  CHECK(graph.inputs().at(1).tensor.sizes() == IntList{4});
}

TEST_CASE("names are checked, and generated ones avoid them") {
  const Tensor x = counting({2});
  CHECK_ERROR(ArgumentError, Trace({{"a", x}}, {{"a", ones({1})}}), "'a' is given twice");
  CHECK_ERROR(ArgumentError, Trace({{"a\nb", x}}), "a\\x0ab", "cannot be a name");
  CHECK_ERROR(ArgumentError, Trace({x, x}), "inputs 0 and 1 are one tensor");
  CHECK_ERROR(ArgumentError, Trace({Tensor()}), "input 0 is undefined");
  check_mentions(trace({{"0", x}}, doubled).to_string(), {"%1: float32[2] = aten::add.Tensor(self=%0"});
}

TEST_CASE("an out= form with two results is replayed") {
  const auto work = [](TensorList in) {
    const Tensor values = empty({0});
    const Tensor indices = empty({0}, {.dtype = ScalarType::Int64});
    topk_out(values, indices, in[0], 2);
    return std::vector{add(values, indices)};
  };
  CHECK(first_of(trace({counting({3})}, work), {tensor({10.0, 30.0, 20.0})}) == Floats{31, 22});
}

TEST_CASE("writes through views, in place and with out= are replayed") {
  const Tensor out = make_tensor({0});
  const auto work = [&](TensorList in) {
    select(in[0], 0, 1).mul_(10);
    add_out(out, in[0], in[0]);
    return std::vector{out, in[0]};
  };
  const Graph graph = trace({counting({2, 2})}, work);
  const Tensor x = ones({2, 2});
  const std::vector<Tensor> outputs = graph.run({x});
  CHECK(values_of(outputs[0]) == Floats{2, 2, 20, 20});
  CHECK(outputs[1].is_same(x));
  CHECK(values_of(x) == Floats{1, 1, 10, 10});
  CHECK(values_of(out) == Floats{0, 2, 40, 60});
}

TEST_CASE("every replay starts from the constants as they were captured") {
  const Tensor weight = ones({1});
  const auto step = [&](TensorList in) {
    const Tensor mean = tensor({0.0});
    // Its schema does not declare that it writes the statistics.
    batch_norm(in[0], {}, {}, mean, tensor({1.0}), true, 0.5, 1e-5, false);
    return std::vector{mean + weight, weight};
  };
  const Graph graph = trace({counting({2, 1})}, step);
  weight.fill_(100);
  for (int run = 0; run < 2; ++run) {
    const std::vector<Tensor> outputs = graph.run({full({2, 1}, 8.0)});
    CHECK(values_of(outputs[0]) == Floats{5});
    outputs[1].fill_(-1);
  }
}

TEST_CASE("state in a constant is refused and put back, and state in an input is carried") {
  const Tensor mean = zeros({1});
  const auto update = [&](TensorList in) {
    return batch_norm(in[0], {}, {}, mean, ones({1}), true, 0.5, 1e-5, false);
  };
  CHECK_ERROR(ArgumentError, trace({counting({2, 1})}, update, {{"mean", mean}}),
              "updates the constant 'mean'", "as an input");
  CHECK_ERROR(ArgumentError, trace({ones({1})}, [&](TensorList in) { return mean.add_(in[0]); }),
              "updates the constant 'constant0' (float32[1])");
  CHECK(values_of(mean) == Floats{0});

  const Graph total = trace({ones({1}), zeros({1})}, [](TensorList in) { return in[1].add_(in[0]); });
  total.run({full({1}, 5.0), mean});
  CHECK(first_of(total, {full({1}, 5.0), mean}) == Floats{10});

  const Graph local = trace({ones({2})}, [](TensorList in) { return counting({2}).add_(in[0]); });
  CHECK(first_of(local, {ones({2})}) == Floats{1, 2});
}

TEST_CASE("constants that share storage go on sharing it") {
  const auto work = [](TensorList in) {
    const Tensor table = counting({3, 2});
    make_view(table, {2}, {1}, 4).add_(in[0]);
    return sum(table);
  };
  const Graph graph = trace({ones({2})}, work);
  CHECK(first_of(graph, {full({2}, 10.0)}) == Floats{35});
  CHECK(first_of(graph, {zeros({2})}) == Floats{15});
}

TEST_CASE("two storages over one memory may be read, and not written") {
  float memory[] = {1, 2};
  const Tensor a = from_blob(memory, {2});
  const Tensor b = from_blob(memory, {2, 1});
  const Graph graph = trace({}, [&](TensorList) { return a * b; }, {{"a", a}, {"b", b}});
  check_mentions(graph.to_string(), {"%b: float32[2, 1] = constant, sharing memory with %a"});
  CHECK(first_of(graph, {}) == Floats{1, 2, 2, 4});
  CHECK_ERROR(ArgumentError, trace({}, [&](TensorList) { return a.mul_(b.view({2})); }), "aten::mul_",
              "another storage");
  CHECK_ERROR(ArgumentError, trace({a}, [&](TensorList) { return relu(b); }), "shares memory");
}

TEST_CASE("a tensor that no traced call made may not share memory with one that varies") {
  const Tensor x = counting({2, 2});
  const Tensor row = select(x, 0, 1);
  CHECK_ERROR(ArgumentError, trace({x}, [&](TensorList in) { return in[0] + row; }), "aten::add.Tensor",
              "argument 'other'", "shares memory", "pass it as an input");
  CHECK_ERROR(ArgumentError, trace({x}, [](TensorList in) { return make_alias(relu(in[0])); }), "output 0",
              "shares memory");
  const Graph graph = trace({x, row}, [](TensorList in) { return in[0] + in[1]; });
  CHECK(first_of(graph, {x, ones({2})}) == Floats{1, 2, 3, 4});
}

TEST_CASE("a trace keeps no dead tensor, and does not mistake the next one at its address") {
  const Ref<InvertingBackend> backend = make_ref<InvertingBackend>();
  Library library("t");
  library.backend("Far", backend);
  library.def("far() -> Tensor", [] { return make_tensor({4096}, ScalarType::Float32, Device("far")); });
  const auto work = [&](TensorList in) {
    Tensor total = in[0];
    for (int i = 0; i < 100; ++i) {
      call("t::far");
      relu(total);
      total = total + tensor({static_cast<float>(i)});
    }
    CHECK(backend->live <= 2);
    return total;
  };
  CHECK(first_of(trace({zeros({1})}, work), {ones({1})}) == Floats{4951});
}

TEST_CASE("an exception ends the trace, and one that is caught spoils it") {
  const Tensor x = counting({2});
  CHECK_ERROR(ArgumentError, trace({x}, [](TensorList in) { return view(in[0], {3}); }), "aten::view");
  CHECK(first_of(trace({x}, doubled), {x}) == Floats{0, 2});

  Trace scope({x});
  CHECK_THROWS(view(x, {3}));
  CHECK_ERROR(Error, scope.finish({x}), "went on after aten::view failed");
  CHECK_ERROR(Error, scope.finish({x}), "ended already");
}

TEST_CASE("traces nest, end in any order, and record replays") {
  const Tensor x = counting({2});
  Trace outer({x});
  const Tensor y = x * 3;
  const Graph inner = trace({y}, doubled);
  Trace last({y});
  const Tensor z = inner.run({y})[0];
  const Graph whole = outer.finish({z});
  const Graph tail = last.finish({-z});
  CHECK(first_of(whole, {ones({2})}) == Floats{6, 6});
  CHECK(first_of(inner, {ones({2})}) == Floats{2, 2});
  CHECK(first_of(tail, {ones({2})}) == Floats{-2, -2});

  Library library("t");
  library.def("is_traced() -> bool");
  library.impl("is_traced", key("CPU"), [] { return false; });
  library.impl("is_traced", key("Tracer"), [] { return true; });
  CHECK_FALSE(call("t::is_traced").to<bool>());
}

TEST_CASE("a replay seeds and makes generators where the code did") {
  const auto seeded = [](TensorList in) {
    manual_seed(3);
    return in[0] + rand({4}) + empty({4}).uniform_(0, 1, Generator(5));
  };
  const Graph graph = trace({zeros({4})}, seeded);
  const Floats expected = values_of(seeded({ones({4})}));
  CHECK(first_of(graph, {ones({4})}) == expected);
  CHECK(first_of(graph, {ones({4})}) == expected);
}

TEST_CASE("a trace that would miss calls is refused") {
  std::optional<IncludeKeys> earlier(std::in_place, KeySet());
  Trace scope({});
  earlier.reset();
  CHECK_ERROR(Error, scope.finish({}), "missed calls");
  const ExcludeKeys hidden(key("Tracer"));
  CHECK_ERROR(Error, Trace({}), "excludes the key Tracer");
}

TEST_CASE("a trace belongs to its thread, but any may abandon it", "[threads]") {
  const Tensor x = counting({2});
  std::optional<Trace> dropped(std::in_place, std::vector<NamedTensor>{x});
  Trace scope({x});
  std::string refusal;
  std::thread([&] {
    relu(counting({2}));
    dropped.reset();
    refusal = message_of<Error>([&] { scope.finish({x}); });
  }).join();
  check_mentions(refusal, {"on the thread that began it"});
  CHECK(scope.finish({x}).to_string() == "graph(%input0: float32[2]):\n  return %input0\n");
}

}  // namespace
