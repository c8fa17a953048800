// Built plugins depend on every number here. A struct may gain a field at its end, with a new ABI version;
// nothing else may change.

#include <cstddef>
#include <vector>

#include "core/plugin/c_api/relay.h"
#include "harness/catch.h"

namespace {

using Numbers = std::vector<std::size_t>;

/// 0, step, 2 * step, ...
Numbers steps(std::size_t count, std::size_t step = 1) {
  Numbers numbers;
  for (std::size_t i = 0; i < count; ++i) numbers.push_back(i * step);
  return numbers;
}

template <class... Enums>
Numbers codes(Enums... values) {
  return {static_cast<std::size_t>(values)...};
}

}  // namespace

TEST_CASE("the C ABI's sizes and offsets are frozen") {
  SECTION("opyard_device") {
    using T = opyard_device;
    CHECK(sizeof(T) == 8);
    const Numbers offsets = {offsetof(T, type), offsetof(T, index)};
    CHECK(offsets == Numbers{0, 4});
  }
  SECTION("opyard_value") {
    using T = opyard_value;
    CHECK(sizeof(T) == 16);
    const Numbers offsets = {offsetof(T, tag), offsetof(T, size), offsetof(T, as)};
    CHECK(offsets == Numbers{0, 4, 8});
  }
  SECTION("DLTensor") {
    using T = DLTensor;
    CHECK(sizeof(T) == 48);
    const Numbers offsets = {offsetof(T, data),       offsetof(T, device), offsetof(T, ndim),
                             offsetof(T, dtype),      offsetof(T, shape),  offsetof(T, strides),
                             offsetof(T, byte_offset)};
    CHECK(offsets == Numbers{0, 8, 16, 20, 24, 32, 40});
  }
  SECTION("DLManagedTensor") {
    using T = DLManagedTensor;
    CHECK(sizeof(T) == 64);
    const Numbers offsets = {offsetof(T, dl_tensor), offsetof(T, manager_ctx), offsetof(T, deleter)};
    CHECK(offsets == Numbers{0, 48, 56});
  }
  SECTION("DLManagedTensorVersioned") {
    using T = DLManagedTensorVersioned;
    CHECK(sizeof(T) == 80);
    const Numbers offsets = {offsetof(T, version.major), offsetof(T, version.minor), offsetof(T, manager_ctx),
                             offsetof(T, deleter),       offsetof(T, flags),         offsetof(T, dl_tensor)};
    CHECK(offsets == Numbers{0, 4, 8, 16, 24, 32});
  }
  SECTION("opyard_keyword") {
    using T = opyard_keyword;
    CHECK(sizeof(T) == 24);
    const Numbers offsets = {offsetof(T, name), offsetof(T, value)};
    CHECK(offsets == Numbers{0, 8});
  }
  SECTION("opyard_tensor_info") {
    using T = opyard_tensor_info;
    CHECK(sizeof(T) == 72);
    const Numbers offsets = {offsetof(T, dl), offsetof(T, device), offsetof(T, dtype),
                             offsetof(T, is_contiguous), offsetof(T, numel)};
    CHECK(offsets == Numbers{0, 48, 56, 60, 64});
  }
  SECTION("opyard_call") {
    using T = opyard_call;
    CHECK(sizeof(T) == 24);
    const Numbers offsets = {offsetof(T, host), offsetof(T, user_data), offsetof(T, args)};
    CHECK(offsets == Numbers{0, 8, 16});
  }
  SECTION("opyard_call_info") {
    using T = opyard_call_info;
    CHECK(sizeof(T) == 32);
    const Numbers offsets = {offsetof(T, op), offsetof(T, name), offsetof(T, arg_count),
                             offsetof(T, result_count)};
    CHECK(offsets == Numbers{0, 8, 16, 24});
  }
  SECTION("opyard_kernel") {
    using T = opyard_kernel;
    CHECK(sizeof(T) == 56);
    const Numbers offsets = {offsetof(T, run),      offsetof(T, signature), offsetof(T, name),
                             offsetof(T, priority), offsetof(T, when),      offsetof(T, user_data),
                             offsetof(T, destroy)};
    CHECK(offsets == Numbers{0, 8, 16, 24, 32, 40, 48});
  }
  SECTION("opyard_backend") {
    using T = opyard_backend;
    CHECK(sizeof(T) == 56);
    const Numbers offsets = {offsetof(T, allocate),       offsetof(T, deallocate),    offsetof(T, copy),
                             offsetof(T, current_device), offsetof(T, select_device), offsetof(T, user_data),
                             offsetof(T, destroy)};
    CHECK(offsets == Numbers{0, 8, 16, 24, 32, 40, 48});
  }
  SECTION("opyard_plugin") {
    using T = opyard_plugin;
    CHECK(sizeof(T) == 24);
    const Numbers offsets = {offsetof(T, abi_version), offsetof(T, line), offsetof(T, file),
                             offsetof(T, load)};
    CHECK(offsets == Numbers{0, 4, 8, 16});
  }
  SECTION("opyard_host") {
    using T = opyard_host;
    CHECK(sizeof(T) == 360);
    const Numbers offsets = {offsetof(T, abi_version),
                             offsetof(T, fail),
                             offsetof(T, last_error),
                             offsetof(T, define),
                             offsetof(T, add_kernel),
                             offsetof(T, add_fallback),
                             offsetof(T, add_fallthrough),
                             offsetof(T, add_backend),
                             offsetof(T, find_operator),
                             offsetof(T, operator_schema),
                             offsetof(T, call_operator),
                             offsetof(T, describe_call),
                             offsetof(T, add_result),
                             offsetof(T, redispatch),
                             offsetof(T, call_next),
                             offsetof(T, run_on_cpu),
                             offsetof(T, retain),
                             offsetof(T, release),
                             offsetof(T, find_device),
                             offsetof(T, describe_tensor),
                             offsetof(T, make_tensor),
                             offsetof(T, make_view_from),
                             offsetof(T, resize_tensor),
                             offsetof(T, copy_into),
                             offsetof(T, wrap_tensor),
                             offsetof(T, from_dlpack),
                             offsetof(T, to_dlpack),
                             offsetof(T, define_tagged),
                             offsetof(T, has_tag),
                             offsetof(T, operator_tags),
                             offsetof(T, from_dlpack_versioned),
                             offsetof(T, to_dlpack_versioned),
                             offsetof(T, load_plugin),
                             offsetof(T, reload_plugin),
                             offsetof(T, unload_plugin),
                             offsetof(T, open_library),
                             offsetof(T, commit_library),
                             offsetof(T, close_library),
                             offsetof(T, call_by_name),
                             offsetof(T, list_operators),
                             offsetof(T, load_graph),
                             offsetof(T, graph_inputs),
                             offsetof(T, run_graph),
                             offsetof(T, close_graph),
                             offsetof(T, new_graph_state)};
    CHECK(offsets == steps(45, 8));
  }
}

