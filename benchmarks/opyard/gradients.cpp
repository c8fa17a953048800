#include <opyard/opyard.h>

namespace ops = opyard;
using opyard::NoGrad;

static void clear_grad(const ops::Tensor& tensor) { tensor.set_grad({}); }

static ops::Tensor squareplus(const ops::Tensor& x) {
  [[maybe_unused]] static const ops::Plugin plugin = ops::load_plugin("squareplus");
  static const auto op = ops::find_operator("net::squareplus").typed<ops::Tensor(const ops::Tensor&)>();
  return op(x);
}

#include "benchmarks/gradients.h"
