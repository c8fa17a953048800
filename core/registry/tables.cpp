#include "core/registry/tables.h"

#include <algorithm>

#include <opyard/detail/bind.h>
#include <opyard/detail/composite_hook.h>
#include <opyard/detail/fail.h>
#include <opyard/value/leaves.h>

#include "core/base/intern.h"
#include "core/registry/diagnostics.h"
#include "core/registry/steering.h"
#include "core/registry/trace.h"

namespace opyard::detail {
namespace {

using Stack = std::span<const KernelRecord* const>;

constinit std::atomic<CompositeHook> composite_hook{nullptr};
constinit std::atomic<const std::string*> hook_owner{nullptr};
constinit std::atomic<const std::string*> trusted_owner{nullptr};

/// Whether the hook runs it at an autograd key.
bool is_hooked(const KernelRecord& kernel) {
  const auto is_owner = [&](const std::string* name) {
    return name != nullptr && *name == *kernel.origin.owner;
  };
  return composite_hook != nullptr && kernel.key.name() == composite_implicit && !is_owner(trusted_owner) &&
         !is_owner(hook_owner);
}

bool is_autograd(std::uint64_t keys) { return (keys >> autograd_bit) == 1; }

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

void run_directly(void* state, BoxedCall& call) {
  const auto& kernel = *static_cast<const KernelRecord*>(state);
  const Slot& slot = slot_of(OperatorAccess::slot(call.op()));
  if ((KeyAccess::bits(call.keys()) & layer_bits) != 0 && stands_in_for_backend(kernel, slot) &&
      !slot.keeps_elements) {
    run_standing_in(kernel, call);
  } else {
    kernel.data.boxed(kernel.data.callable.state, call);
  }
}

template <bool is_short_kernel>
void run_kernel(void* state, BoxedCall& call) {
  const auto& kernel = *static_cast<const KernelRecord*>(state);
  if constexpr (is_short_kernel) check_unknown_arguments(kernel, call);
  if (is_autograd(KeyAccess::bits(call.keys())) && is_hooked(kernel)) {
    composite_hook.load()(&run_directly, state, call);
  } else {
    run_directly(state, call);
  }
}

/// Runs a kernel that needs only its predicate asked, if it has one.
void run_linked(void* state, BoxedCall& call) {
  const auto& link = *static_cast<const KernelLink*>(state);
  if (link.accepts(call.args())) {
    link.boxed(link.state, call);
  } else {
    BoxedRunner::hand_to(*link.next, call);
  }
}

/// Runs a kernel that needs something done first.
template <bool is_short_kernel>
void run_guarded(void* state, BoxedCall& call) {
  const auto& kernel = *static_cast<const KernelRecord*>(state);
  if (!kernel.accepts(call.op(), call.args())) {
    call.call_next();
  } else if (kernel.is_fallthrough()) {
    call.redispatch();
  } else {
    run_kernel<is_short_kernel>(state, call);
  }
}

template <bool is_short_kernel>
void trace_and_run(void* state, BoxedCall& call) {
  trace_kernel(*static_cast<const KernelRecord*>(state), call, "");
  const TraceIndent inner_calls;
  run_kernel<is_short_kernel>(state, call);
}

/// As `run_guarded`, with a line for the trace.
template <bool is_short_kernel>
void run_traced(void* state, BoxedCall& call) {
  const auto& kernel = *static_cast<const KernelRecord*>(state);
  if (!kernel.accepts(call.op(), call.args())) {
    trace_kernel(kernel, call, " declines");
    call.call_next();
  } else if (kernel.is_fallthrough()) {
    trace_kernel(kernel, call, " falls through");
    call.redispatch();
  } else {
    trace_and_run<is_short_kernel>(state, call);
  }
}

/// Null for an entry that leads straight to its kernel.
const KernelRecord* record_of(const KernelEntry& entry) {
  if (entry.boxed == &run_linked) {
    const auto& link = *static_cast<const KernelLink*>(entry.state);
    return link.test != nullptr ? link.record : nullptr;
  }
  constexpr BoxedFunction guards[] = {&run_guarded<false>, &run_guarded<true>, &run_traced<false>,
                                      &run_traced<true>};
  return std::ranges::count(guards, entry.boxed) != 0 ? static_cast<const KernelRecord*>(entry.state)
                                                      : nullptr;
}

/// Whether a kernel at the call's own backend or layout would take it, were there no layers. Beneath an
/// entry that asks this, the dense key's own kernels have predicates, and the composites at a layout are
/// guarded.
bool is_taken_beneath(const BoxedCall& call) {
  std::uint64_t keys = KeyAccess::bits(call.keys()) & ~layer_bits;
  const CallScope scope(OperatorAccess::slot(call.op()), keys);
  const ExcludeKeys predicates_are_not_recorded(KeyAccess::set(bit_at(autograd_bit)));
  for (const KernelEntry* entry = &scope.table().find(keys);; entry = entry->next) {
    if (entry->boxed == &KernelSwitch::run)
      entry = static_cast<const KernelSwitch*>(entry->state)->usual.entry;
    const KernelRecord* const kernel = record_of(*entry);
    if (kernel == nullptr) return (keys >> dense_bit) > 1;
    if (is_alias(kernel->key)) return false;
    if (kernel->accepts(call.op(), call.args())) return true;
  }
}

/// For a composite at an autograd key, which must not hide the kernel that a call without gradients runs.
template <BoxedFunction run>
void run_unless_hiding(void* state, BoxedCall& call) {
  is_taken_beneath(call) ? call.call_next() : run(state, call);
}

/// Whether no call that reaches this kernel can go on to the next one down.
bool is_final(const KernelRecord* kernel) {
  return kernel->test == nullptr && (kernel->data.unboxed != nullptr || kernel->is_fallthrough());
}

/// Resolves each runtime key of one operator to a chain of kernels.
class Chains {
 public:
  Chains(const OperatorEntry& op, const Routing& routing)
      : op_(op), routing_(routing), presence_(routing.keys.resolver().size()) {
    std::size_t composites = 0;
    std::uint64_t served_backends = 0;
    bool came_with_backend = false;
    for (const KernelRecord* kernel : op.kernels) {
      const auto id = routing.keys.id(kernel->key);
      if (!id) continue;
      const bool is_first = presence_[*id] == Presence::None;
      add_kernel(presence_[*id], kernel->test != nullptr);
      if (*id >= routing.fallbacks.size()) {
        has_hooked_ |= is_hooked(*kernel);
        if (kernel->key.name() != "Autograd") {
          ++composites;
        } else if (!kernel->is_fallthrough()) {
          overridden_ |= bit_at(autograd_bit);
        }
        continue;
      }
      const std::uint64_t bits = routing.keys.bits(*id);
      if ((bits >> dense_bit) == 1) {
        if (!is_first) overridden_ |= bits & backend_bits;
        served_backends |= bits & backend_bits;
        came_with_backend |=
            kernel->key.name() != "Meta" && kernel->origin.owner == op.definitions.front()->origin.owner;
      } else if (!kernel->is_fallthrough()) {
        overridden_ |= bits & ~backend_bits;
      }
      has_rivals_ |= (bits & layer_bits) == 0 && (kernel->test != nullptr || (bits >> dense_bit) > 1);
    }
    // Where a composite kernel is all that an operator came with, any other one overrides it.
    if (composites > 0 && !came_with_backend) overridden_ |= composites > 1 ? backend_bits : served_backends;
  }

