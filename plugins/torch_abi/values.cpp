#include "torch_abi/values.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <memory>
#include <string>
#include <vector>

#include <opyard/kernel/check.h>
#include <opyard/tensor/memory.h>
#include <opyard/value/containers.h>

#include "torch_abi/codes.h"
#include "torch_abi/tensor_handle.h"

namespace opyard::torch_abi {
namespace {

using List = std::vector<Word>;

template <class T>
Word word_owning(T value) {
  // With plain `new`: a library that targets 2.12 or earlier makes and deletes the box of an optional itself.
  return reinterpret_cast<Word>(new T(std::move(value)));
}

template <class T>
T take(Word word) {
  return std::move(*std::unique_ptr<T>(reinterpret_cast<T*>(word)));
}

/// From 2.16 on, a SymInt word below this refers to an object.
constexpr std::int64_t lowest_plain_symint = -(std::int64_t{1} << 62U);

/// Here that object is only ever an integer which is too low to be its own word.
struct LowInteger {
  static constexpr Word mark = Word{1} << 63U;

  static std::int64_t word_of(std::int64_t integer) {
    return integer >= lowest_plain_symint
               ? integer
               : static_cast<std::int64_t>(reinterpret_cast<Word>(new LowInteger{integer}) | mark);
  }
  /// Null for a word that is its own value.
  static LowInteger* at(std::int64_t word) {
    return word >= lowest_plain_symint ? nullptr
                                       : reinterpret_cast<LowInteger*>(static_cast<Word>(word) ^ mark);
  }
  static std::int64_t value_of(std::int64_t word) { return at(word) != nullptr ? at(word)->value : word; }
  static void release(std::int64_t word) {
    if (at(word) != nullptr && --at(word)->owners == 0) delete at(word);
  }

