#pragma once

// Files that say which kernel is the fastest for each shape and dtype, as `check_op --save` writes them. The
// environment variable OPYARD_CHOICES names one to load before the first call. All of this is thread-safe.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <opyard/base/export.h>
#include <opyard/tensor/dtype.h>

namespace opyard {

/// The winner of one measured call.
struct KernelChoice {
  /// In a shape: that size plays no part.
  static constexpr std::int64_t any_size = -1;

  struct Operand {
    ScalarType dtype;
    std::vector<std::int64_t> shape;
  };

  std::string op;                ///< "aten::add.Tensor"
  std::string key;               ///< The call's backend: "CPU".
  std::vector<Operand> tensors;  ///< Those of the call, in order and at any depth.
  std::string kernel;            ///< Its `KernelInfo::id`.
  double nanoseconds = 0;
};

/// Writes the file whole or not at all. What it held for other operators, keys and dtypes stays. Throws
/// Error, also for a file that holds anything but choices.
OPYARD_API void save_choices(const std::string& path, std::span<const KernelChoice> choices);

/// What a file holds, in its order. Throws Error.
OPYARD_API std::vector<KernelChoice> read_choices(const std::string& path);

/// From now on, every thread's calls run the kernel that won at the nearest shape with their dtypes. The
/// operators and kernels may be loaded later. Earlier choices for other operators and keys stay. Throws
/// Error, and then changes nothing.
OPYARD_API void load_choices(const std::string& path);
/// Drops all that were loaded, by OPYARD_CHOICES too.
OPYARD_API void clear_choices();

}  // namespace opyard
