#pragma once

#include <string>

#include "core/base/code_image.h"

namespace opyard::detail {

/// A plugin's library, open in the dynamic linker.
class SharedLibrary {
 public:
  /// Opens what is at `path` now, even if an earlier file at that path is still mapped: each `version` of a
  /// path is a library of its own. Throws Error with the dynamic linker's reason.
  SharedLibrary(const std::string& path, unsigned version);

  /// Null unless this very library defines it. One that only a dependency has does not count.
  void* symbol(const char* name) const;

  const CodeImage& image() const { return *hold_.image(); }

 private:
  void* handle_ = nullptr;
  CodeHold hold_;
};

}  // namespace opyard::detail
