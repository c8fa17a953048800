#pragma once

// What tells the rows of a profile apart, packed so that a call can find its row without allocating.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include <opyard/detail/key_bits.h>
#include <opyard/dispatcher/operator.h>
#include <opyard/value/leaves.h>

namespace opyard::detail {

/// The operator, the key, and then each tensor's number of dimensions and its sizes, or else one marker.
class RowId {
 public:
  static constexpr std::int64_t all_shapes = -1;
  static constexpr std::int64_t other_shapes = -2;  ///< Those that came after `max_shapes`.

  struct Hash {
    std::size_t operator()(const RowId& id) const noexcept { return id.hash_; }
  };

  RowId() = default;
  RowId(const RowId& other)
      : words_(other.words().begin(), other.words().end()), size_(other.size_), hash_(other.hash_) {}
  RowId& operator=(const RowId&) = delete;

  /// Becomes the id of this call, in the memory that it has.
  [[gnu::always_inline]] void assign(const BoxedCall& call) {
    const std::uint64_t keys = KeyAccess::bits(call.keys().below());
    const unsigned functionality = highest_bit(keys | 1);
    const unsigned backend = is_per_backend(functionality) ? highest_bit((keys & backend_bits) | 1) : 0;
    Cursor cursor = start(std::bit_cast<std::int64_t>(call.op()), bit_at(functionality) | bit_at(backend));
    for (const ValueView& arg : call.args()) {
      if (arg.tag() == Tag::Tensor) {
        cursor = add(cursor, arg.tensor());
      } else if (OPYARD_UNLIKELY(arg.is_in(tag_sets::nested))) {
        cursor = add_all(cursor, arg);
      }
    }
    finish(cursor);
  }

  /// The same operator and key, with a marker in place of the shapes.
  RowId with(std::int64_t marker) const {
    RowId id;
    Cursor cursor = id.start(words_[0], words_[1]);
    cursor.put(marker);
    id.finish(cursor);
    return id;
  }

  Operator op() const noexcept { return std::bit_cast<Operator>(words_[0]); }
  KeySet key() const noexcept { return KeyAccess::set(words_[1]); }
  bool has_shapes() const noexcept { return size_ == 2 || words_[2] >= 0; }
  bool is_for_all_shapes() const noexcept { return !has_shapes() && words_[2] == all_shapes; }
  std::vector<std::vector<std::int64_t>> shapes() const {
    std::vector<std::vector<std::int64_t>> all;
    for (auto rank = words().begin() + 2; rank != words().end(); rank += 1 + *rank)
      all.emplace_back(rank + 1, rank + 1 + *rank);
    return all;
  }

  bool operator==(const RowId& other) const noexcept { return words() == other.words(); }

 private:
  /// Passed by value to stay in registers: as members, these would be loaded again after every word.
  struct Cursor {
    std::int64_t* next;
    std::uint64_t hash;

    void put(std::int64_t word) noexcept {
      *next++ = word;
      hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
    }
  };

  /// The most words that one tensor takes. A cursor always has room for that many.
  static constexpr std::ptrdiff_t room = 1 + max_dims;

  IntList words() const noexcept { return std::span(words_.data(), size_); }

  Cursor start(std::int64_t op, std::int64_t key) {
    if (OPYARD_UNLIKELY(std::ssize(words_) < 2 * room)) words_.resize(2 * room);
    Cursor cursor{words_.data(), 0};
    cursor.put(op);
    cursor.put(key);
    return cursor;
  }
  [[gnu::always_inline]] Cursor add(Cursor cursor, const Tensor& tensor) {
    const IntList sizes = tensor.sizes();
    cursor.put(std::ssize(sizes));
    for (const std::int64_t size : sizes) cursor.put(size);
    return OPYARD_UNLIKELY(words_.data() + words_.size() - cursor.next < room) ? grow(cursor) : cursor;
  }
  [[gnu::noinline]] Cursor add_all(Cursor cursor, const ValueView& container) {
    for_each_tensor(container, [&](const Tensor& tensor) {
      if (tensor.defined()) cursor = add(cursor, tensor);
    });
    return cursor;
  }
  [[gnu::noinline]] Cursor grow(Cursor cursor) {
    const std::ptrdiff_t used = cursor.next - words_.data();
    words_.resize(2 * words_.size());
    return {words_.data() + used, cursor.hash};
  }
  void finish(Cursor cursor) noexcept {
    size_ = cursor.next - words_.data();
    hash_ = cursor.hash;
  }

  std::vector<std::int64_t> words_;  // The first `size_` count. A copy has no others.
  std::size_t size_ = 0;
  std::uint64_t hash_ = 0;
};

/// Its values never move.
template <class T>
using RowMap = std::unordered_map<RowId, T, RowId::Hash>;

}  // namespace opyard::detail
