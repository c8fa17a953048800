#pragma once

// What autograd keeps on a tensor: where its gradient goes, and whether that is still true of its elements.

#include <atomic>
#include <cstdint>
#include <memory>
#include <typeinfo>

#include <opyard/base/mutex.h>
#include <opyard/detail/attachment.h>
#include <opyard/detail/layout.h>
#include <opyard/detail/outside_writes.h>

#include "layers/autograd/node.h"

namespace opyard::autograd {

Key autograd_key();

/// The end of the graph, where gradients add up. It may outlive its tensor.
class Leaf final : public Node {
 public:
  /// Adds the gradient to the sum, or replaces a sum from before the tensor was resized or converted.
  void run(const Step& step) override;
  Tensor sum() const;
  void set_sum(Tensor gradient);
  /// It takes no gradient while its tensor requires none, or after that has gone.
  void set_open(bool is_open);

 private:
  mutable Mutex mutex_;
  Tensor sum_;
  bool is_open_ = true;
};

struct History final : Object, detail::InSpareMemory<History> {
  enum class Kind : std::uint8_t {
    Leaf,
    Result,  ///< It has its elements to itself, but for its views.
    View,    ///< It shows elements of `root`, whose history it follows.
    Alias,   ///< It shares memory in a way that autograd cannot follow, so it may not be written to.
  };

  History(Kind its_kind, Edge its_edge, std::uint64_t its_version, Tensor its_root)
      : kind(its_kind), edge(std::move(its_edge)), version(its_version), root(std::move(its_root)) {}
  ~History() override;

  /// Null unless it is a leaf's.
  Leaf* leaf() const { return kind == Kind::Leaf ? static_cast<Leaf*>(edge.node.get()) : nullptr; }

  const Kind kind;
  Edge edge;
  std::atomic<std::uint64_t> version;  ///< The tensor's, when `edge` was last right for it.
  const Tensor root;                   ///< Never itself of the kind View.
  std::unique_ptr<const detail::Checksum>
      checksum;  ///< For a Result whose memory was shared outside already.
};

/// Null for a tensor that has never required a gradient. A leaf keeps its own when it no longer does.
inline History* attached_history(const Tensor& tensor) {
  Object* const state = detail::attachment_of(detail::TensorAccess::checked(tensor), detail::autograd_bit);
  return state != nullptr && typeid(*state) == typeid(History) ? static_cast<History*>(state) : nullptr;
}

/// Null unless the tensor requires a gradient.
inline History* history_of(const Tensor& tensor) {
  return detail::has_autograd_key(tensor) ? attached_history(tensor) : nullptr;
}

/// Makes `tensor` require a gradient, which goes to `edge`.
void set_history(const Tensor& tensor, History::Kind kind, Edge edge, Tensor root = {});

/// Where the gradient of the tensor's present elements goes. If they were written with no record, it is an
/// edge that throws when a gradient comes.
Edge edge_of(const Tensor& tensor);

/// Call this before an operator writes to `target`, which then gets a new history. Throws GradientError
/// where that would make a gradient wrong.
void prepare_write(std::string_view op, std::string_view name, const Tensor& target);
/// After that write, gives `target` its new history, and its base and that one's other views too.
void finish_write(const Tensor& target, const Edge& edge);

}  // namespace opyard::autograd
