#pragma once

// Errors on their way to and from C: a status, and a message that each thread keeps.

#include <cstdint>
#include <string_view>

#include <opyard/c_api.h>

namespace opyard::detail::c_api {

opyard_status record_failure(opyard_status status, const char* message) noexcept;
const char* last_error() noexcept;

/// Records the exception that is being handled. It rethrows only the cancellation of a thread.
[[gnu::cold]] opyard_status record_current_exception();

/// How many failures this thread has recorded. Every C kernel reads it, hence the model.
[[gnu::tls_model("initial-exec")]] extern __thread std::uint32_t failure_count;

/// Stands around a call of a plugin's function. Only a message that is recorded within it can explain the
/// status that the function returns, and none explains anything after it.
class FailureScope {
 public:
  FailureScope() = default;
  FailureScope(const FailureScope&) = delete;
  FailureScope& operator=(const FailureScope&) = delete;
  ~FailureScope() {
    if (failure_count != start_) [[unlikely]]
      forget_failure();
  }

  /// Throws the error that the function returned. `who` names it, in case it gave no message.
  [[noreturn, gnu::cold]] void throw_failure(opyard_status status, std::string_view who) const;

 private:
  [[gnu::cold]] static void forget_failure() noexcept;

  std::uint32_t start_ = failure_count;
};

[[noreturn, gnu::cold]] void throw_null(const char* parameter);

/// A pointer from C. Throws ArgumentError if it is null.
template <class T>
T* required(T* pointer, const char* parameter) {
  if (pointer == nullptr) [[unlikely]]
    throw_null(parameter);
  return pointer;
}

/// Whether `flag` is set. Throws ArgumentError for any other bit, which may mean something to a later
/// version.
bool has_flag(std::uint32_t flags, std::uint32_t flag);

}  // namespace opyard::detail::c_api
