#include <algorithm>

#include "harness/catch.h"
#include "harness/process.h"

namespace {

/// What call_op writes to standard error.
std::string trace_of(const std::string& setting, std::vector<std::string> words) {
  words.insert(words.begin(), CALL_OP);
  const ProcessResult traced = run_process(words, {.environment = {"OPYARD_TRACE=" + setting}});
  CHECK(traced.status == 0);
  CHECK(traced.out == run_process(words, {.environment = {"OPYARD_TRACE="}}).out);
  return traced.err;
}

/// Less each kernel's place, which moves with every edit.
std::string without_places(std::string trace) {
  for (auto start = trace.find(" [lib"); start != std::string::npos; start = trace.find(" [lib"))
    trace.erase(start, trace.find(']', start) + 1 - start);
  return '\n' + trace;
}

const std::vector<std::string> mul_on_sim{"--plugin", "sim", "--device", "sim", "mul", "[1]", "[2]"};

}  // namespace

TEST_CASE("the trace gives each kernel, indented under its caller") {
  const std::string trace = trace_of("1", mul_on_sim);
  check_mentions(trace, {"aten::mul.Tensor @ Sim [libsim.so, sim.cpp:"});
  CHECK(without_places(trace) == R"(
opyard[1] aten::mul.Tensor @ Sim declines (Tensor(int64[1], sim:0), Tensor(int64[1], sim:0))
opyard[1] aten::mul.Tensor @ Sim by fallback (Tensor(int64[1], sim:0), Tensor(int64[1], sim:0))
opyard[1]   aten::mul.Tensor @ CPU (Tensor(int64[1], cpu), Tensor(int64[1], cpu))
)");
}

TEST_CASE("patterns choose the operators to trace") {
  const std::vector<std::string> linear{"linear", "[[1.0, 2.0]]", "[[3.0, 4.0]]"};
  const std::string trace = trace_of("nothing,aten::line?r", linear);
  CHECK(trace.starts_with("opyard[1] aten::linear @ CPU by CompositeImplicitAutograd ["));
  CHECK(std::ranges::count(trace, '\n') == 1);
  CHECK(std::ranges::count(trace_of("1", linear), '\n') > 1);
  CHECK(trace_of("torch.ops.aten.linear.default", linear) == trace);
  for (const char* off : {"", "0", "nothing"}) CHECK(trace_of(off, linear).empty());
}

TEST_CASE("the trace shows a kernel's name, and what it passes on") {
  const std::string pixel = R"({"dtype": "uint8", "data": [200]})";
  check_mentions(trace_of("add", {"--plugin", "saturating_add", "add", pixel, pixel}),
                 {"] aten::add.Tensor @ CPU [saturating_add, libsaturating_add.so, ",
                  "]   aten::add.Tensor @ CPU [libopyard_ops.so"});
}
