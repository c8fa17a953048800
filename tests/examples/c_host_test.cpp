#include "harness/catch.h"
#include "harness/process.h"

namespace {

void check_host(std::vector<std::string> command) {
  command.emplace_back(SOURCE_ROOT "/examples/c_host/model.json");
  const ProcessResult result = run_process(std::move(command));
  CHECK(result.err.empty());
  INFO(result.err);
  CHECK(result.status == 0);
  CHECK(result.out ==
        "x + 2 y: 21 42 63\n"
        "square: 1 4 9\n"
        "demo: demo::axpy\n"
        "inputs: x y\n"
        "output: 2 4 6\n"
        "demo:\n");
}

}  // namespace

TEST_CASE("the program in C calls, registers, loads a plugin and runs a graph") { check_host({C_HOST}); }

#ifdef PYTHON
TEST_CASE("the script does the same through ctypes") {
  check_host({PYTHON, "-I", SOURCE_ROOT "/examples/c_host/host.py", LIBOPYARD});
}
#endif
