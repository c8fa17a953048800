// Runs a model that was exported from PyTorch, with no Python and no PyTorch in the process. Then it swaps a
// kernel for a plugin's, and runs the same graph again.

#include <exception>
#include <iostream>

#include "exported_model.h"

namespace {

/// Says how this run compares with PyTorch's, and returns whether they agree.
bool run(const char* title, const ExportedModel& model) {
  const auto error = (model.logits() - model.pytorch_logits()).abs().max().item<float>();
  std::cout << title << ": the logits are within " << error << " of PyTorch's\n";
  if (!model.is_language_model()) return error <= 1e-3;

  const opyard::Tensor tokens = model.greedy(20);
  const bool same = opyard::equal(tokens, model.pytorch_tokens());
  std::cout << (same ? "  the same tokens:" : "  other tokens:");
  for (const opyard::Tensor& token : opyard::unbind(tokens)) std::cout << ' ' << token.item<std::int64_t>();
  std::cout << '\n';
  return error <= 1e-3 && same;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2 || argc > 3 || argv[1][0] == '-') {
    std::cerr << "Usage: replay FOLDER [PLUGIN]\nexport_models.py writes the folder. The default plugin is "
                 "bfloat16_addmm.\n";
    return 2;
  }
  try {
    const ExportedModel model(argv[1]);
    const bool agrees = run("built-in kernels", model);

    opyard::Plugin plugin = opyard::load_plugin(argc > 2 ? argv[2] : "bfloat16_addmm");
    run("with the plugin", model);
    plugin.unload();

    return run("built-in again", model) && agrees ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << "replay: " << error.what() << '\n';
    return 1;
  }
}
