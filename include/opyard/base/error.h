#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>

#include <opyard/base/export.h>

namespace opyard {

/// The base of everything that opyard throws. Kernels may throw it too.
class OPYARD_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  // Each destructor is compiled into libopyard, so that an error outlives the plugin that threw it.
  ~Error() override;
};

/// A schema that does not parse. The message quotes it and points at the column.
class OPYARD_API SchemaError : public Error {
 public:
  SchemaError(const std::string& message, std::size_t column) : Error(message), column_(column) {}
  ~SchemaError() override;

  /// Counted in characters, from 1.
  std::size_t column() const noexcept { return column_; }

 private:
  std::size_t column_;
};

/// A registration that was refused. The registry is as it was before.
class OPYARD_API RegistrationError : public Error {
 public:
  using Error::Error;
  ~RegistrationError() override;
};

/// An operator, key or device that does not exist, or no longer does.
class OPYARD_API LookupError : public Error {
 public:
  using Error::Error;
  ~LookupError() override;
};

/// Arguments, or a C++ signature, that do not fit what they were given to.
class OPYARD_API ArgumentError : public Error {
 public:
  using Error::Error;
  ~ArgumentError() override;
};

/// A call with no kernel to run, one nested too deeply, or one whose kernel broke its schema.
class OPYARD_API DispatchError : public Error {
 public:
  using Error::Error;
  ~DispatchError() override;
};

/// A plugin that did not load. The registry is as it was before.
class OPYARD_API PluginError : public Error {
 public:
  using Error::Error;
  ~PluginError() override;
};

namespace detail {

/// Rethrows the current exception, as an Error if its class could be unmapped with a plugin.
[[noreturn, gnu::cold]] OPYARD_API void rethrow_detached();

/// Runs code that may be a plugin's, while the caller still holds that plugin.
template <class Action>
auto detaching_exceptions(const Action& action) {
  try {
    return action();
  } catch (...) {
    rethrow_detached();
  }
}

}  // namespace detail
}  // namespace opyard