TEST_CASE("the C ABI's constants are frozen") {
  CHECK(OPYARD_C_ABI_VERSION == 2);
  CHECK(c_host().abi_version == 2);
  CHECK(codes(OPYARD_NONE, OPYARD_BOOL, OPYARD_INT, OPYARD_FLOAT, OPYARD_SCALAR_TYPE, OPYARD_LAYOUT,
              OPYARD_MEMORY_FORMAT, OPYARD_DEVICE, OPYARD_TENSOR, OPYARD_OBJECT, OPYARD_STR, OPYARD_BOOL_LIST,
              OPYARD_INT_LIST, OPYARD_FLOAT_LIST, OPYARD_TENSOR_LIST, OPYARD_LIST, OPYARD_TUPLE, OPYARD_DICT,
              OPYARD_COMPLEX, OPYARD_UINT) == steps(20));
  CHECK(codes(OPYARD_OK, OPYARD_ERROR, OPYARD_ARGUMENT_ERROR, OPYARD_LOOKUP_ERROR, OPYARD_DISPATCH_ERROR,
              OPYARD_REGISTRATION_ERROR) == steps(6));
  CHECK(codes(OPYARD_MIXES_DEVICES, OPYARD_SKIP_EXPLICIT_COMPOSITES) == Numbers{1, 1});
  CHECK(codes(OPYARD_NEVER_COPY, OPYARD_ANY_SIZES) == Numbers{1, 1});
  CHECK(codes(DLPACK_FLAG_BITMASK_READ_ONLY, DLPACK_FLAG_BITMASK_IS_COPIED) == Numbers{1, 2});

  using enum opyard::DeviceType;
  CHECK(codes(OPYARD_DEVICE_CPU, OPYARD_DEVICE_CUDA, OPYARD_DEVICE_META) == steps(3));
  CHECK(codes(CPU, CUDA, Meta) == steps(3));

  using enum opyard::ScalarType;
  const Numbers dtypes = {0, 1, 2, 3, 4, 5, 6, 7, 11, 15, 27, 28, 29, 24, 23, 9, 10};
  CHECK(dtypes.size() == std::size(opyard::dtype_table));
  CHECK(codes(OPYARD_DTYPE_UINT8, OPYARD_DTYPE_INT8, OPYARD_DTYPE_INT16, OPYARD_DTYPE_INT32,
              OPYARD_DTYPE_INT64, OPYARD_DTYPE_FLOAT16, OPYARD_DTYPE_FLOAT32, OPYARD_DTYPE_FLOAT64,
              OPYARD_DTYPE_BOOL, OPYARD_DTYPE_BFLOAT16, OPYARD_DTYPE_UINT16, OPYARD_DTYPE_UINT32,
              OPYARD_DTYPE_UINT64, OPYARD_DTYPE_FLOAT8_E4M3FN, OPYARD_DTYPE_FLOAT8_E5M2,
              OPYARD_DTYPE_COMPLEX64, OPYARD_DTYPE_COMPLEX128) == dtypes);
  CHECK(codes(UInt8, Int8, Int16, Int32, Int64, Float16, Float32, Float64, Bool, BFloat16, UInt16, UInt32,
              UInt64, Float8E4M3FN, Float8E5M2, Complex64, Complex128) == dtypes);
}
