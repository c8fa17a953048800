#include <opyard/tensor/dtype.h>

#include <string>

#include "core/base/fail.h"

namespace opyard {
namespace {

template <class Enum>
struct Named {
  Enum value;
  std::string_view name;
};

constexpr Named<ScalarType> scalar_types[] = {
    {ScalarType::Bool, "bool"},       {ScalarType::UInt8, "uint8"},       {ScalarType::Int8, "int8"},
    {ScalarType::Int16, "int16"},     {ScalarType::Int32, "int32"},       {ScalarType::Int64, "int64"},
    {ScalarType::Float16, "float16"}, {ScalarType::BFloat16, "bfloat16"}, {ScalarType::Float32, "float32"},
    {ScalarType::Float64, "float64"},
};
constexpr Named<Layout> layouts[] = {{Layout::Strided, "strided"}, {Layout::SparseCoo, "sparse_coo"}};
constexpr Named<MemoryFormat> memory_formats[] = {
    {MemoryFormat::Contiguous, "contiguous_format"},
    {MemoryFormat::Preserve, "preserve_format"},
    {MemoryFormat::ChannelsLast, "channels_last"},
    {MemoryFormat::ChannelsLast3d, "channels_last_3d"},
};

template <class Enum, std::size_t N>
std::string_view name_of(const Named<Enum> (&table)[N], Enum value) {
  for (const auto& row : table) {
    if (row.value == value) return row.name;
  }
  return "unknown";
}

template <class Enum, std::size_t N>
Enum value_of(const Named<Enum> (&table)[N], std::string_view name, std::string_view what) {
  for (const auto& row : table) {
    if (row.name == name) return row.value;
  }
  std::string names;
  for (const auto& row : table) names.append(names.empty() ? "" : ", ").append(row.name);
  detail::fail<ArgumentError>("'{}' is not a {}. Use one of {}.", name, what, names);
}

}  // namespace

std::string_view to_string(ScalarType dtype) noexcept { return name_of(scalar_types, dtype); }
std::string_view to_string(Layout layout) noexcept { return name_of(layouts, layout); }
std::string_view to_string(MemoryFormat format) noexcept { return name_of(memory_formats, format); }

ScalarType parse_scalar_type(std::string_view name) { return value_of(scalar_types, name, "dtype"); }
Layout detail::parse_layout(std::string_view name) { return value_of(layouts, name, "layout"); }
MemoryFormat detail::parse_memory_format(std::string_view name) {
  return value_of(memory_formats, name, "memory format");
}

void detail::throw_unknown_dtype(ScalarType dtype) {
  fail<ArgumentError>("opyard has no dtype with the code {}", static_cast<int>(dtype));
}

}  // namespace opyard
