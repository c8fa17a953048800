#pragma once

// The container of a .pt2: its entries, and the limits on what is read of them. It never opens a pickle.

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include <opyard/tensor/tensor.h>

#include "support/json_view.h"
#include "support/mapped_file.h"
#include "support/zip_archive.h"

namespace opyard::detail::tracer::pt2 {

struct Source {
  std::string_view bytes;
  std::shared_ptr<const MappedFile> mapped;  ///< What has the bytes. With none, weights are copied.
};

class Archive {
 public:
  /// Throws Error unless it holds one exported program, in a version of the container that opyard reads.
  explicit Archive(Source source);

  JsonDocument program() { return json("models/" + model_ + ".json"); }
  /// What is in "data/weights/" or "data/constants/": `kind` is "weights" or "constants".
  JsonDocument index_of(const std::string& kind) {
    return json("data/" + kind + '/' + model_ + '_' + kind + "_config.json");
  }
  /// All the elements of an entry, as one dimension.
  Tensor elements(const std::string& path, ScalarType dtype);
  /// The file that some of those lie in, or null.
  std::shared_ptr<const MappedFile> mapped() const { return has_mapped_ ? source_.mapped : nullptr; }

 private:
  void find_root();
  void find_model();
  const ZipArchive::Entry& entry(const std::string& path) const;
  /// Counts an entry that is about to be copied against the limit.
  void reserve(const ZipArchive::Entry& wanted);
  std::string word(const std::string& path) const;
  JsonDocument json(const std::string& path);

  Source source_;
  ZipArchive zip_;
  std::string root_;  ///< The folder that has everything, with its slash.
  std::string model_;
  std::size_t copied_ = 0;
  bool has_mapped_ = false;
};

}  // namespace opyard::detail::tracer::pt2
