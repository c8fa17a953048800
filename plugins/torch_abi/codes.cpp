#include "torch_abi/codes.h"

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <utility>

#include <opyard/kernel/check.h>

#include "torch_abi/shims.h"

namespace opyard::torch_abi {
namespace {

struct Named {
  std::string_view name;
  std::int32_t code;
};

struct AbsentDtype : Named {
  std::size_t size;
};
constexpr AbsentDtype absent_dtypes[] = {{{"complex32", 8}, 4},
                                         {{"float8_e5m2fnuz", 25}, 1},
                                         {{"float8_e4m3fnuz", 26}, 1},
                                         {{"float8_e8m0fnu", 44}, 1},
                                         {{"float4_e2m1fn_x2", 45}, 1}};

constexpr std::int32_t cpu = 0;
constexpr std::int32_t cuda = 1;
constexpr std::int32_t meta = 9;
constexpr std::int32_t private_use = 20;
constexpr Named device_types[] = {{"cpu", cpu},
                                  {"cuda", cuda},
                                  {"meta", meta},
                                  {"xpu", 12},
                                  {"mps", 13},
                                  {"mtia", 19},
                                  {"privateuse1", private_use}};

// The code of each of these is its index.
constexpr std::string_view layouts[] = {"strided",    "sparse_coo", "sparse_csr", "_mkldnn",
                                        "sparse_csc", "sparse_bsr", "sparse_bsc", "jagged"};
constexpr std::string_view memory_formats[] = {"contiguous_format", "preserve_format", "channels_last",
                                               "channels_last_3d"};
constexpr std::string_view transposes[] = {"no_transpose", "transpose", "conj_transpose"};
constexpr std::string_view tag_names[] = {"core",
                                          "cudagraph_unsafe",
                                          "data_dependent_output",
                                          "dynamic_output_shape",
                                          "flexible_layout",
                                          "generated",
                                          "inplace_view",
                                          "maybe_aliasing_or_mutating",
                                          "needs_contiguous_strides",
                                          "needs_exact_strides",
                                          "needs_fixed_stride_order",
                                          "nondeterministic_bitwise",
                                          "nondeterministic_seeded",
                                          "out_variant",
                                          "pointwise",
                                          "pt2_compliant_tag",
                                          "reduction",
                                          "view_copy"};

constinit thread_local std::optional<DeviceType> private_backend;

std::string_view name_at(std::span<const std::string_view> names, std::int32_t code, std::string_view what) {
  OPYARD_CHECK(code >= 0 && std::cmp_less(code, names.size()), "{} is the code of no {}", code, what);
  return names[code];
}

template <std::int32_t code>
std::int32_t constant() {
  return code;
}

void add_constant(Shims& shims, const char* prefix, std::string_view name, std::size_t code) {
  static constexpr auto constants = []<std::int32_t... codes>(std::integer_sequence<std::int32_t, codes...>) {
    return std::array{&constant<codes>...};
  }(std::make_integer_sequence<std::int32_t, 64>());
  shims.add_exact(std::string(prefix).append(name), constants.at(code));
}

void add_constants(Shims& shims, const char* prefix, std::span<const std::string_view> names) {
  for (std::size_t code = 0; code < names.size(); ++code) add_constant(shims, prefix, names[code], code);
}

}  // namespace

ScalarType dtype_from(std::int32_t code) {
  if (code >= 0 && code < 64 && dtypes::all.contains(static_cast<ScalarType>(code)))
    return static_cast<ScalarType>(code);
  const auto* const absent = std::ranges::find(absent_dtypes, code, &Named::code);
  OPYARD_CHECK(absent != std::end(absent_dtypes), "{} is the code of no dtype", code);
  OPYARD_FAIL("opyard has no dtype {}", absent->name);
}

Layout layout_from(std::int32_t code) {
  const std::string_view name = name_at(layouts, code, "layout");
  OPYARD_CHECK(code <= static_cast<int>(Layout::SparseCoo), "opyard has no layout {}", name);
  return static_cast<Layout>(code);
}

MemoryFormat memory_format_from(std::int32_t code) {
  name_at(memory_formats, code, "memory format");
  return static_cast<MemoryFormat>(code);
}

std::string_view tag_from(std::int32_t code) { return name_at(tag_names, code, "tag"); }

std::int32_t code_of(DeviceType type) noexcept {
  if (type == DeviceType::CPU) return cpu;
  if (type == DeviceType::CUDA) return cuda;
  if (type == DeviceType::Meta) return meta;
  private_backend = type;
  return private_use;
}

Device device_from(std::int32_t type, std::int32_t index) {
  if (type == cpu) return {DeviceType::CPU, index};
  if (type == cuda) return {DeviceType::CUDA, index};
  if (type == meta) return {DeviceType::Meta, index};
  if (type == private_use && private_backend) return {*private_backend, index};
  const auto* const absent = std::ranges::find(device_types, type, &Named::code);
  OPYARD_CHECK(absent != std::end(device_types), "{} is the code of no device", type);
  OPYARD_FAIL("opyard has no device {}", absent->name);
}

void add_code_shims(Shims& shims) {
  // The newest dtypes came under the shorter prefix first.
  for (const char* prefix : {"aoti_torch_dtype_", "torch_dtype_"}) {
    for (const DtypeInfo& row : dtype_table)
      add_constant(shims, prefix, row.name, static_cast<std::size_t>(row.dtype));
    for (const Named& dtype : absent_dtypes) add_constant(shims, prefix, dtype.name, dtype.code);
  }
  for (const Named& type : device_types) add_constant(shims, "aoti_torch_device_type_", type.name, type.code);
  add_constants(shims, "aoti_torch_layout_", layouts);
  add_constants(shims, "aoti_torch_memory_format_", memory_formats);
  add_constants(shims, "torch_transpose_type_", transposes);
  add_constants(shims, "torch_tag_", tag_names);

  shims.add_exact(
      "aoti_torch_dtype_element_size", +[](std::int32_t code) {
        const auto* const absent = std::ranges::find(absent_dtypes, code, &Named::code);
        return absent != std::end(absent_dtypes) ? absent->size : element_size(dtype_from(code));
      });
  shims.add("torch_parse_device_string", [](const char* text, std::uint32_t* type, std::int32_t* index) {
    const Device device{std::string_view(text)};
    *type = code_of(device.type());
    *index = device.index();
  });
}

}  // namespace opyard::torch_abi
