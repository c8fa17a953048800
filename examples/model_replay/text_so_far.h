#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include <opyard/layers/tracer.h>
#include <opyard/opyard.h>

/// The attention cache of one text, for a language model that export_models.py wrote. Any number may share
/// the graph.
class TextSoFar {
 public:
  explicit TextSoFar(opyard::Graph model) : model_(std::move(model)) {
    for (const opyard::NamedTensor& input : model_.inputs()) {
      std::vector<std::int64_t> sizes(input.tensor.sizes().begin(), input.tensor.sizes().end());
      if (!inputs_.empty()) sizes.at(2) = 0;  // The tokens come first, and then the cache.
      inputs_.push_back(opyard::empty(sizes, {.dtype = input.tensor.dtype()}));
    }
  }

  /// Appends tokens of the shape [1, length], and gives the logits of the next one.
  opyard::Tensor append(const opyard::Tensor& tokens) {
    // In parts, since the mask of a long prompt would grow with the square of its length.
    for (const opyard::Tensor& part : tokens.split(512, 1)) {
      inputs_.at(0) = part;
      inputs_ = model_.run(inputs_);
    }
    return inputs_.at(0);
  }

 private:
  opyard::Graph model_;
  std::vector<opyard::Tensor> inputs_;
};
