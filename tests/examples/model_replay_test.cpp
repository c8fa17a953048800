#include <filesystem>

#include <opyard/layers/tracer.h>
#include <opyard/opyard.h>
#include <opyard/safetensors.h>

#include "harness/catch.h"
#include "harness/process.h"
#include "harness/scratch_folder.h"

using namespace opyard;

namespace {

/// A language model as export_models.py would write it. Its cache is the tokens so far, and the likeliest
/// next token is the last one plus their number, modulo 7.
struct CountingModel {
  CountingModel() {
    const auto step = [](TensorList in) {
      const Tensor cache = cat({in[1], in[0].unsqueeze(0)}, 2);
      const Tensor next = remainder(in[0].slice(1, -1) + ones_like(cache).sum(), 7);
      // The likeliest is `peak`, which bfloat16 rounds to 1.
      return std::vector{linear(embedding(eye(7) * peak, next), eye(7), zeros({7})), cache};
    };
    trace({sample, sample.unsqueeze(0).clone()}, step).with_any_sizes().save(folder / "model.json");
    std::filesystem::rename(folder / "model.json", folder / "model.pt2");
  }

  ProcessResult replay(const Tensor& their_logits, const Tensor& their_tokens) const {
    save_safetensors({{"input", sample}, {"logits", their_logits}, {"tokens", their_tokens}},
                     folder / "sample.safetensors");
    return run_process({REPLAY, folder}, {.environment = {"OMP_NUM_THREADS=1"}});
  }

  static constexpr double peak = 1 + 0x1p-9;
  ScratchFolder scratch;
  std::filesystem::path folder = scratch.path();
  Tensor sample = tensor({5, 3}).view({1, 2});
};

}  // namespace

TEST_CASE("an exported model replays, continues greedily, and shows a swapped kernel") {
  const CountingModel model;
  const Tensor logits = embedding(eye(7) * CountingModel::peak, tensor({5}).view({1, 1}));
  const Tensor tokens = zeros({20}, {.dtype = ScalarType::Int64});
  std::string listed = "tokens:";
  for (int i = 0, token = 3; i < 20; ++i) {
    token = (token + i + 2) % 7;
    tokens[i].fill_(token);
    listed += ' ' + std::to_string(token);
  }
  const auto lines = [&](const std::string& title, const std::string& error) {
    return title + ": the logits are within " + error + " of PyTorch's\n  the same " + listed + '\n';
  };
  const ProcessResult right = model.replay(logits, tokens);
  CHECK(right.status == 0);
  CHECK(right.out == lines("built-in kernels", "0") + lines("with the plugin", "0.00195312") +
                         lines("built-in again", "0"));

  CHECK(model.replay(logits + 0.01, tokens).status == 1);
  CHECK(model.replay(logits, tokens.flip({0})).status == 1);
  const ProcessResult missing = run_process({REPLAY, model.folder / "none"});
  CHECK(missing.status == 1);
  CHECK(missing.err.find("none/model.pt2") != std::string::npos);
}
