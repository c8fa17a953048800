#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <string>

#include <opyard/detail/fail.h>

#include "core/base/code_image.h"

namespace opyard::detail {
namespace {

std::string name_of(const std::type_info& type) {
  const std::unique_ptr<char, decltype(&std::free)> readable(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), &std::free);
  return readable ? readable.get() : type.name();
}

/// Keeps the first of these classes that the current exception derives from.
template <class First, class... Rest>
[[noreturn]] void rethrow_as() {
  try {
    throw;
  } catch (const First& error) {
    throw First(error);
  } catch (...) {
    if constexpr (sizeof...(Rest) > 0) rethrow_as<Rest...>();
    throw;
  }
}

}  // namespace

void rethrow_detached() {
  // The plugin may be unmapped as soon as the call has ended, which is before anyone catches this. Its
  // classes' destructors and its string literals would go with it.
  if (!std::current_exception()) throw;  // Not a C++ exception: the thread is being cancelled.
  const std::type_info& type = *abi::__cxa_current_exception_type();
  if (type != typeid(const char*) && CodeHold(&type, Holder::Loader).image() == nullptr) throw;
  try {
    rethrow_as<ArgumentError, LookupError, DispatchError, Error>();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(error.what());
  } catch (const char* text) {
    throw Error(text != nullptr ? text : "a plugin threw a null pointer");
  } catch (...) {
    fail<Error>("a plugin threw an exception of type {}", name_of(type));
  }
}

}  // namespace opyard::detail
