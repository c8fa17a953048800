#include "core/registry/registry.h"

#include <algorithm>
#include <tuple>

#include "core/dispatcher/reclaim.h"
#include "core/registry/diagnostics.h"
#include "core/registry/operator_tags.h"
#include "core/registry/override_counts.h"
#include "core/registry/steering.h"
#include "core/registry/tables.h"
#include "core/registry/validation.h"
#include "core/registry/watchers.h"
#include "core/tensor/backends.h"

namespace opyard::detail {
namespace {

constexpr std::size_t max_failed_loads = 16;

/// Where the slots of operators that are not defined point.
const Table* removed_table() {
  static const Table* const table = make_constant_table(&throw_operator_removed, nullptr);
  return table;
}

/// Owns the records whose removal waits for memory. `next_id` never gets that far.
constexpr std::uint64_t awaiting_removal = UINT64_MAX;

/// Where the slots of their operators point meanwhile.
const Table* awaiting_table() {
  static const Table* const table = make_constant_table(
      [](void*, BoxedCall& call) {
        Registry::instance().remove(awaiting_removal);
        // With no layer left, the call has bumped the versions already, and once more does no harm.
        std::vector<Value> results(OperatorAccess::slot(call.op()).result_count);
        call.op().redispatch_boxed(call.keys(), call.args(), results);
        for (Value& result : results) call.add_result(std::move(result));
      },
      nullptr);
  return table;
}

/// Whether freeing it runs a user's destructor, or lets a plugin go.
bool is_urgent(const Record& record) {
  const auto* kernel = std::get_if<std::unique_ptr<KernelRecord>>(&record);
  if (kernel == nullptr) return std::holds_alternative<std::unique_ptr<KeyRecord>>(record);
  return (*kernel)->data.callable.owner || (*kernel)->predicate.owner || !(*kernel)->holds.empty();
}

/// Null for a key or a fallback, which concern every operator.
OperatorEntry* operator_of(const Record& record) {
  if (const auto* kernel = std::get_if<std::unique_ptr<KernelRecord>>(&record)) return (*kernel)->op;
  const auto* definition = std::get_if<std::unique_ptr<DefinitionRecord>>(&record);
  return definition != nullptr ? (*definition)->op : nullptr;
}

template <class List, class T>
void erase_from(List& list, const T* item) {
  list.erase(std::remove(list.begin(), list.end(), item), list.end());
}

template <class List>
void insert_in_order(List& stack, KernelRecord* kernel) {
  stack.insert(std::ranges::upper_bound(stack, kernel, KernelRecord::comes_first), kernel);
}

Slot* slot_for(OperatorEntry& op, Schema schema) {
  auto* const known = std::ranges::find(op.slots, schema, &Slot::schema);
  if (known != op.slots.end()) return *known;
  op.slots.reserve(op.slots.size() + 1);
  return op.slots.emplace_back(new Slot(std::move(schema), removed_table()));
}

}  // namespace

/// One change, in three steps under the registry's lock. First the records are linked and unlinked, which
/// only the registry can see. Then all that can fail is done: checks, new tables and every other allocation.
/// Last comes publishing.
class Registry::Commit {
 public:
  Commit(Registry& registry, Range removed) : registry_(registry), removed_(removed) {}

  void run(Change& change) {
    try {
      relink(change);
      prepare(change);
    } catch (...) {
      undo(change);
      throw;
    }
    publish(change);
  }

  /// Leaves the operators' old steering in `changed`.
  void run(Steerings& changed) {
    const auto exchange = [&] {
      for (auto& [op, steering] : changed) std::swap(op->steering, steering);
    };
    Change nothing;
    touched_.reserve(changed.size());
    for (const auto& [op, steering] : changed) touch(*op);
    exchange();
    try {
      prepare(nothing);
    } catch (...) {
      exchange();
      undo(nothing);
      throw;
    }
    publish(nothing);
  }

 private:
  struct Retired final : Garbage {
    Records records;
    std::vector<KernelSwitches> switches;  // Of the tables.
  };

