#pragma once

// The values of PyTorch's stable ABI, which only a schema's types give a meaning to.

#include <absl/container/inlined_vector.h>

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <opyard/schema/schema.h>

#include "python/bindings/torch/libtorch.h"

namespace opyard::python::torch {

struct WordType {
  /// The ABI has no Scalar. Here its word owns an opyard::Scalar, and never reaches PyTorch.
  enum class Kind : std::uint8_t {
    Tensor,
    Bool,
    Int,
    SymInt,
    Float,
    Str,
    ScalarType,
    Layout,
    MemoryFormat,
    Device,
    Generator,
    Scalar,
    Optional,
    List,
  };

  /// None if no word can hold a value of that type.
  static std::optional<WordType> of(const Type& type);

  bool has_scalar() const noexcept { return kind == Kind::Scalar || (element && element->has_scalar()); }

  Kind kind = Kind::Tensor;
  std::shared_ptr<const WordType> element;  ///< Of an optional or a list.
};

template <class Pointer>
Pointer pointer_in(Word word) noexcept {
  return reinterpret_cast<Pointer>(word);
}

inline Word word_of(const void* pointer) noexcept { return reinterpret_cast<Word>(pointer); }

/// A zero word owns nothing, whatever its type.
void free_word(const WordType& type, Word word) noexcept;

/// Owns the words of a call's arguments or results, of which it may have only the first few so far.
class Words {
 public:
  explicit Words(std::span<const WordType> types, std::span<const Word> words = {})
      : types_(types), words_(words.begin(), words.end()) {}
  Words(Words&& other) noexcept : Words(other.types_, other.words_) { other.words_.clear(); }
  Words& operator=(Words&&) = delete;
  ~Words() {
    for (std::size_t i = 0; i < words_.size(); ++i) free_word(types_[i], words_[i]);
  }

  void add(Word word) { words_.push_back(word); }
  Word operator[](std::size_t i) const noexcept { return words_[i]; }
  /// Hands them over to `stack`.
  void release(Word* stack) noexcept {
    std::ranges::copy(words_, stack);
    words_.clear();
  }

 private:
  std::span<const WordType> types_;
  absl::InlinedVector<Word, 12> words_;
};

// The new word owns `value`.
Word optional_word(Word value);
Word string_word(std::string_view text);
Word device_word(std::int32_t type, std::int32_t index) noexcept;

/// A list of `item(0)`, `item(1)` and so on.
template <class Item>
Word list_word(const WordType& type, std::size_t size, const Item& item) {
  const Word list = get<Word>(shims.new_list_reserve_size, size);
  try {
    for (std::size_t i = 0; i < size; ++i) check(shims.list_push_back(list, item(i)));
  } catch (...) {
    free_word(type, list);
    throw;
  }
  return list;
}

// These borrow.
std::string_view string_in(Word string);
inline std::size_t list_size(Word list) { return get<std::size_t>(shims.list_size, list); }
inline Word list_item(Word list, std::size_t i) { return get<Word>(shims.list_get_item, list, i); }

// As PyTorch's Python has them. These need the GIL.
nb::object word_to_python(const WordType& type, Word word);
Word word_from_python(const WordType& type, nb::handle object);

}  // namespace opyard::python::torch
