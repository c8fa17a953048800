#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include <opyard/layers/tracer.h>
#include <opyard/opyard.h>

/// A folder that export_models.py wrote.
class ExportedModel {
 public:
  explicit ExportedModel(const std::filesystem::path& folder)
      : graph_(opyard::Graph::load(folder / "model.json")),
        sample_(opyard::Graph::load(folder / "sample.json").run({})) {
    if (std::filesystem::exists(folder / "step.json")) step_ = opyard::Graph::load(folder / "step.json");
    if (sample_.size() != (step_ ? 3 : 2))
      throw opyard::Error("sample.json must give the input, its logits, and with step.json the tokens");
  }

  bool is_language_model() const { return step_.has_value(); }
  const opyard::Tensor& pytorch_logits() const { return sample_[1]; }
  const opyard::Tensor& pytorch_tokens() const { return sample_.at(2); }

  opyard::Tensor logits() const { return graph_.run({sample_[0]}).at(0); }

  /// Continues the sample with the likeliest token, `count` times.
  opyard::Tensor greedy(std::size_t count) const {
    std::vector<opyard::Tensor> state = graph_.run({sample_[0]});  // The logits, and then the cache.
    std::vector<opyard::Tensor> tokens;
    for (std::int64_t position = sample_[0].size(1);; ++position) {
      tokens.push_back(state.at(0)[{0, -1}].argmax());
      if (tokens.size() >= count) return opyard::stack(tokens);
      state[0] = opyard::tensor({position}).view({1, 1});
      state.insert(state.begin(), tokens.back().view({1, 1}));
      state = step_.value().run(state);
    }
  }

 private:
  opyard::Graph graph_;
  std::vector<opyard::Tensor> sample_;
  std::optional<opyard::Graph> step_;
};
