#include "core/plugin/c_status.h"

#include <pthread.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>

#include <opyard/detail/fail.h>

#include "core/registry/modules.h"

namespace opyard::detail::c_api {
namespace {

constinit thread_local opyard_status latest_status = OPYARD_OK;

/// Not a thread_local string, which would be destroyed before the static destructors that may still call.
pthread_key_t message_key() {
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    pthread_key_create(&created, &std::free);
    return created;
  }();
  return key;
}

opyard_status status_of_current_exception() {
  try {
    throw;
  } catch (const ArgumentError&) {
    return OPYARD_ARGUMENT_ERROR;
  } catch (const LookupError&) {
    return OPYARD_LOOKUP_ERROR;
  } catch (const DispatchError&) {
    return OPYARD_DISPATCH_ERROR;
  } catch (const RegistrationError&) {
    return OPYARD_REGISTRATION_ERROR;
  } catch (const SchemaError&) {
    return OPYARD_REGISTRATION_ERROR;
  } catch (...) {
    return OPYARD_ERROR;
  }
}

}  // namespace

[[gnu::tls_model("initial-exec")]] __thread std::uint32_t failure_count = 0;

opyard_status record_failure(opyard_status status, const char* message) noexcept {
  // Copied first, since it may be the old one.
  char* copy = message != nullptr ? strdup(message) : nullptr;
  void* old = pthread_getspecific(message_key());
  std::free(pthread_setspecific(message_key(), copy) == 0 ? old : copy);
  ++failure_count;
  return latest_status = status;
}

const char* last_error() noexcept {
  const auto* message = static_cast<const char*>(pthread_getspecific(message_key()));
  return message != nullptr ? message : "";
}

opyard_status record_current_exception() {
  try {
    const std::string message = current_exception_message();
    return record_failure(status_of_current_exception(), message.c_str());
  } catch (const std::bad_alloc&) {
    return record_failure(OPYARD_ERROR, "out of memory");
  }
}

void FailureScope::forget_failure() noexcept { record_failure(OPYARD_OK, nullptr); }

void FailureScope::throw_failure(opyard_status status, std::string_view who) const {
  // A message that was recorded earlier, or with another status, is about something else.
  std::string message = failure_count != start_ && status == latest_status ? last_error() : "";
  if (message.empty()) message = fmt::format("{} returned status {}, with no message", who, status);
  switch (status) {
    case OPYARD_ARGUMENT_ERROR: throw ArgumentError(message);
    case OPYARD_LOOKUP_ERROR: throw LookupError(message);
    case OPYARD_DISPATCH_ERROR: throw DispatchError(message);
    case OPYARD_REGISTRATION_ERROR: throw RegistrationError(message);
    default: throw Error(message);
  }
}

void throw_null(const char* parameter) { fail<ArgumentError>("C API: '{}' is null", parameter); }

bool has_flag(std::uint32_t flags, std::uint32_t flag) {
  if ((flags & ~flag) != 0) fail<ArgumentError>("C API: 'flags' has the unknown bits {:#x}", flags & ~flag);
  return flags != 0;
}

}  // namespace opyard::detail::c_api
