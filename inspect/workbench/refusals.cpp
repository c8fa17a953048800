#include "inspect/workbench/refusals.h"

#include <algorithm>
#include <new>
#include <stdexcept>

#include <opyard/base/error.h>
#include <opyard/tensor/dtype.h>

namespace opyard::workbench {
namespace {

template <class... Classes>
bool is_any_of(const std::exception& error) {
  return ((dynamic_cast<const Classes*>(&error) != nullptr) || ...);
}

}  // namespace

bool is_mistake(const std::exception& error) {
  // An exception of a kernel in Python arrives with the name of its class first.
  constexpr std::string_view python_classes[] = {"NameError",     "UnboundLocalError", "AttributeError",
                                                 "IndexError",    "KeyError",          "ZeroDivisionError",
                                                 "RecursionError"};
  const std::string_view text = error.what();
  return is_any_of<DispatchError, LookupError, std::bad_alloc, std::out_of_range, std::length_error>(error) ||
         std::ranges::count(python_classes, text.substr(0, text.find(':'))) > 0;
}

bool is_about_dtype(std::string_view message) {
  const auto has = [&](std::string_view word) { return message.find(word) != std::string_view::npos; };
  return has("dtype") || has("floating") || has("integer") ||
         std::ranges::any_of(dtype_table, has, &DtypeInfo::name);
}

bool is_from_inner_call(std::string_view message, Operator op) {
  return message.starts_with("aten::") && !message.starts_with(op.name().substr(0, op.name().find('.'))) &&
         !is_about_dtype(message);
}

}  // namespace opyard::workbench
