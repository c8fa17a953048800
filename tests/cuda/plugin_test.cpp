// The real plugin, with every GPU hidden from it.

#include <cstdlib>
#include <fstream>
#include <sstream>

#include <opyard/cuda.h>
#include <opyard/opyard.h>

#include "harness/catch.h"
#include "harness/process.h"

namespace opyard {
namespace {

// NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
void hide_gpus() { setenv("CUDA_VISIBLE_DEVICES", "", 1); }

TEST_CASE("dump_registry lists the plugin's kernels, and its page those that lack one") {
  const ProcessResult listed = run_process({DUMP_REGISTRY, "--plugin", "cuda", "aten::mm"});
  CHECK(listed.status == 0);
  check_mentions(listed.out, {"CUDA", "libopyard_cuda.so", "linear_algebra.yaml"});
  const ProcessResult coverage =
      run_process({DUMP_REGISTRY, "coverage", "--plugin", "cuda", "--key", "CUDA"});
  std::ostringstream page;
  page << std::ifstream(CUDA_PAGE).rdbuf();
  std::istringstream missing(coverage.out.substr(coverage.out.find(" missing\n")));
  int count = 0;
  for (std::string word; missing >> word;) {
    if (!word.starts_with("aten::")) continue;
    if (word.ends_with(',')) word.pop_back();
    check_mentions(page.str(), {"`" + word.substr(6) + "`"});
    ++count;
  }
  check_mentions(page.str(), {"These " + std::to_string(count) + " run only on the CPU"});
}

TEST_CASE("the first use of a CUDA device loads the plugin, which finds no device") {
  hide_gpus();
  CHECK(cuda::device_count() == 0);
  CHECK_ERROR(Error, ones({2}, {.device = DeviceType::CUDA}), "no CUDA device was found");
  CHECK_ERROR(Error, arange(2, {.device = Device("cuda:1")}), "aten::arange: no CUDA device was found");
  CHECK_ERROR(Error, cuda::Stream(), "no CUDA device was found");
  CHECK(add(ones({2}), 1).sum().item().to_double() == 4);
}

TEST_CASE("a tensor over another library's device memory loads the plugin too") {
  hide_gpus();
  float element = 0;
  CHECK_ERROR(Error, relu(from_blob(&element, {1}, {.device = Device("cuda:0")})),
              "aten::relu: no CUDA device was found");
}

TEST_CASE("call_op gives one error where there is no device") {
  hide_gpus();
  const ProcessResult result = run_process(
      {CALL_OP, "--plugin", "cuda_demo", "--device", "cuda", "cuda_demo::axpy", "[1.0]", "[2.0]"});
  CHECK(result.status == 1);
  CHECK(result.out.empty());
  check_mentions(result.err, {"no CUDA device was found"});
  CHECK(std::ranges::count(result.err, '\n') == 1);
}

}  // namespace
}  // namespace opyard
