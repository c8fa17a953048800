#include "core/value/type_check.h"

#include <algorithm>

#include <opyard/detail/elements.h>
#include <opyard/detail/fail.h>

namespace opyard::detail {
namespace {

constexpr std::uint32_t bit(std::uint32_t tag) { return std::uint32_t{1} << tag; }

// A schema's Type and a C++ type's TypeSpec have the same shape, so one template serves both.

template <class T>
std::uint32_t plain_tags_of(const T& type) {
  switch (type.kind) {
    case TypeKind::None: return bit(OPYARD_NONE);
    case TypeKind::Bool: return bit(OPYARD_BOOL);
    case TypeKind::Int: return bit(OPYARD_INT);
    case TypeKind::Float: return bit(OPYARD_FLOAT);
    case TypeKind::Scalar: return tag_sets::numbers.bits;
    case TypeKind::Str: return bit(OPYARD_STR);
    case TypeKind::Tensor: return bit(OPYARD_TENSOR);
    case TypeKind::ScalarType: return bit(OPYARD_SCALAR_TYPE);
    case TypeKind::Layout: return bit(OPYARD_LAYOUT);
    case TypeKind::MemoryFormat: return bit(OPYARD_MEMORY_FORMAT);
    case TypeKind::Device: return bit(OPYARD_DEVICE);
    case TypeKind::Any: return tag_sets::all.bits & ~tag_sets::nested.bits;
    case TypeKind::Optional: return bit(OPYARD_NONE) | plain_tags_of(type.elements[0]);
    case TypeKind::Union: {
      std::uint32_t tags = 0;
      for (const T& option : type.elements) tags |= plain_tags_of(option);
      return tags;
    }
    case TypeKind::List: return bit(list_tag_for(type.elements[0].kind)) & ~tag_sets::nested.bits;
    default: return 0;
  }
}

template <class T>
bool fits_type(ValueView value, const T& type) {
  if (!is_tag(raw(value).tag)) return false;
  if ((plain_tags_of(type) & bit(raw(value).tag)) != 0) return true;
  const auto elements_fit = [&] {
    for (std::size_t i = 0; i < element_count(value); ++i) {
      if (!fits_type(element_at(value, i), type.elements[i % type.elements.size()])) return false;
    }
    return true;
  };
  switch (type.kind) {
    case TypeKind::Any: return true;
    case TypeKind::Object: return value.tag() == Tag::Object && class_name(object_in(value)) == type.name;
    case TypeKind::List: return raw(value).tag == list_tag_for(type.elements[0].kind) && elements_fit();
    case TypeKind::Dict: return value.tag() == Tag::Dict && raw(value).size % 2 == 0 && elements_fit();
    case TypeKind::Tuple:
      return value.tag() == Tag::Tuple && raw(value).size == type.elements.size() && elements_fit();
    case TypeKind::Optional:
    case TypeKind::Union:
      return std::ranges::any_of(type.elements, [&](const T& option) { return fits_type(value, option); });
    default: return false;
  }
}

std::string spell_all(TypeSpec::Elements elements) {
  std::string text;
  for (const TypeSpec& element : elements) text.append(text.empty() ? "" : ", ").append(spelling(element));
  return text;
}

}  // namespace

bool fits(ValueView value, const Type& type) { return fits_type(value, type); }

std::uint32_t plain_tags(const Type& type) { return plain_tags_of(type); }

void check_fits(ValueView value, const TypeSpec& type) {
  if (!fits_type(value, type)) throw_misfit(value, type);
}

void throw_misfit(ValueView value, const TypeSpec& type) {
  fail<ArgumentError>("expected {}, got {}", spelling(type), describe(value));
}

bool carries(const TypeSpec& spec, const Type& type) {
  if (type.kind == TypeKind::Union || type.kind == TypeKind::None) return spec.kind == TypeKind::Any;
  if (spec.kind != type.kind) return false;
  if (spec.kind == TypeKind::Object) return spec.name == type.name;
  return std::ranges::equal(spec.elements, type.elements, carries);
}

std::string spelling(const TypeSpec& spec) {
  switch (spec.kind) {
    case TypeKind::None: return "NoneType";
    case TypeKind::Bool: return "bool";
    case TypeKind::Int: return "int";
    case TypeKind::Float: return "float";
    case TypeKind::Scalar: return "Scalar";
    case TypeKind::Str: return "str";
    case TypeKind::Tensor: return "Tensor";
    case TypeKind::ScalarType: return "ScalarType";
    case TypeKind::Layout: return "Layout";
    case TypeKind::MemoryFormat: return "MemoryFormat";
    case TypeKind::Device: return "Device";
    case TypeKind::Object: return std::string(spec.name);
    case TypeKind::Optional: return spelling(spec.elements[0]) + '?';
    case TypeKind::List: return spelling(spec.elements[0]) + "[]";
    case TypeKind::Tuple: return fmt::format("({})", spell_all(spec.elements));
    case TypeKind::Dict: return fmt::format("Dict({})", spell_all(spec.elements));
    default: return "Any";
  }
}

std::string describe(ValueView value) {
  // By tag. The values of the unnamed ones say what they are.
  constexpr std::string_view names[] = {"",          "bool ",         "int ",      "float ",   "ScalarType ",
                                        "Layout ",   "MemoryFormat ", "Device ",   "",         "",
                                        "str ",      "bool[] ",       "int[] ",    "float[] ", "Tensor[] ",
                                        "the list ", "the tuple ",    "the dict ", "complex ", "int "};
  static_assert(tag_sets::all.bits == bit(std::size(names)) - 1);
  if (!is_tag(raw(value).tag)) return fmt::format("a value with the unknown tag {}", raw(value).tag);
  return std::string(names[raw(value).tag]) + value.to_string();
}

}  // namespace opyard::detail
