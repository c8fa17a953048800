/* DLPack's header, of any version from 0.6 on, with the versioned struct of 1.0 added where it is missing.
 * This is C, and the only file that knows how DLPack's versions differ. */
#ifndef OPYARD_TENSOR_DLPACK_VERSIONS_H
#define OPYARD_TENSOR_DLPACK_VERSIONS_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming) */
#include <stdint.h>

#include <dlpack/dlpack.h>

/* Every version has the same include guard, so a program's own dlpack.h is either the one that was read, or
 * is passed over. These have DLPack's names, so that code for 1.0 compiles in both cases. */
#ifndef DLPACK_MAJOR_VERSION
typedef struct {
  uint32_t major;
  uint32_t minor;
} DLPackVersion;

struct DLManagedTensorVersioned {
  DLPackVersion version;
  void* manager_ctx;
  void (*deleter)(struct DLManagedTensorVersioned* self);
  uint64_t flags;
  DLTensor dl_tensor;
};
#endif

/* 1.0 has only the struct's tag. */
typedef struct DLManagedTensorVersioned DLManagedTensorVersioned;

#ifndef DLPACK_FLAG_BITMASK_READ_ONLY
#define DLPACK_FLAG_BITMASK_READ_ONLY 1UL
#endif
#ifndef DLPACK_FLAG_BITMASK_IS_COPIED
#define DLPACK_FLAG_BITMASK_IS_COPIED 2UL
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