  BuiltTable build() {
    for (std::size_t key = 0; key < routing_.fallbacks.size(); ++key) {
      const Chain chain = op_.steering ? with_switch(key, key, chain_for(key)) : chain_for(key);
      // Unrouted, a layer falls through. A layout has nothing beneath it, so there it is a missing kernel.
      if (!chain.falls_through) table_.route(routing_.keys.bits(key), chain.head);
    }
    const Slot* const slot = op_.definitions.front()->slot;
    std::vector<const KernelEntry*> entries;
    TablePointer table =
        table_.finish(slot->writes, {slot, overridden_}, switches_.empty() ? nullptr : &entries);
    for (const auto& made : switches_) made->link(entries);
    return {std::move(table), std::move(switches_)};
  }

 private:
  struct Chain {
    std::size_t head = 0;
    bool falls_through = false;
  };

  /// What a key asks of an entry, beyond what its kernel needs anywhere.
  enum class Guard : std::uint8_t { None, Plain, UnlessHiding };

  struct Known {
    const KernelRecord* kernel;
    std::size_t next;
    Guard guard;
    bool is_accepted = false;  // A switch has asked the predicate.
    bool operator==(const Known&) const = default;
  };

  /// The winning stack, then whatever would win without it.
  Chain chain_for(std::size_t key) {
    const Chain usual = unsteered_chain(key);
    if (!op_.steering || !is_autograd(routing_.keys.bits(key))) return usual;
    // Where no derivative takes the call, a composite that is to run at the backend must run here instead,
    // so that the calls that it makes are recorded.
    const auto has = [&](std::string_view name) { return presence_[id_of(name)] != Presence::None; };
    if (presence_[key] != Presence::None || has(autograd_alias) || !has(composite_implicit)) return usual;
    return with_switch(key, id_of(routing_.keys.space().keys[key].over.front()), usual);
  }

