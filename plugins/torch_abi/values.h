#pragma once

// Between opyard's values and words. A word owns its tensor, list, string, generator or optional, and whoever
// reads it takes that over.

#include <array>
#include <cstddef>
#include <exception>
#include <memory>
#include <span>

#include <opyard/schema/schema.h>
#include <opyard/value/value.h>

#include "torch_abi/shims.h"

namespace opyard::torch_abi {

/// Room for the values of one call, which is on the stack unless they are many.
template <class T>
class CallBuffer {
 public:
  explicit CallBuffer(std::size_t size) {
    if (OPYARD_UNLIKELY(size > few_.size())) many_ = std::make_unique<T[]>(size);
  }
  T* data() noexcept { return many_ ? many_.get() : few_.data(); }

 private:
  std::array<T, 16> few_;
  std::unique_ptr<T[]> many_;
};

/// How one library writes words, which depends on the version of PyTorch that it targets.
class WordFormat {
 public:
  /// For a library that states no target: it is one before 2.16.
  WordFormat() = default;
  /// Throws Error for a target that is not hosted.
  WordFormat(std::uint64_t built_with, std::uint64_t target);

  /// Fills one word for each of `declared`. If it throws, for a type that has no word, they own nothing.
  template <class Values>
  void write(const Values* values, std::span<const Argument> declared, Word* words) const {
    std::size_t done = 0;
    try {
      for (; done < declared.size(); ++done) words[done] = word_of(values[done], declared[done].type);
    } catch (...) {
      discard(words, declared.first(done));
      throw;
    }
  }

  /// Ends the word. A fault, such as an unknown dtype, goes to `fault` if that is empty, and gives None: the
  /// caller has other words to end.
  Value read(Word word, const Type& type, std::exception_ptr& fault) const;

  /// Whether it is a tensor, or a number that is always its own word.
  bool is_plain(const Type& type) const;

 private:
  Word word_of(const ValueView& value, const Type& type) const;
  Word word_of_list(const ValueView& value, const Type& element) const;
  Value read_list(Word word, const Type& element, std::exception_ptr& fault) const;
  Value read_leaf(Word word, const Type& type) const;
  void discard(const Word* words, std::span<const Argument> declared) const;
  bool is_reference(std::int64_t integer, const Type& type) const;

  bool has_symints_ = false;
};

}  // namespace opyard::torch_abi
