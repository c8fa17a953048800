#pragma once

#include <cstddef>
#include <filesystem>
#include <vector>

#include <opyard/safetensors.h>

#include "text_so_far.h"

/// A folder that export_models.py wrote.
class ExportedModel {
 public:
  explicit ExportedModel(const std::filesystem::path& folder)
      : graph_(opyard::Graph::load(folder / "model.pt2")),
        sample_(opyard::load_safetensors(folder / "sample.safetensors")) {}

  const opyard::Graph& graph() const { return graph_; }
  const opyard::Tensor& input() const { return sample_.at("input"); }
  bool is_language_model() const { return sample_.contains("tokens"); }
  const opyard::Tensor& pytorch_logits() const { return sample_.at("logits"); }
  const opyard::Tensor& pytorch_tokens() const { return sample_.at("tokens"); }

  opyard::Tensor logits() const {
    if (is_language_model()) return TextSoFar(graph_).append(input());
    return (sample_.contains("mask") ? graph_.run({input(), sample_.at("mask")}) : graph_.run({input()}))
        .at(0);
  }

  /// Continues the sample with the likeliest token, `count` times.
  opyard::Tensor greedy(std::size_t count) const {
    TextSoFar text(graph_);
    std::vector<opyard::Tensor> tokens;
    while (tokens.size() < count)
      tokens.push_back(text.append(tokens.empty() ? input() : tokens.back()).argmax(-1));
    return opyard::cat(tokens).view({-1});
  }

 private:
  opyard::Graph graph_;
  opyard::TensorsByName sample_;
};