  void undo(const Change& change) noexcept {
    // The old records may be only partly unlinked, so that is finished before they go back. Linking them
    // needs no memory: the lists have been this long before.
    for (const auto& addition : change.additions) link(addition.record, false);
    for (const auto& [key, record] : removed_) link(record, false);
    for (const auto& [key, record] : removed_) link(record, true);
    for (OperatorEntry* op : touched_) {
      arrange_kernels(*op);
      op->touched = false;
    }
  }

  void relink(const Record& record, bool present) {
    if (OperatorEntry* op = operator_of(record)) {
      touch(*op);
    } else {
      reroute_ = true;
    }
    link(record, present);
  }

  void touch(OperatorEntry& op) {
    if (op.touched) return;
    touched_.push_back(&op);
    op.touched = true;
  }

  void link(const Record& record, bool present) {
    std::visit([&](const auto& pointer) { this->link(*pointer, present); }, record);
  }
  static void link(DefinitionRecord& definition, bool present) {
    if (definition.op == nullptr) return;
    auto& list = definition.op->definitions;
    if (present) {
      list.insert(std::ranges::upper_bound(list, definition.age, {}, &DefinitionRecord::age), &definition);
    } else {
      erase_from(list, &definition);
    }
  }
  void link(KernelRecord& kernel, bool present) {
    if (kernel.op == nullptr) {
      present ? insert_in_order(registry_.fallbacks_, &kernel) : erase_from(registry_.fallbacks_, &kernel);
    } else {
      present ? insert_in_order(kernel.op->kernels, &kernel) : erase_from(kernel.op->kernels, &kernel);
    }
  }
  void link(KeyRecord& key, bool present) {
    present ? registry_.keys_.push_back(&key) : erase_from(registry_.keys_, &key);
  }

  void relink(Change& change) {
    using Identity = std::tuple<const OperatorEntry*, const KeyInfo*, std::string_view>;
    const auto identity = [](const KernelRecord& k) {
      return Identity{k.op, KeyAccess::info(k.key), k.name};
    };
    const auto stack = [](const KernelRecord& k) { return Identity{k.op, KeyAccess::info(k.key), {}}; };
    // What the kernels that are replaced hand on.
    std::multimap<Identity, std::uint64_t> serials;
    std::multimap<Identity, std::uint64_t> standings;
    for (const auto& [key, record] : removed_) {
      relink(record, false);
      const auto* kernel = std::get_if<std::unique_ptr<KernelRecord>>(&record);
      if (kernel == nullptr || change.additions.empty()) continue;
      serials.emplace(identity(**kernel), (*kernel)->serial);
      standings.emplace(stack(**kernel), (*kernel)->standing);
    }

    for (auto& addition : change.additions) {
      OperatorEntry* op = addition.name.empty() ? nullptr : &registry_.names_.find_or_add(addition.name);
      if (addition.schema) {
        auto& definition = *std::get<std::unique_ptr<DefinitionRecord>>(addition.record);
        definition.slot = slot_for(*op, std::move(*addition.schema));
        definition.op = op;
        definition.age = next_id();
      } else if (const auto* pointer = std::get_if<std::unique_ptr<KernelRecord>>(&addition.record)) {
        KernelRecord& kernel = **pointer;
        kernel.op = op;
        kernel.age = next_id();
        const auto [old, end] = serials.equal_range(identity(kernel));
        kernel.serial = old != end ? serials.extract(old).mapped() : kernel.age;
        const auto [oldest, last] = standings.equal_range(stack(kernel));
        kernel.standing = oldest != last ? oldest->second : kernel.age;
      }
      relink(addition.record, true);
    }
  }

