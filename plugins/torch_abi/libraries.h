#pragma once

// A hosted library registers from its static initialisers, which would throw on a bad status. So they are
// told of success, and what they register is kept until the loader can commit it all together.

#include <functional>
#include <string_view>

#include <opyard/registry/registration.h>

namespace opyard::torch_abi {

// As in AbiHost.
void collect_registrations(const void* library, const std::function<void()>& initialisers);
void stage_registrations(const void* library, const std::function<Library(std::string_view)>& open);
void withdraw_registrations(const void* library) noexcept;

}  // namespace opyard::torch_abi
