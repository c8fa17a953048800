#pragma once

// What must hold after every change. All of these throw RegistrationError.

#include <span>

#include "core/registry/records.h"

namespace opyard::detail {

/// An operator's definitions agree, and every kernel fits them.
void validate(const OperatorEntry& op);

/// No key has two owners.
void validate(std::span<const KeyRecord* const> keys);

/// The schema can be an operator's.
void validate(const Schema& schema);

}  // namespace opyard::detail
