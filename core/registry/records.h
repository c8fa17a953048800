#pragma once

// What the registry remembers of each registration. No call reads any of this but a guarded kernel's.

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <absl/container/inlined_vector.h>

#include <opyard/dispatcher/kernel.h>
#include <opyard/tensor/backend.h>

#include "core/base/code_image.h"
#include "core/dispatcher/slot.h"

namespace opyard::detail {

struct OperatorEntry;
struct Steering;

/// The strings are interned, so they outlive the plugin that they came from.
struct Origin {
  const std::string* owner = nullptr;
  const std::string* file = nullptr;
  int line = 0;

  std::string location() const;  ///< "src/axpy.cpp:14"
  std::string brief() const;     ///< "libdemo.so, axpy.cpp:14"
};

struct DefinitionRecord {
  Origin origin;
  OperatorEntry* op = nullptr;
  Slot* slot = nullptr;
  std::uint64_t age = 0;  ///< Higher is newer. Dumps show the oldest of those that share a schema.
  bool mixes_devices = false;
  TagList tags;
  std::string inputs;
};

/// A kernel, or with no operator a fallback.
struct KernelRecord {
  static constexpr std::uint32_t unranked = UINT32_MAX;

  Origin origin;
  OperatorEntry* op = nullptr;
  Key key;
  int priority = 0;
  std::uint32_t rank = unranked;  ///< Its place in what `order_kernels` was given.
  std::uint64_t age = 0;          ///< Higher is newer.
  /// Its age, or after a reload the standing that its plugin had at this operator and key.
  std::uint64_t standing = 0;
  /// What picks and orders know it by. A reloaded kernel has that of the one with its operator, key and name.
  std::uint64_t serial = 0;
  std::string name;
  /// For the entry points, the function, the predicate's entry point and its function. Before the callables,
  /// so that they are released after them.
  absl::InlinedVector<CodeHold, 2> holds;
  KernelData data;
  PredicateFunction test = nullptr;
  Callable predicate;
  /// What it expects of its operator: the signature that it stated, else the first schema that it met.
  const Schema* written_for = nullptr;
  std::unique_ptr<const Schema> stated;

  bool accepts(Operator called, std::span<const ValueView> args) const {
    return test == nullptr || test(predicate.state, OperatorAccess::slot(called), args);
  }
  bool is_fallthrough() const { return data.boxed == nullptr; }
  /// How many arguments it knows of. Only for one that has met a schema.
  std::size_t arity() const {
    return data.signature != nullptr ? data.signature->arguments.size() : written_for->arguments.size();
  }
  /// The order in which kernels are tried.
  static bool comes_first(const KernelRecord* a, const KernelRecord* b) {
    if (a->rank != b->rank) return a->rank < b->rank;
    if (a->priority != b->priority) return a->priority > b->priority;
    return a->standing != b->standing ? a->standing > b->standing : a->age > b->age;
  }
};

/// A backend, a layout or a layer.
struct KeyRecord {
  Origin origin;
  unsigned bit = 0;
  bool explicit_composites = false;
  Ref<Backend> backend;
};

using Record = std::variant<std::unique_ptr<DefinitionRecord>, std::unique_ptr<KernelRecord>,
                            std::unique_ptr<KeyRecord>>;

/// All that is known under one name. It is never freed. Only the atomics and the name may be read without
/// the registry's lock.
struct OperatorEntry {
  explicit OperatorEntry(std::string_view full_name);
  ~OperatorEntry();

  const std::string name;
  std::atomic<Slot*> current{nullptr};
  std::atomic<OperatorEntry*> next_overload{nullptr};  ///< A list that starts at the name with no overload.

  absl::InlinedVector<Slot*, 1> slots;  ///< One for every schema that it has had.
  absl::InlinedVector<DefinitionRecord*, 1> definitions;
  absl::InlinedVector<KernelRecord*, 2> kernels;  ///< At all keys, in the order of `comes_first`.
  std::unique_ptr<Steering> steering;             ///< Null for most.
  const TagList* next_tags = nullptr;             ///< What the change that is being committed will publish.
  bool touched = false;                           ///< By that change.
};

}  // namespace opyard::detail
