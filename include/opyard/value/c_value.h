/* The boxed value, in C. The core and the C ABI share it, so its layout never changes. */
#ifndef OPYARD_VALUE_C_VALUE_H
#define OPYARD_VALUE_C_VALUE_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming,performance-enum-size) */
#include <stdint.h>

/* Each schema type has one form: `int[]` is always an INT_LIST, never a LIST of INT. */
enum opyard_tag {
  OPYARD_NONE = 0,
  OPYARD_BOOL = 1,          /* as.integer: 0 or 1 */
  OPYARD_INT = 2,           /* as.integer */
  OPYARD_FLOAT = 3,         /* as.real */
  OPYARD_SCALAR_TYPE = 4,   /* as.integer: PyTorch's code, as for the next two */
  OPYARD_LAYOUT = 5,        /* as.integer */
  OPYARD_MEMORY_FORMAT = 6, /* as.integer */
  OPYARD_DEVICE = 7,        /* as.device */
  OPYARD_TENSOR = 8,        /* as.pointer: a tensor handle, not null */
  OPYARD_OBJECT = 9,        /* as.pointer: an opaque object, not null */
  OPYARD_STR = 10,          /* as.pointer: `size` bytes, with no terminator */
  OPYARD_BOOL_LIST = 11,    /* as.pointer: `size` bools */
  OPYARD_INT_LIST = 12,     /* as.pointer: `size` int64_t */
  OPYARD_FLOAT_LIST = 13,   /* as.pointer: `size` doubles */
  OPYARD_TENSOR_LIST = 14,  /* as.pointer: `size` tensor handles */
  OPYARD_LIST = 15,         /* as.pointer: `size` values; every other list */
  OPYARD_TUPLE = 16,        /* as.pointer: `size` values */
  OPYARD_DICT = 17,         /* as.pointer: `size` values, keys and their values in turn */
  /* Since version 2, a Scalar may also be one of these. */
  OPYARD_COMPLEX = 18, /* as.pointer: two doubles, the real and the imaginary part; `size` is 2 */
  OPYARD_UINT = 19     /* as.integer: the bits of a uint64_t of 2^63 or more; smaller ones are INT */
};

typedef struct opyard_device {
  int32_t type;  /* 0 is CPU, 1 CUDA, 2 Meta; backends added at run time follow. */
  int32_t index; /* -1 is the current device. */
} opyard_device;

typedef struct opyard_value {
  uint32_t tag;
  uint32_t size;
  union {
    int64_t integer;
    double real;
    const void* pointer;
    opyard_device device;
  } as;
} opyard_value;
/* NOLINTEND(modernize-*,readability-identifier-naming,performance-enum-size) */

#endif
