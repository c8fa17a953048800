#include "layers/autograd/strided.h"

#include <opyard/detail/fail.h>
#include <opyard/kernel/overlap.h>
#include <opyard/layers/autograd.h>
#include <opyard/tensor/memory.h>

#include "layers/autograd/operators.h"
#include "layers/autograd/strided_gradient.h"

namespace opyard::autograd {
namespace {

/// The memory from the first element of a tensor to its last, in which it and its views can be placed again.
class Span {
 public:
  /// Throws GradientError unless `source` has each element of `view`. Both have some.
  Span(const Tensor& source, const Tensor& view) : start_(source.storage_offset()), size_(span_of(source)) {
    const std::int64_t offset = view.storage_offset() - start_;
    bool is_within = offset >= 0 && offset + span_of(view) <= size_;
    if (is_within && !is_dense(source)) {
      const Tensor held = aten::zeros({size_}, ScalarType::Bool, Device());
      const Tensor mark = aten::ones({}, ScalarType::Bool, Device());
      is_within = *aten::all(view_like(aten::index_put(held, places(source, Device()), mark, false), view))
                       .data<bool>();
    }
    if (is_within) return;
    detail::fail<GradientError>(
        "aten::as_strided: its view, of shape {}, shows elements that its argument lacks, so their gradient "
        "would be lost. Take it of the whole tensor.",
        to_string(view.sizes()));
  }

  Tensor zeros(const Tensor& like) const { return aten::zeros({size_}, like.dtype(), like.device()); }

  /// The view of `flat` with the strides of `model`, and with its offset in this span.
  Tensor view_like(const Tensor& flat, const Tensor& model) const {
    return aten::as_strided(flat, model.sizes(), model.strides(), model.storage_offset() - start_);
  }

  /// For each place, the sum of the `values` whose elements of `model` are there.
  Tensor gathered(const Tensor& values, const Tensor& model) const {
    Tensor flat = zeros(values);
    if (may_overlap_itself(model))
      return aten::index_put(flat, places(model, values.device()), values, /*accumulate=*/true);
    aten::copy_into(view_like(flat, model), values);
    return flat;
  }

 private:
  Tensor places(const Tensor& model, Device device) const {
    return view_like(aten::arange(size_, device), model);
  }

  std::int64_t start_;
  std::int64_t size_;
};

// A view may be real and its base complex, or the reverse, so both are placed in memory by their parts.
Tensor in_parts(const Tensor& tensor) {
  return is_complex(tensor.dtype()) ? aten::view_as_real(tensor) : tensor;
}

Tensor from_parts(const Tensor& parts, const Input& input) {
  return is_complex(input.geometry.dtype()) ? aten::view_as_complex(parts) : parts;
}

class View final : public Node {
 public:
  View(Input root, Geometry view) : view_(std::move(view)) { inputs.push_back(std::move(root)); }

  void run(const Step& step) override {
    const Tensor view = in_parts(view_.meta());
    const Tensor parts =
        as_strided_gradient(in_parts(step.of_outputs[0]), in_parts(inputs[0].geometry.meta()), view.sizes(),
                            view.strides(), view.storage_offset());
    step.of_inputs[0] = from_parts(parts, inputs[0]);
  }

 private:
  Geometry view_;
};

class PartialWrite final : public Node {
 public:
  PartialWrite(Input whole, Input part) { inputs = {std::move(whole), std::move(part)}; }

  void run(const Step& step) override {
    const Tensor whole = in_parts(inputs[0].geometry.meta());
    const Tensor part = in_parts(inputs[1].geometry.meta());
    if (part.numel() == 0) {
      step.of_inputs[0] = step.of_outputs[0];
      step.of_inputs[1] = inputs[1].geometry.zeros();
      return;
    }
    const Span span(whole, part);
    const Tensor flat = span.gathered(in_parts(step.of_outputs[0]), whole);
    if (step.wanted[1]) step.of_inputs[1] = from_parts(aten::clone(span.view_like(flat, part)), inputs[1]);
    if (!step.wanted[0]) return;
    aten::set_to_zero(span.view_like(flat, part));
    step.of_inputs[0] = from_parts(span.view_like(flat, whole), inputs[0]);
  }
};

}  // namespace

Tensor as_strided_gradient(const Tensor& grad, const Tensor& self, IntList size, IntList stride,
                           std::optional<std::int64_t> storage_offset) {
  if (grad.numel() == 0) return aten::zeros(self.sizes(), grad.dtype(), grad.device());
  const std::int64_t offset = storage_offset.value_or(self.storage_offset());
  const Tensor shape = make_strided_tensor(size, stride, self.dtype(), DeviceType::Meta);
  const Tensor view =
      make_view(make_tensor({offset + span_of(shape)}, self.dtype(), DeviceType::Meta), size, stride, offset);
  const Span span(self, view);
  Tensor gradient = span.view_like(span.gathered(grad, view), self);
  if (!may_overlap_itself(self)) return gradient;
  // Elements that share a place share its gradient.
  const Tensor ones = aten::ones(self.sizes(), grad.dtype(), grad.device());
  return aten::div(gradient, span.view_like(span.gathered(ones, self), self));
}

Ref<Node> view_node(Input root, Geometry view) { return make_ref<View>(std::move(root), std::move(view)); }

Ref<Node> partial_write_node(Input whole, Input part) {
  return make_ref<PartialWrite>(std::move(whole), std::move(part));
}

}  // namespace opyard::autograd
