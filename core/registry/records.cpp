#include "core/registry/records.h"

#include <opyard/detail/format.h>

namespace opyard::detail {

std::string Origin::location() const { return fmt::format("{}:{}", *file, line); }

std::string Origin::brief() const {
  return fmt::format("{}, {}:{}", *owner, std::string_view(*file).substr(file->rfind('/') + 1), line);
}

}  // namespace opyard::detail
