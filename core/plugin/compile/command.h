#pragma once

// The compiler and flags that make a plugin of a source.

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/plugin/compile/source.h"

namespace opyard::detail {

/// The flags of the environment, and then the source's own. Throws Error.
std::vector<std::string> user_flags(const Source& source);
/// The values of those that start with one of these, whether joined to it or in the next word.
std::vector<std::string> values_of_flags(std::span<const std::string> flags,
                                         std::initializer_list<std::string_view> names);

/// The folders of opyard's own headers. Throws Error if they are not installed.
std::vector<std::string> own_header_folders();

/// If a command's output says that the compiler has no OpenMP, makes it one that needs none and refuses
/// OpenMP's pragmas, and returns true.
bool drop_missing_openmp(std::vector<std::string>& words, std::string_view output);

class CompileCommand {
 public:
  /// The names of what the command reads and writes in its scratch folder.
  static constexpr const char* library = "/plugin.so";
  static constexpr const char* depfile = "/plugin.d";
  static constexpr const char* linker_depfile = "/link.d";

  /// Throws Error if there is no compiler.
  CompileCommand(const Source& source, std::span<const NamedHeader> headers);

  /// The command for a source at `path`. It writes the linker's script to `scratch`. Throws Error.
  std::vector<std::string> words(const std::string& path, const std::string& scratch) const;
  /// All that decides its result, but for the files that it reads: the compiler's files, the flags, the
  /// environment, the processor and opyard's version.
  std::string identity() const;

 private:
  void add_flags(const Source& source, std::span<const NamedHeader> headers);
  void add_for_host(const char* flag);
  void add_for_linker(const std::string& flag);
  void add_own_libraries();

  Language language_;
  bool is_inline_;
  std::vector<std::string> compiler_;  // As the user wrote it, such as "ccache", "g++".
  std::string program_;
  std::vector<std::string> flags_;
};

}  // namespace opyard::detail
