#include <cmath>
#include <thread>

#include <opyard/dispatcher/cpu_fallback.h>
#include <opyard/layers/autograd.h>

#include "graphs.h"

using namespace opyard;

namespace {

TEST_CASE("inputs must be as they were traced, unless any sizes are allowed") {
  const Graph graph = trace({{"x", counting({2})}}, [](TensorList in) { return relu(in[0]); });
  CHECK_ERROR(ArgumentError, graph.run({}), "takes 1 input, got 0");
  CHECK_ERROR(ArgumentError, graph.run({Tensor()}), "input 'x'", "got None");
  CHECK_ERROR(ArgumentError, graph.run({counting({3})}), "traced as float32[2]", "float32[3]",
              "with_any_sizes");
  const Graph loose = graph.with_any_sizes();
  CHECK(first_of(loose, {counting({3})}) == Floats{0, 1, 2});
  CHECK_ERROR(ArgumentError, loose.run({counting({2, 1})}), "input 'x'");
  CHECK_ERROR(ArgumentError, loose.run({tensor({1, 2})}), "int64[2]");
}

TEST_CASE("sizes that hang on the data are checked, and so is the length of a list") {
  const Graph graph = trace({counting({3})}, [](TensorList in) { return stack(unbind(nonzero(in[0]))); });
  CHECK(graph.run({tensor({1.0, 0.0, 1.0})})[0].data<std::int64_t>()[0] == 0);
  CHECK_ERROR(ArgumentError, graph.run({ones({3})}), "call 1 of the graph, aten::nonzero", "int64[3, 1]",
              "int64[2, 1]");
  CHECK_ERROR(ArgumentError, graph.with_any_sizes().run({ones({3})}), "aten::unbind.int", "a list of 3",
              "one of 2");
}

TEST_CASE("a value that left the graph must come again") {
  const auto branch = [](TensorList in) {
    return equal(in[0], in[1]) ? in[0] * in[0].item().to_double() : in[1];
  };
  const Graph graph = trace({full({1}, 3.0), full({1}, 3.0)}, branch);
  check_mentions(graph.to_string(), {"  check aten::item(self=%input0) == 3.0\n"});
  const Tensor three = full({1}, 3.0);
  CHECK(first_of(graph, {three, three}) == Floats{9});
  CHECK_ERROR(ArgumentError, graph.run({three, ones({1})}), "aten::equal", "gave False, but True");
  CHECK_ERROR(ArgumentError, graph.run({ones({1}), ones({1})}), "aten::item", "gave 1.0, but 3.0");

  CHECK(graph.run({on_meta({1}), on_meta({1})})[0].sizes() == IntList{1});
  CHECK_THROWS_AS(trace({on_meta({1}), on_meta({1})}, [&](TensorList in) { return graph.run(in); }), Error);

  const Graph read = trace({full({}, NAN)}, [](TensorList in) { return full({}, in[0].item()); });
  CHECK(std::isnan(first_of(read, {full({}, NAN)})[0]));
}

TEST_CASE("a result that was its own argument must be so again only if that is written") {
  const Tensor transposed = counting({2, 2}).t();
  const Graph reads = trace({counting({2, 2})}, [](TensorList in) { return view(in[0].contiguous(), {4}); });
  CHECK(first_of(reads, {transposed}) == Floats{0, 2, 1, 3});
  const auto work = [](TensorList in) {
    const Tensor copy = in[0].contiguous();
    in[0].zero_();
    return copy;
  };
  const Graph writes = trace({counting({2, 2})}, work);
  CHECK(first_of(writes, {counting({2, 2})}) == Floats{0, 0, 0, 0});
  CHECK_ERROR(ArgumentError, writes.run({transposed}), "aten::contiguous", "a new tensor", "strides");
}

TEST_CASE("any other operator that gave one tensor twice must do so again") {
  Library library("t");
  library.def("clip(Tensor x) -> Tensor", [](const Tensor& x) { return x.item<float>() < 0 ? relu(x) : x; });
  library.def("both(Tensor x) -> Tensor[]", [](const Tensor& x) {
    const Tensor y = relu(x);
    return std::vector{y, x.item<float>() < 0 ? -x : y};
  });
  const Graph clip =
      trace({ones({1})}, [](TensorList in) { return call("t::clip", {in[0]}).to<Tensor>() - in[0]; });
  const Graph both =
      trace({ones({1})}, [](TensorList in) { return call("t::both", {in[0]}).to<TensorList>()[0]; });
  CHECK(first_of(clip, {full({1}, 2.0)}) == Floats{0});
  CHECK(first_of(both, {full({1}, 2.0)}) == Floats{2});
  CHECK_ERROR(ArgumentError, clip.run({full({1}, -2.0)}), "t::clip", "a new tensor");
  CHECK_ERROR(ArgumentError, both.run({full({1}, -2.0)}), "t::both", "a new tensor");
}

TEST_CASE("as_strided finds the storage that it was traced with") {
  const Tensor tail = slice(counting({6}), 0, 4);
  const auto work = [&](TensorList in) {
    return as_strided(in[0], {2}, {2}) + as_strided(tail, {2}, {1}, 1);
  };
  const Graph graph = trace({counting({2, 2})}, work);
  CHECK(first_of(graph, {counting({2, 2})}) == Floats{1, 4});
  CHECK_ERROR(ArgumentError, graph.run({counting({2, 2}).t()}), "as_strided", "[2, 1]");
}

TEST_CASE("constants and factories follow the inputs to meta and to other devices") {
  const Tensor weight = counting({3, 2}).t();
  const auto model = [&](TensorList in) {
    const Tensor product = mm(in[0], weight) + ones({3}) + zeros({3}, {.device = in[0].device()});
    return product * sum(weight).item().to_double();
  };
  const Graph graph = trace({counting({1, 2})}, model).with_any_sizes();
  const Tensor shaped = graph.run({on_meta({5, 2})})[0];
  CHECK(shaped.device() == DeviceType::Meta);
  CHECK(shaped.sizes() == IntList{5, 3});

  Library library("t");
  library.backend("Far", make_ref<InvertingBackend>());
  library.fallback(key("Far"), run_on_cpu);
  const Tensor result = graph.run({copy_to(ones({1, 2}), Device("far:1"))})[0];
  CHECK(result.device() == Device("far:1"));
  CHECK(values_of(result) == Floats{30, 90, 150});

  const Graph from_far = trace({copy_to(ones({2}), Device("far"))}, [](TensorList in) {
    return std::vector{in[0] + ones({2}, {.device = in[0].device()}), ones({1})};
  });
  CHECK(first_of(from_far, {ones({2})}) == Floats{2, 2});
  CHECK(from_far.run({copy_to(ones({2}), Device("far"))})[1].device().is_cpu());
  const Graph to_cpu = trace({ones({2})}, [](TensorList in) { return std::vector{in[0].cpu(), in[0]}; });
  const std::vector<Tensor> moved = to_cpu.run({copy_to(ones({2}), Device("far"))});
  CHECK(moved[0].device().is_cpu());
  CHECK_FALSE(moved[1].device().is_cpu());
  CHECK(trace({}, [](TensorList) { return ones({2}); }).run({}, DeviceType::Meta)[0].device() ==
        DeviceType::Meta);
}

TEST_CASE("a constant that was traced on meta serves only there") {
  const Tensor weight = on_meta();
  const Graph graph = trace({on_meta()}, [&](TensorList in) { return in[0] + weight; }, {{"w", weight}});
  CHECK(graph.run({on_meta()})[0].sizes() == IntList{2});
  CHECK_ERROR(ArgumentError, graph.run({ones({2})}), "constant 'w'", "no data");
  CHECK_ERROR(Error, graph.save("unwritten.json"), "constant 'w'", "no data");
}

TEST_CASE("gradients reach the inputs, except where the traced code turned them off") {
  const Tensor weight = full({2}, 3.0);
  weight.requires_grad_();
  const auto loss = [&](TensorList in) {
    const Tensor tracked = relu_(in[0] * weight) + in[0].detach();
    const Tensor untracked = [&] {
      const NoGrad guard;
      return in[0] * 100;
    }();
    return sum(tracked + untracked);
  };
  const Tensor x = tensor({2.0, -2.0});
  x.requires_grad_();
  const Graph graph = trace({x}, loss);
  backward(graph.run({x}));
  CHECK(values_of(x.grad()) == Floats{3, 0});
  CHECK_FALSE(weight.grad().defined());
  CHECK_FALSE(graph.run({ones({2})})[0].requires_grad());

  const Graph for_inference = [&] {
    const NoGrad guard;
    return trace({x}, [](TensorList in) { return sum(in[0] * in[0]); });
  }();
  CHECK(values_of(grad(for_inference.run({x}), {x})[0]) == Floats{4, -4});
}

TEST_CASE("each run dispatches anew") {
  const Graph graph = trace({counting({2})}, [](TensorList in) { return relu(in[0]); });
  {
    Library library("aten");
    library.impl("relu", key("CPU"), [](const Tensor& x) { return x + 7; });
    CHECK(first_of(graph, {counting({2})}) == Floats{7, 8});
  }
  CHECK(first_of(graph, {counting({2})}) == Floats{0, 1});
}

TEST_CASE("an intermediate is freed after its last use") {
  int live = 0;
  int most = 0;
  float memory[20] = {};
  int made = 0;
  Library library("t");
  library.def("next(Tensor[] xs) -> (Tensor, Tensor)", [&](TensorList) {
    const auto counted = [&] {
      most = std::max(most, ++live);
      return from_blob(memory + (made++ % 20), {1}, {}, [&](void*) { --live; });
    };
    return std::tuple(counted(), counted());
  });
  const auto chain = [](TensorList in) {
    Tensor x = in[0];
    for (int i = 0; i < 10; ++i) x = call("t::next", {{x, x}}).items()[0].to<Tensor>();
    return x;
  };
  const Graph graph = trace({ones({1})}, chain);
  most = 0;
  graph.run({ones({1})});
  CHECK(most == 3);
  CHECK(live == 0);
}

TEST_CASE("a kernel that has begun to write a constant is caught") {
  Library library("t");
  library.def("sly(Tensor x) -> ()", [](const Tensor& /*x*/) {});
  const Tensor weight = ones({1});
  Trace scope({}, {{"w", weight}});
  call("t::sly", {weight});
  const Graph graph = scope.finish({});
  library.impl("sly", [](const Tensor& x) { x.zero_(); });
  CHECK_ERROR(Error, graph.run({}), "constant 'w'", "overwritten");
}

TEST_CASE("a move that the traced run did not need is made by a replay that does") {
  const Graph graph = trace({ones({2}), ones({2})}, [](TensorList in) { return in[1].to(in[0].device()); });
  CHECK(graph.run({on_meta(), ones({2})})[0].device() == DeviceType::Meta);
}

TEST_CASE("threads replay one graph at once", "[threads]") {
  const Tensor scale = full({2}, 2.0);
  const Graph graph =
      trace({ones({2})}, [&](TensorList in) { return tensor({1.0, 1.0}).add_(in[0]) * scale; });
  std::atomic<int> right = 0;
  std::vector<std::jthread> threads;
  for (const float number : {1.0F, 2.0F, 3.0F}) {
    threads.emplace_back([&, number] {
      for (int i = 0; i < 300; ++i)
        right += first_of(graph, {full({2}, number)})[1] == 2 * (1 + number) ? 1 : 0;
    });
  }
  threads.clear();
  CHECK(right == 900);
}

}  // namespace

TEST_CASE("the traced code's own NoGrad is kept, even under another") {
  const auto function = [](TensorList in) {
    const Tensor constant = [&] {
      const NoGrad inner;
      return in[0] * 1;
    }();
    return in[0] * constant;
  };
  const Graph graph = [&] {
    const NoGrad outer;
    return trace({ones({})}, function);
  }();
  const Tensor x = tensor(3.0).requires_grad_();
  CHECK(grad(graph.run({x}), {x})[0].item<float>() == 3);
}

TEST_CASE("a write to one input counts for all, since a replay may be given one tensor twice") {
  const Graph graph = trace({zeros({2, 2}), zeros({2, 2})}, [](TensorList in) {
    in[0].contiguous();
    in[1].add_(1);
    return in[0] * 1;
  });
  const Tensor twice = zeros({2, 2}).t();
  CHECK_ERROR(ArgumentError, graph.run({twice, twice}), "aten::contiguous");
}
