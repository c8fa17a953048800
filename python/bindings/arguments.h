#pragma once

// The arguments of a call from Python, on their way to a schema.

#include <absl/container/inlined_vector.h>

#include <opyard/registry/lookup.h>

#include "python/bindings/values.h"

namespace opyard::python {

class Arguments {
 public:
  /// As vectorcall has them: the keywords' values come last, and `names` is a tuple or null. The caller
  /// keeps them alive. `op` is for errors.
  Arguments(std::string_view op, std::span<PyObject* const> objects, PyObject* names) : names_(names) {
    for (PyObject* const object : objects) {
      if (Py_TYPE(object) == tensor_class) {
        values_.emplace_back(reinterpret_cast<TensorObject*>(object)->tensor);
      } else {
        add(op, object, objects.size());
      }
    }
  }
  Arguments(std::string_view op, const nb::tuple& args, const nb::dict& kwargs);

  /// The positional ones, then the keywords'.
  std::span<const ValueView> values() const noexcept { return values_; }
  std::vector<Keyword> keywords() const;

  /// As `detail::bind_call`, but beside a tensor a number passes for one too.
  detail::BoundCall bind(std::string_view name) const;
  detail::BoundCall bind(Operator op) const;
  /// Beside a 0-dim tensor, a number becomes a tensor of that one's dtype, which may be too narrow for it. So
  /// for a built-in overload that would need that, this binds its sibling that takes the number itself.
  std::optional<detail::BoundCall> bind_keeping_numbers(std::string_view name) const;

  /// Whether an array among them had to be copied. Binding then refuses an operator that would write to it.
  bool has_copies() const noexcept { return !copies_.empty(); }

 private:
  std::size_t keyword_count() const noexcept { return names_ != nullptr ? Py_SIZE(names_) : 0; }
  void add(std::string_view op, nb::handle object, std::size_t total);
  detail::BoundCall without_lost_writes(detail::BoundCall bound) const;

  PyObject* names_;
  nb::object own_names_;
  absl::InlinedVector<ValueView, 8> values_;
  absl::InlinedVector<Value, 2> owned_;
  std::vector<Tensor> copies_;
};

/// Whether the call is known to take less time than handing the GIL over and waiting to get it back.
bool is_brief(Operator op, std::span<const ValueView> args);

/// The `opyard.Operator` for exactly this overload.
nb::handle operator_object(Operator op);

}  // namespace opyard::python
