#pragma once

// The names by which dumps and errors tell plugins apart.

#include <span>
#include <string>
#include <string_view>

#include "core/registry/registry.h"

namespace opyard::detail {

/// The shortest end of `path`, in whole steps, that ends none of the other paths.
std::string_view distinct_end(std::string_view path, std::span<const std::string_view> paths);

/// Gives a new owner's name, which is interned, to the definitions and kernels that have the old one.
void rename_owner(const std::string& old_name, const std::string* name) noexcept;
/// Likewise, to all that has yet to be committed.
void rename_owner(Change& change, const std::string* name) noexcept;

}  // namespace opyard::detail
