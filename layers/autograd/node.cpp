#include "layers/autograd/node.h"

#include <opyard/detail/sharing.h>
#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/overlap.h>
#include <opyard/tensor/memory.h>

#include "layers/autograd/operators.h"

namespace opyard::autograd {
namespace {

/// The adjoint of broadcasting from `sizes`, which may also start with more 1s than `gradient` has room for.
Tensor summed_to(const Tensor& gradient, IntList sizes) {
  IntList shared = sizes;
  while (shared.size() > gradient.sizes().size() && shared[0] == 1) shared = shared.subspan(1);
  if (!broadcasts_to(shared, gradient.sizes())) return {};
  const auto added = static_cast<std::int64_t>(gradient.sizes().size() - shared.size());
  Dims dims;
  for (std::int64_t dim = 0; dim < gradient.dim(); ++dim) {
    if (gradient.size(dim) != (dim < added ? 1 : shared[dim - added])) dims.push_back(dim);
  }
  return aten::reshape(dims.empty() ? gradient : aten::sum(gradient, dims), sizes);
}

using Doomed = absl::InlinedVector<Ref<Node>, 8>;
/// While this thread frees a node, the nodes that wait their turn.
constinit thread_local Doomed* doomed = nullptr;

}  // namespace

Tensor Geometry::meta() const {
  Tensor model = make_strided_tensor(sizes(), strides(), dtype_, DeviceType::Meta);
  if (offset_ == 0 || model.numel() == 0) return model;
  const Tensor storage = make_tensor({offset_ + span_of(model)}, dtype_, DeviceType::Meta);
  return make_view(storage, sizes(), strides(), offset_);
}

Tensor Geometry::zeros() const { return aten::zeros(sizes(), dtype_, device_); }

Tensor Geometry::fitted(Tensor gradient) const {
  if (gradient.sizes() != sizes()) gradient = summed_to(gradient, sizes());
  if (!gradient.defined() || (gradient.dtype() == dtype_ && gradient.device() == device_)) return gradient;
  return aten::to_copy(gradient, dtype_, device_);
}

Tensor unshared(const Tensor& gradient) {
  return detail::is_sole_owner(gradient) && is_dense(gradient) ? gradient : aten::clone(gradient);
}

Node::~Node() {
  const auto queue_inputs = [&](Doomed& queue) {
    for (Input& input : inputs) {
      if (input.edge.node) queue.push_back(std::move(input.edge.node));
    }
  };
  if (Doomed* const outer = doomed) {
    queue_inputs(*outer);
    return;
  }
  Doomed own;
  doomed = &own;
  queue_inputs(own);
  while (!own.empty()) {
    const Ref<Node> next = std::move(own.back());
    own.pop_back();
  }
  doomed = nullptr;
}

}  // namespace opyard::autograd
