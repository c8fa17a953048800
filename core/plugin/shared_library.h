#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "core/base/code_image.h"
#include "core/plugin/copy_edits.h"
#include "core/plugin/plugin_file.h"

namespace opyard::detail {

/// A plugin's library, open in the dynamic linker.
class SharedLibrary {
 public:
  /// The library that the process has under this name already, or from the file there.
  static std::optional<SharedLibrary> find(const std::string& name);

  /// Maps the file's copy as a new library, which then goes by `name`, a spelling of its path. With no copy
  /// it maps the file itself, whose initialisers run at once. Throws Error with the dynamic linker's reason.
  SharedLibrary(const PluginFile& file, const std::string& name, std::span<const LoadedPlugin> loaded,
                const HostedLibrary* hosted);

  /// Runs the static initialisers, unless they have run. An exception could not unwind through dlopen, which
  /// would keep its lock. If one throws, what the others made is destroyed with this object.
  void initialise();
  bool is_initialised() const noexcept { return !uninitialised_; }

  /// For a library whose code is held in ways that opyard cannot count.
  void keep_mapped() const noexcept;

  /// What dlopen knows it by. Under a debugger, a copy keeps the name that it was opened by.
  const char* name() const noexcept;
  /// Null unless this very library defines it. One that only a dependency has does not count.
  void* symbol(const char* name) const;

  const CodeImage& image() const { return *hold_.image(); }

  /// Makes the program's own dlopen of that file, by any path, give this copy, and not map a second one. The
  /// file must be pinned until `stand_down`.
  void stand_for(FileId file) noexcept;
  void stand_down() noexcept;

 private:
  struct Close {
    void operator()(void* handle) const noexcept;
  };
  /// For a library that is given up before all of its initialisers have run.
  struct Abandon {
    bool has_started;
    void operator()(link_map* library) const noexcept;
  };

  SharedLibrary() = default;
  link_map& take(void* handle) noexcept;
  void make_image(const link_map& library, const std::string& name);

  void* handle_ = nullptr;
  bool stands_for_file_ = false;
  std::unique_ptr<void, Close> reference_;  // Until the image has it.
  CodeHold hold_;
  Initialisers initialisers_;
  std::unique_ptr<link_map, Abandon> uninitialised_;  // Last, so that it goes while the library is mapped.
};

}  // namespace opyard::detail