  Chain unsteered_chain(std::size_t key) {
    const Stack fallbacks = routing_.fallbacks[key];
    const Resolver& resolver = routing_.keys.resolver();
    const Resolution winner = resolver.resolve(key, presence_, !fallbacks.empty());
    if (winner.rule == Resolution::Rule::Missing) return {};
    if (winner.rule == Resolution::Rule::Fallback) {
      // The autograd keys usually have one fallback between them.
      if (has_rivals_ || has_hooked_ || !std::ranges::equal(fallbacks, last_fallbacks_)) {
        last_fallbacks_ = fallbacks;
        last_fallback_chain_ = link(key, fallbacks, 0, false);
      }
      return last_fallback_chain_;
    }

    // Most keys lead to one composite, and without rivals only the autograd keys can ask more of it.
    const std::pair source_here(winner.source, has_hooked_ && is_autograd(routing_.keys.bits(key)));
    if (!has_rivals_ && last_source_ == source_here) return last_chain_;

    const auto stack = stack_at(routing_.keys.key(winner.source));
    const bool may_hide = has_rivals_ && !resolver.rivals(key, winner, presence_).empty();
    if (!may_hide && std::ranges::any_of(stack, is_final)) {
      last_source_ = source_here;
      return last_chain_ = link(key, stack, 0, false);
    }
    const Presence own = std::exchange(presence_[winner.source], Presence::None);
    const std::size_t rest = chain_for(key).head;
    presence_[winner.source] = own;
    return link(key, stack, rest, may_hide);
  }

  absl::InlinedVector<const KernelRecord*, 4> stack_at(Key key) const {
    absl::InlinedVector<const KernelRecord*, 4> stack;
    for (const KernelRecord* kernel : op_.kernels) {
      if (kernel->key == key) stack.push_back(kernel);
    }
    return stack;
  }

  /// Of a key or an alias that is in service.
  std::size_t id_of(std::string_view name) const { return routing_.keys.resolver().id(name).value_or(0); }

