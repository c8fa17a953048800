// check_op as a function, on the kernels of the program itself.

#include <opyard/check_op.h>

#include <cmath>

#include "harness/catch.h"
#include "tools/check_op/float_kernels.h"

using namespace opyard;

namespace {

using Verdict = KernelCheck::Verdict;

struct Square {
  explicit Square(float (*function)(float)) {
    library.def("square(Tensor x) -> Tensor", {.inputs = "dtypes float32; x = [M, N]"});
    library.impl("square", [](const Tensor& x) { return call("aten::mul", {x, x}).to<Tensor>(); });
    library.impl("square", key("CPU"), [function](const Tensor& x) { return each(x, function); },
                 {.name = "mine"});
  }

  Library library{"t"};
};

}  // namespace

TEST_CASE("a program checks and times a kernel that it registered") {
  const Square square([](float a) { return a * a; });
  const ExampleCall example{"t::square", {call("aten::rand", {{3, 5}})}};
  const CheckReport report =
      check_op({.ops = {"t::square"}, .examples = {example}, .time = true, .timeout = 60});
  CHECK(report.passed());
  CHECK(report.kernels.at(0).verdict == Verdict::Right);
  CHECK(report.kernels.at(1).is_reference);
  CHECK(report.timings.at(0).times.size() == 2);
  CHECK(report.choices().at(0).tensors.at(0).shape == std::vector<std::int64_t>{3, 5});
  check_mentions(render(report, {.format = ViewFormat::Html}), {"<svg", "mine"});
}

TEST_CASE("a fault is reported with its call, with or without a child process") {
  const Square square([](float a) { return a * std::abs(a); });
  const CheckReport report =
      check_op({.ops = {"t::square"}, .kernel = "mine", .timeout = 60, .isolate = GENERATE(true, false)});
  CHECK_FALSE(report.passed());
  const KernelFault fault = report.kernels.at(0).fault.value_or(KernelFault());
  CHECK(fault.kind == "values");
  CHECK(fault.call.starts_with("t::square(x=float32["));
  CHECK(fault.command.empty());  // No tool could load this program's kernel.
  CHECK_ERROR(Error, report.save("never.json"), "no right kernel was timed");
}

TEST_CASE("where one number decides the winner, the choices give only that number") {
  using Shape = std::vector<std::int64_t>;
  const auto shapes_for = [](bool (*is_small)(const Shape&)) {
    CheckReport report;
    const auto add = [&](const char* series, const Shape& shape) {
      const double small = is_small(shape) ? 1 : 3;
      report.timings.push_back(
          {{"t::f", "CPU", {{ScalarType::Float32, shape}}, small < 2 ? "small" : "large"},
           series,
           false,
           {{"small", false, small, small, small}, {"large", false, 2, 2, 2}}});
    };
    for (std::int64_t size = 1; size < 1000; size *= 2) {
      add("alike", {size, size});
      add("one row", {1, size});
      add("short rows", {size, 16});
    }
    std::vector<Shape> shapes;
    for (const KernelChoice& choice : report.choices()) shapes.push_back(choice.tensors[0].shape);
    return shapes;
  };
  CHECK(shapes_for([](const Shape& shape) { return shape[0] * shape[1] < 100; }).at(7) == Shape{128});
  CHECK(shapes_for([](const Shape& shape) { return shape[1] < 100; }).at(7) == Shape{-1, 128});
  CHECK(shapes_for([](const Shape& shape) { return shape[0] < 100 && shape[1] < 40; }).size() == 27);
}
