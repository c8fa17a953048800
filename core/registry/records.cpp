#include "core/registry/records.h"

#include <opyard/detail/format.h>

#include "core/registry/kernel_switch.h"
#include "core/registry/steering.h"

namespace opyard::detail {

std::string Origin::location() const { return fmt::format("{}:{}", *file, line); }

std::string Origin::brief() const {
  return fmt::format("{}, {}:{}", *owner, std::string_view(*file).substr(file->rfind('/') + 1), line);
}

OperatorEntry::OperatorEntry(std::string_view full_name) : name(full_name) {}
OperatorEntry::~OperatorEntry() = default;

}  // namespace opyard::detail
