#include <opyard/tensor/dtype.h>

#include <array>
#include <string>

#include <opyard/detail/fail.h>
#include <opyard/dispatcher/thread_state.h>

namespace opyard {
namespace {

template <class Enum>
struct Named {
  Enum value;
  std::string_view name;
};

constexpr Named<ScalarType> scalar_types[] = {
#define OPYARD_DTYPE(Name, code, name, ...) {ScalarType::Name, name},
    OPYARD_FOR_EACH_DTYPE(OPYARD_DTYPE)
#undef OPYARD_DTYPE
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
  constexpr std::string_view module = "torch.";  // As PyTorch prints it.
  const std::string_view bare = name.starts_with(module) ? name.substr(module.size()) : name;
  for (const auto& row : table) {
    if (row.name == bare) return row.value;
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

const DtypeInfo& dtype_info(ScalarType dtype) {
  // A C kernel asks at each call, through `describe_tensor`.
  static constexpr auto by_code = [] {
    std::array<const DtypeInfo*, 64> rows{};
    for (const DtypeInfo& row : dtype_table) rows.at(static_cast<std::size_t>(row.dtype)) = &row;
    return rows;
  }();
  const auto code = static_cast<std::size_t>(dtype);
  if (code >= by_code.size() || by_code[code] == nullptr) detail::throw_unknown_dtype(dtype);
  return *by_code[code];
}

void detail::throw_unsupported_dtype(ScalarType dtype, DtypeSet supported, std::string_view argument) {
  std::string names;
  for (const DtypeInfo& row : dtype_table) {
    if (supported.contains(row.dtype)) names.append(names.empty() ? "" : ", ").append(row.name);
  }
  if (const std::size_t last = names.rfind(", "); last != std::string::npos) names.replace(last, 1, " or");
  const std::string_view op = running_operator();
  const std::string subject = argument.empty() ? "the dtype" : fmt::format("'{}'", argument);
  fail<ArgumentError>("{}{}{} must be {}, but it is {}. Convert it first.", op, op.empty() ? "" : ": ",
                      subject, names, dtype_info(dtype).name);
}

void detail::throw_unknown_dtype(ScalarType dtype) {
  fail<ArgumentError>("opyard has no dtype with the code {}", static_cast<int>(dtype));
}

}  // namespace opyard
