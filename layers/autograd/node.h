#pragma once

// The graph that a backward pass walks. Edges lead from results towards leaves, and own what they lead to. No
// node owns a tensor that has a history, so there are no cycles.

#include <cstdint>
#include <span>
#include <string_view>

#include <absl/container/inlined_vector.h>

#include <opyard/tensor/tensor.h>

namespace opyard::autograd {

/// Whether a tensor of this dtype can have a gradient.
constexpr bool is_differentiable(ScalarType dtype) { return is_floating_point(dtype) || is_complex(dtype); }

/// All that a tensor is but its elements.
class Geometry {
 public:
  explicit Geometry(const Tensor& tensor);

  IntList sizes() const { return std::span(dims_).first(dims_.size() / 2); }
  IntList strides() const { return std::span(dims_).last(dims_.size() / 2); }
  ScalarType dtype() const { return dtype_; }
  /// A Meta tensor with the same strides and offset.
  Tensor meta() const;
  Tensor zeros() const;
  /// `gradient` with this shape, dtype and device. Undefined if this shape does not broadcast to its own.
  Tensor fitted(Tensor gradient) const;

 private:
  absl::InlinedVector<std::int64_t, 4> dims_;
  std::int64_t offset_;
  Device device_;
  ScalarType dtype_;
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

 protected:
  /// It frees a chain of any length with a stack of constant depth.
  ~Node() override;
};

}  // namespace opyard::autograd