  void prepare(const Change& change) {
    for (const OperatorEntry* op : touched_) validate(*op);
    if (reroute_) {
      validate(registry_.keys_);
      routing_ = make_routing(registry_.keys_, registry_.fallbacks_);
      for (OperatorEntry& op : registry_.names_.entries()) {
        if (!op.definitions.empty()) touch(op);
      }
    }
    std::size_t steered = 0;
    for (OperatorEntry* op : touched_) {
      if (op->steering) {
        arrange_kernels(*op);
        op->steering->selected.clear();
        ++steered;
      }
      op->next_tags = shared_tags(*op);
      tables_.push_back(op->definitions.empty()
                            ? BuiltTable()
                            : build_table(*op, routing_ ? *routing_ : *registry_.routing_));
    }
    for (const auto& addition : change.additions)
      added_.emplace_hint(added_.end(), std::pair(change.owner, addition.id), Record());
    if (removed_.empty() &&
        std::ranges::none_of(touched_, [](const OperatorEntry* op) { return op->current != nullptr; }))
      return;  // Nothing goes out of service.
    retired_ = std::make_unique<Retired>();
    retired_->tables.reserve(touched_.size());  // An operator has one table in service at most.
    retired_->switches.reserve(steered);
  }

  void publish(Change& change) noexcept {
    if (routing_) registry_.routing_ = std::move(routing_);
    if (reroute_) publish_backends();
    ++registry_.publications_;
    for (std::size_t i = 0; i < touched_.size(); ++i) publish(*touched_[i], std::move(tables_[i]));
    ++registry_.publications_;

    Records& records = registry_.records_;
    for (auto record = removed_.begin(); record != removed_.end();) {
      retired_->oldest_record = std::min(retired_->oldest_record, record->first.second);
      retired_->urgent |= is_urgent(record->second);
      retired_->records.insert(retired_->records.end(), records.extract(record++));
    }
    // Both are in the order of their ids.
    for (auto& addition : change.additions) {
      added_.begin()->second = std::move(addition.record);
      records.insert(records.end(), added_.extract(added_.begin()));
    }
    change.additions.clear();
    if (!retired_) return;
    retired_->change = next_id();
    retire(std::move(retired_));
  }

  void publish(OperatorEntry& op, BuiltTable built) {
    Slot* const slot = op.definitions.empty() ? nullptr : op.definitions.front()->slot;
    if (slot != nullptr) {
      for (KernelRecord* kernel : op.kernels) {
        if (kernel->written_for == nullptr) kernel->written_for = &slot->schema;
      }
      slot->mixes_devices = op.definitions.front()->mixes_devices;
      slot->keeps_elements = op.next_tags != nullptr && std::ranges::count(*op.next_tags, "inplace_view") > 0;
      // Release, for the readers in Operator::tags.
      slot->operator_tags.store(op.next_tags, std::memory_order_release);
      swap_table(*slot, static_cast<const Table*>(built.table.release()));
    }
    if (Slot* old = op.current.exchange(slot); old != nullptr && old != slot)
      swap_table(*old, removed_table());
    if (op.steering) {
      std::swap(op.steering->switches, built.switches);
      if (!built.switches.empty()) retired_->switches.push_back(std::move(built.switches));
    }
    op.touched = false;
  }

  void swap_table(Slot& slot, const Table* table) {
    const Table* old = slot.table.exchange(table);
    if (old == awaiting_table()) old = slot.suspended_table;
    count_overrides(*old, *table);
    if (old != removed_table()) retired_->tables.push_back(own_table(old));
  }

  /// The records hold references of their own, so no Backend is destroyed here, under the lock.
  void publish_backends() const {
    for (unsigned bit = 0; bit < max_backends; ++bit) {
      const auto key = std::ranges::find(registry_.keys_, bit, &KeyRecord::bit);
      exchange_backend(static_cast<DeviceType>(bit),
                       key == registry_.keys_.end() ? nullptr : (*key)->backend);
    }
  }

