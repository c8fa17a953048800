#include "python/bindings/torch/words.h"

#include <bit>

#include <opyard/detail/fail.h>

#include "python/bindings/values.h"

namespace opyard::python::torch {
namespace {

using Kind = WordType::Kind;

constexpr std::pair<std::string_view, Kind> named_kinds[] = {
    {"Tensor", Kind::Tensor},         {"bool", Kind::Bool},     {"int", Kind::Int},
    {"DeviceIndex", Kind::Int},       {"SymInt", Kind::SymInt}, {"float", Kind::Float},
    {"ScalarType", Kind::ScalarType}, {"str", Kind::Str},       {"Layout", Kind::Layout},
    {"Generator", Kind::Generator},   {"Device", Kind::Device}, {"MemoryFormat", Kind::MemoryFormat},
    {"Scalar", Kind::Scalar}};

template <class Shim, class... Args>
nb::object object_from(Shim shim, Args... args) {
  return nb::steal(get<PyObject*>(shim, args...));
}

/// A schema has its default as a number.
Word enumerator_word(Status (*shim)(PyObject*, std::int32_t*), nb::handle object) {
  return PyLong_Check(object.ptr()) ? nb::cast<std::int32_t>(object) : get<std::int32_t>(shim, object.ptr());
}

template <class T>
T unless_failed(T value) {
  if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return value;
}

[[noreturn]] void refuse(const char* wanted, nb::handle object) {
  detail::fail<ArgumentError>("expected {}, got a {}", wanted, type_name_of(object));
}

}  // namespace

std::optional<WordType> WordType::of(const Type& type) {
  if (type.kind == TypeKind::Optional || type.kind == TypeKind::List) {
    const std::optional<WordType> element = of(type.elements[0]);
    if (!element) return std::nullopt;
    return WordType{type.kind == TypeKind::List ? Kind::List : Kind::Optional,
                    std::make_shared<WordType>(*element)};
  }
  for (const auto& [name, kind] : named_kinds) {
    if (type.name == name) return WordType{kind, nullptr};
  }
  return std::nullopt;
}

void free_word(const WordType& type, Word word) noexcept {
  if (word == 0) return;
  switch (type.kind) {
    case Kind::Tensor: shims.delete_tensor_object(pointer_in<Handle>(word)); break;
    case Kind::SymInt: shims.decref_symint(word); break;
    case Kind::Str: shims.delete_string(word); break;
    case Kind::Generator: shims.delete_generator(word); break;
    case Kind::Scalar: delete pointer_in<Scalar*>(word); break;
    case Kind::Optional:
      free_word(*type.element, *pointer_in<Word*>(word));
      shims.delete_stable_ivalue(pointer_in<Word*>(word));
      break;
    case Kind::List:
      for (std::size_t i = 0, size = list_size(word); i < size; ++i)
        free_word(*type.element, list_item(word, i));
      shims.delete_list(word);
      break;
    default: break;
  }
}

Word optional_word(Word value) {
  Word* const box = get<Word*>(shims.new_stable_ivalue);
  *box = value;
  return word_of(box);
}

Word string_word(std::string_view text) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is given.
  return get<Word>(shims.new_string_handle, text.data(), text.size());
}

Word device_word(std::int32_t type, std::int32_t index) noexcept {
  return (static_cast<Word>(type) << 32U) | static_cast<std::uint32_t>(index);
}

std::string_view string_in(Word string) {
  return {get<const char*>(shims.string_c_str, string), get<std::size_t>(shims.string_length, string)};
}

nb::object word_to_python(const WordType& type, Word word) {
  const auto low = static_cast<std::int32_t>(word);
  switch (type.kind) {
    case Kind::Tensor: return object_from(shims.tensor_to_pyobject, pointer_in<Handle>(word), nullptr);
    case Kind::Bool: return nb::bool_(word != 0);
    case Kind::Int: return nb::int_(static_cast<std::int64_t>(word));
    case Kind::SymInt: return checked(internals.symint_to_python(&word, 0, nullptr));
    case Kind::Float: return nb::float_(std::bit_cast<double>(word));
    case Kind::Str: return to_python(string_in(word));
    case Kind::ScalarType: return object_from(shims.dtype_to_pyobject, low);
    case Kind::Layout: return object_from(shims.layout_to_pyobject, low);
    case Kind::MemoryFormat: return object_from(shims.memory_format_to_pyobject, low);
    case Kind::Device:
      return object_from(shims.device_to_pyobject, static_cast<std::int32_t>(word >> 32U), low);
    case Kind::Generator: return object_from(shims.generator_to_pyobject, word);
    case Kind::Scalar: return to_python(Value(*pointer_in<Scalar*>(word)));
    case Kind::Optional:
      return word == 0 ? nb::none() : word_to_python(*type.element, *pointer_in<Word*>(word));
    case Kind::List: break;
  }
  nb::list items;
  for (std::size_t i = 0, size = list_size(word); i < size; ++i)
    items.append(word_to_python(*type.element, list_item(word, i)));
  return items;
}

Word word_from_python(const WordType& type, nb::handle object) {
  PyObject* const raw = object.ptr();
  switch (type.kind) {
    case Kind::Tensor:
      return word_of(object.is_none() ? get<Handle>(shims.new_uninitialized_tensor)
                                      : get<Handle>(shims.tensor_from_pyobject, raw));
    case Kind::Bool: return unless_failed(PyObject_IsTrue(raw));
    case Kind::Int: return unless_failed(PyLong_AsLongLong(raw));
    case Kind::SymInt: {
      Word word = 0;
      if (!internals.symint_from_python(&word, raw, true)) refuse("an int", object);
      return word;
    }
    case Kind::Float: return std::bit_cast<Word>(unless_failed(PyFloat_AsDouble(raw)));
    case Kind::Str: return string_word(text_in(object));
    case Kind::ScalarType: return enumerator_word(shims.dtype_from_pyobject, object);
    case Kind::Layout: return enumerator_word(shims.layout_from_pyobject, object);
    case Kind::MemoryFormat: return enumerator_word(shims.memory_format_from_pyobject, object);
    case Kind::Device: {
      std::int32_t device_type = 0;
      const auto index = get<std::int32_t>(shims.device_from_pyobject, raw, &device_type);
      return device_word(device_type, index);
    }
    case Kind::Generator: return get<Word>(shims.generator_from_pyobject, raw);
    case Kind::Scalar:
      if (const std::optional<Scalar> number = number_in(object)) return word_of(new Scalar(*number));
      refuse("a number", object);
    case Kind::Optional: return object.is_none() ? 0 : optional_word(word_from_python(*type.element, object));
    case Kind::List: break;
  }
  const nb::object tuple = checked(PySequence_Tuple(raw));
  const std::span<PyObject* const> items = items_in(tuple);
  return list_word(type, items.size(),
                   [&](std::size_t i) { return word_from_python(*type.element, items[i]); });
}

}  // namespace opyard::python::torch