  /// Puts a switch before `usual`, if a kernel that is picked or chosen at the key `steered` would run in its
  /// place. That key is `key` itself, or the backend beneath it, of whose kernels only composites run here.
  Chain with_switch(std::size_t key, std::size_t steered, Chain usual) {
    auto made = std::make_shared<KernelSwitch>(KernelSwitch{.op = &op_, .is_traced = traced_});
    add_choices(steered, *made);
    const KernelList kernels = steered_kernels(steered, made->winners);
    const auto runs_here = [&](const KernelRecord* kernel) {
      return steered == key || kernel->key.name() == composite_implicit;
    };
    const Known head = usual.head != 0 ? known_[usual.head - 1] : Known{};
    const auto changes_nothing = [&](const KernelRecord* kernel) {
      return !runs_here(kernel) || (kernel == head.kernel && head.guard != Guard::UnlessHiding);
    };
    if (std::ranges::all_of(kernels, changes_nothing)) return usual;

    for (const KernelRecord* kernel : kernels) {
      const std::size_t next = runs_here(kernel) ? beneath(key, *kernel) : 0;
      const std::size_t entry =
          runs_here(kernel) ? entry_for({kernel, next, guard_at(key, *kernel), true}) : 0;
      made->options.push_back(
          {kernel, kernel->serial, {entry}, kernel->data.unboxed == nullptr && next != head.next});
    }
    made->usual = {usual.head};
    // So that the in-place and out= forms come here too.
    const std::uint64_t bits = routing_.keys.bits(key);
    overridden_ |= (bits >> dense_bit) == 1 ? bits & backend_bits : bits & ~backend_bits;
    known_.push_back({nullptr, head.next, Guard::None});
    switches_.push_back(std::move(made));
    return {table_.add({nullptr, switches_.back().get(), &KernelSwitch::run}, head.next)};
  }

  void add_choices(std::size_t key, KernelSwitch& made) const {
    made.choices = op_.steering->choices_at(routing_.keys.key(key));
    if (!made.choices) return;
    made.layout = routing_.keys.bits(key) & layout_bits;
    for (const std::string& selector : made.choices->kernels()) {
      const KernelList named = chosen_kernels(op_, routing_, key, selector);
      made.winners.push_back(named.size() == 1 ? named.front() : nullptr);
    }
  }

  /// The kernels that may be picked or chosen at a key.
  KernelList steered_kernels(std::size_t key, const KernelList& winners) const {
    KernelList kernels;
    for (const KernelRecord* kernel : op_.kernels) {
      // A reload may have left a fallthrough in the place of a picked kernel.
      const bool is_picked =
          std::ranges::count(op_.steering->picked, kernel->serial) > 0 && !kernel->is_fallthrough();
      if (is_picked || std::ranges::count(winners, kernel) > 0) kernels.push_back(kernel);
    }
    return serving(op_, routing_, key, std::move(kernels));
  }

  /// Where a kernel's call goes on, as if all that comes before it at this key were not registered.
  std::size_t beneath(std::size_t key, const KernelRecord& kernel) {
    if (kernel.data.unboxed != nullptr) return 0;
    const auto everything = presence_;
    presence_[key] = presence_[id_of(kernel.key.name())] = Presence::None;
    if (kernel.key.name() == composite_implicit) presence_[id_of(composite_explicit)] = Presence::None;
    const std::size_t rest = chain_for(key).head;
    presence_ = everything;
    const auto stack = stack_at(kernel.key);
    const Stack lower(std::ranges::find(stack, &kernel) + 1, stack.end());
    return lower.empty() ? rest : link(key, lower, rest, false).head;
  }

  Chain link(std::size_t key, Stack stack, std::size_t next, bool may_hide) {
    const auto last = std::ranges::find_if(stack, is_final);
    for (auto kernel = last == stack.end() ? last : last + 1; kernel != stack.begin();) {
      --kernel;
      next = entry_for({*kernel, next, may_hide ? Guard::UnlessHiding : guard_at(key, **kernel)});
    }
    return {next, !may_hide && stack.front()->is_fallthrough() && stack.front()->test == nullptr};
  }

