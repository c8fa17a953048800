#include "graph/pt2/literals.h"

#include <limits>

#include <opyard/detail/fail.h>
#include <opyard/tensor/memory.h>
#include <opyard/value/containers.h>

namespace opyard::detail::tracer::pt2 {
namespace {

template <class Enum, std::size_t Count>
Enum decoded(JsonView code, const std::pair<std::int64_t, Enum> (&table)[Count]) {
  for (const auto& [known, value] : table) {
    if (known == code.integer()) return value;
  }
  code.refuse(fmt::format("is {}, which stands for none that opyard has", code.integer()));
}

Layout read_layout(JsonView code) {
  return decoded<Layout>(code, {{1, Layout::SparseCoo}, {7, Layout::Strided}});
}

MemoryFormat read_memory_format(JsonView code) {
  using enum MemoryFormat;
  return decoded<MemoryFormat>(code,
                               {{1, Contiguous}, {2, ChannelsLast}, {3, ChannelsLast3d}, {4, Preserve}});
}

double read_float(JsonView number) {
  using Limits = std::numeric_limits<double>;
  if (!number.is_text()) return number.real();
  if (number.text() == "Infinity") return Limits::infinity();
  if (number.text() == "-Infinity") return -Limits::infinity();
  if (number.text() != "NaN") number.refuse("must be a number");
  return Limits::quiet_NaN();
}

template <class Read>
Value list_of(JsonView list, opyard_tag tag, const Read& read) {
  const std::vector<JsonView> items = list.items();
  ContainerBuilder made(tag, items.size());
  for (const JsonView& item : items) made.add(std::invoke(read, item));
  return made.finish();
}

Value read_ints(JsonView list) { return list_of(list, OPYARD_INT_LIST, &JsonView::integer); }
Value read_floats(JsonView list) { return list_of(list, OPYARD_FLOAT_LIST, read_float); }

}  // namespace

ScalarType read_dtype(JsonView code) {
  using enum ScalarType;
  return decoded<ScalarType>(code, {{1, UInt8},
                                    {2, Int8},
                                    {3, Int16},
                                    {4, Int32},
                                    {5, Int64},
                                    {6, Float16},
                                    {7, Float32},
                                    {8, Float64},
                                    {10, Complex64},
                                    {11, Complex128},
                                    {12, Bool},
                                    {13, BFloat16},
                                    {28, UInt16},
                                    {29, Float8E4M3FN},
                                    {30, Float8E5M2},
                                    {34, UInt32},
                                    {35, UInt64}});
}

std::string read_device_name(JsonView device) {
  const std::string_view type = device["type"].text();
  const std::optional<JsonView> index = device.find("index");
  return index && type != "cpu" ? fmt::format("{}:{}", type, index->integer()) : std::string(type);
}

std::optional<Value> read_literal(JsonView member) {
  const std::string_view kind = member.name();
  if (kind == "as_int") {
    if (member.is_integer()) return member.integer();
    return member.unsigned_integer();
  }
  if (kind == "as_ints") return read_ints(member);
  if (kind == "as_none") return Value();
  if (kind == "as_bool") return member.flag();
  if (kind == "as_float") return read_float(member);
  if (kind == "as_string") return member.text();
  if (kind == "as_scalar_type") return read_dtype(member);
  if (kind == "as_layout") return read_layout(member);
  if (kind == "as_memory_format") return read_memory_format(member);
  if (kind == "as_complex") return Complex<double>(read_float(member["real"]), read_float(member["imag"]));
  if (kind == "as_floats") return read_floats(member);
  if (kind == "as_bools") return list_of(member, OPYARD_BOOL_LIST, &JsonView::flag);
  if (kind == "as_strings") return list_of(member, OPYARD_LIST, &JsonView::text);
  if (kind == "as_int_lists") return list_of(member, OPYARD_LIST, read_ints);
  if (kind == "as_float_lists") return list_of(member, OPYARD_LIST, read_floats);
  return std::nullopt;
}

std::optional<std::string_view> formula_of(JsonView size) {
  const JsonView member = size.only_member();
  return member.name() == "as_expr" ? std::optional(member["expr_str"].text()) : std::nullopt;
}

std::int64_t example_of(JsonView size) {
  const JsonView member = size.only_member();
  if (member.name() != "as_expr") return member.integer();
  const std::optional<JsonView> hint = member.find("hint");
  return hint ? hint->only_member().integer() : 0;
}

Geometry read_geometry(JsonView tensor_meta) {
  if (read_layout(tensor_meta["layout"]) != Layout::Strided)
    fail<Error>("a tensor is sparse, and must be dense");
  Geometry geometry{.offset = example_of(tensor_meta["storage_offset"])};
  for (const JsonView& size : tensor_meta["sizes"].items()) geometry.sizes.push_back(example_of(size));
  for (const JsonView& stride : tensor_meta["strides"].items())
    geometry.strides.push_back(example_of(stride));
  make_strided_tensor(geometry.sizes, geometry.strides, read_dtype(tensor_meta["dtype"]), DeviceType::Meta);
  return geometry;
}

}  // namespace opyard::detail::tracer::pt2
