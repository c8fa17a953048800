#include "core/registry/tables.h"

#include <algorithm>

#include <opyard/value/leaves.h>
#include "core/base/fail.h"
#include "core/registry/diagnostics.h"
#include "core/registry/trace.h"
#include "core/value/bind.h"

namespace opyard::detail {
namespace {

using Stack = std::span<const KernelRecord* const>;

/// Whether the schema has grown since the kernel was written.
bool is_short(const KernelRecord& kernel, const Slot& slot) {
  const bool knows_a_schema = kernel.data.signature != nullptr || kernel.written_for != nullptr;
  return knows_a_schema && !kernel.is_fallthrough() && kernel.arity() < slot.argument_count;
}

void check_unknown_arguments(const KernelRecord& kernel, const BoxedCall& call) {
  const auto& arguments = call.op().schema().arguments;
  for (std::size_t i = kernel.arity(); i < arguments.size(); ++i) {
    const Value expected = default_value(arguments[i]);
    const ValueView& given = call.args()[i];
    // The bits are compared too, for a default of NaN.
    if (given == expected || (given.tag() == Tag::Float && expected.tag() == Tag::Float &&
                              raw(given).as.integer == raw(expected).as.integer))
      continue;
    fail<DispatchError>(
        "{}: the {} kernel ({}) does not know argument '{}', so that must keep its default of {}, not {}",
        call.op().name(), kernel.key.name(), kernel.origin.brief(), arguments[i].name, expected.to_string(),
        given.to_string());
  }
}

/// Whether the kernel may write at an autograd key, where the dispatcher has not bumped any version yet.
bool stands_in_for_backend(const KernelRecord& kernel, const OperatorSlot& slot) {
  return slot.writes && kernel.key.name() == composite_implicit;
}

/// Bumps afterwards, and only what the kernel's own calls did not: autograd would take a bump that came
/// before them for a write that it had missed.
void run_standing_in(const KernelRecord& kernel, BoxedCall& call) {
  absl::InlinedVector<std::pair<const Tensor*, std::uint64_t>, 2> written;
  for (const std::uint16_t index : slot_of(OperatorAccess::slot(call.op())).written)
    for_each_tensor(call.arg(index),
                    [&](const Tensor& tensor) { written.emplace_back(&tensor, tensor.version()); });
  kernel.data.boxed(kernel.data.callable.state, call);
  for (const auto& [tensor, version] : written) {
    if (tensor->version() == version) bump_version(*tensor);
  }
}

template <bool is_short_kernel>
void run_kernel(const KernelRecord& kernel, BoxedCall& call) {
  if constexpr (is_short_kernel) check_unknown_arguments(kernel, call);
  if ((KeyAccess::bits(call.keys()) & layer_bits) != 0 &&
      stands_in_for_backend(kernel, OperatorAccess::slot(call.op()))) {
    run_standing_in(kernel, call);
  } else {
    kernel.data.boxed(kernel.data.callable.state, call);
  }
}

/// Runs a kernel that needs something done first.
template <bool is_short_kernel>
void run_guarded(void* state, BoxedCall& call) {
  const auto& kernel = *static_cast<const KernelRecord*>(state);
  if (kernel.test != nullptr && !kernel.test(kernel.predicate.state, call)) {
    call.call_next();
  } else if (kernel.is_fallthrough()) {
    call.redispatch();
  } else {
    run_kernel<is_short_kernel>(kernel, call);
  }
}

/// As `run_guarded`, with a line for the trace.
template <bool is_short_kernel>
void run_traced(void* state, BoxedCall& call) {
  const auto& kernel = *static_cast<const KernelRecord*>(state);
  if (kernel.test != nullptr && !kernel.test(kernel.predicate.state, call)) {
    trace_kernel(kernel, call, " declines");
    call.call_next();
  } else if (kernel.is_fallthrough()) {
    trace_kernel(kernel, call, " falls through");
    call.redispatch();
  } else {
    trace_kernel(kernel, call, "");
    const TraceIndent inner_calls;
    run_kernel<is_short_kernel>(kernel, call);
  }
}

/// Whether no call that reaches this kernel can go on to the next one down.
bool is_final(const KernelRecord* kernel) {
  return kernel->test == nullptr && (kernel->data.unboxed != nullptr || kernel->is_fallthrough());
}

/// Resolves each runtime key of one operator to a chain of kernels.
class Chains {
 public:
  Chains(const OperatorEntry& op, const Routing& routing)
      : op_(op), routing_(routing), has_kernel_(routing.keys.resolver().size()) {
    for (const KernelRecord* kernel : op.kernels) {
      if (const auto id = routing.keys.id(kernel->key)) has_kernel_[*id] = 1;
    }
  }

