#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <opyard/registry/registration.h>

#include "core/registry/registry.h"

namespace opyard::detail {

/// The registrations of a plugin or a linked library, gathered so that they take effect together. It belongs
/// to the thread that made it, and lives on its stack.
class Staging {
 public:
  explicit Staging(std::string_view owner_name);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  /// A Library that registers into this, and owns nothing itself.
  Library library(std::string_view name_space, std::optional<Key> default_key);

  /// Drops a registration from one of this thread's stagings. Returns whether it was there.
  static bool withdraw(std::uint64_t owner, std::uint64_t id);

  /// Whether this thread is gathering any.
  static bool is_under_way() noexcept;

  Change change;
  std::vector<std::string> namespaces;  ///< Of the libraries so far.

 private:
  const std::string* owner_name_;
  std::shared_ptr<Change*> link_ = std::make_shared<Change*>(&change);  // What its libraries hold.
  Staging* outer_;  // Last, so that nothing throws once this is the thread's innermost.
};

}  // namespace opyard::detail
