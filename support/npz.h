#pragma once

// NumPy's .npz format: a zip archive of .npy files.

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <opyard/tensor/tensor.h>

#include "support/zip_archive.h"

namespace opyard::tools {

/// A file from `numpy.savez` or `numpy.savez_compressed`, whose bytes it borrows. Everything here throws
/// Error for one that is damaged.
class NpzFile {
 public:
  explicit NpzFile(std::string_view bytes);

  std::vector<std::string> names() const;
  /// `name` is one of `names`.
  Tensor read(const std::string& name) const;

 private:
  ZipArchive archive_;
};

/// Throws as `encode_npy` does.
std::string encode_npz(std::span<const std::pair<std::string, Tensor>> tensors);

}  // namespace opyard::tools