  TablePointer build() {
    for (std::size_t key = 0; key < routing_.fallbacks.size(); ++key) {
      const Chain chain = chain_for(key);
      // Unrouted, a layer falls through. A layout has nothing beneath it, so there it is a missing kernel.
      if (!chain.falls_through) table_.route(routing_.keys.bits(key), chain.head);
    }
    return table_.finish(op_.definitions.front()->slot->writes);
  }

 private:
  struct Chain {
    std::size_t head = 0;
    bool falls_through = false;
  };

  /// The winning stack, then whatever would win without it.
  Chain chain_for(std::size_t key) {
    const Stack fallbacks = routing_.fallbacks[key];
    const Resolution winner = routing_.keys.resolver().resolve(key, has_kernel_, !fallbacks.empty());
    if (winner.rule == Resolution::Rule::Missing) return {};
    if (winner.rule == Resolution::Rule::Fallback) return link(fallbacks, 0);

    absl::InlinedVector<const KernelRecord*, 4> stack;
    const Key source = routing_.keys.key(winner.source);
    for (const KernelRecord* kernel : op_.kernels) {
      if (kernel->key == source) stack.push_back(kernel);
    }
    if (std::ranges::any_of(stack, is_final)) return link(stack, 0);
    has_kernel_[winner.source] = 0;
    const std::size_t rest = chain_for(key).head;
    has_kernel_[winner.source] = 1;
    return link(stack, rest);
  }

  Chain link(Stack stack, std::size_t next) {
    const auto last = std::ranges::find_if(stack, is_final);
    for (auto kernel = last == stack.end() ? last : last + 1; kernel != stack.begin();)
      next = entry_for(**--kernel, next);
    return {next, stack.front()->is_fallthrough() && stack.front()->test == nullptr};
  }

  /// Keys that share an alias share its entries.
  std::size_t entry_for(const KernelRecord& kernel, std::size_t next) {
    // An entry is made after the one that it leads to, so the search can start there.
    for (std::size_t i = next; i < known_.size(); ++i) {
      if (known_[i].first == &kernel && known_[i].second == next) return i + 1;
    }
    known_.emplace_back(&kernel, next);
    void* const record = const_cast<KernelRecord*>(&kernel);
    const Slot& slot = *op_.definitions.front()->slot;
    const bool is_short_kernel = is_short(kernel, slot);
    if (traced_)
      return table_.add({nullptr, record, is_short_kernel ? &run_traced<true> : &run_traced<false>}, next);
    if (is_short_kernel) return table_.add({nullptr, record, &run_guarded<true>}, next);
    if (kernel.test != nullptr || kernel.is_fallthrough() || stands_in_for_backend(kernel, slot))
      return table_.add({nullptr, record, &run_guarded<false>}, next);
    return table_.add({kernel.data.unboxed, kernel.data.callable.state, kernel.data.boxed}, next);
  }

  const OperatorEntry& op_;
  const Routing& routing_;
  bool traced_ = is_traced(op_.name);
  absl::InlinedVector<std::uint8_t, 64> has_kernel_;
  absl::InlinedVector<std::pair<const KernelRecord*, std::size_t>, 8>
      known_;  // Entry i + 1: its kernel and next.
  TableBuilder table_{&throw_no_kernel};
};

}  // namespace

std::unique_ptr<const Routing> make_routing(std::span<const KeyRecord* const> keys, Stack fallbacks) {
  KeyChoice choice;
  for (const KeyRecord* key : keys) {
    choice.active |= bit_at(key->bit);
    choice.explicit_composites &= ~bit_at(key->bit);
    if (key->explicit_composites) choice.explicit_composites |= bit_at(key->bit);
  }
  auto routing = std::make_unique<Routing>(Routing{LiveKeys(choice), {}});
  const LiveKeys& live = routing->keys;
  const std::size_t runtime_keys = live.space().keys.size();
  routing->fallbacks.resize(runtime_keys);
  for (const KernelRecord* fallback : fallbacks) {
    const auto id = live.id(fallback->key);
    if (!id) continue;
    if (*id < runtime_keys) {
      routing->fallbacks[*id].push_back(fallback);
      continue;
    }
    for (const std::string& covered : live.space().aliases[*id - runtime_keys].covers) {
      if (const auto key = live.resolver().id(covered)) routing->fallbacks[*key].push_back(fallback);
    }
  }
  return routing;
}

TablePointer build_table(const OperatorEntry& op, const Routing& routing) {
  return Chains(op, routing).build();
}

}  // namespace opyard::detail