  Guard guard_at(std::size_t key, const KernelRecord& kernel) const {
    if (!has_rivals_ && !has_hooked_) return Guard::None;
    const std::uint64_t bits = routing_.keys.bits(key);
    if (is_autograd(bits)) return is_hooked(kernel) ? Guard::Plain : Guard::None;
    // So that `is_taken_beneath` can tell it from the layout's own.
    const bool is_layout = (bits & layer_bits) == 0 && (bits >> dense_bit) > 1;
    return has_rivals_ && is_layout && kernel.key.name() == composite_implicit ? Guard::Plain : Guard::None;
  }

  template <BoxedFunction run>
  static BoxedFunction with(Guard guard) {
    return guard == Guard::UnlessHiding ? &run_unless_hiding<run> : run;
  }

  /// Null for a kernel that needs nothing done first, but to ask its predicate.
  BoxedFunction guard_function(const KernelRecord& kernel, Guard guard, bool is_accepted) const {
    const Slot& slot = *op_.definitions.front()->slot;
    const bool is_short_kernel = is_short(kernel, slot);
    const bool is_bare = guard == Guard::None && !stands_in_for_backend(kernel, slot);
    if (is_accepted) {
      if (traced_) return is_short_kernel ? &trace_and_run<true> : &trace_and_run<false>;
      if (is_short_kernel) return &run_kernel<true>;
      return is_bare ? nullptr : &run_kernel<false>;
    }
    if (traced_) return is_short_kernel ? with<&run_traced<true>>(guard) : with<&run_traced<false>>(guard);
    if (is_short_kernel) return with<&run_guarded<true>>(guard);
    const bool is_plain = is_bare && !kernel.is_fallthrough();
    return is_plain ? nullptr : with<&run_guarded<false>>(guard);
  }

  /// Keys that share an alias share its entries.
  std::size_t entry_for(Known wanted) {
    const auto& [kernel, next, guard, is_accepted] = wanted;
    // An entry is made after the one that it leads to, so the search can start there.
    for (std::size_t i = next; i < known_.size(); ++i) {
      if (known_[i] == wanted) return i + 1;
    }
    known_.push_back(wanted);
    if (const BoxedFunction guarded = guard_function(*kernel, guard, is_accepted))
      return table_.add({nullptr, const_cast<KernelRecord*>(kernel), guarded}, next);
    const KernelData& data = kernel->data;
    const PredicateFunction test = is_accepted ? nullptr : kernel->test;
    if (test == nullptr && data.linked == nullptr)
      return table_.add({data.unboxed, data.callable.state, data.boxed}, next);
    return table_.add(data.linked, &run_linked,
                      {test, kernel->predicate.state, data.boxed, data.callable.state,
                       op_.definitions.front()->slot, kernel},
                      next);
  }

  const OperatorEntry& op_;
  const Routing& routing_;
  bool traced_ = is_traced(op_.name);
  std::uint64_t overridden_ = 0;
  bool has_hooked_ = false;
  bool has_rivals_ = false;  // A kernel at a layout, or one with a predicate at a backend.
  std::pair<std::size_t, bool> last_source_{SIZE_MAX,
                                            false};  // Of the last chain that ends in its own stack.
  Chain last_chain_;
  Stack last_fallbacks_;
  Chain last_fallback_chain_;
  absl::InlinedVector<Presence, 64> presence_;
  absl::InlinedVector<Known, 8> known_;  // Entry i + 1.
  KernelSwitches switches_;
  TableBuilder table_{&throw_no_kernel};
};

}  // namespace

void set_composite_hook(CompositeHook hook) {
  hook_owner = intern(owner_name_at(reinterpret_cast<const void*>(hook)));
  composite_hook = hook;
}

void trust_composites_of(const void* code) { trusted_owner = intern(owner_name_at(code)); }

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

BuiltTable build_table(const OperatorEntry& op, const Routing& routing) {
  return Chains(op, routing).build();
}

}  // namespace opyard::detail
