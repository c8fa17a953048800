// The one kernel of all the `_foreach_` operators.

#include "kernels/composite/foreach.h"

#include <algorithm>
#include <vector>

#include <opyard/detail/format.h>
#include <opyard/kernel/check.h>
#include <opyard/layers/autograd.h>
#include <opyard/schema/schema.h>
#include <opyard/tensor/memory.h>
#include <opyard/value/containers.h>

namespace opyard::kernels::composite {
namespace {

/// The arguments of a call, one item of its lists at a time.
class ForeachArguments {
 public:
  explicit ForeachArguments(const BoxedCall& call)
      : call_(call), declared_(call.op().schema().arguments), item_(call.args().begin(), call.args().end()) {
    std::string_view first;
    for (std::size_t i = 0; i < item_.size(); ++i) {
      if (declared_[i].type.kind != TypeKind::List) {
        OPYARD_CHECK(item_[i].tag() != Tag::Tensor || item_[i].tensor().dim() == 0,
                     "'{}' must have no dimensions, but has shape {}", declared_[i].name,
                     item_[i].tensor().sizes());
        continue;
      }
      const std::size_t length = detail::raw(item_[i]).size;
      if (first.empty()) {
        first = declared_[i].name;
        count_ = length;
      }
      OPYARD_CHECK(length == count_, "'{}' has {} items and '{}' has {}, but they need as many", first,
                   count_, declared_[i].name, length);
    }
  }

  std::size_t count() const { return count_; }

  /// Good until the next call.
  std::span<const ValueView> item(std::size_t index) {
    for (std::size_t i = 0; i < item_.size(); ++i) {
      const ValueView& list = call_.arg(i);
      if (list.tag() == Tag::TensorList) {
        item_[i] = detail::unbox_array<Tensor>(list)[index];
      } else if (declared_[i].type.kind == TypeKind::List) {
        item_[i] = list.items()[index];
      }
    }
    return item_;
  }

 private:
  const BoxedCall& call_;
  const std::vector<Argument>& declared_;
  std::vector<ValueView> item_;
  std::size_t count_ = 0;
};

void check_not_leaf(const Tensor& target, std::size_t index) {
  if (!target.requires_grad() || !GradMode::is_enabled()) return;
  const Tensor base = target.base();
  const bool views_leaf = base.defined() && base.requires_grad() && base.is_leaf();
  if (!views_leaf && !target.is_leaf()) return;
  throw GradientError(
      fmt::format("{} cannot write to item {} of 'self', {}a leaf that requires a gradient. Write to a "
                  "clone, or under NoGrad.",
                  detail::running_operator(), index, views_leaf ? "a view of " : ""));
}

/// Whether an in-place call is sure to be taken if the `first` is: its tensors have one shape, and it differs
/// in nothing else that a check looks at.
bool resembles_first(std::span<const ValueView> args, std::span<const ValueView> first) {
  const Tensor& target = args[0].tensor();
  if (!target.is_strided() || !target.is_contiguous()) return false;
  return std::ranges::equal(args, first, [&](const ValueView& own, const ValueView& model) {
    if (own.tag() != Tag::Tensor) return own == model;
    const Tensor& a = own.tensor();
    const Tensor& b = model.tensor();
    return a.dtype() == b.dtype() && a.device() == b.device() && (a.dim() == 0) == (b.dim() == 0) &&
           (a.numel() == 0) == (b.numel() == 0) &&
           (a.sizes() == target.sizes() || (a.dim() == 0 && a.is_same(b)));
  });
}

/// Makes an in-place call on Meta, unseen by any layer, to learn whether it would be refused.
void rehearse(ForeachItem item, std::span<const ValueView> args, std::size_t index, bool mixes_devices) {
  const Tensor& target = args[0].tensor();
  std::vector<Value> stand_ins(args.begin(), args.end());
  for (std::size_t i = 0; i < args.size(); ++i) {
    if (args[i].tag() != Tag::Tensor) continue;
    const Tensor& tensor = args[i].tensor();
    if (!tensor.is_strided()) return;
    // Such a tensor goes with any device, and its number may be what is refused.
    if (i > 0 && tensor.dim() == 0 && tensor.device().is_cpu() && !mixes_devices) continue;
    OPYARD_CHECK(mixes_devices || tensor.device() == target.device(), "item {} has tensors on {} and on {}",
                 index, target.device(), tensor.device());
    stand_ins[i] = make_strided_tensor(tensor.sizes(), tensor.strides(), tensor.dtype(), DeviceType::Meta);
  }
  const ExcludeKeys no_layers(detail::KeyAccess::set(detail::layer_bits));
  item(std::vector<ValueView>(stand_ins.begin(), stand_ins.end()).data());
}

void run_foreach(ForeachItem item, bool mixes_devices, BoxedCall& call) {
  ForeachArguments arguments(call);
  if (call.op().schema().returns.empty()) {
    // The first item needs no rehearsal, since nothing is written before it.
    ForeachArguments first(call);
    for (std::size_t i = 1; i < arguments.count(); ++i) {
      const std::span<const ValueView> args = arguments.item(i);
      check_not_leaf(args[0].tensor(), i);
      if (!resembles_first(args, first.item(0))) rehearse(item, args, i, mixes_devices);
    }
    for (std::size_t i = 0; i < arguments.count(); ++i) item(arguments.item(i).data());
    return;
  }
  detail::ContainerBuilder results(OPYARD_TENSOR_LIST, arguments.count());
  for (std::size_t i = 0; i < arguments.count(); ++i) results.add(item(arguments.item(i).data()));
  call.add_result(results.finish());
}

}  // namespace

Kernel foreach_kernel(ForeachItem item, bool mixes_devices) {
  return [=](BoxedCall& call) { run_foreach(item, mixes_devices, call); };
}

}  // namespace opyard::kernels::composite
