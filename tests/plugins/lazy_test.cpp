// What the operator suite, which reads each result at once, cannot show: what is deferred, and how it is
// compiled.

#include <cmath>
#include <limits>
#include <random>
#include <thread>

#include <opyard/opyard.h>

#include "harness/catch.h"
#include "plugins/calls.h"

using namespace opyard;

namespace {

Device lazy() {
  load_plugin("lazy");
  return Device("lazy");
}

std::int64_t counter(const std::string& name) {
  return *call("lazy::counters").to<Dict<std::string, std::int64_t>>().find(name);
}

std::string last_plan() { return call("lazy::last_plan").to<std::string>(); }

bool holds(const Tensor& tensor, const Tensor& expected) { return equal(tensor.cpu(), expected); }

/// Has no room for more than 100,000 bytes at once.
struct SmallAllocator : Allocator {
  void* allocate(std::size_t bytes, Device /*device*/) override {
    if (bytes > 100'000) throw Error("no luck");
    return operator new(bytes, std::align_val_t{64});
  }
  void deallocate(void* data, std::size_t /*bytes*/, Device /*device*/) noexcept override {
    operator delete(data, std::align_val_t{64});
  }
};

/// One of many calls on the tensors of `pool`, which are square, or on views of them.
void play_a_move(std::vector<Tensor>& pool, std::mt19937& random) {
  const auto any = [&]() -> Tensor& { return pool[random() % pool.size()]; };
  const Tensor a = random() % 4 == 0 ? any().t() : any();
  const Tensor b = random() % 4 == 0 ? any().t() : any();
  Tensor& result = any();
  switch (random() % 15) {
    case 0: result = sin(a + b); break;
    case 1: result = tanh(a * b[3]) + 0.5; break;
    case 2: result = where(a > b, a, b[{Slice{}, Slice{0, 1}}]); break;
    case 3: result = (a * 3).to(ScalarType::Int32).to(ScalarType::Float32) / 3; break;
    case 4: result = a - b.mean(); break;
    case 5: result = a; break;
    case 6: result = b.flip({0}) + ones_like(a); break;
    case 7: a.add_(b).cos_(); break;
    case 8: a[{Slice{1, 140}}].copy_(b[{Slice{0, 139}}]).mul_(-0.5); break;
    case 9: sub_out(result, a, b); break;
    case 10: a[5].fill_(2); break;
    case 11: a.mul_(b[0][1].sin()); break;
    case 12: result = sqrt(abs(-a * b) / 3).sub_(b, 0.25); break;
    case 13: a.add_(relu(b) / (abs(a) + 1), -0.3).mul_(b[1][2].cos()); break;
    default: result = cos(a) * cos(b);
  }
}

}  // namespace

TEST_CASE("a read drops dead calls, fuses a chain, and reuses the plan for the same shapes") {
  const auto chain = [](const Tensor& x, double factor) {
    exp(x);
    return relu(x * factor + 1);
  };
  const Tensor x = randn({300, 100});
  const Tensor there = x.to(lazy());
  Tensor y = chain(there, 2);
  CHECK(counter("pending") == 4);
  CHECK(holds(there, x));
  CHECK(counter("runs") == 0);
  CHECK(holds(y, chain(x, 2)));
  CHECK(last_plan() ==
        "vector pass over [300, 100]\n"
        "  %2: float32[300, 100] = aten::mul.Scalar(%0)\n"
        "  %3: float32[300, 100] = aten::add.Scalar(%2)\n"
        "  %4: float32[300, 100] = aten::relu(%3)\n"
        "  store %4\n");
  CHECK(counter("dropped") == 1);

  y = chain(y, -3);
  call("lazy::mark_step");
  CHECK(counter("runs") == 2);
  CHECK(counter("compiled") == 1);
  CHECK(holds(y, chain(chain(x, 2), -3)));

  for (int rows = 1; rows <= 70; ++rows) chain(there[{Slice{0, rows}}], 1).cpu();
  CHECK(counter("compiled") == 71);
  CHECK(counter("cached") == 64);
}

TEST_CASE("random programs of views and writes give the bits of eager mode") {
  for (unsigned seed = 0; seed < 12; ++seed) {
    std::vector<Tensor> eager(4);
    std::vector<Tensor> deferred(4);
    manual_seed(seed);
    for (std::size_t i = 0; i < eager.size(); ++i) {
      eager[i] = randn({140, 140});
      deferred[i] = eager[i].to(lazy());
    }
    for (std::vector<Tensor>* pool : {&eager, &deferred}) {
      std::mt19937 random(seed);
      for (int move = 0; move < 40; ++move) play_a_move(*pool, random);
    }
    INFO("with the seed " << seed);
    for (std::size_t i = 0; i < eager.size(); ++i) CHECK(holds(deferred[i], eager[i]));
  }
  CHECK(counter("runs") == 12);
  CHECK(counter("passes") > 12);
}

TEST_CASE("instructions treat special numbers as the kernels do, on every thread") {
  const double infinity = std::numeric_limits<double>::infinity();
  const Tensor specials = tensor({0.0, -0.0, 1.5, -2.25, 1e-40, 3e38, infinity, -infinity, std::nan("")});
  const Tensor x = specials.view({9, 1}).repeat({1001, 9});
  const Tensor y = specials.repeat({9009, 1});
  const auto compute = [](const Tensor& a, const Tensor& b) {
    return std::vector{add(a, b, 0.3), sub(a, b, 3), a * b,  a / b,   a / 7,
                       add(a, 0.1, 3), -a,           abs(a), sqrt(a), relu(a)};
  };
  const std::vector<Tensor> expected = compute(x, y);
  const std::vector<Tensor> results = compute(x.to(lazy()), y.to(lazy()));
  for (std::size_t i = 0; i < results.size(); ++i) {
    CAPTURE(i);
    CHECK(allclose(results[i].cpu(), expected[i], 0, 0, /*equal_nan=*/true));
    CHECK(allclose(1 / results[i].cpu(), 1 / expected[i], 0, 0, /*equal_nan=*/true));  // The sign of a zero.
  }
  CHECK(last_plan().starts_with("vector pass"));
  CHECK(counter("passes") == 1);
}

TEST_CASE("a kernel pass broadcasts, promotes and follows the order in memory, on every thread") {
  const Tensor x = randn({2, 3, 20001}).permute({2, 0, 1});
  const Tensor bias = randint(5, {2, 1});
  const auto compute = [](const Tensor& a, const Tensor& b) {
    return (tanh(a + b).to(ScalarType::Float16) * a[0][0][0]).add_(b);
  };
  const Tensor result = compute(x.to(lazy()), bias.to(lazy()));
  CHECK(result.strides() == compute(x, bias).strides());
  CHECK(holds(result, compute(x, bias)));
  CHECK(last_plan().starts_with("kernel pass"));
  CHECK(counter("passes") == 1);
  CHECK(counter("kernels") == 0);
}

TEST_CASE("every operator with the tag pointwise joins a pass") {
  for (const std::string& op : unary_pointwise_operators()) {
    INFO(op);
    const Tensor x =
        full({20000}, 1, {.dtype = op == "aten::bitwise_not" ? ScalarType::Int32 : ScalarType::Float32});
    const Tensor on_lazy = x.to(lazy());
    const std::int64_t kernels = counter("kernels");
    const auto y = call(op, {on_lazy * 1}).to<Tensor>();
    const auto expected = call(op, {x}).to<Tensor>();
    CHECK(allclose(y.cpu().to(ScalarType::Float64), expected.to(ScalarType::Float64)));
    CHECK(counter("kernels") == kernels);
    check_mentions(last_plan(), {"pass over [20000]"});
    // The others are recorded as their parts.
    if (!has_kernel_at(op, "CompositeImplicitAutograd")) check_mentions(last_plan(), {op});
  }
}

TEST_CASE("a dtype that no pass computes in is converted, viewed, added or refused as in eager mode") {
  const ScalarType dtype = GENERATE(ScalarType::UInt16, ScalarType::UInt64, ScalarType::Float8E5M2,
                                    ScalarType::Complex64, ScalarType::Complex128);
  INFO(to_string(dtype));
  const Tensor x = remainder(arange(20000.0), 7);
  const Tensor converted = (x.to(lazy()) + 1).to(dtype);
  CHECK(holds(converted.to(ScalarType::Float32), x + 1));
  const Tensor bytes = aten("view.dtype", {converted, ScalarType::UInt8});
  CHECK(same(bytes.cpu(), aten("view.dtype", {(x + 1).to(dtype), ScalarType::UInt8})));
  if (is_complex(dtype)) {
    CHECK(same((converted + converted).cpu(), (2 * x + 2).to(dtype)));
  } else {
    CHECK_ERROR(ArgumentError, converted + converted, "aten::add", to_string(dtype));
  }
}

TEST_CASE("a call takes what it needs of the world when it is made") {
  const Tensor x = ones({4}, {.device = lazy()});
  const Tensor factor = tensor(2.0);
  const Tensor y = x * factor;
  factor.fill_(5);
  copy_into(x, zeros({4}));
  CHECK(holds(y, full({4}, 2.0)));

  manual_seed(3);
  const Tensor first = randn({5}, {.device = lazy()});
  const Tensor second = rand_like(first + 1);
  manual_seed(3);
  const Tensor expected = randn({5});
  CHECK(holds(second, rand_like(expected)));
  CHECK(holds(first, expected));
}

TEST_CASE("faults of shapes and of elements come at the call") {
  const Tensor x = arange(3, {.device = lazy()});
  CHECK_ERROR(ArgumentError, x + ones({2}, {.device = lazy()}), "aten::add", "[3]", "[2]");
  CHECK_ERROR(ArgumentError, x.view({5}), "aten::view", "[5]");
  CHECK_ERROR(ArgumentError, x.index_select(0, x + 1), "out of bounds");
  CHECK_ERROR(ArgumentError, x.remainder_(x), "division by zero");
  CHECK_ERROR(ArgumentError, x.to(Device("lazy:1")), "only lazy:0");
  CHECK(holds(x, arange(3)));
}

TEST_CASE("a kernel that fails later spoils only what depends on it") {
  Library library("test");
  library.def("unknown(Tensor x) -> Tensor");

  const Tensor x = ones({20000}, {.device = lazy()});
  const Tensor spoiled = cumsum(x.expand({2, 20000}), 0) + 1;
  const Tensor sound = x + 1;
  set_allocator(DeviceType::CPU, make_ref<SmallAllocator>());
  CHECK(holds(sound, full({20000}, 2.0)));
  set_allocator(DeviceType::CPU, nullptr);
  CHECK_ERROR(Error, spoiled.cpu(), "aten::cumsum", "no luck");
  CHECK_ERROR(Error, call("lazy::mark_step"), "aten::cumsum", "no luck");
  CHECK_NOTHROW(call("lazy::mark_step"));
  const Tensor further = spoiled * 2;
  CHECK_ERROR(Error, call("lazy::mark_step"), "aten::cumsum", "no luck");
  CHECK_ERROR(DispatchError, call("test::unknown", {x}), "test::unknown has no kernel for Lazy");
}

TEST_CASE("a chain that nobody reads stays short, on several threads", "[threads]") {
  std::vector<Tensor> sums(3, zeros({2}, {.device = lazy()}));
  {
    std::vector<std::jthread> threads;
    threads.reserve(sums.size());
    for (Tensor& sum : sums) {
      threads.emplace_back([&sum] {
        for (int i = 0; i < 2000; ++i) sum = sum + 1;
      });
    }
  }
  CHECK(counter("pending") < 1024);
  for (const Tensor& sum : sums) CHECK(holds(sum, full({2}, 2000.0)));

  // Nor does it pile up inputs that the program has dropped. Their pages are never touched.
  for (int i = 0; i < 5; ++i) {
    const Tensor input = empty({1 << 25}, {.device = lazy()});
    copy_into(input[0], tensor(1.0));
    sums[0] += input[0];
  }
  CHECK(counter("pending") == 1);
  CHECK(holds(sums[0], full({2}, 2005.0)));
}

TEST_CASE("optimiser updates follow their formulas, and share a pass with the calls before them") {
  const Device device = GENERATE(Device(), lazy());
  lazy();
  const Tensor start = randn({200, 100}, {.dtype = ScalarType::Float64}).t();
  const Tensor grad = randn_like(start);
  const auto placed = [&](const Tensor& x) { return x.clone().to(device); };
  const auto is_near = [](const Tensor& x, const Tensor& y) { return allclose(x.cpu(), y, 1e-12, 1e-12); };
  const Tensor slope = grad * 0.5 + start * 0.1;

  const Tensor param = placed(start);
  const Tensor velocity = placed(grad);
  call("lazy::sgd_momentum_", {param, placed(grad) * 0.5, velocity, 0.01, 0.8, 0.1, true});
  CHECK(is_near(velocity, grad * 0.8 + slope));
  CHECK(is_near(param, start - (slope + (grad * 0.8 + slope) * 0.8) * 0.01));

  const Tensor mean = placed(grad);
  const Tensor square = placed(grad * grad);
  param.copy_(start);
  call("lazy::adam_", {param, placed(grad) * 0.5, mean, square, 3}, {{"weight_decay", 0.1}});
  const Tensor new_mean = grad * 0.9 + slope * 0.1;
  const Tensor new_square = grad * grad * 0.999 + slope * slope * 0.001;
  const Tensor scale = sqrt(new_square / (1 - std::pow(0.999, 3))) + 1e-8;
  CHECK(is_near(mean, new_mean));
  CHECK(is_near(square, new_square));
  CHECK(is_near(param, start - new_mean / (1 - std::pow(0.9, 3)) / scale * 0.001));
  if (!device.is_cpu())
    check_mentions(last_plan(), {"aten::mul.Scalar(%0)\n  lazy::adam_(%2!, %1, %3!, %4!)"});

  CHECK_ERROR(ArgumentError, call("lazy::adam_", {param, mean.t(), mean, square, 1}), "'grad'", "shape");
  CHECK_ERROR(ArgumentError, call("lazy::adam_", {param, mean, mean, square, 0}), "'step'", "from 1");
}

TEST_CASE("pending tensors outlive an unload, and have their values after the next load") {
  const Plugin plugin = load_plugin("lazy");
  Tensor x = ones({20000}, {.device = lazy()}) * 3;
  plugin.unload();
  CHECK_ERROR(Error, copy_to(x, Device()), "no backend");
  plugin.reload();
  CHECK(holds(x, full({20000}, 3.0)));
  x = x + 1;
  plugin.unload();
  CHECK_FALSE(plugin.holders().empty());
  x = {};
  CHECK(plugin.holders().empty());
}
