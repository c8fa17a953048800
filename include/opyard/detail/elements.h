#pragma once

// Looking inside boxed values, whichever way their lists are stored.

#include <cstddef>

#include <opyard/value/leaves.h>

namespace opyard::detail {

inline bool is_list(ValueView value) { return value.is_in(tag_sets::lists); }

/// The number of elements in a list, tuple or dict.
inline std::size_t element_count(ValueView value) {
  return value.is_in(tag_sets::containers) ? raw(value).size : 0;
}

inline ValueView element_at(ValueView container, std::size_t i) {
  switch (container.tag()) {
    case Tag::BoolList: return unbox_array<bool>(container)[i];
    case Tag::IntList: return unbox_array<std::int64_t>(container)[i];
    case Tag::FloatList: return unbox_array<double>(container)[i];
    case Tag::TensorList: return unbox_array<Tensor>(container)[i];
    default: return container.items()[i];
  }
}

/// The tag of a list whose elements are of this kind.
inline opyard_tag list_tag_for(TypeKind element) {
  switch (element) {
    case TypeKind::Bool: return OPYARD_BOOL_LIST;
    case TypeKind::Int: return OPYARD_INT_LIST;
    case TypeKind::Float: return OPYARD_FLOAT_LIST;
    case TypeKind::Tensor: return OPYARD_TENSOR_LIST;
    default: return OPYARD_LIST;
  }
}

inline const Object& object_in(ValueView value) { return *static_cast<const Object*>(raw(value).as.pointer); }

}  // namespace opyard::detail
