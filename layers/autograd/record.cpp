// The kernel at the key Autograd, for operators with a derivative and without.

#include <algorithm>

#include <opyard/detail/fail.h>
#include <opyard/detail/layout.h>
#include <opyard/detail/outside_writes.h>
#include <opyard/kernel/overlap.h>
#include <opyard/layers/autograd.h>
#include <opyard/library.h>

#include "layers/autograd/call_node.h"
#include "layers/autograd/history.h"
#include "layers/autograd/operators.h"
#include "layers/autograd/read_watch.h"

namespace opyard::autograd {
namespace {

using detail::fail;
using Kind = History::Kind;
using Tensors = absl::InlinedVector<Tensor, 2>;

template <class Test>
bool any_tensor(std::span<const ValueView> values, const Test& test) {
  bool found = false;
  for (const ValueView& value : values) {
    for_each_tensor(value, [&](const Tensor& tensor) { found = found || test(tensor); });
    if (found) break;
  }
  return found;
}

bool holds(const Tensors& tensors, const Tensor& tensor) {
  return std::ranges::any_of(tensors, [&](const Tensor& held) { return held.is_same(tensor); });
}

class Recording {
 public:
  Recording(BoxedCall& call, const DerivativeShares& shares)
      : call_(call), node_(make_ref<CallNode>(call.op(), shares.take())), is_view_(node_->is_view()) {}

  void run() {
    prepare_writes();
    node_->take_arguments(call_.args(), written_);
    call_.redispatch();
    const TensorList outputs =
        has_plain_output() ? TensorList(&call_.results()[0].tensor(), 1) : collect_outputs();
    node_->take_outputs(call_, outputs);
    for (std::uint32_t i = 0; i < outputs.size(); ++i) {
      // NOLINTNEXTLINE(bugprone-use-after-move): the last one takes the node.
      if (is_differentiable(outputs[i].dtype()))
        link(outputs[i], {i + 1 < outputs.size() ? node_ : std::move(node_), i});
    }
    if (ReadWatch* const watch = ReadWatch::innermost()) {
      for (const Tensor& output : outputs) watch->follow(output);
    }
  }

 private:
  /// Finds the tensors that the call writes, and refuses before anything is written.
  void prepare_writes() {
    const Operator op = call_.op();
    if (!detail::OperatorAccess::slot(op).writes) return;
    const std::vector<Argument>& arguments = op.schema().arguments;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (!arguments[i].type.writes()) continue;
      const std::string& name = arguments[i].name;
      if (arguments[i].keyword_only && !call_.arg(i).is_none()) {
        fail<GradientError>(
            "{}: '{}' cannot be given while an argument requires a gradient. Use the overload that returns "
            "its "
            "result, or NoGrad.",
            op.name(), name);
      }
      for_each_tensor(call_.arg(i), [&](const Tensor& tensor) {
        written_.push_back(tensor);
        if (node_->is_constant(i) && history_of(tensor) != nullptr)
          fail<GradientError>("{} writes to '{}' with no gradient, so it must not require one", op.name(),
                              name);
        if (node_->is_constant(i) || !is_differentiable(tensor.dtype())) return;
        if (std::ranges::any_of(targets_, [&](const Tensor& other) { return may_overlap(tensor, other); }))
          fail<GradientError>("{}: '{}' may overlap another tensor that the call writes", op.name(), name);
        prepare_write(op.name(), name, tensor);
        targets_.push_back(tensor);
      });
    }
  }

  /// A kernel may return an argument, or a tensor that it keeps, and neither must gain a history by that.
  bool is_borrowed(const Tensor& result) const {
    return is_differentiable(result.dtype()) && !holds(written_, result) &&
           (detail::TensorAccess::get(result)->owners.total() > 1 || attached_history(result) != nullptr);
  }

