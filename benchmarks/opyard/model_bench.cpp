// opyard's side of benchmarks/models.py. For each line that it reads, it does that task once with the model
// in the folder, checks the result, and prints the seconds. The tasks are "logits", "greedy", "decode" and
// "read".

#include <chrono>
#include <exception>
#include <iostream>
#include <string>
#include <vector>

#include "examples/model_replay/exported_model.h"

namespace {

using opyard::ScalarType;
using opyard::Tensor;

template <class Run>
double seconds_of(const Run& run) {
  const auto start = std::chrono::steady_clock::now();
  run();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void expect(bool agrees) {
  if (!agrees) throw opyard::Error("the result is not PyTorch's");
}

/// For each token after the prompt. It follows PyTorch's text, since in bfloat16 two tokens may tie, and
/// checks that each token of that is as good as likeliest.
double decode(const ExportedModel& model) {
  constexpr double tolerance = 0.5;  // Four steps of bfloat16 between 16 and 32.
  const std::vector<Tensor> tokens = opyard::unbind(model.pytorch_tokens().view({-1, 1, 1}));
  TextSoFar text(model.graph());
  std::vector<Tensor> logits{text.append(model.input())};
  const double seconds = seconds_of([&] {
    while (logits.size() < tokens.size())
      logits.emplace_back(text.append(tokens[logits.size() - 1])).argmax(-1);
  });
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Tensor row = logits[i].view({-1}).to(ScalarType::Float32);
    expect((row.max() - row.select(0, tokens[i].item<std::int64_t>())).item<double>() <= tolerance);
  }
  return seconds / static_cast<double>(tokens.size() - 1);
}

double read_memory() {
  static const Tensor block = opyard::ones({1 << 27});
  return seconds_of([] { block.sum(); });
}

double infer(const ExportedModel& model, bool greedy) {
  Tensor result;
  const double seconds = seconds_of([&] { result = greedy ? model.greedy(20) : model.logits(); });
  expect(opyard::allclose(result, greedy ? model.pytorch_tokens() : model.pytorch_logits(), 0, 1e-3));
  return seconds;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw opyard::Error("expected the folder of an exported model");
  const ExportedModel model(argv[1]);
  for (std::string task; std::getline(std::cin, task);) {
    const double seconds = task == "decode" ? decode(model)
                           : task == "read" ? read_memory()
                                            : infer(model, task == "greedy");
    std::cout << seconds << '\n' << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << "opyard_model_bench: " << error.what() << '\n';
  return 1;
}
