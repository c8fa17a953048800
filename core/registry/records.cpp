#include "core/registry/records.h"

#include <opyard/detail/format.h>

#include "core/registry/steering.h"

namespace opyard::detail {

std::string Origin::location() const { return fmt::format("{}:{}", *file, line); }

std::string Origin::brief() const {
  // A traced call comes here with no lock, and the loader may be renaming the owner.
  const std::string* const name = std::atomic_ref(const_cast<const std::string*&>(owner)).load();
  return fmt::format("{}, {}:{}", *name, std::string_view(*file).substr(file->rfind('/') + 1), line);
}

OperatorEntry::OperatorEntry(std::string_view full_name) : name(full_name) {}
OperatorEntry::~OperatorEntry() = default;

}  // namespace opyard::detail