  Registry& registry_;
  Range removed_;
  absl::InlinedVector<OperatorEntry*, 4> touched_;
  absl::InlinedVector<BuiltTable, 4> tables_;  // For each of `touched_`.
  bool reroute_ = false;                       // A key or a fallback changed, and so may every table.
  std::unique_ptr<const Routing> routing_;
  Records added_;  // Places for the change's records.
  std::unique_ptr<Retired> retired_;
};

std::uint64_t next_id() noexcept {
  static constinit std::atomic<std::uint64_t> last{0};
  return ++last;
}

bool is_listed_before(const LiveKeys& keys, const KernelRecord* a, const KernelRecord* b) {
  const auto place = [&](const KernelRecord* kernel) {
    return std::pair(keys.id(kernel->key).value_or(SIZE_MAX), kernel->key.name());
  };
  return a->key == b->key ? KernelRecord::comes_first(a, b) : place(a) < place(b);
}

Registry::Registry() : routing_(make_routing({}, {})) {
  // These are needed where nothing may fail.
  removed_table();
  awaiting_table();
}

Registry::Range Registry::owned_by(std::uint64_t owner, std::optional<std::uint64_t> id) {
  if (owner == 0) return {records_.end(), records_.end()};
  return {records_.lower_bound({owner, id.value_or(0)}),
          records_.upper_bound({owner, id.value_or(UINT64_MAX)})};
}

void Registry::finish_removals() {
  if (records_.empty() || records_.rbegin()->first.first != awaiting_removal) return;
  Change nothing{awaiting_removal};
  Commit(*this, owned_by(awaiting_removal, {})).run(nothing);
}

void Registry::commit(Change& change, std::uint64_t replaced) {
  {
    const WatchedChange watched(change);
    const std::lock_guard lock(mutex_);
    finish_removals();
    Commit(*this, owned_by(replaced, {})).run(change);
  }
  collect_garbage();
}

void Registry::remove(std::uint64_t owner, std::optional<std::uint64_t> id) {
  {
    Change nothing{owner};
    const std::lock_guard lock(mutex_);
    finish_removals();
    if (const Range removed = owned_by(owner, id); !removed.empty()) Commit(*this, removed).run(nothing);
  }
  report_removal();
  collect_garbage();
}

void Registry::steer(const std::function<void(NameIndex& names, Steerings& changed)>& plan) {
  {
    Steerings changed;
    const std::lock_guard lock(mutex_);
    finish_removals();
    plan(names_, changed);
    if (!changed.empty()) Commit(*this, owned_by(0, {})).run(changed);
  }
  collect_garbage();
}

void Registry::remove_without_failing(std::uint64_t owner) noexcept {
  try {
    remove(owner);
  } catch (...) {
    const auto suspend = [](OperatorEntry& op) {
      Slot* const slot = op.current;
      if (slot != nullptr && slot->table != awaiting_table())
        slot->suspended_table = slot->table.exchange(awaiting_table());
    };
    const std::lock_guard lock(mutex_);
    for (Range left = owned_by(owner, {}); !left.empty(); left = owned_by(owner, {})) {
      auto record = records_.extract(left.begin());
      if (OperatorEntry* op = operator_of(record.mapped())) {
        suspend(*op);
      } else {
        std::ranges::for_each(names_.entries(), suspend);
      }
      record.key().first = awaiting_removal;
      records_.insert(std::move(record));
    }
  }
}

void Registry::note_plugin_path(const std::string* name, const std::string* path) {
  const std::lock_guard lock(mutex_);
  plugin_paths_[name] = path;
}

const std::string& Registry::path_of_owner(const std::string* name) const noexcept {
  const auto found = plugin_paths_.find(name);
  return *(found != plugin_paths_.end() ? found->second : name);
}

void Registry::note_failure(FailedLoad failure) {
  forget_failure(failure.path);
  const std::lock_guard lock(mutex_);
  if (failed_loads_.size() == max_failed_loads) failed_loads_.erase(failed_loads_.begin());
  failed_loads_.push_back(std::move(failure));
}

void Registry::forget_failure(const std::string& path) {
  const std::lock_guard lock(mutex_);
  std::erase_if(failed_loads_, [&](const FailedLoad& failure) { return failure.path == path; });
}

}  // namespace opyard::detail
