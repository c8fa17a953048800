#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include <opyard/base/mutex.h>

#include "core/keys/live_keys.h"
#include "core/registry/name_index.h"
#include "core/registry/records.h"

namespace opyard::detail {

/// A number that no owner or registration has had yet. Later ones are higher.
std::uint64_t next_id() noexcept;

/// Registrations of one owner, on their way into the registry.
struct Change {
  struct Addition {
    std::uint64_t id;  ///< A definition and the kernel given with it share one.
    Record record;
    std::string name;                ///< Of the operator, if any.
    std::unique_ptr<Schema> schema;  ///< Of a definition.
  };

  std::uint64_t owner = next_id();
  std::vector<Addition> additions;
};

/// The keys in service, and each one's fallbacks: what every operator's table depends on.
struct Routing {
  LiveKeys keys;
  std::vector<std::vector<const KernelRecord*>> fallbacks;  ///< By runtime key id, in the order of trying.
};

/// The order of listings: by key, as the key space has them, and then as they are tried. Kernels that wait
/// for their key come last.
bool is_listed_before(const LiveKeys& keys, const KernelRecord* a, const KernelRecord* b);

/// A plugin or linked library whose registrations were refused.
struct FailedLoad {
  std::string path;
  std::string cause;
  std::vector<std::string> namespaces;  ///< Empty when it failed too early to tell.
};

/// The write side of dispatch. It keeps every registration, and publishes the tables that follow from them.
class Registry {
 public:
  /// Never destroyed, so that exit is safe in any order.
  static Registry& instance() {
    static auto* const registry = new Registry;
    return *registry;
  }

  /// Adds all of `change` and removes all that `replaced` owns, or throws and does neither. Each operator
  /// goes from its old table to its new one in one step.
  void commit(Change& change, std::uint64_t replaced = 0);
  /// One registration, or without `id` all that `owner` has.
  void remove(std::uint64_t owner, std::optional<std::uint64_t> id = std::nullopt);
  /// For destructors. If there is no memory for new tables, the operators that need them are suspended: the
  /// next call of one, or the next change, finishes the removal first, or else throws.
  void remove_without_failing(std::uint64_t owner) noexcept;

  using Steerings = std::map<OperatorEntry*, std::unique_ptr<Steering>>;
  /// Gives operators the steering that `plan`, which runs under the lock, makes for them. Or throws, and
  /// changes none.
  void steer(const std::function<void(NameIndex& names, Steerings& changed)>& plan);

  /// Remembers why `path` did not load, for the errors about its operators. A later success forgets it.
  void note_failure(FailedLoad failure);
  void forget_failure(const std::string& path);

  /// Says which file the plugin of this name is from. Both strings are interned.
  void note_plugin_path(const std::string* name, const std::string* path);

  /// Odd while a change is being published. What was read between two equal, even values is consistent.
  std::uint64_t publications() const noexcept { return publications_; }

  /// `names().find` needs no lock. All other reading needs this one.
  [[nodiscard]] std::unique_lock<Mutex> lock() const { return std::unique_lock(mutex_); }
  const NameIndex& names() const noexcept { return names_; }
  const Routing& routing() const noexcept { return *routing_; }
  const std::vector<KernelRecord*>& fallbacks() const noexcept { return fallbacks_; }
  const std::vector<FailedLoad>& failed_loads() const noexcept { return failed_loads_; }
  /// The name itself, for an owner that is no plugin.
  const std::string& path_of_owner(const std::string* name) const noexcept;

 private:
  using Records = std::multimap<std::pair<std::uint64_t, std::uint64_t>, Record>;  // By owner and id.
  using Range = std::ranges::subrange<Records::iterator>;
  class Commit;

  Registry();
  Range owned_by(std::uint64_t owner, std::optional<std::uint64_t> id);
  void finish_removals();

  mutable Mutex mutex_;
  std::atomic<std::uint64_t> publications_{0};
  NameIndex names_;
  Records records_;
  std::vector<KernelRecord*> fallbacks_;
  std::vector<KeyRecord*> keys_;
  std::unique_ptr<const Routing> routing_;
  std::vector<FailedLoad> failed_loads_;
  std::map<const std::string*, const std::string*> plugin_paths_;
};

}  // namespace opyard::detail
