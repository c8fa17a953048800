#include <filesystem>
#include <sstream>

#include <opyard/layers/tracer.h>
#include <opyard/opyard.h>

#include "harness/catch.h"
#include "harness/process.h"
#include "harness/scratch_folder.h"

using namespace opyard;

namespace {

/// The numbers that follow `label`, each time that it comes.
std::vector<float> numbers_after(const std::string& text, const std::string& label) {
  std::vector<float> numbers;
  for (std::size_t at = 0; (at = text.find(label, at)) != std::string::npos;) {
    std::istringstream rest(text.substr(at += label.size()));
    for (float number = 0; rest >> number;) numbers.push_back(number);
  }
  return numbers;
}

}  // namespace

TEST_CASE("the network learns, and its saved graph gives the same scores in another process") {
  const ScratchFolder scratch;
  const std::filesystem::path& folder = scratch.path();
  const ProcessResult trained =
      run_process({TRAIN, folder / "net.json"}, {.environment = {"OMP_NUM_THREADS=1"}});
  REQUIRE(trained.status == 0);
  const std::vector<float> losses = numbers_after(trained.out, "loss");
  REQUIRE(losses.size() == 4);
  CHECK(losses.back() < losses.front() / 5);

  CHECK_ERROR(LookupError, Graph::load(folder / "net.json"), "net::squareplus");
  load_plugin("squareplus");
  const Tensor scores = Graph::load(folder / "net.json").run({eye(16).view({1, 1, 16, 16})})[0];
  CHECK(std::vector(scores.data<float>(), scores.data<float>() + 4) == numbers_after(trained.out, "stroke:"));
  CHECK(scores.argmax().item<int>() == 2);
}