  /// A result over another library's memory would have to be checked for outside writes at each use. One copy
  /// costs less, and lets the kernel reuse its buffer.
  void copy_foreign_results() {
    for (std::size_t i = 0; i < call_.results().size(); ++i) {
      Value& result = call_.results()[i];
      if (result.tag() != Tag::Tensor) continue;
      const Tensor& tensor = result.tensor();
      const detail::StorageImpl& storage = *detail::TensorAccess::get(tensor)->storage;
      if (!storage.allocator || !detail::is_borrowed_memory(storage) || !is_differentiable(tensor.dtype()) ||
          !tensor.is_strided() || detail::foreign_layers(tensor) != KeySet() ||
          !call_.op().schema().returns[i].type.alias.empty() ||
          any_tensor(call_.args(), [&](const Tensor& arg) { return arg.shares_storage_with(tensor); })) {
        continue;
      }
      result = copy_to(tensor, tensor.device());
    }
  }

  /// Whether the call has written nothing and made one new tensor, as most do. Then there is nothing to
  /// collect.
  bool has_plain_output() const {
    const std::span<const Value> results = call_.results();
    if (!written_.empty() || results.size() != 1 || results[0].tag() != Tag::Tensor) return false;
    const detail::TensorImpl& impl = *detail::TensorAccess::get(results[0].tensor());
    return impl.owners.total() == 1 && impl.attachments == nullptr &&
           (!impl.storage->allocator || !detail::is_borrowed_memory(*impl.storage));
  }

  TensorList collect_outputs() {
    copy_foreign_results();
    for (Value& result : call_.results()) {
      const ValueView& view = result;
      if (any_tensor({&view, 1}, [&](const Tensor& tensor) { return is_borrowed(tensor); })) {
        result = map_leaves(result, [&](const ValueView& item) {
          return item.tag() == Tag::Tensor && is_borrowed(item.tensor()) ? aten::detach(item.tensor())
                                                                         : Value(item);
        });
      }
      for_each_tensor(result, [&](const Tensor& tensor) { outputs_.push_back(tensor); });
      if (result.tag() == Tag::Tensor || !holds_loose_numbers(result)) continue;
      for (const ValueView& arg : call_.args()) for_each_tensor(arg, report_read);
    }
    for (const Tensor& tensor : written_) {
      if (!holds(outputs_, tensor)) outputs_.push_back(tensor);
    }
    return outputs_;
  }

  void link(const Tensor& output, Edge edge) const {
    if (holds(written_, output)) {
      if (holds(targets_, output)) finish_write(output, edge);
    } else if (is_view_) {
      const Tensor& source = call_.arg(0).tensor();
      const History& history = *history_of(source);
      set_history(output, Kind::View, std::move(edge), history.kind == Kind::View ? history.root : source);
    } else {
      const bool is_alias =
          any_tensor(call_.args(), [&](const Tensor& tensor) { return tensor.shares_storage_with(output); });
      set_history(output, is_alias ? Kind::Alias : Kind::Result, std::move(edge));
    }
  }

  BoxedCall& call_;
  Ref<CallNode> node_;
  bool is_view_;
  Tensors written_;
  Tensors targets_;  ///< Those of the written that get a new history.
  Tensors outputs_;
};

void record(BoxedCall& call, const DerivativeShares& shares) {
  const NoGrad kernels_are_not_recorded;
  if (any_tensor(call.args(), [](const Tensor& tensor) { return history_of(tensor) != nullptr; })) {
    Recording(call, shares).run();
  } else {
    call.redispatch();
  }
}

Kernel recording_kernel(Ref<Derivative> derivative) {
  return [shares = DerivativeShares(std::move(derivative))](BoxedCall& call) { record(call, shares); };
}

}  // namespace

OPYARD_LIBRARY_IMPL(_, Autograd, m) {
  watch_composites();
  m.fallback(recording_kernel(nullptr), {.name = "no derivative"});
}

}  // namespace opyard::autograd

namespace opyard::detail {

Kernel derivative(Ref<Object> anchor, std::span<const Formula> formulas) {
  return autograd::recording_kernel(make_ref<autograd::Derivative>(std::move(anchor), formulas, false));
}

Kernel view_derivative(std::initializer_list<Formula> formulas) {
  return autograd::recording_kernel(make_ref<autograd::Derivative>(nullptr, formulas, true));
}

}  // namespace opyard::detail
