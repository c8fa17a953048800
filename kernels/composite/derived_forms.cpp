// The in-place and out= forms of every operator, on every backend. The result is complete before any of it
// is written, so the target may overlap the inputs in any way, and a call that is refused changes nothing.
// Only an element-wise CPU kernel skips the temporary, where that makes no difference.

#include <span>
#include <vector>

#include <opyard/ops/generated_calls.h>

#include "kernels/cpu/offer.h"
#include "kernels/plans/overlap.h"
#include "kernels/plans/promotion.h"
#include "kernels/plans/refuse.h"

namespace opyard::detail {
namespace {

using kernels::refuse;

Tensor compute(const char* name, std::span<const ValueView> args) {
  Value result;
  find_operator(name).call_boxed(args, {&result, 1});
  return result.to<Tensor>();
}

/// Writes `result` to the argument at `index`, and returns that from the call.
void deliver(BoxedCall& call, std::size_t index, const Tensor& result, bool may_resize) {
  const auto target = call.args()[index].to<Tensor>();
  const std::string_view op = call.op().name();
  const std::string& name = call.op().schema().arguments[index].name;
  if (!kernels::can_cast(result.dtype(), target.dtype())) {
    refuse(op, "the result is {}, which cannot be cast to the {} of '{}'", to_string(result.dtype()),
           to_string(target.dtype()), name);
  }
  if (result.device() != target.device()) {
    refuse(op, "the result is on {}, but '{}' is on {}", result.device().to_string(), name,
           target.device().to_string());
  }
  if (result.sizes() != target.sizes()) {
    if (!may_resize) {
      refuse(op, "the result has the shape {}, but '{}' has {}", to_string(result.sizes()), name,
             to_string(target.sizes()));
    }
    resize_tensor(target, result.sizes());
  } else {
    kernels::check_writable(op, name, target);
  }
  static const auto copy =
      find_operator("aten::copy_").typed<const Tensor&(const Tensor&, const Tensor&, bool)>();
  // Where the thread includes Meta, a result beside the target has no elements to give it.
  static const Key meta = key("Meta");
  if (target.device().type() == DeviceType::Meta || !call.keys().has(meta)) copy(target, result, false);
  call.add_result(target);
}

}  // namespace

Kernel in_place_kernel(const char* name) {
  return [name](BoxedCall& call) {
    const Tensor& self = call.args()[0].tensor();
    const Tensor result = [&] {
      const kernels::cpu::Offer offer(self);
      return compute(name, call.args());
    }();
    if (result.is_same(self)) {
      call.add_result(self);
    } else {
      deliver(call, 0, result, false);
    }
  };
}

Kernel out_kernel(const char* name) {
  return [name](BoxedCall& call) {
    std::vector<ValueView> args(call.args().begin(), call.args().end() - 1);
    // An operator that can be told its dtype works in that of `out`.
    const ScalarType dtype = call.args().back().to<Tensor>().dtype();
    for (std::size_t i = 0; i < args.size(); ++i) {
      const Argument& argument = call.op().schema().arguments[i];
      if (argument.name != "dtype" || argument.type.spelling() != "ScalarType?") continue;
      if (!args[i].is_none() && args[i].to<ScalarType>() != dtype) {
        refuse(call.op().name(), "'dtype' is {}, but 'out' is {}", to_string(args[i].to<ScalarType>()),
               to_string(dtype));
      }
      args[i] = ValueView(dtype);
    }
    deliver(call, args.size(), compute(name, args), true);
  };
}

}  // namespace opyard::detail
