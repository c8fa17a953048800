#pragma once

// What a Plugin handle points to. loader.cpp loads libraries into it, and source_loader.cpp sources.

#include <functional>
#include <list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/functional/function_ref.h>

#include <opyard/plugin/abi_host.h>
#include <opyard/plugin/plugin.h>

#include "core/plugin/compile/source.h"
#include "core/plugin/footprint.h"
#include "core/plugin/plugin_versions.h"

namespace opyard {
namespace detail {

class CompiledSource;

/// What errors call an inline source that has no name yet.
inline constexpr const char* unnamed_source = "an inline source";

/// Throws PluginError for whatever `action` throws, and remembers it for the errors about missing operators.
void attempt_load(const std::string& name, const std::optional<Staging>& staging,
                  absl::FunctionRef<void()> action);

}  // namespace detail

// Only its own friends can name Plugin::State.
inline Plugin load_inline_in_state(std::string_view text, const InlineOptions& options);
inline std::vector<std::string> files_known_to_state(const std::string& path);

/// One path. Once it has a handle it is never freed, so a handle is just a pointer. All of it but `path`
/// needs the loader's lock.
struct [[gnu::visibility("hidden")]] Plugin::State {
  struct InService {
    detail::SharedLibrary library;
    detail::LoadedPlugin identity;
    detail::FilePin pin;
    AbiHost* host;
  };
  struct Attempt;
  using Names = std::vector<std::pair<State*, const std::string*>>;
  /// Says from a library's registrations which plugin it is the next version of.
  using Heir = std::function<State&(const detail::Change&)>;

  explicit State(std::string absolute_path) : path(std::move(absolute_path)) {}

  static std::list<State>& all();
  static State& at(const std::string& path);
  /// The plugin that is loaded from this path or from this file by another path, else the path's own.
  static State& find(const std::string& path);

  bool is_inline() const noexcept { return !path.starts_with('/'); }
  bool is_compiled() const noexcept { return is_inline() || detail::language_of(path); }
  detail::PluginVersions& versions() { return is_inline() ? inline_versions() : own_versions; }

  /// Loads the library that was compiled, or else the one at the path. Returns the other plugins that it had
  /// to load.
  std::vector<State*> load(const detail::CompiledSource* compiled = nullptr, const Heir& choose_heir = {});
  /// Gives `made` the initialised library.
  const detail::Module* open(Attempt& made, const detail::CompiledSource* compiled);
  static void link(detail::HostedLibrary& hosted, Attempt& made);
  /// What a hosted library has for dlopen: one that it opens on the same ABI is loaded as a plugin.
  static void* dlopen_from_hosted(const char* library, int flags);
  void serve(std::optional<InService> version) noexcept;

  /// Names this plugin, and lengthens the names of those with the same file name. Their old ones go to
  /// `before`.
  void take_name(Names& before);
  void rename(const std::string* new_name) noexcept;

  /// These take the lock themselves, and compile without it.
  void compile_and_load(bool even_if_serving);
  static Plugin load_inline(std::string_view text, const InlineOptions& options);
  static std::vector<std::string> known_files(const std::string& path);

  void load_compiled(const detail::CompiledSource& compiled, const Heir& choose_heir = {});
  static State& load_unnamed(const detail::CompiledSource& compiled);
  /// The latest other source with no name whose kernels compete with this one's, or null.
  const State* latest_rival() const;
  /// They share one list, since which plugin a library belongs to is known only when it has been opened.
  static detail::PluginVersions& inline_versions();

  friend Plugin load_inline_in_state(std::string_view text, const InlineOptions& options) {
    return load_inline(text, options);
  }
  friend std::vector<std::string> files_known_to_state(const std::string& path) { return known_files(path); }

  const std::string path;
  const std::string* name = nullptr;  ///< Interned. It has one from its first load on.
  /// Of the registrations of every version, so that the next commit replaces them even in the child of a fork
  /// that came just after the last. Only an heir takes another's.
  std::uint64_t owner = detail::next_id();
  std::optional<InService> serving;
  detail::PluginVersions own_versions;
  std::uint32_t loading_thread = 0;  // In the child of a fork, it may be one that was left behind.

  std::vector<std::string> compiler_inputs;  ///< Of a source file: the user's own, at its last compilation.
  detail::Source inline_source;
  bool is_unnamed = false;
  detail::Footprint footprint;  ///< Of an inline source with no name.
  std::uint64_t last_run = 0;   ///< Likewise. Higher is later.
};

}  // namespace opyard