  std::int64_t value;
  std::atomic<std::size_t> owners{1};
};

[[noreturn]] void refuse(const Type& type) {
  OPYARD_FAIL("PyTorch's stable ABI cannot pass a value of the type {}", type.spelling());
}

template <class T>
Value list_of(const std::vector<Value>& items) {
  std::vector<T> typed;
  typed.reserve(items.size());
  for (const Value& item : items) typed.push_back(item.to<T>());
  return typed;
}

}  // namespace

WordFormat::WordFormat(std::uint64_t built_with, std::uint64_t target)
    : has_symints_(target >= version(2, 16)) {
  if (target == 0 || target > built_with) {
    throw Error("it claims to target PyTorch " + version_text(target) + ", and to be built with " +
                version_text(built_with));
  }
  if (target >= hosted_version + version(0, 1)) {
    throw Error("it targets the stable ABI of PyTorch " + version_text(target) + ", and opyard has that of " +
                version_text(hosted_version) +
                ". Build it with a lower TORCH_TARGET_VERSION, or use an older release of it.");
  }
}

bool WordFormat::is_plain(const Type& type) const {
  if (type.kind == TypeKind::Int) return !has_symints_ || type.name != "SymInt";
  return type.kind == TypeKind::Tensor || type.kind == TypeKind::Float || type.kind == TypeKind::Bool;
}

bool WordFormat::is_reference(std::int64_t integer, const Type& type) const {
  return integer < lowest_plain_symint && has_symints_ && type.name == "SymInt";
}

Word WordFormat::word_of(const ValueView& value, const Type& type) const {
  switch (type.kind) {
    case TypeKind::Tensor:
      return std::bit_cast<Word>(TensorHandle::owning(value.is_none() ? Tensor() : value.tensor()));
    case TypeKind::Bool: return value.to<bool>() ? 1 : 0;
    case TypeKind::Float: return std::bit_cast<Word>(value.to<double>());
    case TypeKind::ScalarType: return static_cast<Word>(value.to<ScalarType>());
    case TypeKind::Layout: return static_cast<Word>(value.to<Layout>());
    case TypeKind::MemoryFormat: return static_cast<Word>(value.to<MemoryFormat>());
    case TypeKind::Str: return word_owning(value.to<std::string>());
    case TypeKind::List: return word_of_list(value, type.elements[0]);
    case TypeKind::Optional: return value.is_none() ? 0 : word_owning(word_of(value, type.elements[0]));
    case TypeKind::Int: {
      const auto integer = value.to<std::int64_t>();
      return is_reference(integer, type) ? LowInteger::word_of(integer) : integer;
    }
    case TypeKind::Device: {
      const auto device = value.to<Device>();
      return (static_cast<Word>(code_of(device.type())) << 32U) | static_cast<std::uint32_t>(device.index());
    }
    default:
      if (type.name != "Generator") refuse(type);
      return word_owning(value.to<Generator>());
  }
}

Word WordFormat::word_of_list(const ValueView& value, const Type& element) const {
  List words;
  const auto add_each = [&](const auto& items) {
    words.reserve(items.size());
    for (const auto& item : items) words.push_back(word_of(ValueView(item), element));
  };
  try {
    switch (value.tag()) {
      case Tag::BoolList: add_each(value.to<std::span<const bool>>()); break;
      case Tag::IntList: add_each(value.to<std::span<const std::int64_t>>()); break;
      case Tag::FloatList: add_each(value.to<std::span<const double>>()); break;
      case Tag::TensorList: add_each(value.to<std::span<const Tensor>>()); break;
      default: add_each(value.items());
    }
    return word_owning(std::move(words));
  } catch (...) {
    std::exception_ptr ignored;
    for (const Word word : words) read(word, element, ignored);
    throw;
  }
}

Value WordFormat::read(Word word, const Type& type, std::exception_ptr& fault) const try {
  if (type.kind == TypeKind::Optional)
    return word == 0 ? Value() : read(take<Word>(word), type.elements[0], fault);
  return type.kind == TypeKind::List ? read_list(word, type.elements[0], fault) : read_leaf(word, type);
} catch (const std::exception&) {
  if (!fault) fault = std::current_exception();
  return {};
}

Value WordFormat::read_list(Word word, const Type& element, std::exception_ptr& fault) const {
  const auto words = take<List>(word);
  if (element.kind == TypeKind::Int && !(has_symints_ && std::ranges::any_of(words, LowInteger::at)))
    return IntList(reinterpret_cast<const std::int64_t*>(words.data()), words.size());
  std::vector<Value> items;
  items.reserve(words.size());
  for (const Word item : words) items.push_back(read(item, element, fault));
  switch (element.kind) {
    case TypeKind::Bool: return list_of<bool>(items);
    case TypeKind::Int: return list_of<std::int64_t>(items);
    case TypeKind::Float: return list_of<double>(items);
    case TypeKind::Tensor:
      for (Value& item : items) {
        if (item.is_none()) item = make_tensor({0});  // As for a single result.
      }
      return list_of<Tensor>(items);
    default: return Value::of(Tag::List, std::vector<ValueView>(items.begin(), items.end()));
  }
}

// A narrow value is in the low bytes, and the others may hold anything.
Value WordFormat::read_leaf(Word word, const Type& type) const {
  const auto code = static_cast<std::int32_t>(word);
  switch (type.kind) {
    case TypeKind::Tensor: return std::bit_cast<TensorHandle>(word).take();
    case TypeKind::Bool: return static_cast<std::uint8_t>(word) != 0;
    case TypeKind::Float: return std::bit_cast<double>(word);
    case TypeKind::ScalarType: return dtype_from(code);
    case TypeKind::Layout: return layout_from(code);
    case TypeKind::MemoryFormat: return memory_format_from(code);
    case TypeKind::Device: return device_from(static_cast<std::int32_t>(word >> 32U), code);
    case TypeKind::Str: return take<std::string>(word);
    case TypeKind::Int: {
      const auto integer = static_cast<std::int64_t>(word);
      if (!is_reference(integer, type)) return integer;
      const std::int64_t value = LowInteger::value_of(integer);
      LowInteger::release(integer);
      return value;
    }
    default:
      if (type.name != "Generator") refuse(type);
      return take<Generator>(word);
  }
}

void WordFormat::discard(const Word* words, std::span<const Argument> declared) const {
  std::exception_ptr ignored;
  for (const Argument& argument : declared) read(*words++, argument.type, ignored);
}

void add_value_shims(Shims& shims) {
  shims.add("torch_new_stable_ivalue", [](Word** box) { *box = new Word(0); });
  shims.add("torch_delete_stable_ivalue", [](const Word* box) {
    OPYARD_CHECK(box != nullptr, "torch_delete_stable_ivalue was given a null pointer");
    delete box;
  });

  // A list does not know its type, so it leaves its elements to whoever has read them.
  shims.add("torch_new_list_reserve_size", [](std::size_t size, List** list) {
    List made;
    *list = nullptr;  // The caller deletes what it finds here, even after a failure.
    made.reserve(size);
    *list = new List(std::move(made));
  });
  shims.add("torch_list_size", [](const List* list, std::size_t* size) { *size = list->size(); });
  shims.add("torch_list_get_item",
            [](const List* list, std::size_t index, Word* item) { *item = list->at(index); });
  shims.add("torch_list_set_item", [](List* list, std::size_t index, Word item) { list->at(index) = item; });
  shims.add("torch_list_push_back", [](List* list, Word item) { list->push_back(item); });
  shims.add("torch_delete_list", [](const List* list) { delete list; });

  shims.add("torch_new_string_handle", [](const char* text, std::size_t size, std::string** made) {
    *made = new std::string(std::string_view(text, size));
  });
  shims.add("torch_string_length", [](const std::string* text, std::size_t* size) { *size = text->size(); });
  shims.add("torch_string_c_str", [](const std::string* text, const char** data) { *data = text->c_str(); });
  shims.add("torch_delete_string", [](const std::string* text) { delete text; });

  shims.add("torch_new_generator_handle",
            [](const Generator* generator, Generator** made) { *made = new Generator(*generator); });
  shims.add("torch_delete_generator", [](const Generator* generator) { delete generator; });
  // One of opyard's serves every device.
  shims.add("torch_generator_get_device",
            [](const Generator* /*generator*/, std::int32_t* type, std::int32_t* index) {
              *type = code_of(DeviceType::CPU);
              *index = -1;
            });

  shims.add("torch_symint_from_int",
            [](std::int64_t value, std::int64_t* word) { *word = LowInteger::word_of(value); });
  shims.add("torch_symint_guard_int", [](std::int64_t word, const char* /*file*/, std::int64_t /*line*/,
                                         std::int64_t* value) { *value = LowInteger::value_of(word); });
  shims.add("torch_symint_maybe_as_int", [](std::int64_t word, std::int64_t* value, bool* is_known) {
    *value = LowInteger::value_of(word);
    *is_known = true;
  });
  shims.add("torch_incref_symint", [](std::int64_t word) {
    if (LowInteger* const integer = LowInteger::at(word)) ++integer->owners;
  });
  shims.add("torch_decref_symint", [](std::int64_t word) { LowInteger::release(word); });
}

}  // namespace opyard::torch_abi
