#include "layers/autograd/tensor_state.h"

#include <opyard/detail/fail.h>
#include <opyard/detail/sharing.h>
#include <opyard/dispatcher/thread_state.h>
#include <opyard/layers/autograd.h>

#include "layers/autograd/history.h"

namespace opyard::autograd {

void become_view(const Tensor& tensor, const Tensor& view) {
  if (view.sizes() == tensor.sizes() && view.strides() == tensor.strides() &&
      view.storage_offset() == tensor.storage_offset()) {
    return;
  }
  const History* const history = history_of(tensor);
  if (history != nullptr && (history->kind == History::Kind::Leaf || history_of(view) == nullptr)) {
    detail::fail<GradientError>(
        "{}: 'self' requires a gradient, and {}, so its shape and strides cannot change. Take a view, or "
        "change its "
        "detach().",
        detail::running_operator(),
        history->kind == History::Kind::Leaf ? "is a leaf" : "this call is not recorded");
  }
  Edge edge = edge_of(view);
  detail::set_geometry(tensor, view.sizes(), view.strides(), view.storage_offset());
  // No element has changed, so the edges of its base and of its views stay right.
  if (history != nullptr) set_history(tensor, history->kind, std::move(edge), history->root);
}

std::int64_t output_number(const Tensor& tensor) { return edge_of(tensor).output; }

}  // namespace opyard::autograd
