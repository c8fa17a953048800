#pragma once

#include <cstdint>

namespace opyard {

/// How the values of a schema type are carried. Several spellings share a kind: `SymInt` is an `Int`.
enum class TypeKind : std::uint8_t {
  None,          ///< NoneType
  Bool,          ///< bool, SymBool
  Int,           ///< int, SymInt, DeviceIndex, QScheme
  Float,         ///< float, SymFloat
  Scalar,        ///< Scalar
  Str,           ///< str, Dimname
  Tensor,        ///< Tensor
  ScalarType,    ///< ScalarType
  Layout,        ///< Layout
  MemoryFormat,  ///< MemoryFormat
  Device,        ///< Device
  Object,        ///< Generator, Storage, Stream, dotted class names, and all else that is opaque
  Any,           ///< Any, type variables
  Optional,      ///< T?
  List,          ///< T[], T[N]
  Tuple,         ///< (A, B)
  Dict,          ///< Dict(K, V)
  Union,         ///< Union(A, B)
};

}  // namespace opyard
