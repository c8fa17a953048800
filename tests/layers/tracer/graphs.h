#pragma once

#include <vector>

#include <opyard/layers/tracer.h>
#include <opyard/opyard.h>

#include "harness/catch.h"
#include "harness/tensors.h"

using Floats = std::vector<float>;

/// The elements of a float32 tensor, in row-major order.
inline Floats values_of(const opyard::Tensor& tensor) {
  const opyard::Tensor copy = opyard::make_tensor(tensor.sizes());
  opyard::copy_into(copy, tensor);
  return floats(copy);
}

/// Those of a replay's first output.
inline Floats first_of(const opyard::Graph& graph, opyard::TensorList inputs) {
  return values_of(graph.run(inputs).at(0));
}
