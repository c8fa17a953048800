#pragma once

#include "python/bindings/arguments.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <opyard/registry/registration.h>

namespace opyard::python {

/// A call's arguments as a Python kernel takes them: by keyword just where the schema demands it.
struct PythonArguments {
  PythonArguments(const Schema& schema, std::span<const ValueView> values);

  nb::tuple args;
  nb::dict kwargs;
};

/// A loan to Python of what lives on the C++ stack, by a `T` with a pointer `live`. It ends with this scope.
template <class T>
class Expiry {
 public:
  explicit Expiry(nb::handle object) noexcept : loan_(nb::inst_ptr<T>(object)) {}
  Expiry(const Expiry&) = delete;
  Expiry& operator=(const Expiry&) = delete;
  ~Expiry() { loan_->live = nullptr; }

 private:
  T* loan_;
};

/// What an `opyard.Library` has registered. The GIL guards it.
class PythonLibrary {
 public:
  explicit PythonLibrary(const std::string& name_space);

  /// Throws RegistrationError once it is closed.
  Library& library();
  /// Returns the id for `remove`. `functions` are those that the registration holds.
  std::uint64_t keep(Registration registration, std::vector<SharedObject> functions = {});
  void remove(std::uint64_t id);
  void close();

  /// A kernel nearly always leads back to its library, through its module's globals, so the collector must
  /// see the functions. `Library.__del__` closes this before the collector clears any of them, and from then
  /// on one that a running call still holds counts as alive.
  static int traverse(PyObject* object, visitproc visit, void* arg);

 private:
  struct Kept {
    Registration registration;
    std::vector<SharedObject> functions;
  };

  std::optional<Library> library_;
  std::map<std::uint64_t, Kept> kept_;
  std::uint64_t last_id_ = 0;
};

}  // namespace opyard::python
