#pragma once

// The graph that a backward pass walks. Edges lead from results towards leaves, and own what they lead to. No
// node owns a tensor that has a history, so there are no cycles.

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/container/inlined_vector.h>

#include <opyard/tensor/tensor.h>

namespace opyard::autograd {

/// Whether a tensor of this dtype can have a gradient.
constexpr bool is_differentiable(ScalarType dtype) { return is_floating_point(dtype) || is_complex(dtype); }

/// All that a tensor is but its elements.
class Geometry {
 public:
  explicit Geometry(const Tensor& tensor) {
    const detail::TensorImpl& impl = detail::TensorAccess::checked(tensor);
    const std::int64_t* const dims = impl.dims;
    ndim_ = impl.ndim;
    offset_ = impl.offset;
    device_ = impl.storage->device;
    dtype_ = impl.dtype;
    if (OPYARD_UNLIKELY(ndim_ > inline_dims)) {
      many_dims_ = std::make_shared<const std::vector<std::int64_t>>(dims, dims + (2 * std::size_t{ndim_}));
      return;
    }
    for (std::size_t i = 0, ndim = ndim_; i < ndim; ++i) {
      local_dims_[2 * i] = dims[2 * i];
      local_dims_[(2 * i) + 1] = dims[(2 * i) + 1];
      asm("");  // Keeps this a loop: for a few values, memcpy takes longer to start.
    }
  }

  IntList sizes() const { return std::span(dims(), ndim_); }
  IntList strides() const { return std::span(dims() + ndim_, ndim_); }
  ScalarType dtype() const { return dtype_; }
  /// A Meta tensor with the same strides and offset.
  Tensor meta() const;
  Tensor zeros() const;
  /// `gradient` with this shape, dtype and device. Undefined if this shape does not broadcast to its own.
  Tensor fitted(Tensor gradient) const;
  /// Whether it has those already.
  bool is_fitted_by(const Tensor& gradient) const {
    return gradient.sizes() == sizes() && gradient.dtype() == dtype_ && gradient.device() == device_;
  }

 private:
  static constexpr std::size_t inline_dims = 4;

  const std::int64_t* dims() const { return ndim_ <= inline_dims ? local_dims_.data() : many_dims_->data(); }

  std::uint8_t ndim_;
  ScalarType dtype_;
  Device device_;
  std::int64_t offset_;
  // The sizes and then the strides, in one or the other.
  std::array<std::int64_t, 2 * inline_dims> local_dims_{};
  std::shared_ptr<const std::vector<std::int64_t>> many_dims_;
};

/// `gradient` if this is the only handle to its memory, and otherwise a copy: users write to what they get.
Tensor unshared(const Tensor& gradient);

class Node;

/// Where the gradient of a tensor goes: to one output of a node. With no node, it has none.
struct Edge {
  Ref<Node> node;
  std::uint32_t output = 0;
};

/// A tensor that a node depends on.
struct Input {
  Input(Edge its_edge, Geometry its_geometry)
      : edge(std::move(its_edge)), geometry(std::move(its_geometry)) {}
  Input(Edge&& its_edge, const Tensor& tensor, std::uint32_t its_argument)
      : edge(std::move(its_edge)), geometry(tensor), argument(its_argument) {}

  Edge edge;
  Geometry geometry;
  std::uint32_t argument = 0;       ///< Which argument of a call holds it.
  std::uint64_t saved_version = 0;  ///< Of what was saved for it, if anything.
};

/// What the engine passes to a node, and gets back.
struct Step {
  std::span<const Tensor> of_outputs;  ///< At least one of these gradients is defined.
  std::span<const bool> wanted;        ///< For each input. At least one is.
  std::span<Tensor> of_inputs;         ///< Each fits its input, or stays undefined for zero.
  bool retain_graph;
};

class Node : public Object {
 public:
  virtual void run(const Step& step) = 0;

  absl::InlinedVector<Input, 2> inputs;  ///< Only a leaf has none.
  std::uint32_t output_count = 1;
  std::uint32_t height = 1;  ///< No more than the count of the nodes that it leads to, itself included.

 protected:
  /// It frees a chain of any length with a stack of constant depth.
  ~Node() override;
};

}  // namespace opyard::autograd
