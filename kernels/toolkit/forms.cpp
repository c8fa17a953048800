// The in-place and out= forms of every operator, on every backend. The target may overlap the inputs in any
// way, and a call that is refused changes nothing.

#include <absl/container/inlined_vector.h>

#include <opyard/detail/overrides.h>
#include <opyard/detail/planned_kernels.h>
#include <opyard/kernel/overlap.h>
#include <opyard/kernel/promotion.h>
#include <opyard/registry/lookup.h>
#include <opyard/schema/schema.h>
#include <opyard/value/leaves.h>

namespace opyard::detail {
namespace {

constexpr std::size_t max_results = Destination::max_results;

void copy_by_operator(const Tensor& target, const Tensor& result) {
  static const auto copy =
      find_operator("aten::copy_").typed<const Tensor&(const Tensor&, const Tensor&, bool)>();
  copy(target, result, false);
}

/// The arguments that a call writes, and the temporaries that stand in for any of them.
class Targets final : public Destination {
 public:
  Targets(BoxedCall& call, std::size_t input_count)
      : call_(call),
        inputs_(call.args().first(input_count)),
        is_in_place_(input_count == call.args().size()),
        first_(is_in_place_ ? 0 : input_count),
        count_(is_in_place_ ? 1 : call.args().size() - input_count) {
    // For a fill that prepares nothing, since it passes them on to another operator's form.
    for (std::size_t i = 0; i < count_; ++i) chosen_[i] = &target(i);
  }
  Targets(const Targets&) = delete;
  Targets& operator=(const Targets&) = delete;
  ~Targets() {
    // The call has failed. Each was contiguous, and has kept its storage and its bytes.
    for (const auto& [index, sizes] : resized_) resize_tensor(target(index), sizes);
  }

  const Tensor& target(std::size_t index) const { return call_.args()[first_ + index].tensor(); }
  std::string_view name(std::size_t index) const {
    return call_.op().schema().arguments[first_ + index].name;
  }

  void prepare(std::span<const TensorSpec> results) override {
    for (std::size_t i = 0; i < count_; ++i) check(i, results[i].sizes, results[i].dtype, results[i].device);
    for (std::size_t i = 0; i < count_; ++i) {
      if (can_fill(i, results[i])) continue;
      temporaries_[i] = results[i].allocate();
      chosen_[i] = &temporaries_[i];
    }
  }

  /// Takes the results of the functional operator.
  void adopt(std::span<const Value> results) {
    for (std::size_t i = 0; i < count_; ++i) {
      const Tensor& result = results[i].tensor();
      check(i, result.sizes(), result.dtype(), result.device());
      if (!result.is_same(target(i))) temporaries_[i] = result;
    }
  }

  void finish() {
    // Every storage grows before any target changes, since one may be unable to.
    for (const bool only_storage : {true, false}) {
      for (std::size_t i = only_storage ? 1 : 0; i < count_; ++i) {
        if (temporaries_[i].defined() && temporaries_[i].sizes() != target(i).sizes())
          resize_tensor(only_storage ? make_alias(target(i)) : target(i), temporaries_[i].sizes());
      }
    }
    resized_.clear();
    for (std::size_t i = 0; i < count_; ++i) {
      if (temporaries_[i].defined() && has_elements(target(i))) copy_by_operator(target(i), temporaries_[i]);
      call_.add_result(call_.args()[first_ + i]);
    }
  }

 private:
  /// Where the thread includes Meta, a result beside a real target has none to give it.
  bool has_elements(const Tensor& tensor) const {
    static const Key meta = key("Meta");
    return tensor.device().type() == DeviceType::Meta || !call_.keys().has(meta);
  }

  void check(std::size_t index, IntList sizes, ScalarType dtype, Device device) {
    const Tensor& tensor = target(index);
    OPYARD_CHECK(dtype == tensor.dtype() || can_cast(dtype, tensor.dtype()),
                 "the result is {}, which cannot be cast to the {} of '{}'", dtype, tensor.dtype(),
                 name(index));
    OPYARD_CHECK(device == tensor.device(), "the result is on {}, but '{}' is on {}", device, name(index),
                 tensor.device());
    if (sizes != tensor.sizes()) {
      needs_resize_[index] = true;
      OPYARD_CHECK(!is_in_place_, "the result has the shape {}, but '{}' has {}", sizes, name(index),
                   tensor.sizes());
    } else if (!tensor.is_contiguous()) {
      check_writable(name(index), tensor);
    }
    for (std::size_t other = 0; other < index; ++other) {
      const bool may_grow_over =
          (needs_resize_[index] || needs_resize_[other]) && tensor.shares_storage_with(target(other));
      OPYARD_CHECK(!may_grow_over && !tensor.is_same(target(other)) && !may_overlap(tensor, target(other)),
                   "'{}' and '{}' overlap, but each result needs memory of its own", name(other),
                   name(index));
    }
  }

