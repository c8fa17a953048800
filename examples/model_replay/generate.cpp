// Answers a prompt with SmolLM2, from the .pt2 that PyTorch saved. The process has no Python and no PyTorch.

#include <charconv>
#include <exception>
#include <iostream>
#include <string_view>

#include "text_so_far.h"
#include "tokenizer.h"

int main(int argc, char** argv) try {
  std::size_t most = 200;
  const std::string_view limit = argc == 4 ? argv[3] : "200";
  if (argc < 3 || argc > 4 || limit.empty() ||
      std::from_chars(limit.begin(), limit.end(), most).ptr != limit.end()) {
    std::cerr << "Usage: generate FOLDER PROMPT [TOKENS]\nexport_models.py writes the folder, as smollm2.\n";
    return 2;
  }
  const std::filesystem::path folder = argv[1];
  TextSoFar text(opyard::Graph::load(folder / "model.pt2"));
  const Tokenizer tokenizer(folder / "tokenizer.safetensors");

  std::vector<std::int64_t> prompt = tokenizer.chat(argv[2]);
  opyard::Tensor tokens =
      opyard::from_blob(prompt.data(), {1, std::ssize(prompt)}, {.dtype = opyard::ScalarType::Int64});
  for (std::size_t count = 0; count < most; ++count) {
    tokens = text.append(tokens).argmax(-1);
    const auto token = tokens.item<std::int64_t>();
    if (tokenizer.ends_answer(token)) break;
    std::cout << tokenizer.text_of(token) << std::flush;
  }
  std::cout << '\n';
} catch (const std::exception& error) {
  std::cerr << "generate: " << error.what() << '\n';
  return 1;
}
