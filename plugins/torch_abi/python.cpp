// The shims of torch/csrc/stable/pyobject.h. They are for a library's Python module, which is no part of a
// plugin. Each fails, as its contract has it where PyTorch's Python half is not loaded.

#include <utility>

#include <opyard/base/error.h>

#include "torch_abi/shims.h"

namespace opyard::torch_abi {
namespace {

constexpr const char* python_shims[] = {
    "torch_bool_from_pyobject",         "torch_bool_to_pyobject",       "torch_decref_pyobject",
    "torch_device_from_pyobject",       "torch_device_to_pyobject",     "torch_double_from_pyobject",
    "torch_double_to_pyobject",         "torch_dtype_from_pyobject",    "torch_dtype_to_pyobject",
    "torch_generator_from_pyobject",    "torch_generator_to_pyobject",  "torch_int64_from_pyobject",
    "torch_int64_to_pyobject",          "torch_is_none_pyobject",       "torch_is_tensor_pyobject",
    "torch_layout_from_pyobject",       "torch_layout_to_pyobject",     "torch_memory_format_from_pyobject",
    "torch_memory_format_to_pyobject",  "torch_new_list_pyobject",      "torch_new_none_pyobject",
    "torch_sequence_get_item_pyobject", "torch_sequence_size_pyobject", "torch_string_from_pyobject",
    "torch_string_to_pyobject",         "torch_tensor_from_pyobject",   "torch_tensor_to_pyobject"};

[[gnu::noinline]] Status fail_without_python(std::size_t shim) try {
  throw Error(std::string(python_shims[shim]) +
              " needs PyTorch's Python objects, which a hosted library does not have");
} catch (...) {
  return note_failure();
}

/// It reads no argument, so one signature serves all.
template <std::size_t shim>
Status without_python() {
  return fail_without_python(shim);
}

}  // namespace

void add_python_shims(Shims& shims) {
  [&]<std::size_t... each>(std::index_sequence<each...>) {
    (shims.add_exact(python_shims[each], &without_python<each>), ...);
  }(std::make_index_sequence<std::size(python_shims)>());
}

}  // namespace opyard::torch_abi
