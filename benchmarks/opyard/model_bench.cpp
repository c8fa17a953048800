// opyard's side of benchmarks/models.py. For each line that it reads, "logits" or "greedy", it runs that once
// on the model in the folder, and prints the seconds.

#include <chrono>
#include <exception>
#include <iostream>
#include <string>

#include "examples/model_replay/exported_model.h"

int main(int argc, char** argv) try {
  if (argc != 2) throw opyard::Error("expected the folder of an exported model");
  const ExportedModel model(argv[1]);
  for (std::string task; std::getline(std::cin, task);) {
    const bool greedy = task == "greedy";
    const auto start = std::chrono::steady_clock::now();
    const opyard::Tensor result = greedy ? model.greedy(20) : model.logits();
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    if (!opyard::allclose(result, greedy ? model.pytorch_tokens() : model.pytorch_logits(), 0, 1e-3))
      throw opyard::Error("the result is not PyTorch's");
    std::cout << time.count() << '\n' << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << "opyard_model_bench: " << error.what() << '\n';
  return 1;
}