  /// Whether the fill can write to the argument itself, which this resizes if need be.
  bool can_fill(std::size_t index, const TensorSpec& result) {
    const Tensor& out = target(index);
    if (out.dtype() != result.dtype) return false;
    if (out.sizes() != result.sizes) {
      const auto shares = [&](std::size_t /*position*/, const Tensor& input) {
        return input.shares_storage_with(out);
      };
      if (!out.is_contiguous() || any_input(shares)) return false;
      resized_.push_back({index, {out.sizes().begin(), out.sizes().end()}});
      resize_tensor(out, result.sizes);
    }
    return !any_input([&](std::size_t position, const Tensor& input) {
      const bool may_be_out = result.overwrites == Overwrites::AnyInput ||
                              (result.overwrites == Overwrites::FirstInput && position == 0);
      return !(may_be_out && are_same_elements(input, out)) && may_overlap(input, out);
    });
  }

  template <class Test>
  bool any_input(const Test& test) const {
    bool found = false;
    for (std::size_t i = 0; i < inputs_.size(); ++i)
      for_each_tensor(inputs_[i], [&](const Tensor& input) { found = found || test(i, input); });
    return found;
  }

  struct Resized {
    std::size_t index;
    absl::InlinedVector<std::int64_t, 6> old_sizes;
  };

  BoxedCall& call_;
  std::span<const ValueView> inputs_;
  bool is_in_place_;
  std::size_t first_;
  std::size_t count_;
  bool needs_resize_[max_results] = {};
  Tensor temporaries_[max_results];
  absl::InlinedVector<Resized, max_results> resized_;
};

const OperatorSlot& functional_slot(const Forms& forms) {
  // Acquire and release: a slot is complete before another thread can find it here.
  const OperatorSlot* slot = forms.slot.load(std::memory_order_acquire);
  if (slot == nullptr) {
    slot = &OperatorAccess::slot(find_operator(forms.name));
    forms.slot.store(slot, std::memory_order_release);
  }
  return *slot;
}

/// Whether a call of the functional operator could reach a kernel that its plan and fill do not stand for.
bool is_overridden(const Forms& forms, const OperatorSlot& slot, std::span<const ValueView> inputs) {
  std::uint64_t keys = 0;
  for (const ValueView& input : inputs) keys |= keys_of(input);
  keys = this_thread.apply(keys);
  if (forms.skips_calls) return (keys_overridden_anywhere() & keys) != 0;
  const CallScope scope(slot, keys);
  return (scope.table().facts().overridden_keys & keys) != 0;
}

bool any_is_complex(std::span<const ValueView> inputs) {
  bool found = false;
  for (const ValueView& input : inputs) {
    found = found || input.tag() == Tag::Complex ||
            (input.tag() == Tag::ScalarType && is_complex(input.to<ScalarType>()));
    for_each_tensor(input, [&](const Tensor& tensor) { found = found || is_complex(tensor.dtype()); });
  }
  return found;
}

}  // namespace

void run_form(const Forms& forms, BoxedCall& call) {
  const OperatorSlot& slot = functional_slot(forms);
  std::span inputs = call.args().first(slot.argument_count);
  Targets targets(call, inputs.size());

  absl::InlinedVector<ValueView, 12> with_dtype;
  if (forms.dtype_argument >= 0 && inputs.size() < call.args().size()) {
    ScalarType dtype = targets.target(0).dtype();
    if (inputs[0].tag() == Tag::Tensor && is_complex(inputs[0].tensor().dtype()) &&
        call.op().has_tag("real_result"))
      dtype = promote(dtype, ScalarType::Complex64);
    const ValueView& given = inputs[forms.dtype_argument];
    OPYARD_CHECK(given.is_none() || given.to<ScalarType>() == dtype, "'dtype' is {}, but '{}' is {}",
                 given.to<ScalarType>(), targets.name(0), dtype);
    // Only a `dtype` that is given may drop imaginary parts.
    if (is_complex(dtype) || !any_is_complex(inputs)) {
      with_dtype.assign(inputs.begin(), inputs.end());
      with_dtype[forms.dtype_argument] = ValueView(dtype);
      inputs = with_dtype;
    }
  }

  if (forms.fill != nullptr && !(forms.is_real && any_is_complex(inputs)) &&
      !is_overridden(forms, slot, inputs)) {
    forms.fill(inputs.data(), targets);
  } else {
    Value results[max_results];
    OperatorAccess::handle(slot).call_boxed(inputs, {results, slot.result_count});
    targets.adopt({results, slot.result_count});
  }
  targets.finish();
}

}  // namespace opyard::detail
