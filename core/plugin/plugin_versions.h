#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/plugin/shared_library.h"
#include "core/registry/modules.h"

namespace opyard::detail {

/// The libraries that came from one path, or from any inline source, and may still be mapped. It needs the
/// loader's lock.
class PluginVersions {
 public:
  /// Makes `opened` the library for this file: an earlier one if the file has not changed, else a new one,
  /// which may have yet to be initialised. Throws Error.
  void open(PluginFile& file, std::span<const LoadedPlugin> loaded, const HostedLibrary* hosted,
            ModuleCapture& capture, std::optional<SharedLibrary>& opened);
  /// Lets `open` give this library again.
  void note_initialised(const SharedLibrary& library) noexcept;
  /// `plugin` is any address that stands for the one that put the library in service.
  void note_serving(const SharedLibrary& library, const void* plugin) noexcept;

  void forget_unmapped() noexcept;
  /// Why each is still mapped, but for `in_service`, which may be null, and those of other plugins.
  std::vector<std::string> holders(const SharedLibrary* in_service, const void* plugin) const;

 private:
  struct Version {
    std::size_t number = 0;          ///< Of its spelling of the path.
    std::string name;                ///< For dlopen.
    std::unique_ptr<OpenFile> copy;  ///< Kept open for a debugger, which reads it by that name.
    FileId file;
    std::uint64_t digest = 0;
    FilePin pin;  ///< Of one that is no copy, which the dynamic linker goes on knowing by its file's id.
    std::uint64_t serial = 0;
    CodeImage::Range range;
    bool is_initialised = false;
    const void* plugin = nullptr;  ///< Null if it never served.
  };

  std::vector<Version> versions_;  // By number.
};

}  // namespace opyard::detail
