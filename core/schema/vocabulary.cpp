#include "core/schema/vocabulary.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include <opyard/detail/characters.h>
#include <opyard/detail/suggest.h>

namespace opyard::detail {
namespace {

using enum TypeKind;

// The commonest come first, which makes a linear search the quickest.
constexpr auto type_names = std::to_array<TypeName>({
    {"Tensor", Tensor},
    {"int", Int},
    {"bool", Bool},
    {"SymInt", Int},
    {"float", Float},
    {"Scalar", Scalar},
    {"str", Str},
    {"ScalarType", ScalarType},
    {"Device", Device},
    {"Layout", Layout},
    {"Generator", Object},
    {"MemoryFormat", MemoryFormat},
    {"Any", Any},
    {"Dict", Dict, 2},
    {"Union", Union, 2},
    {"None", None},
    {"NoneType", None},
    {"SymBool", Bool},
    {"SymFloat", Float},
    {"number", Scalar},
    {"DeviceIndex", Int},
    {"QScheme", Int},
    {"ConstQuantizerPtr", Int},
    {"Dimname", Str},
    {"AnyListType", Any},
    {"AnyTupleType", Any},
    {"AnyClassType", Object},
    {"AnyEnumType", Object},
    {"complex", Object},
    {"Storage", Object},
    {"Stream", Object},
    {"Quantizer", Object},
    {"Capsule", Object},
    {"PyObject", Object},
    {"Future", Object, 1},
    {"RRef", Object, 1},
    {"Await", Object, 1},
});

// What people bring from C++ and Python, and what a schema calls it.
constexpr auto foreign_names = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"double", "float"},
    {"int64_t", "int"},
    {"long", "int"},
    {"string", "str"},
    {"dtype", "ScalarType"},
    {"IntArrayRef", "int[]"},
    {"TensorList", "Tensor[]"},
    {"Optional", "T?"},
    {"List", "T[]"},
    {"Tuple", "(A, B)"},
    {"void", "-> ()"},
});

struct Constant {
  std::string_view name;
  TypeKind kind;
  std::uint8_t code;
};

constexpr auto constants = std::to_array<Constant>({
    {"Mean", Int, 1},
    {"strided", Layout, 0},
    {"sparse_coo", Layout, 1},
    {"sparse_csr", Layout, 2},
    {"contiguous_format", MemoryFormat, 0},
    {"preserve_format", MemoryFormat, 1},
    {"channels_last", MemoryFormat, 2},
    {"channels_last_3d", MemoryFormat, 3},
});

// The index is PyTorch's code. Some dtypes have older names as well.
constexpr auto dtype_names = std::to_array<std::array<std::string_view, 3>>({
    {"uint8"},
    {"int8"},
    {"int16", "short"},
    {"int32", "int"},
    {"int64", "long"},
    {"float16", "half"},
    {"float32", "float"},
    {"float64", "double"},
    {"complex32", "chalf"},
    {"complex64", "cfloat", "complex"},
    {"complex128", "cdouble"},
    {"bool"},
    {"qint8"},
    {"quint8"},
    {"qint32"},
    {"bfloat16"},
    {"quint4x2"},
    {"quint2x4"},
    {"bits1x8"},
    {"bits2x4"},
    {"bits4x2"},
    {"bits8"},
    {"bits16"},
    {"float8_e5m2"},
    {"float8_e4m3fn"},
    {"float8_e5m2fnuz"},
    {"float8_e4m3fnuz"},
    {"uint16"},
    {"uint32"},
    {"uint64"},
    {"uint1", "bit"},
    {"uint2"},
    {"uint3"},
    {"uint4"},
    {"uint5"},
    {"uint6"},
    {"uint7"},
    {"int1"},
    {"int2"},
    {"int3"},
    {"int4"},
    {"int5"},
    {"int6"},
    {"int7"},
    {"float8_e8m0fnu"},
    {"float4_e2m1fn_x2"},
    {"bcomplex32"},
});

/// Calls `visit(name, code)` for each constant of this kind. An int takes them all, since PyTorch once
/// declared its enums as ints.
template <class Visit>
void for_each_constant(TypeKind kind, Visit visit) {
  for (const Constant& constant : constants) {
    if (kind == Int || kind == constant.kind) visit(constant.name, constant.code);
  }
  if (kind != Int && kind != ScalarType) return;
  for (std::size_t code = 0; code < dtype_names.size(); ++code) {
    for (const std::string_view name : dtype_names[code]) {
      if (!name.empty()) visit(name, static_cast<std::uint8_t>(code));
    }
  }
}

// PyTorch takes any unknown lower-case word for a variable, and so lets `flaot` and `tensor` through.
bool is_type_variable(std::string_view word) {
  if (!word.starts_with('t')) return false;
  word.remove_prefix(1);
  return std::ranges::all_of(word, is_digit) || is_upper(word.front());
}

}  // namespace

std::optional<TypeName> find_type(std::string_view word) {
  for (const TypeName& type : type_names) {
    if (type.name == word) return type;
  }
  if (is_type_variable(word)) return TypeName{.name = word, .kind = Any};
  return std::nullopt;
}

std::string type_advice(std::string_view word) {
  for (const auto& [foreign, native] : foreign_names) {
    if (foreign == word) return " A schema spells it '" + std::string(native) + "'.";
  }
  std::array<std::string_view, type_names.size()> names;
  std::ranges::transform(type_names, names.begin(), &TypeName::name);
  std::string advice = did_you_mean(word, names);
  if (advice.empty()) advice = " An opaque type has a dotted name, such as mylib.Handle.";
  return advice;
}

std::optional<std::int64_t> find_constant(std::string_view word, TypeKind kind) {
  std::optional<std::int64_t> found;
  for_each_constant(kind, [&](std::string_view name, std::uint8_t code) {
    if (name == word) found = code;
  });
  return found;
}

std::string constant_advice(std::string_view word, TypeKind kind) {
  std::vector<std::string_view> names{"None"};
  if (kind == Bool || kind == Scalar) names.insert(names.end(), {"True", "False"});
  for_each_constant(kind, [&](std::string_view name, std::uint8_t /*code*/) { names.push_back(name); });
  return did_you_mean(word, names);
}

}  // namespace opyard::detail
