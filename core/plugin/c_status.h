#pragma once

// Errors on their way to and from C: a status, and a message that each thread keeps.

#include <string_view>

#include <opyard/c_api.h>

namespace opyard::detail::c_api {

opyard_status record_failure(opyard_status status, const char* message) noexcept;
const char* last_error() noexcept;

/// Records the exception that is being handled. It rethrows only the cancellation of a thread.
[[gnu::cold]] opyard_status record_current_exception();

/// Throws the error that a plugin's function returned. `who` names that function, in case it gave no message.
[[noreturn, gnu::cold]] void throw_failure(opyard_status status, std::string_view who);

[[noreturn, gnu::cold]] void throw_null(const char* parameter);

/// A pointer from C. Throws ArgumentError if it is null.
template <class T>
T* required(T* pointer, const char* parameter) {
  if (pointer == nullptr) [[unlikely]]
    throw_null(parameter);
  return pointer;
}

}  // namespace opyard::detail::c_api
