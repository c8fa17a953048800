#include <opyard/detail/fail.h>
#include <opyard/layers/autograd.h>
#include <opyard/value/boxing.h>

#include "layers/autograd/history.h"

namespace opyard {
namespace {

using autograd::History;
using detail::fail;

/// Null for one that has never required a gradient.
autograd::Leaf* leaf_of(const Tensor& tensor, std::string_view function) {
  const History* const history = autograd::attached_history(tensor);
  if (history == nullptr) return nullptr;
  if (history->leaf() != nullptr) return history->leaf();
  fail<ArgumentError>(
      "Tensor::{} is for leaves, and this tensor is the result of a recorded call. opyard::grad gives its "
      "gradient, and detach makes a leaf of it.",
      function);
}

}  // namespace

bool Tensor::requires_grad() const { return autograd::history_of(*this) != nullptr; }

const Tensor& Tensor::requires_grad_(bool required) const {
  if (required == requires_grad()) return *this;
  if (!autograd::is_differentiable(dtype())) {
    fail<ArgumentError>("only a floating-point or complex tensor can require a gradient, and this one is {}",
                        to_string(dtype()));
  }
  if (autograd::Leaf* const leaf = leaf_of(*this, "requires_grad_")) {
    leaf->set_open(required);
  } else {
    set_history(*this, History::Kind::Leaf, {make_ref<autograd::Leaf>()});
  }
  set_key(autograd::autograd_key(), required);
  return *this;
}

bool Tensor::is_leaf() const {
  const History* const history = autograd::attached_history(*this);
  return history == nullptr || history->leaf() != nullptr;
}

Tensor Tensor::grad() const {
  const autograd::Leaf* const leaf = leaf_of(*this, "grad");
  return leaf != nullptr ? leaf->sum() : Tensor();
}

void Tensor::set_grad(const Tensor& gradient) const {
  autograd::Leaf* const leaf = leaf_of(*this, "set_grad");
  if (gradient.defined()) {
    if (leaf == nullptr) fail<ArgumentError>("Tensor::set_grad: the tensor does not require a gradient");
    if (gradient.is_same(*this)) fail<ArgumentError>("Tensor::set_grad: a tensor cannot be its own gradient");
    if (gradient.sizes() != sizes() || gradient.dtype() != dtype() || gradient.device() != device()) {
      fail<ArgumentError>("Tensor::set_grad: expected {}, got {}", ValueView(*this).to_string(),
                          ValueView(gradient).to_string());
    }
  }
  if (leaf != nullptr) leaf->set_sum(gradient);
}

void Tensor::backward(OptionalTensor gradient, BackwardOptions options) const {
  opyard::backward({*this}, {*gradient}, options);
}

}  // namespace opyard
