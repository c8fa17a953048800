#pragma once

// What a boxed value holds. Tags are only ever appended, so their order means nothing: the sets here say
// which are alike.

#include <cstdint>
#include <initializer_list>

#include <opyard/value/c_value.h>

namespace opyard {

/// c_value.h gives the layout of each.
enum class Tag : std::uint8_t {
  None = OPYARD_NONE,
  Bool = OPYARD_BOOL,
  Int = OPYARD_INT,
  Float = OPYARD_FLOAT,
  ScalarType = OPYARD_SCALAR_TYPE,
  Layout = OPYARD_LAYOUT,
  MemoryFormat = OPYARD_MEMORY_FORMAT,
  Device = OPYARD_DEVICE,
  Tensor = OPYARD_TENSOR,
  Object = OPYARD_OBJECT,
  Str = OPYARD_STR,
  BoolList = OPYARD_BOOL_LIST,
  IntList = OPYARD_INT_LIST,
  FloatList = OPYARD_FLOAT_LIST,
  TensorList = OPYARD_TENSOR_LIST,
  List = OPYARD_LIST,
  Tuple = OPYARD_TUPLE,
  Dict = OPYARD_DICT,
  Complex = OPYARD_COMPLEX,
  UInt = OPYARD_UINT,
};

/// Some tags, one bit for each: `tag_sets::lists.contains(value.tag())`.
struct TagSet {
  constexpr TagSet(std::initializer_list<Tag> tags) noexcept {
    for (const Tag tag : tags) bits |= std::uint32_t{1} << static_cast<unsigned>(tag);
  }

  /// `tag` must be an enumerator.
  constexpr bool contains(Tag tag) const noexcept {
    return ((bits >> (static_cast<unsigned>(tag) & 31U)) & 1U) != 0;
  }
  constexpr TagSet operator|(TagSet other) const noexcept {
    other.bits |= bits;
    return other;
  }

  std::uint32_t bits = 0;
};

namespace tag_sets {
/// What a Scalar can be.
inline constexpr TagSet numbers{Tag::Bool, Tag::Int, Tag::Float, Tag::Complex, Tag::UInt};
/// They lie wholly in the value's 16 bytes.
inline constexpr TagSet immediate{Tag::None,       Tag::Bool,   Tag::Int,          Tag::Float, Tag::UInt,
                                  Tag::ScalarType, Tag::Layout, Tag::MemoryFormat, Tag::Device};
inline constexpr TagSet lists{Tag::BoolList, Tag::IntList, Tag::FloatList, Tag::TensorList, Tag::List};
/// Their elements are values, which `items()` gives.
inline constexpr TagSet with_items{Tag::List, Tag::Tuple, Tag::Dict};
inline constexpr TagSet containers = lists | with_items;
/// The containers that may hold tensors. Every other value is a leaf.
inline constexpr TagSet nested = with_items | TagSet{Tag::TensorList};
inline constexpr TagSet all =
    immediate | containers | TagSet{Tag::Tensor, Tag::Object, Tag::Str, Tag::Complex};
}  // namespace tag_sets

namespace detail {

/// Whether a number that came from outside is a tag.
constexpr bool is_tag(std::uint32_t code) noexcept {
  return code < 32 && tag_sets::all.contains(static_cast<Tag>(code));
}

}  // namespace detail
}  // namespace opyard
